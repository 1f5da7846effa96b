"""Times `lhpc lsp` on a copy of a project, from a client's message to the server's response.

python benchmarks/editor.py [PROJECT] [--file pipelines/orders.yaml]

The copy gets three more files, in which the type errors are made: a table, and two queries that read it.
"""

import argparse
import asyncio
import itertools
import shutil
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from lsprotocol import types as lsp
from measurement import ENVIRONMENT, LHPC, print_header, print_row
from pygls.lsp.client import LanguageClient
from shapes import write_project

PAUSE_SECONDS = (0.1, 0.15, 0.2, 0.3, 0.5, 1.0)
"""The pauses before successive requests. After a long one, the server's whole-project stages are running."""
TIMEOUT_SECONDS = 300
TABLE_FILE = "pipelines/probe_orders.yaml"
YAML_FILE = "pipelines/probe_reports.yaml"
SQL_FILE = "probe_report.sql"
QUERY = "SELECT id, amount * 2 AS doubled FROM probe.gold.orders"
WRITE = """\
  - name: write_{table}
    type: write
    write_target:
      type: materialized_view
      catalog: probe
      schema: gold
      table: {table}
      {query}
"""
PROBE_FILES = {
    TABLE_FILE: "pipeline: probe\nflowgroup: orders\nactions:\n"
    + WRITE.format(table="orders", query="sql: SELECT 1 AS id, 2.5 AS amount, array(1) AS items"),
    YAML_FILE: "pipeline: probe\nflowgroup: reports\nactions:\n"
    + WRITE.format(table="inline_report", query=f"sql: {QUERY}")
    + WRITE.format(table="file_report", query=f"sql_path: {SQL_FILE}"),
    SQL_FILE: QUERY,
}


class Editor:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.client = LanguageClient("benchmark", "1")
        self.is_final = asyncio.Event()
        self._versions = itertools.count(1)
        self._published = asyncio.Queue[lsp.PublishDiagnosticsParams]()
        self.client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: self._published.put_nowait(params))
        self.client.feature(lsp.WINDOW_WORK_DONE_PROGRESS_CREATE)(lambda _: None)
        self.client.feature(lsp.PROGRESS)(lambda params: self._record_progress(params))

    def _record_progress(self, params: lsp.ProgressParams) -> None:
        if params.value and params.value["kind"] == "end":
            self.is_final.set()

    def get_uri(self, file: str) -> str:
        return (self.root / file).as_uri()

    def read_text(self, file: str) -> str:
        return (self.root / file).read_text(encoding="utf-8")

    async def start_server(self, files: list[str]) -> bool:
        await self.client.start_io(LHPC, "lsp", env=ENVIRONMENT)
        capabilities = lsp.ClientCapabilities(window=lsp.WindowClientCapabilities(work_done_progress=True))
        await self.client.initialize_async(lsp.InitializeParams(capabilities))
        for file in files:
            document = lsp.TextDocumentItem(self.get_uri(file), "yaml", 0, self.read_text(file))
            self.client.text_document_did_open(lsp.DidOpenTextDocumentParams(document))
        return bool(await self._published.get())

    def set_text(self, file: str, text: str) -> None:
        self.is_final.clear()
        document = lsp.VersionedTextDocumentIdentifier(next(self._versions), self.get_uri(file))
        change = lsp.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(lsp.DidChangeTextDocumentParams(document, [change]))

    async def introduce_error(self, file: str, correct_text: str, wrong_text: str, expected_message: str) -> bool:
        """Replace `correct_text`, and wait for the diagnostic. `N` becomes a number that identifies this edit."""
        number = str(next(self._versions))
        self.set_text(file, self.read_text(file).replace(correct_text, wrong_text.replace("N", number), 1))
        while True:
            notification = await self._published.get()
            messages = "".join(diagnostic.message for diagnostic in notification.diagnostics)
            if notification.uri == self.get_uri(file) and expected_message.replace("N", number) in messages:
                return True

    async def restore_text(self, file: str) -> bool:
        """Revert the edits of `file`, and wait for the final diagnostics."""
        self.set_text(file, self.read_text(file))
        return await self.is_final.wait()

    def find_cursor(self, file: str, preceding_text: str) -> tuple[lsp.TextDocumentIdentifier, lsp.Position]:
        text = self.read_text(file)
        lines = text[: text.index(preceding_text) + len(preceding_text)].split("\n")
        return lsp.TextDocumentIdentifier(self.get_uri(file)), lsp.Position(len(lines) - 1, len(lines[-1]))


async def time_request(name: str, send_request: Callable[[], Awaitable[object]], rounds: int = 1) -> None:
    milliseconds: list[float] = []
    for pause_seconds in itertools.islice(itertools.cycle(PAUSE_SECONDS), rounds):
        await asyncio.sleep(pause_seconds)
        start_time = time.perf_counter()
        if not await asyncio.wait_for(send_request(), TIMEOUT_SECONDS):
            raise SystemExit(f"{name}: the response is empty")
        milliseconds.append((time.perf_counter() - start_time) * 1000)
    print_row(name, f"{statistics.median(milliseconds):,.0f}", f"{max(milliseconds):,.0f}")


async def measure_latencies(root: Path, token_file: str, rounds: int) -> None:
    editor = Editor(root)
    client = editor.client
    if "${" not in editor.read_text(token_file):
        raise SystemExit(f"{token_file} contains no ${{token}} to misspell. Name another with --file.")
    print_header("Response", "Median (ms)", "Slowest (ms)")
    await time_request("First diagnostics, no cache", partial(editor.start_server, [token_file, YAML_FILE, SQL_FILE]))
    await time_request("Then the final diagnostics", editor.is_final.wait)

    token_cursor = editor.find_cursor(token_file, "${")
    column_cursor = editor.find_cursor(SQL_FILE, "am")
    for subject, cursor in (("a token", token_cursor), ("a column", column_cursor)):
        complete = partial(client.text_document_completion_async, lsp.CompletionParams(*cursor))
        await time_request(f"Completion of {subject}", complete, rounds)
        hover = partial(client.text_document_hover_async, lsp.HoverParams(*cursor))
        await time_request(f"Hover of {subject}", hover, rounds)
    find_definition = partial(client.text_document_definition_async, lsp.DefinitionParams(*token_cursor))
    await time_request("Definition of a token", find_definition, rounds)
    reference_params = lsp.ReferenceParams(lsp.ReferenceContext(False), *token_cursor)
    await time_request("References of a token", partial(client.text_document_references_async, reference_params))

    # The message contains the struct's type, and with it the number of the edit.
    type_error = ("amount * 2", "amount * struct(items AS editN_)", "editN_:array<int>")
    for name, file, edit in (
        ("Type error after an edit in a SQL file", SQL_FILE, type_error),
        ("Type error after an edit in a YAML file", YAML_FILE, type_error),
        ("Undefined token after an edit", token_file, ("${", "${editN_", "editN_")),
    ):
        await time_request(name, partial(editor.introduce_error, file, *edit), rounds)
        await time_request("Final diagnostics after reverting it", partial(editor.restore_text, file))
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("project", type=Path, nargs="?", help="by default, a generated project of 4,000 flowgroups")
    parser.add_argument("--file", help="the file in which to misspell a token; by default the first that has one")
    parser.add_argument("--rounds", type=int, default=18)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        root = Path(directory).resolve() / "project"
        if options.project:
            ignore_output = shutil.ignore_patterns(".*", "generated")
            shutil.copytree(options.project, root, ignore=ignore_output, copy_function=shutil.copyfile)
            for path in (root, root / "pipelines"):
                path.chmod(0o700)  # the original may be read-only
        else:
            write_project(root, "plain")
        paths = sorted(root.glob("pipelines/**/*.yaml"))
        token_path = next((path for path in paths if b"${" in path.read_bytes()), paths[0])
        for file, text in PROBE_FILES.items():
            (root / file).write_text(text, encoding="utf-8")
        asyncio.run(measure_latencies(root, options.file or token_path.relative_to(root).as_posix(), options.rounds))


if __name__ == "__main__":
    main()

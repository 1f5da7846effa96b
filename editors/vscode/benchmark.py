"""Times the requests behind the extension's tree and graph on a copy of a project, without VS Code's rendering.

python editors/vscode/benchmark.py PROJECT
"""

import argparse
import asyncio
import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from cattrs import Converter
from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient
from pygls.protocol import JsonRPCResponseMessage, default_converter

GRAPH_DELAY_SECONDS = 0.2
"""`REFRESH_DELAY_MILLISECONDS` in src/graph.ts."""
EDIT_INTERVAL_SECONDS = 0.2
EDIT_COUNT = 7


def create_converter() -> Converter:
    """Keep results as JSON data. By default, pygls defines a class for each object, which takes seconds for a tree."""
    converter = default_converter()
    converter.register_structure_hook(JsonRPCResponseMessage, lambda message, cls: cls(**message))
    return converter


def print_row(label: str, durations: list[float]) -> None:
    print(f"| {label} | {statistics.median(durations):.2f} | {max(durations):.2f} |", flush=True)


async def open_project(root: Path, path: Path, label: str) -> LanguageClient:
    """Start a server with `path` open, and print the time until it returns the outline."""
    start_time = time.perf_counter()
    client = LanguageClient("benchmark", "1", converter_factory=create_converter)
    client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda _: None)
    # Installed packages have bytecode, so a checkout must be allowed to write it too.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    await client.start_io(str(Path(sys.executable).with_name("lhpc")), "lsp", env=environment)
    await client.initialize_async(lsp.InitializeParams(lsp.ClientCapabilities()))
    document = lsp.TextDocumentItem(path.as_uri(), "yaml", 0, path.read_text(encoding="utf-8"))
    client.text_document_did_open(lsp.DidOpenTextDocumentParams(document))
    response = await client.protocol.send_request_async("lhpc/outline", {"uri": (root / "lhp.yaml").as_uri()})
    flowgroup_count = sum(len(pipeline["children"]) for pipeline in response["value"]["pipelines"])
    print_row(f"Tree of {flowgroup_count:,} flowgroups, {label}", [time.perf_counter() - start_time])
    return client


async def stop_server(client: LanguageClient) -> None:
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()


async def measure_graph(client: LanguageClient, path: Path) -> None:
    """Rename the first table in `path` repeatedly, and print the time until the graph has the new name."""
    uri = path.as_uri()
    text = path.read_text(encoding="utf-8")
    await client.protocol.send_request_async("lhpc/lineage", {"uri": uri})
    durations: list[float] = []
    for version in range(1, EDIT_COUNT + 1):
        await asyncio.sleep(EDIT_INTERVAL_SECONDS)
        start_time = time.perf_counter()
        change = lsp.TextDocumentContentChangeWholeDocument(text.replace(" table: ", f" table: edit{version}_", 1))
        document = lsp.VersionedTextDocumentIdentifier(version, uri)
        client.text_document_did_change(lsp.DidChangeTextDocumentParams(document, [change]))
        await asyncio.sleep(GRAPH_DELAY_SECONDS)
        response = await client.protocol.send_request_async("lhpc/lineage", {"uri": uri})
        durations.append(time.perf_counter() - start_time)
        if not response["value"] or not any(f"edit{version}_" in node["name"] for node in response["value"]["nodes"]):
            raise SystemExit(f"The graph does not show the edit of {path.name}.")
    print_row("Graph after an edit", durations)


def has_unquoted_table(path: Path) -> bool:
    return path.read_text(encoding="utf-8").partition(" table: ")[2][:1].isalpha()


async def run_benchmark(root: Path) -> None:
    print("| Response | Median (s) | Slowest (s) |\n|---|--:|--:|")
    path = next(filter(has_unquoted_table, sorted(root.glob("pipelines/**/*.yaml"))))
    await stop_server(await open_project(root, path, "without a cache"))
    client = await open_project(root, path, "with a cache")
    await measure_graph(client, path)
    await stop_server(client)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("project", type=Path)
    project = parser.parse_args().project
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        root = Path(directory).resolve() / "project"
        shutil.copytree(project, root, ignore=shutil.ignore_patterns(".*", "generated"), copy_function=shutil.copyfile)
        root.chmod(0o700)  # the original may be read-only, and the cache is written here
        asyncio.run(run_benchmark(root))


if __name__ == "__main__":
    main()

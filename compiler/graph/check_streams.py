"""Finds streams that are read as batches, batches that are read as streams, and streams of mutable tables."""

from collections.abc import Iterator

from ...ir import data_tests, loads, writes
from ...ir.codes import Code
from ...ir.diagnostics import Diagnostic, warning
from ...ir.graph import ActionNode, Dataset, Graph, Read
from ...ir.origin import Note
from ...ir.program import Pipeline, Program
from ...ir.queries import SQL_KEYS

_CHANGE_TOLERANT_OPTIONS = ("skipchangecommits", "ignorechanges", "readchangefeed", "readchangedata")
_BATCH_ONLY_TYPES = (writes.MaterializedViewWrite, writes.ReplaceWhereWrite, writes.SnapshotWrite, data_tests.DataTest)
_MUTATION_DESCRIPTIONS: dict[type, str] = {
    writes.CdcWrite: "a CDC flow updates in place",
    writes.SnapshotWrite: "a snapshot flow updates in place",
    writes.ReplaceWrite: "a replace flow updates in place",
    writes.MaterializedViewWrite: "is a materialized view, rewritten at each refresh",
}


def check_streams(graph: Graph, sorted_datasets: list[Dataset], program: Program) -> Iterator[Diagnostic]:
    exempt_pipelines = {name for name, pipeline in program.pipelines.items() if _disables_view_check(pipeline)}
    # A view is omitted if its mode is unknown, or if its error would be reported again downstream.
    is_streaming_by_view: dict[str, bool] = {}
    for dataset in sorted_datasets:
        for node in dataset.writers:
            has_mismatch = False
            for read in node.reads:
                if read.is_streaming is None:
                    continue
                source = graph.datasets[read.dataset]
                if is_streaming_by_view.get(source.key) is (not read.is_streaming):
                    has_mismatch = True
                    if node.flowgroup.pipeline not in exempt_pipelines:
                        yield _create_mismatch_diagnostic(node, read, source)
                elif read.is_streaming and source.kind != "view":
                    yield from _check_mutable_source(node, read, source)
            if has_mismatch or node.is_streaming is None:
                continue
            diagnostic = _check_read_mode(node, node.is_streaming)
            if diagnostic:
                yield diagnostic
            elif dataset.kind == "view":
                is_streaming_by_view[dataset.key] = node.is_streaming


def _disables_view_check(pipeline: Pipeline) -> bool:
    match pipeline.settings.get("configuration"):
        case {"pipelines.incompatibleViewCheck.enabled": str() | bool() as value}:
            return str(value).lower() == "false"
        case _:
            return False


def _create_mismatch_diagnostic(node: ActionNode, read: Read, view: Dataset) -> Diagnostic:
    name = view.name
    if read.is_streaming:
        message = "A batch view is read as a stream"
        setting = "`STREAM(...)` in its query" if view.writers[0].sql else "`readMode: stream`"
        help = f"Make `{name}` a stream with {setting}, or read it in batch."
    else:
        message = "A streaming view is read in batch"
        if isinstance(node.action, _BATCH_ONLY_TYPES):
            remedy = "Store it in a table and read the table"
        elif node.sql:
            remedy = f"Write `STREAM({name})`"
        else:
            remedy = "Read it with `readMode: stream`"
        help = f"{remedy}, or make `{name}` a batch view."
    mode = "batch" if read.is_streaming else "stream"
    note = Note(f"`{name}` is defined as a {mode} here", view.writers[0].get_reference("target"))
    return warning(Code.STREAM_BATCH_MISMATCH, message, node.get_read_location(read), help, note)


def _check_read_mode(node: ActionNode, is_streaming: bool) -> Diagnostic | None:
    action = node.action
    has_query = bool(node.sql)
    if has_query and is_streaming and isinstance(action, writes.MaterializedViewWrite):
        message = "A materialized view is defined by a stream"
        help = "Remove `STREAM` from the query, or write a streaming table."
        return warning(Code.STREAM_BATCH_MISMATCH, message, node.get_reference(*SQL_KEYS[type(action)]), help)
    if has_query and action.read_mode and (action.read_mode == "stream") != is_streaming:
        behavior = "streams" if is_streaming else "reads in batch"
        message = f"`readMode: {action.read_mode}` has no effect: the query {behavior}"
        change = "remove `STREAM` from the query" if is_streaming else "write `STREAM(name)` in the query"
        help = f"Remove `readMode`, or {change}."
        return warning(Code.READ_MODE_CONFLICTS_WITH_QUERY, message, node.get_reference("readMode"), help)
    if isinstance(action, writes.AppendWrite) and action.read_mode == "batch" and not action.once:
        message = "A streaming table has a batch source"
        help = "Lakeflow accepts a batch only in a flow that runs once. Set `once: true`, or write a materialized view."
        return warning(Code.STREAM_BATCH_MISMATCH, message, node.get_reference("readMode"), help)
    return None


def _check_mutable_source(node: ActionNode, read: Read, table: Dataset) -> Iterator[Diagnostic]:
    description = _MUTATION_DESCRIPTIONS.get(type(table.writers[0].action)) if table.writers else None
    if not description:
        return
    option_text = node.sql
    if isinstance(node.action, loads.DeltaLoad):
        options = node.action.source.options
        option_text = " ".join(key for key, value in options.items() if str(value).lower() != "false")
    if not any(option in option_text.lower() for option in _CHANGE_TOLERANT_OPTIONS):
        yield warning(
            Code.STREAM_FROM_MUTABLE_TABLE,
            f"A stream reads a table that {description}",
            node.get_read_location(read),
            f"The stream fails at the first changed row of `{table.name}`. Read it in batch, or with a delta load that "
            "sets `readChangeFeed` (to get the changes) or `skipChangeCommits` (to ignore them).",
            Note(f"`{table.name}` is written here", table.writers[0].get_reference("write_target", "table")),
        )

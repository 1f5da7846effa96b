"""Collects the datasets that one action reads, from its fields, its SQL and its Python."""

import ast
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import PurePosixPath
from typing import NamedTuple, get_args

from ...backends import GENERATED_HEADER
from ...ir import data_tests, loads, sinks, transforms, writes
from ...ir.codes import Code
from ...ir.diagnostics import Diagnostic, warning
from ...ir.flowgroup import AnyAction
from ...ir.graph import ActionNode, Read
from ...ir.origin import KeyPath, NodeReference, Span
from ...ir.program import USER_PACKAGE
from ...ir.user_code import parse_handler
from ..analysis.python_reads import find_spark_calls
from ..analysis.sql import SqlReader
from .sql_diagnostics import create_syntax_diagnostic

_SECOND_TABLE_KEYS: dict[type, str] = {
    data_tests.ReferenceTest: "reference",
    data_tests.SchemaMatchTest: "reference",
    data_tests.LookupTest: "lookup_table",
}
_TEST_READ_MODES: dict[type, bool | None] = {
    **dict.fromkeys(get_args(data_tests.AnyDataTest), False),
    data_tests.SchemaMatchTest: None,
}
"""`Read.is_streaming` for each kind of data test. A schema match reads no rows."""
PYTHON_ACTION_TYPES = (
    loads.PythonLoad,
    loads.CustomLoad,
    transforms.PythonTransform,
    sinks.CustomSinkWrite,
    sinks.ForeachBatchSinkWrite,
    sinks.ForeachSinkWrite,
    writes.SnapshotWrite,
)
"""The kinds of action for which `get_python_entry_point` can return a value."""
KeyLookup = Callable[[str], str]
"""Takes the name that an action reads, and returns the key of its dataset."""
_POSSIBLE_READ = re.compile(r"\.\s*(sql|table|load|catalog)")


class PythonEntryPoint(NamedTuple):
    file: str
    function: str
    arguments: Mapping[str | int, object]
    """The arguments whose values are known, by keyword or by position."""


def collect_declared_reads(action: AnyAction, has_query: bool, find_key: KeyLookup) -> list[Read]:
    """Return the reads that the fields of `action` name."""
    if type(action) is loads.DeltaLoad:
        name = action.source.name
        return [Read(find_key(name), name, ("source", "table"), "source", action.is_streaming)]
    action_type = type(action)
    is_streaming = None if has_query else _TEST_READ_MODES.get(action_type, action.is_streaming)
    via = "order" if has_query else "source"
    reads: list[Read] = []
    for name in action.sources:
        reads.append(Read(find_key(name), name, _get_source_path(action_type, len(reads)), via, is_streaming))
    if action_type in _SECOND_TABLE_KEYS:
        second_key = _SECOND_TABLE_KEYS[action_type]
        name = getattr(action, second_key)
        reads.append(Read(find_key(name), name, (second_key,), "source", is_streaming))
    elif type(action) is writes.CdcWrite and action.write_target.cdc_config.source:
        name = action.write_target.cdc_config.source
        reads.append(Read(find_key(name), name, ("write_target", "cdc_config", "source"), "order"))
    return reads


@cache
def _get_source_path(action_type: type, index: int) -> KeyPath:
    """Cached, so that all reads share a few tuples."""
    if action_type is writes.SnapshotWrite:
        return ("write_target", "snapshot_cdc_config", "source", index)
    return ("source", index)


def get_python_entry_point(action: AnyAction) -> PythonEntryPoint | None:
    if not isinstance(action, PYTHON_ACTION_TYPES):
        return None
    match action:
        case loads.PythonLoad(source=source):
            return PythonEntryPoint(source.module_path, source.function_name, {1: source.parameters})
        case transforms.PythonTransform():
            parameters_index = 2 if action.sources else 1
            return PythonEntryPoint(action.module_path, action.function_name, {parameters_index: action.parameters})
        case loads.CustomLoad(source=owner) | sinks.CustomSinkWrite(write_target=owner):
            return PythonEntryPoint(owner.module_path, "", {})
        case sinks.ForeachBatchSinkWrite(write_target=sink) | sinks.ForeachSinkWrite(write_target=sink):
            return PythonEntryPoint(sink.module_path, "", {})
        case writes.SnapshotWrite(write_target=table) if table.snapshot_cdc_config.source_function:
            function = table.snapshot_cdc_config.source_function
            return PythonEntryPoint(function.file, function.function, {**function.parameters})
        case _:
            return None


def get_module_text(modules: Mapping[str, str], file: str) -> str:
    """Return the pipeline's copy of the user's module `file`, or an empty string."""
    return modules.get(f"{USER_PACKAGE}/{PurePosixPath(file).name}", "")


def get_python_span(file: str, module_text: str, node: ast.expr | ast.stmt) -> Span:
    """Return the span in `file` of `node`, which was parsed from the copy `module_text`."""
    header_line_count = 1 if module_text.startswith(GENERATED_HEADER) else 0
    last_line = (node.end_lineno or node.lineno) - header_line_count
    return Span(file, node.lineno - header_line_count, node.col_offset + 1, last_line, (node.end_col_offset or 0) + 1)


class PythonReader:
    """Parses each text once, and evaluates it once for each set of arguments."""

    def __init__(self, sql_reader: SqlReader) -> None:
        self._sql_reader = sql_reader
        self._trees: dict[str, ast.Module | None] = {}
        self._results: dict[tuple[str, str], list[Read | Diagnostic]] = {}

    def collect_reads(self, node: ActionNode, modules: Mapping[str, str]) -> list[Read | Diagnostic]:
        """Each `Read.dataset` is empty, because the result is shared among pipelines."""
        entry_point = get_python_entry_point(node.action)
        if entry_point is None:
            return []
        if isinstance(node.action, sinks.ForeachBatchSinkWrite):
            text = parse_handler(node.action.write_target.batch_handler)[0]
            if not entry_point.file:
                return list(self._find_reads(text, entry_point, node.get_reference("write_target", "batch_handler")))
        else:
            text = get_module_text(modules, entry_point.file)
        key = (text, repr(entry_point))
        if key not in self._results:
            self._results[key] = list(self._find_reads(text, entry_point, None))
        return self._results[key]

    def _find_reads(
        self, text: str, entry_point: PythonEntryPoint, inline_reference: NodeReference | None
    ) -> Iterator[Read | Diagnostic]:
        """`inline_reference` is the YAML value that contains `text`, if no file does."""
        if text not in self._trees:
            self._trees[text] = ast.parse(text) if _POSSIBLE_READ.search(text) else None
        tree = self._trees[text]
        if tree is None:
            return
        for kind, argument, values in find_spark_calls(tree, entry_point.function, entry_point.arguments):
            if kind == "write":
                continue
            if inline_reference:
                location = inline_reference.narrow_to((ast.get_source_segment(text, argument) or "").split("\n")[0])
                read_location = inline_reference.path[2:]
            else:
                location = get_python_span(entry_point.file, text, argument)
                read_location = location
            if values is None:
                subject = "query" if kind == "sql" else "table name"
                help = "List the tables that the action reads under its `depends_on`."
                yield warning(Code.DYNAMIC_TABLE_NAME, f"The {subject} is known only at run time", location, help)
            elif kind == "table":
                yield from (Read("", name, read_location, "python") for name in values)
            else:
                for query in map(self._sql_reader.read, values):
                    if query.syntax_error:
                        yield create_syntax_diagnostic(query.syntax_error, query.text, location, can_be_proven=False)
                    else:
                        tables = query.list_input_tables()
                        yield from (Read("", table.name, read_location, "python") for table in tables)

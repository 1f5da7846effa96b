"""Determines which columns are masked or have a sensitive tag, and where their values flow."""

import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

from ...ir.data_types import BOOLEAN
from ...ir.graph import ActionNode, ColumnId, Dataset, Graph, Schema
from ...ir.loads import CloudFilesLoad
from ...ir.program import Program
from ...ir.transforms import PythonTransform
from ...ir.writes import Table, TableWrite
from ..analysis.ddl import parse_declared_columns
from ..analysis.sql import SqlReader
from ..analysis.sql_tasks import AnalysisRequest
from .names import TableIndex
from .reads import get_module_text
from .schemas import convert_to_relation, convert_to_schema, create_reader_schema, find_field

_HASH_CALL = r"\b(?:sha|sha1|sha2|md5|hash|xxhash64|crc32|aes_encrypt|mask|count|count_if|approx_count_distinct)\s*\("
_SQL_PIECE = re.compile(
    rf"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|`[^`]*`|--[^\n]*|/\*.*?\*/|(?P<call>{_HASH_CALL})|\w+|.""",
    re.IGNORECASE | re.DOTALL,
)
_NEGATIVE_TAG_VALUES = ("false", "no", "none")


class SensitiveColumn(NamedTuple):
    origin: ColumnId
    """The nearest column that is declared sensitive, and whose values this column has. It can be this column."""
    declaration: str
    """What makes `origin` sensitive, such as "a mask"."""
    is_exposed: bool
    """Whether a published table or a sink stores the values with neither a mask nor a sensitive tag."""


def trace_sensitive_columns(
    graph: Graph, program: Program, reader: SqlReader | None = None
) -> dict[ColumnId, SensitiveColumn]:
    """Return the columns that are declared sensitive, and those that receive their values unhashed.

    `graph` must have inferred columns. Values that pass through code without column lineage are not traced.
    """
    patterns = program.target.config.sensitive_tags
    columns = {
        column: SensitiveColumn(column, declaration, is_exposed=False)
        for column, declaration in find_declared_columns(graph, program)
    }
    detector = _HashDetector(graph, program, reader or SqlReader())
    queue = list(columns)
    for source in queue:
        for target in graph.get_column_outputs(source):
            if target not in columns and not detector.is_hashed(source, target):
                is_exposed = _is_published_without_tag(graph.datasets[target[0]], patterns)
                columns[target] = columns[source]._replace(is_exposed=is_exposed)
                queue.append(target)
    return columns


def find_sensitive_tag(tags: Mapping[str, str | None] | None, patterns: tuple[str, ...]) -> str | None:
    """Return the key of the first of `tags` that matches one of `patterns`, each `KEY` or `KEY=VALUE`."""
    for key, value in (tags or {}).items():
        normalized_value = (value or "").lower()
        for pattern in patterns:
            key_pattern, separator, value_pattern = pattern.lower().partition("=")
            if separator:
                has_value = fnmatchcase(normalized_value, value_pattern)
            else:
                has_value = normalized_value not in _NEGATIVE_TAG_VALUES
            if has_value and fnmatchcase(key.lower(), key_pattern):
                return key
    return None


def find_declared_columns(graph: Graph, program: Program) -> Iterator[tuple[ColumnId, str]]:
    """Yield each column that has a mask or a sensitive tag, with a description of that declaration."""
    patterns = program.target.config.sensitive_tags
    external_tables = TableIndex(program.external_tables)
    for key, dataset in graph.datasets.items():
        ddls: list[str] = []
        for node in dataset.writers:
            action = node.action
            if isinstance(action, TableWrite) and action.creates_table:
                table = action.write_target
                ddls += [table.table_schema, table.override_schema]
                for name, tags in table.column_tags.items():
                    tag = find_sensitive_tag(tags, patterns)
                    if tag:
                        yield (key, name.lower()), f"the tag `{tag}`"
            elif isinstance(action, CloudFilesLoad):
                for column in action.source.columns:
                    if column.mask:
                        yield (key, column.name.lower()), "a mask in its column file"
        if not dataset.writers:
            ddls.append(program.external_tables.get(external_tables.find_key(key) or key, ""))
        for ddl in ddls:
            declared_columns = parse_declared_columns(ddl) if ddl else None
            for declared in declared_columns or ():
                if declared.is_masked:
                    yield (key, declared.name.lower()), "a mask"


def _list_table_definitions(dataset: Dataset) -> list[Table]:
    actions = [node.action for node in dataset.writers]
    return [action.write_target for action in actions if isinstance(action, TableWrite) and action.creates_table]


def _is_published_without_tag(dataset: Dataset, patterns: tuple[str, ...]) -> bool:
    return dataset.kind == "sink" or any(
        not (table.private or table.temporary or find_sensitive_tag(table.tags, patterns))
        for table in _list_table_definitions(dataset)
    )


class _HashDetector:
    def __init__(self, graph: Graph, program: Program, reader: SqlReader) -> None:
        self._graph = graph
        self._program = program
        self._reader = reader
        self._unhashed_schemas: dict[ActionNode, Schema | None] = {}

    def is_hashed(self, source: ColumnId, target: ColumnId) -> bool:
        """Return whether `target`, a direct output of `source`, is only a hash, a count or a predicate of it."""
        if self._is_boolean(target) and not self._is_boolean(source):
            return True
        writers = self._graph.datasets[target[0]].writers
        readers = [node for node in writers if any(read.dataset == source[0] for read in node.reads)]
        return all(self._is_hashed_by_action(node, source, target[1]) for node in readers)

    def _is_boolean(self, column: ColumnId) -> bool:
        field = self._graph.datasets[column[0]].schema.fields.get(column[1])
        return field is not None and field.data_type == BOOLEAN

    def _is_hashed_by_action(self, node: ActionNode, source: ColumnId, column_name: str) -> bool:
        if isinstance(node.action, PythonTransform):
            # Lineage does not record Python's function calls, so any hash call in the module counts.
            text = get_module_text(self._program.pipelines[node.flowgroup.pipeline].modules, node.action.module_path)
            return re.search(_HASH_CALL, text or "") is not None
        if node not in self._unhashed_schemas:
            self._unhashed_schemas[node] = self._infer_unhashed_schema(node)
        schema = self._unhashed_schemas[node]
        if schema is None:
            return False
        field = find_field(schema, column_name)
        return field is None or source not in field.sources

    def _infer_unhashed_schema(self, node: ActionNode) -> Schema | None:
        """Return the lineage of the query of `node` without its hash calls, or `None` if it has no such call."""
        query = node.sql
        text = _remove_hash_arguments(query)
        if text == query:
            return None
        inputs = {
            read.name.lower(): create_reader_schema(read.dataset, self._graph.datasets[read.dataset].schema)
            for read in node.reads
            if read.via == "sql"
        }
        relations = {
            name: convert_to_relation(schema.fields.values(), schema.is_open, name) for name, schema in inputs.items()
        }
        analysis = self._reader.analyze_request(AnalysisRequest(text, relations, "query", True, {}))
        return convert_to_schema(analysis, inputs)


def _remove_hash_arguments(query: str) -> str:
    """Return `query` with `NULL` in place of the arguments of each hash call."""
    pieces: list[str] = []
    depth = 0
    for match in _SQL_PIECE.finditer(query):
        if depth == 0:
            pieces.append(match[0])
            depth = 1 if match["call"] else 0
        elif match["call"] or match[0] == "(":
            depth += 1
        elif match[0] == ")":
            depth -= 1
            if depth == 0:
                pieces.append("NULL)")
    return "".join(pieces)

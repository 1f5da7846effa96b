"""Resolves the column at an offset of an action's query, and lists the columns that are visible there."""

import re
from typing import NamedTuple

from ...ir.data_types import DataType, StructType, is_exact
from ...ir.graph import ActionNode, Graph
from ...ir.program import Program
from ..analysis.sql import SqlReader
from ..analysis.types.analyzer import analyze_query
from ..analysis.types.results import UNKNOWN_RELATION, AnalysisOptions, QueryAnalysis, RelationSchema, TextSpan
from ..graph.column_checks import ColumnChecker
from ..graph.schemas import convert_to_relation, parse_optional_type

_NAME = r"(?:`[^`]+`|\w+)"
_QUALIFIER = re.compile(rf"(?:{_NAME}\.)+`?\Z")
_MAX_QUALIFIER_LENGTH = 500


class ColumnInfo(NamedTuple):
    name: str
    data_type: DataType | None
    owner: str
    """The dataset, alias or struct that has the column. Empty if the query defines it."""


class ResolvedQuery:
    def __init__(self, graph: Graph, program: Program, node: ActionNode, text: str) -> None:
        """`text` is the query of `node`, or a variant that reads the same datasets."""
        self._text = text
        self._output_name = graph.datasets[node.writes].name
        checker = ColumnChecker(graph, program, SqlReader())
        relations: dict[str, RelationSchema] = {}
        for read in node.reads:
            schema = checker.read_schema(read.dataset)
            dataset_name = graph.datasets[read.dataset].name
            relations[read.name.lower()] = convert_to_relation(schema.fields.values(), schema.is_open, dataset_name)
        functions = program.target.config.functions
        options = AnalysisOptions(
            checker.get_ansi_setting(node) is not False,
            {name.lower(): parse_optional_type(result or "") for name, result in functions.items()},
        )
        self._analysis: QueryAnalysis = analyze_query(
            text, lambda table: relations.get(table.name.lower(), UNKNOWN_RELATION), options
        )

    def find_column(self, offset: int) -> ColumnInfo | None:
        """Return the column that the name at `offset` refers to or defines."""
        for reference in self._analysis.references:
            if _contains_offset(reference.span, offset):
                owner = reference.origin.relation if reference.origin else ""
                return ColumnInfo(reference.name, reference.data_type, owner)
        word = re.match(r"\w*", self._text[offset:])
        if word and self._read_qualifier(offset):
            return next((info for info in self.list_columns(offset) if info.name.lower() == word[0].lower()), None)
        for column in self._analysis.columns:
            if column.span and not column.is_name_generated and _contains_offset(column.span, offset):
                return ColumnInfo(column.name, column.data_type, self._output_name)
        for reference in self._analysis.references:
            if reference.definition and _contains_offset(reference.definition, offset):
                return ColumnInfo(reference.name, reference.data_type, "")
        return None

    def list_columns(self, offset: int) -> list[ColumnInfo]:
        """Return the columns, or the fields of a struct, that a name starting at `offset` can refer to."""
        scopes = [scope for scope in self._analysis.scopes if scope.span.start <= offset <= scope.span.end]
        scopes.sort(key=lambda scope: scope.span.end - scope.span.start)
        qualifier = self._read_qualifier(offset)
        # A correlated subquery can name a relation of an enclosing query.
        for scope in scopes:
            columns = [
                ColumnInfo(column.name, column.data_type, label)
                for label, relation_columns in scope.relations
                for column in relation_columns
            ]
            matches = _apply_qualifier(columns, qualifier)
            if matches or not qualifier:
                return matches
        return []

    def _read_qualifier(self, offset: int) -> list[str]:
        match = _QUALIFIER.search(self._text, max(0, offset - _MAX_QUALIFIER_LENGTH), offset)
        return [name.strip("`").lower() for name in re.findall(_NAME, match[0])] if match else []


def _contains_offset(span: TextSpan, offset: int) -> bool:
    return span.start <= offset < span.end


def _apply_qualifier(columns: list[ColumnInfo], qualifier: list[str]) -> list[ColumnInfo]:
    """The longest prefix of `qualifier` that names a relation selects its columns. The rest selects struct fields."""
    field_path = qualifier
    for length in range(len(qualifier), 0, -1):
        matches = [info for info in columns if info.owner.lower().split(".")[-length:] == qualifier[:length]]
        if matches:
            columns = matches
            field_path = qualifier[length:]
            break
    for name in field_path:
        columns = [field for info in columns if info.name.lower() == name for field in _list_fields(info)]
    return columns


def _list_fields(info: ColumnInfo) -> list[ColumnInfo]:
    if not isinstance(info.data_type, StructType):
        return []
    return [
        ColumnInfo(field.name, field.data_type if is_exact(field.data_type) else None, info.name)
        for field in info.data_type.fields
    ]

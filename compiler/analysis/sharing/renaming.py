"""Converts the names and offsets of a result from one instance to another that has the same key."""

from collections.abc import Iterable

from msgspec.structs import replace

from ....ir.data_types import ArrayType, DataType, MapType, StructField, StructType
from ..types.results import (
    CoverageGap,
    OutputColumn,
    Passthrough,
    QueryFact,
    SourceColumn,
    TableReference,
    TextDependencies,
    TextSpan,
)
from .instances import Instance

_NESTED_TYPES = (ArrayType, MapType, StructType)


class Renaming:
    def __init__(self, source: Instance, target: Instance) -> None:
        self._source_shape = source.shape
        self._target_shape = target.shape
        self._names = {old: new for old, new in zip(source.names, target.names, strict=True) if old != new}
        self.lower_names = {old.lower(): new.lower() for old, new in self._names.items()}
        """The names that change."""

    def translate_span(self, span: TextSpan) -> TextSpan:
        return self._target_shape.translate_span(span, self._source_shape)

    def translate_dependencies(self, dependencies: TextDependencies) -> TextDependencies:
        return TextDependencies(
            tuple(map(self.translate_span, dependencies.spans)),
            tuple(map(self.translate_span, dependencies.digit_count_spans)),
            dependencies.generated_names,
        )

    def rename_table(self, table: TableReference) -> TableReference:
        return replace(table, name=_rename_parts(table.name, self._names), span=self.translate_span(table.span))

    def rename_column(self, column: OutputColumn) -> OutputColumn:
        data_type = column.data_type
        return OutputColumn(
            self._names.get(column.name, column.name),
            self._rename_type(data_type) if data_type and type(data_type) in _NESTED_TYPES else data_type,
            column.direct_sources and self.rename_sources(column.direct_sources),
            column.indirect_sources and self.rename_sources(column.indirect_sources),
            self.translate_span(column.span) if column.span else None,
            column.is_name_generated,
        )

    def rename_source(self, source: SourceColumn) -> SourceColumn:
        relation = _rename_parts(source.relation, self._names)
        return SourceColumn(relation, self.lower_names.get(source.column, source.column))

    def rename_sources(self, sources: Iterable[SourceColumn]) -> frozenset[SourceColumn]:
        return frozenset(map(self.rename_source, sources))

    def rename_passthrough(self, passthrough: Passthrough) -> Passthrough:
        excluded_columns = frozenset([self.lower_names.get(name, name) for name in passthrough.excluded_columns])
        return Passthrough(_rename_parts(passthrough.relation, self._names), excluded_columns)

    def rename_fact(self, fact: QueryFact) -> QueryFact:
        return replace(fact, span=self.translate_span(fact.span), detail=_rename_parts(fact.detail, self.lower_names))

    def rename_gap(self, gap: CoverageGap) -> CoverageGap:
        return CoverageGap(gap.kind, self.translate_span(gap.span), _rename_parts(gap.subject, self._names))

    def _rename_type(self, data_type: DataType) -> DataType:
        match data_type:
            case ArrayType(element_type):
                return ArrayType(self._rename_type(element_type))
            case MapType(key_type, value_type):
                return MapType(self._rename_type(key_type), self._rename_type(value_type))
            case StructType(fields):
                return StructType(tuple(map(self._rename_field, fields)))
            case _:
                return data_type

    def _rename_field(self, field: StructField) -> StructField:
        return StructField(self._names.get(field.name, field.name), self._rename_type(field.data_type))


def _rename_parts(name: str, replacements: dict[str, str]) -> str:
    """Rename each part of the dotted `name`. The words of a part that is not renamable are equal in both instances."""
    if "." not in name:
        return replacements.get(name, name)
    return ".".join([replacements.get(part, part) for part in name.split(".")])

"""Operations on schemas. Each returns a new schema."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from msgspec.structs import replace

from ...ir.columns import Column
from ...ir.data_types import DataType, DataTypeError, erase_string_lengths, parse_type
from ...ir.graph import ColumnId, ColumnPassthrough, Field, Schema
from ..analysis.ddl import DeclaredColumn, parse_declared_columns
from ..analysis.types.results import InputColumn, QueryAnalysis, RelationSchema, SourceColumn


@lru_cache(maxsize=4096)
def parse_optional_type(text: str) -> DataType | None:
    try:
        return parse_type(text)
    except DataTypeError:
        return None


def create_fields(columns: Iterable[Column | DeclaredColumn] | None) -> list[Field]:
    return [Field(column.name, parse_optional_type(column.type)) for column in columns or ()]


def parse_ddl_fields(ddl: str) -> list[Field]:
    return create_fields(parse_declared_columns(ddl))


def add_fields(schema: Schema, fields: Iterable[Field]) -> Schema:
    """A field replaces one with the same name, at the same position."""
    return replace(schema, fields=schema.fields | {field.name.lower(): field for field in fields})


def remove_fields(schema: Schema, names: Iterable[str]) -> Schema:
    removed = frozenset(name.lower() for name in names)
    if not removed:
        return schema
    fields = {name: field for name, field in schema.fields.items() if name not in removed}
    passthroughs = tuple(
        replace(passthrough, excluded_columns=passthrough.excluded_columns | removed)
        for passthrough in schema.passthroughs
    )
    return replace(schema, fields=fields, passthroughs=passthroughs)


def select_fields(schema: Schema, fields: Iterable[Field], is_open: bool = False) -> Schema:
    """Return the rows of `schema` with only `fields`."""
    return add_fields(Schema(is_open=is_open, row_sources=schema.row_sources), fields)


def rename_field(schema: Schema, old_name: str, renamed: Field) -> Schema:
    fields = [renamed if name == old_name.lower() else field for name, field in schema.fields.items()]
    return add_fields(replace(remove_fields(schema, [old_name]), fields={}), [*fields, renamed])


def add_row_sources(schema: Schema, fields: Iterable[Field]) -> Schema:
    """Record that the values of `fields` select the rows of `schema`."""
    sources = [source for field in fields for source in field.sources]
    if not sources:
        return schema
    return replace(schema, row_sources=tuple(dict.fromkeys((*schema.row_sources, *sources))))


def collect_sources(fields: Iterable[Field]) -> tuple[ColumnId, ...]:
    return tuple(dict.fromkeys([source for field in fields for source in field.sources]))


def find_field(schema: Schema, name: str) -> Field | None:
    """Look up the lower-case `name`. In an open schema, a column that is not listed is assumed to exist."""
    if name in schema.fields or not schema.is_open:
        return schema.fields.get(name)
    datasets = [passthrough.dataset for passthrough in schema.passthroughs if name not in passthrough.excluded_columns]
    return Field(name, sources=((datasets[0], name),) if len(datasets) == 1 else ())


@lru_cache(maxsize=1024)
def _has_string_lengths(data_types: tuple[DataType | None, ...]) -> bool:
    return any(data_type and erase_string_lengths(data_type) != data_type for data_type in data_types)


def erase_schema_lengths(schema: Schema) -> Schema:
    """Return `schema` with the types that a reader sees. That is `schema` itself unless it has a CHAR or VARCHAR."""
    if not _has_string_lengths(tuple([field.data_type for field in schema.fields.values()])):
        return schema
    typed_fields = [(field, field.data_type) for field in schema.fields.values() if field.data_type]
    return add_fields(schema, [replace(field, data_type=erase_string_lengths(old)) for field, old in typed_fields])


def create_reader_schema(key: str, schema: Schema) -> Schema:
    """Return the dataset `key` as an action reads it: each column's source is itself."""
    fields = {
        name: Field(field.name, field.data_type, ((key, name),), field.certain)
        for name, field in erase_schema_lengths(schema).fields.items()
    }
    return Schema(fields, schema.is_open, (ColumnPassthrough(key),) if schema.is_open else ())


def merge_schemas(schemas: Sequence[Schema]) -> Schema:
    """Merge the flows into one table by column name. A column whose types differ has an unknown type."""
    if len(schemas) == 1:
        return schemas[0]
    fields: dict[str, Field] = {}
    for name in dict.fromkeys(name for schema in schemas for name in schema.fields):
        listed = [schema.fields[name] for schema in schemas if name in schema.fields]
        # An open flow can supply the column too, with a type that is unknown.
        possible = list(filter(None, (find_field(schema, name) for schema in schemas)))
        data_types = {field.data_type for field in possible}
        fields[name] = Field(
            listed[0].name,
            data_types.pop() if len(data_types) == 1 else None,
            collect_sources(possible),
            any(field.certain for field in listed),
            tuple(dict.fromkeys(source for field in listed for source in field.indirect_sources)),
        )
    return Schema(
        fields,
        is_open=not schemas or any(schema.is_open for schema in schemas),
        passthroughs=tuple(passthrough for schema in schemas for passthrough in schema.passthroughs),
        row_sources=tuple(dict.fromkeys(source for schema in schemas for source in schema.row_sources)),
    )


def convert_to_relation(fields: Iterable[Field], is_open: bool, key: str) -> RelationSchema:
    return RelationSchema(tuple([InputColumn(field.name, field.data_type) for field in fields]), not is_open, key)


def convert_to_schema(analysis: QueryAnalysis, inputs: Mapping[str, Schema], trace_lineage: bool = True) -> Schema:
    """Return the output of a query. `inputs` has the schema of each relation, by its key in `analysis`."""

    def find_sources(sources: Iterable[SourceColumn]) -> tuple[ColumnId, ...]:
        known_sources = sorted([source for source in sources if source.relation in inputs])
        source_fields = [find_field(inputs[source.relation], source.column) for source in known_sources]
        return collect_sources(filter(None, source_fields))

    optional_columns = {
        (key, name) for key, schema in inputs.items() for name, field in schema.fields.items() if not field.certain
    }
    fields: dict[str, Field] = {}
    is_open = not analysis.is_complete
    for column in analysis.columns:
        # The real name of a generated column is unknown, and `*` does not prove that an optional column exists.
        is_optional = column.span is None and not optional_columns.isdisjoint(column.direct_sources)
        is_open = is_open or column.is_name_generated
        name = column.name.lower()
        fields[name] = Field(
            column.name,
            None if name in fields else column.data_type,
            find_sources(column.direct_sources) if trace_lineage else (),
            not column.is_name_generated and not is_optional,
            find_sources(column.indirect_sources) if trace_lineage and column.indirect_sources else (),
        )
    if not trace_lineage:
        return Schema(fields, is_open)
    passthroughs = tuple(
        replace(upstream, excluded_columns=upstream.excluded_columns | passthrough.excluded_columns)
        for passthrough in analysis.passthroughs
        if passthrough.relation in inputs
        for upstream in inputs[passthrough.relation].passthroughs
    )
    return Schema(fields, is_open, passthroughs, find_sources(analysis.indirect_sources))

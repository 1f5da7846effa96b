"""Expands `*`, `table.*`, `struct.*` and `* EXCEPT (...)`."""

from msgspec.structs import replace

from ....ir.data_types import UNKNOWN_TYPE, DataType, StructField, StructType, UnknownType
from .context import Environment, describe_type
from .dialect.nodes import Name, NamePath, Wildcard
from .names import resolve_name_path
from .scopes import Scope
from .values import Column, Rows, Value, create_column, exclude_from_passthroughs, walk_values


def expand_wildcard(wildcard: Wildcard, environment: Environment) -> tuple[Rows, list[Value]]:
    """Return the selected columns, and a value for each of them."""
    context = environment.context
    scope = environment.scope
    rows = scope.create_rows()
    struct_value: Value | None = None
    is_local = True
    if wildcard.qualifier:
        qualifier = [name.text.lower() for name in wildcard.qualifier]
        level: Environment | None = environment
        while level and not level.scope.find_bindings(qualifier):
            level = level.outer
        is_local = level is environment
        if level:
            scope = Scope()
            for binding in level.scope.find_bindings(qualifier):
                scope.add_binding(binding)
                scope.add_columns(binding.rows.columns)
                scope.passthroughs.extend(binding.rows.passthroughs)
            rows = scope.create_rows()
        else:
            struct_value = resolve_name_path(NamePath(wildcard.span, wildcard.qualifier), environment)
            scope = Scope.from_rows(_expand_struct(struct_value, environment))
            rows = scope.create_rows()
    if wildcard.excluded:
        rows = exclude_columns(rows, wildcard.excluded, environment.enter_scope(scope))
    values = [context.create_reference(column, wildcard.span, is_local) for column in rows.columns]
    if struct_value:
        for column, value in zip(rows.columns, values, strict=True):
            value.key = context.create_value(
                value.data_type, value.span, (".", column.name.lower()), [struct_value]
            ).key
            value.operands = [struct_value]
            value.is_local = False
    return rows, values


def _expand_struct(value: Value, environment: Environment) -> Rows:
    if isinstance(value.data_type, StructType):
        return Rows([create_column(field.name, field.data_type, [value], None) for field in value.data_type.fields])
    if not isinstance(value.data_type, UnknownType):
        message = f"`.*` requires a table or a struct; got {describe_type(value.data_type)}"
        environment.context.report_error("type_mismatch", value.span, message)
    environment.context.unlisted_origins.append(value)
    return Rows(is_complete=False)


def exclude_columns(rows: Rows, paths: list[NamePath], environment: Environment) -> Rows:
    """Remove columns and struct fields from `rows`, whose columns must be those of `environment.scope`."""
    replacements: dict[Column, Column | None] = {}
    removed_names: list[str] = []
    for path in paths:
        chain = list(walk_values([resolve_name_path(path, environment)]))
        column = chain[-1].column
        if column is None:
            continue
        current = replacements.get(column, column)
        if len(chain) == 1:
            replacements[column] = None
            removed_names.append(column.name)
        elif current:
            field_path = path.names[1 - len(chain) :]
            data_type = _drop_field(current.data_type, field_path)
            derivation = (current, *(name.text.lower() for name in field_path))
            replacements[column] = replace(current, data_type=data_type, derivation=derivation)
    columns = [retained for column in rows.columns if (retained := replacements.get(column, column))]
    return replace(rows, columns=columns, passthroughs=exclude_from_passthroughs(rows.passthroughs, removed_names))


def _drop_field(data_type: DataType, path: list[Name]) -> DataType:
    if not isinstance(data_type, StructType):
        return UNKNOWN_TYPE
    fields: list[StructField] = []
    for field in data_type.fields:
        if field.name.lower() != path[0].text.lower():
            fields.append(field)
        elif len(path) > 1:
            fields.append(StructField(field.name, _drop_field(field.data_type, path[1:])))
    return StructType(tuple(fields))

"""Resolves column names, struct fields and wildcards."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from ....ir import data_types as types
from ....ir.data_types import UNKNOWN_TYPE, ArrayType, DataType, MapType, StructType, UnknownType
from .context import Context, Environment, describe_type
from .dialect.nodes import Name, NamePath
from .results import ColumnReference, SourceColumn, TextSpan
from .scopes import Scope
from .values import Column, Value, merge_sources

_MAX_LISTED_RELATIONS = 5
# Spark or Databricks resolves these names if no column has them.
IMPLICIT_NAMES: dict[str, DataType] = {
    **dict.fromkeys(("_metadata", "_object_metadata", "current_time"), UNKNOWN_TYPE),
    **dict.fromkeys(("user", "current_user", "session_user", "current_timezone", "current_path"), types.STRING),
    **dict.fromkeys(("current_catalog", "current_schema", "current_database"), types.STRING),
    "current_date": types.DATE,
    "current_timestamp": types.TIMESTAMP,
    "grouping__id": types.BIGINT,
}

# The hidden `_metadata` column of a file source has further fields, which depend on the source.
_FILE_METADATA_FIELDS: dict[str, DataType] = {
    **dict.fromkeys(("file_path", "file_name"), types.STRING),
    **dict.fromkeys(("file_size", "file_block_start", "file_block_length"), types.BIGINT),
    "file_modification_time": types.TIMESTAMP,
}


class _Match(Struct):
    columns: list[Column]
    name_index: int
    """The index of the column in the dotted name."""
    is_assumed: bool = False
    is_local: bool = False


def resolve_name_path(path: NamePath, environment: Environment) -> Value:
    context = environment.context
    names = path.names
    first = names[0].text.lower()
    if first in environment.variables:
        value = context.create_reference(environment.variables[first], names[0].span, is_local=False)
        return _extract_fields(value, names[1:], context)
    match = _find_column(names, environment)
    if match is None and first == "_metadata" and len(names) == 2 and names[1].text.lower() in _FILE_METADATA_FIELDS:
        value = context.create_value(_FILE_METADATA_FIELDS[names[1].text.lower()], path.span, names[1].text.lower(), ())
        value.name = names[1].text
        value.field_name = names[1].text
        return value
    if match is None:
        return _extract_fields(_resolve_missing_name(names, environment), names[1:], context)
    name = names[match.name_index]
    column = match.columns[0]
    if len(match.columns) > 1:
        message = f"Column `{name.text}` is ambiguous: {len(match.columns)} columns have this name"
        context.report_error("ambiguous_column", name.span, message)
        return context.create_unknown(path.span)
    data_type = context.get_exact_type(column.data_type)
    if context.options.is_for_editor:
        context.references.append(ColumnReference(name.text, name.span, data_type, column.origin, column.definition))
    if data_type is None and column.origin and not match.is_assumed:
        context.add_gap("unknown_type", name.span, name.text)
    field_names = names[match.name_index + 1 :]
    span = path.span if path.span.end == name.span.end else TextSpan(path.span.start, name.span.end)
    value = context.create_reference(column, span, match.is_local)
    value.name = name.text
    value.field_name = name.text
    return _extract_fields(value, field_names, context) if field_names else value


def _list_environments(environment: Environment | None) -> list[Environment]:
    environments: list[Environment] = []
    while environment:
        environments.append(environment)
        environment = environment.outer
    return environments


def _find_column(names: Sequence[Name], environment: Environment) -> _Match | None:
    """Search the FROM clause, then the select aliases, then the enclosing queries."""
    parts = [name.text.lower() for name in names]
    columns = environment.scope.columns_by_name.get(parts[0])
    if columns and len(parts) == 1 and parts[0] not in environment.aliases:
        # The most frequent case of the search below.
        return _Match(columns, 0, is_local=True)
    matches: list[_Match] = []
    for level in _list_environments(environment):
        match = _find_in_scope(names, parts, level.scope)
        aliases = level.aliases.get(parts[0])
        if match:
            is_unattributed = match.is_assumed and match.name_index == 0 and len(level.scope.incomplete_bindings) > 1
            match.is_local = level is environment and not is_unattributed
            if match.name_index > 0:
                return match
            if aliases and aliases[0] in match.columns:
                return replace(match, columns=aliases[:1])
            matches.append(match)
        if aliases and (match is None or match.is_assumed or level.are_aliases_outputs):
            matches.append(_Match(aliases[:1] if level.are_aliases_outputs else aliases, 0))
        if level.has_unknown_aliases and not matches:
            matches.append(_Match([Column(names[0].text, UNKNOWN_TYPE)], 0, is_assumed=True))
        if matches and not matches[-1].is_assumed:
            break
    if matches and matches[0].is_assumed and parts[0] in IMPLICIT_NAMES:
        return None if parts[0] != "user" else replace(matches[0], is_local=False)
    if len(matches) <= 1:
        return matches[0] if matches else None
    return _merge_matches(matches)


def _merge_matches(matches: list[_Match]) -> _Match:
    """Combine the columns that a name can refer to, where the choice depends on unknown columns or on the clause."""
    columns = [match.columns[0] for match in matches]
    known = [match.columns[0] for match in matches if not match.is_assumed]
    merged = replace((known or columns)[-1])
    if any(column.data_type != merged.data_type for column in columns):
        merged.data_type = UNKNOWN_TYPE
    merged.direct_sources = merge_sources(column.direct_sources for column in known or columns[:1])
    merged.indirect_sources = merge_sources(column.indirect_sources for column in known or columns[:1])
    merged.derivation = tuple(columns)
    return _Match([merged], 0, is_assumed=True)


def _find_in_scope(names: Sequence[Name], parts: list[str], scope: Scope) -> _Match | None:
    for depth in range(min(len(parts) - 1, 3), 0, -1):
        bindings = scope.find_bindings(parts[:depth])
        columns = [column for binding in bindings for column in binding.columns_by_name.get(parts[depth], ())]
        # `address.address.city` can be a field of the column `address` of the table `address`.
        if (
            depth > 1
            and scope.find_bindings(parts[:1])
            and not any(len(binding.qualifier) >= depth for binding in bindings)
        ):
            continue
        if columns:
            return _Match(columns, depth)
        for binding in bindings:
            if not binding.rows.is_complete and parts[0] not in scope.columns_by_name:
                return _Match([binding.assume_column(names[depth].text)], depth, is_assumed=True)
    if parts[0] in scope.columns_by_name:
        return _Match(scope.columns_by_name[parts[0]], 0)
    if len(scope.incomplete_bindings) == 1:
        return _Match([scope.incomplete_bindings[0].assume_column(names[0].text)], 0, is_assumed=True)
    if scope.incomplete_bindings:
        column = Column(names[0].text, UNKNOWN_TYPE, derivation=(SourceColumn("", parts[0]),))
        return _Match([column], 0, is_assumed=True)
    return None


def _resolve_missing_name(names: Sequence[Name], environment: Environment) -> Value:
    context = environment.context
    levels = _list_environments(environment)
    name = names[0]
    key = name.text.lower()
    if key in IMPLICIT_NAMES:
        if key in ("current_date", "current_time", "current_timestamp"):
            context.add_fact("current_time_function", name.span, key, environment.scope)
        value = context.create_value(IMPLICIT_NAMES[key], name.span, key, ())
        value.field_name = name.text
        return value
    bindings = [binding for level in levels for binding in level.scope.bindings]
    is_qualified = False
    for depth in range(len(names) - 1, 0, -1):
        qualifier = [part.text.lower() for part in names[:depth]]
        qualified = [binding for level in levels for binding in level.scope.find_bindings(qualifier)]
        if qualified:
            bindings = qualified
            name = names[depth]
            is_qualified = True
            break
    aliases = (
        [] if is_qualified else [aliased_columns[0] for level in levels for aliased_columns in level.aliases.values()]
    )
    columns = [column for binding in bindings for column in binding.rows.columns] + aliases
    can_be_generated = not name.text.isidentifier() or name.text.upper() in ("NULL", "TRUE", "FALSE")
    if name.text.lower() in IMPLICIT_NAMES or (
        can_be_generated and any(column.is_name_generated for column in columns)
    ):
        return context.create_unknown(name.span)
    candidates = [column.name for column in columns if not column.is_name_generated]
    labels = tuple(binding.label for binding in bindings if binding.label)[:_MAX_LISTED_RELATIONS]
    location = f" in `{'`, `'.join(labels)}`" if labels else ""
    message = f"Column `{name.text}` does not exist{location}"
    if len(names) > 1 and not is_qualified:
        candidates += [binding.qualifier[-1] for binding in bindings if binding.qualifier]
        message = f"`{name.text}` is not a table alias or a column{location}"
    context.report_unknown_name("unknown_column", name, message, candidates, relations=labels)
    unknown = context.create_unknown(name.span)
    unknown.name = name.text
    return unknown


def _extract_fields(value: Value, names: Sequence[Name], context: Context) -> Value:
    for name in names:
        value = extract_field(value, name, context)
    return value


def extract_field(operand: Value, name: Name, context: Context) -> Value:
    data_type = get_field_type(operand.data_type, name, context)
    span = TextSpan(operand.span.start, name.span.end)
    value = context.create_value(data_type, span, (".", name.text.lower()), [operand])
    value.name = name.text
    value.field_name = name.text
    return value


def get_field_type(container: DataType, name: Name, context: Context) -> DataType:
    match container:
        case StructType(fields):
            matches = context.find_fields(container, name.text)
            if len(matches) == 1:
                return matches[0].data_type
            if matches:
                context.report_error(
                    "ambiguous_column", name.span, f"Field `{name.text}` occurs more than once in its struct"
                )
            else:
                message = f"Field `{name.text}` does not exist in {describe_type(container)}"
                context.report_unknown_name("unknown_field", name, message, [field.name for field in fields])
        case ArrayType(StructType() as element_type):
            return ArrayType(get_field_type(element_type, name, context))
        case MapType(_, value_type):
            return value_type
        case UnknownType() | ArrayType(UnknownType()) | types.VOID:
            pass
        case _:
            message = f"Field `{name.text}` requires a struct, a map or an array of structs; got "
            context.report_error("unknown_field", name.span, message + describe_type(container))
    return UNKNOWN_TYPE

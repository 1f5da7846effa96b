"""Resolves a select list to output columns."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from ....ir.data_types import UNKNOWN_TYPE, StructField
from .context import Context, Environment
from .dialect.nodes import Aliased, Name, NamePath, Placeholder, SyntaxNode, Wildcard
from .dialect.tokens import PLACEHOLDER
from .results import Passthrough, TextSpan
from .scopes import Scope
from .values import Column, Rows, Sources, Value, create_column
from .wildcards import expand_wildcard


class Projection(Struct):
    items: list[tuple[Column, Value]] = []
    is_complete: bool = True
    passthroughs: list[Passthrough] = []
    aliases: dict[str, list[Column]] = {}
    """The items that are not plain column references, by lower-case name."""
    has_unknown_aliases: bool = False

    def list_values(self) -> list[Value]:
        return [value for _, value in self.items]

    def index_outputs(self) -> dict[str, list[Column]]:
        """Index all items by name. A plain column reference is listed as its input column."""
        outputs = dict(self.aliases)
        for column, value in self.items:
            outputs.setdefault(column.name.lower(), [value.column if value.column and value.is_local else column])
        return outputs

    def create_rows(self, scope: Scope, indirect_sources: Sources) -> Rows:
        rows = scope.create_rows([column for column, _ in self.items], indirect_sources)
        rows.is_complete = self.is_complete
        rows.passthroughs = tuple(dict.fromkeys(self.passthroughs))
        return rows


def resolve_projection(nodes: Sequence[SyntaxNode], environment: Environment) -> Projection:
    projection = Projection()
    environment = replace(environment, aliases=projection.aliases)
    # A column that is selected twice stays one column, so that a reference to it is not ambiguous.
    selected: dict[Column, Column] = {}
    for node in nodes:
        if isinstance(node, Wildcard):
            rows, values = expand_wildcard(node, environment)
            columns = [selected.setdefault(column, column) for column in rows.columns]
            projection.items.extend(zip(columns, values, strict=True))
            projection.is_complete &= rows.is_complete
            projection.passthroughs.extend(rows.passthroughs)
            continue
        names = node.names if isinstance(node, Aliased) else []
        value = environment.resolve_node(node)
        if isinstance(node, NamePath) and value.column:
            column = replace(value.column, name=value.name, span=node.names[-1].span)
            projection.items.append((selected.setdefault(value.column, column), value))
            continue
        created_columns = _create_columns(node, names, value, environment.context)
        if created_columns is None:
            environment.context.unlisted_origins.append(value)
            projection.is_complete = False
            projection.has_unknown_aliases = True
            environment = replace(environment, has_unknown_aliases=True)
            continue
        for column in created_columns:
            projection.items.append((column, value))
            if not column.is_name_generated:
                projection.aliases.setdefault(column.name.lower(), []).append(column)
    return projection


def _create_columns(node: SyntaxNode, names: list[Name], value: Value, context: Context) -> list[Column] | None:
    """Return None if the item's column names are unknown."""
    if isinstance(node, Placeholder) or any(PLACEHOLDER.search(name.text) for name in names):
        return None
    if value.role == "generator" or len(names) > 1:
        return create_generator_columns(value, names, context)
    if names:
        column = create_column(names[0].text, value.data_type, [value], names[0].span)
        column.derivation = (value,)
        return [column]
    text = context.get_text(node.span)
    column = create_column(value.name or text, value.data_type, [value], node.span)
    column.is_name_generated = value.name is None
    column.definition = None
    column.derivation = (value,)
    return [column]


def create_generator_columns(value: Value, names: Sequence[Name], context: Context) -> list[Column] | None:
    fields = value.generated_fields if value.role == "generator" else None
    if fields is not None and names and len(names) != len(fields):
        span = TextSpan(names[0].span.start, names[-1].span.end)
        context.report_error(
            "column_count", span, f"The alias count must be {len(fields)}, one for each column; got {len(names)}"
        )
        fields = None
    if not names:
        if fields is None:
            return None
        return [
            create_column(generated_field.name, generated_field.data_type, [value], None) for generated_field in fields
        ]
    fields = fields or [StructField(name.text, UNKNOWN_TYPE) for name in names]
    pairs = zip(names, fields, strict=True)
    columns = [
        create_column(name.text, generated_field.data_type, [value], name.span) for name, generated_field in pairs
    ]
    for index, column in enumerate(columns):
        column.derivation = (str(index), value)
    return columns

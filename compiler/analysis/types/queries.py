"""Resolves a query: its CTEs, set operations and pipe operators."""

from collections.abc import Callable

from msgspec.structs import replace
from sqlglot import exp

from ....ir.data_types import UNKNOWN_TYPE
from .context import Environment
from .dialect.nodes import FromClause, NestedQuery, Pipe, Relation
from .pipes import apply_pipe_operator
from .relations import rename_columns, resolve_from_clause
from .results import TextSpan
from .scopes import Scope
from .selects import SORT_CLAUSES, apply_modifiers, resolve_select, resolve_select_input
from .set_operations import SetOperationBuilder
from .values import Rows

_MODIFIER_KEYS = (*SORT_CLAUSES, "limit")
_SELECT_KEYS = (*_MODIFIER_KEYS, "expressions", "group", "having", "qualify", "with_")


def resolve_query(query: exp.Expr, environment: Environment, bind_anchor: Callable[[Rows], None] | None = None) -> Rows:
    """`bind_anchor` receives the rows of a set operation before its last operand is resolved."""
    with_clause = query.args.get("with_")
    if with_clause:
        environment = _resolve_ctes(with_clause, environment)
    if isinstance(query, exp.Select):
        return resolve_select(query, environment)
    if isinstance(query, FromClause):
        return resolve_from_clause(query, environment).create_rows()
    if isinstance(query, Pipe):
        return _resolve_pipe(query, environment)
    if isinstance(query, exp.SetOperation):
        rows = _resolve_set_operations(query, environment, bind_anchor)
    elif isinstance(query, exp.Subquery):
        rows = resolve_query(query.this, environment, bind_anchor)
    else:
        environment.context.add_gap("not_a_query", TextSpan(0, len(environment.context.text)), query.key)
        return Rows(is_complete=False)
    if not _has_clause(query, _MODIFIER_KEYS):
        return rows
    scope = Scope.from_output(rows)
    # In `(SELECT a FROM t) ORDER BY b`, Spark still finds `b` in `t`.
    apply_modifiers(query, environment.enter_scope(scope), sees_hidden_columns=isinstance(query, exp.Subquery))
    return scope.create_rows()


def _has_clause(query: exp.Expr, keys: tuple[str, ...]) -> bool:
    return any(query.args.get(key) for key in keys)


def _resolve_ctes(with_clause: exp.Expr, environment: Environment) -> Environment:
    context = environment.context
    defined: dict[str, Rows] = {}
    environment = replace(environment, ctes=environment.ctes.new_child(defined))
    for cte in with_clause.expressions:
        definition: Relation = cte.this
        name = definition.table_alias
        assert name and isinstance(definition.source, NestedQuery), "the parser gives each CTE a name and a query"
        key = name.text.lower()
        if key in defined:
            context.report_error("duplicate_name", name.span, f"CTE `{name.text}` is defined more than once")
        if with_clause.args.get("recursive"):
            defined[key] = _resolve_recursive_cte(key, definition, definition.source.query, environment)
        else:
            rows = resolve_query(definition.source.query, environment)
            defined[key] = rename_columns(rows, definition.column_aliases, context)
    return environment


def _resolve_recursive_cte(key: str, definition: Relation, query: exp.Expr, environment: Environment) -> Rows:
    context = environment.context
    visible = {key: Rows(is_complete=False)}

    def bind_anchor(rows: Rows) -> None:
        visible[key] = rename_columns(rows, definition.column_aliases, context)

    rows = resolve_query(query, replace(environment, ctes=environment.ctes.new_child(visible)), bind_anchor)
    rows = rename_columns(rows, definition.column_aliases, context)
    context.add_fact("recursive_cte", definition.span, key, rows)
    for column, anchor_column in zip(rows.columns, visible[key].columns, strict=False):
        if column.data_type != anchor_column.data_type:
            column.data_type = UNKNOWN_TYPE
    return rows


def _resolve_set_operations(
    query: exp.SetOperation, environment: Environment, bind_anchor: Callable[[Rows], None] | None
) -> Rows:
    """Iterate over the left operands, because a chain of set operations is as deep as it is long."""
    chain = [query]
    while isinstance(chain[-1].this, exp.SetOperation) and not _has_clause(chain[-1].this, _SELECT_KEYS):
        chain.append(chain[-1].this)
    builder = SetOperationBuilder(resolve_query(chain[-1].this, environment), environment.context)
    for operation in reversed(chain):
        if operation is query and bind_anchor:
            bind_anchor(builder.build_rows())
        operator = operation.key if operation.args.get("distinct") else f"{operation.key} all"
        builder.add_operand(operator, operation.meta["operator_span"], resolve_query(operation.expression, environment))
    return builder.build_rows()


def _resolve_pipe(pipe: Pipe, environment: Environment) -> Rows:
    source: exp.Expr = pipe.this
    if isinstance(source, exp.Select) and not _has_clause(source, _SELECT_KEYS):
        # The table aliases of a query that is only a FROM clause stay visible.
        scope = resolve_select_input(source, environment)
    else:
        scope = Scope.from_output(resolve_query(source, environment))
    for operator in pipe.expressions:
        scope = apply_pipe_operator(operator, environment.enter_scope(scope))
    return scope.create_rows()

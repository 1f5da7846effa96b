"""Connects the dialect's grammar to sqlglot's SELECT, WITH and set operations, and adds GROUP BY and pipe syntax."""

from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import Any

from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

from ..results import TextSpan
from . import nodes
from .nodes import FromClause, GroupBy, NestedQuery, PipeOperator, SyntaxNode
from .operands import SET_OPERATORS
from .relations import RelationParser
from .token_parser import SyntaxFailure, get_token_span

_QUERY_KEYWORDS = ("SELECT", "WITH", "FROM", "TABLE", "VALUES")
_SORT_KEYWORDS = ("ORDER BY", "SORT BY", "CLUSTER BY", "DISTRIBUTE BY")
_ORDERED_CLAUSES = {"where": "WHERE", "group": "GROUP BY", "having": "HAVING", "order": "ORDER BY", "limit": "LIMIT"}
_QUERY_CONTINUATIONS = (*SET_OPERATORS, *_SORT_KEYWORDS, "LIMIT", "OFFSET", "|>")


class LakeflowParser(RelationParser):
    """Methods with a leading underscore override sqlglot's."""

    closing_indexes: dict[int, int]
    """The token index of the `)` for the token index of each `(`."""
    cte_scopes: dict[str, list[TextSpan]]
    """The parts of the text in which a CTE is visible, by its lower-case name."""
    allows_group_aliases = False

    def parse_tokens(self, tokens: list[Token], text: str, is_expression: bool) -> list[exp.Expr]:
        self.relations = {}
        self.cte_scopes = {}
        self.read_spans = []
        self.stream_count = 0
        self.clause_roots = []
        statements = self._parse(lambda _: self.parse_chunk(is_expression), tokens, text)
        # A comment after the last semicolon is a node of its own.
        return [
            statement for statement in statements if statement is not None and not isinstance(statement, exp.Semicolon)
        ]

    def parse_chunk(self, is_expression: bool) -> exp.Expr | None:
        """Parse the tokens between two semicolons."""
        self.closing_indexes = {}
        opening_indexes: list[int] = []
        for index, token in enumerate(self._tokens):
            if token.token_type is TokenType.L_PAREN:
                opening_indexes.append(index)
            elif token.token_type is TokenType.R_PAREN and opening_indexes:
                self.closing_indexes[opening_indexes.pop()] = index
        statement = self.parse_aliased_expression() if is_expression else self._parse_statement()
        if not is_expression and isinstance(statement, SyntaxNode | exp.Alias):
            self._retreat(0)
            self.raise_expected("a query")
        if self._curr:
            self.raise_expected("the end of the expression" if is_expression else "the end of the statement")
        return statement

    def parse_query(self) -> exp.Expr:
        query = self.parse_nested(self.parse_query_with_modifiers)
        operators: list[PipeOperator] = []
        while self.accept_token("|>"):
            operators.append(self.parse_pipe_operator())
        if operators:
            query = nodes.Pipe(this=query, expressions=operators)
        self.clause_roots.append(query)
        return query

    def parse_query_with_modifiers(self) -> exp.Expr:
        return self._parse_query_modifiers(self._parse_select_query() or self.raise_expected("a query"))

    def is_at_parenthesized_query(self) -> bool:
        """Distinguish `((SELECT 1) UNION ...)` from `((SELECT 1) + 1)` without backtracking."""
        offset = 0
        while self.peek_text(offset) == "(":
            if offset:
                following_offset = self.closing_indexes.get(self._index + offset, self._index) + 1 - self._index
                if self.peek_text(following_offset) not in (")", *_QUERY_CONTINUATIONS):
                    return False
            offset += 1
        if offset == 0 or self.peek_text(offset) not in _QUERY_KEYWORDS:
            return False
        is_column_name = self.peek_text(offset + 1) in (".", ",", ")", "=", "[", "IS")
        return self.peek_text(offset) == "SELECT" or not is_column_name

    def parse_nested_query(self, usage: str) -> NestedQuery | None:
        if not self.is_at_parenthesized_query():
            return None
        start = self._curr.start
        self.expect_token("(")
        query = self.parse_query()
        self.expect_token(")")
        return NestedQuery(self.get_span_from(start), query, usage)

    def _parse_statement(self) -> exp.Expr | None:
        if self.current_text in (*_QUERY_KEYWORDS, "("):
            return self.parse_query()
        if not self._curr:
            return None
        return super()._parse_statement()

    def _parse_select_query(
        self,
        nested: bool = False,
        table: bool = False,
        parse_subquery_alias: bool = True,
        parse_set_operation: bool = True,
    ) -> exp.Expr | None:
        start = self._curr.start
        if table:
            return super()._parse_select_query(nested, table, parse_subquery_alias, parse_set_operation)
        if self.peek_text(1) == "ALL" and self.peek_text(2) in (",", "FROM"):
            # In `SELECT all, ...` the word is a column name.
            self._next.token_type = TokenType.VAR
        if self.accept_token("("):
            query = nodes.ParenthesizedQuery(this=self.parse_query())
            self.expect_token(")")
        elif self.current_text == "VALUES" or self.accept_token("TABLE"):
            relation = self.parse_relation()
            query = exp.Select(from_=exp.From(this=FromClause(relation.span, relation, [])))
        else:
            query = super()._parse_select_query(parse_set_operation=False)
        if query is None:
            return None
        if query.expressions and isinstance(query.expressions[0], exp.Star):
            # sqlglot supplies a `*` for a query that is only a FROM clause.
            query.set("expressions", None)
        _check_clause_order(query)
        self.record_cte_scopes(query)
        query.meta.setdefault("span", self.get_span_from(start))
        return self._parse_set_operations(query) if parse_set_operation else query

    def record_cte_scopes(self, query: exp.Expr) -> None:
        """`query` ends at the previous token."""
        with_clause = query.args.get("with_")
        if not with_clause:
            return
        for cte in with_clause.expressions:
            definition: nodes.Relation = cte.this
            assert definition.table_alias, "`_parse_cte` gives each CTE a name"
            start = definition.span.start if with_clause.args.get("recursive") else definition.span.end
            self.cte_scopes.setdefault(definition.table_alias.text.lower(), []).append(self.get_span_from(start))

    def parse_set_operation(
        self, this: exp.Expr | None, consume_pipe: bool = False, intersect_only: bool = False
    ) -> exp.SetOperation | None:
        span = get_token_span(self._curr)
        operation = super().parse_set_operation(this, consume_pipe, intersect_only)
        if operation is not None:
            if operation.args.get("by_name"):
                raise SyntaxFailure("Spark matches the columns of a set operation by position, not BY NAME", span)
            operation.meta["operator_span"] = span
        return operation

    def _parse_cte(self) -> exp.CTE:
        name = self.parse_name()
        self.cte_scopes.setdefault(name.text.lower(), [])
        column_names: list[nodes.Name] = []
        if self.current_text == "(" and not self.is_at_parenthesized_query():
            column_names = self.parse_parenthesized_list(self.parse_name)
        if self.accept_tokens("MAX", "RECURSION", "LEVEL"):
            self.parse_primary()
        self.accept_token("AS")
        query = self.parse_nested_query("table") or self.raise_expected("a query in parentheses")
        return exp.CTE(this=nodes.Relation(query.span, query, name, column_names))

    def _parse_projections(self) -> tuple[list[exp.Expr], list[exp.Expr] | None]:
        return [*self.parse_list(self.parse_aliased_expression)], None

    def _parse_hint(self) -> None:
        while self._match(TokenType.HINT):
            pass

    def _parse_from(self, joins: bool = False, skip_from_token: bool = False, consume_pipe: bool = False) -> Any:
        if not skip_from_token and not self.accept_token("FROM"):
            return None
        return exp.From(this=self.parse_from_clause())

    def _parse_joins(self, alias_tokens: Collection[TokenType] | None = None) -> Iterator[exp.Join]:
        """`parse_from_clause` consumes all joins and lateral views, so one that remains is a syntax error."""
        return iter(())

    def _parse_lateral(self) -> None:
        return None

    def _parse_disjunction(self) -> exp.Expr:
        return self.parse_expression()

    def _parse_assignment(self) -> exp.Expr:
        return self.parse_expression()

    def _parse_bitwise(self) -> exp.Expr:
        return self.parse_binary(2)

    def _parse_term(self, parse_mod: bool = True) -> exp.Expr:
        return self.parse_binary(2)

    def _parse_limit(self, this: exp.Expr | None = None, top: bool = False, skip_limit_token: bool = False) -> Any:
        span = get_token_span(self._curr)
        if top or not self.accept_token("LIMIT"):
            return this
        if not self.accept_token("ALL"):
            self.parse_binary()
        return exp.Limit(expression=SyntaxNode(span))

    def _can_parse_limit_or_offset(self) -> bool:
        is_alias = self.peek_text(1) in (",", ")", "FROM") or not self._next
        return self.current_text in ("LIMIT", "OFFSET") and not is_alias

    def _parse_cluster(self, *arguments: Any, **options: Any) -> Any:
        return self._parse_sort(exp.Cluster, TokenType.CLUSTER_BY)

    def _parse_group(self, skip_group_by_token: bool = False) -> Any:
        start = self._curr.start
        if not self.accept_token("GROUP BY"):
            return None
        span = self.get_span_from(start)
        if self.peek_text(1) not in (",", "(", ".") and self.accept_token("ALL"):
            return GroupBy(span, [], is_all=True)
        groups = self.parse_list(self.parse_grouping_element)
        if self.current_text == "GROUPING SETS":
            groups.append(self.parse_grouping_element())
        elif self.accept_token("WITH") and not self.accept_any("ROLLUP", "CUBE"):
            self.raise_expected("ROLLUP or CUBE")
        return GroupBy(span, [key for group in groups for key in group], is_all=False)

    def parse_grouping_element(self) -> list[SyntaxNode]:
        """Return the expressions of one GROUP BY element. Grouping sets are flattened."""
        if self.peek_text(1) == "(" and self.accept_any("ROLLUP", "CUBE", "GROUPING SETS"):
            groups = self.parse_nested(lambda: self.parse_parenthesized_list(self.parse_grouping_element))
            return [key for group in groups for key in group]
        key = self.parse_aliased_expression() if self.allows_group_aliases else self.parse_expression()
        if self.allows_group_aliases:
            self.accept_sort_direction()
        if isinstance(key, nodes.Call) and self.sql[key.function.span.start] == "(":
            return key.arguments
        return [key]

    def accept_sort_direction(self) -> None:
        self.accept_any("ASC", "DESC")
        if self.accept_token("NULLS"):
            self.accept_any("FIRST", "LAST")

    def parse_pipe_operator(self) -> PipeOperator:
        keyword = self.current_text
        operator = PipeOperator(get_token_span(self._curr), keyword.lower())
        if self.accept_any("SELECT", "EXTEND"):
            operator.is_distinct = self.accept_token("DISTINCT")
            self.accept_token("ALL")
            operator.items = self.parse_list(self.parse_aliased_expression)
            operator.clause = exp.Select(windows=self._parse_window_clause())
        elif self.accept_token("SET"):
            operator.items = self.parse_list(self.parse_pipe_assignment)
        elif self.accept_any("DROP", "AS"):
            operator.items = [*self.parse_list(self.parse_name_path)]
        elif self.accept_token("WHERE"):
            operator.items = [self.parse_expression()]
        elif self.accept_token("AGGREGATE"):
            if self.current_text != "GROUP BY":
                operator.items = self.parse_list(self.parse_aliased_expression)
            self.allows_group_aliases = True
            operator.clause = self._parse_group()
            self.allows_group_aliases = False
        elif self.accept_any(*SET_OPERATORS):
            if self.accept_token("ALL"):
                operator.keyword += " all"
            self.accept_token("DISTINCT")
            operator.clause = self._parse_select_query(parse_set_operation=False) or self.raise_expected("a query")
        elif keyword in (*_SORT_KEYWORDS, "LIMIT", "OFFSET"):
            operator.keyword = "modifiers"
            operator.clause = self._parse_query_modifiers(exp.Select())
        elif self.accept_token("TABLESAMPLE"):
            self.skip_balanced("(", ")")
        else:
            operator.keyword = "from step"
            operator.clause = self.parse_from_step() or self.raise_expected("a pipe operator")
        return operator

    def parse_pipe_assignment(self) -> SyntaxNode:
        name = self.parse_name()
        self.expect_token("=")
        value = self.parse_expression()
        return nodes.Aliased(TextSpan(name.span.start, value.span.end), value, [name])


def _check_clause_order(query: exp.Expr) -> None:
    """sqlglot accepts the clauses in any order, and Spark does not."""
    clauses: list[tuple[str, TextSpan]] = []
    keys = [key for key in _ORDERED_CLAUSES if query.args.get(key)]
    if len(keys) < 2:
        return
    for key in keys:
        node = query.args[key].find(SyntaxNode)
        if node:
            clauses.append((_ORDERED_CLAUSES[key], node.span))
    for (keyword, span), (later_keyword, later_span) in pairwise(clauses):
        if span.start > later_span.start:
            raise SyntaxFailure(f"{keyword} must come before {later_keyword}", span, is_proven=True)

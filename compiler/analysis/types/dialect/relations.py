"""Parses FROM clauses, with Databricks' STREAM, WATERMARK, time travel and table options."""

from msgspec.structs import replace
from sqlglot import exp

from ..results import TableReference, TextSpan
from . import nodes
from .nodes import Call, Constant, FromClause, Join, Name, Relation, SyntaxNode
from .operands import OperandParser

_JOIN_KEYWORDS = ("NATURAL", "INNER", "CROSS", "LEFT", "RIGHT", "FULL", "OUTER", "SEMI", "ANTI")
_NON_ALIAS_KEYWORDS = frozenset(
    {*_JOIN_KEYWORDS, "JOIN", "ON", "USING", "LATERAL", "WHERE", "HAVING", "QUALIFY", "LIMIT", "OFFSET"}
    | {"UNION", "EXCEPT", "MINUS", "INTERSECT", "SELECT", "FROM", "INSERT", "PIVOT", "UNPIVOT", "TABLESAMPLE"}
    | {"WATERMARK", "WITH", "WHEN", "MATCH_RECOGNIZE"}
)
_TIME_TRAVEL_KEYWORDS = ("VERSION", "TIMESTAMP", "SYSTEM_VERSION", "SYSTEM_TIME", "FOR VERSION", "FOR TIMESTAMP")
_CHANGE_FEED_OPTIONS = ("readchangefeed", "readchangedata")


class RelationParser(OperandParser):
    relations: dict[int, Relation]
    """Every parsed relation that names a table or a CTE, by start offset."""
    stream_count: int
    """The number of STREAM keywords."""

    def parse_from_clause(self) -> FromClause:
        start = self._curr.start
        first = self.parse_relation()
        steps: list[Join | nodes.Pivot | nodes.Unpivot] = []
        while step := self.parse_from_step():
            steps.append(step)
        return FromClause(self.get_span_from(start), first, steps)

    def parse_from_step(self) -> Join | nodes.Pivot | nodes.Unpivot | None:
        start = self._curr.start
        if self.accept_token(","):
            return Join(self.get_span_from(start), self.parse_relation(), "cross")
        if self.accept_tokens("LATERAL", "VIEW"):
            return Join(self.get_span_from(start), self.parse_lateral_view(), "lateral view")
        if self.accept_token("PIVOT"):
            return self.parse_pivot(start)
        if self.accept_token("UNPIVOT"):
            return self.parse_unpivot(start)
        keywords: list[str] = []
        while self.accept_any(*_JOIN_KEYWORDS):
            keywords.append(self._prev.text.lower())
        if not keywords and self.current_text != "JOIN":
            return None
        self.expect_token("JOIN")
        join_type = ([word for word in keywords if word not in ("natural", "outer")] or ["inner"])[-1]
        join = Join(self.get_span_from(start), self.parse_relation(), join_type, "natural" in keywords)
        if self.accept_token("ON"):
            join.condition = self.parse_expression()
        elif self.accept_token("USING"):
            join.using = self.parse_parenthesized_list(self.parse_name)
        return join

    def parse_lateral_view(self) -> Relation:
        self.accept_token("OUTER")
        start = self._curr.start
        function = ".".join(name.text for name in self.parse_dotted_name())
        call = self.parse_call(Name(function, self.get_span_from(start)))
        relation = Relation(call.span, call, is_lateral=True)
        if self.current_text != "AS" and self.is_at_alias():
            relation.table_alias = self.parse_name()
        if self.accept_token("AS") or self.is_at_alias():
            relation.column_aliases = self.parse_list(self.parse_name)
        return relation

    def is_at_alias(self) -> bool:
        if self.current_text == "WINDOW":
            return self.peek_text(2) != "AS"
        return self.is_at_name() and self.current_text not in _NON_ALIAS_KEYWORDS

    def parse_optional_alias(self) -> Name | None:
        return self.parse_name() if self.accept_token("AS") or self.is_at_alias() else None

    def parse_relation(self) -> Relation:
        start = self._curr.start
        is_lateral = self.accept_token("LATERAL")
        is_stream = self.accept_stream_keyword()
        source = self.parse_nested(self.parse_relation_source)
        # `STREAM(name)` is a parenthesized relation.
        if isinstance(source, FromClause) and not source.steps:
            relation = source.first
        else:
            relation = Relation(self.get_span_from(start), source)
        relation.is_lateral = is_lateral
        relation.is_stream |= is_stream
        self.parse_relation_suffixes(relation)
        alias = self.parse_optional_alias()
        if alias:
            relation.table_alias = alias
            if self.current_text == "(":
                relation.column_aliases = self.parse_parenthesized_list(self.parse_name)
        self.parse_relation_suffixes(relation)
        if isinstance(relation.source, TableReference):
            relation.source = replace(relation.source, is_stream=relation.is_stream)
            self.relations[relation.source.span.start] = relation
        return relation

    def accept_stream_keyword(self) -> bool:
        """Consume STREAM, unless it is the name of a table or schema."""
        if not self.accept_token("STREAM"):
            return False
        if self.current_text == "(" or (self.is_at_alias() and self.current_text != "AS"):
            self.stream_count += 1
            return True
        self._retreat(self._index - 1)
        return False

    def parse_relation_source(self) -> TableReference | exp.Expr:
        start = self._curr.start
        if self.current_text == "(":
            query = self.parse_nested_query("table")
            if query:
                return query
            self.expect_token("(")
            clause = self.parse_from_clause()
            self.expect_token(")")
            return clause
        if self.current_text == "VALUES" and self.peek_text(1) != ".":
            return self.parse_inline_table()
        if self.current_text in ("WHERE", "SELECT", "JOIN", "ON"):
            self.raise_expected("a table name")
        names = self.parse_identifier_clause() or self.parse_dotted_name()
        name = Name(".".join(part.text for part in names), TextSpan(names[0].span.start, names[-1].span.end))
        if name.text == "${identifier}":
            return nodes.Placeholder(self.get_span_from(start))
        if self.current_text != "(":
            return TableReference(name.text, name.span)
        call = self.parse_call(name)
        table = _convert_table_function(call)
        if table and table.reads_change_feed:
            self.read_spans.append(table.span)
        return table or call

    def parse_inline_table(self) -> nodes.InlineTable:
        start = self._curr.start
        self.expect_token("VALUES")
        rows = self.parse_list(self.parse_expression)
        return nodes.InlineTable(self.get_span_from(start), rows)

    def parse_relation_suffixes(self, relation: Relation) -> None:
        while True:
            table = relation.source
            if isinstance(table, TableReference) and self.accept_time_travel():
                relation.source = replace(table, has_time_travel=True)
            elif self.peek_text(1) == "(" and self.accept_token("WITH"):
                start = self._curr.start
                options = tuple(self.parse_parenthesized_list(self.parse_table_option))
                self.read_spans.append(self.get_span_from(start))
                if isinstance(table, TableReference):
                    has_feed = any(key in _CHANGE_FEED_OPTIONS and value.lower() != "false" for key, value in options)
                    relation.source = replace(table, options=options, reads_change_feed=has_feed)
            elif self.accept_any("TABLESAMPLE", "REPEATABLE"):
                self.skip_balanced("(", ")")
            elif self.accept_token("MATCH_RECOGNIZE"):
                start = self._prev.start
                self.skip_balanced("(", ")")
                relation.match_recognize = self.get_span_from(start)
            elif self.accept_token("WATERMARK"):
                relation.watermark = self.parse_watermark()
            else:
                return

    def accept_time_travel(self) -> bool:
        if self.accept_token("@"):
            self._advance()
            return True
        offset = 1 if self.current_text == "FOR" else 0
        if self.peek_text(offset) not in _TIME_TRAVEL_KEYWORDS or self.peek_text(offset + 2) != "OF":
            return False
        self._advance(offset + 3)
        self.parse_binary()
        return True

    def parse_table_option(self) -> tuple[str, str]:
        key = self.parse_option_text()
        self.accept_token("=")
        value = "true" if self.current_text in (",", ")") else self.parse_option_text()
        return key.lower(), value

    def parse_option_text(self) -> str:
        literal = self.parse_literal()
        if literal is None:
            return ".".join(name.text for name in self.parse_dotted_name())
        return literal.value if isinstance(literal.value, str) else self.sql[literal.span.start : literal.span.end]

    def parse_watermark(self) -> SyntaxNode:
        event_time = self.parse_expression()
        if self.current_text != "DELAY":
            self.accept_token("AS")
            name = self.parse_name()
            event_time = nodes.Aliased(self.get_span_from(event_time.span.start), event_time, [name])
        self.expect_token("DELAY")
        self.expect_token("OF")
        self.parse_binary()
        return event_time

    def parse_pivot(self, start: int) -> nodes.Pivot:
        span = self.get_span_from(start)
        self.expect_token("(")
        aggregates = self.parse_list(self.parse_pivot_item)
        self.expect_token("FOR")
        keys: list[SyntaxNode] = [*self.parse_item_or_list(self.parse_name_path)]
        self.expect_token("IN")
        values = self.parse_parenthesized_list(self.parse_pivot_item)
        self.expect_token(")")
        return nodes.Pivot(span, aggregates, keys, values, self.parse_optional_alias())

    def parse_pivot_item(self) -> SyntaxNode:
        item = self.parse_expression()
        alias = None if self.current_text == "FOR" else self.parse_optional_alias()
        return nodes.Aliased(self.get_span_from(item.span.start), item, [alias]) if alias else item

    def parse_unpivot(self, start: int) -> nodes.Unpivot:
        span = self.get_span_from(start)
        if self.accept_any("INCLUDE", "EXCLUDE"):
            self.expect_token("NULLS")
        self.expect_token("(")
        value_names = self.parse_item_or_list(self.parse_name)
        self.expect_token("FOR")
        label_name = self.parse_name()
        self.expect_token("IN")
        groups = self.parse_parenthesized_list(self.parse_unpivot_group)
        self.expect_token(")")
        return nodes.Unpivot(span, value_names, label_name, groups, self.parse_optional_alias())

    def parse_unpivot_group(self) -> list[SyntaxNode]:
        columns: list[SyntaxNode] = [*self.parse_item_or_list(self.parse_name_path)]
        self.accept_token("AS")
        if self.current_text not in (",", ")"):
            self.parse_option_text()
        return columns

    def parse_table_argument(self) -> SyntaxNode:
        start = self._curr.start
        self.expect_token("TABLE")
        relation = self.parse_relation()
        if self.accept_tokens("WITH", "SINGLE", "PARTITION") or self.current_text.endswith(" BY"):
            self._parse_partition_and_order()
        span = self.get_span_from(start)
        return nodes.NestedQuery(span, FromClause(span, relation, []), "table")


def _convert_table_function(call: SyntaxNode) -> TableReference | None:
    """Return the table that `table_changes('name', ...)`, `live(name)` or `snapshot(name)` reads."""
    if not isinstance(call, Call) or not call.arguments:
        return None
    function = call.function.text.lower()
    argument = call.arguments[0]
    if function in ("live", "snapshot") and isinstance(argument, nodes.NamePath):
        return TableReference(".".join(name.text for name in argument.names), argument.span)
    if function == "table_changes" and isinstance(argument, Constant) and isinstance(argument.value, str):
        span = TextSpan(argument.span.start + 1, argument.span.end - 1)
        return TableReference(argument.value.replace("`", ""), span, reads_change_feed=True)
    return None

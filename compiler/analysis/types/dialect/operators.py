"""Parses operators and predicates with Spark's precedence, and keeps the offset of each operator."""

from abc import abstractmethod
from collections.abc import Callable

from sqlglot.tokenizer_core import TokenType

from ..results import TextSpan
from .literals import NUMBER_STARTS, LiteralParser
from .nodes import Name, NestedQuery, Operation, SyntaxNode
from .token_parser import MAX_NESTING_DEPTH, get_token_span

_COMPARISONS = ("=", "==", "<=>", "<>", "!=", "<", "<=", ">", ">=", "!<", "!>")
_PRECEDENCE = {
    **dict.fromkeys(_COMPARISONS, 1),
    **{"|": 2, "^": 3, "&": 4},
    **dict.fromkeys(("<<", ">>", ">>>"), 5),
    **dict.fromkeys(("+", "-", "||"), 6),
    **dict.fromkeys(("*", "/", "%", "DIV"), 7),
}
# The tokenizer gives each character of these its own token.
_SPLIT_OPERATORS = ("<<", ">>", ">>>", "!<", "!>")
OPERATOR_STARTS = frozenset({*_PRECEDENCE, "!"})
_SPLIT_OPERATOR_STARTS = frozenset(operator[0] for operator in _SPLIT_OPERATORS)
_PREFIX_OPERATORS = frozenset({"+", "-", "~"})
_OPERAND_TOKENS = frozenset({TokenType.VAR, TokenType.NUMBER})
_EXPRESSION_TERMINATORS = frozenset({",", ")", "AS", "FROM", "WHEN", "THEN", "ELSE", "END"})
_PATTERN_PREDICATES = ("LIKE", "ILIKE", "RLIKE", "REGEXP")
_PREDICATES = ("BETWEEN", "IN", *_PATTERN_PREDICATES)
_PREDICATE_STARTS = frozenset({"IS", "NOT", "!", *_PREDICATES})


class OperatorParser(LiteralParser):
    @abstractmethod
    def parse_operand(self) -> SyntaxNode: ...

    @abstractmethod
    def parse_nested_query(self, usage: str) -> NestedQuery | None:
        """Parse a parenthesized query. Return None, and consume nothing, if the parentheses hold anything else."""

    def create_operation(self, start: int, operator: Name, operands: list[SyntaxNode]) -> Operation:
        return Operation(self.get_span_from(start), operator, operands)

    def parse_operator(self, text: str, token_count: int = 1) -> Name:
        start = self._curr.start
        self._advance(token_count)
        return Name(text.lower(), self.get_span_from(start))

    def parse_expression(self) -> SyntaxNode:
        is_single_token = self._curr.token_type in _OPERAND_TOKENS and self.peek_text(1) in _EXPRESSION_TERMINATORS
        if is_single_token and self.nesting_depth < MAX_NESTING_DEPTH:
            # Half of all expressions are one name or number, and need none of the levels of precedence.
            return self.parse_operand()
        return self.parse_nested(self.parse_disjunction)

    def parse_disjunction(self) -> SyntaxNode:
        start = self._curr.start
        first = self.parse_conjunction()
        return self.parse_connective(start, first, self.parse_conjunction) if self.current_text == "OR" else first

    def parse_conjunction(self) -> SyntaxNode:
        start = self._curr.start
        first = self.parse_predicate()
        return self.parse_connective(start, first, self.parse_predicate) if self.current_text == "AND" else first

    def parse_connective(self, start: int, first: SyntaxNode, parse_operand: Callable[[], SyntaxNode]) -> SyntaxNode:
        """Parse the rest of a chain of AND or OR as one node, so that its length adds no depth."""
        keyword = self.current_text
        operands = [first]
        while self.accept_token(keyword):
            operands.append(parse_operand())
        span = TextSpan(first.span.end, operands[1].span.start)
        return self.create_operation(start, Name(keyword.lower(), span), operands)

    def parse_predicate(self) -> SyntaxNode:
        start = self._curr.start
        if self.current_text in ("NOT", "!"):
            operator = self.parse_operator("not")
            return self.create_operation(start, operator, [self.parse_nested(self.parse_predicate)])
        left = self.parse_binary()
        if self.current_text not in _PREDICATE_STARTS:
            return left
        if self.current_text == "IS":
            return self.parse_is_predicate(start, left)
        is_negated = self.current_text in ("NOT", "!") and self.peek_text(1) in _PREDICATES
        if is_negated:
            self._advance()
        keyword = self.current_text
        if keyword not in _PREDICATES:
            return left
        operator = self.parse_operator(keyword)
        operands = [left]
        if keyword == "BETWEEN":
            operands.append(self.parse_binary())
            self.expect_token("AND")
            operands.append(self.parse_binary())
        elif keyword == "IN":
            query = self.parse_nested_query("in")
            operands += [query] if query else self.parse_parenthesized_list(self.parse_expression)
        else:
            operator = Name("like", operator.span)
            if self.peek_text(1) == "(" and self.accept_any("ANY", "SOME", "ALL"):
                operands += self.parse_parenthesized_list(self.parse_expression)
            else:
                operands.append(self.parse_binary())
            if self.accept_token("ESCAPE"):
                self.parse_literal()
        operation = self.create_operation(start, operator, operands)
        return self.create_operation(start, Name("not", operator.span), [operation]) if is_negated else operation

    def parse_is_predicate(self, start: int, left: SyntaxNode) -> SyntaxNode:
        span = self.parse_operator("is").span
        is_negated = self.accept_any("NOT", "!")
        if self.accept_tokens("DISTINCT", "FROM"):
            operation = self.create_operation(start, Name("<=>", span), [left, self.parse_binary()])
            is_negated = not is_negated
        elif self.accept_any("NULL", "TRUE", "FALSE", "UNKNOWN"):
            operation = self.create_operation(start, Name(f"is {self._prev.text.lower()}", span), [left])
        else:
            self.raise_expected("NULL, TRUE, FALSE, UNKNOWN or DISTINCT FROM")
        return self.create_operation(start, Name("not", span), [operation]) if is_negated else operation

    def parse_binary(self, minimum_precedence: int = 1) -> SyntaxNode:
        start = self._curr.start
        left = self.parse_prefixed() if self.current_text in _PREFIX_OPERATORS else self.parse_operand()
        while self.current_text in OPERATOR_STARTS:
            text = self.current_text
            token_count = 1
            if text in _SPLIT_OPERATOR_STARTS:
                while self.peek_text(token_count) and text + self.peek_text(token_count) in _SPLIT_OPERATORS:
                    text += self.peek_text(token_count)
                    token_count += 1
            precedence = _PRECEDENCE.get(text, 0)
            if precedence < minimum_precedence:
                break
            operator = self.parse_operator(text, token_count)
            operands = [left, self.parse_binary(precedence + 1)]
            left = Operation(self.get_span_from(start), operator, operands)
        return left

    def parse_prefixed(self) -> SyntaxNode:
        text = self.current_text
        if text not in _PREFIX_OPERATORS or (text == "-" and self.peek_text(1).startswith(NUMBER_STARTS)):
            return self.parse_operand()
        operator = Name(f"unary {text}", get_token_span(self._curr))
        self._advance()
        return self.create_operation(operator.span.start, operator, [self.parse_nested(self.parse_prefixed)])

    def parse_case(self) -> Operation:
        """The operands are the subject if there is one, each WHEN and THEN, then the ELSE if there is one."""
        span = self.parse_operator("case").span
        has_subject = self.current_text != "WHEN"
        operands = [self.parse_expression()] if has_subject else []
        self.expect_token("WHEN")
        while True:
            operands.append(self.parse_expression())
            self.expect_token("THEN")
            operands.append(self.parse_expression())
            if not self.accept_token("WHEN"):
                break
        if self.accept_token("ELSE"):
            operands.append(self.parse_expression())
        self.expect_token("END")
        return self.create_operation(span.start, Name("simple case" if has_subject else "case", span), operands)

"""Parses names, calls and postfix operators. A call keeps the function name and the arguments as written."""

from abc import abstractmethod

from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from .....ir.data_types import STRING
from ..results import TextSpan
from . import nodes
from .literals import LITERAL_WORDS
from .nodes import Call, Constant, Name, NamePath, SyntaxNode
from .operators import OPERATOR_STARTS, OperatorParser
from .tokens import PLACEHOLDER

_CLAUSE_KEYWORDS = frozenset(
    {"SELECT", "FROM", "WHERE", "HAVING", "WHEN", "THEN", "ELSE", "AS", "JOIN", "ON", "AND", "OR"}
    | {"UNION", "EXCEPT", "INTERSECT"}
)
_POSTFIX_OPERATORS = frozenset({".", "[", "::", "?::", ":", "COLLATE"})
_SPECIAL_WORDS = frozenset({*_CLAUSE_KEYWORDS, *LITERAL_WORDS, "CASE", "IDENTIFIER"})
"""Any other word at the start of an operand is a name."""
SET_OPERATORS = ("UNION", "EXCEPT", "MINUS", "INTERSECT")
_ITEM_TERMINATORS = frozenset({"FROM", "WHERE", "HAVING", "QUALIFY", "WINDOW", "LIMIT", "OFFSET", *SET_OPERATORS})
_ARGUMENT_SEPARATORS = {
    "substring": ("FROM", "FOR"),
    "substr": ("FROM", "FOR"),
    "overlay": ("PLACING", "FROM", "FOR"),
    "trim": ("FROM",),
    "extract": ("FROM",),
}
# With three arguments, these functions take a unit keyword first.
_UNIT_FUNCTIONS = ("timestampadd", "dateadd", "date_add", "timestampdiff", "datediff", "date_diff", "timediff")


class OperandParser(OperatorParser):
    clause_roots: list[exp.Expr]
    """The sqlglot trees that the dialect's nodes contain. `Expr.walk` does not enter those nodes."""

    @abstractmethod
    def parse_table_argument(self) -> SyntaxNode: ...

    def parse_operand(self) -> SyntaxNode:
        start = self._curr.start
        node = self.parse_primary()
        while self.current_text in _POSTFIX_OPERATORS:
            text = self.current_text
            if text == "." and self.accept_token("."):
                name = self.parse_name()
                node = nodes.FieldAccess(self.get_span_from(start), node, name)
            elif text == "[":
                operator = self.parse_operator("[]")
                index = self.parse_expression()
                self.expect_token("]")
                node = self.create_operation(start, operator, [node, index])
            elif text in ("::", "?::"):
                self._advance()
                node = self.parse_conversion(start, node, is_try=text == "?::")
            elif text == ":":
                node = self.parse_json_path(start, node)
            else:
                operator = self.parse_operator("collate")
                collation = self.parse_dotted_name()[-1]
                arguments: list[SyntaxNode] = [node, Constant(collation.span, STRING, collation.text)]
                node = Call(self.get_span_from(start), operator, arguments)
        return node

    def parse_conversion(self, start: int, operand: SyntaxNode, is_try: bool) -> SyntaxNode:
        target_start = self._curr.start
        target = self.parse_data_type()
        return nodes.Conversion(self.get_span_from(start), operand, target, self.get_span_from(target_start), is_try)

    def parse_json_path(self, start: int, operand: SyntaxNode) -> SyntaxNode:
        self.expect_token(":")
        last_key = "" if self.current_text == "[" else self.parse_name().text
        while self.current_text in (".", "["):
            if self.accept_token("."):
                last_key = self.parse_name().text
            else:
                if self._next.token_type is TokenType.STRING:
                    last_key = self._next.text
                self.skip_balanced("[", "]")
        return nodes.JsonPath(self.get_span_from(start), operand, last_key)

    def parse_primary(self) -> SyntaxNode:
        start = self._curr.start
        text = self.current_text
        if text.isidentifier() and text.isascii() and text not in _SPECIAL_WORDS:
            return self.parse_named_operand(start, self.parse_dotted_name())
        literal = self.parse_literal()
        if literal:
            return literal
        if text == "(":
            return self.parse_nested_query("scalar") or self.parse_row()
        if text == "*":
            return self.parse_wildcard(start, [])
        if text == "CASE" and self.peek_text(1) not in (",", ".", ")", "FROM", "AS"):
            return self.parse_case()
        if text in ("?", ":"):
            self._advance()
            if text == ":":
                self.parse_name()
            return nodes.Placeholder(self.get_span_from(start))
        is_function = text in ("AND", "OR", "WHEN") and self._next.start == self._curr.end + 1
        if not self.is_at_name() or (text in _CLAUSE_KEYWORDS and self.peek_text(1) != "." and not is_function):
            self.raise_expected("an expression")
        return self.parse_named_operand(start, self.parse_identifier_clause() or self.parse_dotted_name())

    def parse_named_operand(self, start: int, names: list[Name]) -> SyntaxNode:
        """Parse the rest of the column, wildcard or call that starts with `names`."""
        if self.current_text == ".":
            self._advance()
            return self.parse_wildcard(start, names)
        span = self.get_span_from(start)
        if self.current_text == "(":
            return self.parse_call(Name(".".join([name.text for name in names]), span))
        for name in names:
            if not name.text.isidentifier() and PLACEHOLDER.search(name.text):
                return nodes.Placeholder(span)
        return NamePath(span, names)

    def parse_identifier_clause(self) -> list[Name]:
        """Parse `IDENTIFIER('a.b')`. An argument that is not a string literal gives a placeholder name."""
        if not self.accept_tokens("IDENTIFIER", "("):
            return []
        argument = self.parse_expression()
        self.expect_token(")")
        self.read_spans.append(argument.span)
        if isinstance(argument, Constant) and isinstance(argument.value, str):
            span = TextSpan(argument.span.start + 1, argument.span.end - 1)
            return [Name(part.strip("`"), span) for part in argument.value.split(".")]
        return [Name("${identifier}", argument.span)]

    def parse_row(self) -> SyntaxNode:
        start = self._curr.start
        items = self.parse_parenthesized_list(self.parse_aliased_expression)
        if len(items) == 1:
            return items[0]
        return Call(self.get_span_from(start), Name("struct", TextSpan(start, start + 1)), items)

    def parse_aliased_expression(self) -> SyntaxNode:
        start = self._curr.start
        operand = self.parse_expression()
        has_alias_list = self.current_text == "(" and isinstance(operand, Call)
        if not (self.accept_token("AS") or has_alias_list or self.is_at_column_alias()):
            return operand
        names = self.parse_item_or_list(self.parse_name) or self.raise_expected("an alias")
        return nodes.Aliased(self.get_span_from(start), operand, names)

    def is_at_column_alias(self) -> bool:
        if not self.is_at_name():
            return False
        if self.current_text in _ITEM_TERMINATORS:
            return self.peek_text(1) in (",", "FROM") and self.current_text not in SET_OPERATORS
        return True

    def parse_name_path(self) -> NamePath:
        start = self._curr.start
        names = self.parse_dotted_name()
        return NamePath(self.get_span_from(start), names)

    def parse_wildcard(self, start: int, qualifier: list[Name]) -> SyntaxNode:
        self.expect_token("*")
        excluded: list[NamePath] = []
        if self.peek_text(1) == "(" and self.peek_text(2) != "SELECT" and self.accept_token("EXCEPT"):
            excluded = self.parse_parenthesized_list(self.parse_name_path)
        return nodes.Wildcard(self.get_span_from(start), qualifier, excluded)

    def parse_call(self, function: Name) -> SyntaxNode:
        start = function.span.start
        name = function.text.lower()
        if name == "exists" and (query := self.parse_nested_query("exists")):
            return query
        self.expect_token("(")
        if name in ("cast", "try_cast"):
            operand = self.parse_expression()
            self.expect_token("AS")
            conversion = self.parse_conversion(start, operand, is_try=name == "try_cast")
            self.expect_token(")")
            conversion.span = self.get_span_from(start)
            return conversion
        call = Call(function.span, function, [])
        if self.current_text in ("DISTINCT", "ALL") and self.peek_text(1) not in (",", ")"):
            call.is_distinct = self.accept_token("DISTINCT")
            self.accept_token("ALL")
        if self.current_text != ")":
            call.arguments = self.parse_arguments(name)
        self.expect_token(")")
        self.parse_call_clauses(call)
        call.span = self.get_span_from(start)
        return call

    def parse_arguments(self, function_name: str) -> list[SyntaxNode]:
        if function_name == "struct":
            return self.parse_list(self.parse_aliased_expression)
        if function_name == "trim":
            if self.peek_text(1) != ")":
                self.accept_any("BOTH", "LEADING", "TRAILING")
            self.accept_token("FROM")
        arguments: list[SyntaxNode] = []
        if function_name == "position":
            arguments.append(self.parse_binary())
            if not self.accept_any("IN", ","):
                return arguments
        arguments.append(self.parse_argument())
        while self.current_text == "," or self.current_text in _ARGUMENT_SEPARATORS.get(function_name, ()):
            self._advance()
            arguments.append(self.parse_argument())
        if self.accept_any("IGNORE", "RESPECT"):
            self.expect_token("NULLS")
        unit = arguments[0]
        has_unit = function_name == "extract" or (function_name in _UNIT_FUNCTIONS and len(arguments) == 3)
        if has_unit and isinstance(unit, NamePath):
            arguments[0] = Constant(unit.span, STRING, unit.names[0].text)
        return arguments

    def parse_argument(self) -> SyntaxNode:
        start = self._curr.start
        if self.peek_text(1) == "=>":
            self._advance(2)
            operand = self.parse_argument()
            return nodes.NamedArgument(self.get_span_from(start), operand)
        if self.current_text == "TABLE" and self.peek_text(1) not in (",", ")", "."):
            return self.parse_table_argument()
        if self.is_at_lambda():
            parameters = self.parse_item_or_list(self.parse_name)
            self.expect_token("->")
            body = self.parse_expression()
            return nodes.Lambda(self.get_span_from(start), parameters, body)
        return self.parse_expression()

    def is_at_lambda(self) -> bool:
        if self._curr.token_type is not TokenType.L_PAREN:
            return self.peek_text(1) == "->"
        offset = 2
        while self.peek_text(offset) == ",":
            offset += 2
        return self.peek_text(offset) == ")" and self.peek_text(offset + 1) == "->"

    def parse_call_clauses(self, call: Call) -> None:
        """Move sqlglot's wrappers for WITHIN GROUP, FILTER, IGNORE NULLS and OVER into the fields of `call`."""
        if self.current_text in (",", ")", "AS") or self.current_text in OPERATOR_STARTS:
            return
        wrapper = self._parse_window(call)
        while wrapper is not None and wrapper is not call:
            self.clause_roots.append(wrapper)
            if isinstance(wrapper, exp.Window):
                call.window = wrapper
            elif isinstance(wrapper, exp.Filter):
                call.condition = wrapper.expression.this
            elif isinstance(wrapper, exp.WithinGroup):
                call.within_group = nodes.list_sort_keys(wrapper.expression)
            # Removing the operand breaks the reference cycle between the call and its window.
            wrapper = wrapper.args.pop("this")

"""Parses a text once, and reports a syntax error as data."""

import logging
import sys
from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlglot import exp
from sqlglot.errors import ParseError, TokenError
from sqlglot.tokenizer_core import Token, TokenType

from .dialect.nodes import Pipe, get_identifier_name
from .dialect.queries import LakeflowParser
from .dialect.token_parser import SyntaxFailure
from .dialect.tokens import DIALECT, PLACEHOLDER, tokenize_text
from .results import AnalysisError, TableReference, TextSpan

# sqlglot logs each statement that it keeps as opaque text, such as `VACUUM`.
logging.getLogger("sqlglot").setLevel(logging.ERROR)

# Enough Python frames for `MAX_NESTING_DEPTH` levels in the parser and the resolver.
_RECURSION_LIMIT = 10_000
_MAX_CACHED_TEXT_LENGTH = 150_000
"""A tree takes about 100 bytes for each character of its text."""
_MIN_CACHED_TEXT_COUNT = 8
_WRITES = (exp.Insert, exp.Create, exp.Merge, exp.Update, exp.Delete, exp.Drop, exp.Alter, exp.TruncateTable)


@dataclass(frozen=True)
class ParsedText:
    root: exp.Expr | None = None
    """The query or expression. None if the text is anything else."""
    error: AnalysisError | None = None
    non_query_description: str = ""
    """`no statement`, `several statements`, `a statement that writes` or `a statement that is not a query`."""
    tables: tuple[TableReference, ...] = ()
    """In text order. A reference to a CTE is not one."""
    has_other_streams: bool = False
    """Whether STREAM precedes a CTE, a subquery or a function."""
    placeholders: tuple[TextSpan, ...] = ()
    read_spans: tuple[TextSpan, ...] = ()
    """See `TextDependencies`."""


@contextmanager
def raise_recursion_limit() -> Generator[None]:
    previous_limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(previous_limit, _RECURSION_LIMIT))
    try:
        yield
    finally:
        sys.setrecursionlimit(previous_limit)


class _ParseCache:
    """Keeps recent trees, so that the summary of a query and its later analysis parse it once."""

    def __init__(self) -> None:
        self._results: dict[tuple[str, bool], ParsedText] = {}
        self._text_length = 0

    def clear_entries(self) -> None:
        self._results = {}
        self._text_length = 0

    def get_or_parse(self, text: str, is_expression: bool) -> ParsedText:
        result = self._results.get((text, is_expression))
        if result is None:
            if self._text_length > _MAX_CACHED_TEXT_LENGTH and len(self._results) >= _MIN_CACHED_TEXT_COUNT:
                self.clear_entries()
            result = _parse_text(text, is_expression)
            self._results[text, is_expression] = result
            self._text_length += len(text)
        return result


PARSE_CACHE = _ParseCache()


def parse_text(text: str, is_expression: bool = False) -> ParsedText:
    """Parse `text` as statements, or as one expression with an optional alias. The result must not be mutated."""
    return PARSE_CACHE.get_or_parse(text, is_expression)


def _parse_text(text: str, is_expression: bool) -> ParsedText:
    try:
        tokens = tokenize_text(text)
    except TokenError:
        return _create_failure("A quote or comment is not closed", TextSpan(0, 0), is_proven=True)
    parser = LakeflowParser(dialect=DIALECT)
    try:
        with raise_recursion_limit():
            statements = parser.parse_tokens(tokens, text, is_expression)
    except SyntaxFailure as failure:
        return _create_failure(str(failure), failure.span, failure.is_proven and not _find_placeholders(tokens))
    except ParseError:
        return _create_failure("The statement is nested too deeply", TextSpan(0, 0))
    except (ValueError, TypeError, AttributeError, LookupError):
        # sqlglot raises these for some malformed statements that are not queries.
        return _create_failure("The statement cannot be parsed", TextSpan(0, 0))
    if len(statements) == 1 and (is_expression or isinstance(statements[0], exp.Query | Pipe)):
        _clear_parents(parser.clause_roots)
        tables = _list_query_tables(parser)
        return ParsedText(
            statements[0],
            tables=tables,
            has_other_streams=parser.stream_count > sum(table.is_stream for table in tables),
            placeholders=_find_placeholders(tokens) if "$" in text or "{" in text else (),
            read_spans=tuple(parser.read_spans),
        )
    description = _describe_statements(statements)
    return ParsedText(non_query_description=description, tables=_list_statement_tables(statements, parser))


def _clear_parents(roots: list[exp.Expr]) -> None:
    """Break the reference cycles of a tree, because a compilation disables the garbage collector."""
    for root in reversed(roots):
        for node in root.walk():
            node.parent = None


def _create_failure(message: str, span: TextSpan, is_proven: bool = False) -> ParsedText:
    return ParsedText(error=AnalysisError("syntax", span, message, is_proven=is_proven))


def _find_placeholders(tokens: list[Token]) -> tuple[TextSpan, ...]:
    names = [token for token in tokens if not token.text.isidentifier() and token.token_type is TokenType.VAR]
    return tuple(TextSpan(token.start, token.end + 1) for token in names if PLACEHOLDER.search(token.text))


def _describe_statements(statements: list[exp.Expr]) -> str:
    if not statements:
        return "no statement"
    if len(statements) > 1:
        return "several statements"
    return "a statement that writes" if isinstance(statements[0], _WRITES) else "a statement that is not a query"


def _list_named_relations(parser: LakeflowParser) -> list[TableReference]:
    sources = [parser.relations[start].source for start in sorted(parser.relations)]
    return [source for source in sources if isinstance(source, TableReference)]


def _list_query_tables(parser: LakeflowParser) -> tuple[TableReference, ...]:
    tables: list[TableReference] = []
    for table in _list_named_relations(parser):
        scopes = parser.cte_scopes.get(table.name.lower(), ())
        if not any(scope.start <= table.span.start < scope.end for scope in scopes):
            tables.append(table)
    return tuple(tables)


def _list_statement_tables(statements: list[exp.Expr], parser: LakeflowParser) -> tuple[TableReference, ...]:
    tables = _list_named_relations(parser)
    for statement in statements:
        for table in statement.find_all(exp.Table):
            names = [get_identifier_name(part) for part in table.parts if isinstance(part, exp.Identifier)]
            if not names:
                continue
            outer: exp.Expr = table
            while isinstance(outer.parent, exp.Subquery | exp.Schema) and outer.arg_key == "this":
                outer = outer.parent
            is_written = isinstance(outer.parent, _WRITES) and outer.arg_key in ("this", "tables", "expressions")
            span = TextSpan(names[0].span.start, names[-1].span.end)
            name = ".".join(name.text for name in names)
            tables.append(TableReference(name, span, isinstance(outer.parent, exp.Stream), is_written))
    tables = [table for table in tables if table.is_written or table.name.lower() not in parser.cte_scopes]
    return tuple(sorted(tables, key=lambda table: table.span))

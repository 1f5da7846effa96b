"""The parser's token-level operations."""

import re
from collections.abc import Callable
from functools import partial
from typing import NoReturn, TypeVar

from sqlglot.errors import ParseError
from sqlglot.parsers.databricks import DatabricksParser
from sqlglot.tokenizer_core import Token, TokenType

from ..results import TextSpan
from .nodes import Name

T = TypeVar("T")

MAX_NESTING_DEPTH = 200
_WORD = re.compile(r"\w+")
STRING_TOKENS = frozenset({TokenType.STRING, TokenType.RAW_STRING})
_NAME_TOKENS = (TokenType.VAR, TokenType.IDENTIFIER)
_QUOTED_TOKENS = STRING_TOKENS | {TokenType.IDENTIFIER, TokenType.HEX_STRING, TokenType.NATIONAL_STRING}


class SyntaxFailure(ParseError):
    def __init__(self, message: str, span: TextSpan, is_proven: bool = False) -> None:
        super().__init__(message)
        self.span = span
        self.is_proven = is_proven
        """False if the text can be Databricks syntax that this dialect lacks."""


_create_span: Callable[[tuple[int, int]], TextSpan] = partial(tuple.__new__, TextSpan)  # pyright: ignore[reportUnknownMemberType]
"""The constructor of a `NamedTuple` is a Python function, which takes twice as long."""


def get_token_span(token: Token) -> TextSpan:
    return _create_span((token.start, token.end + 1))


class TokenParser(DatabricksParser):
    """Spark reserves almost no keyword, so these methods match words by their text, not by their token type."""

    nesting_depth = 0
    token_texts: dict[int, str]
    current_text = ""
    """The same as `peek_text(0)`, without the cost of a call."""
    read_spans: list[TextSpan]
    """Where the tree depends on the content of a literal, or on the spelling of a word that is not reserved."""

    def _advance_chunk(self) -> None:
        tokens = enumerate(self._chunks[self._chunk_index])
        self.token_texts = {
            index: token.text.upper() for index, token in tokens if token.token_type not in _QUOTED_TOKENS
        }
        super()._advance_chunk()

    def _advance(self, times: int = 1) -> None:
        index = self._index + times
        if 0 < index < self._tokens_size - 1:
            # This is what sqlglot does away from both ends. Calling it would add a tenth to the time of parsing.
            tokens = self._tokens
            self._index = index
            self._prev = tokens[index - 1]
            self._curr = tokens[index]
            self._next = tokens[index + 1]
            self._prev_comments = self._prev.comments
        else:
            super()._advance(times)
        self.current_text = self.token_texts.get(self._index, "")

    def raise_error(self, message: str, token: Token | None = None) -> NoReturn:
        token = token or self._curr or self._prev
        raise SyntaxFailure(message, get_token_span(token))

    def raise_expected(self, expected: str) -> NoReturn:
        actual = f"`{self.sql[self._curr.start : self._curr.end + 1][:40]}`" if self._curr else "the end of the text"
        has_dangling_comma = self.peek_text(-1) == "," and self.current_text in (",", ")", "FROM")
        is_truncated = not self._curr and (expected == "`)`" or not self.peek_text(-1).isalpha())
        span = get_token_span(self._curr or self._prev)
        raise SyntaxFailure(f"Expected {expected}, got {actual}", span, has_dangling_comma or is_truncated)

    def parse_nested(self, parse_item: Callable[[], T]) -> T:
        """Call `parse_item` one level deeper."""
        if self.nesting_depth >= MAX_NESTING_DEPTH:
            self.raise_error(f"Nesting exceeds the limit of {MAX_NESTING_DEPTH} levels")
        self.nesting_depth += 1
        try:
            return parse_item()
        finally:
            self.nesting_depth -= 1

    def peek_text(self, offset: int) -> str:
        """Return the upper-case text of a token, or an empty string for a quoted token and past the end."""
        return self.token_texts.get(self._index + offset, "")

    def accept_token(self, text: str) -> bool:
        """Consume the next token if it is `text`."""
        if self.current_text != text:
            return False
        self._advance()
        return True

    def accept_tokens(self, *texts: str) -> bool:
        """Consume the next tokens if they are `texts`."""
        if self.current_text != texts[0]:
            return False
        for offset, text in enumerate(texts):
            if self.peek_text(offset) != text:
                return False
        self._advance(len(texts))
        return True

    def accept_any(self, *texts: str) -> bool:
        return self.current_text in texts and self.accept_token(self.current_text)

    def expect_token(self, text: str) -> None:
        if self.current_text != text:
            self.raise_expected(f"`{text}`")
        self._advance()

    def get_span_from(self, start: int) -> TextSpan:
        return _create_span((start, self._prev.end + 1))

    def is_at_name(self) -> bool:
        if self._curr.token_type in _NAME_TOKENS:
            return True
        return self._curr.token_type is not TokenType.NUMBER and bool(_WORD.fullmatch(self.current_text))

    def parse_name(self) -> Name:
        token = self._curr
        if token.token_type not in _NAME_TOKENS and not self.is_at_name():
            self.raise_expected("a name")
        self._advance()
        is_quoted = token.token_type is TokenType.IDENTIFIER
        return Name(token.text if is_quoted else self.sql[token.start : token.end + 1], get_token_span(token))

    def parse_dotted_name(self) -> list[Name]:
        names = [self.parse_name()]
        while self.current_text == "." and self.peek_text(1) != "*":
            self._advance()
            names.append(self.parse_name())
        return names

    def parse_list(self, parse_item: Callable[[], T]) -> list[T]:
        items = [parse_item()]
        while self.accept_token(","):
            items.append(parse_item())
        return items

    def parse_parenthesized_list(self, parse_item: Callable[[], T]) -> list[T]:
        self.expect_token("(")
        items = [] if self.current_text == ")" else self.parse_list(parse_item)
        self.expect_token(")")
        return items

    def parse_item_or_list(self, parse_item: Callable[[], T]) -> list[T]:
        if self.current_text == "(":
            return self.parse_parenthesized_list(parse_item)
        return [parse_item()]

    def skip_balanced(self, opening: str, closing: str) -> None:
        self.expect_token(opening)
        depth = 1
        while depth:
            if not self._curr:
                self.raise_expected(f"`{closing}`")
            depth += (self.current_text == opening) - (self.current_text == closing)
            self._advance()

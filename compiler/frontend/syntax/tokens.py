"""Splits strings into tokens. `tokens.lark` is the only definition of token syntax."""

import functools
import re
from collections.abc import Callable, Iterator
from typing import Literal, cast

from msgspec import Struct

from .token_grammar import get_token_pattern

TokenType = Literal[
    "VARIABLE", "PARAMETER", "TOKEN", "SECRET", "LOOKUP", "MALFORMED", "UNCLOSED", "LEGACY", "ESCAPE", "TEXT"
]
NAME_PATTERN = re.compile(r"\w+")
_BRACES = r"\{\{?[^{}\n]{0,1010}+\}\}?"
_ANGLES = r"<<?[^<>{}\n]{0,1010}+>>?"
_UNCLOSED = r"\{(?:secret:[\w/.@-]++|\w++(?!:))(?![{$%<}])"
_CANDIDATE = re.compile(rf"(\$(?:{_BRACES}|{_ANGLES}|{_UNCLOSED})|%(?:{_BRACES}|{_ANGLES})|{_BRACES}|{_ANGLES})")
"""A prefilter that matches a superset of the tokens. Only its matches are lexed, and their results are cached."""


class Token(Struct, frozen=True, gc=False):
    token_type: TokenType
    text: str
    """The source text."""
    name: str
    """The name in a token, or `scope/key` in a secret."""

    @property
    def has_angle_brackets(self) -> bool:
        return self.text.endswith(">")


@functools.lru_cache(maxsize=4096)
def tokenize_text(text: str) -> tuple[Token, ...]:
    """Split `text` into tokens whose `text` fields concatenate to it."""
    tokens: list[Token] = []
    for index, segment in enumerate(_CANDIDATE.split(text)):
        if index % 2 == 1:
            tokens += _lex_candidate(segment)
        elif segment:
            tokens.append(Token("TEXT", segment, ""))
    return tuple(tokens)


@functools.lru_cache(maxsize=1 << 16)
def _lex_candidate(text: str) -> list[Token]:
    matches = get_token_pattern().finditer(text)
    return [_create_token(cast(TokenType, match.lastgroup), match[0]) for match in matches]


def _create_token(token_type: TokenType, text: str) -> Token:
    if token_type in ("TEXT", "ESCAPE"):
        name = ""
    elif token_type in ("VARIABLE", "MALFORMED"):
        name = text[2:-1].strip()
    elif token_type == "UNCLOSED":
        name = text[2:]
    elif token_type == "SECRET":
        name = text[len("${secret:") : -1]
    else:
        name = NAME_PATTERN.findall(text)[0]
    return Token(token_type, text, name)


def locate_tokens(text: str, *token_types: TokenType) -> Iterator[tuple[int, Token]]:
    """Yield the offset and value of each token in `text` of one of `token_types` (default: all but `TEXT`)."""
    offset = 0
    for token in tokenize_text(text):
        is_selected = token.token_type in token_types if token_types else token.token_type != "TEXT"
        if is_selected:
            yield offset, token
        offset += len(token.text)


def find_tokens(text: str, *token_types: TokenType) -> list[Token]:
    """Return the tokens in `text` of one of `token_types` (default: all but `TEXT`)."""
    return [token for _, token in locate_tokens(text, *token_types)]


def is_single_token(text: str, *token_types: TokenType) -> bool:
    """Return whether all of `text` is one token of one of `token_types` (default: all but `TEXT`)."""
    return len(tokenize_text(text)) == 1 and bool(find_tokens(text, *token_types))


def replace_tokens(text: str, token_types: TokenType | tuple[TokenType, ...], replace: Callable[[Token], str]) -> str:
    """Return `text` with each token of `token_types` replaced by `replace(token)`."""
    selected_types = (token_types,) if isinstance(token_types, str) else token_types
    tokens = tokenize_text(text)
    return "".join([replace(token) if token.token_type in selected_types else token.text for token in tokens])


def unescape_token(token: Token) -> str:
    return token.text.replace("!", "", 1) if token.token_type == "ESCAPE" else token.text


def may_be_literal_text(token: Token, text: str) -> bool:
    """Return whether the undefined `token` may be literal text in `text`, as in `LIKE '%<br>%'`."""
    if "." in token.name:
        return True
    return token.has_angle_brackets and token.token_type != "TOKEN" and ("'" in text or '"' in text)

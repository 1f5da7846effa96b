"""The dialect's tokenizer."""

import re
from functools import lru_cache
from typing import NamedTuple

from sqlglot.dialects.databricks import Databricks
from sqlglot.errors import TokenError
from sqlglot.tokenizer_core import Token, TokenType

from ..lexemes import is_ambiguous, split_lexemes

DIALECT = Databricks()
PLACEHOLDER = re.compile(r"\$\{[^{}]*\}|\$<[\w:/.-]+>|\{\w+\}|\$[A-Za-z_]\w*")
_WORD_WITH_PLACEHOLDER = re.compile(rf"\w*+(?:{PLACEHOLDER.pattern})(?:\w|{PLACEHOLDER.pattern})*+")


class LakeflowTokenizer(Databricks.Tokenizer):
    # A suffixed number such as `10L` stays one token, instead of becoming a cast.
    NUMERIC_LITERALS = {}  # noqa: RUF012

    def tokenize(self, sql: str) -> list[Token]:
        """Tokenize `sql`. A name that contains a placeholder, such as `orders_${env}`, is one VAR token."""
        tokens = super().tokenize(sql)
        if "$" not in sql and "{" not in sql:
            return tokens
        merged: list[Token] = []
        for token in tokens:
            if merged and token.start <= merged[-1].end:
                continue
            match = _WORD_WITH_PLACEHOLDER.match(sql, token.start)
            if match:
                token = Token(TokenType.VAR, match[0], token.line, token.col, token.start, match.end() - 1)
            merged.append(token)
        return merged


_KEYWORD_SECOND_WORDS = frozenset(keyword.split()[1] for keyword in LakeflowTokenizer.KEYWORDS if " " in keyword)
_CONTEXT_TOKENS = frozenset({TokenType.PARAMETER, TokenType.SEMICOLON, TokenType.BEGIN})
"""After one of these, sqlglot tokenizes a word differently."""


class _PieceToken(NamedTuple):
    token_type: TokenType
    text: str
    start: int
    end: int
    can_end_keyword: bool
    """Whether the token is the second word of a keyword such as `ORDER BY`."""


def tokenize_text(text: str) -> list[Token]:
    """Return the tokens of `LakeflowTokenizer`, possibly without line numbers, comments and hints.

    sqlglot reads one character at a time. Most words and operators recur, so each distinct piece is tokenized once.
    """
    tokens: list[Token] = []
    offset = 0
    for piece in split_lexemes(text.rstrip().removesuffix(";")):
        piece_tokens = _tokenize_piece(piece)
        if piece_tokens is None:
            return LakeflowTokenizer(DIALECT).tokenize(text)
        for token_type, token_text, start, end, can_end_keyword in piece_tokens:
            tokens.append(Token(token_type, token_text, 1, 1, offset + start, offset + end))
            if can_end_keyword:
                _merge_keyword(tokens, text)
        offset += len(piece)
    if not tokens or tokens[0].token_type in LakeflowTokenizer.COMMANDS:
        return LakeflowTokenizer(DIALECT).tokenize(text)
    return tokens


@lru_cache(maxsize=1 << 14)
def _tokenize_piece(piece: str) -> tuple[_PieceToken, ...] | None:
    """Return None if the tokens of `piece`, or those after it, depend on the rest of the text."""
    upper_text = piece.upper()
    if piece.isascii() and piece.isidentifier() and upper_text not in LakeflowTokenizer.KEYWORDS:
        # Most distinct pieces are names, and creating a tokenizer is slow.
        return (_PieceToken(TokenType.VAR, piece, 0, len(piece) - 1, upper_text in _KEYWORD_SECOND_WORDS),)
    if is_ambiguous(piece):
        return None
    try:
        tokens = LakeflowTokenizer(DIALECT).tokenize(piece)
    except TokenError:
        return None
    if any(token.token_type in _CONTEXT_TOKENS for token in tokens):
        return None
    return tuple(
        _PieceToken(token.token_type, token.text, token.start, token.end, token.text.upper() in _KEYWORD_SECOND_WORDS)
        for token in tokens
    )


def _merge_keyword(tokens: list[Token], text: str) -> None:
    """Replace the last two of `tokens` with one, if they form a keyword."""
    last_tokens = tokens[-2:]
    keyword = " ".join(text[token.start : token.end + 1] for token in last_tokens).upper()
    if " " in keyword and keyword in LakeflowTokenizer.KEYWORDS:
        token_type = LakeflowTokenizer.KEYWORDS[keyword]
        tokens[-2:] = [Token(token_type, keyword, 1, 1, last_tokens[0].start, last_tokens[1].end)]

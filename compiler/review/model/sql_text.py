"""The canonical form of SQL text, without comments and formatting."""

import functools

from .sql_worker import run_in_sql_worker

_KEYWORDS_BEFORE_GROUP = (
    "SELECT",
    "FROM",
    "JOIN",
    "ON",
    "USING",
    "WHERE",
    "AND",
    "OR",
    "NOT",
    "IN",
    "AS",
    "OVER",
    "EXCEPT",
)
"""A parenthesis after one of these opens no argument list."""


@functools.lru_cache(maxsize=1 << 12)
@run_in_sql_worker
def tokenize_sql(text: str) -> tuple[str, ...]:
    """Return the tokens of `text`, with keywords in upper case and function names in lower case."""
    # sqlglot is slow to import, and a drift check that finds no difference does not need it.
    from sqlglot.errors import TokenError
    from sqlglot.tokenizer_core import TokenType

    from ...analysis.types.dialect.tokens import DIALECT, LakeflowTokenizer, tokenize_text

    # The parenthesis prevents a leading column name such as `show` from being read as a command.
    source = f"({text}"
    try:
        # `tokenize_text` is faster, but can omit a hint.
        tokens = LakeflowTokenizer(DIALECT).tokenize(source) if "/*+" in text else tokenize_text(source)
    except TokenError:
        return tuple(text.split())
    texts = [source[token.start : token.end + 1] for token in tokens]
    normalized: list[str] = []
    for index in range(1, len(tokens)):
        token_text = texts[index]
        if texts[index - 1] in (".", ":") or not all(word.isidentifier() for word in token_text.split()):
            normalized.append(token_text)
        elif tokens[index].token_type is not TokenType.VAR:
            normalized += token_text.upper().split()
        elif index + 1 < len(texts) and texts[index + 1] == "(":
            normalized.append(token_text.lower())
        else:
            normalized.append(token_text)
    return tuple(normalized)


@functools.lru_cache(maxsize=1 << 12)
def normalize_sql(text: str) -> str:
    pieces: list[str] = []
    previous = "("
    for token in tokenize_sql(text):
        is_call = token == "(" and previous.isidentifier() and previous not in _KEYWORDS_BEFORE_GROUP
        if not (is_call or previous in ("(", "[", ".") or token in (")", "[", "]", ",", ".", ";")):
            pieces.append(" ")
        pieces.append(token)
        previous = token
    return "".join(pieces).removesuffix(";")

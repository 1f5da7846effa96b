"""Parses and quotes multipart SQL identifiers: table names and column paths."""

import functools
import re

from ..columns import quote_name_part

_IDENTIFIER_PART = re.compile(r"\s*(?:`((?:[^`]|``)+)`\s*(?=\.|\Z)|([^.]+))")
_UNQUOTED_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*+(?:\.[A-Za-z_][A-Za-z0-9_]*+)*+")


def split_identifier(identifier: str) -> list[str]:
    """Split `identifier` at each dot outside backticks, and return the unquoted parts."""
    if _UNQUOTED_IDENTIFIER.fullmatch(identifier):
        return identifier.split(".")
    return [quoted.replace("``", "`") or bare.strip() for quoted, bare in _IDENTIFIER_PART.findall(identifier)]


@functools.lru_cache(maxsize=1024)
def quote_identifier(identifier: str) -> str:
    """Return `identifier` with backticks around exactly those parts that Spark's parser requires them for."""
    if _UNQUOTED_IDENTIFIER.fullmatch(identifier):
        return identifier
    return ".".join(quote_name_part(part) for part in split_identifier(identifier))

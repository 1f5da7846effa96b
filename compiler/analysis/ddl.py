"""Parses a DDL list such as `id BIGINT NOT NULL, total DECIMAL(10, 2)`."""

import re
from functools import lru_cache
from typing import NamedTuple

_COMMENT = r"--[^\n]*|/\*.*?\*/"
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|`[^`]*`"""
_PIECE = re.compile(rf"{_QUOTED}|{_COMMENT}|\w+|.", re.DOTALL)
_CONSTRAINT = re.compile(
    r"CONSTRAINT\s+\S+\s+(PRIMARY|FOREIGN|CHECK|EXPECT|UNIQUE)|(PRIMARY|FOREIGN)\s+KEY|CHECK\s*\(", re.I
)
_COLUMN = re.compile(
    r"(?!CREATE\s)(`(?:[^`]|``)+`|\w+\b)\s*:?\s*(\w.*?)(?:\s(NOT|NULL|COMMENT|GENERATED|DEFAULT|MASK|PRIMARY|CONSTRAINT)\b.*)?",
    re.I | re.DOTALL,
)
_MASK_CLAUSE = re.compile(r"\sMASK\s+[\w$]", re.I)
_QUOTED_OR_COMMENT = re.compile(rf"({_QUOTED})|{_COMMENT}|#[^\n]*", re.DOTALL)


@lru_cache(maxsize=4096)
def join_ddl_lines(ddl: str) -> str:
    """Return `ddl` on one line, without its `--`, `#` and `/* */` comments."""
    uncommented = _QUOTED_OR_COMMENT.sub(lambda match: match[1] or " ", ddl)
    return " ".join(line.strip() for line in uncommented.split("\n") if line.strip())


class DeclaredColumn(NamedTuple):
    name: str
    type: str
    is_generated: bool
    """Whether the column has a GENERATED or DEFAULT clause."""
    is_masked: bool = False


@lru_cache(maxsize=4096)
def parse_declared_columns(ddl: str) -> tuple[DeclaredColumn, ...] | None:
    """Return the columns of `ddl`, or None if it is not a column list."""
    entries: list[list[str]] = [[]]
    brackets: list[str] = []
    for piece in _PIECE.findall(ddl):
        if piece == "," and not brackets:
            entries.append([])
            continue
        # Inside parentheses, `<` may be a comparison.
        if piece == "(" or (piece == "<" and "(" not in brackets):
            brackets.append(piece)
        elif brackets and brackets[-1] + piece in ("()", "<>"):
            brackets.pop()
        entries[-1].append(" " if piece.startswith(("--", "/*")) else piece)
    columns: list[DeclaredColumn] = []
    for entry in entries:
        text = "".join(entry).strip()
        if text and not _CONSTRAINT.match(text):
            match = _COLUMN.fullmatch(text)
            if not match:
                return None
            name = match[1][1:-1].replace("``", "`") if match[1][0] == "`" else match[1]
            is_generated = any(piece.upper() in ("GENERATED", "DEFAULT") for piece in entry[1:])
            is_masked = _MASK_CLAUSE.search(_QUOTED_OR_COMMENT.sub("0", text[match.end(2) :])) is not None
            columns.append(DeclaredColumn(name, match[2].strip(), is_generated, is_masked))
    return tuple(columns) or None

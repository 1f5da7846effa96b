"""Splits a query into blocks: each CTE of its outermost WITH clause, and its main query."""

import re
from typing import NamedTuple

from ..types.lexemes import COMMENT, QUOTED_TEXT
from ..types.results import TextDependencies, TextSpan
from .text_shapes import TextShape

_SPACE = rf"(?:\s|{COMMENT})"
_CTE_HEADER = rf"{_SPACE}*+(?!(?:recursive|with)\b)(?:([a-z_]\w*+)|`(\w+)`){_SPACE}*+as{_SPACE}*+(?=\()"
_FIRST_HEADER = re.compile(rf"{_SPACE}*+with\b{_CTE_HEADER}", re.IGNORECASE)
_NEXT_HEADER = re.compile(rf"{_SPACE}*+,{_CTE_HEADER}", re.IGNORECASE)
_MAIN_QUERY = re.compile(rf"{_SPACE}*+(?:select\b|from\b|\()", re.IGNORECASE)
_PARENTHESIS = re.compile(rf"""[()]|{QUOTED_TEXT}|{COMMENT}|/\*|['"`{{]""", re.DOTALL)
"""Also matches the texts in which a parenthesis does not count, and the starts of those that it cannot delimit."""


class Block(NamedTuple):
    name: str
    """Lower case. Empty for the main query."""
    offset: int
    shape: TextShape
    """Its text includes the parentheses of a CTE."""

    def shift_span(self, span: TextSpan) -> TextSpan:
        """Convert `span` in the block to a span in the whole query."""
        return TextSpan(span.start + self.offset, span.end + self.offset)


def split_blocks(text: str) -> list[Block]:
    """Return no blocks unless `text` starts with CTEs that are distinct, not recursive and without column lists."""
    header = _FIRST_HEADER.match(text)
    # In a raw string, a backslash does not escape the quote.
    if not header or "\\'" in text or '\\"' in text:
        return []
    blocks: list[Block] = []
    end: int | None = 0
    while header:
        end = _find_closing_parenthesis(text, header.end())
        if end is None:
            return []
        name = header[1] or header[2]
        blocks.append(Block(name.lower(), header.end(), TextShape(text[header.end() : end])))
        header = _NEXT_HEADER.match(text, end)
    if not _MAIN_QUERY.match(text, end) or len({block.name for block in blocks}) < len(blocks):
        return []
    return [*blocks, Block("", end, TextShape(text[end:]))]


def _find_closing_parenthesis(text: str, start: int) -> int | None:
    """Return the offset after the parenthesis that closes the one at `start`."""
    depth = 0
    for match in _PARENTHESIS.finditer(text, start):
        lexeme = match[0]
        if lexeme == "(":
            depth += 1
        elif lexeme == ")":
            depth -= 1
            if depth == 0:
                return match.end()
        elif lexeme in ("/*", "'", '"', "`") or text.startswith("{#", match.start()):
            break
    return None


def merge_dependencies(blocks: list[Block], dependencies: list[TextDependencies]) -> TextDependencies:
    """Return the dependencies of the whole query, given those of each of its `blocks`."""
    spans: list[TextSpan] = []
    digit_count_spans: list[TextSpan] = []
    generated_names: set[str] = set()
    for block, block_dependencies in zip(blocks, dependencies, strict=True):
        spans += map(block.shift_span, block_dependencies.spans)
        digit_count_spans += map(block.shift_span, block_dependencies.digit_count_spans)
        generated_names.update(block_dependencies.generated_names)
    return TextDependencies(tuple(spans), tuple(digit_count_spans), tuple(sorted(generated_names)))

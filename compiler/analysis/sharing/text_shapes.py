"""The shape of a SQL text: the text without its names, literal values and comments.

This module does not import sqlglot, because a run that finds all results in the cache still needs the shapes.
"""

import re
from array import array
from bisect import bisect_left, bisect_right
from functools import cache, lru_cache
from itertools import accumulate
from pathlib import Path

from ..types.lexemes import is_ambiguous, split_lexemes
from ..types.results import TextSpan

RESERVED_WORDS_PATH = Path(__file__).with_name("reserved_words.txt")
MAX_SHARED_KEY_COUNT = 256

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_INTEGER = re.compile(r"0|[1-9][0-9]{0,8}")
_DECIMAL = re.compile(r"(?=[0-9])0*([0-9]*)\.([0-9]+)")
# Outside quotes and placeholders, `$` is an ambiguous lexeme, so a mask cannot be mistaken for text.
_MASK_PREFIX = "$"
_NAME_MASK = "$#"
_QUOTED_NAME_MASK = "$`"
_AMBIGUOUS_MASK = "$?"


@cache
def _load_reserved_words() -> frozenset[str]:
    return frozenset(RESERVED_WORDS_PATH.read_text("utf-8").split())


@lru_cache(maxsize=1 << 14)
def is_renamable(name: str) -> bool:
    """Return whether the analysis gives `name` no meaning of its own, except as the name of a function."""
    return bool(_NAME.fullmatch(name)) and name.lower() not in _load_reserved_words()


@lru_cache(maxsize=1 << 14)
def _compute_mask(lexeme: str) -> str:
    """Return the text that all the lexemes of the same kind and type share, or `lexeme` if it must be kept."""
    if is_renamable(lexeme):
        return _NAME_MASK
    if _INTEGER.fullmatch(lexeme):
        return "$+"
    decimal = _DECIMAL.fullmatch(lexeme)
    if decimal:
        return f"$.{len(decimal[1])}.{len(decimal[2])}"
    if is_ambiguous(lexeme):
        return _AMBIGUOUS_MASK
    if lexeme.startswith("`") and is_renamable(lexeme[1:-1]):
        return _QUOTED_NAME_MASK
    if lexeme.startswith(("'", '"')) and "${" not in lexeme:
        return "$'"
    if lexeme.startswith(("--", "/*")) and not lexeme.startswith("/*+"):
        return _MASK_PREFIX + lexeme[:2]
    return lexeme


@lru_cache(maxsize=MAX_SHARED_KEY_COUNT)
def _intern_key(key: str) -> str:
    """Return one object for equal keys. Unlike `sys.intern` in early releases of Python 3.12, this frees old keys."""
    return key


class TextShape:
    """A text, split into pieces that alternate between separators and lexemes.

    Texts with equal `key` have the same tokens, except for the values of literals and the spelling of `names`.
    """

    __slots__ = ("_offsets", "key", "names", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        self.names: list[str] = []
        """The renamable names, in order of first occurrence. A name with and without backticks is listed twice."""
        pieces = split_lexemes(text)
        self._offsets = array("I", list(accumulate(map(len, pieces), initial=0)))
        lexemes = pieces[1::2]
        masks = dict.fromkeys(lexemes, "")
        for lexeme in masks:
            mask = _compute_mask(lexeme)
            if mask in (_NAME_MASK, _QUOTED_NAME_MASK):
                mask += str(len(self.names))
                self.names.append(lexeme.strip("`"))
            masks[lexeme] = mask
        if _AMBIGUOUS_MASK in masks.values():
            self.key = _AMBIGUOUS_MASK + text
        else:
            pieces[1::2] = map(masks.__getitem__, lexemes)
            self.key = _intern_key("".join(pieces))

    def get_piece(self, index: int) -> str:
        return self.text[self._offsets[index] : self._offsets[index + 1]]

    def find_lexemes(self, span: TextSpan) -> range:
        """Return the piece indexes of the lexemes that overlap `span`."""
        first_index = bisect_right(self._offsets, span.start) - 1
        end_index = min(bisect_left(self._offsets, span.end), len(self._offsets) - 1)
        return range(first_index | 1, end_index, 2)

    def list_kept_lexemes(self) -> list[str]:
        """Return the lexemes that `key` contains as written."""
        return [lexeme for lexeme in set(split_lexemes(self.text)[1::2]) if _compute_mask(lexeme) == lexeme]

    def translate_span(self, span: TextSpan, source: "TextShape") -> TextSpan:
        """Return the span of this text that corresponds to `span` in `source`, which has the same `key`."""
        start_index = bisect_right(source._offsets, span.start) - 1
        end_index = bisect_right(source._offsets, span.end) - 1
        return TextSpan(
            span.start + self._offsets[start_index] - source._offsets[start_index],
            span.end + self._offsets[end_index] - source._offsets[end_index],
        )

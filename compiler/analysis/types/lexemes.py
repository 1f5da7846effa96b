"""Splits SQL into lexemes and the separators between them, without importing sqlglot.

A lexeme is a word, a number, a quoted text or a comment. A separator is whitespace, operators and punctuation.
"""

import re

# As in sqlglot, a word ends only at ASCII punctuation or at whitespace.
_WORD_CHARACTER = r"[^\t-\r -/:-@\[-^`{-~]"
_PLACEHOLDER = r"\$\{(?:[\w:/.]|-(?!-))*\}|\$<[\w:/.]+>|\{\w+\}|\$(?=[A-Za-z_])"
QUOTED_TEXT = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|`(?:[^`\\]|``)*+`"""
COMMENT = r"--[^\r\n]*+|/\*(?:[^*/]|\*(?!/)|/(?!\*))*+\*/"
"""A comment that contains no other."""
_LEXEME = re.compile(
    rf"""(?![ \n(),=*<>+])  # Only for speed: rejects the most frequent separators without trying each alternative.
    (
        [A-Za-z_][A-Za-z0-9_]*+(?![^\t-\r !\#%&(-/:-@\[-^`|-~])  # The common case of the third alternative.
      | \.?[0-9](?:[eE][+-][0-9]|\.|{_WORD_CHARACTER}|{_PLACEHOLDER})*+
      | (?:{_WORD_CHARACTER}|{_PLACEHOLDER})++(?:'(?:[^'\\]|\\[^'\\])*+'|"(?:[^"\\]|\\[^"\\])*+"|['"])?
      | {QUOTED_TEXT} | {COMMENT}
      | /\* | ['"`${{]  # See `is_ambiguous`.
    )""",
    re.VERBOSE | re.DOTALL,
)
_AMBIGUOUS_LEXEME = re.compile(r"""/\*|[`${]|(?!--|/\*|`)[^'"]*['"]""")


def split_lexemes(text: str) -> list[str]:
    """Return the pieces of `text`. The lexemes have the odd indexes. A separator can be empty."""
    return _LEXEME.split(text)


def is_ambiguous(lexeme: str) -> bool:
    """Return whether sqlglot can split the text after `lexeme` differently, as after an unclosed quote."""
    return bool(_AMBIGUOUS_LEXEME.fullmatch(lexeme))

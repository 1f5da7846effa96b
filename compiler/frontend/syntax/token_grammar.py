"""Compiles the terminals of `tokens.lark` to one regular expression."""

import os
import re
from collections.abc import Generator
from contextlib import contextmanager

from ...session.session import CompilationSession

_pattern: re.Pattern[str] | None = None


def get_token_pattern() -> re.Pattern[str]:
    """Return a pattern that matches one token at any offset. The name of the matching group is the token's type."""
    global _pattern
    if _pattern is None:
        _pattern = re.compile(_compile_grammar())
    return _pattern


@contextmanager
def prefetch_token_pattern(session: CompilationSession) -> Generator[None]:
    """Take the pattern from the cache of `session`, or compile it in the background while the block runs.

    Loading lark takes a tenth of an incremental build, and as long as importing the passes.
    """
    global _pattern
    is_slow = _pattern is None and not session.cache.has_entry("grammar", "tokens")
    with session.workers.compute_in_background(_compile_grammar, str, is_slow=is_slow) as get_result:
        yield
        result = session.cache.get_or_compute_entry("grammar:tokens", lambda: get_result().get_value(), str)
    _pattern = re.compile(result.get_value())


def _compile_grammar() -> str:
    if _pattern is not None:
        return _pattern.pattern
    from lark import Lark  # Slow to import.
    from lark.lexer import BasicLexer

    with open(os.path.join(os.path.dirname(__file__), "tokens.lark"), encoding="utf-8") as grammar_file:
        lexer = Lark(grammar_file.read(), parser=None, lexer="basic").lexer
    assert isinstance(lexer, BasicLexer), "its terminals are sorted in the order in which lark tries them"
    return "|".join(f"(?P<{terminal.name}>{terminal.pattern.to_regexp()})" for terminal in lexer.terminals)

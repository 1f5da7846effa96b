"""Named values that may refer to each other: a flowgroup's variables, or an environment's tokens."""

import functools
from collections.abc import Callable
from typing import NamedTuple

from ....ir.diagnostics import Failure, error
from ....ir.origin import Span
from ...session import limits
from ..syntax.tokens import Token, TokenType, tokenize_text
from ..syntax.tree import YamlMap, get_value_span


class CompiledText(NamedTuple):
    """A text that is prepared for repeated substitution, as those of a blueprint are."""

    format_string: str
    """The text with `%s` in place of each token of the selected types."""
    names: tuple[str, ...]


@functools.lru_cache(maxsize=8192)
def compile_text(text: str, token_types: tuple[TokenType, ...]) -> CompiledText:
    tokens = tokenize_text(text)
    segments = ["%s" if token.token_type in token_types else token.text.replace("%", "%%") for token in tokens]
    return CompiledText("".join(segments), tuple(token.name for token in tokens if token.token_type in token_types))


class Definitions:
    """Resolves each value on first use, so a cycle is an error only if it is referenced."""

    def __init__(
        self, values: YamlMap, token_types: tuple[TokenType, ...], code: str, format_value: Callable[[str], str]
    ) -> None:
        self.values = values
        self._token_types = token_types
        self._code = code
        self._format_value = format_value
        self._resolved_values: dict[str, str] = {}

    def is_defined_token(self, token: Token) -> bool:
        return token.token_type in self._token_types and token.name in self.values

    def expand_resolved(self, text: CompiledText) -> str | None:
        """Return `text` with its tokens replaced, or `None` unless all are resolved already and the result is short."""
        values: list[str] = []
        length = 0
        for name in text.names:
            value = self._resolved_values.get(name)
            if value is None:
                return None
            values.append(value)
            length += len(value)
        if length + len(text.format_string) > limits.MAX_TEXT_LENGTH:
            return None
        return text.format_string % tuple(values)

    def expand_text(self, text: str, get_span: Callable[[], Span], stack: tuple[str, ...] = ()) -> str:
        """Replace every defined token in `text`. `stack` lists the names being resolved."""
        if "{" not in text and "<" not in text:
            return text
        segments = [
            self.resolve_value(token.name, stack) if self.is_defined_token(token) else token.text
            for token in tokenize_text(text)
        ]
        if sum(map(len, segments)) > max(limits.MAX_TEXT_LENGTH, 2 * len(text)):
            message = f"Substitution exceeded the limit of {limits.MAX_TEXT_LENGTH:,} characters."
            raise Failure(limits.create_limit_error(message, get_span()))
        return "".join(segments)

    def resolve_value(self, name: str, stack: tuple[str, ...] = ()) -> str:
        text = self._resolved_values.get(name)
        if text is not None:
            return text
        if name in stack:
            raise create_cycle_failure(self.values, stack[stack.index(name) :], self._code)
        if len(stack) > limits.MAX_TOKEN_DEPTH:
            message = f"`{name}` ends a chain of more than {limits.MAX_TOKEN_DEPTH} definitions."
            raise Failure(limits.create_limit_error(message, get_value_span(self.values, name)))
        text = self.expand_text(self._format_value(name), lambda: get_value_span(self.values, name), (*stack, name))
        self._resolved_values[name] = text
        return text


def create_cycle_failure(values: YamlMap, cycle: tuple[str, ...], code: str) -> Failure:
    # Start at the smallest name, so that each entry point reports the same diagnostic.
    start_index = cycle.index(min(cycle))
    names = cycle[start_index:] + cycle[: start_index + 1]
    message = f"`{names[0]}` is defined in terms of itself: {' -> '.join(names)}."
    help = "Replace one of the references with a literal value."
    return Failure(error(code, message, get_value_span(values, names[0]), help))

"""Renders the actions of a template for one set of arguments. The result does not depend on the environment."""

import functools
import re
from collections.abc import Callable
from typing import NamedTuple

from ....ir.codes import Code
from ....ir.diagnostics import Failure, create_unknown_name_diagnostic, error, warning
from ....ir.origin import Note, Span
from ....ir.support.fuzzy_match import find_closest_match
from ...frontend.decoding.decoder import RenderedText, get_collection_keys, parse_embedded_collection
from ...frontend.loaders.referenced_text import read_text_with_span
from ...frontend.syntax.name_fields import is_in_name_or_path
from ...frontend.syntax.tokens import Token, may_be_literal_text, tokenize_text
from ...frontend.syntax.tree import (
    ErrorPlaceholder,
    Tree,
    UnquotedScalar,
    YamlMap,
    YamlValue,
    format_value,
    get_value_span,
    rewrite_strings,
)
from ...session import limits
from ...session.session import CompilationSession
from ...session.sources import normalize_project_path
from .template_arguments import TemplateArguments

_JINJA_STATEMENT = re.compile(r"\{%[-+]?\s*(if|for|set|raw|with|filter|macro)\b")
_NON_LITERAL_TYPES = ("PARAMETER", "ESCAPE")
_JINJA_LITERALS = {"true", "false", "none", "True", "False", "None"}


class _TemplateText(NamedTuple):
    tokens: tuple[Token, ...]
    parameter_names: frozenset[str]
    needs_jinja: bool
    """Whether the text has more than bare parameter names."""


@functools.lru_cache(maxsize=4096)
def _compile_template_text(text: str) -> _TemplateText:
    """Analyze `text` once for all uses of its template."""
    tokens = tokenize_text(text)
    literal_text = "".join(token.text for token in tokens if token.token_type not in _NON_LITERAL_TYPES)
    names = frozenset(token.name for token in tokens if token.token_type == "PARAMETER")
    has_expression = ("{{" in literal_text and "}}" in literal_text) or not names.isdisjoint(_JINJA_LITERALS)
    return _TemplateText(tokens, names, has_expression or bool(_JINJA_STATEMENT.search(literal_text)))


class TemplateExpander:
    def __init__(self, session: CompilationSession, arguments: TemplateArguments) -> None:
        self.session = session
        self.passed = arguments.passed
        self.values = arguments.values
        self.unset_names = arguments.unset_names
        self.used_names: set[str] = set()
        self.frames_by_file: dict[str, Note] = {}
        """The reference to each SQL file that was rendered."""
        self.has_failed = False

    def expand_action(self, action: YamlValue) -> YamlValue:
        if not isinstance(action, YamlMap):
            return action
        action = rewrite_strings(action, self._rewrite_string).copy()
        for key in ("source", "write_target"):
            child = action.get(key)
            if isinstance(child, YamlMap) and "sql_path" in child:
                action[key] = self._inline_sql_file(child)
        return self._inline_sql_file(action)

    def _inline_sql_file(self, node: YamlMap) -> YamlMap:
        """If the `sql_path` file of `node` contains template syntax, return `node` with the rendered `sql` instead."""
        sql_path = node.get("sql_path")
        if type(sql_path) is not str or node.get("sql"):
            return node
        file = normalize_project_path(sql_path)
        if self.session.sources.read_optional_bytes(file) is None:
            return node
        node = node.copy()
        code = Code.TEMPLATE_SQL_RENDER_ERROR
        try:
            text, span = read_text_with_span(self.session, file)
            if not re.search(r"\{[{%#]|<<", text):
                return node
            self.frames_by_file[file] = Note("read here", get_value_span(node, "sql_path"), "expansion")
            sql = self._render_text(text, "sql", lambda: span, code, has_comment="{#" in text).strip()
            if not sql:
                raise Failure(error(code, f"`{file}` renders as an empty query.", span, "Check its conditions."))
            node.set_entry("sql", sql, span)
            del node["sql_path"]
        except Failure as failure:
            node["sql_path"] = self._report_failure(failure, sql_path)
        return node

    def _rewrite_string(self, text: str, parent: Tree, key: str | int) -> YamlValue:
        if "{{" not in text and "<<" not in text and "{%" not in text:
            return text
        tokens = tokenize_text(text)
        if len(tokens) == 1 and tokens[0].token_type == "PARAMETER":
            name = tokens[0].name
            if name in self.values or name in self.passed:
                self.used_names.add(name)
                return _coerce_to_collection(self.values.get(name), parent, key)
        try:
            result = self._render_text(text, key, lambda: get_value_span(parent, key), Code.TEMPLATE_RENDER_ERROR)
        except Failure as failure:
            return self._report_failure(failure, text)
        if result == "None":
            return None
        if result.lower() in ("true", "false") or result.removeprefix("-").isdecimal():
            return UnquotedScalar(result)
        is_bracketed = result[:1] + result[-1:] in ("[]", "{}")
        # Later passes substitute tokens only in a plain `str`, so a result with a token must stay one.
        if is_bracketed and all(token.token_type == "TEXT" for token in tokenize_text(result)):
            result = RenderedText(result)
        return _coerce_to_collection(result, parent, key)

    def _render_text(
        self, text: str, key: str | int, get_span: Callable[[], Span], code: str, has_comment: bool = False
    ) -> str:
        """Render `text`, the value of `key`. Jinja is used only if `text` has more than bare parameter names."""
        tokens, names, needs_jinja = _compile_template_text(text)
        if has_comment or needs_jinja:
            from ...frontend.syntax import jinja  # Jinja is slow to load.

            if any(type(value) is ErrorPlaceholder for value in self.values.values()):
                raise Failure
            result, used_names, printed_unset_names = jinja.render_template_text(
                text, self.values, self.unset_names, get_span(), code
            )
            self.used_names |= used_names
        else:
            pieces = [
                self._format_parameter(token, text, get_span, code) if token.token_type == "PARAMETER" else token.text
                for token in tokens
            ]
            if sum(map(len, pieces)) > max(limits.MAX_TEXT_LENGTH, 2 * len(text)):
                message = f"Template output exceeded the limit of {limits.MAX_TEXT_LENGTH:,} characters."
                raise Failure(limits.create_limit_error(message, get_span()))
            result = "".join(pieces)
            if text.endswith("\n") and any(token.token_type in _NON_LITERAL_TYPES for token in tokens):
                result = result.removesuffix("\n")  # Jinja removes one trailing newline too.
            printed_unset_names = names & self.unset_names
        for name in sorted(printed_unset_names):
            self._report_unset_parameter(name, get_span(), is_in_name_or_path(name, key, text, result))
        return result

    def _format_parameter(self, token: Token, text: str, get_span: Callable[[], Span], code: str) -> str:
        name = token.name
        self.used_names.add(name)
        if name in self.values:
            if type(self.values[name]) is ErrorPlaceholder:
                raise Failure
            return format_value(self.values[name])
        if name in self.unset_names:
            return ""
        known_names = {*self.values, *self.unset_names}
        if may_be_literal_text(token, text) and not find_closest_match(name, known_names, limit=len(name) // 3):
            return token.text
        message = f"`{name}` is neither a parameter of the template nor passed to it."
        span = get_span().narrow_to(token.text)
        help = "Declare it under `parameters`."
        raise Failure(create_unknown_name_diagnostic(code, message, span, name, known_names, help))

    def _report_unset_parameter(self, name: str, span: Span, is_in_name: bool) -> None:
        help = "Pass it, or give it a default; `default: ''` allows an empty string."
        if is_in_name:
            message = f"The parameter `{name}` has no value, so it would be an empty string in a name or path."
            raise Failure(error(Code.UNSET_PARAMETER_RENDERED, message, span.narrow_to(name), help))
        message = f"The parameter `{name}` has no value, so it renders as an empty string."
        self.session.diagnostics.report(warning(Code.UNSET_PARAMETER_RENDERED, message, span.narrow_to(name), help))

    def _report_failure(self, failure: Failure, text: str) -> ErrorPlaceholder:
        self.session.diagnostics.report(*failure.diagnostics)
        self.has_failed = True
        return ErrorPlaceholder(text)


def _coerce_to_collection(value: YamlValue, parent: Tree, key: str | int) -> YamlValue:
    """Parse a string `value` as a list or mapping if `key` expects one, so that presets can merge with it."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")) and key in get_collection_keys():
        return parse_embedded_collection(value, parent, key)
    return value

"""Substitutes `%{name}` tokens in a YAML tree."""

from collections.abc import Collection

from ...ir.codes import Code
from ...ir.diagnostics import Failure, create_unknown_name_diagnostic, error
from ...ir.support.fuzzy_match import find_closest_match
from ..frontend.loaders.definitions import Definitions, compile_text
from ..frontend.syntax.tokens import TokenType, may_be_literal_text, tokenize_text
from ..frontend.syntax.tree import (
    ErrorPlaceholder,
    Tree,
    TypedReference,
    UnquotedScalar,
    YamlList,
    YamlMap,
    YamlValue,
    create_map,
    format_value,
    get_key_span,
    get_value_span,
    merge_top_level,
    rewrite_strings,
)
from ..session.session import CompilationSession

_TOKEN_TYPES: tuple[TokenType, ...] = ("VARIABLE",)


def substitute_variables(
    session: CompilationSession, tree: YamlMap, variables: YamlMap, typed_names: Collection[str], is_instance: bool
) -> YamlMap:
    """Return `tree` with `variables` substituted. A lone token of a name in `typed_names` keeps its value's type.

    `is_instance` says that the values come from a blueprint instance, which selects the code and help of errors.
    """
    substituter = _VariableSubstituter(session, _add_field_variables(variables), typed_names, is_instance)
    return rewrite_strings(tree, substituter.rewrite_string)


class _VariableSubstituter:
    def __init__(
        self, session: CompilationSession, variables: YamlMap, typed_names: Collection[str], is_instance: bool
    ) -> None:
        self.session = session
        self.variables = variables
        self.typed_names = typed_names
        self.is_instance = is_instance
        self.definitions = Definitions(variables, _TOKEN_TYPES, Code.UNDEFINED_VARIABLE, self.format_variable)

    def rewrite_string(self, text: str, parent: Tree, key: str | int) -> YamlValue:
        if "%" not in text:
            return text
        compiled_text = compile_text(text, _TOKEN_TYPES)
        result = self.definitions.expand_resolved(compiled_text)
        if result is None:
            try:
                self.require_defined_variables(text, parent, key)
                # This also rejects a cycle, so it precedes the recursion below.
                result = self.definitions.expand_text(text, lambda: get_value_span(parent, key))
            except Failure as failure:
                self.session.diagnostics.report(*failure.diagnostics)
                return ErrorPlaceholder(text)
        if compiled_text.format_string == "%s" and compiled_text.names[0].partition(".")[0] in self.typed_names:
            value = self.variables.get(compiled_text.names[0])
            if isinstance(value, YamlMap | YamlList):
                return rewrite_strings(value, self.rewrite_string)
            if isinstance(value, TypedReference):
                return value.scalar
            if isinstance(value, UnquotedScalar):
                return value
        return result

    def format_variable(self, name: str) -> str:
        value = self.variables[name]
        if type(value) is ErrorPlaceholder:
            raise Failure
        if value is None:
            message = f"The variable `{name}` is null, so it would be substituted as the string `None`."
            help = "Give it a value, or `''` for an empty string."
            raise Failure(error(Code.NULL_TOKEN_VALUE, message, get_key_span(self.variables, name), help))
        text = format_value(value)
        if "%" in text:
            self.require_defined_variables(text, self.variables, name)
        return text

    def require_defined_variables(self, text: str, parent: Tree, key: str | int) -> None:
        for token in tokenize_text(text):
            if token.token_type != "VARIABLE" or token.name in self.variables:
                continue
            may_be_literal = token.name.partition(".")[0] not in self.variables and may_be_literal_text(token, text)
            if may_be_literal and not find_closest_match(token.name, self.variables, limit=len(token.name) // 3):
                continue
            is_in_name = self.is_instance and key in ("pipeline", "flowgroup")
            code = Code.UNDEFINED_PARAMETER_IN_NAME if is_in_name else Code.UNDEFINED_VARIABLE
            message = f"The variable `{token.name}` has no value."
            span = get_value_span(parent, key).narrow_to(token.text)
            help = "Give it a value in the instance, or a default." if self.is_instance else "Add it to `variables`."
            raise Failure(create_unknown_name_diagnostic(code, message, span, token.name, self.variables, help))


def _add_field_variables(variables: YamlMap) -> YamlMap:
    """Return `variables` with a variable `name.key` for each entry of a mapping, at any depth."""
    mappings = [(name, value) for name, value in variables.items() if isinstance(value, YamlMap)]
    if not mappings:
        return variables
    result = merge_top_level(variables, create_map(variables.start))
    for name, fields in mappings:
        for key, value in fields.items():
            field_name = f"{name}.{key}"
            if value is not None:
                result[field_name] = value
                result.marks[field_name] = fields.marks[key]
            if isinstance(value, YamlMap):
                mappings.append((field_name, value))
    return result

"""Formats values as Python source. All literals in generated code are formatted here."""

import ast
import math
import re
from collections.abc import Callable

from ...ir.user_code import parse_handler
from ...ir.values import Secret, SecretInterpolation, Text

NEEDS_ESCAPE = re.compile(r'[^\n\t !#-\[\]-~](?:(?<!")|(?=""|"?\Z))')
"""A backslash, anything but plain ASCII, or a quote that would end a triple-quoted string."""
_PLAIN_BYTES = b"\n" + bytes(range(ord(" "), ord("~") + 1)).translate(None, b'"\\')


class PythonCode(str):
    """Python source that `format_literal` emits verbatim."""

    __slots__ = ()


def format_literal(value: object) -> str:
    if type(value) is str:
        if "\n" in value and "\n" in value.strip("\n"):
            return _format_triple_quoted(value)
        return f'"{value}"' if value.isprintable() and '"' not in value and "\\" not in value else repr(value)
    if isinstance(value, PythonCode):
        return value
    if isinstance(value, dict):
        return "{" + ", ".join([f"{format_literal(key)}: {format_literal(item)}" for key, item in value.items()]) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(format_literal, value)) + "]"
    if isinstance(value, SecretInterpolation):
        return " + ".join(map(format_literal, value.parts))
    if isinstance(value, Secret):
        return f"dbutils.secrets.get(scope={format_literal(value.scope)}, key={format_literal(value.key)})"
    return f'float("{value}")' if isinstance(value, float) and not math.isfinite(value) else repr(value)


def format_keyword_arguments(**values: object) -> str:
    """Format `values` as keyword arguments, omitting those that are empty or false."""
    return ", ".join([f"{name}={format_literal(value)}" for name, value in values.items() if value])


def format_query(sql: Text) -> str:
    """Format `sql` as a literal. Multiline SQL is not indented, because that could change its string literals."""
    if isinstance(sql, str):
        sql = sql.strip()
        return format_literal(f"\n{sql}\n" if "\n" in sql else sql)
    return format_literal(sql)


def format_docstring(text: str) -> str:
    return _format_triple_quoted(text.strip())


def format_display_text(text: Text) -> str:
    """Format `text` for a docstring or comment, replacing each secret with `<key>`."""
    return (
        text
        if isinstance(text, str)
        else "".join(part if isinstance(part, str) else f"<{part.key}>" for part in text.parts)
    )


def format_comment(text: str) -> str:
    return "# " + (text if text.isprintable() else ascii(text))


def _format_triple_quoted(text: str) -> str:
    # This test is many times faster than the pattern, and `text` can be a long query.
    is_plain = text.isascii() and not text.encode().translate(None, _PLAIN_BYTES)
    special_characters = [] if is_plain else NEEDS_ESCAPE.findall(text)
    if not special_characters:
        return f'"""{text}"""'
    if (
        "\\" in special_characters
        and all(character != '"' and character.isprintable() for character in special_characters)
        and not text.endswith("\\")
    ):
        return f'r"""{text}"""'
    return '"""' + NEEDS_ESCAPE.sub(lambda match: '\\"' if match[0] == '"' else repr(match[0])[1:-1], text) + '"""'


def format_function_body(body: Text, capture_secret: Callable[[Secret], str]) -> str:
    """Indent `body` as a function body, replacing each secret with the variable that `capture_secret` returns."""
    source, tree, secrets = parse_handler(body)
    if secrets:
        variables = {placeholder: PythonCode(capture_secret(secret)) for placeholder, secret in secrets.items()}
        source = ast.unparse(ast.fix_missing_locations(_SecretPlaceholderReplacer(variables).visit(tree)))
        tree = ast.parse(source)
    strings = [node for node in ast.walk(tree) if isinstance(node, ast.Constant | ast.JoinedStr)]
    string_line_numbers = {
        line_number for node in strings for line_number in range(node.lineno + 1, (node.end_lineno or 0) + 1)
    }
    lines = [
        line if line_number in string_line_numbers or not line else f"    {line}"
        for line_number, line in enumerate(source.split("\n"), 1)
    ]
    return "\n".join(lines if tree.body else [*lines, "    pass"])


class _SecretPlaceholderReplacer(ast.NodeTransformer):
    def __init__(self, secrets: dict[str, PythonCode]) -> None:
        self.secrets = secrets
        self.placeholder = re.compile(f"({'|'.join(secrets)})")

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self.build_concatenation([self.secrets[node.id]]) if node.id in self.secrets else node

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if not isinstance(node.value, str) or not self.placeholder.search(node.value):
            return node
        return self.build_concatenation(
            [self.secrets.get(piece, piece) for piece in self.placeholder.split(node.value) if piece]
        )

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        if not self.placeholder.search(ast.dump(node)):
            return node
        # Concatenate the parts: a literal part with a placeholder becomes an expression.
        pieces = [self.visit(part) if isinstance(part, ast.Constant) else ast.JoinedStr([part]) for part in node.values]
        return self.build_concatenation([PythonCode(ast.unparse(piece)) for piece in pieces])

    def build_concatenation(self, parts: list[str]) -> ast.expr:
        return ast.parse(format_literal(SecretInterpolation(tuple(parts))), mode="eval").body

"""Finds the names that a user's Python module defines, without running it."""

import ast
import sys
from collections.abc import Iterator

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
# A star import from one of these packages cannot supply a user's function or class.
LIBRARY_PACKAGES = sys.stdlib_module_names | {"pyspark", "delta", "dlt"}
_SIMPLE_STATEMENTS = {ast.Assign, ast.Expr, ast.Return}


def iterate_statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Yield the statements of `body` at any depth. This is faster than `ast.walk`, which visits expressions."""
    for node in body:
        yield node
        if type(node) not in _SIMPLE_STATEMENTS:
            for field in ("body", "orelse", "finalbody", "handlers", "cases"):
                if nested_body := getattr(node, field, None):
                    yield from iterate_statements(nested_body)


def find_defined_names(module: ast.Module) -> set[str]:
    """Return the names that `module` may bind in its global scope, apart from those of star imports."""
    statements = iterate_statements(module.body)
    names = {name for node in statements if isinstance(node, ast.Global) for name in node.names}
    pending: list[ast.AST] = list(module.body)
    while pending:
        node = pending.pop()
        if isinstance(node, DEFINITIONS):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        else:
            pending.extend(ast.iter_child_nodes(node))
    return names - {"*"}


def find_star_imports(module: ast.Module) -> Iterator[ast.ImportFrom]:
    """Yield each `from x import *` of `module` that could supply a user's function or class."""
    for node in iterate_statements(module.body):
        if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            if node.level or (node.module or "").partition(".")[0] not in LIBRARY_PACKAGES:
                yield node


def defines_names_at_run_time(text: str, module: ast.Module) -> bool:
    """Return whether `module`, parsed from `text`, has a `__getattr__`, or uses `globals`, `exec` or `sys.modules`."""
    if any(isinstance(node, ast.FunctionDef) and node.name == "__getattr__" for node in module.body):
        return True
    # Walking the tree is slow. Python normalizes identifiers, so only those of ASCII text are spelled as written.
    if text.isascii() and not any(word in text for word in ("globals", "exec", "modules")):
        return False
    for node in ast.walk(module):
        match node:
            case ast.Name(id="globals" | "exec") | ast.Attribute(value=ast.Name(id="sys"), attr="modules"):
                return True
            case _:
                pass
    return False

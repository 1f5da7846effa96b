"""Reads a user's DataFrame function without running it: its signature, its parameter keys and its operations."""

import ast
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from .python_columns import UNKNOWN_FUNCTION, ColumnTranslator, collect_function_imports

_ROW_PRESERVING_METHODS = frozenset(
    {"distinct", "dropDuplicates", "dropDuplicatesWithinWatermark", "withWatermark", "limit", "orderBy", "sort"}
    | {"repartition", "coalesce", "cache", "dropna", "fillna"}
)
_CONDITIONAL_NODES = (ast.IfExp, ast.BoolOp, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class ColumnItem(NamedTuple):
    sql: str
    """For `rename` and `drop`, the column name."""
    name: str | None
    """The output name, if the code gives one."""
    node: ast.expr


class FrameOperation(NamedTuple):
    kind: Literal["select", "add", "rename", "drop", "filter"]
    items: list[ColumnItem]


class UserFunction:
    def __init__(self, definition: ast.FunctionDef, module: ast.Module) -> None:
        self.definition = definition
        self.parameter_names = [argument.arg for argument in (*definition.args.posonlyargs, *definition.args.args)]
        self._translator = ColumnTranslator(collect_function_imports([*module.body, *definition.body]))

    def accepts_positional_count(self, count: int) -> bool:
        signature = self.definition.args
        required_count = len(self.parameter_names) - len(signature.defaults)
        has_room = count <= len(self.parameter_names) or signature.vararg is not None
        return required_count <= count and has_room and None not in signature.kw_defaults

    def find_required_keys(self, parameter_name: str) -> Iterator[tuple[str, ast.expr]]:
        """Yield each key that the function is certain to read with `parameter_name[key]`."""
        for statement in self.definition.body:
            if not isinstance(
                statement, ast.Assign | ast.AnnAssign | ast.Expr | ast.Return | ast.Import | ast.ImportFrom
            ):
                return
            stack: list[ast.AST] = [statement]
            while stack:
                match stack.pop():
                    case ast.Subscript(ast.Name(name), ast.Constant(str(key)) as node, ast.Load()) if (
                        name == parameter_name
                    ):
                        yield key, node
                    case ast.Attribute(ast.Name(name), "get") if name == parameter_name:
                        pass
                    case ast.Name(name) if name == parameter_name:
                        # Any other use can add keys to the dictionary.
                        return
                    case node if not isinstance(node, _CONDITIONAL_NODES):
                        stack.extend(reversed(list(ast.iter_child_nodes(node))))
                    case _:
                        pass

    def trace_operations(self) -> list[FrameOperation] | None:
        """Return the operations from the first parameter to the result, or None if the code does anything else."""
        frames: dict[str, list[FrameOperation] | None] = {name: [] for name in self.parameter_names[:1]}
        for statement in self.definition.body:
            match statement:
                case ast.Return(ast.expr() as result):
                    return self._trace_frame(result, frames)
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                    frames[name] = self._trace_frame(value, frames)
                case _:
                    for node in ast.walk(statement):
                        if isinstance(node, ast.Return | ast.Yield):
                            return None
                        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                            frames[node.id] = None
        return None

    def _trace_frame(
        self, node: ast.expr, frames: dict[str, list[FrameOperation] | None]
    ) -> list[FrameOperation] | None:
        operations: list[FrameOperation] = []
        while isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            if node.func.attr not in _ROW_PRESERVING_METHODS:
                operation = None if node.keywords else self._translate_method(node.func.attr, node.args)
                if operation is None:
                    return None
                operations.append(operation)
            node = node.func.value
        earlier_operations = frames.get(node.id) if isinstance(node, ast.Name) else None
        return None if earlier_operations is None else [*earlier_operations, *reversed(operations)]

    def _translate_method(self, method: str, arguments: list[ast.expr]) -> FrameOperation | None:
        translate = self._translator.translate_expression
        if len(arguments) == 1 and isinstance(arguments[0], ast.List) and method == "select":
            arguments = arguments[0].elts
        strings = [
            ColumnItem(argument.value, None, argument)
            for argument in arguments
            if isinstance(argument, ast.Constant) and isinstance(argument.value, str)
        ]
        has_only_strings = len(strings) == len(arguments)
        match method, arguments:
            case "withColumn", [ast.Constant(str(name)), value]:
                return FrameOperation("add", [ColumnItem(translate(value), name, value)])
            case "withColumnRenamed", [ast.Constant(str(old_name)) as node, ast.Constant(str(new_name))]:
                return FrameOperation("rename", [ColumnItem(old_name, new_name, node)])
            case "filter" | "where", [condition]:
                return FrameOperation("filter", strings or [ColumnItem(translate(condition), None, condition)])
            case "drop", _ if has_only_strings:
                return FrameOperation("drop", strings)
            case "selectExpr", _ if has_only_strings:
                return FrameOperation("select", strings)
            case "select", _:
                items = [self._translate_select_item(argument) for argument in arguments]
                # An unnamed expression that was not translated can be a list of columns, or a generator.
                is_known = all(item.name or UNKNOWN_FUNCTION not in item.sql for item in items)
                return FrameOperation("select", items) if is_known else None
            case _:
                return None

    def _translate_select_item(self, node: ast.expr) -> ColumnItem:
        match node:
            case ast.Call(ast.Attribute(column, "alias"), [ast.Constant(str(name))]):
                return ColumnItem(self._translator.translate_expression(column), name, column)
            case _:
                return ColumnItem(self._translator.translate_column_or_name(node), None, node)


FunctionLookup = Callable[[str, str], UserFunction | None]
"""Has the parameters and the result of `find_user_function`."""


@lru_cache(maxsize=1024)
def find_user_function(module_text: str, name: str) -> UserFunction | None:
    """Return the top-level function `name`, unless a decorator or another binding can replace it."""
    module = _parse_module(module_text)
    definitions = [node for node in module.body if isinstance(node, ast.FunctionDef) and node.name == name]
    if len(definitions) != 1 or definitions[0].decorator_list:
        return None
    # Walking the tree is slow, and needless if the text has the name only once.
    is_unique = module_text.isascii() and module_text.count(name) == 1
    if not is_unique and _count_bindings(module_text)[name] > 1:
        return None
    return UserFunction(definitions[0], module)


def extract_user_function(module_text: str, name: str) -> str:
    """Return a shorter module for which `find_user_function` gives an equal result, with the same line numbers."""
    function = find_user_function(module_text, name)
    if function is None:
        return ""
    definition = function.definition
    lines = module_text.split("\n")[definition.lineno - 1 : definition.end_lineno]
    if lines[-1].endswith("\\") or "\r" in module_text:
        return module_text
    imports = [node for node in _parse_module(module_text).body if isinstance(node, ast.Import | ast.ImportFrom)]
    return "\n" * (definition.lineno - 1) + "\n".join([*lines, *map(ast.unparse, imports)])


@lru_cache(maxsize=64)
def _parse_module(module_text: str) -> ast.Module:
    return ast.parse(module_text)


@lru_cache(maxsize=64)
def _count_bindings(module_text: str) -> Counter[str]:
    """Count the function definitions and assignments of each name, in any scope."""
    counts: Counter[str] = Counter()
    for node in ast.walk(_parse_module(module_text)):
        if isinstance(node, ast.FunctionDef):
            counts[node.name] += 1
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            counts[node.id] += 1
    return counts

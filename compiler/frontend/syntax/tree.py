"""The YAML tree: mappings and lists, each with a side table of the source positions of its entries.

Trees are shared between flowgroups, so callers modify only a copy.
"""

import re
from collections.abc import Callable, Iterable
from typing import Any, Self, TypeAlias, TypeVar, cast, overload

from ....ir.origin import Span
from ....ir.values import SecretInterpolation

YamlValue: TypeAlias = "str | SecretInterpolation | YamlMap | YamlList | None"
"""A node of the tree. Booleans and numbers are `UnquotedScalar` strings until they are decoded."""
Mark: TypeAlias = tuple[str, str | None, int, int, int, int, str, int, int, int, int] | Span
"""The position of an entry: its file, its key or `None`, the key's range, its scalar or `""`, and the value's range.

A range is a zero-based start line, start column, end line and end column. A mark is converted to a `Span` on demand.
"""
StringRewriter: TypeAlias = "Callable[[str, YamlMap | YamlList, str | int], YamlValue]"
"""Takes a string, its parent node and its key or index, and returns the replacement."""

BOOLEAN_LITERALS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
DECIMAL_NUMBER = re.compile(r"-?[0-9]{1,99}(\.[0-9]+)?")
INTEGER_PATTERN = re.compile(r"0|-?[1-9][0-9]{0,99}")


class UnquotedScalar(str):
    """An unquoted scalar that YAML reads as a boolean or number. It stays a string where a string is expected."""

    __slots__ = ()

    @property
    def value(self) -> bool | int | float | str:
        """The parsed value. A number that does not round-trip, such as `010`, stays a string."""
        if INTEGER_PATTERN.fullmatch(self):
            return int(self)
        if re.fullmatch(r"-?\d+\.\d+", self) and repr(float(self)) == self:
            return float(self)
        return BOOLEAN_LITERALS.get(self.lower(), str(self))


class Number(UnquotedScalar):
    """The value of a parameter of `type: number`. It decodes to a number even if written as `0.20` or `010`."""

    __slots__ = ()

    @property
    def value(self) -> int | float:
        return float(self) if "." in self else int(self)


class TypedReference(str):
    """The value of a number or boolean parameter that is written with tokens, such as `${rate}`."""

    scalar: UnquotedScalar
    """The value after substitution, which replaces a lone `%{name}`."""


class ErrorPlaceholder(str):
    """A string whose error has been reported. Later passes report no further diagnostics for it."""

    __slots__ = ()


class YamlMap(dict[str, YamlValue]):
    __slots__ = ("marks", "start")
    marks: dict[str, Mark]
    start: Mark

    def copy(self) -> Self:
        duplicate = type(self)(self)
        duplicate.marks = self.marks
        duplicate.start = self.start
        return duplicate

    def set_entry(self, key: str, value: YamlValue, mark: Mark) -> None:
        self[key] = value
        self.marks = {**self.marks, key: mark}

    def copy_entry(self, key: str, other: "YamlMap", other_key: str | None = None) -> None:
        """Set `key` to the entry `other_key` (default: `key`) of `other`, preserving its source position."""
        self.set_entry(key, other[other_key or key], other.marks[other_key or key])

    def get_map(self, key: str) -> "YamlMap":
        """Return the mapping under `key`, or an empty mapping if the value is absent or has another type."""
        value = self.get(key)
        return value if isinstance(value, YamlMap) else create_map(self.marks.get(key, self.start))

    def get_list(self, key: str) -> "YamlList":
        """Return the list under `key`, or an empty list if the value is absent or has another type."""
        value = self.get(key)
        return value if isinstance(value, YamlList) else create_list(self.marks.get(key, self.start), [])

    def get_string(self, key: str) -> str:
        """Return the string under `key`, or an empty string if the value is absent or has another type."""
        value = self.get(key)
        return value if isinstance(value, str) else ""


class YamlList(list[YamlValue]):
    __slots__ = ("marks", "start")
    marks: list[Mark]
    start: Mark

    def copy(self) -> Self:
        duplicate = type(self)(self)
        duplicate.marks = self.marks
        duplicate.start = self.start
        return duplicate


Tree = YamlMap | YamlList
TreeT = TypeVar("TreeT", bound=Tree)


def create_map(start: Mark) -> YamlMap:
    node = YamlMap()
    node.marks = {}
    node.start = start
    return node


def create_list(start: Mark, entries: Iterable[tuple[YamlValue, Mark]]) -> YamlList:
    node = YamlList()
    node.marks = []
    node.start = start
    for value, mark in entries:
        node.append(value)
        node.marks.append(mark)
    return node


def list_entries(node: YamlValue) -> list[tuple[YamlValue, Mark]]:
    """Return the items of `node` with their marks, or an empty list if `node` is not a list."""
    return list(zip(node, node.marks, strict=True)) if isinstance(node, YamlList) else []


@overload
def attach_marks(data: dict[Any, Any], mark: Mark) -> YamlMap: ...  # pyright: ignore[reportOverlappingOverload]
@overload
def attach_marks(data: list[Any] | tuple[object, ...], mark: Mark) -> YamlList: ...
@overload
def attach_marks(data: object, mark: Mark) -> YamlValue: ...
def attach_marks(data: object, mark: Mark) -> YamlValue:
    """Convert built-in `data` to a tree in which every entry has the position `mark`."""
    if isinstance(data, dict):
        node = create_map(mark)
        for key, value in cast("dict[object, object]", data).items():
            node[str(key)] = attach_marks(value, mark)
        node.marks = dict.fromkeys(node, mark)
        return node
    if isinstance(data, list | tuple):
        return create_list(mark, [(attach_marks(item, mark), mark) for item in cast("list[object]", data)])
    return data if data is None or isinstance(data, str) else UnquotedScalar(data)


@overload
def to_builtin_data(node: YamlMap) -> dict[str, Any]: ...
@overload
def to_builtin_data(node: YamlList) -> list[Any]: ...
@overload
def to_builtin_data(node: object) -> object: ...
def to_builtin_data(node: object) -> object:
    """Convert `node` to built-in dictionaries, lists and scalars."""
    if isinstance(node, dict):
        return {key: to_builtin_data(value) for key, value in cast("dict[str, object]", node).items()}
    if isinstance(node, list):
        return [to_builtin_data(item) for item in cast("list[object]", node)]
    return node.value if isinstance(node, UnquotedScalar) else node


def format_value(value: object) -> str:
    """Format a variable or parameter for interpolation: as in the source, but with `True` and `False` capitalized."""
    if type(value) is UnquotedScalar and value.lower() in ("true", "false"):
        return value.capitalize()
    if isinstance(value, str):
        return str(value)
    return str(to_builtin_data(value))


def get_mark(node: Tree, *path: str | int) -> Mark:
    """Return the mark of the deepest entry of `node` that exists on `path`."""
    mark = node.start
    current_node: YamlValue = node
    for key in path:
        if isinstance(current_node, YamlMap) and isinstance(key, str) and key in current_node.marks:
            mark = current_node.marks[key]
            current_node = current_node.get(key)
        elif isinstance(current_node, YamlList) and isinstance(key, int) and key < len(current_node):
            mark = current_node.marks[key]
            current_node = current_node[key]
        else:
            break
    return mark


def get_value_span(node: Tree, *path: str | int) -> Span:
    return convert_mark_to_span(get_mark(node, *path))


def get_key_span(node: Tree, *path: str | int) -> Span:
    return convert_mark_to_span(get_mark(node, *path), on_key=True)


def convert_mark_to_span(mark: Mark, on_key: bool = False) -> Span:
    """Return the span of a scalar value. With `on_key`, and for a mapping or list, return that of its key."""
    if isinstance(mark, Span):
        return mark
    key = mark[1]
    text = mark[6]
    if key is not None and (on_key or not text):
        return Span(mark[0], mark[2] + 1, mark[3] + 1, mark[4] + 1, mark[5] + 1, key)
    return Span(mark[0], mark[7] + 1, mark[8] + 1, mark[9] + 1, mark[10] + 1, text)


def rewrite_strings(node: TreeT, rewrite: StringRewriter) -> TreeT:
    """Apply `rewrite` to each key and string of `node` that may contain a token. Unchanged subtrees are shared."""
    result = node
    for key, value in node.items() if isinstance(node, YamlMap) else enumerate(node):
        if type(value) is str:
            if "{" not in value and "<" not in value:
                continue
            new_value = rewrite(value, node, key)
        elif type(value) is YamlMap or type(value) is YamlList:
            new_value = rewrite_strings(value, rewrite)
        else:
            continue
        if new_value is not value:
            if result is node:
                result = node.copy()
            result[key] = new_value  # pyright: ignore[reportArgumentType, reportCallIssue]
    if isinstance(result, YamlMap):
        joined_keys = "".join(result)
        if "{" in joined_keys or "<" in joined_keys:
            return cast(TreeT, _rewrite_keys(result, rewrite))
    return result  # pyright: ignore[reportReturnType]


def _rewrite_keys(node: YamlMap, rewrite: StringRewriter) -> YamlMap:
    result = create_map(node.start)
    for key, value in node.items():
        new_key = str(rewrite(key, attach_marks([key], get_key_span(node, key)), 0))
        result[new_key] = value
        result.marks[new_key] = node.marks[key]
    return result


def merge_recursively(base: YamlMap, overrides: YamlMap) -> YamlMap:
    """Merge mappings at every depth. Any other value in `overrides` replaces that in `base`."""
    result = base.copy()
    result.marks = base.marks | overrides.marks
    for key, value in overrides.items():
        base_value = base.get(key)
        if type(value) is YamlMap and type(base_value) is YamlMap:
            result[key] = merge_recursively(base_value, value)
        else:
            result[key] = value
    return result


def merge_top_level(base: YamlMap, overrides: YamlMap) -> YamlMap:
    """Return `base` with each top-level value replaced by that in `overrides`."""
    result = base.copy()
    result.update(overrides)
    result.marks = base.marks | overrides.marks
    return result

"""The built-in functions.

data/spark_functions.json is generated from Spark. data/databricks_functions.json is written by hand, and has the
functions and argument counts that only Databricks has. A name there that ends in `*` is a prefix.
"""

from functools import cache
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ..coercion import load_data_file


class Overload(Struct, frozen=True):
    parameters: tuple[str | None, ...]
    """The space-separated type kinds that each parameter accepts. None if it is not checked."""
    result: str | None = None
    result_argument: int | None = None
    """The index of the one argument that determines the result type."""
    result_by_kind: dict[str, str] = {}
    """A type, or `$same`, `$array` or `$element` of that argument's type."""


class Function(Struct, frozen=True):
    kind: Literal["scalar", "aggregate", "window", "generator", "table"] = "scalar"
    counts: tuple[int, ...] = ()
    """The valid argument counts. Empty if they are unknown."""
    variadic: bool = False
    deterministic: bool = True
    result: str | None = None
    """The result type of a call that no overload covers."""
    overloads: tuple[Overload, ...] = ()
    legacy_overloads: tuple[Overload, ...] = ()
    """The overloads without ANSI mode, if they differ."""

    def accepts_count(self, count: int) -> bool:
        return not self.counts or count in self.counts or (self.variadic and count > self.counts[0])

    def find_overload(self, count: int, ansi: bool) -> Overload | None:
        overloads = self.overloads if ansi else (self.legacy_overloads or self.overloads)
        if self.variadic and overloads:
            count = min(count, len(overloads[-1].parameters))
        for overload in overloads:
            if len(overload.parameters) == count:
                return overload
        return None


@cache
def load_functions() -> dict[str, Function]:
    functions = load_data_file("spark_functions.json", dict[str, Function])
    for name, addition in load_data_file("databricks_functions.json", dict[str, Function]).items():
        existing = functions.get(name)
        if existing:
            counts = tuple(sorted({*existing.counts, *addition.counts}))
            functions[name] = replace(existing, counts=counts, result=addition.result)
        else:
            functions[name] = addition
    return functions


def find_function(name: str) -> Function | None:
    """`name` is lower case."""
    functions = load_functions()
    if name in functions:
        return functions[name]
    return next(
        (function for key, function in functions.items() if key.endswith("*") and name.startswith(key[:-1])), None
    )


def list_function_names() -> list[str]:
    return [name for name in load_functions() if not name.endswith("*")]

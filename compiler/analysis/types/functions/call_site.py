"""The view of a function call that a type rule gets."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from msgspec import Struct

from .....ir.data_types import UNKNOWN_TYPE, ArrayType, DataType, MapType
from ..checks import unify_types
from ..context import Context, describe_type
from ..dialect.nodes import Name
from ..values import Value


class CallSite(Struct, frozen=True):
    function: Name
    arguments: Sequence[Value]
    context: Context

    @property
    def ansi(self) -> bool:
        return self.context.options.ansi

    def get_type(self, index: int) -> DataType:
        return self.arguments[index].data_type if index < len(self.arguments) else UNKNOWN_TYPE

    def get_constant(self, index: int) -> str | int | None:
        return self.arguments[index].constant if index < len(self.arguments) else None

    def get_element_type(self, index: int) -> DataType:
        data_type = self.get_type(index)
        return data_type.element_type if isinstance(data_type, ArrayType) else UNKNOWN_TYPE

    def get_map_type(self, index: int) -> MapType:
        data_type = self.get_type(index)
        return data_type if isinstance(data_type, MapType) else MapType(UNKNOWN_TYPE, UNKNOWN_TYPE)

    def unify_arguments(self, arguments: Sequence[Value], operator: str = "common") -> DataType:
        return unify_types(arguments, f"The arguments of `{self.function.text}`", self.context, operator)

    def report_argument(self, index: int, expected: str) -> None:
        argument = self.arguments[index]
        message = f"Argument {index + 1} of `{self.function.text}` must be {expected}; got "
        self.context.report_error("type_mismatch", argument.span, message + describe_type(argument.data_type))

    def report_count(self, expected: str) -> None:
        message = f"`{self.function.text}` takes {expected}; got {len(self.arguments)}"
        self.context.report_error("argument_count", self.function.span, message)


TypeRule: TypeAlias = Callable[[CallSite], DataType | None]
"""Returns the result type, or None to use the generated signature."""

"""The resolver's intermediate results: resolved expressions, columns and relations."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, TypeAlias

from msgspec import Struct

from ....ir.data_types import DataType, StructField
from .results import Passthrough, SourceColumn, TextSpan

Sources: TypeAlias = frozenset[SourceColumn]
NO_SOURCES: Sources = frozenset()

Role: TypeAlias = Literal["scalar", "aggregate", "window", "generator", "opaque"]
"""`opaque` is a subquery or a function that may be an aggregate, so grouping rules do not apply to its operands."""


class Column(Struct, eq=False):
    """A column of a relation. Two references are to the same column if they resolve to the same object."""

    name: str
    data_type: DataType
    direct_sources: Sources = NO_SOURCES
    indirect_sources: Sources = NO_SOURCES
    origin: SourceColumn | None = None
    definition: TextSpan | None = None
    span: TextSpan | None = None
    is_name_generated: bool = False
    qualifier: tuple[str, ...] = ()
    """The relation that last named the column."""
    derivation: "tuple[Value | Column | SourceColumn | str, ...]" = ()
    """What determines the column's values: expressions, other columns and labels. Empty if it is not tracked.

    A `SourceColumn` with an empty relation can belong to any relation whose columns are not all known.
    """


class Rows(Struct):
    columns: list[Column] = []
    is_complete: bool = True
    passthroughs: tuple[Passthrough, ...] = ()
    indirect_sources: Sources = NO_SOURCES
    is_streaming: bool = False
    has_watermark: bool = False


class TrackedLiteral(Struct, eq=False):
    """A literal that records how it is read. Queries that differ only in unread literals share one analysis."""

    span: TextSpan
    _value: str | int | None
    is_value_read: bool = False
    is_digit_count_read: bool = False

    def read_value(self) -> str | int | None:
        self.is_value_read = True
        return self._value

    def read_digit_count(self) -> int | None:
        """Return None if the literal is not an integer."""
        if not isinstance(self._value, int):
            return None
        self.is_digit_count_read = True
        return len(str(abs(self._value)))


class Value(Struct, eq=False):
    """A resolved expression."""

    data_type: DataType
    span: TextSpan
    key: int
    """Equal for expressions with the same structure."""
    operands: Sequence["Value"] = ()
    role: Role = "scalar"
    has_aggregate: bool = False
    has_window: bool = False
    is_cast: bool = False
    label: str = ""
    """The lower-case function name of a call."""
    name: str | None = None
    """The output name if the expression has no alias. None if Spark generates one."""
    field_name: str | None = None
    """The name that the expression has as an argument of `struct`."""
    literal: TrackedLiteral | None = None
    column: Column | None = None
    """Set for a column reference, and for a subquery."""
    is_local: bool = False
    """Whether `column` is certain to belong to the FROM clause of the enclosing SELECT."""
    control_operands: Sequence["Value"] = ()
    """The window keys and the FILTER condition."""
    generated_fields: Sequence[StructField] | None = None
    """The columns of a generator or a subquery. None if they are unknown."""

    @property
    def constant(self) -> str | int | None:
        """The value of a string or integer literal."""
        return self.literal.read_value() if self.literal else None


def walk_values(roots: Iterable[Value]) -> Iterator[Value]:
    stack = list(roots)
    while stack:
        value = stack.pop()
        yield value
        stack.extend(value.operands)
        stack.extend(value.control_operands)


def merge_sources(groups: Iterable[Sources]) -> Sources:
    """Return the union of `groups`. A single non-empty set is shared, not copied."""
    non_empty = {id(group): group for group in groups if group}
    if len(non_empty) == 1:
        return non_empty.popitem()[1]
    return NO_SOURCES.union(*non_empty.values())


def collect_all_sources(values: Iterable[Value]) -> Sources:
    columns = [value.column for value in walk_values(values) if value.column]
    return merge_sources(group for column in columns for group in (column.direct_sources, column.indirect_sources))


def create_column(name: str, data_type: DataType, values: Iterable[Value], span: TextSpan | None) -> Column:
    """Create a column that is computed from `values` and defined at `span`."""
    direct: list[Sources] = []
    indirect: list[Sources] = []
    stack = list(values)
    derivation = (name.lower(), *stack)
    while stack:
        value = stack.pop()
        stack.extend(value.operands)
        if value.column:
            direct.append(value.column.direct_sources)
            indirect.append(value.column.indirect_sources)
        if value.control_operands:
            indirect.append(collect_all_sources(value.control_operands))
    column = Column(name, data_type, merge_sources(direct), merge_sources(indirect), definition=span, span=span)
    column.derivation = derivation
    return column


def exclude_from_passthroughs(passthroughs: Iterable[Passthrough], names: Iterable[str]) -> tuple[Passthrough, ...]:
    excluded = frozenset(name.lower() for name in names)
    return tuple(
        Passthrough(passthrough.relation, passthrough.excluded_columns | excluded) for passthrough in passthroughs
    )

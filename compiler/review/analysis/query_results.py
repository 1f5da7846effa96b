"""The results of a review's SQL analysis, as plain data that can be cached."""

from ....ir.values import Node


class QuerySummary(Node, frozen=True):
    """The clauses of a query that a review compares, as tuples of normalized SQL."""

    operators: tuple[str, ...]
    """Joins, aggregations, deduplication, set operations and watermarks."""
    is_stateful: bool
    """Whether the checkpoint stores input values, which fixes their types too."""
    has_join: bool = False
    projections: tuple[str, ...] = ()
    """Not normalized, because that is slow for a wide table and only a stateful query needs it."""
    table_functions: tuple[str, ...] = ()
    """Calls such as `read_files`."""
    row_filters: tuple[str, ...] = ()
    """The clauses that can remove rows."""
    conditions: tuple[str, ...] = ()
    """The `WHERE` conditions that hold for every output row."""
    read_options: tuple[tuple[str, str], ...] = ()
    """The keys and values of `WITH (key = value)` on its tables."""
    nondeterministic_functions: tuple[str, ...] = ()


class InputTable(Node, frozen=True, array_like=True):
    key: str
    """The key of the name that the query uses."""
    columns: tuple[tuple[str, str], ...]
    """Names and types. A type that is not known is empty."""
    is_complete: bool


class DerivationRequest(Node, frozen=True, array_like=True):
    sql: str
    tables: tuple[InputTable, ...]


TableId = int | str
"""An index in `DerivationRequest.tables`, or the key of another table."""


class TableColumn(Node, frozen=True, array_like=True, tag=True):
    table: TableId | None
    """None if the column can belong to any table whose schema is incomplete."""
    name: str


class Expression(Node, frozen=True, array_like=True, tag=True):
    template: str
    """Normalized SQL. Each reference is replaced with the name of its column, so it has no table alias."""
    inputs: list[int]
    """Indexes in `QueryDerivation.columns`."""
    is_literal: bool
    has_wildcard_argument: bool


Operand = int | TableColumn | Expression
"""An integer is an index in `QueryDerivation.columns`."""


class ColumnDerivation(Node, frozen=True, array_like=True):
    operations: list[str]
    """Empty if the column is any one of `operands`."""
    operands: list[Operand]
    type: str
    """Empty if it is not known."""


class QueryDerivation(Node, frozen=True, array_like=True):
    """How a query derives its columns from those of its tables."""

    columns: list[ColumnDerivation]
    """The intermediate and output columns. Each refers only to earlier ones."""
    unlisted_origins: frozenset[int]
    """The indexes of the `columns` that stand for columns whose names are not known, as a table function has."""
    outputs: list[tuple[str, int]]
    """The name and index of each listed output column."""
    is_complete: bool
    passthroughs: list[tuple[TableId, frozenset[str]]]
    """The tables whose unlisted columns reach the output, and the names that are excluded."""

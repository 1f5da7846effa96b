"""Summarizes the difference between two versions of a table."""

from collections import Counter
from collections.abc import Callable, Collection
from decimal import Decimal, localcontext

from .results import ColumnTotal, QueryResult, TableDifference
from .rows import format_json, format_quoted_value, normalize_value

MAX_EXAMPLE_ROWS = 6
NUMERIC_TYPES = ("tinyint", "smallint", "int", "bigint", "float", "double", "decimal")
TOTAL_PRECISION = 60
EMPTY_RESULT = QueryResult([], [])
Cell = Decimal | str
"""A number, which equals the same number at another scale, or the text of any other value."""


def list_column_values(result: QueryResult) -> dict[str, list[object]]:
    """Return the normalized values of each column of `result`, by lower-case name."""
    return {
        column.name.lower(): [normalize_value(row[index], column.json_type) for row in result.rows]
        for index, column in enumerate(result.columns)
    }


def find_unstable_columns(first: QueryResult, second: QueryResult) -> set[str]:
    """Return the lower-case names of the columns whose values differ between two computations of the same table."""
    second_values = list_column_values(second)
    return {
        name
        for name, values in list_column_values(first).items()
        if Counter(map(format_json, values)) != Counter(map(format_json, second_values.get(name, [])))
    }


def compare_tables(
    name: str,
    old: QueryResult | None,
    new: QueryResult | None,
    ignored_columns: Collection[str],
    hidden_columns: Collection[str],
    redact: Callable[[str], str],
) -> TableDifference:
    """Compare `old` and `new`, of which one is `None` if the table was added or removed.

    `ignored_columns` are not compared. `hidden_columns` are compared, but none of their values is returned.
    """
    old_values = list_column_values(old or EMPTY_RESULT)
    new_values = list_column_values(new or EMPTY_RESULT)
    all_columns = [column for column in new_values | old_values if column not in ignored_columns]
    compared_columns = all_columns
    if old and new:
        compared_columns = [column for column in all_columns if column in old_values and column in new_values]
    old_rows = _count_rows(old, old_values, compared_columns)
    new_rows = _count_rows(new, new_values, compared_columns)
    removed_rows = old_rows - new_rows
    added_rows = new_rows - old_rows

    visible_indexes = [index for index, column in enumerate(compared_columns) if column not in hidden_columns]
    examples: list[list[str]] = []
    for sign, rows in (("-", removed_rows), ("+", added_rows)):
        examples += [[sign, *(_format_cell(row[index]) for index in visible_indexes)] for row in rows]
    examples.sort(key=lambda row: row[1:])
    if not visible_indexes:
        examples = []

    totals: list[ColumnTotal] = []
    for column in all_columns:
        total = ColumnTotal(column, _sum_column(old, old_values, column), _sum_column(new, new_values, column))
        if column not in hidden_columns and total.old_total != total.new_total:
            totals.append(total)
    return TableDifference(
        name=name,
        old_row_count=len(old.rows) if old else None,
        new_row_count=len(new.rows) if new else None,
        removed_row_count=removed_rows.total(),
        added_row_count=added_rows.total(),
        removed_columns=[column for column in old_values if new and column not in new_values],
        added_columns=[column for column in new_values if old and column not in old_values],
        hidden_columns=[column for column in all_columns if column in hidden_columns],
        totals=totals,
        example_columns=[compared_columns[index] for index in visible_indexes],
        example_rows=[[redact(cell) for cell in row] for row in examples[:MAX_EXAMPLE_ROWS]],
    )


def _count_rows(
    result: QueryResult | None, values: dict[str, list[object]], columns: list[str]
) -> Counter[tuple[Cell, ...]]:
    if result is None:
        return Counter()
    return Counter(
        tuple(_create_cell(values[column][index]) for column in columns) for index in range(len(result.rows))
    )


def _create_cell(value: object) -> Cell:
    if isinstance(value, int) and not isinstance(value, bool):
        return Decimal(value)
    if isinstance(value, Decimal) and value.is_finite():
        return value
    return format_quoted_value(value)


def _format_cell(cell: Cell) -> str:
    return cell if isinstance(cell, str) else format_quoted_value(cell)


def _sum_column(result: QueryResult | None, values: dict[str, list[object]], name: str) -> Decimal | None:
    """Return the sum of the finite values of the column `name`, or `None` if it is absent or not numeric."""
    types = {column.name.lower(): column.type_name for column in (result or EMPTY_RESULT).columns}
    if types.get(name, "").partition("(")[0] not in NUMERIC_TYPES:
        return None
    numbers = [Decimal(value) for value in values[name] if isinstance(value, int | Decimal)]
    with localcontext(prec=TOTAL_PRECISION):
        return sum((number for number in numbers if number.is_finite()), Decimal(0))

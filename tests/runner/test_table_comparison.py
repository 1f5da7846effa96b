"""The comparison of two versions of a table, which needs no Spark."""

from decimal import Decimal

from lhpc.runner.results import QueryResult, ResultColumn
from lhpc.runner.table_comparison import compare_tables


def create_result(type_name, values):
    return QueryResult([ResultColumn("amount", type_name, type_name)], [[Decimal(value)] for value in values])


def test_widening_a_decimal_reports_only_the_rows_whose_value_changed():
    old = create_result("decimal(6,2)", ["1.50", "2.00"])
    new = create_result("decimal(10,4)", ["1.5000", "2.5000"])
    difference = compare_tables("t", old, new, (), (), str)
    assert (difference.removed_row_count, difference.added_row_count) == (1, 1)
    assert difference.example_rows == [["-", "2.00"], ["+", "2.5000"]]

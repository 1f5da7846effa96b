"""Analysis is linear in the size of a query. The measure is the number of function calls, not time."""

import sys

import pytest
from lhpc.compiler.analysis.types.analyzer import analyze_query
from lhpc.compiler.analysis.types.parsing import PARSE_CACHE
from lhpc.compiler.analysis.types.results import InputColumn, RelationSchema
from lhpc.compiler.driver.compilation import pause_garbage_collection
from lhpc.ir.data_types import INT


def repeat_template(template, count, separator=", "):
    return separator.join(template.format(index=index, next=index + 1) for index in range(count))


SHAPES = {
    "ctes": lambda count: (
        "WITH t0 AS (SELECT c0, c1 FROM t), "
        + repeat_template("t{next} AS (SELECT c0 + c1 AS c0, c1 FROM t{index} WHERE c1 > 0)", count)
        + f" SELECT * FROM t{count}"
    ),
    "columns": lambda count: f"SELECT {repeat_template('abs(c{index}) AS d{index}', count)} FROM t",
    "grouping keys": lambda count: "SELECT {0} FROM t GROUP BY {0}".format(repeat_template("c{index}", count)),
    "struct fields": lambda count: f"SELECT {repeat_template('s.c{index}', count)} FROM (SELECT struct(*) AS s FROM t)",
    "unions": lambda count: repeat_template("SELECT {index} AS c", count, " UNION ALL "),
    "conjunctions": lambda count: f"SELECT c0 FROM t WHERE {repeat_template('c{index} > 0', count, ' AND ')}",
    "sums": lambda count: f"SELECT {repeat_template('c{index}', count, ' + ')} AS total FROM t",
    "joins": lambda count: "SELECT t.c0 FROM t " + repeat_template("JOIN (SELECT 1 AS k) t{index}", count, " "),
}


def analyze_shape(shape, count):
    schema = RelationSchema(tuple(InputColumn(f"c{index}", INT) for index in range(count)))
    analysis = analyze_query(SHAPES[shape](count), lambda _: schema)
    assert analysis.errors == ()
    assert analysis.is_fully_checked
    assert analysis.columns[-1].data_type == INT


def count_calls(shape, count):
    """Count the calls of this thread. cProfile would add those of other threads and of earlier tests' finalizers."""
    PARSE_CACHE.clear_entries()
    events = []
    with pause_garbage_collection():
        sys.setprofile(lambda frame, event, argument: events.append(event))
        try:
            analyze_shape(shape, count)
        finally:
            sys.setprofile(None)
    return events.count("call") + events.count("c_call")


@pytest.mark.parametrize("shape", SHAPES)
def test_call_count_is_linear(shape):
    analyze_shape(shape, 100)  # Fills the caches of tokens and types.
    assert count_calls(shape, 100) < 5.5 * count_calls(shape, 20)


@pytest.mark.tools
@pytest.mark.parametrize(("shape", "count"), [("ctes", 500), ("columns", 2000), ("unions", 1200), ("sums", 4000)])
def test_long_chain_is_analyzed_completely(shape, count):
    analyze_shape(shape, count)


@pytest.mark.parametrize("template", ["abs({})", "(SELECT {})", "CASE WHEN true THEN {} END"])
def test_nesting_is_analyzed_below_the_limit_and_rejected_above(template):
    prefix, suffix = template.split("{}")
    assert analyze_query(f"SELECT {prefix * 90}1{suffix * 90}").columns[0].data_type == INT
    (error,) = analyze_query(f"SELECT {prefix * 300}1{suffix * 300}").errors
    assert error.message == "Nesting exceeds the limit of 200 levels"

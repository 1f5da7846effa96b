"""A user's function is analyzed only if nothing in its module can replace it."""

import ast

import pytest
from lhpc.compiler.analysis.python_functions import extract_user_function, find_user_function
from lhpc.compiler.frontend.loaders.module_names import defines_names_at_run_time, find_defined_names

DEFINITION = "def shape(df, spark, parameters):\n    return df\n"
FULL_WIDTH_S = "\N{FULLWIDTH LATIN SMALL LETTER S}"


@pytest.mark.parametrize(
    ("text", "is_found"),
    [
        (DEFINITION, True),
        (DEFINITION + "print(shape)", True),
        (DEFINITION + "shape = None", False),
        (DEFINITION + f"{FULL_WIDTH_S}hape = None", False),
        (DEFINITION + "if True:\n    def shape(): ...", False),
        (DEFINITION * 2, False),
        ("@cache\n" + DEFINITION, False),
        ("if True:\n    def shape(): ...", False),
    ],
)
def test_function_is_found_unless_it_can_be_replaced(text, is_found):
    assert (find_user_function(text, "shape") is not None) == is_found
    assert bool(extract_user_function(text, "shape")) == is_found


@pytest.mark.parametrize(
    "text",
    [
        "from pyspark.sql import functions as F\nx = 1\n\ndef shape(df):\n    return df.select(F.upper('a'))\ny = 2\n",
        'x = """\nimport os as F\n"""; import pyspark.sql.functions as F\ndef shape(df): return df.select(F.abs("a"))',
        "\f\ndef shape(df):\n    return df.drop('a') \\\n  ;\nimport os\n",
    ],
)
def test_extracted_function_has_the_same_positions_and_operations(text):
    expected = find_user_function(text, "shape")
    actual = find_user_function(extract_user_function(text, "shape"), "shape")
    assert ast.dump(actual.definition, include_attributes=True) == ast.dump(
        expected.definition, include_attributes=True
    )
    (actual_operation,) = actual.trace_operations()
    (expected_operation,) = expected.trace_operations()
    assert [item.sql for item in actual_operation.items] == [item.sql for item in expected_operation.items]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("globals()['f'] = 1", True),
        (f"global{FULL_WIDTH_S}()['f'] = 1", True),
        ("import sys\nsys.modules[__name__].f = 1", True),
        ("executor = 1  # of these modules", False),
        (DEFINITION, False),
    ],
)
def test_names_defined_at_run_time_are_detected(text, expected):
    assert defines_names_at_run_time(text, ast.parse(text)) == expected


def test_nested_global_statement_defines_a_name():
    module = ast.parse("def load():\n    try:\n        pass\n    except OSError:\n        global shape\n")
    assert find_defined_names(module) == {"load", "shape"}

"""Expectations, which open-source Spark lacks. A condition that evaluates to NULL counts as a violation."""

import json
from collections.abc import Sequence
from typing import Literal, NamedTuple

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from .errors import ASSERTION_MARKER

ViolationAction = Literal["fail", "drop", "warn"]


class Expectation(NamedTuple):
    name: str
    condition: str
    on_violation: ViolationAction

    def build_predicate(self) -> Column:
        return F.coalesce(F.expr(self.condition), F.lit(False))


class RowAssertion(NamedTuple):
    predicate: Column
    message: str
    dataset: str = ""
    expectation: str = ""


def assert_rows(rows: DataFrame, assertions: Sequence[RowAssertion]) -> DataFrame:
    """Return `rows` with a filter that fails the query at the first row that violates one of `assertions`."""
    if not assertions:
        return rows
    violations: list[Column] = []
    for assertion in assertions:
        fields = {"message": assertion.message, "dataset": assertion.dataset, "expectation": assertion.expectation}
        header = F.lit(ASSERTION_MARKER + json.dumps(fields))
        violations.append(F.when(assertion.predicate, None).otherwise(header))
    violation = F.coalesce(*violations)
    # Spark does not push a filter below a non-deterministic one, where it would hide violating rows.
    non_deterministic_suffix = F.left(F.spark_partition_id().cast("string"), F.lit(0))
    error = F.raise_error(F.concat(violation, F.to_json(F.struct("*")), non_deterministic_suffix))
    return rows.filter(F.when(violation.isNull(), True).otherwise(error.cast("boolean")))


def enforce_fail_expectations(rows: DataFrame, dataset: str, expectations: Sequence[Expectation]) -> DataFrame:
    assertions: list[RowAssertion] = []
    for expectation in expectations:
        if expectation.on_violation == "fail":
            message = f"A row of `{dataset}` violates the expectation `{expectation.name}`"
            assertions.append(RowAssertion(expectation.build_predicate(), message, dataset, expectation.name))
    return assert_rows(rows, assertions)


def apply_drop_expectations(rows: DataFrame, expectations: Sequence[Expectation]) -> DataFrame:
    for expectation in expectations:
        if expectation.on_violation == "drop":
            rows = rows.filter(expectation.build_predicate())
    return rows


def evaluate_expectations(rows: DataFrame, expectations: Sequence[Expectation]) -> DataFrame:
    """Return the column `passed`: for each row, an array with one boolean per expectation."""
    return rows.select(F.array(*(expectation.build_predicate() for expectation in expectations)).alias("passed"))

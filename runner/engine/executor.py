"""Executes the steps of a plan. `run`, `show` and `test` differ only in their table store and their inputs."""

import os
from collections.abc import Callable, Collection, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, cast
from unittest.mock import patch

from pyspark.errors import utils as error_utils
from pyspark.sql import SparkSession

from ...backends.spark.emulator.catalog import Catalog
from ...backends.spark.emulator.errors import LocalRunError, attach_error_context
from ...backends.spark.emulator.evaluator import PipelineEvaluator, override_configuration
from ...backends.spark.emulator.expectations import Expectation
from ...backends.spark.emulator.plan import DEFAULT_CONFIGURATION, PlanOutput, PlanStep, collect_output_tables
from ...backends.spark.emulator.sample_schema import quote_identifier
from .session_monitor import SessionActivity, monitor_session
from .table_store import BaseTableStore

THREAD_COUNT = min(4, os.cpu_count() or 1)


@dataclass
class PlanExecutor:
    catalog: Catalog
    store: BaseTableStore
    modules_directory: Path
    excluded_flows: Collection[tuple[str, str]] = ()
    skipped_tables: Collection[str] = ()
    on_step_started: Callable[[int], None] | None = None
    """Called with the index of a step."""
    on_table_reset: Callable[[PlanOutput], None] | None = None
    on_session_modified: Callable[[PlanOutput], None] | None = None
    """Called before an output is stored, if its query may depend on session state that ends with its step."""
    on_error: Callable[[PlanOutput, LocalRunError], None] | None = None
    """If set, execution continues after an output fails. It must add the output's readers to `skipped_tables`."""
    expectations: dict[str, list[Expectation]] = field(default_factory=dict[str, list[Expectation]])
    """For each executed output of kind `checks`, the expectations in the order of its `passed` array."""

    def execute_plan(self) -> None:
        """Update every output once. Raise `LocalRunError` for the first output, in plan order, that fails."""
        steps = self.catalog.plan["steps"]
        self.catalog.updated_tables = set()
        self.catalog.pending_tables = collect_output_tables(steps)
        for indexes in _group_independent_steps(steps):
            for index in indexes:
                if self.on_step_started:
                    self.on_step_started(index)
            stage = [steps[index] for index in indexes]
            if stage[0]["modifies_session"]:
                self._execute_exclusively(stage[0])
            else:
                self._execute_concurrently(stage)
            self.catalog.updated_tables |= collect_output_tables(stage)
            self.catalog.pending_tables -= collect_output_tables(stage)

    def _create_evaluator(self, pipeline: str) -> PipelineEvaluator:
        return PipelineEvaluator(self.catalog, self.modules_directory, pipeline, self.excluded_flows)

    def _list_outputs(self, step: PlanStep) -> list[PlanOutput]:
        return [output for output in step["outputs"] if output["table"] not in self.skipped_tables]

    def _execute_exclusively(self, step: PlanStep) -> None:
        outputs = self._list_outputs(step)
        if not outputs:
            return
        evaluator = self._create_evaluator(step["pipeline"])
        with monitor_session(self.catalog.spark) as activity, ExitStack() as stack:
            try:
                stack.enter_context(_configure_session(evaluator))
                stack.enter_context(evaluator.load_modules())
            except LocalRunError as error:
                for output in outputs:
                    self._handle_error(output, error)
                return
            for output in outputs:
                self._await_update(output, partial(self._update_output, evaluator, output, activity))

    def _execute_concurrently(self, steps: list[PlanStep]) -> None:
        def update_output(pipeline: str, output: PlanOutput) -> bool:
            evaluator = self._create_evaluator(pipeline)
            with evaluator.load_modules():
                return self._update_output(evaluator, output)

        pool = ThreadPoolExecutor(THREAD_COUNT)
        try:
            updates = [
                (output, pool.submit(update_output, step["pipeline"], output))
                for step in steps
                for output in self._list_outputs(step)
            ]
            for output, future in updates:
                self._await_update(output, future.result)
        finally:
            pool.shutdown(cancel_futures=True)

    def _await_update(self, output: PlanOutput, update: Callable[[], bool]) -> None:
        """Call `update`, which returns whether `output` was reset, and report its outcome."""
        try:
            if update() and self.on_table_reset:
                self.on_table_reset(output)
        except LocalRunError as error:
            self._handle_error(output, error)

    def _handle_error(self, output: PlanOutput, error: LocalRunError) -> None:
        if self.on_error is None:
            raise error
        self.on_error(output, error)

    def _update_output(
        self, evaluator: PipelineEvaluator, output: PlanOutput, activity: SessionActivity | None = None
    ) -> bool:
        if output["kind"] == "checks":
            self.expectations[output["table"]] = evaluator.get_expectations(output["name"])
        with (
            attach_error_context(evaluator.pipeline, output["name"]),
            override_configuration(self.catalog.spark, evaluator.get_spark_conf(output["name"])),
        ):
            rows = evaluator.build_output(output)
            if activity and activity.may_have_modified_session and self.on_session_modified:
                self.on_session_modified(output)
            fingerprint = evaluator.compute_checkpoint_fingerprint(output, rows)
            return self.store.update_table(output["table"], rows, fingerprint)


def _group_independent_steps(steps: list[PlanStep]) -> list[list[int]]:
    """Split the indexes of `steps` into consecutive stages whose steps can run at the same time."""
    stages: list[list[int]] = []
    for index, step in enumerate(steps):
        is_exclusive = index == 0 or step["modifies_session"] or steps[index - 1]["modifies_session"]
        if is_exclusive or step["last_dependency"] >= stages[-1][0]:
            stages.append([])
        stages[-1].append(index)
    return stages


@contextmanager
def _configure_session(evaluator: PipelineEvaluator) -> Generator[None]:
    """Apply the settings of a pipeline, and undo them on exit."""
    spark = evaluator.catalog.spark
    configuration = dict(evaluator.settings["configuration"].items() - DEFAULT_CONFIGURATION.items())
    with attach_error_context(evaluator.pipeline), override_configuration(spark, configuration), ExitStack() as stack:
        if evaluator.has_user_code:
            # Record the call site of each DataFrame operation, so that a run-time error can name its line.
            stack.enter_context(patch.object(error_utils, "_enable_debugging_cache", True))
            stack.enter_context(_restore_session_state(spark))
        yield


@contextmanager
def _restore_session_state(spark: SparkSession) -> Generator[None]:
    """Undo the settings and functions that user code registers, so that other pipelines do not see them."""
    settings: dict[str, str] = cast(Any, spark.conf).getAll
    with monitor_session(spark) as activity:
        try:
            yield
        finally:
            if activity.may_have_modified_session:
                _restore_settings(spark, settings)
            if activity.has_executed_statement:
                _drop_temporary_functions(spark)


def _restore_settings(spark: SparkSession, settings: dict[str, str]) -> None:
    current_settings: dict[str, str] = cast(Any, spark.conf).getAll
    for key in current_settings.keys() - settings.keys():
        spark.conf.unset(key)
    for key, value in settings.items() - current_settings.items():
        spark.conf.set(key, value)


def _drop_temporary_functions(spark: SparkSession) -> None:
    for row in spark.sql("SHOW USER FUNCTIONS").collect():
        if "." not in row[0]:
            spark.sql(f"DROP TEMPORARY FUNCTION IF EXISTS {quote_identifier(row[0])}")

"""Computes datasets without keeping any table: the common part of `show` and `test`."""

import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession

from ...backends.spark.emulator.catalog import Catalog, PathMapping
from ...backends.spark.emulator.errors import LocalRunError, attach_error_context
from ...backends.spark.emulator.plan import ExecutionPlan
from ...backends.spark.emulator.readers import escape_glob
from ...backends.spark.emulator.samples import Sample
from ..results import QueryResult
from .caching_store import CachingStore
from .clock import freeze_clock
from .collection import collect_rows
from .executor import PlanExecutor
from .memory_store import MemoryStore, StorageRequiredError
from .parquet_store import ParquetStore
from .plan_cache import PlanCache
from .table_store import BaseTableStore


@dataclass
class Computation:
    spark: SparkSession
    plan: ExecutionPlan
    modules_directory: Path
    temporary_directory: Path
    paths: PathMapping = field(default_factory=PathMapping)
    excluded_flows: Collection[tuple[str, str]] = ()
    terminal_tables: Collection[str] = ()
    """The physical tables that no step reads."""
    now: datetime | None = None
    run_count: int = 1
    write_inputs: Callable[[int, Path], Mapping[str, Sample]] | None = None
    """In a unit test, writes the inputs of a run (given by its index) under a directory, and returns them."""
    cache: PlanCache | None = None
    """Results of earlier commands. It requires that all inputs are in the samples directory, and a running clock."""

    @property
    def modifies_session(self) -> bool:
        """Whether this computation must not run at the same time as another."""
        return self.now is not None or any(step["modifies_session"] for step in self.plan["steps"])

    def compute_datasets(self, keys: Sequence[str], limit: int | None = None) -> list[QueryResult]:
        """Return the rows of each of `keys` after the last run. Tables stay in memory unless a query needs files."""
        with freeze_clock(self.spark, self.now):
            try:
                if self.cache:
                    return self._compute_with_cache(self.cache, keys, limit)
                store = MemoryStore(self.spark, self._empty_directory_uri)
                return self._compute_with_store(store, self._create_directory(), keys, limit)
            except LocalRunError as error:
                if not _requires_storage(error):
                    raise
            directory = self._create_directory()
            return self._compute_with_store(ParquetStore(self.spark, directory, self.paths), directory, keys, limit)

    @property
    def _empty_directory_uri(self) -> str:
        """The same in every command of a session, because it is part of the plans that the cache compares."""
        return escape_glob(self.paths.get_uri(self.temporary_directory.parent / "empty"))

    def _compute_with_cache(self, cache: PlanCache, keys: Sequence[str], limit: int | None) -> list[QueryResult]:
        """Compute `keys` without the clock, so that more tables can be cached. If that fails, use the clock."""

        def create_store(disables_clock: bool) -> CachingStore:
            return CachingStore(cached_session, self._empty_directory_uri, self.terminal_tables, disables_clock)

        with cache.attach_session(self.spark, Path(self.plan["samples_directory"])) as cached_session:
            if cache.clock_dependent_keys.isdisjoint(keys):
                store = create_store(disables_clock=True)
                try:
                    return self._compute_with_store(store, self._create_directory(), keys, limit)
                except LocalRunError as error:
                    is_analysis_error = isinstance(error.__cause__, AnalysisException)
                    if is_analysis_error or _requires_storage(error) or not store.has_disabled_clock:
                        raise
            results = self._compute_with_store(
                create_store(disables_clock=False), self._create_directory(), keys, limit
            )
        cache.clock_dependent_keys.update(keys)
        return results

    def _create_directory(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.temporary_directory))

    def _compute_with_store(
        self, store: BaseTableStore, directory: Path, keys: Sequence[str], limit: int | None
    ) -> list[QueryResult]:
        catalog = Catalog(self.spark, self.plan, store, self.paths)
        executor = PlanExecutor(catalog, store, self.modules_directory, self.excluded_flows)
        for run_index in range(self.run_count):
            is_last_run = run_index == self.run_count - 1
            executor.skipped_tables = () if is_last_run else self._find_terminal_cdc_tables()
            if is_last_run and isinstance(store, MemoryStore):
                store.lazy_tables = set(self.terminal_tables)
                executor.on_session_modified = store.disable_lazy_evaluation
            if self.write_inputs:
                catalog.test_inputs = self.write_inputs(run_index, directory)
            catalog.snapshot_offset_seconds = run_index if self.now else 0
            executor.execute_plan()

        results: list[QueryResult] = []
        for key in keys:
            with attach_error_context(*self._find_output(key)):
                results.append(collect_rows(catalog.read_dataset(key, is_stream=False), limit))
        return results

    def _find_terminal_cdc_tables(self) -> set[str]:
        """Return the terminal tables that are computed from a change log. Only their last version is needed."""
        tables = self.plan["tables"]
        cdc_tables = {table for key in tables if f"{key}#changes" in tables for table in tables[key]}
        return cdc_tables.intersection(self.terminal_tables)

    def _find_output(self, key: str) -> tuple[str, str]:
        """Return the pipeline that writes the dataset `key`, and its name there."""
        for step in self.plan["steps"]:
            for output in step["outputs"]:
                if output["table"] in self.plan["tables"].get(key, ()):
                    return step["pipeline"], output["name"]
        return "", ""


def _requires_storage(error: LocalRunError) -> bool:
    if isinstance(error, StorageRequiredError):
        return True
    # Only a table that is stored in files has the hidden column `_metadata`.
    cause = error.__cause__
    return isinstance(cause, AnalysisException) and "_metadata" in (cause.getMessageParameters() or {}).get(
        "objectName", ""
    )

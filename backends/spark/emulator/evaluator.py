"""Builds the query of each output of a pipeline from the pipeline's modules."""

import hashlib
import importlib
import json
import sys
from collections.abc import Callable, Collection, Generator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import lru_cache
from pathlib import Path
from types import CodeType
from typing import Any

from pyspark import cloudpickle
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from . import cdc
from .catalog import Catalog
from .declarations import Declarations, FlowDeclaration, TableDeclaration
from .errors import LocalRunError, attach_error_context
from .expectations import Expectation, apply_drop_expectations, enforce_fail_expectations, evaluate_expectations
from .plan import OutputKind, PlanOutput
from .readers import union_by_name
from .session_proxy import DbutilsProxy, SessionProxy, patch_spark_session
from .sql_rewriting import normalize_name
from .streams import find_stream_sources, open_run_stream
from .table_schema import apply_override_schema, apply_table_schema

USER_PACKAGE = "custom_python_functions"


class PipelineEvaluator:
    def __init__(
        self, catalog: Catalog, modules_directory: Path, pipeline: str, excluded_flows: Collection[tuple[str, str]] = ()
    ) -> None:
        """`excluded_flows` holds the (pipeline, flow name) pairs to omit."""
        self.catalog = catalog
        self.directory = modules_directory / pipeline
        self.pipeline = pipeline
        self.settings = catalog.plan["pipelines"][pipeline]
        self.excluded_flows = excluded_flows
        self.declarations = Declarations()
        self.has_user_code = (self.directory / USER_PACKAGE).is_dir()
        self._session = SessionProxy(catalog, self._read_table)
        self._dbutils = DbutilsProxy(catalog)
        self._views: dict[tuple[str, bool | None], DataFrame] = {}

    @contextmanager
    def load_modules(self) -> Generator[None]:
        """Execute the pipeline's modules. Without user code, this changes no global state."""
        with ExitStack() as stack:
            with self._isolate_user_code(), attach_error_context(self.pipeline):
                if self.has_user_code:
                    stack.enter_context(_import_user_package(self.directory))
                for module in self.settings["modules"]:
                    code = _compile_module((self.directory / module).read_bytes(), module)
                    exec(
                        code,
                        {"__name__": module, "dp": self.declarations, "spark": self._session, "dbutils": self._dbutils},
                    )
            yield

    def get_spark_conf(self, name: str) -> dict[str, str]:
        return {key: str(value) for key, value in self.declarations.tables[name].spark_conf.items()}

    def get_expectations(self, name: str) -> list[Expectation]:
        table = self.declarations.tables[name]
        return table.expectations or self.declarations.expectations[self.declarations.views.get(name, table.query)]

    def build_output(self, output: PlanOutput) -> DataFrame:
        """Return the analyzed query of `output`. An analysis error is attributed to the first view that has it."""
        with self._isolate_user_code(), attach_error_context(self.pipeline, output["name"]):
            try:
                rows = self._build_query(output["name"], output["kind"])
                _ = rows.schema
            except Exception:
                self._analyze_views()
                raise
        return rows

    def compute_checkpoint_fingerprint(self, output: PlanOutput, rows: DataFrame) -> str:
        """Return a digest of everything that the checkpoint of the streaming query `rows` depends on."""
        flow_names = sorted(flow.name for flow in self.declarations.tables[output["name"]].flows)
        identities = [source.identity for source in find_stream_sources(rows)]
        expectations = self.get_expectations(output["name"]) if output["kind"] == "checks" else []
        return hashlib.sha256(json.dumps([flow_names, identities, expectations]).encode()).hexdigest()

    def _analyze_views(self) -> None:
        """Analyze the built views in dependency order, and discard them. This is slow, so it only locates errors."""
        views = self._views
        self._views = {}
        for (name, _is_stream), rows in views.items():
            with attach_error_context(self.pipeline, name):
                _ = rows.schema

    def _isolate_user_code(self) -> AbstractContextManager[None]:
        return patch_spark_session(self._session, self._dbutils) if self.has_user_code else nullcontext()

    def _build_query(self, name: str, kind: OutputKind) -> DataFrame:
        if kind == "checks":
            return evaluate_expectations(self._build_unfiltered_rows(name), self.get_expectations(name))
        if name in self.declarations.views:
            return self._build_view(name, None)
        if kind == "rows" and f"{name}#changes" in self.catalog.plan["tables"]:
            return self._apply_change_log(name, self.declarations.tables[name])
        rows = apply_drop_expectations(self._build_unfiltered_rows(name), self.get_expectations(name))
        predicate = self.declarations.tables[name].replace_where
        return self._replace_matching_rows(name, rows, predicate) if predicate else rows

    def _replace_matching_rows(self, name: str, source_rows: DataFrame, predicate: str) -> DataFrame:
        """Return the stored rows of the table `name` that do not match `predicate`, and the `source_rows` that do."""
        is_match = F.expr(predicate).eqNullSafe(True)
        frames = [source_rows.filter(is_match)]
        table = self.catalog.plan["tables"][name][0]
        if self.catalog.store.has_table(table):
            frames.insert(0, self.catalog.store.read_table(table).filter(~is_match))
        return union_by_name(frames)

    def _get_change_log_table(self, name: str) -> str:
        return self.catalog.plan["tables"][f"{name}#changes"][0]

    def _apply_change_log(self, name: str, table: TableDeclaration) -> DataFrame:
        log = self.catalog.store.read_table(self._get_change_log_table(name))
        flow = table.flows[0]
        if flow.replace:
            return cdc.apply_replacements(log, flow.replace)
        assert flow.cdc
        if flow.reads_snapshots:
            log = cdc.convert_snapshots_to_changes(log, flow.cdc.keys)
        return self._apply_schema(
            cdc.apply_changes(log, [table_flow.cdc for table_flow in table.flows if table_flow.cdc]), table
        )

    def _build_unfiltered_rows(self, name: str) -> DataFrame:
        """Return the rows of a view or table before `drop` expectations apply."""
        table = self.declarations.tables[name]
        query: Callable[[], object] | None = self.declarations.views.get(name, table.query)
        if query:
            rows = query()
            if not isinstance(rows, DataFrame):
                message = f"The function returned {type(rows).__name__}; expected a DataFrame"
                raise LocalRunError(message, "Return a DataFrame.")
            return enforce_fail_expectations(self._apply_schema(rows, table), name, self.get_expectations(name))
        # Concurrent flows into one Parquet table would share its commit log and lose rows, so they run as one union.
        frames: list[DataFrame] = []
        for flow in sorted(table.flows, key=lambda flow: flow.name):
            if (self.pipeline, flow.name) in self.excluded_flows:
                continue
            with attach_error_context(self.pipeline, name, flow.name):
                rows = self._build_flow(name, flow)
                frames.append(rows if flow.cdc else self._apply_schema(rows, table))
        return enforce_fail_expectations(union_by_name(frames), name, table.expectations)

    def _apply_schema(self, rows: DataFrame, table: TableDeclaration) -> DataFrame:
        if table.override_schema:
            return apply_override_schema(self.catalog.spark, rows, table.override_schema)
        if table.schema:
            return apply_table_schema(self.catalog.spark, rows, table.schema)
        return rows

    def _read_table(self, name: str, is_stream: bool) -> DataFrame:
        name = normalize_name(name).removeprefix("live.")
        if name not in self.declarations.views:
            return self.catalog.read_dataset(self.settings["dataset_keys"].get(name, name), is_stream)
        rows = self._build_view(name, is_stream)
        checks_mode = self.settings["configuration"].get("pipelines.incompatibleViewCheck.enabled") != "false"
        if checks_mode and bool(find_stream_sources(rows)) != is_stream:
            if is_stream:
                raise LocalRunError(f"`{name}` is a batch view, but is read as a stream", "Set `readMode: batch`.")
            help = "Set `readMode: stream`, or use `stream(...)` in SQL."
            raise LocalRunError(f"`{name}` is a streaming view, but is read in batch mode", help)
        return rows

    def _build_view(self, name: str, is_stream: bool | None) -> DataFrame:
        """Return the rows of a view. A sample replaces the view, and is read in the mode `is_stream`."""
        if (name, is_stream) in self._views:
            return self._views[name, is_stream]
        with attach_error_context(self.pipeline, name):
            sample = self.catalog.find_sample(f"{self.pipeline}/{name}")
            if sample:
                rows = self.catalog.read_sample(sample, bool(is_stream))
                if name in self.declarations.sample_transforms:
                    rows = self.declarations.sample_transforms[name](rows)
            else:
                rows = apply_drop_expectations(self._build_unfiltered_rows(name), self.get_expectations(name))
        self._views[name, is_stream] = rows
        return rows

    def _build_flow(self, target: str, flow: FlowDeclaration) -> DataFrame:
        spark = self.catalog.spark
        if flow.reads_snapshots:
            return open_run_stream(spark, flow.once).crossJoin(self._read_snapshots(target, flow))
        if not isinstance(flow.source, str):
            rows: DataFrame = flow.source()
        elif normalize_name(flow.source) in self.declarations.views:
            rows = self._build_view(normalize_name(flow.source), not flow.once)
        else:
            rows = self._read_table(flow.source, not flow.once)
        if flow.cdc:
            rows = cdc.build_change_log(rows, flow.cdc)
        is_stream = bool(find_stream_sources(rows))
        if flow.once and is_stream:
            raise LocalRunError(f"The `once` flow `{flow.name}` reads a stream", "Read its source in batch mode.")
        if flow.once:
            return open_run_stream(spark, once=True).crossJoin(rows).drop("__run")
        if not is_stream:
            help = "Read its source as a stream, or set `once: true`."
            raise LocalRunError(f"The streaming flow `{flow.name}` reads a batch source", help)
        return rows

    def _read_snapshots(self, target: str, flow: FlowDeclaration) -> DataFrame:
        assert flow.cdc
        if isinstance(flow.source, str):
            offset = F.make_dt_interval(secs=F.lit(self.catalog.snapshot_offset_seconds))
            return cdc.build_snapshot_entry(
                self._read_table(flow.source, False), F.current_timestamp() + offset, flow.cdc
            )
        version: Any = None
        entries: list[DataFrame] = []
        log_table = self._get_change_log_table(target)
        if self.catalog.store.has_table(log_table):
            log = self.catalog.store.read_table(log_table).drop("__run")
            version = log.agg(F.max("__sequence")).collect()[0][0]
            entries.append(self.catalog.spark.createDataFrame([], log.schema))
        while snapshot := flow.source(version):
            rows, next_version = snapshot
            if version is not None and next_version <= version:
                message = f"The snapshot function returned version {next_version} after version {version}"
                raise LocalRunError(message, "Return a higher version, or None if there are no more snapshots.")
            version = next_version
            version_column = F.lit(version).cast("long") if isinstance(version, int) else F.lit(version)
            entries.append(cdc.build_snapshot_entry(rows, version_column, flow.cdc))
        if not entries:
            raise LocalRunError("The snapshot function returned no snapshot", "Add the first sample that it reads.")
        return union_by_name(entries)


@lru_cache(maxsize=1024)
def _compile_module(source: bytes, filename: str) -> CodeType:
    return compile(source, filename, "exec")


@contextmanager
def _import_user_package(directory: Path) -> Generator[None]:
    """Import the copy of the user's package in `directory`, and unload it on exit: each pipeline has its own."""
    sys.path.insert(0, str(directory))
    try:
        cloudpickle.register_pickle_by_value(importlib.import_module(USER_PACKAGE))
        yield
    finally:
        sys.path.remove(str(directory))
        for name in list(sys.modules):
            if name.partition(".")[0] == USER_PACKAGE:
                del sys.modules[name]


@contextmanager
def override_configuration(spark: SparkSession, configuration: Mapping[str, str]) -> Generator[None]:
    """Set `configuration` on the session, and restore the previous values on exit."""
    previous_values: dict[str, str | None] = {}
    try:
        for key, value in configuration.items():
            previous_value = spark.conf.get(key, None)
            spark.conf.set(key, value)
            previous_values[key] = previous_value
        yield
    finally:
        for key, value in previous_values.items():
            if value is None:
                spark.conf.unset(key)
            else:
                spark.conf.set(key, value)

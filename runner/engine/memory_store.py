"""Tables that exist only in one Spark session, for unit tests and previews."""

from pyspark.sql import DataFrame, SparkSession

from ...backends.spark.emulator.errors import LocalRunError
from ...backends.spark.emulator.plan import PlanOutput
from ...backends.spark.emulator.readers import union_by_name
from ...backends.spark.emulator.streams import SerializedPlan, create_data_frame, serialize_plan
from .table_store import BaseTableStore, TableState, reject_duplicate_columns


class StorageRequiredError(LocalRunError):
    """The query needs a checkpoint and files, so the computation must be repeated with a `ParquetStore`."""


class MemoryStore(BaseTableStore):
    def __init__(self, spark: SparkSession, empty_directory_uri: str) -> None:
        super().__init__(spark)
        self.lazy_tables: set[str] = set()
        """Tables that are read exactly once. They remain query plans; the others are computed when written."""
        self._empty_directory_uri = empty_directory_uri
        self._states: dict[str, TableState] = {}
        self._segments: dict[str, DataFrame] = {}

    def load_state(self, table: str) -> TableState | None:
        return self._states.get(table)

    def commit_state(self, table: str, state: TableState) -> None:
        self._states[table] = state

    def write_segment(self, table: str, state: TableState, rows: DataFrame) -> None:
        segment = f"{state.generation}/{len(state.segments)}"
        self._segments[segment] = self.build_segment(table, state, rows)
        state.segments.append(segment)

    def build_segment(self, table: str, state: TableState, rows: DataFrame) -> DataFrame:
        if table not in self.lazy_tables:
            return rows.localCheckpoint()
        # A UDF can be pickled only while its module is loaded.
        return create_data_frame(self.spark, SerializedPlan(serialize_plan(self.spark, rows)))

    def disable_lazy_evaluation(self, output: PlanOutput) -> None:
        self.lazy_tables.discard(output["table"])

    def write_stream(self, table: str, state: TableState, rows: DataFrame) -> None:
        raise StorageRequiredError("A stateful stream requires a checkpoint")

    def read_segments(self, table: str, state: TableState, segments: list[str]) -> DataFrame:
        if not segments:
            return self.spark.createDataFrame([], state.schema)
        return union_by_name([self._segments[segment] for segment in segments])

    def get_stream_path(self, table: str, state: TableState) -> str:
        """Return a glob that matches nothing: Spark analyzes this stream, but never runs it."""
        return f"{self._empty_directory_uri}/*"


class SchemaStore(MemoryStore):
    """Stores each table's schema with no rows, so that queries are analyzed but never executed."""

    def update_table(self, table: str, rows: DataFrame, fingerprint: str) -> bool:
        reject_duplicate_columns(rows.schema)
        self.commit_state(table, TableState(rows.schema.toNullable().json(), fingerprint))
        return False

    def read_segments(self, table: str, state: TableState, segments: list[str]) -> DataFrame:
        # Unlike an empty DataFrame, a scan of no files has the hidden column `_metadata`.
        return self.spark.read.load([], "parquet", state.schema)

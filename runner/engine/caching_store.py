"""In-memory tables that later commands reuse if their plans and inputs are unchanged.

Most ingested tables have a column with the current time, which must never come from an earlier command. With
`disables_clock`, such a column is not stored, and it and every clock function become an expression that raises an
error. Spark prunes unused expressions, so a computation that succeeds does not depend on the clock. One that fails is
repeated without `disables_clock`, and the tables that read the clock are then not cached.
"""

from collections.abc import Collection

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.connect import proto

from ...backends.spark.emulator.errors import LocalRunError
from ...backends.spark.emulator.readers import get_column
from ...backends.spark.emulator.streams import SerializedPlan, create_data_frame, serialize_plan
from .clock import replace_clock
from .memory_store import MemoryStore
from .plan_cache import CachedSession, CachedTable
from .plan_text import PlanText
from .session_monitor import CACHED_VIEW_PREFIX
from .table_store import TableState

DISABLED_CLOCK = "CAST(CAST(hash(raise_error('The clock is disabled')) AS STRING) AS TIMESTAMP)"
"""The optimizer can infer neither the value of this expression nor whether it is NULL."""
CLOCK_TYPES = (T.TimestampType, T.TimestampNTZType, T.DateType)


class CachingStore(MemoryStore):
    def __init__(
        self, session: CachedSession, empty_directory_uri: str, terminal_tables: Collection[str], disables_clock: bool
    ) -> None:
        super().__init__(session.spark, empty_directory_uri)
        self.has_disabled_clock = False
        """Whether the clock was disabled in some table, so that an error may be due to that."""
        self._session = session
        self._terminal_tables = terminal_tables
        self._disables_clock = disables_clock
        self._clock_columns: set[str] = set()

    def build_segment(self, table: str, state: TableState, rows: DataFrame) -> DataFrame:
        relation = serialize_plan(self.spark, rows)
        plan = PlanText(relation)
        key = self._session.compute_key(plan)
        if plan.reads_clock and (plan.suppresses_errors or not self._disables_clock):
            key = None
        # A `try_` function, or user code that collects rows, could catch the error of a disabled clock.
        if self._clock_columns and (plan.suppresses_errors or self._session.activity.has_executed_statement):
            raise LocalRunError(f"The query of `{table}` requires the clock")
        if key is None or table in self._terminal_tables:
            return super().build_segment(table, state, rows)

        self.has_disabled_clock |= plan.reads_clock
        tables = self._session.cache.tables
        if key not in tables:
            tables[key] = self._compute_table(CACHED_VIEW_PREFIX + key, relation, state.schema, plan.reads_clock)
        self._clock_columns |= tables[key].clock_columns
        return self.spark.read.table(f"global_temp.{tables[key].view_name}")

    def _compute_table(
        self, view_name: str, original: proto.Relation, schema: T.StructType, reads_clock: bool
    ) -> CachedTable:
        relation = proto.Relation()
        relation.CopyFrom(original)
        clock_names = set(self._clock_columns)
        if reads_clock:
            clock_names |= replace_clock(relation, DISABLED_CLOCK)
        clock_columns = {
            field.name: F.expr(DISABLED_CLOCK).cast(field.dataType)
            for field in schema.fields
            if field.name in clock_names and isinstance(field.dataType, CLOCK_TYPES)
        }
        rows = create_data_frame(self.spark, SerializedPlan(relation))
        try:
            checkpoint = rows.toDF(*schema.names).drop(*clock_columns).localCheckpoint()
        except AnalysisException:
            if not reads_clock:
                raise
            raise LocalRunError("The query requires a clock function to be constant") from None
        columns = [clock_columns.get(name, get_column(name)).alias(name) for name in schema.names]
        checkpoint.select(*columns).createOrReplaceGlobalTempView(view_name)
        return CachedTable(view_name, frozenset(clock_columns))

"""Table writes. Checkpoints are keyed by flow name, so the flow names of an unchanged project must not change."""

from typing import Literal

from msgspec import field

from .action import Action
from .tables import ManagedTable, MaterializedView, PublishedView, ReplaceWhereTable, StreamingTable, Table
from .values import Name, Names, Node, Parameters, Settings, Text, to_tuple


class Flow(Node, frozen=True):
    name: str
    source: str


class Write(Action, frozen=True, kw_only=True):
    source: Name | tuple[Name, ...] = ()
    """The views or tables to read. Append and sink writes create one flow per source."""
    once: bool = False
    """Whether the flow runs only once, as a backfill."""
    flow_name: Name | dict[str, Name] | None = None
    """An explicit flow name, which identifies the checkpoint. With several sources, a map from source to flow name."""
    flow_depends_on: tuple[Name, ...] = ()
    """Flows of this pipeline that must finish before this write's flows start."""
    flow_spark_conf: Settings = field(default={})
    """Spark settings for the flows of an append, replace or sink write."""
    import_checkpoint: Text = ""
    """The path of a Structured Streaming checkpoint from which a new append flow resumes."""

    @property
    def sources(self) -> tuple[str, ...]:
        return to_tuple(self.source)

    @property
    def flows(self) -> tuple[Flow, ...]:
        """The named flows that the write registers, one for each source."""
        flows: list[Flow] = []
        for number, source in enumerate(self.sources, 1):
            explicit_name = self.flow_name.get(source) if isinstance(self.flow_name, dict) else self.flow_name
            flows.append(Flow(explicit_name or self.get_default_flow_name(number), source))
        return tuple(flows)

    def get_default_flow_name(self, number: int) -> str:
        name = self.name.replace("-", "_").replace(" ", "_").removeprefix("write_")
        if not name.startswith("f_"):
            name = f"f_{name}"
        return f"{name}_{number}" if len(self.sources) > 1 else name


class CdcConfig(Node, frozen=True):
    keys: Names
    """The columns that uniquely identify a row."""
    sequence_by: Name | Names | None = None
    """The column that orders the change events. Several columns are compared as a struct."""
    system_sequence_by: str = ""
    """The system time column of a bitemporal table."""
    scd_type: Literal[1, 2, "bitemporal"] = 1
    """`1` overwrites rows, `2` keeps their history, and `bitemporal` tracks both business time and system time."""
    track_history_column_list: tuple[str, ...] = ()
    """The columns whose changes create a history row. All columns by default."""
    track_history_except_column_list: tuple[str, ...] = ()
    """The columns whose changes do not create a history row."""
    column_list: tuple[str, ...] = ()
    """The source columns to include in the table. All columns by default."""
    except_column_list: tuple[str, ...] = ()
    """The source columns to exclude from the table."""
    ignore_null_updates: bool | None = None
    """Whether a NULL in an update keeps the column's existing value."""
    ignore_null_updates_column_list: tuple[str, ...] = ()
    """The columns for which a NULL in an update keeps the existing value."""
    ignore_null_updates_except_column_list: tuple[str, ...] = ()
    """The columns that a NULL in an update overwrites. All other columns keep their existing value."""
    columns_to_update: str = ""
    """A source column that lists, for each change, the names of the columns that it sets."""
    apply_as_deletes: str = ""
    """A SQL condition that identifies delete events."""
    apply_as_truncates: str = ""
    """A SQL condition that identifies events that truncate the table."""
    source: str = ""
    """Replaces the write's `source` for ordering actions only. The flow still reads the write's `source`."""


class CdcTable(StreamingTable, frozen=True, kw_only=True):
    cdc_config: CdcConfig
    """How change events are applied."""


class SnapshotFunction(Node, frozen=True):
    file: Name
    """The path of the Python file that defines the function."""
    function: Name
    """The function that takes the latest version and returns the next `(DataFrame, version)`, or `None`."""
    parameters: Parameters = field(default_factory=Parameters)
    """Keyword arguments for the function, which must declare them as keyword-only."""


class SnapshotConfig(Node, frozen=True):
    keys: Names
    """The columns that uniquely identify a row."""
    source: str = ""
    """The table or view that contains the current snapshot. Set either `source` or `source_function`."""
    source_function: SnapshotFunction | None = None
    """A Python function that returns successive snapshots."""
    once: bool = False
    """Whether the snapshots are loaded only once. With `create_table: false`, they backfill a CDC write's table."""
    stored_as_scd_type: Literal[1, 2] = 1
    """`1` overwrites rows, and `2` keeps their history."""
    track_history_column_list: tuple[str, ...] = ()
    """The columns whose changes create a history row. All columns by default."""
    track_history_except_column_list: tuple[str, ...] = ()
    """The columns whose changes do not create a history row."""


class SnapshotTable(StreamingTable, frozen=True, kw_only=True):
    snapshot_cdc_config: SnapshotConfig
    """The source of the snapshots, and how they are compared."""


class ReplaceConfig(Node, frozen=True):
    replace_using: Names
    """The key columns. Incoming rows replace the existing rows that have the same key."""
    sequence_by: Name
    """The column that orders the replacements of one key."""


class ReplaceTable(StreamingTable, frozen=True, kw_only=True):
    replace_config: ReplaceConfig
    """How rows are replaced."""


class TableWrite(Write, frozen=True, kw_only=True):
    write_target: Table

    @property
    def creates_table(self) -> bool:
        """Whether this write defines the table. Only append, CDC and backfill writes honor `create_table: false`."""
        return self.write_target.create_table or not isinstance(self, AppendWrite | CdcWrite)

    @property
    def is_streaming(self) -> bool:
        return True


class AppendWrite(TableWrite, frozen=True, kw_only=True, tag="write.streaming_table.standard"):
    """Appends each source to a streaming table."""

    write_target: StreamingTable
    """The streaming table to write."""

    @property
    def is_streaming(self) -> bool:
        return self.read_mode == "stream" if self.read_mode else not self.once


class ManagedTableWrite(AppendWrite, frozen=True, kw_only=True, tag="write.table"):
    """Appends each source to an ordinary managed table. This is a Databricks Beta feature."""

    write_target: ManagedTable
    """The managed table to write."""


class CdcWrite(TableWrite, frozen=True, kw_only=True, tag="write.streaming_table.cdc"):
    """Applies a change feed to a streaming table, as SCD type 1 or 2."""

    write_target: CdcTable
    """The streaming table to write."""


class SnapshotWrite(TableWrite, frozen=True, kw_only=True, tag="write.streaming_table.snapshot_cdc"):
    """Derives changes from successive snapshots, and applies them to a streaming table."""

    write_target: SnapshotTable
    """The streaming table to write."""

    @property
    def sources(self) -> tuple[str, ...]:
        return to_tuple(self.write_target.snapshot_cdc_config.source or None)

    @property
    def creates_table(self) -> bool:
        """False for a backfill: a one-time snapshot flow into a table that a CDC write creates."""
        return self.write_target.create_table or not self.write_target.snapshot_cdc_config.once

    @property
    def flows(self) -> tuple[Flow, ...]:
        flow_name = self.flow_name
        if not flow_name and not self.creates_table:
            flow_name = self.get_default_flow_name(1)
        return (Flow(flow_name, self.write_target.snapshot_cdc_config.source),) if isinstance(flow_name, str) else ()

    @property
    def is_streaming(self) -> bool:
        return False


class ReplaceWrite(TableWrite, frozen=True, kw_only=True, tag="write.streaming_table.replace"):
    """Replaces the rows of a streaming table that share a key with new ones."""

    write_target: ReplaceTable
    """The streaming table to write."""


class ReplaceWhereWrite(TableWrite, frozen=True, kw_only=True, tag="write.streaming_table.replace_where"):
    """Recomputes the rows of a streaming table that match a predicate, from a batch source."""

    write_target: ReplaceWhereTable
    """The streaming table to write. `pipelines.reset.allowed` defaults to `false`."""

    @property
    def flows(self) -> tuple[Flow, ...]:
        return ()

    @property
    def is_streaming(self) -> bool:
        return False


class MaterializedViewWrite(TableWrite, frozen=True, kw_only=True, tag="write.materialized_view"):
    """Defines a materialized view from a query or a source."""

    write_target: MaterializedView
    """The materialized view to define."""

    @property
    def flows(self) -> tuple[Flow, ...]:
        return ()

    @property
    def is_streaming(self) -> bool:
        return False


class PublishedViewWrite(MaterializedViewWrite, frozen=True, kw_only=True, tag="write.view"):
    """Publishes a view in the catalog. It has the rows of a materialized view, but its query runs at each read."""

    write_target: PublishedView
    """The view to publish."""


AnyTableWrite = (
    AppendWrite
    | ManagedTableWrite
    | CdcWrite
    | SnapshotWrite
    | ReplaceWrite
    | ReplaceWhereWrite
    | MaterializedViewWrite
    | PublishedViewWrite
)

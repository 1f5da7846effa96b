"""Observes the requests of a Spark Connect client, to detect what user code does to the session."""

from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, cast
from unittest.mock import patch

from pyspark.sql import SparkSession
from pyspark.sql.connect import proto

CACHED_VIEW_PREFIX = "lhpc_cached_"
STORAGE_COMMANDS = (
    "checkpoint_command",
    "remove_cached_remote_relation_command",
    "write_operation",
    "write_stream_operation_start",
    "streaming_query_command",
)
"""The commands with which the table stores write rows. None of them changes the meaning of a later query."""


@dataclass
class SessionActivity:
    settings: dict[str, str | None] = field(default_factory=dict[str, str | None])
    """The last value of each setting that was assigned, or `None` if it was unset."""
    has_executed_statement: bool = False
    """Whether anything but a storage command ran. Such a statement may have read rows or registered a function."""

    @property
    def may_have_modified_session(self) -> bool:
        return bool(self.settings) or self.has_executed_statement

    def record_configuration(self, operation: proto.ConfigRequest.Operation) -> None:
        for pair in operation.set.pairs:
            self.settings[pair.key] = pair.value
        for key in operation.unset.keys:
            self.settings[key] = None

    def record_execution(self, command: proto.Command) -> None:
        is_cached_view = command.create_dataframe_view.name.startswith(CACHED_VIEW_PREFIX)
        if command.WhichOneof("command_type") not in STORAGE_COMMANDS and not is_cached_view:
            self.has_executed_statement = True


@contextmanager
def monitor_session(spark: SparkSession) -> Generator[SessionActivity]:
    activity = SessionActivity()
    stub = cast(Any, spark).client._stub
    configure = stub.Config
    execute = stub.ExecutePlan

    def record_and_configure(request: proto.ConfigRequest, **options: object) -> object:
        activity.record_configuration(request.operation)
        return configure(request, **options)

    def record_and_execute(request: proto.ExecutePlanRequest, **options: object) -> object:
        activity.record_execution(request.plan.command)
        return execute(request, **options)

    with patch.multiple(stub, Config=record_and_configure, ExecutePlan=record_and_execute):
        yield activity

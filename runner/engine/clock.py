"""Freezes Spark's clock, by replacing the functions that read it with literals in each executed plan."""

from collections.abc import Generator, Iterable
from contextlib import contextmanager
from datetime import datetime
from typing import Any, cast
from unittest.mock import patch

from google.protobuf.message import Message
from pyspark.sql import SparkSession
from pyspark.sql.connect import proto

from ...backends.spark.emulator.sql_rewriting import CLOCK_FUNCTIONS, replace_clock_functions


@contextmanager
def freeze_clock(spark: SparkSession, now: datetime | None) -> Generator[None]:
    """Make queries read `now`, a naive UTC timestamp, as the current time. `None` leaves the clock running."""
    if now is None:
        yield
        return
    client = cast(Any, spark).client
    execute = client._execute_and_fetch_as_iterator
    literal = f"TIMESTAMP '{now.isoformat(' ')}Z'"

    def execute_with_frozen_clock(request: proto.ExecutePlanRequest, *arguments: object, **options: object) -> object:
        replace_clock(request.plan, literal)
        return execute(request, *arguments, **options)

    # A compressed plan could not be rewritten.
    with (
        patch.object(client, "_execute_and_fetch_as_iterator", execute_with_frozen_clock),
        patch.object(client, "_plan_compression_threshold", -1),
    ):
        yield


def replace_clock(message: Message, timestamp_sql: str) -> set[str]:
    """Replace the current time in `message` with `timestamp_sql`. Return the aliases of the replaced calls."""
    aliases: set[str] = set()
    if isinstance(message, proto.Expression.Alias) and _get_clock_template(message.expr):
        aliases.update(message.name)
    if isinstance(message, proto.Expression) and _get_clock_template(message):
        message.expression_string.expression = _get_clock_template(message).format(timestamp_sql)
        return aliases
    if isinstance(message, proto.Expression.ExpressionString):
        message.expression = replace_clock_functions(message.expression, timestamp_sql)
    if isinstance(message, proto.SQL):
        message.query = replace_clock_functions(message.query, timestamp_sql)
    for descriptor, value in cast(Any, message).ListFields():
        if descriptor.message_type is None or descriptor.message_type.GetOptions().map_entry:
            continue
        children: Iterable[Message] = [value] if isinstance(value, Message) else value
        for child in children:
            aliases |= replace_clock(child, timestamp_sql)
    return aliases


def _get_clock_template(expression: proto.Expression) -> str:
    """Return the entry of `CLOCK_FUNCTIONS` that `expression` calls, or an empty string."""
    function = expression.unresolved_function
    return "" if function.arguments else CLOCK_FUNCTIONS.get(function.function_name.lower(), "")

"""Marks the streaming leaves of a query plan, so that a stream can also run as a batch over its new inputs."""

import re
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, cast

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.connect import proto
from pyspark.sql.connect.client import SparkConnectClient
from pyspark.sql.connect.dataframe import DataFrame as ConnectDataFrame
from pyspark.sql.connect.plan import LogicalPlan
from pyspark.sql.types import StructType

URI_SCHEME = r"^\w+:/*"


class BatchReader(NamedTuple):
    """Reads the rows of a stream in batch mode. An input is a file or another unit that is consumed once."""

    list_inputs: Callable[[], list[str]]
    read_inputs: Callable[[list[str]], DataFrame]


class StreamSource(LogicalPlan):
    """A streaming leaf. A change of `identity` invalidates the checkpoints of the tables that read it."""

    def __init__(self, identity: str, stream: DataFrame, batch_reader: BatchReader | None) -> None:
        super().__init__(None)
        self.identity = identity
        self.stream = stream
        self.batch_reader = batch_reader
        self.batch: DataFrame | None = None

    def plan(self, session: SparkConnectClient) -> proto.Relation:
        relation = get_logical_plan(self.batch or self.stream).plan(session)
        relation.common.plan_id = self._plan_id
        return relation


class SerializedPlan(LogicalPlan):
    def __init__(self, relation: proto.Relation) -> None:
        super().__init__(None)
        self.relation = relation

    def plan(self, session: SparkConnectClient) -> proto.Relation:
        return self.relation


def get_logical_plan(rows: DataFrame) -> LogicalPlan:
    return cast(Any, rows)._plan


def serialize_plan(spark: SparkSession, rows: DataFrame) -> proto.Relation:
    return get_logical_plan(rows).plan(cast(Any, spark).client)


def create_data_frame(spark: SparkSession, plan: LogicalPlan) -> DataFrame:
    return ConnectDataFrame(plan, cast(Any, spark))


def create_stream(
    spark: SparkSession, identity: str, stream: DataFrame, batch_reader: BatchReader | None = None
) -> DataFrame:
    return create_data_frame(spark, StreamSource(identity, stream, batch_reader))


def find_stream_sources(rows: DataFrame) -> list[StreamSource]:
    """Return the streaming leaves of `rows` without a request to Spark. A batch query has none."""
    sources: list[StreamSource] = []
    visited: set[int] = set()
    pending: list[object] = [get_logical_plan(rows)]
    while pending:
        node = pending.pop()
        if id(node) in visited:
            continue
        visited.add(id(node))
        if isinstance(node, StreamSource):
            sources.append(node)
        elif isinstance(node, LogicalPlan):
            pending.extend(vars(node).values())
        elif isinstance(node, list | tuple):
            pending.extend(cast(list[object], node))
    return sources


def convert_to_batch(spark: SparkSession, rows: DataFrame, batches: Mapping[StreamSource, DataFrame]) -> DataFrame:
    """Return the query of `rows` with each streaming leaf replaced by its entry in `batches`."""
    try:
        for source, batch in batches.items():
            source.batch = batch
        relation = serialize_plan(spark, rows)
    finally:
        for source in batches:
            source.batch = None
    return create_data_frame(spark, SerializedPlan(relation))


def match_files(uris: list[str]) -> Column:
    """Return a predicate that is true for the rows of the files `uris`."""
    paths = [re.sub(URI_SCHEME, "", uri) for uri in uris]
    return F.regexp_replace("_metadata.file_path", URI_SCHEME, "").isin(paths)


def open_file_stream(
    spark: SparkSession, path: str, format: str, schema: StructType | str | None, options: Mapping[str, Any]
) -> DataFrame:
    """Stream the files that match `path`. Each file is read once, even if it is modified later."""
    files = spark.read.load(path, format, schema, **options)
    batch_reader = BatchReader(files.inputFiles, lambda uris: files.filter(match_files(uris)))
    stream = spark.readStream.load(path, format, schema, **options)
    return create_stream(spark, f"{format} {path}", stream, batch_reader)


def open_run_stream(spark: SparkSession, once: bool) -> DataFrame:
    """Return a stream with one row per run, or one in total if `once`. Its column `__run` increases with each run.

    A cross join with this stream appends the rows of a batch query to a streaming table.
    """
    run_number = 0 if once else time.time_ns()

    def read_runs(numbers: list[str]) -> DataFrame:
        return spark.range(0, len(numbers), 1, 1).select(F.lit(run_number).cast("long").alias("__run"))

    rate_stream = spark.readStream.load(format="rate-micro-batch", rowsPerBatch=1, numPartitions=1)
    stream = rate_stream.select(F.col("value").alias("__run"))
    if once:
        stream = stream.filter("__run = 0")
    return create_stream(spark, f"runs {once}", stream, BatchReader(lambda: [str(run_number)], read_runs))

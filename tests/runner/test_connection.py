"""The Spark Connect sessions that the runner creates."""

import gc
from unittest.mock import patch

import pytest
from lhpc.runner.session.execution import import_spark_client

pytestmark = pytest.mark.spark


def count_finalizer_requests(spark):
    """Return the number of requests that collecting a checkpoint of `spark` sends."""
    checkpoint = spark.range(1).localCheckpoint()
    channel = spark.client._channel
    with patch.object(channel, "unary_unary", wraps=channel.unary_unary) as create_call:
        del checkpoint
        gc.collect()
    spark.stop()
    return create_call.call_count


def test_garbage_collection_sends_no_request_in_our_sessions_only(spark_server, monkeypatch):
    """A request from a finalizer can deadlock gRPC."""
    monkeypatch.setenv("SPARK_CONNECT_MODE_ENABLED", "1")
    import_spark_client()
    spark_server.wait_until_ready()
    from lhpc.runner.engine.connection import create_spark_session
    from pyspark.sql.connect.session import SparkSession

    assert count_finalizer_requests(create_spark_session(spark_server.address)) == 0
    assert count_finalizer_requests(SparkSession.builder.remote(spark_server.address).create()) == 1

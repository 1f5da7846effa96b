"""Creates Spark Connect sessions."""

import logging
from typing import Any, cast
from weakref import WeakSet

from pyspark.errors import utils as error_utils
from pyspark.logger import PySparkLogger
from pyspark.sql import SparkSession
from pyspark.sql.connect.client.retries import DefaultPolicy
from pyspark.sql.connect.plan import CachedRemoteRelation
from pyspark.sql.connect.session import SparkSession as ConnectSession

from ...backends.spark.emulator.plan import DEFAULT_CONFIGURATION

MAX_RETRIES = 4
"""The default policy retries a dead server for ten minutes."""
_created_sessions: WeakSet[object] = WeakSet()
_release_checkpoint = CachedRemoteRelation.__del__


def create_spark_session(address: str) -> SparkSession:
    # These loggers would print each error a second time, as JSON.
    for name in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
        PySparkLogger.getLogger(name).setLevel(logging.CRITICAL)
    # Recording the call site of each DataFrame operation is slow, so it is enabled only while user code runs.
    cast(Any, error_utils)._enable_debugging_cache = False
    session = cast(Any, ConnectSession.builder).remote(address).create()
    _created_sessions.add(session)
    cast(Any, CachedRemoteRelation).__del__ = _finalize_checkpoint
    session.client.set_retry_policies([DefaultPolicy(max_retries=MAX_RETRIES)])
    for key, value in DEFAULT_CONFIGURATION.items():
        session.conf.set(key, value)
    return session


def _finalize_checkpoint(checkpoint: CachedRemoteRelation) -> None:
    """Leave a checkpoint of our sessions to the server, which releases it when the session stops.

    PySpark's finalizer sends a blocking request. The garbage collector can run it in a thread that gRPC is waiting for,
    which deadlocks the channel. PySpark's guard (SPARK-55020) does not cover concurrent requests.
    """
    if cast(Any, checkpoint)._spark_session not in _created_sessions:
        _release_checkpoint(checkpoint)

"""Executes a prepared operation on a Spark Connect session."""

import importlib
import io
import os
import sys
import tempfile
import warnings
from contextlib import redirect_stderr, redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, cast

from ..operations.base import ExecutionContext, Operation
from ..results import EventHandler, PythonOutput
from .spark_server import find_spark_home

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

    from ..engine.plan_cache import PlanCache


class _OutputForwarder(io.StringIO):
    """Converts writes to `PythonOutput` events, so that `print` in project code cannot corrupt a command's output."""

    def __init__(self, on_event: EventHandler) -> None:
        super().__init__()
        self._on_event = on_event

    def write(self, text: str, /) -> int:
        self._on_event(PythonOutput(text))
        return len(text)


def import_spark_client() -> None:
    """Import PySpark as a Connect client, without its warnings about pandas versions."""
    find_spark_home()
    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
    warnings.filterwarnings("ignore", module="pyspark")
    importlib.import_module("pyspark.sql.connect.session")
    # To record a call site, PySpark imports IPython. This entry saves a search of `sys.path` for each operation.
    if find_spec("IPython") is None:
        sys.modules["IPython"] = cast(ModuleType, None)


def execute_operation(
    operation: Operation,
    spark: "SparkSession",
    temporary_root: Path,
    on_event: EventHandler,
    cache: "PlanCache | None" = None,
) -> object:
    """Execute `operation`, with a temporary directory under `temporary_root`."""
    output = _OutputForwarder(on_event)
    with (
        tempfile.TemporaryDirectory(prefix="command-", dir=temporary_root, ignore_cleanup_errors=True) as directory,
        redirect_stdout(output),
        redirect_stderr(output),
    ):
        return operation.compute_result(ExecutionContext(spark, Path(directory), on_event, cache))

"""Executes a request in the calling process, on a remote server or on a server that exits with the request."""

import socket
import sys
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from ...compiler.session.cache import ensure_state_directory
from ...ir.codes import Code
from ...ir.diagnostics import Failure, error
from ...ir.origin import Span
from ..operations import prepare_operation
from ..requests import Request
from ..results import Event, EventHandler, SparkStarting
from .execution import execute_operation, import_spark_client
from .protocol import get_log_file
from .spark_server import SparkServer

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

DEFAULT_CONNECT_PORT = 15002
CONNECT_TIMEOUT_SECONDS = 10


def execute_in_process(request: Request, on_event: EventHandler) -> object:
    operation = prepare_operation(request)
    result = operation.get_result_without_spark()
    if result is not None:
        return result
    temporary_root = ensure_state_directory(request.options.root)
    stdout = sys.stdout
    stderr = sys.stderr

    def handle_event(event: Event) -> None:
        """Call `on_event` with the caller's own output streams, which are redirected while project code runs."""
        with redirect_stdout(stdout), redirect_stderr(stderr):
            on_event(event)

    with ExitStack() as cleanup:
        if request.remote:
            address = request.remote.address
            on_event(SparkStarting(is_remote=True))
            _check_reachable(address)
            import_spark_client()
        else:
            server = SparkServer(get_log_file(request.options.root))
            cleanup.callback(server.stop_process)
            on_event(SparkStarting())
            import_spark_client()
            server.wait_until_ready()
            address = server.address
            temporary_root = server.temporary_directory
        spark = _connect_to_server(address)
        cleanup.callback(spark.stop)
        return execute_operation(operation, spark, temporary_root, handle_event)


def _connect_to_server(address: str) -> "SparkSession":
    from pyspark.errors import PySparkException

    from ..engine.connection import create_spark_session

    try:
        return create_spark_session(address)
    except PySparkException as cause:
        # A gRPC error has the server's own message in `details`; its text is a multi-line dump.
        get_details = getattr(cause.__context__, "details", None)
        reason = get_details() if get_details else str(cause)
        help = "Check the token in `--remote` (sc://HOST:PORT/;token=TOKEN), and the server's Spark version."
        raise _create_connection_error(address, reason, help) from None


def _create_connection_error(address: str, reason: str, help: str) -> Failure:
    message = f"Cannot connect to a Spark Connect server at {address.partition('/;')[0]}: {reason}"
    return Failure(error(Code.SPARK_UNAVAILABLE, message, Span(""), help))


def _check_reachable(address: str) -> None:
    """Fail early: the PySpark client retries an unreachable server for minutes."""
    try:
        url = urlsplit(address)
        if url.scheme != "sc" or not url.hostname:
            raise ValueError("expected the form sc://HOST:PORT")
        socket.create_connection((url.hostname, url.port or DEFAULT_CONNECT_PORT), CONNECT_TIMEOUT_SECONDS).close()
    except (OSError, ValueError) as cause:
        help = "Correct `--remote`, or omit it to start Spark locally."
        raise _create_connection_error(address, str(cause), help) from None

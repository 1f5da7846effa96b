"""Sends a request to the project's session process, and starts that process if there is none."""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection
from pathlib import Path
from typing import Any

from ...compiler.session.cache import ensure_state_directory
from ...compiler.session.locks import hold_file_lock
from ...ir.codes import Code
from ...ir.diagnostics import Failure, error
from ...ir.origin import Span
from ..requests import Request
from ..results import EventHandler, SessionStatus, SparkStarting
from .protocol import (
    Command,
    Reply,
    compute_session_fingerprint,
    get_log_file,
    get_session_file,
    read_idle_timeout,
    read_session_record,
)
from .spark_server import STARTUP_TIMEOUT_SECONDS, require_local_spark

MAX_ATTEMPTS = 5


class SessionInternalError(Exception):
    """An unexpected exception in the session process. Its note holds the original traceback."""


def execute_request(request: Request, on_event: EventHandler) -> object:
    if request.remote or os.environ.get("CI"):
        from .in_process import execute_in_process  # slow: imports the compiler's stages

        return execute_in_process(request, on_event)
    root = request.options.root
    arguments = {
        "fingerprint": compute_session_fingerprint(),
        "environment": dict(os.environ),
        "working_directory": os.getcwd(),
        "idle_timeout_seconds": read_idle_timeout(),
        "request": pickle.dumps(request),
    }
    for _ in range(MAX_ATTEMPTS):
        connection = _open_connection(root)
        if connection is None:
            from ..operations import prepare_operation  # slow: imports the compiler's stages

            # Errors in the project or its samples are reported without the cost of starting Spark.
            result = prepare_operation(request).get_result_without_spark()
            if result is not None:
                return result
            connection = _start_session(root.resolve(), on_event)
        is_accepted = False
        with connection:
            for reply, value in _send_command(connection, Command.EXECUTE, arguments):
                if reply == Reply.ACCEPTED:
                    is_accepted = True
                elif reply == Reply.EVENT:
                    on_event(value)
                else:
                    return _unwrap_result(reply, value)
        if is_accepted:
            break
    raise _create_session_error(root, "The Spark session ended before the command finished")


def get_session_status(root: Path) -> SessionStatus | None:
    """Return the status of the session of the project at `root`, or `None` if no session is running."""
    return _send_control_command(root, Command.STATUS)


def stop_session(root: Path) -> bool:
    """Stop the session of the project at `root`, and wait until it has exited. Return whether one was running."""
    return _send_control_command(root, Command.STOP) is not None


def _send_control_command(root: Path, command: Command) -> SessionStatus | None:
    connection = _open_connection(root)
    if connection is None:
        return None
    with connection:
        replies = list(_send_command(connection, command, {}))
    return SessionStatus(**replies[0][1]) if replies else None


def _send_command(connection: Connection, command: Command, arguments: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield replies until the session closes the connection."""
    with suppress(EOFError, OSError):
        connection.send((command.value, arguments))
        while True:
            yield connection.recv()


def _unwrap_result(reply: str, value: Any) -> object:
    if reply == Reply.FAILURE:
        raise Failure(*value)
    if reply == Reply.INTERNAL_ERROR:
        summary, traceback_text = value
        internal_error = SessionInternalError(summary)
        internal_error.add_note(traceback_text)
        raise internal_error
    return value


def _open_connection(root: Path) -> Connection | None:
    record = read_session_record(root)
    if record is None or os.name != "posix":
        return None
    try:
        return Client(record.socket_path, "AF_UNIX", authkey=record.token.encode())
    except (OSError, EOFError, AuthenticationError):
        return None


def _start_session(root: Path, on_event: EventHandler) -> Connection:
    require_local_spark()
    ensure_state_directory(root)
    session_file = get_session_file(root)
    session_file.parent.mkdir(exist_ok=True)
    with hold_file_lock(session_file.with_suffix(".lock")):
        connection = _open_connection(root)
        if connection:
            return connection
        on_event(SparkStarting())
        with session_file.with_suffix(".log").open("wb") as log:
            command = [sys.executable, "-P", "-m", f"{__package__}.daemon", str(root)]
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )
        deadline = time.monotonic() + STARTUP_TIMEOUT_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            connection = _open_connection(root)
            if connection:
                return connection
            time.sleep(0.02)
        process.kill()
    raise _create_session_error(root, "The Spark session did not start")


def _create_session_error(root: Path, message: str) -> Failure:
    directory = get_log_file(root).parent.relative_to(root)
    help = f"Run the command again; it starts a new session. The logs are in {directory}/."
    return Failure(error(Code.SPARK_UNAVAILABLE, message, Span(""), help))

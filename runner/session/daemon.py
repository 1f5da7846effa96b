"""The session process: holds Spark and the PySpark client, and executes one request at a time."""

import importlib
import os
import pickle
import queue
import secrets
import sys
import threading
import time
import traceback
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, Listener, answer_challenge, deliver_challenge
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import msgspec
from msgspec.structs import asdict, replace

from ...ir.diagnostics import Failure
from ..files import write_atomically
from ..requests import Request
from ..results import SessionStatus
from .protocol import (
    Command,
    Reply,
    SessionRecord,
    compute_session_fingerprint,
    get_log_file,
    get_session_file,
    read_idle_timeout,
    read_session_record,
)
from .spark_server import SparkServer
from .staleness import StalenessDetector

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

    from ..engine.plan_cache import PlanCache

MONITOR_INTERVAL_SECONDS = 0.5
CANCELLATION_TIMEOUT_SECONDS = 3
MINIMUM_UPTIME_SECONDS = 5
"""The time that the command which started the session has to connect, however short the idle timeout is."""


class JobCancelled(BaseException):
    """The client has disconnected. This is not an `Exception`, so that project code does not catch it."""


@dataclass
class Job:
    connection: Connection
    arguments: dict[str, Any]
    is_cancelled: bool = False
    finished: threading.Event = field(default_factory=threading.Event)

    def send_reply(self, reply: Reply, value: object = None) -> None:
        try:
            self.connection.send((reply.value, value))
        except OSError:
            raise JobCancelled from None


class SessionDaemon:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._fingerprint = compute_session_fingerprint()
        self._staleness = StalenessDetector()
        self._idle_timeout_seconds: float = read_idle_timeout()
        self._start_time = time.monotonic()
        self._last_activity_time = self._start_time
        self._jobs: queue.Queue[Job] = queue.Queue()
        self._active_job: Job | None = None
        self._spark: SparkSession | None = None
        self._cache: PlanCache | None = None
        self._is_server_ready = False
        self._has_run_user_code = False
        self._exit_lock = threading.Lock()
        self._server = SparkServer(get_log_file(root))
        self._record = SessionRecord(str(root), str(self._server.temporary_directory / "socket"), secrets.token_hex(32))

    def serve_forever(self) -> NoReturn:
        try:
            listener = Listener(self._record.socket_path, "AF_UNIX", backlog=64)
            write_atomically(get_session_file(self._root), msgspec.json.encode(self._record))
            threading.Thread(target=self._accept_connections, args=(listener,), daemon=True).start()
            threading.Thread(target=self._monitor_lifetime, daemon=True).start()
            while True:
                self._run_job(self._jobs.get())
        except BaseException:
            traceback.print_exc()
        self._exit_process()

    def _exit_process(self) -> NoReturn:
        """Exit from any thread. Tables are committed atomically, so an active job needs no cleanup."""
        with self._exit_lock:
            try:
                if read_session_record(self._root) == self._record:
                    get_session_file(self._root).unlink(missing_ok=True)
                self._server.stop_process()
            finally:
                os._exit(0)

    def _monitor_lifetime(self) -> None:
        while True:
            time.sleep(MONITOR_INTERVAL_SECONDS)
            if self._is_server_ready and not self._server.is_running:
                self._exit_process()
            status = self._get_status()
            is_expired = status.idle_seconds > status.idle_timeout_seconds
            if is_expired and status.uptime_seconds > MINIMUM_UPTIME_SECONDS:
                self._exit_process()
            if not status.is_busy and read_session_record(self._root) != self._record:
                self._exit_process()

    def _get_status(self) -> SessionStatus:
        now = time.monotonic()
        is_busy = self._active_job is not None or not self._jobs.empty()
        return SessionStatus(
            process_id=os.getpid(),
            spark_process_id=self._server.process.pid,
            is_busy=is_busy,
            uptime_seconds=now - self._start_time,
            idle_seconds=0 if is_busy else now - self._last_activity_time,
            idle_timeout_seconds=self._idle_timeout_seconds,
        )

    def _accept_connections(self, listener: Listener) -> None:
        while True:
            threading.Thread(target=self._serve_connection, args=(listener.accept(),), daemon=True).start()

    def _serve_connection(self, connection: Connection) -> None:
        with connection, suppress(EOFError, OSError, AuthenticationError):
            # Authenticating here, and not in `Listener.accept`, keeps a silent client from blocking the others.
            deliver_challenge(connection, self._record.token.encode())
            answer_challenge(connection, self._record.token.encode())
            command, arguments = connection.recv()
            if command == Command.EXECUTE:
                self._supervise_job(Job(connection, arguments))
                return
            connection.send((Reply.RESULT.value, asdict(self._get_status())))
            if command == Command.STOP:
                self._exit_process()

    def _supervise_job(self, job: Job) -> None:
        """Queue `job`, and cancel it if its client disconnects. Exit if the job does not respond to cancellation."""
        self._jobs.put(job)
        with suppress(EOFError, OSError):
            job.connection.recv()
        job.is_cancelled = True
        if self._active_job is job and not job.finished.wait(CANCELLATION_TIMEOUT_SECONDS):
            self._exit_process()

    def _run_job(self, job: Job) -> None:
        self._active_job = job
        with suppress(JobCancelled):
            if not job.is_cancelled:
                job.send_reply(*self._compute_reply(job))
        job.finished.set()
        self._last_activity_time = time.monotonic()
        self._active_job = None
        self._staleness.record_imported_modules()
        if not self._server.is_running:
            self._exit_process()
        if self._spark:
            # Each job gets its own Spark session, so no setting or function leaks. It is created between commands.
            self._spark.stop()
            if self._has_run_user_code:
                self._server.stop_python_workers()
            self._spark = self._create_spark_session()
            # The first query of a Spark session initializes its analyzer and optimizer.
            self._spark.range(0).collect()
            if self._cache:
                self._cache.evict_unused_entries(self._spark)

    def _compute_reply(self, job: Job) -> tuple[Reply, object]:
        """Execute `job`. If this process is stale, exit before accepting it, so that the client starts a new one."""
        if job.arguments["fingerprint"] != self._fingerprint or self._staleness.has_modified_modules():
            self._exit_process()
        if self._is_server_ready and not self._server.is_running:
            self._exit_process()
        self._idle_timeout_seconds = job.arguments["idle_timeout_seconds"]
        try:
            return Reply.RESULT, self._execute_job(job)
        except Failure as failure:
            if self._is_server_ready and not self._server.is_running:
                self._exit_process()
            return Reply.FAILURE, failure.diagnostics
        except Exception as cause:
            return Reply.INTERNAL_ERROR, (f"{type(cause).__name__}: {cause}", traceback.format_exc())

    def _execute_job(self, job: Job) -> object:
        # These imports are slow, so they run after the session file is written, while Java starts.
        from ..operations import prepare_operation
        from .execution import execute_operation, import_spark_client

        os.environ.clear()
        os.environ.update(job.arguments["environment"])
        os.chdir(job.arguments["working_directory"])
        importlib.invalidate_caches()
        import_spark_client()
        request: Request = pickle.loads(job.arguments["request"])
        # A process that uses gRPC cannot fork compiler workers safely.
        operation = prepare_operation(replace(request, options=replace(request.options, workers=1)))
        python_sources = operation.list_python_sources()
        if self._staleness.reads_changed_variable(python_sources, job.arguments["environment"]):
            self._exit_process()
        self._has_run_user_code = bool(python_sources)
        job.send_reply(Reply.ACCEPTED)
        from ..engine.plan_cache import PlanCache

        self._cache = self._cache or PlanCache()
        self._spark = self._spark or self._create_spark_session()
        return execute_operation(
            operation,
            self._spark,
            self._server.temporary_directory,
            lambda event: job.send_reply(Reply.EVENT, event),
            self._cache,
        )

    def _create_spark_session(self) -> "SparkSession":
        from ..engine.connection import create_spark_session

        self._server.wait_until_ready()
        self._is_server_ready = True
        return create_spark_session(self._server.address)


if __name__ == "__main__":
    SessionDaemon(Path(sys.argv[1])).serve_forever()

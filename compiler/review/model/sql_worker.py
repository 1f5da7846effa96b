"""A process that imports sqlglot while the project compiles, and then runs the functions that need it.

That import is a quarter of a small review, and a thread could not overlap it.
"""

import contextlib
import functools
import importlib
import sys
from collections.abc import Callable, Generator
from typing import TYPE_CHECKING, Any, TypeVar, TypeVarTuple

from ...session.forks import can_fork
from ...session.workers import run_in_background

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

T = TypeVar("T")
Ts = TypeVarTuple("Ts")
MAX_CALL_COUNT = 500
"""Further calls run in the caller's process, because their messages would cost more than the import."""

_connection: "Connection[Any, Any] | None" = None
_call_count = 0


def run_in_sql_worker(function: Callable[[*Ts], T]) -> Callable[[*Ts], T]:
    """Return a wrapper that calls the pure, module-level `function` in the worker, or directly if there is none."""

    @functools.wraps(function)
    def call_function(*arguments: *Ts) -> T:
        global _call_count
        _call_count += 1
        if _connection and _call_count <= MAX_CALL_COUNT:
            # If the worker has exited with an exception, the direct call raises it again.
            with contextlib.suppress(EOFError, ConnectionError):
                _connection.send((function.__module__, function.__name__, arguments))
                return _connection.recv()
        return function(*arguments)

    return call_function


@contextlib.contextmanager
def start_sql_worker(worker_count: int | None) -> Generator[None]:
    """Provide the worker while the block runs, unless it cannot save time. `worker_count` is `Options.workers`."""
    global _connection, _call_count
    if worker_count == 1 or not can_fork() or "sqlglot" in sys.modules:
        yield
        return
    from multiprocessing import Pipe  # Slow to import.

    connection, worker_connection = Pipe()

    def serve_calls() -> None:
        connection.close()
        with contextlib.suppress(Exception):  # This includes the `EOFError` at the end of the block.
            importlib.import_module("..analysis.sql_derivations", __package__)
            while True:
                module_name, function_name, arguments = worker_connection.recv()
                worker_connection.send(getattr(importlib.import_module(module_name), function_name)(*arguments))

    with run_in_background([serve_calls]), connection:
        worker_connection.close()
        _connection = connection
        _call_count = 0
        try:
            yield
        finally:
            _connection = None

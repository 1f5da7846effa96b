"""A lock that excludes other processes and other threads."""

import threading
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

_thread_locks: dict[Path, threading.Lock] = {}
"""A POSIX file lock belongs to a process, so it does not exclude the other threads of that process."""


@contextmanager
def hold_file_lock(path: Path) -> Generator[None]:
    """Wait for the lock on `path`, and hold it until the block ends or the process exits."""
    # Slow to import, and a build that writes nothing needs no lock.
    from fasteners import InterProcessLock  # pyright: ignore[reportMissingTypeStubs]

    with _thread_locks.setdefault(path.resolve(), threading.Lock()), InterProcessLock(path):
        yield

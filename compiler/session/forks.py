"""Computes one result in a forked process, while the caller continues.

This uses `os.fork` directly, because importing `multiprocessing` would cost much of what a short task saves.
"""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator


def can_fork() -> bool:
    """A fork inherits the imports and the files read so far, but is safe only on Linux, with no other thread."""
    return sys.platform == "linux" and threading.active_count() == 1


def has_single_thread() -> bool:
    """Return whether `can_fork` holds for the threads of native libraries too, which `threading` does not count."""
    try:
        return can_fork() and len(os.listdir("/proc/self/task")) == 1
    except OSError:
        return False


@contextlib.contextmanager
def compute_in_fork(task: Callable[[], bytes]) -> Generator[Callable[[], bytes | None]]:
    """Yield a function that waits for the result of `task`, or returns `None` if the fork failed or was killed."""
    assert sys.platform == "linux", "the caller checks `has_single_thread`"
    read_descriptor, write_descriptor = os.pipe()
    with open(read_descriptor, "rb") as reader:
        with open(write_descriptor, "wb") as writer:
            process_id = os.fork()
            if process_id == 0:
                try:
                    reader.close()
                    content = task()
                    writer.writelines([len(content).to_bytes(8), content])
                    writer.close()
                finally:
                    os._exit(0)

        def receive_result() -> bytes | None:
            header = reader.read(8)
            content = reader.read(int.from_bytes(header))
            return content if header == len(content).to_bytes(8) else None

        try:
            yield receive_result
        finally:
            # A program that ignores SIGCHLD has no child left to wait for.
            with contextlib.suppress(ProcessLookupError, ChildProcessError):
                os.kill(process_id, signal.SIGKILL)
                os.waitpid(process_id, 0)

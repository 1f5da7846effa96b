"""Reads the existing output on another core while the project compiles."""

import os
from collections.abc import Callable, Generator
from contextlib import contextmanager
from hashlib import sha1
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ..session import limits
from ..session.cache import STATE_DIRECTORY
from ..session.options import Options
from ..session.session import CompilationSession
from .ownership import list_files, owns_output_directory, read_prefix_or_empty

REVISION_FILE = "output-revision"
"""Under `.lhpc/`: a random value that each writing build deletes at its start and replaces at its end."""
REVISION_SIZE = 16


class OutputSnapshot(Struct):
    revision: bytes
    """The content of `REVISION_FILE` before any other file was read."""
    digests: dict[str, bytes]
    """The digest of each file in the output directory, by path from the root. Empty if it is unreadable or huge."""

    def has_content(self, path: str, content: bytes) -> bool:
        """Return whether `path` is known to have had `content`."""
        return path in self.digests and self.digests[path] == sha1(content).digest()


def read_revision(root: Path) -> bytes:
    return read_prefix_or_empty(str(root / STATE_DIRECTORY / REVISION_FILE), REVISION_SIZE)


@contextmanager
def prefetch_output(options: Options) -> Generator[Callable[[], OutputSnapshot | None]]:
    """Yield a function that returns a snapshot of the output directory, or `None` if there is no current one."""
    session = CompilationSession(replace(options, cache=False))
    directory = session.target.output_directory
    is_owned = owns_output_directory(session)  # Any other directory may contain a large tree of the user's files.
    if not (is_owned and os.path.isdir(options.root / directory) and session.workers.has_idle_core()):
        yield lambda: None
        return

    def take_snapshot() -> OutputSnapshot:
        root = f"{options.root}/"
        snapshot = OutputSnapshot(read_revision(options.root), {})
        for path in list_files(root, directory):
            content = read_prefix_or_empty(root + path, limits.MAX_FILE_BYTES)
            snapshot.digests[path] = sha1(content).digest() if 0 < len(content) < limits.MAX_FILE_BYTES else b""
        return snapshot

    with session.workers.compute_in_background(take_snapshot, OutputSnapshot, is_slow=True) as get_result:

        def get_snapshot() -> OutputSnapshot | None:
            try:
                snapshot = get_result().get_value()
            except OSError:  # The writer lists the directory again, and reports the error.
                return None
            return snapshot if snapshot.revision == read_revision(options.root) else None

        yield get_snapshot

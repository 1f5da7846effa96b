"""The directory under `.lhpc/spark/` in which the runs of one environment keep their tables."""

import hashlib
import re
import shutil
from contextlib import AbstractContextManager
from pathlib import Path

import msgspec

from ...backends.spark.emulator.plan import ExecutionPlan
from ...compiler import Options
from ...compiler.session.cache import ensure_state_directory
from ...compiler.session.locks import hold_file_lock
from ..files import SPARK_STATE_DIRECTORY, write_atomically
from ..requests import RemoteServer


class RunRecord(msgspec.Struct):
    plan: ExecutionPlan
    """The plan of the last run."""
    row_counts: dict[str, int]
    """The row count of each physical table after the last successful run that wrote it."""


class RunState:
    def __init__(self, options: Options, remote: RemoteServer | None) -> None:
        self._root = options.root
        name = "run-" + re.sub(r"[^A-Za-z0-9_-]", "_", options.env or "")
        if remote:
            server = remote.address.partition("/;")[0].rstrip("/") + remote.project_root.rstrip("/")
            name += "-" + hashlib.sha256(server.encode()).hexdigest()[:8]
        self._directory = options.root / SPARK_STATE_DIRECTORY / name
        self._record_file = self._directory / "run.json"
        self.tables_directory: Path = self._directory / "tables"

    def create_lock(self) -> AbstractContextManager[None]:
        """Return the lock that serializes the commands of different processes on these tables."""
        ensure_state_directory(self._root)
        self._directory.parent.mkdir(exist_ok=True)
        return hold_file_lock(self._directory.with_suffix(".lock"))

    def load_record(self) -> RunRecord | None:
        """Return `None` if there was no run, or if the project has moved: consumed files have absolute paths."""
        try:
            record = msgspec.json.decode(self._record_file.read_bytes(), type=RunRecord)
        except (OSError, msgspec.DecodeError):
            return None
        return record if record.plan["samples_directory"] == str(self._root / "samples") else None

    def save_record(self, record: RunRecord) -> None:
        write_atomically(self._record_file, msgspec.json.encode(record))

    def delete_tables(self) -> None:
        shutil.rmtree(self._directory, ignore_errors=True)

"""Persists task results with the digests of their inputs. A task runs again if one of those digests differs.

The files are MessagePack with a checksum, so loading them runs no code and corruption is detected. Recent entries
have a small file of their own, so that an edit does not rewrite the large one. Each entry is validated independently,
so any combination of older and newer files is correct.
"""

import contextlib
import functools
import os
import sys
import zlib
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from .options import Options
from .queries import QueryEngine, TaskResult
from .serialization import CacheEntry, decode_value, encode_value
from .sources import SourceDatabase

T = TypeVar("T")
BatchFunction = Callable[[Any, Sequence[str]], Sequence[TaskResult[Any]]]
"""A module-level function that takes the `CompilationSession` and keys, and returns one result for each key."""
EntryPreparer = Callable[[Sequence[CacheEntry]], None]
"""Does optional work on entries, such as decoding them, while other processes compute further entries."""
BatchRunner = Callable[
    [BatchFunction, Sequence[str], int, EntryPreparer | None, Sequence[CacheEntry]], list[CacheEntry]
]

MIN_PARALLEL_KEY_COUNT = 64
STATE_DIRECTORY = ".lhpc"
PROJECT_KEY_PREFIX = "project:"
ENVIRONMENT_VARIABLES = ("WORKSPACE_ENV", "LOGICAL_ENV", "LHP_IGNORE_VERSION")
_ARRAY32_MARKER = b"\xdd"
"""The MessagePack type byte of an array whose length follows in four bytes."""
_TRAILER_SIZE = 16


def ensure_state_directory(root: Path) -> Path:
    """Create and return the git-ignored directory for caches and local state under `root`."""
    directory = root / STATE_DIRECTORY
    if not (directory / ".gitignore").exists():
        directory.mkdir(exist_ok=True)
        (directory / ".gitignore").write_text("*\n")
    return directory


def compute_compiler_fingerprint() -> list[str | int]:
    """Return a value that changes with the compiler's source, and with the libraries installed beside msgspec."""
    package_root = Path(__file__).parents[2]
    fingerprint: list[str | int] = [sys.version, Path(msgspec.__file__).parents[1].stat().st_mtime_ns]
    for package in ("ir", "compiler", "backends", "schemas"):
        for directory, subdirectories, file_names in os.walk(package_root / package):
            subdirectories[:] = [name for name in subdirectories if name not in ("__pycache__", "codes")]
            fingerprint += [os.stat(f"{directory}/{name}").st_mtime_ns for name in file_names]
    return fingerprint


_get_process_fingerprint = functools.cache(compute_compiler_fingerprint)
"""A process keeps running the code that it has imported, so it computes the fingerprint once."""


class DiskCache:
    def __init__(
        self,
        options: Options,
        sources: SourceDatabase,
        queries: QueryEngine,
        run_batches: BatchRunner,
        *,
        enabled: bool,
        name: str = "cache",
        previous_cache: "DiskCache | None" = None,
    ) -> None:
        """Load the entries for `options` from disk, or from `previous_cache` if that has the same fingerprint."""
        self.miss_count = 0
        self._options = options
        self._sources = sources
        self._queries = queries
        self._run_batches = run_batches
        self.enabled = enabled
        self._used_entries: dict[str, CacheEntry] = {}
        self._base_entries: dict[str, CacheEntry] = {}
        self._stored_entries: dict[str, CacheEntry] = {}
        self._decoded_values: dict[int, tuple[CacheEntry, Any]] = {}
        """By the `id` of the entry, which the tuple keeps alive."""
        self._previous_values = previous_cache._decoded_values if previous_cache else {}
        variant = _encode_variant(options)
        self._base_path = options.root / STATE_DIRECTORY / f"{name}-{zlib.crc32(variant):08x}"
        self._recent_path = self._base_path.with_name(f"{self._base_path.name}-recent")
        variable_values = [os.environ.get(variable) for variable in ENVIRONMENT_VARIABLES]
        self._fingerprint: bytes = variant + encode_value([_get_process_fingerprint(), variable_values])
        if previous_cache and previous_cache._fingerprint == self._fingerprint:
            self.enabled = False
            self._base_entries = previous_cache._base_entries
            # The project entry has a new key after each edit, so a language server would accumulate them.
            for key, entry in previous_cache._stored_entries.items():
                if not key.startswith(PROJECT_KEY_PREFIX):
                    self._stored_entries[key] = entry
            self._stored_entries.update(previous_cache._used_entries)
        elif enabled:
            self.load()
            self.enabled = options.save_cache

    def load(self) -> None:
        """Replace the stored entries with those on disk, which another process may have written."""
        self.miss_count = 0
        self._base_entries = self._read_entries(self._base_path)
        self._stored_entries = self._base_entries | self._read_entries(self._recent_path)

    def has_entry(self, namespace: str, key: str) -> bool:
        return self._find_valid_entry(f"{namespace}:{key}") is not None

    def add_entry(self, namespace: str, key: str, entry: CacheEntry) -> None:
        """Store `entry`, which the caller computed as the batch function of `namespace` would."""
        self.miss_count += 1
        self._stored_entries[f"{namespace}:{key}"] = entry

    def add_pure_entries(self, other: "DiskCache") -> None:
        """Store the entries that `other` used and that have no inputs. Their values depend on their keys only."""
        for key, entry in other._used_entries.items():
            if not entry.input_digests and key not in self._stored_entries:
                self.miss_count += 1
                self._stored_entries[key] = entry

    def get_or_compute_batch(
        self,
        namespace: str,
        batch: BatchFunction,
        keys: Sequence[str],
        parallel_from: int = MIN_PARALLEL_KEY_COUNT,
        prepare_entries: EntryPreparer | None = None,
    ) -> list[CacheEntry]:
        """Return the entry for each of `keys`, and record its inputs as dependencies of the running task.

        `batch` computes the missing entries, in worker processes if there are at least `parallel_from` of them.
        """
        entries: dict[str, CacheEntry] = {}
        missing_keys: list[str] = []
        for key in keys:
            entry = self._find_valid_entry(f"{namespace}:{key}")
            if entry is None:
                missing_keys.append(key)
            else:
                entries[key] = entry
        if missing_keys:
            self.miss_count += len(missing_keys)
            new_entries = self._run_batches(batch, missing_keys, parallel_from, prepare_entries, list(entries.values()))
            entries.update(zip(missing_keys, new_entries, strict=True))
        for key, entry in entries.items():
            self._used_entries[f"{namespace}:{key}"] = entry
            self._sources.input_digests.update(entry.input_digests)
        return [entries[key] for key in keys]

    def get_or_compute_entry(self, key: str, task: Callable[[], T], value_type: type[T]) -> TaskResult[T]:
        """Return the cached result for `key`, or run `task` and cache its result."""
        entry = self._find_valid_entry(key)
        if entry is not None:
            self._used_entries[key] = entry
            self._sources.input_digests.update(entry.input_digests)
            return entry.to_result(value_type)
        self.miss_count += 1
        result = self._queries.run_isolated(task)
        self._used_entries[key] = CacheEntry.from_result(result)
        return result

    def decode_entry(self, entry: CacheEntry, value_type: type[T]) -> T:
        """Return the value of `entry`. It is shared with the previous and the next cache, so it must not be mutated."""
        item = self._decoded_values.get(id(entry)) or self._previous_values.get(id(entry))
        if item is None:
            item = (entry, decode_value(entry.value, value_type))
        self._decoded_values[id(entry)] = item
        return item[1]

    def collect_input_digests(self) -> dict[str, bytes]:
        """Return the digest of every input of the entries that this compilation used."""
        return {path: digest for entry in self._used_entries.values() for path, digest in entry.input_digests.items()}

    def save(self, *, keep_unused: bool = False) -> None:
        """Write the used entries, or with `keep_unused` all. An I/O error is ignored, because the cache is optional."""
        if not self.enabled or not self.miss_count:
            return
        if self._options.file_overlays and self._stored_entries:
            return
        entries = self._stored_entries | self._used_entries if keep_unused else self._used_entries
        recent_entries = {key: entry for key, entry in entries.items() if entry is not self._base_entries.get(key)}
        temporary_path = self._base_path.with_suffix(f".{os.getpid()}-{id(self)}")
        try:
            ensure_state_directory(self._options.root)
            if len(recent_entries) * 4 < len(entries):
                self._write_entries(temporary_path, recent_entries)
                temporary_path.replace(self._recent_path)
            else:
                self._write_entries(temporary_path, entries)
                temporary_path.replace(self._base_path)
                self._recent_path.unlink(missing_ok=True)
                self._base_entries = entries.copy()
        except (OSError, UnicodeError):
            with contextlib.suppress(OSError):
                temporary_path.unlink()

    def _find_valid_entry(self, key: str) -> CacheEntry | None:
        entry = self._used_entries.get(key) or self._stored_entries.get(key)
        if entry is not None and self._sources.has_digests(entry.input_digests):
            return entry
        # After an edit is undone, or in another revision, the entry from before the edit is valid again.
        base_entry = self._base_entries.get(key)
        if base_entry is not None and base_entry is not entry and self._sources.has_digests(base_entry.input_digests):
            return base_entry
        return None

    def _build_checksum_trailer(self, checksum: int) -> bytes:
        return b"%08x%08x" % (zlib.crc32(self._fingerprint), checksum)

    def _write_entries(self, path: Path, entries: dict[str, CacheEntry]) -> None:
        """Write `entries` to `path` one at a time, to avoid a second copy of the cache in memory."""
        checksum = 0
        array_header = _ARRAY32_MARKER + len(entries).to_bytes(4)
        with path.open("wb", buffering=1 << 18) as file:
            for chunk in chain([array_header], map(encode_value, entries.items())):
                checksum = zlib.crc32(chunk, checksum)
                file.write(chunk)
            file.write(self._build_checksum_trailer(checksum))

    def _read_entries(self, path: Path) -> dict[str, CacheEntry]:
        """Return the entries in `path`, or none if the file is missing, corrupt or from another compiler version."""
        try:
            content = memoryview(path.read_bytes())
            body = content[:-_TRAILER_SIZE]
            if bytes(content[-_TRAILER_SIZE:]) != self._build_checksum_trailer(zlib.crc32(body)):
                return {}
            return dict(decode_value(body, list[tuple[str, CacheEntry]]))
        except (OSError, msgspec.DecodeError):
            return {}


def _encode_variant(options: Options) -> bytes:
    """Encode the fields of `options` that the result of a per-file task can depend on."""
    return encode_value(
        [
            options.env,
            options.output_directory,
            options.backend,
            options.include_tests,
            options.bundle,
            options.sandbox,
            options.format,
            options.render_flowgroups,
            options.allow_credentials,
        ]
    )

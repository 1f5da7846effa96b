"""Writes a set of files so that a failure leaves the previous ones intact."""

import contextlib
import os
import shutil
from pathlib import Path

from ...ir.codes import Code
from ...ir.diagnostics import Failure, error
from ...ir.origin import Span
from ..session.sources import resolve_path

WRITE_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | getattr(os, "O_BINARY", 0)
TEMPORARY_SUFFIX = ".lhpc-tmp"
MIN_THREADED_FILE_COUNT = 200


def create_output_error(message: str, path: str, help: str) -> Failure:
    return Failure(error(Code.UNSAFE_OUTPUT_PATH, message, Span(path), help))


def write_report(path: Path, content: bytes) -> None:
    """Atomically replace `path`, a file that is not part of the build output, with `content`."""
    temporary_path = path.with_name(f".{path.name}.{os.getpid()}{TEMPORARY_SUFFIX}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary_path.write_bytes(content)
        temporary_path.replace(path)
    except OSError as exception:
        with contextlib.suppress(OSError):
            temporary_path.unlink()
        message = f"`{path}` cannot be written: {exception.strerror}."
        raise create_output_error(message, str(path), "Grant write permission, or choose another directory.") from None


def write_staged(root: str, files: dict[str, bytes], first_path: str) -> None:
    """Write `files` under temporary names, then rename them, starting with `first_path`.

    A new directory is filled under a temporary name, so it takes one rename rather than one for each file.
    """
    staged_paths: dict[str, str] = {}
    directories: dict[str, str] = {}
    pending_writes: list[tuple[str, bytes]] = []

    def create_staged_name(path: str) -> str:
        staged_paths[path] = os.path.join(
            os.path.dirname(path), f".{len(staged_paths)}-{os.getpid()}{TEMPORARY_SUFFIX}"
        )
        return staged_paths[path]

    def get_staging_directory(directory: str) -> str:
        if directory not in directories:
            parent, name = os.path.split(directory)
            directories[directory] = directory
            if not os.path.isdir(directory):
                directories[directory] = (
                    create_staged_name(directory)
                    if get_staging_directory(parent) == parent
                    else os.path.join(get_staging_directory(parent), name)
                )
                os.mkdir(directories[directory])
        return directories[directory]

    try:
        for path, content in files.items():
            path = resolve_path(root, path)
            directory, _, name = path.rpartition("/")
            staging_directory = get_staging_directory(directory)
            pending_writes.append(
                (create_staged_name(path) if staging_directory == directory else f"{staging_directory}/{name}", content)
            )
        _write_files(pending_writes)
        for path in sorted(staged_paths, key=lambda path: path != root + first_path):
            os.replace(staged_paths[path], path)
            del staged_paths[path]
    finally:
        for temporary_path in staged_paths.values():
            with contextlib.suppress(OSError):
                (shutil.rmtree if os.path.isdir(temporary_path) else os.unlink)(temporary_path)


def _write_files(files: list[tuple[str, bytes]]) -> None:
    """Write `files`. File creation is mostly kernel time, so a second thread speeds up a large set."""

    def write_batch(batch: list[tuple[str, bytes]]) -> None:
        for path, content in batch:
            descriptor = os.open(path, WRITE_FLAGS, 0o666)
            try:
                while content:
                    content = content[os.write(descriptor, content) :]
            finally:
                os.close(descriptor)

    if len(files) < MIN_THREADED_FILE_COUNT:
        return write_batch(files)
    from concurrent.futures import ThreadPoolExecutor  # Slow to import.

    with ThreadPoolExecutor(1) as pool:
        second_half = pool.submit(write_batch, files[len(files) // 2 :])
        write_batch(files[: len(files) // 2])
        second_half.result()

"""Lists the output on disk, and distinguishes generated files from hand-written ones."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha1
from pathlib import Path

from ...backends import output_layout
from ...ir.program import PROVIDER_PACKAGE, RUNTIME_PACKAGE, USER_PACKAGE
from ..driver.compilation import Compilation
from ..session import limits
from ..session.cache import STATE_DIRECTORY, ensure_state_directory
from ..session.session import CompilationSession
from ..session.sources import read_file_prefix
from .staging import TEMPORARY_SUFFIX

HEADER_SIZE = 1024
# The header is in the leading comments: a shebang, a notebook marker or a title may precede it.
HEADER_PATTERN = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:#.*\n|\r?\n){0,5}"
    + b"(?:%s)" % b"|".join(re.escape(header.encode()) for header in output_layout.RECOGNIZED_HEADERS)
)
DIGEST_DIRECTORY = "output-digests"
"""Under `.lhpc/`: an empty file, named by a digest, for each generated file that has no header."""


def owns_output_directory(session: CompilationSession) -> bool:
    """Return whether a build owns every file in the output directory."""
    options = session.options
    return options.output_directory is None and not os.path.islink(options.root / session.target.output_directory)


def list_owned_files(compilation: Compilation, output_paths: Iterable[str] | None = None) -> Iterator[str]:
    """Yield the files on disk that a full build replaces or removes.

    `output_paths` is a listing of the output directory, if the caller has one.
    """
    options = compilation.session.options
    target = compilation.session.target
    root = f"{options.root}/"
    if owns_output_directory(compilation.session):
        yield from output_paths or list_files(root, target.output_directory)
    else:
        yield from _list_generated_files(root, target.output_directory)
    if target.bundle:
        yield from list_files(root, output_layout.RESOURCE_DIRECTORY)
    if options.backend and compilation.session.layout.is_deployable and not target.sandbox:
        for path in list_files(root, output_layout.get_monitoring_directory(target.env), depth=1):
            if has_generated_header(root + path):
                yield path
        if compilation.session.is_bundle_excluded():
            return
        header = output_layout.MONITORING_JOB_HEADER.encode()
        for path in list_files(root, output_layout.JOB_DIRECTORY, depth=1):
            if path.endswith(output_layout.JOB_SUFFIX) and read_prefix_or_empty(root + path, len(header)) == header:
                yield path


def _list_generated_files(root: str, output_directory: str) -> Iterator[str]:
    """Yield the generated files of an `output_directory` that may also contain the user's files."""
    for path in list_files(root, output_directory, depth=12):
        parts = os.path.relpath(path, output_directory).split(os.sep)
        if parts[0] == output_layout.WHEEL_DIRECTORY:
            if _is_wheel(path) and parts[2:-1] == ["dist"]:
                yield path
        elif len(parts) == 2 or (len(parts) > 2 and parts[1] in (USER_PACKAGE, PROVIDER_PACKAGE, RUNTIME_PACKAGE)):
            if path.endswith(".py") and has_generated_header(os.path.join(root, path)):
                yield path


def list_files(root: str, directory: str, depth: int = -1) -> Iterator[str]:
    """Yield the files under `directory`. Symbolic links are listed, never followed."""
    try:
        entries = list(os.scandir(os.path.join(root, directory)))
    except (FileNotFoundError, NotADirectoryError):
        return
    prefix = "" if directory == "." else f"{directory}/"
    for entry in entries:
        if not entry.is_dir(follow_symlinks=False):
            yield prefix + entry.name
        elif depth != 1:
            yield from list_files(root, prefix + entry.name, depth - 1)


def read_prefix_or_empty(path: str, size: int) -> bytes:
    """Return the first `size` bytes of `path`, or no bytes if it cannot be read."""
    try:
        return read_file_prefix(path, size)
    except OSError:
        return b""


def has_content(path: str, expected: bytes) -> bool:
    """Compare `path` with `expected`. Line endings are ignored where they do not affect the file's behaviour."""
    actual = read_prefix_or_empty(path, 2 * len(expected) + 1)
    if actual == expected:
        return True
    return path.endswith((".py", ".yml", ".yaml", ".json", ".sql")) and actual.replace(b"\r\n", b"\n") == expected


def has_generated_header(path: str) -> bool:
    return HEADER_PATTERN.match(read_prefix_or_empty(path, HEADER_SIZE)) is not None


def find_hand_written_files(root: Path, paths: Iterable[str]) -> list[str]:
    """Return those of `paths` that no build wrote, and that therefore cannot be regenerated."""
    return sorted(path for path in paths if not _is_generated(root, path))


def _is_generated(root: Path, path: str) -> bool:
    absolute_path = os.path.join(root, path)
    if TEMPORARY_SUFFIX in path or path.endswith(".pyc") or _is_wheel(path) or has_generated_header(absolute_path):
        return True
    if path.endswith("/__init__.py") and os.lstat(absolute_path).st_size == 0:
        return True
    digest = _compute_digest(path, read_prefix_or_empty(absolute_path, limits.MAX_FILE_BYTES))
    return (root / STATE_DIRECTORY / DIGEST_DIRECTORY / digest).exists()


def record_headerless_files(root: Path, files: Mapping[str, bytes]) -> None:
    """Record which of `files` lack a header, as a plug-in back end's may, so that later builds recognize them."""
    for path, content in files.items():
        if not HEADER_PATTERN.match(content) and not _is_wheel(path):
            directory = ensure_state_directory(root) / DIGEST_DIRECTORY
            directory.mkdir(exist_ok=True)
            (directory / _compute_digest(path, content)).touch()


def _compute_digest(path: str, content: bytes) -> str:
    return sha1(os.fsencode(path) + b"\0" + content).hexdigest()


def _is_wheel(path: str) -> bool:
    return path.endswith(".whl") and "/dist/lhp_" in path

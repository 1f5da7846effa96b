"""The only reader of a project's files. It records a digest of every input, including missing files, for the cache."""

import functools
import os
from collections.abc import Iterator
from hashlib import sha1
from pathlib import Path

from ...backends.output_layout import RESOURCE_DIRECTORY
from ...ir.codes import Code
from ...ir.diagnostics import Failure, create_unknown_name_diagnostic, error
from ...ir.origin import NodeReference, Span
from . import limits
from .options import Options

YAML_SUFFIXES = (".yaml", ".yml")
READ_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)
IGNORED_NAME_PREFIXES = ("._", ".#", ".ipynb_checkpoints", "__pycache__", ".lhpc", ".git", ".venv")


class SourceDatabase:
    """Reads each file once, so that a compilation sees one version. Paths are relative to the root and use `/`."""

    def __init__(self, options: Options) -> None:
        self.input_digests: dict[str, bytes] = {}
        """The digest of each file and directory (`name/`) that the running task has accessed."""
        self._root = f"{options.root}/"
        self._allowed_root = options.allowed_root_directory
        self._resolve_directory = functools.cache(os.path.realpath)
        self._file_overlays = options.file_overlays
        self._contents: dict[str, bytes | OSError] = dict(options.file_overlays)
        self._listings: dict[str, list[str]] = {}
        self._digests: dict[str, bytes] = {}
        self._allowed_files: set[str] = set()
        """The files that a listing has shown to be no links, in a directory to which access is allowed."""

    def compute_digest(self, path: str) -> bytes:
        """Return the digest of a file, of the listing `directory/`, or of the filtered listing `directory//word/`."""
        digest = self._digests.get(path)
        if digest is not None:
            return digest
        if path.endswith("/"):
            directory, _, word = path[:-1].partition("//")
            content = os.fsencode(
                "\0".join(self._find_files_containing(directory, word) if word else self._get_listing(path))
            )
        else:
            content = self._get_content(path)
        digest = sha1(content).digest() if isinstance(content, bytes) else str(content.errno).encode()
        self._digests[path] = digest
        return digest

    def has_digests(self, expected_digests: dict[str, bytes]) -> bool:
        """Return whether each path in `expected_digests` has that digest."""
        known_digests = self._digests
        for path, expected_digest in expected_digests.items():
            if (known_digests.get(path) or self.compute_digest(path)) != expected_digest:
                return False
        return True

    def get_digests(self) -> dict[str, bytes]:
        """Return the digest of every file and directory that this process has read or looked for."""
        return dict(self._digests)

    def read_optional_bytes(self, path: str) -> bytes | None:
        """Return the content of `path`, or None if it cannot be read."""
        self.input_digests[path] = self.compute_digest(path)
        content = self._get_content(path)
        return content if isinstance(content, bytes) else None

    def read_bytes(self, path: str, location: Span | NodeReference | None = None) -> bytes:
        """Return the content of `path`. Raise `Failure` at `location`, the reference to it, if it cannot be read."""
        content = self.read_optional_bytes(path)
        if content is None:
            raise self._create_read_failure(path, location or Span(path))
        if len(content) > limits.MAX_FILE_BYTES:
            message = f"`{path}` is larger than {limits.MAX_FILE_BYTES >> 20} MiB."
            raise Failure(limits.create_limit_error(message, location or Span(path)))
        return content

    def _create_read_failure(self, path: str, location: Span | NodeReference) -> Failure:
        exception = self._contents[path]
        if isinstance(exception, PermissionError):
            message = f"`{path}` cannot be read: {exception.strerror}."
            return Failure(error(Code.FILE_ACCESS_ERROR, message, location, "Grant read permission."))
        directory, _, name = path.rpartition("/")
        candidates: list[str] = []
        if directory and not os.path.isabs(directory) and ".." not in directory:
            candidates = [candidate.removeprefix(f"{directory}/") for candidate in self.list_files(directory)]
        message = f"There is no file `{path}`."
        help = "Correct the path. It starts at the project root, not at the YAML file."
        return Failure(create_unknown_name_diagnostic(Code.FILE_NOT_FOUND, message, location, name, candidates, help))

    def read_text(self, path: str, location: Span | NodeReference | None = None) -> str:
        import webencodings  # pyright: ignore[reportMissingTypeStubs]  # Slow to import.

        try:
            return _normalize_newlines(webencodings.decode(self.read_bytes(path, location), "utf-8", "strict")[0])
        except UnicodeDecodeError as exception:
            raise create_encoding_failure(path, exception.object, exception.start) from None

    def read_lines(self, path: str) -> list[str]:
        """Return the lines of `path` for display. Invalid bytes are replaced, and a missing file is empty."""
        import webencodings  # pyright: ignore[reportMissingTypeStubs]  # Slow to import.

        return _normalize_newlines(webencodings.decode(self.read_optional_bytes(path) or b"", "utf-8")[0]).split("\n")

    def list_files(self, directory: str) -> list[str]:
        """Return the sorted paths of the files at any depth under `directory`."""
        self.input_digests[f"{directory}/"] = self.compute_digest(f"{directory}/")
        return self._get_listing(f"{directory}/")

    def list_yaml_files(self, directory: str) -> list[str]:
        return [path for path in self.list_files(directory) if path.lower().endswith(YAML_SUFFIXES)]

    def list_yaml_files_containing(self, directory: str, word: str) -> list[str]:
        """Return the YAML files that contain the ASCII `word`. The caller depends on this list, not on the contents."""
        key = f"{directory}//{word}/"
        self.input_digests[key] = self.compute_digest(key)
        return self._find_files_containing(directory, word)

    def _find_files_containing(self, directory: str, word: str) -> list[str]:
        contents = (
            (path, self._get_content(path))
            for path in self._get_listing(f"{directory}/")
            if path.lower().endswith(YAML_SUFFIXES)
        )
        # Without its zero bytes, a word in UTF-16 reads as ASCII.
        return [
            path for path, data in contents if isinstance(data, bytes) and word.encode() in data.replace(b"\0", b"")
        ]

    def _get_content(self, path: str) -> bytes | OSError:
        content = self._contents.get(path)
        if content is None:
            try:
                content = self._read_from_disk(path)
            except OSError as exception:
                content = exception
            except ValueError:
                content = FileNotFoundError(2, "not a path")
            self._contents[path] = content
        return content

    def _read_from_disk(self, path: str) -> bytes:
        absolute_path = resolve_path(self._root, path)
        if path not in self._allowed_files and self._is_access_denied(absolute_path):
            raise PermissionError(13, "it lies outside the repository's files")
        return read_file_prefix(absolute_path, limits.MAX_FILE_BYTES + 1)

    def _is_access_denied(self, path: str) -> bool:
        """Return whether `path` is outside the allowed root, or inside `.git`, which contains a token in CI."""
        if self._allowed_root is None:
            return False
        directory, name = os.path.split(path)
        is_regular_entry = name not in ("", ".", "..") and not os.path.islink(path)
        real_path = (
            os.path.join(self._resolve_directory(directory), name, "")
            if is_regular_entry
            else os.path.join(os.path.realpath(path), "")
        )
        relative_path = real_path.removeprefix(os.path.join(self._allowed_root, ""))
        return relative_path == real_path or ".git" in relative_path.lower().split(os.sep)

    def _get_listing(self, directory: str) -> list[str]:
        if directory not in self._listings:
            prefix = directory.removeprefix("./")
            overlay_paths = (path for path in self._file_overlays if path.startswith(prefix))
            self._listings[directory] = sorted(
                {*self._walk_directory(prefix, [os.path.realpath(self._root + prefix)]), *overlay_paths}
            )
        return self._listings[directory]

    def _walk_directory(self, directory: str, visited_directories: list[str]) -> Iterator[str]:
        try:
            absolute_path = os.path.join(self._root, directory)
            entries = [] if self._is_access_denied(absolute_path) else list(os.scandir(absolute_path))
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return
        except OSError as exception:
            message = f"The directory `{directory}` cannot be read: {exception.strerror}."
            raise Failure(error(Code.FILE_ACCESS_ERROR, message, Span(directory), "Grant read permission.")) from None
        for entry in entries:
            if entry.name.startswith(IGNORED_NAME_PREFIXES) or directory + entry.name == RESOURCE_DIRECTORY:
                continue
            if not entry.is_dir():
                if self._allowed_root and not entry.is_symlink() and entry.name.lower() != ".git":
                    self._allowed_files.add(directory + entry.name)
                yield directory + entry.name
                continue
            if entry.is_symlink():
                real_path = Path(entry.path).resolve()
                if any(
                    real_path.is_relative_to(other) or Path(other).is_relative_to(real_path)
                    for other in visited_directories
                ):
                    continue
                visited_directories.append(str(real_path))
            yield from self._walk_directory(f"{directory}{entry.name}/", visited_directories)


def _normalize_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def resolve_path(root: str, path: str) -> str:
    """Return `path` if it is absolute, or else append it to `root`, which ends with a separator."""
    # `os.path.isabs` takes a tenth of the time of reading a file, so it is skipped for a plainly relative path.
    is_relative = path[:2].isalnum() or not os.path.isabs(path)
    return root + path if is_relative else path


def read_file_prefix(path: str, size: int) -> bytes:
    """Return at most `size` bytes of `path`. `os.read` takes half the time of `open`, and this is a hot path."""
    descriptor = os.open(path, READ_FLAGS)
    try:
        chunk_size = min(size, 1 << 16)
        content = os.read(descriptor, chunk_size)
        if len(content) == chunk_size < size:
            content += os.read(descriptor, size - chunk_size)
        return content
    finally:
        os.close(descriptor)


def create_encoding_failure(path: str, content: bytes, offset: int) -> Failure:
    location = Span(path, content.count(b"\n", 0, offset) + 1)
    message = f"`{path}` is not UTF-8 text, or contains a control character."
    return Failure(error(Code.INVALID_ENCODING, message, location, "Save it as UTF-8."))


@functools.lru_cache(maxsize=4096)
def normalize_project_path(path: str) -> str:
    """Convert the user's `path` to the form that `SourceDatabase` takes."""
    return os.path.normpath(path.replace("\\", "/")).replace(os.sep, "/")

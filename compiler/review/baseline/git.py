"""Reads a revision from git's object store, without modifying the index or the working tree."""

import os
import subprocess
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from ....ir.codes import Code
from ....ir.diagnostics import Failure, error
from ....ir.origin import Span
from ...session import limits

_SYMLINK_MODE = "120000"
_SUBMODULE_MODE = "160000"


class TreeEntry(NamedTuple):
    mode: str
    object_id: str
    path: str

    @property
    def is_regular_file(self) -> bool:
        return self.mode not in (_SYMLINK_MODE, _SUBMODULE_MODE)


def run_git(directory: Path, *arguments: str, stdin: bytes = b"") -> bytes | None:
    """Return the command's standard output, or None if it fails."""
    # Git sets these variables for a hook, and they would override `directory`.
    env = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        result = subprocess.run(["git", *arguments], cwd=directory, env=env, input=stdin, capture_output=True)
    except OSError:
        return None
    return None if result.returncode else result.stdout


def find_repository(directory: Path) -> Path | None:
    output = run_git(directory, "rev-parse", "--show-toplevel")
    return Path(os.fsdecode(output.removesuffix(b"\n"))).resolve() if output else None


def resolve_commit(repository: Path, revision: str) -> str:
    commit = run_git(repository, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    if commit:
        return commit.decode().strip()
    message = f"Git cannot resolve the revision `{revision}`."
    help = "Name a branch, tag or commit, or run `git fetch` first."
    if run_git(repository, "rev-parse", "--is-shallow-repository") == b"true\n":
        message += " This clone is shallow, so it lacks most history."
        help = "Run `git fetch --depth=1 origin BRANCH` and compare with `FETCH_HEAD`, or set `fetch-depth: 0` in CI."
    raise create_git_error(message, help)


def create_git_error(message: str, help: str) -> Failure:
    return Failure(error(Code.GIT_REVISION_UNAVAILABLE, message, Span("lhp.yaml"), help))


def list_tree(repository: Path, commit: str, directory: str = ".") -> list[TreeEntry]:
    """Return the files below `directory`, except those whose path could leave it or enter `.git`."""
    listing = run_git(repository, "--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--", directory)
    if listing is None:
        raise create_git_error(f"Git cannot read commit `{commit}` in `{repository.name}`.", "Run `git fetch` there.")
    entries: list[TreeEntry] = []
    for row in _split_listing(listing):
        attributes, _, path = row.partition("\t")
        mode, _, object_id = attributes.split()
        if {"", "..", ".git"}.isdisjoint(path.lower().replace("\\", "/").split("/")):
            entries.append(TreeEntry(mode, object_id, path))
    return entries


def list_tracked_paths(repository: Path) -> list[str] | None:
    """Return the paths in the index or in `HEAD`, or None if git fails."""
    listing = run_git(repository, "ls-files", "-z", "--with-tree=HEAD")
    return None if listing is None else _split_listing(listing)


def _split_listing(listing: bytes) -> list[str]:
    return os.fsdecode(listing).split("\0")[:-1]


def read_blobs(repository: Path, commit: str, object_ids: Collection[str]) -> dict[str, bytes]:
    """Return the content of each of `object_ids`, except those that are too large for a source file."""
    if not object_ids:
        return {}
    failure = create_git_error(f"Git lacks files of commit `{commit}`.", "Run `git fetch`.")

    def run_batch(option: str, batch_ids: Collection[str]) -> bytes:
        stdin = "".join(f"{object_id}\n" for object_id in batch_ids).encode()
        output = run_git(repository, "cat-file", option, "--buffer", stdin=stdin)
        if output is None:
            raise failure
        return output

    sizes: dict[str, int] = {}
    for row in run_batch("--batch-check=%(objectname) %(objectsize)", object_ids).decode().splitlines():
        object_id, size = row.split()
        if size == "missing":
            raise failure
        if int(size) <= limits.MAX_FILE_BYTES:
            sizes[object_id] = int(size)
    output = run_batch("--batch", sizes)
    contents: dict[str, bytes] = {}
    end = -1
    for object_id, size in sizes.items():
        start = output.index(b"\n", end + 1) + 1
        end = start + size
        contents[object_id] = output[start:end]
    return contents


def export_tree(repository: Path, commit: str, directory: str, destination: Path) -> bool:
    """Write the files of `directory` below `destination`, and return whether they include a symbolic link.

    `git archive` is unsuitable, because the `export-ignore` attribute hides files from it.
    """
    entries = list_tree(repository, commit, directory)
    for parent in {os.path.dirname(entry.path) for entry in entries}:
        (destination / parent).mkdir(parents=True, exist_ok=True)
    for entry in entries:
        if entry.mode == _SUBMODULE_MODE and (repository / entry.path / ".git").exists():
            export_tree(repository / entry.path, entry.object_id, ".", destination / entry.path)
    contents = read_blobs(repository, commit, {entry.object_id for entry in entries if entry.mode != _SUBMODULE_MODE})
    blobs = [entry for entry in entries if entry.object_id in contents]
    # Links are created last, so that no file is written through one.
    blobs.sort(key=lambda entry: entry.mode == _SYMLINK_MODE)
    for entry in blobs:
        if entry.mode == _SYMLINK_MODE:
            _create_symlink(destination / entry.path, contents[entry.object_id])
        else:
            (destination / entry.path).write_bytes(contents[entry.object_id])
    return any(entry.mode == _SYMLINK_MODE for entry in blobs)


def _create_symlink(path: Path, target: bytes) -> None:
    """Without the privilege to create links, as on Windows by default, write `target` as a file, as git does."""
    try:
        os.symlink(os.fsdecode(target), path)
    except OSError:
        if not os.path.lexists(path):
            path.write_bytes(target)

"""Decides whether a review may use the cache. A committed cache could turn a breaking change into a safe one."""

import os
from pathlib import Path, PurePosixPath

from ...session.cache import STATE_DIRECTORY
from . import git


def is_cache_trusted(root: Path, repository: Path | None) -> bool:
    """Return whether the state directory of the project `root` contains nothing that `repository` tracks.

    Directories are compared by identity, because a file system can ignore letter case or have other aliases.
    """
    state_directory = root / STATE_DIRECTORY
    if repository is None or state_directory.is_symlink():
        return False
    if not state_directory.exists():
        return True
    is_submodule = os.path.lexists(state_directory / ".git")
    tracked_paths = git.list_tracked_paths(repository)
    if is_submodule or tracked_paths is None:
        return False
    tracked_directories: set[PurePosixPath] = set()
    for directory in map(PurePosixPath, {path.rpartition("/")[0] for path in tracked_paths}):
        tracked_directories.update((directory, *directory.parents))
    return not any(_is_same_directory(repository / directory, state_directory) for directory in tracked_directories)


def _is_same_directory(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except OSError:
        return False

"""Compares the files of a compilation with the disk."""

import functools
import os

from msgspec import field

from ...backends.output_layout import SHARED_RESOURCE_SUFFIX
from ...ir.values import Node
from ..driver.compilation import Compilation
from ..session.sources import resolve_path
from .ownership import has_content, list_owned_files
from .snapshot import OutputSnapshot


class OutputPlan(Node, frozen=True):
    """The changes that a build makes. Paths are relative to the project root."""

    created: list[str] = field(default_factory=list[str])
    changed: list[str] = field(default_factory=list[str])
    removed: list[str] = field(default_factory=list[str])
    unchanged: int = 0
    moved: dict[str, str] = field(default_factory=dict[str, str])
    """Set by a build: the new path, under `.lhpc/`, of each hand-written file among `changed` and `removed`."""
    removed_pipelines: dict[str, str] = field(default_factory=dict[str, str])
    """Set by a build: the resource key that the bundle no longer has, by pipeline name."""


def plan_output(compilation: Compilation, snapshot: OutputSnapshot | None = None) -> OutputPlan:
    """Return the changes that would make the disk match `compilation`. A file that matches `snapshot` is not read."""
    root = f"{compilation.session.options.root}/"
    files = compilation.files
    existing_paths = set(list_owned_files(compilation, snapshot.digests if snapshot else None))
    created: list[str] = []
    changed: list[str] = []
    is_directory = functools.cache(os.path.isdir)
    for path, content in files.items():
        if snapshot and snapshot.has_content(path, content):
            continue
        absolute_path = resolve_path(root, path)
        if path in existing_paths or (
            is_directory(absolute_path.rpartition("/")[0]) and os.path.lexists(absolute_path)
        ):
            if not has_content(absolute_path, content):
                changed.append(path)
        else:
            created.append(path)
    # A partial build never removes a file that all pipelines share.
    removed = [
        path
        for path in existing_paths - files.keys()
        if compilation.owns_path(path) and not (compilation.is_partial and path.endswith(SHARED_RESOURCE_SUFFIX))
    ]
    return OutputPlan(sorted(created), sorted(changed), sorted(removed), len(files) - len(created) - len(changed))

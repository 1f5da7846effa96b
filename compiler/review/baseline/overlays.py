"""Provides the files of a revision in memory. Git is asked only for the contents that the working tree lacks."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from ....backends.output_layout import RESOURCE_DIRECTORY
from ....ir.program import CODE_DIRECTORY
from ...driver.compilation import Compilation
from ...session.sources import IGNORED_NAME_PREFIXES
from . import git

_SHA1_ID_LENGTH = 40
_EXCLUDED_NAME = re.compile(rf"/(\.{{0,2}}/|{'|'.join(map(re.escape, IGNORED_NAME_PREFIXES))})")


def create_overlays(new: Compilation, repository: Path, commit: str, directory: str) -> dict[str, bytes] | None:
    """Return the files of `directory` in `commit`, by relative path, or None if it has a link or a submodule.

    A file of `new` is matched by its object id, so the result depends on neither the index nor timestamps.
    """
    entries = git.list_tree(repository, commit, directory)
    if not all(entry.is_regular_file for entry in entries):
        return None
    object_ids: dict[str, str] = {}
    for entry in entries:
        path = entry.path.removeprefix(f"{directory}/")
        if _is_overlay_path(path):
            object_ids[path] = entry.object_id
    hash_function = hashlib.sha1 if len(commit) == _SHA1_ID_LENGTH else hashlib.sha256
    contents: dict[str, bytes] = {}
    for path in object_ids.keys() & new.session.cache.collect_input_digests().keys():
        content = new.session.sources.read_optional_bytes(path)
        if content is not None:
            contents[hash_function(b"blob %d\0%b" % (len(content), content)).hexdigest()] = content
    contents |= git.read_blobs(repository, commit, set(object_ids.values()) - contents.keys())
    return {path: contents[object_id] for path, object_id in object_ids.items() if object_id in contents}


def are_overlay_paths(input_paths: Iterable[str]) -> bool:
    """Return whether overlays are equivalent to an exported tree for each file and listing in `input_paths`."""
    for path in input_paths:
        if path.endswith("/"):
            path = path[:-1].partition("//")[0]
        if path != "." and not _is_overlay_path(path):
            return False
    return True


def _is_overlay_path(path: str) -> bool:
    """Return whether `path` is normalized, inside the project, and neither ignored by listings nor generated."""
    if _EXCLUDED_NAME.search(f"/{path}/"):
        return False
    is_generated_code = path.startswith(f"{CODE_DIRECTORY}/") and path.endswith((".py", ".whl"))
    return not (is_generated_code or path.startswith(f"{RESOURCE_DIRECTORY}/"))

"""Applies an output plan to the disk. No other module writes or removes build output."""

import contextlib
import os
import re
import shutil
import time
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from ...backends.output_layout import JOB_DIRECTORY, PIPELINE_RESOURCE_SUFFIX, TARGET_GUARD_PATH
from ...ir.diagnostics import Failure
from ..driver.compilation import Compilation
from ..session.cache import STATE_DIRECTORY, ensure_state_directory
from ..session.locks import hold_file_lock
from ..session.sources import read_file_prefix
from .letter_case import rename_case_variants
from .ownership import find_hand_written_files, record_headerless_files
from .plan import OutputPlan, plan_output
from .safety import check_output_plan
from .snapshot import REVISION_FILE, REVISION_SIZE, OutputSnapshot, read_revision
from .staging import create_output_error, write_staged

RESOURCE_KEY = re.compile(rb"""(?m)^ +pipelines:\s+(?:#.*\n\s*)*['"]?([^\s'":]+)""")


def write_output(compilation: Compilation, snapshot: OutputSnapshot | None = None) -> OutputPlan:
    """Update the output on disk. Concurrent builds that write to one project are serialized by a file lock."""
    root = compilation.session.options.root
    revision_path = root / STATE_DIRECTORY / REVISION_FILE
    try:
        revision = snapshot.revision if snapshot else read_revision(root)
        plan = plan_output(compilation, snapshot)
        if not (plan.created or plan.changed or plan.removed):
            check_output_plan(compilation, plan)
            return plan
        with hold_file_lock(ensure_state_directory(root) / "lock"):
            if not revision or revision != read_revision(root):
                # Another build may have written files since `plan` was computed.
                plan = plan_output(compilation)
            revision_path.unlink(missing_ok=True)
            plan = _apply_plan(compilation, plan)
            with contextlib.suppress(OSError):
                revision_path.write_bytes(os.urandom(REVISION_SIZE))
            return plan
    except OSError as exception:
        raise _convert_write_error(exception, root) from None


def _convert_write_error(exception: OSError, root: Path) -> Failure:
    path = os.path.relpath(exception.filename2 or exception.filename or root, root)
    message = f"`{path}` cannot be written: {exception.strerror or exception}."
    return create_output_error(message, path, "Free disk space or grant write permission, and build again.")


def _apply_plan(compilation: Compilation, plan: OutputPlan) -> OutputPlan:
    """Back up hand-written files, then write the new files, and only then remove the stale ones."""
    root = compilation.session.options.root
    check_output_plan(compilation, plan)
    if rename_case_variants(root, plan.removed, compilation.files):
        plan = plan_output(compilation)
    files = {path: compilation.files[path] for path in plan.created + plan.changed}
    removed_pipelines = _find_removed_pipelines(root, plan, files)
    backup_paths = _back_up_files(root, find_hand_written_files(root, plan.changed + plan.removed))
    record_headerless_files(root, files)
    # Write the guard first, so that resources of another environment never exist without it.
    write_staged(f"{root}/", files, first_path=TARGET_GUARD_PATH)
    for path in plan.removed:
        (root / path).unlink(missing_ok=True)
    preserved_directories = (compilation.session.target.output_directory, JOB_DIRECTORY, "")
    for directory in sorted({os.path.dirname(path) for path in plan.removed}, reverse=True):
        while directory not in preserved_directories and _remove_if_empty(root / directory):
            directory = os.path.dirname(directory)
    return replace(plan, moved=backup_paths, removed_pipelines=removed_pipelines)


def _back_up_files(root: Path, paths: list[str]) -> dict[str, str]:
    """Copy `paths` into a new directory under `.lhpc/recovered/`, and return the path of each copy."""
    if not paths:
        return {}
    import tempfile  # Slow to import.

    parent_directory = ensure_state_directory(root) / "recovered"
    parent_directory.mkdir(exist_ok=True)
    directory = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=parent_directory))
    copies: dict[str, str] = {}
    for path in paths:
        # `--output` may be absolute or above the root, and the copy must stay inside `directory`.
        parts = [part for part in Path(path).parts if part not in ("..", Path(path).anchor)]
        copy = directory.joinpath(*parts)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(root / path, copy, follow_symlinks=False)
        copies[path] = copy.relative_to(root).as_posix()
    return copies


def _find_removed_pipelines(root: Path, plan: OutputPlan, files: Mapping[str, bytes]) -> dict[str, str]:
    """Return the resource keys on disk that `files` do not define, by pipeline name. A key identifies a pipeline."""
    new_keys: set[bytes] = set()
    for path, content in files.items():
        if path.endswith(PIPELINE_RESOURCE_SUFFIX):
            new_keys.update(RESOURCE_KEY.findall(content))
    removed_pipelines: dict[str, str] = {}
    for path in sorted(plan.changed + plan.removed):
        if path.endswith(PIPELINE_RESOURCE_SUFFIX):
            match = RESOURCE_KEY.search(read_file_prefix(str(root / path), 1 << 16))
            if match and match[1] not in new_keys:
                name = os.path.basename(path).removesuffix(PIPELINE_RESOURCE_SUFFIX)
                removed_pipelines[name] = match[1].decode(errors="replace")
    return removed_pipelines


def _remove_if_empty(directory: Path) -> bool:
    with contextlib.suppress(OSError):
        os.rmdir(directory)
        return True
    return False

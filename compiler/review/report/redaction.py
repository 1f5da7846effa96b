"""Removes literal credentials from the changes and diffs of a review."""

import difflib
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from ..model.changes import Change, Redact
from ..model.differences import list_changed_paths
from ..model.migrations import RunbookStep


def redact_change(change: Change, redact: Redact) -> Change:
    """Return `change` with every string that can contain a user's value redacted."""
    source = change.source
    if source:
        source = replace(source, text=redact(source.text))
    return replace(
        change,
        object=redact(change.object),
        objects=[redact(name) for name in change.objects],
        summary=redact(change.summary),
        advice=redact(change.advice),
        fixes={redact(fix): [redact(name) for name in names] for fix, names in change.fixes.items()},
        source=source,
        downstream=[redact(name) for name in change.downstream],
        readers=[redact(name) for name in change.readers],
    )


def redact_step(step: RunbookStep, redact: Redact) -> RunbookStep:
    return step._replace(
        title=redact(step.title),
        explanation=redact(step.explanation),
        commands=[redact(command) for command in step.commands],
        discards=redact(step.discards),
    )


def generate_redacted_diffs(
    old_files: Mapping[str, bytes], new_files: Mapping[str, bytes], redact: Redact
) -> Iterator[tuple[str, str]]:
    """Yield the path and unified diff of each file that differs between `old_files` and `new_files`."""
    for path in list_changed_paths(old_files, new_files):
        old_lines = _read_redacted_lines(old_files, path, redact)
        new_lines = _read_redacted_lines(new_files, path, redact)
        lines = difflib.unified_diff(old_lines, new_lines, f"a/{path}", f"b/{path}", lineterm="", n=2)
        yield path, "\n".join(lines) or f"{path} differs only in binary or redacted content"


def _read_redacted_lines(files: Mapping[str, bytes], path: str, redact: Redact) -> list[str]:
    if path.endswith(".whl"):
        return []
    return redact(files.get(path, b"").decode(errors="replace")).splitlines()

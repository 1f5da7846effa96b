"""What the checkpoint of a flow depends on, and how two versions of it are incompatible."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ....ir.graph import ActionNode, Dataset, Read, make_table_key
from ....ir.loads import DeltaLoad, Load, SqlLoad
from ....ir.origin import KeyPath
from ....ir.queries import SQL_KEYS, get_action_sql
from ....ir.transforms import TempTable
from ....ir.writes import SnapshotWrite
from ..model import risks
from ..model.changes import Redact, Rule, Summary, describe_transition, find_changed_words, format_code
from ..model.differences import Difference
from ..model.setting_rules import (
    COLUMN_SETTINGS,
    OPERATIONAL_SETTINGS,
    READER_TUNING,
    ROW_SETTINGS,
    SOURCE_SETTINGS,
    matches_setting,
)
from ..model.settings import NameOrder
from ..model.sql_text import normalize_sql
from .flow_nodes import FlowNode, list_flows
from .project_version import ProjectVersion, get_data_reads, get_output_name

TABLE_LABEL = ("table",)
_BATCH_READ_LABEL = ("batch_read",)
_STATEFUL_PYTHON = re.compile(r"group_?by|distinct|drop_?duplicates|\.agg\(|join|state|watermark", re.IGNORECASE)


class CheckpointDependency(NamedTuple):
    rule: Rule
    """The rule that applies if `value` changes."""
    label: KeyPath
    value: object
    step: ActionNode
    path: KeyPath


class Incompatibility(NamedTuple):
    rule: Rule
    summary: Summary
    words: frozenset[str]
    dependencies: list[CheckpointDependency]


def collect_checkpoint_dependencies(version: ProjectVersion, flow: FlowNode) -> list[CheckpointDependency]:
    """Return the dependencies in depth-first order. A flow that reads no stream has none."""
    if isinstance(flow.step.action, SnapshotWrite) or getattr(flow.step.action, "once", False):
        return []
    dependencies: list[CheckpointDependency] = []
    visited: set[tuple[ActionNode, bool]] = set()
    stack: list[tuple[ActionNode, Read | None, bool]] = [(flow.step, None, False)]
    if not isinstance(flow.step.action, TempTable):
        stack = [(flow.step, read, False) for read in flow.reads]
    while stack:
        reader, read, feeds_state = stack.pop()
        step = version.get_view(read) if read else reader
        if read and not step and read.is_streaming is not False:
            path = read.location if isinstance(read.location, tuple) else ("code",)
            table = make_table_key(version.graph.datasets[read.dataset].name)
            dependencies.append(CheckpointDependency(risks.NEW_SOURCE, TABLE_LABEL, table, reader, path))
        if step and (step, feeds_state) not in visited and version.may_stream(step):
            visited.add((step, feeds_state))
            feeds_state = feeds_state or _is_stateful_query(version, step)
            dependencies += _collect_query_dependencies(version, step, feeds_state)
            dependencies += _collect_setting_dependencies(version, step, feeds_state)
            feeds_state = feeds_state or _has_stateful_code(version, step)
            stack += [(step, step_read, feeds_state) for step_read in reversed(get_data_reads(step))]
    return dependencies


def has_stateful_flow(version: ProjectVersion, dataset: Dataset) -> bool:
    """Return whether the checkpoint of a flow into `dataset` may store values, and so depend on their types."""
    if dataset.kind not in ("streaming_table", "temp_table", "sink"):
        return False
    for flow in list_flows(dataset.writers):
        for step in [flow.step, *version.find_upstream_views(flow.reads)]:
            if version.may_stream(step) and (_is_stateful_query(version, step) or _has_stateful_code(version, step)):
                return True
    return False


def _has_stateful_code(version: ProjectVersion, step: ActionNode) -> bool:
    return any(map(_STATEFUL_PYTHON.search, version.get_code(step)))


def _is_streaming_read(version: ProjectVersion, read: Read) -> bool:
    view = version.get_view(read)
    return version.may_stream(view) if view else bool(read.is_streaming)


def _is_stateful_query(version: ProjectVersion, step: ActionNode) -> bool:
    if not get_action_sql(step.action):
        return False
    summary = version.summarize_query(step)
    stream_count = sum(_is_streaming_read(version, read) for read in get_data_reads(step))
    return summary.is_stateful or (summary.has_join and stream_count > 1)


def _collect_query_dependencies(
    version: ProjectVersion, step: ActionNode, feeds_state: bool
) -> Iterator[CheckpointDependency]:
    """`feeds_state` is whether this or a later step stores rows in the checkpoint, which then depends on columns."""
    if not get_action_sql(step.action):
        return
    summary = version.summarize_query(step)
    path = SQL_KEYS[type(step.action)]
    for operator in summary.operators:
        yield CheckpointDependency(risks.NEW_STATE, ("sql",), operator, step, path)
    if feeds_state:
        for projection in summary.projections:
            yield CheckpointDependency(risks.UNPROVEN_CHECKPOINT, ("sql",), normalize_sql(projection), step, path)
    for call in summary.table_functions:
        yield CheckpointDependency(risks.NEW_SOURCE, ("sql",), call, step, path)
    for key, value in summary.read_options:
        if not matches_setting((key,), READER_TUNING):
            is_reread = key == "ignorechanges" and value.lower() == "true"
            rule = risks.REREADS_FILES if is_reread else risks.UNPROVEN_CHECKPOINT
            yield CheckpointDependency(rule, ("options", key), value, step, path)
    for read in get_data_reads(step):
        if read.is_streaming is False and _is_streaming_read(version, read):
            yield CheckpointDependency(risks.NEEDS_REFRESH, _BATCH_READ_LABEL, True, step, path)


def _collect_setting_dependencies(
    version: ProjectVersion, step: ActionNode, feeds_state: bool
) -> Iterator[CheckpointDependency]:
    action = step.action
    if isinstance(action, Load) and not isinstance(action, DeltaLoad | SqlLoad):
        yield CheckpointDependency(risks.NEW_SOURCE, ("kind",), action.kind, step, ("kind",))
    for path, value in version.get_settings_except_sql(step).items():
        if path[-1] == "sql" or path == ("source", "table") or isinstance(value, NameOrder):
            continue
        if matches_setting(path, OPERATIONAL_SETTINGS, ROW_SETTINGS):
            continue
        if matches_setting(path, COLUMN_SETTINGS) and not feeds_state:
            continue
        rule = risks.UNPROVEN_CHECKPOINT
        if path == ("code",):
            rule = risks.NEW_CODE
        elif path == ("readMode",):
            rule = risks.MAY_NEED_REFRESH
        elif matches_setting(path, SOURCE_SETTINGS):
            rule = risks.NEW_SOURCE
        yield CheckpointDependency(rule, path, value, step, path)


def find_checkpoint_incompatibilities(
    old_dependencies: list[CheckpointDependency], new_dependencies: list[CheckpointDependency], redact: Redact
) -> Iterator[Incompatibility]:
    """Yield at most one incompatibility for each rule, the certain ones first."""
    ordered_rules = (risks.NEW_SOURCE, risks.NEW_STATE)
    for rule in (
        *ordered_rules,
        risks.NEEDS_REFRESH,
        risks.REREADS_FILES,
        risks.NEW_CODE,
        risks.MAY_NEED_REFRESH,
        risks.UNPROVEN_CHECKPOINT,
    ):
        old = [dependency for dependency in old_dependencies if dependency.rule is rule]
        new = [dependency for dependency in new_dependencies if dependency.rule is rule]
        if not old and not new:
            continue
        removed = _subtract_dependencies(old, new)
        added = _subtract_dependencies(new, old)
        if removed or added:
            words = find_changed_words([item.value for item in removed], [item.value for item in added])
            yield Incompatibility(rule, _summarize_change(removed, added, redact), words, added + removed)
        elif rule in ordered_rules and _list_ordered_values(old) != _list_ordered_values(new):
            yield Incompatibility(rule, Summary("Reorders the sources or joins of"), frozenset(), new + old)


def _summarize_change(
    removed: list[CheckpointDependency], added: list[CheckpointDependency], redact: Redact
) -> Summary:
    first = (added or removed)[0]
    old_value = next((dependency.value for dependency in removed if dependency.label == first.label), None)
    new_value = first.value if added else None
    if first.label == TABLE_LABEL:
        if old_value and new_value:
            return Summary("Changes the source of", describe_transition(str(old_value), str(new_value)))
        return Summary("Adds a source to" if added else "Removes a source from", f": {format_code(str(first.value))}")
    view_suffix = f", in {format_code(get_output_name(first.step))}"
    if first.label == _BATCH_READ_LABEL:
        return Summary("Removes `STREAM()` from" if added else "Adds `STREAM()` to", view_suffix)
    if first.rule is risks.NEW_STATE:
        old_value = "; ".join(str(dependency.value) for dependency in removed) or "none"
        new_value = "; ".join(str(dependency.value) for dependency in added) or "none"
    summary = Difference(first.label, old_value, new_value).create_summary(redact)
    if first.rule is risks.NEW_STATE:
        summary = summary._replace(event="Changes the joins, aggregations or deduplication of")
    return summary._replace(detail=summary.detail + view_suffix)


def _list_ordered_values(dependencies: list[CheckpointDependency]) -> list[object]:
    return [item.value for item in dependencies if item.label[-1] in ("table", "sql", "path", "subscribe")]


def _subtract_dependencies(
    dependencies: list[CheckpointDependency], others: list[CheckpointDependency]
) -> list[CheckpointDependency]:
    """Return the multiset difference, by label and value."""
    counts = Counter(repr((other.label, other.value)) for other in others)
    remaining: list[CheckpointDependency] = []
    for dependency in dependencies:
        key = repr((dependency.label, dependency.value))
        counts[key] -= 1
        if counts[key] < 0:
            remaining.append(dependency)
    return remaining

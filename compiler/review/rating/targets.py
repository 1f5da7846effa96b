"""Rates the changes to targets: tables, temporary tables and sinks."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from msgspec.structs import replace

from ....ir.graph import ActionNode
from ....ir.origin import KeyPath
from ....ir.transforms import TempTable
from ....ir.writes import MaterializedViewWrite, TableWrite
from ..analysis.checkpoints import collect_checkpoint_dependencies
from ..analysis.flow_nodes import FlowNode, FlowPair, find_sources, list_flows
from ..analysis.project_version import ProjectVersion, get_output_kind, get_output_name
from ..model import risks, setting_rules
from ..model.changes import (
    ADDS,
    REMOVES,
    Summary,
    describe_transition,
    find_changed_words,
    format_code,
    split_words,
    summarize_rename,
)
from ..model.migrations import TableLoss, TableMove
from .analysis_errors import report_new_analysis_errors
from .columns import compare_columns
from .comparison import Comparison, is_target_setting
from .flow_inputs import compare_flow_inputs, runs_sink_code
from .flows import compare_checkpoints, compare_flow_identities, pair_flows
from .materialized_views import compare_materialized_view

TargetPair = tuple[list[ActionNode], list[ActionNode]]
"""The writers of one target in the old and the new version."""

_METADATA_ONLY_FIELDS = (
    "comment",
    "description",
    "table_properties",
    "tags",
    "column_tags",
    "cluster_columns",
    "cluster_by_auto",
)


def pair_targets(comparison: Comparison, old_pipeline: str, new_pipeline: str) -> Iterator[TargetPair]:
    """Report the targets that are added, removed, moved or renamed, and yield the pairs that remain to be compared."""
    old_targets = comparison.old.targets.get(old_pipeline, {})
    new_targets = comparison.new.targets.get(new_pipeline, {})

    def is_moved(key: str, writers: list[ActionNode], version: ProjectVersion, other_version: ProjectVersion) -> bool:
        if not isinstance(writers[0].action, TableWrite) or (key in old_targets and key in new_targets):
            return False
        # Private tables of several pipelines can have one name.
        other_owner = other_version.target_owners.get(key)
        return other_owner is not None and key not in version.targets.get(other_owner, ())

    for key, writers in new_targets.items():
        if is_moved(key, writers, comparison.new, comparison.old):
            _report_moved_table(comparison, key, writers[0])
            old_writers = comparison.old.targets[comparison.old.target_owners[key]][key]
            if _compare_target_identity(comparison, old_writers[0], writers[0], is_renamed=False):
                yield old_writers, writers
    pairs = comparison.pair_items(
        [
            (key, writers)
            for key, writers in old_targets.items()
            if not is_moved(key, writers, comparison.old, comparison.new)
        ],
        [
            (key, writers)
            for key, writers in new_targets.items()
            if not is_moved(key, writers, comparison.new, comparison.old)
        ],
        lambda _, target: target[0],
        lambda _, target: _get_action_identity(target[1][0]),
        lambda version, target: (get_output_kind(target[1][0]), find_sources(version, list_flows(target[1])[0])),
    )
    for old_target, new_target in pairs:
        if old_target and new_target:
            if _compare_target_identity(comparison, old_target[1][0], new_target[1][0], old_target[0] != new_target[0]):
                yield old_target[1], new_target[1]
        elif new_target:
            _report_added_target(comparison, new_target[1][0])
        elif old_target:
            step = old_target[1][0]
            rule = risks.ORPHANED if _stores_rows(comparison.old, step) else risks.STOPPED
            loss = TableLoss((step.writes,))
            comparison.report_finding(rule, step, REMOVES, path=_get_name_path(step), removed=True, migration=loss)


def _report_added_target(comparison: Comparison, step: ActionNode) -> None:
    rule = risks.ADDED
    if runs_sink_code(step):
        settings = comparison.new.get_settings(step)
        code = settings.get(("code",)) or settings.get(("write_target", "batch_handler"))
        rule = setting_rules.select_sink_code_rule("", str(code))
    comparison.changed_steps.add(step)
    comparison.findings.append(
        comparison.create_finding(rule, step, ADDS, path=_get_name_path(step), is_self_contained=False)
    )


def _get_action_identity(step: ActionNode) -> Hashable:
    return get_output_kind(step), step.flowgroup.name, step.action.name


def _get_write_type(step: ActionNode) -> str:
    """Return the value of `write_target.type`, such as `streaming_table`."""
    return step.action.kind.split(".")[1]


def _get_name_path(step: ActionNode) -> KeyPath:
    return "write_target", "sink_name" if get_output_kind(step) == "sink" else "table"


def _stores_rows(version: ProjectVersion, step: ActionNode) -> bool:
    """Return whether the target of `step` is a table or a streaming temporary table."""
    if isinstance(step.action, TempTable):
        return bool(collect_checkpoint_dependencies(version, FlowNode("", "", step)))
    return isinstance(step.action, TableWrite)


def _report_moved_table(comparison: Comparison, key: str, step: ActionNode) -> None:
    old_owner = comparison.old.target_owners[key]
    new_owner = step.flowgroup.pipeline
    summary = Summary("Moves", f"from pipeline {format_code(old_owner)} to {format_code(new_owner)}")
    comparison.report_finding(
        risks.MOVED, step, summary, split_words(old_owner, new_owner), migration=TableMove(old_owner, new_owner)
    )


def _compare_target_identity(
    comparison: Comparison, old_step: ActionNode, new_step: ActionNode, is_renamed: bool
) -> bool:
    """Report a new name or table type. Return whether the definitions are still comparable."""
    if is_renamed:
        rule = risks.ORPHANED if _stores_rows(comparison.old, old_step) else risks.RECOMPUTED
        if get_output_kind(new_step) == "sink":
            rule = risks.MAY_RESTART
        words = find_changed_words(get_output_name(old_step), get_output_name(new_step))
        summary = summarize_rename(get_output_name(old_step), get_output_name(new_step))
        comparison.report_finding(
            rule, new_step, summary, words, _get_name_path(new_step), migration=TableLoss((old_step.writes,))
        )
    elif _get_write_type(old_step) != _get_write_type(new_step):
        summary = Summary(
            "Changes `type` of", describe_transition(_get_write_type(old_step), _get_write_type(new_step))
        )
        loss = TableLoss((old_step.writes,), requires_drop=True)
        path = ("write_target", "type")
        comparison.report_finding(
            risks.DROPPED_FIRST, new_step, summary, split_words(_get_write_type(new_step)), path, migration=loss
        )
        comparison.recreated_tables.add(new_step.writes)
        return False
    return True


def propagate_data_changes(comparison: Comparison, target_pairs: list[TargetPair]) -> None:
    """In topological order, compare each target that changed or that a change of rows can reach."""
    graph = comparison.new.graph
    pairs_by_dataset: dict[str, list[TargetPair]] = defaultdict(list)
    for old_writers, new_writers in target_pairs:
        pairs_by_dataset[new_writers[0].writes].append((old_writers, new_writers))
    affected = {step.writes for step in comparison.changed_steps} | comparison.recreated_tables
    rewritten_pairs = [pair for pair in target_pairs if not _write_same_rows(comparison, *pair)]
    changed_keys = affected | {writers[0].writes for pair in rewritten_pairs for writers in pair}
    comparison.old.anticipate_schemas(changed_keys)
    comparison.new.anticipate_schemas(changed_keys)
    rewritten_steps = {new_writers[0] for _, new_writers in rewritten_pairs}
    checked_keys: set[str] = set()
    for dataset in comparison.new.sorted_datasets:
        key = dataset.key
        finding_count = len(comparison.findings)
        is_affected = key in affected or not affected.isdisjoint(graph.get_inputs(key))
        for old_writers, new_writers in pairs_by_dataset.get(key, ()):
            if new_writers[0] in rewritten_steps:
                comparison.changed_steps.add(new_writers[0])
                is_affected = True
            if is_affected or not all(map(comparison.is_unchanged, old_writers, new_writers)):
                _compare_target(comparison, old_writers, new_writers, is_affected)
        # A streaming table whose columns are unchanged isolates its readers from the change.
        isolates_readers = (
            dataset.kind == "streaming_table"
            and key in pairs_by_dataset
            and key not in comparison.recreated_tables
            and not comparison.new_signatures.redefined_columns.get(key)
            and all(finding.kind != "column" for finding in comparison.findings[finding_count:])
        )
        if is_affected:
            checked_keys.add(key)
        if is_affected and not isolates_readers:
            affected.add(key)
    report_new_analysis_errors(comparison, checked_keys)


def _write_same_rows(comparison: Comparison, old_writers: list[ActionNode], new_writers: list[ActionNode]) -> bool:
    if len(old_writers) != len(new_writers):
        return False
    for old_step, new_step in zip(old_writers, new_writers, strict=True):
        old_action = old_step.action
        new_action = new_step.action
        if isinstance(old_action, TableWrite) and isinstance(new_action, TableWrite):
            metadata = {field: getattr(new_action.write_target, field) for field in _METADATA_ONLY_FIELDS}
            old_action = replace(old_action, write_target=replace(old_action.write_target, **metadata))
        if old_action != new_action or comparison.old.get_code(old_step) != comparison.new.get_code(new_step):
            return False
    return True


def _compare_target(
    comparison: Comparison, old_writers: list[ActionNode], new_writers: list[ActionNode], rows_differ: bool
) -> None:
    old_step = old_writers[0]
    new_step = new_writers[0]
    if isinstance(new_step.action, MaterializedViewWrite):
        compare_materialized_view(comparison, old_step, new_step, rows_differ)
        return
    is_recomputed = isinstance(new_step.action, TempTable) and not (
        _stores_rows(comparison.old, old_step) or _stores_rows(comparison.new, new_step)
    )
    if rows_differ and not is_recomputed:
        _compare_rows(comparison, old_step, new_step, pair_flows(comparison, old_writers, new_writers))
    if isinstance(new_step.action, TempTable):
        comparison.compare_settings(old_step, new_step, {".*": risks.RECOMPUTED if is_recomputed else risks.NEW_LOGIC})
        return

    def is_selected(path: KeyPath) -> bool:
        is_column_type = path[:2] == ("write_target", "table_schema") and path[-1] == "type"
        return is_target_setting(new_step, path) and not is_column_type

    rules = setting_rules.SINK if get_output_kind(new_step) == "sink" else setting_rules.STREAMING_TABLE
    comparison.compare_settings(old_step, new_step, rules, is_selected)


def _compare_rows(
    comparison: Comparison, old_step: ActionNode, new_step: ActionNode, flow_pairs: list[FlowPair]
) -> None:
    compare_flow_identities(comparison, flow_pairs)
    needs_new_checkpoint = False
    for old_flow, new_flow in flow_pairs:
        if not (old_flow and new_flow):
            continue
        if compare_checkpoints(comparison, old_flow, new_flow):
            needs_new_checkpoint = True
        else:
            compare_flow_inputs(comparison, old_flow, new_flow)
            _record_redefined_columns(comparison, old_flow, new_flow)
    if not runs_sink_code(new_step):
        compare_columns(comparison, old_step, new_step, flow_pairs, needs_new_checkpoint)


def _record_redefined_columns(comparison: Comparison, old_flow: FlowNode, new_flow: FlowNode) -> None:
    old_row = comparison.old_signatures.compute_flow_signature(old_flow)
    for name, column in comparison.new_signatures.compute_flow_signature(new_flow).columns.items():
        old_column = old_row.find_column(name)
        if old_column and old_column.value_digest != column.value_digest:
            comparison.new_signatures.redefined_columns.setdefault(new_flow.step.writes, set()).add(name)

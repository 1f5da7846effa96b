"""Rates the changes to the columns of a table or sink."""

from ....ir.graph import ActionNode
from ....ir.sinks import DeltaSinkWrite
from ....ir.writes import MaterializedViewWrite
from ..analysis.checkpoints import has_stateful_flow
from ..analysis.flow_nodes import FlowPair
from ..analysis.project_version import ProjectVersion, get_data_reads, get_output_kind
from ..model import risks, setting_rules
from ..model.changes import Rule, split_words
from ..model.migrations import ColumnAlteration
from .comparison import Comparison
from .schema_changes import ColumnChange, ColumnEvent, find_column_changes

_STREAMING_TABLE_RULES: dict[ColumnEvent, Rule] = {
    "added": risks.COLUMN_ADDED,
    "dropped": risks.NEEDS_REFRESH,
    "renamed": risks.NEEDS_REFRESH,
    "widened": risks.NEEDS_WIDENING,
    "retyped": risks.NEEDS_REFRESH,
    "possibly_dropped": risks.MAY_NEED_REFRESH,
    "possibly_retyped": risks.UNPROVEN_SCHEMA,
}
_MATERIALIZED_VIEW_RULES: dict[ColumnEvent, Rule] = {
    "added": risks.ADDED,
    "dropped": risks.BREAKS_QUERIES,
    "renamed": risks.BREAKS_QUERIES,
    "widened": risks.RECOMPUTED,
    "retyped": risks.BREAKS_QUERIES,
    "possibly_dropped": risks.BREAKS_QUERIES,
}


def compare_columns(
    comparison: Comparison,
    old_step: ActionNode,
    new_step: ActionNode,
    flow_pairs: list[FlowPair],
    needs_new_checkpoint: bool = False,
) -> None:
    new_reads = [read for _, flow in flow_pairs if flow for read in flow.reads]
    new_steps = [*comparison.new.find_upstream_views(new_reads), new_step]
    cause = next((step for step in new_steps if step in comparison.changed_steps), new_step)
    has_risk = False
    for change in find_column_changes(comparison, old_step, new_step, flow_pairs):
        rule = _select_column_rule(comparison.new, new_step, change.event)
        # The flow's finding already calls for the full refresh that an unproven type could need.
        if rule is None or (needs_new_checkpoint and change.event == "possibly_retyped"):
            continue
        if change.path == ("*",) and rule.risk == "safe":
            continue
        # The finding of the upstream table lists this one among its readers.
        if (
            rule.risk == "unknown"
            and cause not in comparison.changed_steps
            and _reads_incompatible_table(comparison, new_step)
        ):
            continue
        finding = comparison.create_finding(
            rule,
            new_step,
            change.summary,
            split_words(change.path[-1], change.argument),
            column_name=".".join(change.path),
            cause=cause,
            is_self_contained=not change.event.startswith("possibly"),
        )
        if change.event != "added" and change.path != ("*",):
            finding = finding._replace(
                readers=comparison.old_column_readers.find_readers(old_step.writes, change.path[0])
            )
        if rule.requires_full_refresh:
            finding = finding._replace(migration=_create_alteration(change))
        comparison.findings.append(finding)
        has_risk = has_risk or rule.risk != "safe"
    if has_risk:
        comparison.incompatible_tables.add(new_step.writes)
        old_steps = comparison.old.find_upstream_views(get_data_reads(old_step))
        _mark_column_settings(comparison, comparison.old, old_steps)
        _mark_column_settings(comparison, comparison.new, new_steps)


def _reads_incompatible_table(comparison: Comparison, step: ActionNode) -> bool:
    return not comparison.incompatible_tables.isdisjoint(comparison.new.graph.find_upstream(step.writes))


def _mark_column_settings(comparison: Comparison, version: ProjectVersion, steps: list[ActionNode]) -> None:
    for step in steps:
        for path in version.get_settings(step):
            if setting_rules.matches_setting(path, setting_rules.COLUMN_SETTINGS, "code"):
                comparison.rated_settings.add((step, path))


def _select_column_rule(version: ProjectVersion, step: ActionNode, event: ColumnEvent) -> Rule | None:
    """Return None if `event` has no consequence for the target of `step`."""
    if isinstance(step.action, MaterializedViewWrite):
        return _MATERIALIZED_VIEW_RULES.get(event)
    if get_output_kind(step) == "sink":
        # A sink's schema is defined outside the pipeline, and does not evolve with it.
        if event == "added" and not isinstance(step.action, DeltaSinkWrite):
            return None
        if event in ("added", "possibly_retyped", "widened"):
            return risks.SINK_SCHEMA
    if event == "widened" and version.is_widening_enabled(step):
        dataset_keys = [step.writes, *version.graph.find_downstream(step.writes)]
        is_stateful = any(has_stateful_flow(version, version.graph.datasets[key]) for key in dataset_keys)
        return risks.NEW_STATE if is_stateful else risks.WIDENED
    return _STREAMING_TABLE_RULES[event]


def _create_alteration(change: ColumnChange) -> ColumnAlteration | None:
    """`ALTER TABLE` changes only the top-level columns of a streaming table."""
    match change.event, change.path:
        case "dropped", (name,):
            return ColumnAlteration("drop", name, "")
        case "renamed", (name,):
            return ColumnAlteration("rename", name, change.argument)
        case "widened", (name,):
            return ColumnAlteration("widen", name, change.argument)
        case _:
            return None

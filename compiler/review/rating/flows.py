"""Rates the changes to the flows into one table or sink, and to their checkpoints."""

from ....ir.columns import quote_name_part
from ....ir.graph import ActionNode, make_table_key
from ....ir.transforms import TempTable
from ....ir.writes import AppendWrite, SnapshotWrite
from ..analysis.checkpoints import TABLE_LABEL, collect_checkpoint_dependencies, find_checkpoint_incompatibilities
from ..analysis.flow_nodes import (
    DataSource,
    FlowNode,
    FlowPair,
    find_root_sources,
    find_sources,
    list_flows,
    may_overlap,
)
from ..analysis.project_version import get_output_kind, get_output_name
from ..analysis.row_constants import are_disjoint, find_filter_constants, find_output_constants
from ..model import risks, setting_rules
from ..model.changes import Rule, Summary, describe_transition, find_changed_words, format_code, summarize_rename
from ..model.differences import Difference
from ..model.migrations import FlowRetirement
from .comparison import Comparison, is_target_setting
from .pins import build_flow_name_pin


def pair_flows(comparison: Comparison, old_writers: list[ActionNode], new_writers: list[ActionNode]) -> list[FlowPair]:
    old_flows = list_flows(old_writers)
    new_flows = list_flows(new_writers)
    if len(old_flows) == len(new_flows) == 1 and old_flows[0].name == new_flows[0].name:
        # Their sources are slow to find, and cannot change the result.
        return [(old_flows[0], new_flows[0])]
    return comparison.pair_items(
        old_flows,
        new_flows,
        lambda version, flow: (flow.name, find_sources(version, flow), flow.source),
        lambda version, flow: (flow.name, find_sources(version, flow)),
        lambda _, flow: (flow.name, flow.source),
        lambda _, flow: flow.source,
        find_sources,
        lambda _, flow: (flow.name,),
    )


def compare_flow_identities(comparison: Comparison, pairs: list[FlowPair]) -> None:
    """Report the flows that are added, removed or renamed."""
    old_names = {flow.name for flow, _ in pairs if flow}
    for old_flow, new_flow in pairs:
        if old_flow and not new_flow:
            _report_removed_flow(comparison, old_flow, pairs)
        elif new_flow and not old_flow and new_flow.name not in old_names:
            _report_added_flow(comparison, new_flow, pairs)
        elif new_flow and (not old_flow or old_flow.name != new_flow.name):
            _report_renamed_flow(comparison, old_flow, new_flow, pairs)


def _report_removed_flow(comparison: Comparison, flow: FlowNode, pairs: list[FlowPair]) -> None:
    step = flow.step
    migration = None
    if get_output_kind(step) == "table":
        migration = _create_retirement(comparison, flow, pairs)
    summary = Summary("Removes", f"from {format_code(get_output_name(step))}")
    comparison.report_finding(risks.STOPPED, step, summary, flow_name=flow.name, removed=True, migration=migration)


def _create_retirement(comparison: Comparison, flow: FlowNode, pairs: list[FlowPair]) -> FlowRetirement:
    """The condition has each constant of `flow` for which another flow in `pairs` has a different constant."""
    constants = find_output_constants(comparison.old, comparison.old_signatures, flow)
    if not constants:
        return FlowRetirement(flow.step.writes, "")
    other_flows: list[tuple[str, dict[str, str]]] = []
    for old_flow, new_flow in pairs:
        if old_flow and old_flow != flow:
            other_flows.append(
                (old_flow.name, find_output_constants(comparison.old, comparison.old_signatures, old_flow))
            )
        if new_flow:
            other_flows.append(
                (new_flow.name, find_output_constants(comparison.new, comparison.new_signatures, new_flow))
            )
    terms = [
        f"{quote_name_part(name)} = {literal}"
        for name, literal in constants.items()
        if any(are_disjoint({name: literal}, other_constants) for _, other_constants in other_flows)
    ]
    overlapping_flows = [name for name, other_constants in other_flows if not are_disjoint(constants, other_constants)]
    return FlowRetirement(flow.step.writes, " AND ".join(terms), tuple(dict.fromkeys(overlapping_flows)))


def _report_added_flow(comparison: Comparison, flow: FlowNode, pairs: list[FlowPair]) -> None:
    rule, detail = _rate_added_flow(comparison, flow, pairs)
    summary = Summary("Adds", f"to {format_code(get_output_name(flow.step))}{detail}")
    comparison.report_finding(rule, flow.step, summary, flow_name=flow.name)


def _rate_added_flow(comparison: Comparison, flow: FlowNode, pairs: list[FlowPair]) -> tuple[Rule, str]:
    """Return the rule for the new `flow`, and a clause that names the source that another flow has already read."""
    if isinstance(flow.step.action, SnapshotWrite):
        return risks.SNAPSHOT_INPUT, ""
    constants = find_filter_constants(comparison.new, flow)
    direct_sources = find_sources(comparison.new, flow)
    for old_flow, successor in pairs:
        if old_flow is None or (constants and are_disjoint(constants, find_filter_constants(comparison.old, old_flow))):
            continue
        if successor or _writes_distinct_rows(comparison, old_flow, flow):
            overlap = _find_overlap(direct_sources, find_sources(comparison.old, old_flow))
        else:
            # The new flow may replace the removed one, and read the same rows through other tables.
            overlap = _find_overlap(
                find_root_sources(comparison.new, flow), find_root_sources(comparison.old, old_flow)
            )
        if overlap:
            source_name = "its source" if overlap.kind == "other" else format_code(overlap.name)
            return risks.MAY_REPEAT, f", although {format_code(old_flow.name)} has already read {source_name}"
    return risks.ADDED, ""


def _writes_distinct_rows(comparison: Comparison, old_flow: FlowNode, new_flow: FlowNode) -> bool:
    old_constants = find_output_constants(comparison.old, comparison.old_signatures, old_flow)
    return are_disjoint(old_constants, find_output_constants(comparison.new, comparison.new_signatures, new_flow))


def _find_overlap(new_sources: frozenset[DataSource], old_sources: frozenset[DataSource]) -> DataSource | None:
    for old_source in sorted(old_sources):
        if any(may_overlap(new_source, old_source) for new_source in new_sources):
            return old_source
    return None


def _report_renamed_flow(
    comparison: Comparison, old_flow: FlowNode | None, new_flow: FlowNode, pairs: list[FlowPair]
) -> None:
    step = new_flow.step
    old_name = old_flow.name if old_flow else ""
    pin = None
    if new_flow.name:
        previous_flows = {new.source: old for old, new in pairs if old and new and new.step is step and old.name}
        used_names = {flow.name for pair in pairs for flow in pair if flow}
        pin = build_flow_name_pin(comparison.old, comparison.new, step, previous_flows, used_names)
    key = "source"
    if any(flow and flow.name == new_flow.name for flow, _ in pairs):
        rule = risks.SWAPPED
        old_source = next(flow.source for flow, _ in pairs if flow and flow.name == new_flow.name)
        summary = Summary("Changes the source of", describe_transition(old_source, new_flow.source))
    else:
        appends = isinstance(step.action, AppendWrite) or get_output_kind(step) == "sink"
        rule = risks.RESTARTS if appends else risks.MAY_RESTART
        target = get_output_name(step)
        summary = summarize_rename(
            f"{step.flowgroup.pipeline}/{old_name or target}",
            new_flow.name or target,
            f", which writes {format_code(target)}",
        )
        if not old_flow or old_flow.step.action.sources == step.action.sources:
            key = "name"
    words = find_changed_words(old_name, new_flow.name)
    comparison.report_finding(rule, step, summary, words, (key,), flow_name=new_flow.name, pin=pin)


def compare_checkpoints(comparison: Comparison, old_flow: FlowNode, new_flow: FlowNode) -> bool:
    """Report each incompatibility between the checkpoints of two flows, and return whether there is one."""
    step = new_flow.step
    old_dependencies = collect_checkpoint_dependencies(comparison.old, old_flow)
    new_dependencies = collect_checkpoint_dependencies(comparison.new, new_flow)
    is_incompatible = False
    incompatibilities = find_checkpoint_incompatibilities(old_dependencies, new_dependencies, comparison.redact)
    for rule, summary, words, dependencies in incompatibilities:
        # A possible cause of a refresh adds nothing to one that has been reported.
        if not (is_incompatible and rule in (risks.MAY_NEED_REFRESH, risks.UNPROVEN_CHECKPOINT)):
            cause = dependencies[0] if dependencies[0] in new_dependencies else None
            finding = comparison.create_finding(
                rule,
                step,
                summary,
                words,
                cause.path if cause else (),
                flow_name=new_flow.name,
                cause=cause.step if cause else None,
            )
            values = [Difference(dependency.label, None, dependency.value) for dependency in dependencies]
            comparison.findings.append(
                finding._replace(evidence=tuple(text for value in values for text in value.format_evidence()))
            )
        is_incompatible = True
        comparison.rated_settings.update((dependency.step, dependency.path) for dependency in dependencies)
    if make_table_key(get_output_name(step)) not in comparison.recreated_tables:
        for dependency in new_dependencies:
            if dependency.label == TABLE_LABEL and dependency.value in comparison.recreated_tables:
                summary = Summary("Recreates the source of", f": {format_code(str(dependency.value))}")
                comparison.report_finding(risks.RECREATED, step, summary, path=None, flow_name=new_flow.name)
    if old_flow.source != new_flow.source and not is_incompatible:
        summary = Summary("Changes `source` of", describe_transition(old_flow.source, new_flow.source))
        words = find_changed_words(old_flow.source, new_flow.source)
        comparison.report_finding(risks.HARMLESS_SETTING, step, summary, words, ("source",), flow_name=new_flow.name)
    if get_output_kind(step) == "sink" and old_flow.step.action.name != step.action.name:
        # The name of the action is in the default comment of the flow.
        difference = Difference(("name",), old_flow.step.action.name, step.action.name)
        comparison.report_difference(risks.HARMLESS_SETTING, step, difference, new_flow.name)
    if not isinstance(step.action, TempTable):
        comparison.compare_settings(
            old_flow.step, step, setting_rules.FLOW, lambda path: not is_target_setting(step, path), new_flow.name
        )
    return is_incompatible

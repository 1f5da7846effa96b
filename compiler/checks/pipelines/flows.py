"""Checks the quarantine flows and the `flow_depends_on` order of a pipeline."""

from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter

from ....ir.action import Action
from ....ir.codes import Code
from ....ir.diagnostics import Diagnostic, create_unknown_name_diagnostic, error, warning
from ....ir.flowgroup import Flowgroup
from ....ir.origin import NodeReference, Note
from ....ir.program import Pipeline
from ....ir.transforms import QualityTransform
from ....ir.writes import TableWrite, Write


def check_flows(
    pipeline: Pipeline, writes: Iterable[tuple[Flowgroup, Write]], is_complete: bool
) -> Iterator[Diagnostic]:
    """Check the flows of `pipeline`, which has `writes`. `is_complete` is false if a flowgroup failed to compile."""
    quarantine_references: dict[str | tuple[str, str], NodeReference] = {}
    for flowgroup, action in pipeline.find_actions(QualityTransform):
        if action.quarantine and action.sources:
            yield from _check_quarantine(flowgroup, action, quarantine_references)
    dependencies: dict[str, dict[str, NodeReference]] = {}
    for flowgroup, write in writes:
        if write.flow_depends_on:
            predecessors = {
                name: flowgroup.at(write, "flow_depends_on", index) for index, name in enumerate(write.flow_depends_on)
            }
            dependencies |= dict.fromkeys(_list_flow_names(write), predecessors)
    if dependencies and is_complete:
        yield from _check_order(pipeline, dependencies)


def _check_order(pipeline: Pipeline, dependencies: dict[str, dict[str, NodeReference]]) -> Iterator[Diagnostic]:
    known_names = {name for _, action in pipeline.actions() for name in _list_flow_names(action)}
    for name, reference in dict.fromkeys(
        pair for predecessors in dependencies.values() for pair in predecessors.items()
    ):
        if name not in known_names:
            yield create_unknown_name_diagnostic(
                Code.UNSATISFIABLE_FLOW_DEPENDENCY,
                f"Pipeline `{pipeline.name}` has no flow `{name}`.",
                reference,
                name,
                known_names,
            )
    try:
        TopologicalSorter(dependencies).prepare()
    except CycleError as exception:
        cycle = exception.args[1][::-1]
        message = f"`flow_depends_on` forms a cycle: {' -> '.join(cycle)}."
        yield error(
            Code.UNSATISFIABLE_FLOW_DEPENDENCY,
            message,
            dependencies[cycle[0]][cycle[1]],
            "Remove one from `flow_depends_on`.",
        )


def _list_flow_names(action: Action) -> Iterator[str]:
    """Yield the flow names of `action`. An unnamed flow has the name of its table."""
    if isinstance(action, Write):
        yield from (flow.name for flow in action.flows)
    if isinstance(action, TableWrite) and not action.flows:
        yield from (action.write_target.table, action.write_target.name)
    elif isinstance(action, QualityTransform) and action.quarantine and action.sources:
        yield from (f"{prefix}_flow_{action.quarantine_suffix}" for prefix in ("quarantine", "recycle"))
    elif action.view and action.kind.startswith(("test", "transform.temp_table")):
        yield action.view


def _check_quarantine(
    flowgroup: Flowgroup, action: QualityTransform, quarantine_references: dict[str | tuple[str, str], NodeReference]
) -> Iterator[Diagnostic]:
    assert action.quarantine
    if not action.rules:
        reference = flowgroup.at(action, "expectations_file")
        yield error(
            Code.INVALID_ACTION,
            "`mode: quarantine` requires at least one rule.",
            reference,
            "Add one, or remove `mode: quarantine`.",
        )
    for index, rule in enumerate(action.rules):
        if rule.on_violation != "drop":
            message = f"The action `{rule.on_violation}` of `{rule.name}` is ignored: a quarantine drops failing rows."
            yield warning(
                Code.IGNORED_QUARANTINE_RULE_ACTION,
                message,
                flowgroup.at(action, "rules", index),
                "Set the rule's action to `drop`.",
            )
    reference = flowgroup.at(action, "source")
    first_reference = quarantine_references.setdefault(action.quarantine_suffix.lower(), reference)
    if first_reference != reference:
        message = f"Two quarantines read `{action.sources[0]}`, so their flows would have the same names."
        yield error(
            Code.DUPLICATE_QUARANTINE_VIEW,
            message,
            reference,
            "Merge their rules, or let one read the other's target.",
            Note("also defined here", first_reference),
        )
    reference = flowgroup.at(action, "quarantine", "source_table")
    quarantine = action.quarantine
    first_reference = quarantine_references.setdefault(
        (quarantine.dlq_table.lower().replace("`", ""), quarantine.source_table), reference
    )
    if first_reference != reference:
        message = f"Two quarantines write to `{quarantine.dlq_table}` with `source_table` `{quarantine.source_table}`."
        help = "Give each its own `source_table`, or both would recycle every fixed row."
        yield error(
            Code.DUPLICATE_QUARANTINE_SOURCE, message, reference, help, Note("also defined here", first_reference)
        )

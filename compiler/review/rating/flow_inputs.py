"""Rates changed input rows for the flows that do more than append: CDC, snapshot CDC, replace and Python sinks."""

from collections.abc import Iterator

from ....ir.graph import ActionNode, find_reachable_nodes
from ....ir.loads import DeltaLoad
from ....ir.queries import get_action_sql
from ....ir.sinks import CustomSinkWrite, ForeachBatchSinkWrite, ForeachSinkWrite
from ....ir.transforms import QualityTransform
from ....ir.values import to_tuple
from ....ir.writes import CdcWrite, ReplaceWrite, SnapshotWrite
from ..analysis.flow_nodes import FlowNode, find_external_sources
from ..analysis.project_version import ProjectVersion, get_data_reads, get_output_name
from ..analysis.sql_tasks import find_column_names
from ..model import risks
from ..model.changes import Rule, Summary, format_code, split_words
from ..model.differences import create_excerpts
from ..model.setting_rules import OPERATIONAL_SETTINGS, TABLE_METADATA_SETTINGS, matches_setting
from ..model.sql_text import normalize_sql
from .comparison import Comparison


def runs_sink_code(step: ActionNode) -> bool:
    return isinstance(step.action, ForeachBatchSinkWrite | ForeachSinkWrite | CustomSinkWrite)


def compare_flow_inputs(comparison: Comparison, old_flow: FlowNode, new_flow: FlowNode) -> None:
    step = new_flow.step
    old_steps = _find_recomputed_steps(comparison.old, old_flow)
    new_steps = _find_recomputed_steps(comparison.new, new_flow)
    cause = next((upstream for upstream in new_steps if upstream in comparison.changed_steps), step)
    finding_count = len(comparison.findings)

    def report_input(rule: Rule, summary: Summary, words: frozenset[str], column_name: str = "") -> None:
        comparison.findings.append(
            comparison.create_finding(
                rule, step, summary, words, column_name=column_name, cause=cause, is_self_contained=False
            )
        )

    if isinstance(step.action, SnapshotWrite) or runs_sink_code(step):
        old_selectors = set(_iterate_row_selectors(comparison.old, [old_flow.step, *old_steps]))
        added_selectors = set(_iterate_row_selectors(comparison.new, [step, *new_steps])) - old_selectors
        words = split_words(*added_selectors)
        if added_selectors and isinstance(step.action, SnapshotWrite):
            selectors = create_excerpts("", comparison.redact("; ".join(sorted(added_selectors))))[1]
            summary = Summary("Adds a filter or source to the snapshots of", f": {format_code(selectors)}")
            report_input(risks.SNAPSHOT_DELETES, summary, words)
        elif _list_row_settings(comparison.old, old_steps) != _list_row_settings(comparison.new, new_steps):
            rule = risks.SINK_CODE if runs_sink_code(step) else risks.SNAPSHOT_INPUT
            report_input(rule, Summary("Changes the input of", f", in {format_code(get_output_name(cause))}"), words)
    elif isinstance(step.action, CdcWrite | ReplaceWrite):
        old_row = comparison.old_signatures.compute_flow_input(old_flow)
        new_row = comparison.new_signatures.compute_flow_input(new_flow)
        for rule, role, expressions in _list_control_expressions(step.action):
            for name in dict.fromkeys(name for expression in expressions for name in find_column_names(expression)):
                if old_row.get_column(name).value_digest != new_row.get_column(name).value_digest:
                    summary = Summary("Changes the expression of", f", which {role}")
                    report_input(rule, summary, split_words(name), name)
    if len(comparison.findings) > finding_count:
        comparison.rated_settings.update((cause, path) for path in comparison.new.get_settings(cause))


def _list_control_expressions(action: CdcWrite | ReplaceWrite) -> list[tuple[Rule, str, list[str]]]:
    """Return the expressions that decide which stored rows a change replaces or deletes, with their rule and role."""
    if isinstance(action, ReplaceWrite):
        keys = list(action.write_target.replace_config.replace_using)
        sequence = [action.write_target.replace_config.sequence_by]
        conditions = []
    else:
        config = action.write_target.cdc_config
        keys = list(config.keys)
        sequence = [*to_tuple(config.sequence_by), config.system_sequence_by]
        conditions = [config.apply_as_deletes, config.apply_as_truncates]
    return [
        (risks.NEW_KEY_VALUES, "is a key", keys),
        (risks.NEW_SEQUENCE, "orders the changes", sequence),
        (risks.DELETE_CONDITION, "decides which rows are deleted", conditions),
    ]


def _find_recomputed_steps(version: ProjectVersion, flow: FlowNode) -> list[ActionNode]:
    """Return the steps upstream of `flow`, nearest first, up to any streaming table, which keeps its rows."""
    datasets = version.graph.datasets

    def find_producers(step: ActionNode) -> list[ActionNode]:
        reads = flow.reads if step is flow.step else get_data_reads(step)
        sources = [datasets[read.dataset] for read in reads]
        return [writer for source in sources if source.kind != "streaming_table" for writer in source.writers]

    return find_reachable_nodes([flow.step], find_producers)


def _iterate_row_selectors(version: ProjectVersion, steps: list[ActionNode]) -> Iterator[str]:
    """Yield a description of each source and filter that decides which rows `steps` produce."""
    for step in steps:
        action = step.action
        for read in get_data_reads(step):
            if version.graph.datasets[read.dataset].kind in ("external", "streaming_table"):
                yield read.dataset
        if not version.get_code(step):
            yield from (source.name for source in find_external_sources(version, step))
        if get_action_sql(action):
            yield from version.summarize_query(step).row_filters
        elif isinstance(action, DeltaLoad):
            yield from (normalize_sql(str(clause)) for clause in action.source.where_clause)
        elif isinstance(action, QualityTransform):
            yield from (normalize_sql(rule.expression) for rule in action.rules if rule.on_violation == "drop")


def _list_row_settings(version: ProjectVersion, steps: list[ActionNode]) -> list[dict[object, str]]:
    return [
        {
            path: repr(value)
            for path, value in version.get_settings(step).items()
            if not matches_setting(path, OPERATIONAL_SETTINGS, TABLE_METADATA_SETTINGS)
        }
        for step in steps
    ]

"""Rates the changes to a materialized view, which has no checkpoint and is recomputed from its inputs."""

from ....ir.graph import ActionNode
from ....ir.queries import get_action_sql
from ..analysis.flow_nodes import FlowNode
from ..analysis.project_version import ProjectVersion, get_data_reads, get_output_name
from ..model import risks, setting_rules
from ..model.changes import Summary, format_code, split_words
from ..model.differences import Difference
from .columns import compare_columns
from .comparison import Comparison


def compare_materialized_view(
    comparison: Comparison, old_step: ActionNode, new_step: ActionNode, rows_differ: bool
) -> None:
    if old_step.action.sources != new_step.action.sources:
        difference = Difference(("source",), old_step.action.sources, new_step.action.sources)
        comparison.report_difference(risks.RECOMPUTED, new_step, difference)
    comparison.compare_settings(old_step, new_step, setting_rules.MATERIALIZED_VIEW)
    if not rows_differ:
        return
    views = comparison.new.find_upstream_views(get_data_reads(new_step))
    changed_view = next((view for view in views if view in comparison.changed_steps), None)
    if changed_view:
        summary = Summary("Changes the definition of", f", in {format_code(get_output_name(changed_view))}")
        comparison.findings.append(comparison.create_finding(risks.RECOMPUTED, new_step, summary, cause=changed_view))
    functions = _find_nondeterministic_functions(comparison.new, new_step)
    if functions and not _find_nondeterministic_functions(comparison.old, old_step):
        summary = Summary("Prevents incremental refresh of", f"by calling {format_code(functions[0])}")
        comparison.report_finding(risks.ALWAYS_RECOMPUTED, new_step, summary, split_words(functions[0]))
    compare_columns(comparison, old_step, new_step, [(FlowNode("", "", old_step), FlowNode("", "", new_step))])


def _find_nondeterministic_functions(version: ProjectVersion, step: ActionNode) -> list[str]:
    steps = [step, *version.find_upstream_views(get_data_reads(step))]
    summaries = [version.summarize_query(item) for item in steps if get_action_sql(item.action)]
    return [name for summary in summaries for name in summary.nondeterministic_functions]

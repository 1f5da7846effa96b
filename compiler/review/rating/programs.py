"""Pairs the objects of two project versions by identity, and rates their differences."""

from collections.abc import Iterable

from ....ir.graph import ActionNode
from ....ir.origin import NodeReference
from ....ir.program import Pipeline, Program
from ....ir.transforms import QualityTransform
from ..analysis.project_version import ProjectVersion, get_output_kind, get_output_name
from ..model import risks, setting_rules
from ..model.changes import (
    ADDS,
    REMOVES,
    Finding,
    Redact,
    Rule,
    Summary,
    describe_transition,
    find_changed_words,
    summarize_rename,
)
from ..model.differences import Difference, find_differences
from ..model.migrations import Pin, TableLoss
from ..model.settings import FlatSettings, flatten_settings
from .comparison import Comparison
from .event_hooks import compare_event_hooks
from .exposures import report_new_exposures
from .pins import format_yaml_scalar
from .targets import TargetPair, pair_targets, propagate_data_changes

ViewPair = tuple[ActionNode | None, ActionNode | None]
_UNCOMPARED_PROGRAM_FIELDS = ("target", "pipelines", "incomplete", "graph")
_DERIVED_PROJECT_SETTINGS = (("monitoring_job", "event_logs"), ("deployment", "is_incomplete"))


def compare_programs(old: ProjectVersion, new: ProjectVersion, redact: Redact) -> list[Finding]:
    comparison = Comparison(old, new, redact)
    _compare_project_settings(comparison)
    if old.pipelines == new.pipelines and old.program.target.config == new.program.target.config:
        return comparison.findings
    pipeline_pairs = comparison.pair_items(
        old.pipelines.values(),
        new.pipelines.values(),
        lambda _, pipeline: pipeline.resource_key,
        lambda _, pipeline: pipeline.name,
        lambda version, pipeline: frozenset(version.targets[pipeline.name]),
        lambda version, pipeline: min(version.targets[pipeline.name], default=None),
    )
    for old_pipeline, new_pipeline in pipeline_pairs:
        if old_pipeline and new_pipeline:
            _compare_pipeline(comparison, old_pipeline, new_pipeline)
        elif new_pipeline:
            finding = _create_pipeline_finding(risks.ADDED, new_pipeline, ADDS)
            comparison.findings.append(finding._replace(location=_locate_name(new_pipeline)))
        elif old_pipeline:
            finding = _create_pipeline_finding(risks.DELETED, old_pipeline, REMOVES)
            comparison.findings.append(finding._replace(location=_locate_name(old_pipeline), removed=True))
    view_pairs: list[ViewPair] = []
    target_pairs: list[TargetPair] = []
    for old_pipeline, new_pipeline in pipeline_pairs:
        old_name = old_pipeline.name if old_pipeline else ""
        new_name = new_pipeline.name if new_pipeline else ""
        target_pairs += pair_targets(comparison, old_name, new_name)
        if old_pipeline and new_pipeline:
            view_pairs += _pair_views(comparison, old_name, new_name)
        elif new_pipeline:
            comparison.changed_steps.update(new.views[new_name])
            for view in new.views[new_name]:
                _report_destructive_options(comparison, view)
    for old_view, new_view in view_pairs:
        if new_view and not (old_view and comparison.is_unchanged(old_view, new_view)):
            comparison.changed_steps.add(new_view)
    propagate_data_changes(comparison, target_pairs)
    for old_view, new_view in view_pairs:
        if old_view and new_view:
            _compare_view(comparison, old_view, new_view)
        elif new_view:
            comparison.report_finding(risks.ADDED, new_view, ADDS)
            _report_destructive_options(comparison, new_view)
        elif old_view:
            comparison.report_finding(risks.ADDED, old_view, REMOVES, removed=True)
    report_new_exposures(comparison)
    return comparison.findings


def _compare_project_settings(comparison: Comparison) -> None:
    old_settings = _flatten_project_settings(comparison.old.program)
    new_settings = _flatten_project_settings(comparison.new.program)
    old_sections = {path[0] for path in old_settings}
    project_name = comparison.new.program.target.config.name
    for difference in find_differences(old_settings, new_settings):
        rule = setting_rules.select_rule(setting_rules.PROJECT, difference)
        if difference.path[0] not in old_sections:
            rule = risks.ADDED
        comparison.findings.append(difference.create_finding(rule, "project", project_name, comparison.redact))


def _flatten_project_settings(program: Program) -> FlatSettings:
    """Return the deployed settings that belong to no pipeline."""
    config = program.target.config
    sections: dict[str, object] = {"uc_tagging": config.uc_tagging, "apply_formatting": config.apply_formatting}
    for name in program.__struct_fields__:
        if name not in _UNCOMPARED_PROGRAM_FIELDS and getattr(program, name):
            sections[name] = getattr(program, name)
    return {
        path: value for path, value in flatten_settings(sections).items() if path[:2] not in _DERIVED_PROJECT_SETTINGS
    }


def _locate_name(pipeline: Pipeline) -> NodeReference | None:
    return pipeline.flowgroups[0].at(None, "pipeline") if pipeline.flowgroups else None


def _create_pipeline_finding(rule: Rule, pipeline: Pipeline, summary: Summary, words: Iterable[str] = ()) -> Finding:
    return Finding(rule, "pipeline", pipeline.name, summary, pipeline.name, frozenset(words))


def _compare_pipeline(comparison: Comparison, old: Pipeline, new: Pipeline) -> None:
    words = find_changed_words(f"{old.resource_key} {old.name}", f"{new.resource_key} {new.name}")
    location = _locate_name(new) if old.name != new.name else None
    loss = TableLoss(tuple(writers[0].writes for writers in comparison.old.targets[old.name].values()))
    has_bundle = comparison.new.program.target.bundle
    if old.resource_key != new.resource_key and has_bundle:
        summary = Summary("Changes the resource key of", describe_transition(old.resource_key, new.resource_key))
        pin = Pin("resource_key", format_yaml_scalar(old.resource_key), new.name)
        finding = _create_pipeline_finding(risks.REKEYED, new, summary, words)
        comparison.findings.append(finding._replace(location=location, pin=pin, migration=loss))
    elif old.name != new.name:
        rule = risks.HARMLESS_SETTING if has_bundle else risks.UNBUNDLED
        finding = _create_pipeline_finding(rule, new, summarize_rename(old.name, new.name), words)
        comparison.findings.append(finding._replace(location=location))
    comparison.findings += compare_event_hooks(comparison, old, new)
    for difference in find_differences(flatten_settings(old.settings), flatten_settings(new.settings)):
        rule = setting_rules.select_rule(setting_rules.PIPELINE, difference)
        if difference.path[0] == "event_log":
            rule = risks.ADDED if difference.old_value is None else risks.NEW_LOG
        if rule is risks.REBUILT:
            comparison.recreated_tables.update(comparison.old.targets[old.name])
        if difference.path != ("resource_key",):
            finding = difference.create_finding(rule, "pipeline", new.name, comparison.redact)
            migration = loss if rule in (risks.REBUILT, risks.MAY_REBUILD) else None
            comparison.findings.append(finding._replace(pipeline=new.name, migration=migration))


def _pair_views(comparison: Comparison, old_pipeline: str, new_pipeline: str) -> list[ViewPair]:
    return comparison.pair_items(
        comparison.old.views[old_pipeline],
        comparison.new.views[new_pipeline],
        lambda _, step: get_output_name(step).lower(),
        lambda _, step: (step.flowgroup.name, step.action.name),
        lambda version, step: repr(version.get_settings(step)),
    )


def _report_destructive_options(comparison: Comparison, new_view: ActionNode) -> None:
    for path, value in comparison.new.get_settings(new_view).items():
        difference = Difference(path, None, value)
        if setting_rules.select_value_rule(difference) is risks.DELETES_FILES:
            comparison.report_difference(risks.DELETES_FILES, new_view, difference)


def _compare_view(comparison: Comparison, old_view: ActionNode, new_view: ActionNode) -> None:
    if comparison.is_unchanged(old_view, new_view):
        return
    old_name = get_output_name(old_view)
    new_name = get_output_name(new_view)
    if old_name != new_name:
        words = find_changed_words(old_name, new_name)
        summary = summarize_rename(f"{new_view.flowgroup.pipeline}/{old_name}", new_name)
        comparison.report_finding(risks.VIEW_RENAMED, new_view, summary, words, ("target",))
    elif old_view.action.name != new_view.action.name:
        # The name of the action is in the default comment of the view.
        difference = Difference(("name",), old_view.action.name, new_view.action.name)
        comparison.report_difference(risks.HARMLESS_SETTING, new_view, difference)
    old_stem = _get_quarantine_stem(old_view)
    new_stem = _get_quarantine_stem(new_view)
    if old_stem and new_stem and old_stem != new_stem:
        summary = Summary(
            "Renames the quarantine flows of", describe_transition(f"*_flow_{old_stem}", f"*_flow_{new_stem}")
        )
        comparison.report_finding(
            risks.MAY_RESTART, new_view, summary, find_changed_words(old_stem, new_stem), ("source",)
        )
        comparison.rated_settings.add((new_view, ("source",)))
    rules = setting_rules.VIEW if get_output_kind(new_view) == "view" else setting_rules.DATA_TEST
    comparison.compare_settings(old_view, new_view, rules)


def _get_quarantine_stem(step: ActionNode) -> str:
    if isinstance(step.action, QualityTransform) and step.action.quarantine:
        return step.action.quarantine_suffix
    return ""

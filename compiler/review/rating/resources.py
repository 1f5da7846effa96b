"""Rates the changes to the jobs and hand-written resources of a bundle."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..model import risks, setting_rules
from ..model.changes import ADDS, REMOVES, Finding, Redact, Rule, Summary, format_code, split_words
from ..model.differences import Difference, find_differences
from ..model.settings import FlatSettings

ResourceId = tuple[str, str]
"""The type, such as `jobs`, and the key."""

_DATA_RESOURCE_TYPES = ("schemas", "volumes", "catalogs", "database_instances", "registered_models")
_RULES_BY_TYPE = {"jobs": setting_rules.JOB, "pipelines": setting_rules.PIPELINE}
_RESOURCE_REFERENCE = re.compile(r"\$\{resources\.(pipelines|jobs)\.([^.}]+)\.id\}")


class Resource(NamedTuple):
    file: str
    settings: FlatSettings


def compare_resources(
    old: dict[ResourceId, Resource], new: dict[ResourceId, Resource], pipeline_keys: set[str], redact: Redact
) -> Iterator[Finding]:
    """`pipeline_keys` are the resource keys of the pipelines that the new version generates."""
    existing_ids = {("pipelines", key) for key in pipeline_keys} | new.keys()
    scheduled_ids = {item for resource in new.values() for item in _find_references(resource.settings)}
    unscheduled_ids = existing_ids - scheduled_ids
    for resource_id, resource in (old | new).items():
        resource_type, key = resource_id
        old_settings = old[resource_id].settings if resource_id in old else {}
        new_settings = new[resource_id].settings if resource_id in new else {}
        is_generated = resource_type == "pipelines" and key in pipeline_keys
        finding = Finding(risks.UNPROVEN, resource_type.removesuffix("s"), key, ADDS, file=resource.file)
        if not (new_settings or is_generated):
            rule = _select_removal_rule(resource_type)
            yield finding._replace(rule=rule, summary=REMOVES, words=split_words(key), removed=True)
        elif not (old_settings or is_generated):
            rule = _select_addition_rule(new_settings) if resource_type == "jobs" else risks.UNPROVEN
            yield finding._replace(rule=rule, words=split_words(key), evidence=_format_evidence(new_settings))
        else:
            yield from _compare_tasks(finding, old_settings, new_settings, unscheduled_ids)
            rules = _RULES_BY_TYPE.get(resource_type, {})
            for difference in _find_setting_differences(old_settings, new_settings):
                rule = setting_rules.select_rule(rules, difference)
                yield difference.create_finding(rule, finding.kind, key, redact)._replace(file=resource.file)


def _select_removal_rule(resource_type: str) -> Rule:
    if resource_type in _DATA_RESOURCE_TYPES:
        return risks.RESOURCE_DELETED
    return {"pipelines": risks.DELETED, "jobs": risks.NOT_SCHEDULED}.get(resource_type, risks.UNPROVEN)


def _select_addition_rule(settings: FlatSettings) -> Rule:
    """Rate the new tasks in `settings`. A task that runs anything but a pipeline or a job of the bundle is opaque."""
    for path, value in settings.items():
        if setting_rules.select_value_rule(Difference(path, None, value)) is risks.SCHEDULED_REFRESH:
            return risks.SCHEDULED_REFRESH
    return risks.ADDED if all(map(_find_references, _group_tasks(settings).values())) else risks.UNPROVEN


def _compare_tasks(
    job_finding: Finding, old_settings: FlatSettings, new_settings: FlatSettings, unscheduled_ids: set[ResourceId]
) -> Iterator[Finding]:
    """Yield a copy of `job_finding` for each task that is added or removed."""
    old_tasks = _group_tasks(old_settings)
    new_tasks = _group_tasks(new_settings)
    for task_key in sorted(old_tasks.keys() ^ new_tasks.keys()):
        settings = new_tasks.get(task_key) or old_tasks[task_key]
        finding = job_finding._replace(words=split_words(task_key), evidence=_format_evidence(settings))
        references = _find_references(settings)
        if task_key in new_tasks:
            summary = Summary(f"Adds task {format_code(task_key)} to")
            yield finding._replace(rule=_select_addition_rule(settings), summary=summary)
            continue
        rule = risks.HARMLESS_SETTING if references else risks.UNPROVEN
        if not unscheduled_ids.isdisjoint(references):
            rule = risks.NOT_SCHEDULED
        yield finding._replace(rule=rule, summary=Summary(f"Removes task {format_code(task_key)} from"), removed=True)


def _find_setting_differences(old_settings: FlatSettings, new_settings: FlatSettings) -> Iterator[Difference]:
    """Yield the differences outside the tasks that are added or removed."""
    unpaired_keys = _group_tasks(old_settings).keys() ^ _group_tasks(new_settings).keys()
    for difference in find_differences(old_settings, new_settings):
        match difference.path:
            case ("tasks", task_key, *_) if task_key in unpaired_keys:
                pass
            case _:
                yield difference


def _group_tasks(settings: FlatSettings) -> dict[str, FlatSettings]:
    tasks: dict[str, FlatSettings] = {}
    for path, value in settings.items():
        if path[0] == "tasks" and len(path) > 1:
            tasks.setdefault(str(path[1]), {})[path] = value
    return tasks


def _find_references(settings: FlatSettings) -> list[ResourceId]:
    """Return the pipelines and jobs that the tasks in `settings` run."""
    values = [str(value) for path, value in settings.items() if path[-1] in ("pipeline_id", "job_id")]
    return [(match[1], match[2]) for value in values for match in _RESOURCE_REFERENCE.finditer(value)]


def _format_evidence(settings: FlatSettings) -> tuple[str, ...]:
    return tuple(text for path, value in settings.items() for text in Difference(path, None, value).format_evidence())

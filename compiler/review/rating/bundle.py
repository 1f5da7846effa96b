"""Rates the changes to `databricks.yml` and to the hand-written or job files that it includes."""

from collections.abc import Iterator
from typing import NamedTuple

import yaml

from ....backends.output_layout import get_resource_path
from ....ir.origin import KeyPath
from ....ir.support.credentials import find_setting_credentials
from ...bundle.definition import TARGET_KEYS, BundleDefinition, load_bundle_definition
from ...driver.compilation import Compilation
from ...frontend.syntax.tree import to_builtin_data
from ..model import risks, setting_rules
from ..model.changes import ADDS, REMOVES, Finding, Redact, Summary, format_code
from ..model.differences import find_differences
from ..model.settings import FlatSettings, flatten_settings, format_path
from .resources import Resource, ResourceId, compare_resources


class _BundleSettings(NamedTuple):
    values: FlatSettings
    """The settings outside `resources`."""
    files: dict[KeyPath, str]
    """The file that sets each of `values`."""
    resources: dict[ResourceId, Resource]


def compare_bundles(old: Compilation, new: Compilation, redact: Redact) -> Iterator[Finding]:
    old_definition = _load_definition(old)
    new_definition = _load_definition(new)
    if old_definition is None or new_definition is None:
        if old_definition:
            yield Finding(risks.UNPROVEN, "bundle", old_definition.file, REMOVES, removed=True)
        elif new_definition:
            rule = risks.UNPROVEN if old.program.pipelines else risks.ADDED
            yield Finding(rule, "bundle", new_definition.file, ADDS)
        return
    for name in sorted(old.program.pipelines.keys() & new.program.pipelines.keys()):
        path = get_resource_path(name)
        if old_definition.includes_path(path) and not new_definition.includes_path(path):
            summary = Summary("Removes", f"from the `include` of {format_code(new_definition.file)}")
            yield Finding(risks.DELETED, "pipeline", name, summary, name, frozenset(["include"]))
    old_settings = _flatten_bundle(old, old_definition)
    new_settings = _flatten_bundle(new, new_definition)
    for difference in find_differences(old_settings.values, new_settings.values):
        file = new_settings.files.get(difference.path) or old_settings.files[difference.path]
        rule = setting_rules.select_rule(setting_rules.BUNDLE, difference)
        yield difference.create_finding(rule, "bundle", file, redact)._replace(file=file)
    pipeline_keys = {pipeline.resource_key for pipeline in new.program.pipelines.values()}
    yield from compare_resources(old_settings.resources, new_settings.resources, pipeline_keys, redact)


def find_bundle_credentials(*compilations: Compilation) -> Iterator[str]:
    """Yield the literal credentials in the bundle configuration of `compilations`."""
    for compilation in compilations:
        definition = _load_definition(compilation)
        if definition is None:
            continue
        for document in definition.documents.values():
            for path, value in flatten_settings(to_builtin_data(document)).items():
                # The value of a variable is under `default`, so its name is the preceding key.
                yield from find_setting_credentials(format_path(path).removesuffix(".default"), str(value))


def _load_definition(compilation: Compilation) -> BundleDefinition | None:
    session = compilation.session
    if not session.target.bundle:
        return None
    return session.queries.run_isolated(load_bundle_definition, session).value


def _flatten_bundle(compilation: Compilation, definition: BundleDefinition) -> _BundleSettings:
    """Return the settings that apply to the compiled environment."""
    settings = _BundleSettings({}, {}, {})
    other_targets = _find_other_targets(compilation, definition)
    overrides: list[tuple[Resource, KeyPath, object]] = []
    for file, document in definition.documents.items():
        # The build rewrites a managed job file whose tasks are out of date.
        data = yaml.safe_load(compilation.files[file]) if file in compilation.files else to_builtin_data(document)
        for path, value in flatten_settings(data).items():
            is_in_target = len(path) > 2 and path[0] in TARGET_KEYS
            if len(path) > 1 and path[0] in TARGET_KEYS and path[1] in other_targets:
                continue
            match path[2:] if is_in_target else path:
                case ("resources", resource_type, key, *setting_path) if setting_path:
                    resource = settings.resources.setdefault((str(resource_type), str(key)), Resource(file, {}))
                    if is_in_target:
                        overrides.append((resource, tuple(setting_path), value))
                    else:
                        _merge_setting(resource.settings, tuple(setting_path), value)
                case _:
                    _merge_setting(settings.values, path, value)
                    settings.files[path] = file
    for resource, setting_path, value in overrides:
        _merge_setting(resource.settings, setting_path, value)
    return settings


def _merge_setting(settings: FlatSettings, path: KeyPath, value: object) -> None:
    """As in the Databricks CLI, a list extends an earlier one, and any other `value` replaces it."""
    previous_value = settings.get(path)
    if isinstance(previous_value, tuple) and isinstance(value, tuple):
        settings[path] = (*previous_value, *value)
    else:
        settings[path] = value


def _find_other_targets(compilation: Compilation, definition: BundleDefinition) -> set[str]:
    """Return the bundle targets that do not deploy the compiled environment."""
    targets = compilation.program.deployment.targets
    return definition.targets.keys() - set(targets) if targets else set()

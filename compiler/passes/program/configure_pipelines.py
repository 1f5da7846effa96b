"""Resolves the settings of each pipeline, from the pipeline config and the project's `event_log`."""

from collections.abc import Collection
from typing import Any

from msgspec.structs import replace

from ....ir.codes import Code
from ....ir.diagnostics import Failure, create_unknown_name_diagnostic, error
from ....ir.documents.pipeline_settings import PipelineSettings
from ....ir.program import Program
from ....ir.support.fuzzy_match import find_closest_match
from ...checks.pipelines.settings import check_pipeline_settings, convert_secret_references
from ...frontend.decoding.decoder import decode_node_with_data
from ...frontend.loaders.config import get_config_span
from ...frontend.loaders.environment import resolve_settings_tree, resolve_text
from ...frontend.loaders.pipeline_config import (
    PipelineConfig,
    find_pipeline_config_file,
    get_setting_span,
    load_pipeline_config,
)
from ...frontend.loaders.pipeline_layers import find_layer_conflicts, is_pattern, matches_pattern, merge_layers
from ...session.session import CompilationSession, memoize_query
from ..restricted_pipelines import list_restricted_pipelines

_DEFAULT_SETTINGS = {"serverless": True, "edition": "ADVANCED", "channel": "CURRENT"}


def configure_pipelines(session: CompilationSession, program: Program) -> Program:
    config = load_pipeline_config(session)
    if not program.incomplete and not session.config.include:
        _check_pipeline_names(session, program, config)
    pipelines = dict(program.pipelines)
    names_by_resource_key: dict[str, str] = {}
    for name, pipeline in program.pipelines.items():
        try:
            pipelines[name] = replace(pipeline, settings=_resolve_settings(session, config, name))
        except Failure as failure:
            session.diagnostics.report(*failure.diagnostics)
            continue
        resource_key = pipelines[name].resource_key
        first_name = names_by_resource_key.setdefault(resource_key, name)
        if first_name != name:
            message = f"`{first_name}` and `{name}` have the same resource key, `{resource_key}`."
            span = get_setting_span(session, name if name in config.entries else first_name, "resource_key")
            help = "Give each pipeline a unique `resource_key`."
            session.diagnostics.report(error(Code.INVALID_PIPELINE_SETTING, message, span, help))
    return replace(program, pipelines=pipelines)


def _check_pipeline_names(session: CompilationSession, program: Program, config: PipelineConfig) -> None:
    """Report entries for unknown pipelines. It is an error only if an unconfigured pipeline may need the settings."""
    unconfigured_names = program.pipelines.keys() - config.entries.keys()
    monitoring_names = [session.config.monitoring_pipeline] if session.config.monitoring_pipeline else []
    for name, (document_index, span) in config.entries.items():
        if _matches_any_pipeline(name, program.pipelines) or _matches_any_pipeline(name, monitoring_names):
            continue
        if _matches_any_pipeline(name, list_restricted_pipelines(session)):
            continue
        may_lose_resource_key = "resource_key" in config.documents[document_index] and unconfigured_names
        severity = "error" if may_lose_resource_key or find_closest_match(name, unconfigured_names) else "warning"
        message = f"There is no pipeline `{name}`, so these settings have no effect."
        session.diagnostics.report(
            create_unknown_name_diagnostic(
                Code.SETTINGS_FOR_UNKNOWN_PIPELINE, message, span, name, program.pipelines, "Remove them.", severity
            )
        )


def _matches_any_pipeline(entry_key: str, pipeline_names: Collection[str]) -> bool:
    if is_pattern(entry_key):
        return any(matches_pattern(name, entry_key) for name in pipeline_names)
    return entry_key in pipeline_names


def resolve_pipeline_settings(session: CompilationSession, name: str) -> dict[str, Any]:
    """Return the settings of the pipeline `name`. `event_log` is its event log table, if it has one."""
    return _resolve_settings(session, load_pipeline_config(session), name)


def _resolve_settings(session: CompilationSession, config: PipelineConfig, name: str) -> dict[str, Any]:
    settings = dict(_decode_settings(session, config.match_entries(name)))
    event_log = settings.pop("event_log", True)
    if isinstance(event_log, dict):
        settings["event_log"] = event_log
    elif event_log and _uses_project_event_log(session, name):
        prefix, suffix, schema, catalog = _resolve_project_event_log(session)
        settings["event_log"] = {"name": f"{prefix}{name}{suffix}", "schema": schema, "catalog": catalog}
    return settings


def _uses_project_event_log(session: CompilationSession, pipeline_name: str) -> bool:
    config = session.config
    if not config.event_log or not config.event_log.enabled or pipeline_name == config.monitoring_pipeline:
        return False
    return bool(session.target.bundle or config.monitoring_pipeline)


@memoize_query
def _resolve_project_event_log(session: CompilationSession) -> list[str]:
    values: list[str] = []
    for key in ("name_prefix", "name_suffix", "schema", "catalog"):
        span = get_config_span(session, "event_log", key)
        values.append(str(resolve_text(session, getattr(session.config.event_log, key), span, key)))
    return values


@memoize_query
def _decode_settings(session: CompilationSession, entry_keys: tuple[str, ...]) -> dict[str, Any]:
    if find_pipeline_config_file(session) is None:
        return _DEFAULT_SETTINGS
    layers = load_pipeline_config(session).get_layers(entry_keys)
    session.diagnostics.report(*find_layer_conflicts(layers))
    tree = resolve_settings_tree(session, merge_layers(layers))
    settings, data = decode_node_with_data(session, tree, PipelineSettings, Code.INVALID_PIPELINE_SETTING)
    check_pipeline_settings(session, settings, tree)
    return _DEFAULT_SETTINGS | convert_secret_references(session, data, tree)

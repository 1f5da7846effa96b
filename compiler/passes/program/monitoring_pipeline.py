"""The body of the pass `add_monitoring`, which only a project with monitoring imports."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from ....backends.lakeflow.runtime import runtime_text
from ....backends.output_layout import GENERATED_HEADER
from ....backends.packaging.bundle.jobs import format_pipeline_task_key
from ....backends.packaging.bundle.monitoring_job import NOTEBOOK_NAME
from ....ir.codes import Code
from ....ir.columns import format_table_name
from ....ir.diagnostics import Failure, create_unknown_name_diagnostic, error
from ....ir.documents.config import EventLog, Monitoring
from ....ir.documents.job_settings import JobSettings
from ....ir.flowgroup import AnyAction, Flowgroup
from ....ir.loads import PythonLoad, PythonSource
from ....ir.origin import Span
from ....ir.program import USER_PACKAGE, MonitoringJob, Pipeline, Program
from ....ir.tables import MaterializedView
from ....ir.values import Text
from ....ir.writes import MaterializedViewWrite
from ...checks.job_settings import check_full_refresh, check_job_settings, check_task_references
from ...checks.pipelines.settings import convert_secret_references
from ...frontend.decoding.decoder import decode_node_with_data
from ...frontend.loaders.config import get_config_span
from ...frontend.loaders.config_blocks import load_settings_file, require_file, resolve_config_block
from ...frontend.loaders.environment import resolve_settings_tree, resolve_text
from ...frontend.loaders.referenced_text import read_text_with_span
from ...frontend.syntax.tree import YamlMap, get_key_span, get_value_span
from ...session.session import CompilationSession
from .configure_pipelines import resolve_pipeline_settings

_LOADER_FILE = "jobs_stats_loader.py"
CLUSTER_KEYS = ("new_cluster", "existing_cluster_id")


def add_monitoring_pipeline(session: CompilationSession, program: Program, name: str) -> Program:
    settings = _resolve_settings(session, program, name)
    job_file = require_file(
        session, settings.job_config_path, _get_setting_span(session, "job_config_path"), Code.MALFORMED_SETTING
    )
    job = resolve_settings_tree(session, load_settings_file(session, job_file, Code.MALFORMED_SETTING))
    table = format_table_name(settings.catalog, settings.schema, settings.streaming_table)
    monitoring_job = MonitoringJob(
        pipeline=name,
        event_logs=dict(_iterate_event_logs(session, program)),
        table=table,
        checkpoint_path=settings.checkpoint_path,
        concurrency=settings.max_concurrent_streams,
        job_settings=_decode_job_settings(session, job),
    )
    actions = tuple(
        replace(action, index=index) for index, action in enumerate(_build_actions(session, settings, table))
    )
    pipeline_names = [name] if actions else []
    generated_keys = [NOTEBOOK_NAME, *map(format_pipeline_task_key, pipeline_names)]
    session.diagnostics.report(*check_task_references(job, f"{name}_job", generated_keys))
    session.diagnostics.report(*check_full_refresh(job, pipeline_names))
    if not monitoring_job.event_logs:
        return program
    pipelines = dict(program.pipelines)
    if actions:
        package = (
            {"__init__.py": "", _LOADER_FILE: runtime_text(_LOADER_FILE)} if settings.enable_job_monitoring else {}
        )
        pipelines[name] = Pipeline(
            name=name,
            flowgroups=(Flowgroup(pipeline=name, name="monitoring", actions=actions, file="lhp.yaml"),),
            modules={f"{USER_PACKAGE}/{file}": f"{GENERATED_HEADER}\n{text}" for file, text in package.items()},
            settings=resolve_pipeline_settings(session, name),
        )
    return replace(program, pipelines=dict(sorted(pipelines.items())), monitoring_job=monitoring_job)


def _get_setting_span(session: CompilationSession, *keys: str | int) -> Span:
    return get_config_span(session, "monitoring", *keys)


def _create_setting_failure(session: CompilationSession, message: str, help: str, *keys: str | int) -> Failure:
    return Failure(error(Code.MALFORMED_SETTING, message, _get_setting_span(session, *keys), help))


def _resolve_settings(session: CompilationSession, program: Program, name: str) -> Monitoring:
    if not (session.config.event_log and session.config.event_log.enabled):
        raise _create_setting_failure(
            session, "`monitoring` requires an enabled `event_log`.", "Add an `event_log` block."
        )
    settings = resolve_config_block(session, "monitoring", Monitoring, Code.MALFORMED_SETTING)
    if missing := [f"`{key}`" for key in ("checkpoint_path", "job_config_path") if not getattr(settings, key)]:
        raise _create_setting_failure(
            session, f"Monitoring needs {' and '.join(missing)}.", "Add that, or set `enabled: false`."
        )
    if not re.fullmatch(r"\w[\w .-]*", name):
        message = f"Invalid monitoring pipeline name `{name}`."
        raise _create_setting_failure(
            session, message, "Set `pipeline_name`, with letters, digits, `_` and `-`.", "pipeline_name"
        )
    if name.lower() in map(str.lower, program.pipelines):
        message = f"The project already has a pipeline `{name}`."
        raise _create_setting_failure(session, message, "Set another `pipeline_name`.", "pipeline_name")
    log = resolve_config_block(session, "event_log", EventLog, Code.INVALID_EVENT_LOG_SETTING)
    return replace(settings, catalog=settings.catalog or log.catalog, schema=settings.schema or log.schema)


def _iterate_event_logs(session: CompilationSession, program: Program) -> Iterator[tuple[str, str]]:
    for name, pipeline in program.pipelines.items():
        log = pipeline.settings.get("event_log")
        if log:
            # Databricks defaults the event log's catalog and schema to those of the pipeline.
            parts = [log.get(key) or pipeline.settings.get(key) for key in ("catalog", "schema")] + [log.get("name")]
            if not all(parts):
                message = f"The event log table of pipeline `{name}` is not fully qualified."
                raise _create_setting_failure(
                    session, message, "Give its `event_log` a `catalog`, a `schema` and a `name`."
                )
            yield name, format_table_name(*map(str, parts))


def _decode_job_settings(session: CompilationSession, tree: YamlMap) -> dict[str, Any]:
    for key in tree.keys() & {"project_defaults", "job_name"}:
        message = f"The monitoring job's config cannot have `{key}`."
        session.diagnostics.report(
            error(
                Code.MALFORMED_SETTING,
                message,
                get_key_span(tree, key),
                "Write the job's other settings at the top level.",
            )
        )
    cluster = tree.get("notebook_cluster")
    if not isinstance(cluster, YamlMap | None):
        message = "`notebook_cluster` must be a mapping."
        help = "Put `new_cluster` or `existing_cluster_id` under it."
        raise Failure(error(Code.MALFORMED_SETTING, message, get_value_span(tree, "notebook_cluster"), help))
    for key in sorted(tree.get_map("notebook_cluster").keys() - CLUSTER_KEYS):
        span = get_key_span(tree, "notebook_cluster", key)
        session.diagnostics.report(
            create_unknown_name_diagnostic(
                Code.UNKNOWN_KEY, f"Unknown key `{key}` in `notebook_cluster`.", span, key, CLUSTER_KEYS
            )
        )
    settings, data = decode_node_with_data(session, tree, JobSettings, Code.MALFORMED_SETTING)
    check_job_settings(session, settings, tree)
    return convert_secret_references(session, data, tree)


def _build_actions(session: CompilationSession, settings: Monitoring, event_log: str) -> Iterator[AnyAction]:
    queries: dict[str, Text] = {}
    if settings.enable_job_monitoring:
        loader = PythonSource(module_path=_LOADER_FILE, function_name="get_jobs_stats")
        yield PythonLoad(name="load_jobs_stats", target="v_jobs_stats", source=loader)
        queries["jobs_stats"] = "SELECT * FROM v_jobs_stats"
    if settings.materialized_views is None:
        queries["events_summary"] = runtime_text("events_summary.sql").format(event_log=event_log)
    for index, view in enumerate(settings.materialized_views or ()):
        keys = ("materialized_views", index)
        if view.name.lower() in map(str.lower, [*queries, settings.streaming_table]):
            raise _create_setting_failure(
                session, f"Monitoring already has a table `{view.name}`.", "Rename it.", *keys, "name"
            )
        if bool(view.sql) == bool(view.sql_path):
            raise _create_setting_failure(
                session, "A view needs either `sql` or `sql_path`.", "Give exactly one.", *keys, "name"
            )
        if view.sql_path:
            path = require_file(
                session, view.sql_path, _get_setting_span(session, *keys, "sql_path"), Code.MALFORMED_SETTING
            )
            queries[view.name] = resolve_text(session, *read_text_with_span(session, path))
        else:
            queries[view.name] = view.sql
    for name, sql in queries.items():
        view = MaterializedView(catalog=settings.catalog, schema=settings.schema, table=name, sql=sql)
        yield MaterializedViewWrite(name=f"write_{name}", write_target=view)

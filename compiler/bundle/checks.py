"""Checks that the Databricks CLI will load and accept the generated resources."""

import re
from collections.abc import Iterator

from ...backends.output_layout import (
    RESOURCE_DIRECTORY,
    TARGET_GUARD_PATH,
    WHEEL_SETTINGS_PATH,
    get_job_path,
    get_resource_path,
)
from ...ir.codes import Code
from ...ir.diagnostics import Diagnostic, error, warning
from ...ir.program import Pipeline, Program
from ..frontend.loaders.config import get_config_span
from ..frontend.loaders.pipeline_config import get_setting_span
from ..frontend.syntax.tree import get_key_span
from ..session.session import CompilationSession
from .definition import BundleDefinition

# The CLI addresses a resource by a path such as `resources.pipelines.KEY`, in which these characters are syntax.
_PATH_SYNTAX = re.compile(r"[.\[\]]")


def check_includes(session: CompilationSession, program: Program, bundle: BundleDefinition) -> None:
    """Require `include` to match all generated files or none. For `check`, also require the guard by name."""
    paths = [TARGET_GUARD_PATH, *map(get_resource_path, program.pipelines)]
    if any(pipeline.is_wheel for pipeline in program.pipelines.values()):
        paths.append(WHEEL_SETTINGS_PATH)
    omitted = [path for path in paths if not bundle.includes_path(path)]
    span = get_key_span(bundle.documents[bundle.file], "include")
    if omitted and omitted != paths:
        consequence = "a deploy would lack it"
        if omitted[0] == TARGET_GUARD_PATH:
            consequence = "one environment's resources could be deployed to another"
        message = f"`include` matches files in `{RESOURCE_DIRECTORY}/` but not `{omitted[0]}`, so {consequence}."
        session.diagnostics.report(
            error(Code.PARTIAL_BUNDLE_INCLUDE, message, span, f"Add `- {RESOURCE_DIRECTORY}/*.yml` to `include`.")
        )
    elif session.options.check_setup and omitted:
        message = f"`include` matches no file in `{RESOURCE_DIRECTORY}/`, so a deploy has none of the pipelines."
        help = f"Add `- {RESOURCE_DIRECTORY}/*.yml` and `- {TARGET_GUARD_PATH}` to `include`."
        session.diagnostics.report(warning(Code.GUARD_NOT_REQUIRED_BY_BUNDLE, message, span, help))
    elif session.options.check_setup and TARGET_GUARD_PATH not in bundle.include_patterns:
        message = "`include` does not list the guard by name, so a deploy without a build deletes every pipeline."
        session.diagnostics.report(
            warning(Code.GUARD_NOT_REQUIRED_BY_BUNDLE, message, span, f"Add `- {TARGET_GUARD_PATH}` to `include`.")
        )


def check_resource_keys(session: CompilationSession, program: Program, bundle: BundleDefinition) -> None:
    """Report generated resource keys that the CLI refuses, or that a hand-written resource also has."""
    for pipeline in program.pipelines.values():
        match = _PATH_SYNTAX.search(pipeline.resource_key)
        if match:
            message = (
                f"The pipeline `{pipeline.name}` has the resource key `{pipeline.resource_key}`, "
                f"but a key cannot contain `{match[0]}`."
            )
            help = "Rename the pipeline, or set `resource_key` for it in the pipeline config."
            span = pipeline.flowgroups[0].at(None, "pipeline")
            if pipeline.settings.get("resource_key"):
                span = get_setting_span(session, pipeline.name, "resource_key")
            session.diagnostics.report(error(Code.INVALID_RESOURCE_KEY, message, span, help))
    resource_types = {pipeline.resource_key: "pipelines" for pipeline in program.pipelines.values()}
    generated_files: set[str] = set()
    if program.monitoring_job:
        job_key = f"{program.monitoring_job.pipeline}_job"
        resource_types[job_key] = "jobs"
        generated_files.add(get_job_path(program.monitoring_job.pipeline))
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,91}", program.monitoring_job.pipeline):
            message = f"The monitoring pipeline `{program.monitoring_job.pipeline}` cannot be part of a job's keys."
            help = "Set `pipeline_name` to at most 91 ASCII letters, digits, `_` and `-`."
            session.diagnostics.report(
                error(Code.INVALID_RESOURCE_KEY, message, get_config_span(session, "monitoring", "pipeline_name"), help)
            )
    session.diagnostics.report(*find_key_collisions(bundle, resource_types, generated_files))


def find_key_collisions(
    bundle: BundleDefinition, resource_types: dict[str, str], generated_files: set[str]
) -> Iterator[Diagnostic]:
    """Yield an error for each resource outside `generated_files` whose key is in `resource_types` (type by key)."""
    for declaration in bundle.iterate_resources():
        generated_type = resource_types.get(declaration.key)
        is_override = declaration.target is not None and declaration.resource_type == generated_type
        if generated_type and not is_override and declaration.span.file not in generated_files:
            message = f"The resource key `{declaration.key}` is also generated, under `resources.{generated_type}`."
            help = "Keys are unique across resource types. Rename this one, or move an override under a target."
            yield error(Code.RESOURCE_KEY_COLLISION, message, declaration.span, help)


def check_pipeline_sources(session: CompilationSession, program: Program) -> None:
    """Report pipelines that the build leaves without source code and, for `check`, libraries that conflict with it."""
    for pipeline in program.pipelines.values():
        libraries = pipeline.settings.get("libraries", ())
        if not libraries and _has_no_actions(program, pipeline):
            message = f"The pipeline `{pipeline.name}` has no code in this build, so its updates will fail."
            help = "If it has only data tests, pass `--include-tests`, or move them into a pipeline with tables."
            session.diagnostics.report(
                warning(Code.PIPELINE_WITHOUT_CODE, message, pipeline.flowgroups[0].at(None, "pipeline"), help)
            )


def _has_no_actions(program: Program, pipeline: Pipeline) -> bool:
    if program.incomplete & {pipeline.name, None}:
        return False
    return not any(flowgroup.actions for flowgroup in pipeline.flowgroups)

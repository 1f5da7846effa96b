"""The pass that binds a program to the targets of its bundle."""

from msgspec.structs import replace

from ...backends.output_layout import (
    PARTIAL_GUARD_PATH,
    RESOURCE_DIRECTORY,
    TARGET_GUARD_PATH,
    get_monitoring_directory,
    get_resource_path,
)
from ...ir.codes import Code
from ...ir.diagnostics import error
from ...ir.origin import Span
from ...ir.program import Deployment, Program
from ..frontend.loaders.discovery import list_substitution_files
from ..session.session import CompilationSession
from .checks import check_includes, check_pipeline_sources, check_resource_keys
from .definition import load_bundle_definition
from .targets import check_target_mapping, select_targets


def resolve_deployment(session: CompilationSession, program: Program) -> Program:
    """Set `program.deployment`, and report what would make a deploy fail or lose pipelines."""
    if not (session.target.bundle and session.options.backend and session.options.env):
        return program
    if program.incomplete and session.options.env not in list_substitution_files(session):
        # The environment's name is misspelled, and its undefined tokens have been reported.
        return program
    bundle = load_bundle_definition(session)
    assert bundle is not None
    targets: tuple[str, ...] = ()
    check_target_mapping(session, bundle)
    with session.diagnostics.collect_errors():
        targets = select_targets(session, bundle)
    deployment = Deployment(file=bundle.file, targets=targets, targets_key=bundle.targets_key)
    program = replace(program, deployment=deployment)
    if program.monitoring_job and targets != (program.target.env,):
        program = replace(
            program,
            monitoring_job=replace(program.monitoring_job, directory=get_monitoring_directory(program.target.env)),
        )
    check_includes(session, program, bundle)
    check_resource_keys(session, program, bundle)
    check_pipeline_sources(session, program)
    return program


def guard_partial_build(session: CompilationSession, program: Program, selected: set[str]) -> Program:
    """Set `deployment.is_incomplete` unless every pipeline outside `selected` has a resource from a guarded build."""
    paths = [get_resource_path(name) for name in program.pipelines if name not in selected]
    if not paths or all(session.sources.read_optional_bytes(path) is not None for path in [TARGET_GUARD_PATH, *paths]):
        return program
    bundle = load_bundle_definition(session)
    if bundle and bundle.includes_path(TARGET_GUARD_PATH) and not bundle.includes_path(PARTIAL_GUARD_PATH):
        message = f"`include` does not match `{PARTIAL_GUARD_PATH}`, so a deploy would delete the other pipelines."
        help = f"Build all pipelines, or add `- {RESOURCE_DIRECTORY}/*.yml` to `include`."
        session.diagnostics.report(error(Code.PARTIAL_BUNDLE_INCLUDE, message, Span(bundle.file), help))
    return replace(program, deployment=replace(program.deployment, is_incomplete=True))

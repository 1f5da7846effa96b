"""The link stage: assembles pipelines, runs the project-wide checks and passes, and renders the remaining files."""

import functools
import re
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from ...backends.output_layout import JOB_DIRECTORY
from ...ir.codes import Code
from ...ir.diagnostics import Diagnostic, Failure, create_unknown_name_diagnostic, error, has_errors, warning
from ...ir.flowgroup import Flowgroup
from ...ir.graph import DatasetCoverage, Graph
from ...ir.origin import Span
from ...ir.program import Pipeline, Program
from ..bundle.deployment import guard_partial_build, resolve_deployment
from ..checks.pipelines.datasets import check_flowgroup_names, check_pipelines
from ..diagnostics.deduplication import deduplicate_diagnostics
from ..diagnostics.locations import resolve_diagnostic_locations
from ..frontend.loaders.config import get_config_span
from ..frontend.loaders.discovery import list_substitution_files
from ..passes.registry import run_program_passes
from ..session import limits
from ..session.session import CompilationSession
from .graph_analysis import analyze_program
from .rendering import render_program
from .results import CompilationUnit, CoverageReport, LinkResult
from .unused_files import check_library


def assemble_program(session: CompilationSession, units: Sequence[CompilationUnit]) -> Program:
    """Group the flowgroups of `units` into pipelines and run the program passes, once for each `session`."""
    return session.queries.run_memoized(Program, _build_program, session, units)


def _build_program(session: CompilationSession, units: Sequence[CompilationUnit]) -> Program:
    program = run_program_passes(session, _group_flowgroups_once(session, units))
    with session.diagnostics.collect_errors():
        program = resolve_deployment(session, program)
    return program


def _group_flowgroups_once(session: CompilationSession, units: Sequence[CompilationUnit]) -> Program:
    return session.queries.run_memoized(Pipeline, _group_flowgroups, session, units)


def _group_flowgroups(session: CompilationSession, units: Sequence[CompilationUnit]) -> Program:
    decoded_flowgroups = [flowgroup for unit in units for flowgroup in unit.decode_flowgroups()]
    if len(decoded_flowgroups) > limits.MAX_FLOWGROUPS:
        raise Failure(
            limits.create_limit_error(
                f"The project has more than {limits.MAX_FLOWGROUPS:,} flowgroups.", Span("lhp.yaml")
            )
        )
    # Blueprint flowgroups sort last, by name, so that the output does not depend on which file has an instance.
    decoded_flowgroups.sort(key=lambda flowgroup: flowgroup.name if flowgroup.blueprint else "")
    flowgroups, name_conflicts = check_flowgroup_names(decoded_flowgroups)
    session.diagnostics.report(*name_conflicts)
    by_pipeline: dict[str, list[Flowgroup]] = {}
    for flowgroup in flowgroups:
        by_pipeline.setdefault(flowgroup.pipeline, []).append(flowgroup)
    pipelines = {name: Pipeline(name=name, flowgroups=tuple(by_pipeline[name])) for name in sorted(by_pipeline)}
    incomplete = frozenset(name for unit in units for name in unit.incomplete)
    return Program(target=session.target, pipelines=pipelines, incomplete=incomplete)


def link_program(
    session: CompilationSession, units: Sequence[CompilationUnit], unit_diagnostics: list[Diagnostic]
) -> LinkResult:
    """Link `units`. The result includes `unit_diagnostics`, which the earlier stages reported."""
    _check_environment(session)
    session.diagnostics.report(*check_pipelines(_group_flowgroups_once(session, units)))
    program = assemble_program(session, units)
    session.diagnostics.report(*check_library(session, unit_diagnostics))
    if not program.pipelines and not has_errors(unit_diagnostics + session.diagnostics.reported):
        span = get_config_span(session, "include") if session.config.include else Span("lhp.yaml")
        help = "Add one under `pipelines/`. Patterns in `include` are relative to that directory."
        session.diagnostics.report(error(Code.NO_FLOWGROUPS, "The project has no flowgroups.", span, help))
    coverage: list[DatasetCoverage] = []
    if session.options.analyze:
        graph = analyze_program(session, program, units)
        coverage = graph.list_coverage()
        program = replace(program, graph=lambda: graph)
    else:
        program = replace(program, graph=create_graph_provider(session, program))
    selected_pipelines = _select_pipelines(session, program)
    if selected_pipelines is not None and program.target.bundle:
        with session.diagnostics.collect_errors():
            program = guard_partial_build(session, program, selected_pipelines)

    diagnostics = unit_diagnostics + session.diagnostics.take_reported()
    result = LinkResult(_finalize_selected_diagnostics(session, diagnostics, selected_pipelines))
    for name, pipeline in program.pipelines.items():
        if selected_pipelines is None or name in selected_pipelines:
            result.pipelines[name] = len(pipeline.flowgroups)
    result.coverage = CoverageReport.from_datasets([entry for entry in coverage if entry.pipeline in result.pipelines])
    if not has_errors(result.diagnostics):
        with session.diagnostics.collect_errors():
            unit_files = {path: content for unit in units for path, content in unit.files.items()}
            result.files = render_program(session, program, unit_files) | _render_job_files(session, program)
        if session.diagnostics.reported:
            diagnostics += session.diagnostics.take_reported()
            result.diagnostics = _finalize_selected_diagnostics(session, diagnostics, selected_pipelines)
    return result


def create_graph_provider(session: CompilationSession, program: Program) -> Callable[[], Graph]:
    """Return a function that builds the graph of `program` on its first call."""

    @functools.cache
    def get_graph() -> Graph:
        from ..graph import build_graph  # Slow to import.

        return build_graph(program, session.cache)

    return get_graph


def _finalize_selected_diagnostics(
    session: CompilationSession, diagnostics: list[Diagnostic], selected_pipelines: set[str] | None
) -> list[Diagnostic]:
    """Locate and deduplicate `diagnostics`, and drop those that affect only pipelines outside `selected_pipelines`."""
    diagnostics = resolve_diagnostic_locations(session, diagnostics)
    diagnostics = deduplicate_diagnostics(diagnostics, session.config.diagnostics)
    if selected_pipelines is None:
        return diagnostics
    return [
        diagnostic
        for diagnostic in diagnostics
        if not diagnostic.flowgroups or any(name in selected_pipelines for name, _ in diagnostic.flowgroups)
    ]


def _render_job_files(session: CompilationSession, program: Program) -> dict[str, bytes]:
    options = session.options
    if options.pipeline or options.select or not options.bundle:
        return {}
    if options.backend is None or not session.layout.is_deployable:
        return {}
    if not session.sources.list_yaml_files(JOB_DIRECTORY):
        return {}
    from ..jobs.synchronization import synchronize_jobs  # Slow to import.

    return synchronize_jobs(session, program)


def _check_environment(session: CompilationSession) -> None:
    environment = session.options.env
    if environment is None:
        return
    span = Span("lhp.yaml")
    if not re.fullmatch(r"\w[\w.-]*", environment):
        message = f"`{environment}` is not a valid environment name."
        raise Failure(error(Code.INVALID_FILE_NAME, message, span, "Use letters, digits, `_` and `-`."))
    environments = list_substitution_files(session)
    if environment not in environments:
        message = f"There is no `substitutions/{environment}.yaml`, so `{environment}` has no tokens."
        diagnostic = create_unknown_name_diagnostic(
            Code.MISSING_SUBSTITUTIONS_FILE, message, span, environment, environments, "Add the file.", "warning"
        )
        session.diagnostics.report(warning(Code.MISSING_SUBSTITUTIONS_FILE, message, span, diagnostic.help))


def _select_pipelines(session: CompilationSession, program: Program) -> set[str] | None:
    """Return the pipelines that `options.pipeline` and `options.select` request, or None if neither is set."""
    requested_name = session.options.pipeline
    if requested_name is None and not session.options.select:
        return None
    selected_pipelines: set[str] = set()
    if session.options.select:
        from ..graph.select import select_flowgroups  # Slow to import.

        result = session.queries.run_isolated(select_flowgroups, program, session.options.select)
        if not program.incomplete:
            session.diagnostics.report(*result.diagnostics)
        selected_pipelines.update(pipeline for pipeline, _ in result.value or ())
        # A flowgroup with an error might have matched a selector, so its diagnostics are reported.
        selected_pipelines.update(name for name in program.incomplete if name)
    if requested_name is not None:
        selected_pipelines.add(requested_name)
        if requested_name not in program.pipelines and not program.incomplete & {requested_name, None}:
            message = f"There is no pipeline `{requested_name}`."
            session.diagnostics.report(
                create_unknown_name_diagnostic(
                    Code.UNKNOWN_PIPELINE, message, Span("lhp.yaml"), requested_name, program.pipelines
                )
            )
    return selected_pipelines

"""Builds the dependency reports and job files of `lhpc dag`."""

import os
from collections import defaultdict
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from ...backends.reports.dag import reports
from ...ir.codes import Code
from ...ir.diagnostics import Diagnostic, Failure, create_unknown_name_diagnostic, has_errors
from ...ir.graph import Graph
from ...ir.origin import Span
from ...ir.program import Program
from ..driver.compilation import Compilation
from ..session.session import CompilationSession
from ..session.sources import normalize_project_path

FORMATS = ("dot", "json", "text", "mermaid", "job")


class DependencyRequest(NamedTuple):
    output: Path
    as_written: bool
    """Whether tokens stay unresolved, because no environment was selected."""
    formats: frozenset[str]
    bundle_output: bool
    job_name: str | None
    job_config: str | None
    pipeline: str | None
    blueprint: str | None
    select: tuple[str, ...]
    trust_depends_on: bool

    @property
    def filtered(self) -> bool:
        return bool(self.pipeline or self.blueprint or self.select)


class DependencyReport(NamedTuple):
    summary: dict[str, Any] | None
    """None if there is an error."""
    files: dict[Path, str]
    """The files for the caller to write. Empty if there is an error."""
    diagnostics: list[Diagnostic]


def build_dependency_report(
    compilation: Compilation, request: DependencyRequest, generated_at: datetime
) -> DependencyReport:
    """Return the reports and job files that `request` asks for, with the timestamp `generated_at`."""
    session = compilation.session
    result = session.queries.run_isolated(_render_files, compilation, request, generated_at)
    session.cache.save()
    diagnostics = compilation.locate_diagnostics(result.diagnostics)
    if result.failed or has_errors(diagnostics):
        return DependencyReport(None, {}, diagnostics)
    summary, files = result.get_value()
    return DependencyReport(summary, files, diagnostics)


def _render_files(
    compilation: Compilation, request: DependencyRequest, generated_at: datetime
) -> tuple[dict[str, Any], dict[Path, str]]:
    # These modules are slow to import. A cold compilation imports them while it waits for its workers.
    from ..graph import build_graph
    from ..graph.order import find_cycles
    from .unresolved_names import find_unresolved_table_names

    session = compilation.session
    program = _filter_program(session, compilation.program, request)
    graph = build_graph(program, session.cache, trust_depends_on=request.trust_depends_on)
    session.diagnostics.report(*(diagnostic for _, diagnostic in graph.unresolved_reads))
    find_cycle_errors = cache(partial(find_cycles, graph, "error"))

    def prefetch_cycle_errors() -> None:
        find_cycle_errors()

    names: dict[tuple[str, str], str] = {}
    if request.as_written and session.options.env:
        session.workers.idle_tasks.append(prefetch_cycle_errors)
        names = find_unresolved_table_names(session, graph)
    cycle_errors = find_cycle_errors()
    if cycle_errors:
        raise Failure(*cycle_errors)
    summary = reports.build_summary(graph, _collect_warnings(compilation, graph), names)
    summary["generation_info"] = {"generated_at": generated_at.isoformat(), "generator": "lhpc", "version": "1.0"}
    files = {
        request.output / name: text for name, text in reports.render_reports(graph, summary, request.formats).items()
    }
    if "job" in request.formats and not request.filtered:
        files |= _render_job_files(session, program, graph, request)
    return summary, files


def _filter_program(session: CompilationSession, program: Program, request: DependencyRequest) -> Program:
    """Return the flowgroups of `program` that `request` selects. Tables that other flowgroups write become external."""
    # Slow to import, as above.
    from ..graph import build_graph
    from ..graph.select import select_flowgroups

    name = request.pipeline
    if name and name not in program.pipelines:
        raise Failure(
            create_unknown_name_diagnostic(
                Code.UNKNOWN_PIPELINE, f"There is no pipeline `{name}`.", Span("lhp.yaml"), name, program.pipelines
            )
        )
    pipelines = {
        name: pipeline
        for name, pipeline in program.pipelines.items()
        if name != session.config.monitoring_pipeline and request.pipeline in (None, name)
    }
    unfiltered_program = replace(
        program, graph=lambda: build_graph(program, session.cache, trust_depends_on=request.trust_depends_on)
    )
    blueprint_selectors = [f"blueprint:{request.blueprint}"] if request.blueprint else []
    for selectors in filter(None, [request.select, blueprint_selectors]):
        keys = select_flowgroups(unfiltered_program, selectors)
        for name, pipeline in pipelines.items():
            flowgroups = [flowgroup for flowgroup in pipeline.flowgroups if (name, flowgroup.name) in keys]
            pipelines[name] = replace(pipeline, flowgroups=tuple(flowgroups))
    return replace(program, pipelines=pipelines)


def _collect_warnings(compilation: Compilation, graph: Graph) -> list[dict[str, Any]]:
    root = compilation.session.options.root
    actions_by_warning: dict[tuple[str, str, str, str, int], list[dict[str, str]]] = defaultdict(list)
    for step, unlocated_diagnostic in graph.unresolved_reads:
        for diagnostic in compilation.locate_diagnostics([unlocated_diagnostic]):
            action = {"flowgroup": step.flowgroup.name, "action": step.action.name}
            action["edit_yaml_path"] = str(root / compilation.get_origin(step.get_reference("name")).span.file)
            actions_by_warning[
                diagnostic.code,
                diagnostic.message,
                diagnostic.help,
                str(root / diagnostic.span.file),
                diagnostic.span.line,
            ].append(action)
    return [
        dict(zip(("code", "message", "suggestion", "file_path", "line"), key, strict=True))
        | actions[0]
        | {"affected_actions": actions, "affected_count": len(actions)}
        for key, actions in actions_by_warning.items()
    ]


def _render_job_files(
    session: CompilationSession, program: Program, graph: Graph, request: DependencyRequest
) -> dict[Path, str]:
    # These modules import ruamel.yaml, which is slow to load.
    from ..jobs.config import load_job_config
    from ..jobs.files import find_managed_jobs
    from ..jobs.planning import plan_jobs, render_job
    from ..jobs.synchronization import get_recorded_config, render_bundle_jobs

    config_file = None
    if request.job_config:
        # The job file records this path, so it must be the same in every checkout.
        config_file = normalize_project_path(
            os.path.relpath(session.options.root / request.job_config, session.options.root)
        )
        session.sources.read_bytes(config_file)
    elif request.bundle_output:
        config_file = get_recorded_config(list(find_managed_jobs(session)))
    config = load_job_config(session, config_file, not request.as_written)
    jobs = plan_jobs(session, program, graph, config, request.job_name)
    if not request.bundle_output:
        return {request.output / f"{job.key}.job.yml": render_job(session, program, job, config) for job in jobs}
    root = Path(os.path.relpath(session.options.root))
    return {root / file: text for file, text in render_bundle_jobs(session, program, jobs, config).items()}

"""Checks the files that no flowgroup uses: templates, presets, blueprints, and those of other commands."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ...ir.codes import Code
from ...ir.diagnostics import Diagnostic, warning
from ..checks.project_files import check_project_files
from ..diagnostics.locations import resolve_diagnostic_locations
from ..frontend.loaders.blueprints import LoadedBlueprint, index_blueprints, load_blueprint
from ..frontend.loaders.discovery import list_blueprint_files
from ..frontend.loaders.library import load_preset, load_template
from ..frontend.syntax.tree import get_value_span
from ..session.queries import TaskResult
from ..session.session import CompilationSession

INSTANCE_LOOP_KEY = "for_instances_of"


def check_library(session: CompilationSession, unit_diagnostics: list[Diagnostic]) -> Iterator[Diagnostic]:
    """Yield the diagnostics of library files that are not in `unit_diagnostics`.

    An error in an unused template or preset cannot affect the build, so it becomes a warning.
    """
    yield from check_project_files(session)
    sources = session.sources
    files = [*sources.list_yaml_files("templates"), *sources.list_yaml_files("presets"), *list_blueprint_files(session)]
    reported_keys = {(diagnostic.code, diagnostic.deduplication_key) for diagnostic in unit_diagnostics}
    files_with_errors = {
        diagnostic.span.file for diagnostic in unit_diagnostics if diagnostic.severity == "error" and diagnostic.span
    }
    for file, entry in zip(
        files, session.cache.get_or_compute_batch("library", _check_library_files, files), strict=True
    ):
        for diagnostic in entry.decode_diagnostics():
            if (diagnostic.code, diagnostic.deduplication_key) in reported_keys:
                continue
            # In a file with an error, a parameter may appear unused only because its reference is misspelled.
            if diagnostic.code == f"LHP-{Code.UNUSED_PARAMETER}" and file in files_with_errors:
                continue
            if file.startswith(("templates/", "presets/")):
                yield replace(diagnostic, severity="warning")
            else:
                yield diagnostic


def check_other_files(session: CompilationSession) -> None:
    """Check the job config and the unit tests."""
    # Only `check` needs these modules, which are slow to import.
    from ..frontend.loaders.unit_tests import load_unit_tests
    from ..graph.check_unit_tests import is_unit_test_environment
    from ..jobs.config import load_job_config

    if is_unit_test_environment(session):
        load_unit_tests(session)
    result = session.queries.run_isolated(load_job_config, session, None, True)
    session.diagnostics.report(*(replace(diagnostic, severity="warning") for diagnostic in result.diagnostics))


def _check_parameters(session: CompilationSession, blueprint: LoadedBlueprint) -> None:
    """Warn about each parameter that neither `blueprint` nor a `for_instances_of` flowgroup references."""
    source_text = str([blueprint.specs, [parameter.default for parameter in blueprint.declared.parameters]])
    unused_names = blueprint.parameters.keys() - re.findall(r"\w+", source_text.replace("\\n", " "))
    if not unused_names:
        return
    for file in [
        *session.sources.list_yaml_files_containing("pipelines", INSTANCE_LOOP_KEY),
        *list_blueprint_files(session),
    ]:
        text = " ".join(session.sources.read_lines(file))
        if INSTANCE_LOOP_KEY in text:
            unused_names -= set(re.findall(r"\w+", text))
    for index, parameter in enumerate(blueprint.declared.parameters):
        if parameter.name in unused_names:
            message = f"Blueprint `{blueprint.declared.name}` never uses the parameter `{parameter.name}`."
            span = get_value_span(blueprint.tree, "parameters", index, "name")
            session.diagnostics.report(
                warning(Code.UNUSED_PARAMETER, message, span, "Use it, or remove it here and from the instances.")
            )


def _check_library_files(session: CompilationSession, files: Sequence[str]) -> list[TaskResult[None]]:
    def check_file(file: str) -> None:
        with session.diagnostics.collect_errors():
            if file.startswith("templates/"):
                # LHP keeps its job settings among the templates.
                if not file.startswith("templates/bundle/"):
                    load_template(session, file)
            elif file.startswith("presets/"):
                load_preset(session, file)
            else:
                index_blueprints(session)
                if any(line.partition("#")[0].strip() for line in session.sources.read_lines(file)):
                    _check_parameters(session, load_blueprint(session, file))
        session.diagnostics.report(*resolve_diagnostic_locations(session, session.diagnostics.take_reported()))

    return [session.queries.run_isolated(check_file, file) for file in files]

"""Divides a compilation into short steps, so that a language server can handle an edit between two of them."""

from collections.abc import Iterator

from ..driver.compilation import compile_units
from ..driver.linking import assemble_program
from ..frontend.loaders.discovery import list_pipeline_files
from ..session.session import CompilationSession

FILES_PER_STEP = 1000


def prepare_compilation(session: CompilationSession) -> Iterator[None]:
    """Do the work that `run_compilation(session)` can reuse, and yield after each step. That reports any errors."""
    run_isolated = session.queries.run_isolated
    if run_isolated(session.report_config_diagnostics).failed:
        return
    for index, file in enumerate(run_isolated(list_pipeline_files, session).value or (), 1):
        session.sources.compute_digest(file)
        if index % FILES_PER_STEP == 0:
            yield
    entries_and_units = run_isolated(compile_units, session).value
    yield
    if entries_and_units:
        run_isolated(assemble_program, session, entries_and_units[1])
        yield

"""The part of the link stage that only a check runs: builds the graph, infers its columns and reports diagnostics."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...ir.diagnostics import Diagnostic
from ...ir.graph import Graph
from ...ir.program import Program
from ..session.session import CompilationSession, memoize_query
from .results import CompilationUnit
from .unused_files import check_other_files

if TYPE_CHECKING:
    from ..analysis.sql import SqlReader

MIN_PARALLEL_ACTION_COUNT = 1000
"""A smaller graph is checked in less time than a worker process takes to start."""


@memoize_query
def get_sql_reader(session: CompilationSession) -> "SqlReader":
    from ..graph.cached_reader import create_sql_reader  # Slow to import.

    return create_sql_reader(session.cache)


def analyze_program(session: CompilationSession, program: Program, units: Sequence[CompilationUnit]) -> Graph:
    """Report the diagnostics that depend on inference, and return the graph of `program` with its columns."""
    # These modules are slow to import.
    from ..diagnostics.batch_locations import locate_by_recompiling, locate_from_summaries
    from ..graph import check_columns, check_structure
    from ..graph.build import link_actions
    from ..graph.cached_functions import create_function_lookup
    from ..graph.check_catalogs import check_catalogs
    from ..graph.check_unit_tests import check_unit_test_outputs
    from ..graph.order import compute_dataset_order

    reader = get_sql_reader(session)
    graph = link_actions(program, reader, trust_depends_on=False)
    order = compute_dataset_order(graph)
    find_function = create_function_lookup(session.cache, program)
    summaries = {unit.origins.file: unit.origins.summaries for unit in units if unit.origins}

    def check_without_columns() -> list[Diagnostic]:
        check_other_files(session)
        diagnostics = check_structure(graph, order, program, reader)
        diagnostics += check_catalogs(session, program, graph)
        diagnostics += check_unit_test_outputs(session, program, graph)
        return locate_from_summaries(session, diagnostics, summaries)

    is_slow = len(graph.action_nodes) >= MIN_PARALLEL_ACTION_COUNT
    with session.workers.compute_in_background(check_without_columns, list[Diagnostic], is_slow=is_slow) as get_result:
        column_diagnostics = check_columns(
            graph, order, program, reader, trace_lineage=False, find_function=find_function
        )
        column_diagnostics = locate_from_summaries(session, column_diagnostics, summaries)
        diagnostics = session.queries.merge_result(get_result()) + column_diagnostics
    session.diagnostics.report(*locate_by_recompiling(session, diagnostics))
    return graph

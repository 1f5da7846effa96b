"""Builds the graph of a program, and runs the checks that depend on it."""

from ...ir.codes import Code
from ...ir.diagnostics import Diagnostic
from ...ir.graph import Graph
from ...ir.program import Program
from ..analysis.python_functions import FunctionLookup, find_user_function
from ..analysis.sql import SqlReader
from ..session.cache import DiskCache
from .build import link_actions
from .cached_reader import create_sql_reader
from .check_queries import check_queries
from .check_sensitive_columns import check_sensitive_columns
from .check_streams import check_streams
from .check_subscriptions import check_subscriptions
from .check_tables import check_tables
from .columns import infer_columns
from .order import DatasetOrder, compute_dataset_order, find_cycles
from .sensitive_columns import find_declared_columns


def build_graph(program: Program, cache: DiskCache | None = None, *, trust_depends_on: bool = False) -> Graph:
    """Return the actions and datasets of `program`, without columns. `cache` must belong to the same project."""
    return link_actions(program, create_sql_reader(cache), trust_depends_on)


def analyze_program(program: Program, cache: DiskCache | None = None) -> tuple[Graph, list[Diagnostic]]:
    """Return the graph of `program` with its columns, types and lineage, and the warnings of the analysis."""
    return check_program(program, create_sql_reader(cache), trace_lineage=True)


def check_program(program: Program, reader: SqlReader, *, trace_lineage: bool) -> tuple[Graph, list[Diagnostic]]:
    """Like `analyze_program`, with the parameter `trace_lineage` of `check_columns`."""
    graph = link_actions(program, reader, trust_depends_on=False)
    order = compute_dataset_order(graph)
    diagnostics = check_structure(graph, order, program, reader)
    return graph, diagnostics + check_columns(graph, order, program, reader, trace_lineage=trace_lineage)


def check_structure(graph: Graph, order: DatasetOrder, program: Program, reader: SqlReader) -> list[Diagnostic]:
    """Run the checks that need no columns. They do not modify `graph`."""
    return [
        *list_syntax_errors(graph),
        *find_cycles(graph, "warning", order),
        *check_queries(graph, reader),
        *check_tables(graph, program),
        *check_subscriptions(order.datasets, program),
        *check_streams(graph, order.datasets, program),
    ]


def list_syntax_errors(graph: Graph) -> list[Diagnostic]:
    syntax_code = f"LHP-{Code.SQL_SYNTAX_ERROR}"
    return [diagnostic for _, diagnostic in graph.unresolved_reads if diagnostic.code == syntax_code]


def check_columns(
    graph: Graph,
    order: DatasetOrder,
    program: Program,
    reader: SqlReader,
    *,
    trace_lineage: bool,
    find_function: FunctionLookup = find_user_function,
) -> list[Diagnostic]:
    """Infer and check the columns of `graph`. Without `trace_lineage`, they have sources only if a check needs them."""
    has_sensitive_columns = any(find_declared_columns(graph, program))
    trace_lineage = trace_lineage or has_sensitive_columns
    diagnostics = infer_columns(
        graph, order.datasets, program, reader, trace_lineage=trace_lineage, find_function=find_function
    )
    if has_sensitive_columns:
        diagnostics += check_sensitive_columns(graph, program, reader)
    return diagnostics

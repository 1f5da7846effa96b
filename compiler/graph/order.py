"""Sorts datasets topologically, and reports cycles."""

from collections.abc import Callable
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import NamedTuple

from ...ir.codes import Code
from ...ir.diagnostics import Diagnostic, Severity
from ...ir.graph import ActionNode, Dataset, Graph, compute_topological_levels
from ...ir.origin import Note

GroupFunction = Callable[[ActionNode], str]


class DatasetOrder(NamedTuple):
    datasets: list[Dataset]
    """All datasets, each after its inputs unless a cycle prevents that."""
    cycle: list[str]
    """The keys of the first cycle, or an empty list."""


def compute_dataset_order(graph: Graph) -> DatasetOrder:
    # Datasets without readers are omitted for speed. A sink is outside its pipeline, so it closes no cycle.
    datasets = {key: dataset for key, dataset in graph.datasets.items() if dataset.readers and dataset.kind != "sink"}
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for key, dataset in datasets.items():
        reads = [read for node in dataset.writers for read in node.reads]
        sorter.add(key, *[read.dataset for read in reads if read.dataset != key and read.dataset in datasets])
    cycle: list[str] = []
    try:
        sorter.prepare()
    except CycleError as error:
        cycle = error.args[1]
    keys: list[str] = []
    while ready_keys := sorter.get_ready():
        keys += ready_keys
        sorter.done(*ready_keys)
    sorted_datasets = {key: datasets[key] for key in keys} | graph.datasets
    return DatasetOrder(list(sorted_datasets.values()), cycle)


def sort_datasets(graph: Graph) -> list[Dataset]:
    """Return all datasets, each after its inputs unless a cycle prevents that."""
    return compute_dataset_order(graph).datasets


def find_cycles(graph: Graph, severity: Severity, order: DatasetOrder | None = None) -> list[Diagnostic]:
    """Report the first cycle of datasets or, if there is none, of pipelines. `order` saves sorting `graph` again."""
    cycle = (order or compute_dataset_order(graph)).cycle
    if cycle:
        names = [graph.datasets[key].name for key in cycle]
        return [_create_cycle_diagnostic(graph, "datasets", cycle, names, lambda node: node.writes, severity)]
    edges = graph.compute_edges("pipeline")
    return _find_edge_cycles(graph, edges, "pipelines", lambda node: node.flowgroup.pipeline, severity)


def find_group_cycles(graph: Graph, plural_noun: str, get_group: GroupFunction, severity: Severity) -> list[Diagnostic]:
    return _find_edge_cycles(graph, graph.compute_group_edges(get_group), plural_noun, get_group, severity)


def _find_edge_cycles(
    graph: Graph, edges: dict[str, set[str]], plural_noun: str, get_group: GroupFunction, severity: Severity
) -> list[Diagnostic]:
    try:
        compute_topological_levels({name: sorted(predecessors) for name, predecessors in edges.items()})
    except CycleError as error:
        cycle: list[str] = error.args[1]
        return [_create_cycle_diagnostic(graph, plural_noun, cycle, cycle, get_group, severity)]
    return []


def _create_cycle_diagnostic(
    graph: Graph, plural_noun: str, cycle: list[str], names: list[str], get_group: GroupFunction, severity: Severity
) -> Diagnostic:
    edges = dict.fromkeys(pairwise(cycle))
    notes: dict[tuple[str, str], Note] = {}
    for node in graph.action_nodes:
        for read, writer in graph.find_producers(node):
            edge = (get_group(writer), get_group(node))
            if edge in edges and edge not in notes:
                label = f"`{node.get_id('flowgroup')}` reads `{read.name}` from `{writer.get_id('flowgroup')}`"
                notes[edge] = Note(label, node.get_read_location(read))
    first_note, *other_notes = [notes[edge] for edge in edges]
    return Diagnostic(
        f"LHP-{Code.DEPENDENCY_CYCLE}",
        severity,
        f"The {plural_noun} form a dependency cycle: {' -> '.join(names)}",
        first_note.location,
        "Remove one of these reads, or move a flowgroup so that data flows in one direction.",
        tuple(other_notes),
    )

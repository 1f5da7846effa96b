"""The column lineage of `lhpc lineage`, with each path through views contracted to one edge between tables."""

import functools
from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct

from ....ir.graph import ColumnId, Dataset, Graph, find_reachable_nodes
from ..dag.lineage import find_stop_reason

INTERMEDIATE_KINDS = ("view", "temp_table", "test")
_NeighborLookup = Callable[[ColumnId], list[ColumnId]]


class LineageStop(Struct, frozen=True):
    """A dataset through which the compiler cannot trace a column."""

    dataset: str
    reason: str


class ColumnLineage(Struct):
    sources: list[ColumnId]
    """The direct sources. The page inverts these edges to find the direct targets."""
    indirect_sources: list[ColumnId]
    indirect_targets: list[ColumnId]
    upstream_stops: list[LineageStop]
    downstream_stops: list[LineageStop]


class _Direction(NamedTuple):
    """The memoized edges of the graph, upstream or downstream."""

    get_direct_neighbors: _NeighborLookup
    get_all_neighbors: _NeighborLookup


def _create_direction(list_direct: _NeighborLookup, list_indirect: _NeighborLookup) -> _Direction:
    get_direct_neighbors = functools.cache(list_direct)

    @functools.cache
    def get_all_neighbors(column: ColumnId) -> list[ColumnId]:
        return get_direct_neighbors(column) + list_indirect(column)

    return _Direction(get_direct_neighbors, get_all_neighbors)


class ColumnTracer:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._intermediate_keys = {key for key, dataset in graph.datasets.items() if dataset.kind in INTERMEDIATE_KINDS}
        self._upstream = _create_direction(graph.get_column_inputs, graph.get_indirect_column_inputs)
        self._downstream = _create_direction(graph.get_column_outputs, graph.get_indirect_column_outputs)
        self._get_opaque_readers = functools.cache(self._list_opaque_readers)

    def trace_columns(self) -> dict[str, dict[str, ColumnLineage]]:
        """Return the lineage by table key and column name, including the unlisted columns that a trace reaches."""
        datasets = self._graph.datasets
        listed_columns = [(key, name) for key, dataset in datasets.items() for name in dataset.schema.fields]
        reached_columns = find_reachable_nodes(listed_columns, self._list_adjacent_columns)
        lineage: dict[str, dict[str, ColumnLineage]] = {key: {} for key in datasets}
        for column in dict.fromkeys(listed_columns + reached_columns):
            key, name = column
            if key not in self._intermediate_keys:
                lineage[key][name] = self._trace_column(column)
        return lineage

    def _trace_column(self, column: ColumnId) -> ColumnLineage:
        sources, upstream_path = self._traverse_views(column, self._upstream.get_direct_neighbors)
        targets, downstream_path = self._traverse_views(column, self._downstream.get_direct_neighbors)
        all_sources, _ = self._traverse_views(column, self._upstream.get_all_neighbors)
        all_targets, _ = self._traverse_views(column, self._downstream.get_all_neighbors)
        upstream_stops: list[LineageStop] = []
        for node in upstream_path:
            reason = find_stop_reason(self._graph, node)
            if reason:
                upstream_stops.append(LineageStop(self._graph.datasets[node[0]].name, reason))
        downstream_stops = [stop for node in downstream_path for stop in self._list_downstream_stops(node)]
        return ColumnLineage(
            sources=sources,
            indirect_sources=sorted(set(all_sources) - set(sources)),
            indirect_targets=sorted(set(all_targets) - set(targets)),
            upstream_stops=list(dict.fromkeys(upstream_stops)),
            downstream_stops=list(dict.fromkeys(downstream_stops)),
        )

    def _traverse_views(self, start: ColumnId, get_neighbors: _NeighborLookup) -> tuple[list[ColumnId], list[ColumnId]]:
        """Return the nearest table columns, and `start` with the view columns that lead to them, breadth first."""
        table_columns: dict[ColumnId, None] = {}
        path = [start]
        visited_columns: set[ColumnId] = set()
        for column in path:
            for neighbor in get_neighbors(column):
                if neighbor[0] not in self._intermediate_keys:
                    table_columns[neighbor] = None
                elif neighbor not in visited_columns:
                    visited_columns.add(neighbor)
                    path.append(neighbor)
        return list(table_columns), path

    def _list_adjacent_columns(self, column: ColumnId) -> list[ColumnId]:
        return self._upstream.get_all_neighbors(column) + self._downstream.get_all_neighbors(column)

    def _list_downstream_stops(self, column: ColumnId) -> list[LineageStop]:
        stops = self._get_opaque_readers(column[0])
        if not stops:
            return []
        traced_keys = {key for key, _ in self._downstream.get_direct_neighbors(column)}
        return [stop for key, stop in stops.items() if key not in traced_keys]

    def _list_opaque_readers(self, key: str) -> dict[str, LineageStop]:
        """Return, by key, the datasets that read `key` and can use any of its columns without a known edge."""
        readers = [self._graph.datasets[reader_key] for reader_key in self._graph.get_outputs(key)]
        return {
            reader.key: LineageStop(reader.name, reader.unchecked_reason.cause)
            for reader in readers
            if reader.unchecked_reason and _is_opaque(reader)
        }


def _is_opaque(dataset: Dataset) -> bool:
    if dataset.writers[0].action.kind.endswith(".python"):
        return True
    return dataset.kind != "test" and dataset.schema.is_open and not dataset.schema.passthroughs

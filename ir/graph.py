"""The project as one graph of actions, datasets and columns. `compiler.graph` builds it."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import cached_property
from graphlib import TopologicalSorter
from operator import attrgetter
from typing import Literal, NamedTuple, TypeVar

from msgspec import Struct, field

from .data_types import DataType, format_type
from .diagnostics import Diagnostic
from .flowgroup import AnyAction, Flowgroup
from .origin import KeyPath, NodeReference, Span
from .values import Node

T = TypeVar("T", bound=Hashable)
Level = Literal["action", "flowgroup", "pipeline"]
DatasetKind = Literal["view", "temp_table", "test", "streaming_table", "materialized_view", "sink", "external"]
ColumnId = tuple[str, str]
"""A dataset's key and a lower-case column name."""
_REPORTED_KINDS = {"write.table": "table", "write.view": "published_view"}


class Field(Node, frozen=True):
    """A column of a dataset."""

    name: str
    data_type: DataType | None = None
    """Exact, or None if it is unknown."""
    sources: tuple[ColumnId, ...] = ()
    """The columns that its values are computed from, one action upstream."""
    certain: bool = True
    """False if the column can be absent at run time."""
    indirect_sources: tuple[ColumnId, ...] = ()
    """The window keys and filters that apply to this column alone. `Schema.row_sources` apply to it too."""

    @property
    def type(self) -> str:
        """The DDL of `data_type`, or an empty string if it is unknown."""
        return format_type(self.data_type) if self.data_type else ""


class ColumnPassthrough(Node, frozen=True):
    """The unknown columns of `dataset` are copied under their own names, except `excluded_columns`."""

    dataset: str
    excluded_columns: frozenset[str] = frozenset()


class Schema(Node, frozen=True):
    fields: dict[str, Field] = field(default={})
    """By lower-case name, in the dataset's order."""
    is_open: bool = False
    """Whether the dataset can have columns that `fields` does not list."""
    passthroughs: tuple[ColumnPassthrough, ...] = ()
    row_sources: tuple[ColumnId, ...] = ()
    """The join keys, filters, grouping keys and CDC conditions that select the rows, one action upstream."""


UNKNOWN_SCHEMA = Schema(is_open=True)


class Read(Node, frozen=True):
    dataset: str
    """The key of the dataset that is read."""
    name: str
    """The name that the action uses."""
    location: KeyPath | Span
    """The key path of the name, relative to the action, or its span in a Python file."""
    via: Literal["source", "sql", "python", "order"] = "source"
    """`order` is a dependency through which no known rows pass: `depends_on`, or the `source` of a query."""
    is_streaming: bool | None = None
    """None if the compiler cannot tell."""


class ActionNode(Struct, eq=False):
    """An action, with the datasets that it reads and writes."""

    flowgroup: Flowgroup
    action: AnyAction
    writes: str
    """The key of the view, table or sink that it writes."""
    reads: tuple[Read, ...] = ()
    sql: str = ""
    """The action's query, or an empty string if it has none."""
    is_streaming: bool | None = None
    """Whether the action produces a stream. None if that is unknown."""

    def get_id(self, level: Level = "action") -> str:
        pipeline = self.flowgroup.pipeline
        if level == "pipeline":
            return pipeline
        if level == "flowgroup":
            return f"{pipeline}.{self.flowgroup.name}"
        return f"{pipeline}.{self.flowgroup.name}.{self.action.name}"

    def get_reference(self, *path: str | int) -> NodeReference:
        return self.flowgroup.at(self.action, *path)

    def get_read_location(self, read: Read) -> NodeReference | Span:
        if isinstance(read.location, Span):
            return read.location
        return self.get_reference(*read.location).narrow_to(read.name)


class UncheckedReason(Node, frozen=True, array_like=True):
    """Why the analysis of a dataset is incomplete."""

    cause: str
    remedy: str


class DatasetCoverage(Node, frozen=True, array_like=True):
    name: str
    pipeline: str
    unchecked_reason: UncheckedReason | None = None


class Dataset(Struct, eq=False):
    key: str
    """The result of `make_table_key`, or `pipeline/name` for a dataset that is private to one pipeline."""
    name: str
    kind: DatasetKind
    writers: list[ActionNode] = field(default=[])
    readers: list[ActionNode] = field(default=[])
    schema: Schema = UNKNOWN_SCHEMA
    """Unknown until columns are inferred."""
    is_streaming: bool | None = None
    """Whether the dataset's defining query is a stream. None if that is unknown."""
    unchecked_reason: UncheckedReason | None = None
    """Set when columns are inferred, unless the dataset is fully checked."""
    has_omitted_writers: bool = False
    """Whether flowgroups outside this graph also write the dataset, so that it can have more columns."""

    @property
    def reported_kind(self) -> str:
        """The kind that reports show. `kind` groups a `table` and a `view` write with those that behave like them."""
        return _REPORTED_KINDS.get(self.writers[0].action.kind, self.kind) if self.writers else self.kind

    @property
    def pipeline(self) -> str | None:
        return self.writers[0].flowgroup.pipeline if self.writers else None


def make_table_key(name: str) -> str:
    """Return `name` in lower case, without backticks or spaces around its parts."""
    if "`" in name or " " in name:
        name = ".".join(part.strip().strip("`") for part in name.split("."))
    return name.lower()


def make_local_key(pipeline: str, name: str) -> str:
    return f"{pipeline}/{make_table_key(name)}"


class _ColumnIndex(NamedTuple):
    direct_outputs: dict[ColumnId, list[ColumnId]]
    """The listed columns that have each column in `Field.sources`."""
    indirect_outputs: dict[tuple[ColumnId, str], list[str]]
    """By a column and a dataset key, the names of the columns that have it in `Field.indirect_sources`."""


class Graph:
    def __init__(
        self,
        action_nodes: list[ActionNode],
        datasets: dict[str, Dataset],
        unresolved_reads: list[tuple[ActionNode, Diagnostic]],
    ) -> None:
        self.action_nodes = action_nodes
        self.datasets = datasets
        self.unresolved_reads = unresolved_reads
        """The actions whose reads could not be resolved. The graph can lack their edges."""
        self._output_keys: dict[str, tuple[str, ...]] = {}

    def get_inputs(self, key: str) -> list[str]:
        """Return the datasets that the writers of `key` read."""
        return list(dict.fromkeys([read.dataset for node in self.datasets[key].writers for read in node.reads]))

    def get_outputs(self, key: str) -> list[str]:
        """Return the datasets that the readers of `key` write. A column trace calls this for each column."""
        if key not in self._output_keys:
            self._output_keys[key] = tuple(dict.fromkeys(node.writes for node in self.datasets[key].readers))
        return list(self._output_keys[key])

    def find_upstream(self, *keys: str) -> list[str]:
        """Return the transitive inputs of `keys`, nearest first."""
        return find_reachable_nodes(keys, self.get_inputs)

    def find_downstream(self, *keys: str) -> list[str]:
        return find_reachable_nodes(keys, self.get_outputs)

    def find_producers(self, node: ActionNode) -> Iterator[tuple[Read, ActionNode]]:
        return ((read, writer) for read in node.reads for writer in self.datasets[read.dataset].writers)

    def compute_edges(self, level: Level) -> dict[str, set[str]]:
        """Map each id at `level` to the ids that it reads directly."""
        if level == "pipeline":
            # A view is private to its pipeline, and most datasets are views.
            datasets = [dataset for dataset in self.datasets.values() if dataset.readers and dataset.kind != "view"]
            return self._compute_edges_through(datasets, attrgetter("flowgroup.pipeline"))
        return self.compute_group_edges(lambda node: node.get_id(level))

    def compute_group_edges(self, group: Callable[[ActionNode], T]) -> dict[T, set[T]]:
        """Map each group of actions to the other groups that it reads directly."""
        groups = {node: group(node) for node in self.action_nodes}
        return self._compute_edges_through(self.datasets.values(), groups.__getitem__)

    def _compute_edges_through(self, datasets: Iterable[Dataset], group: Callable[[ActionNode], T]) -> dict[T, set[T]]:
        edges: dict[T, set[T]] = {name: set() for name in dict.fromkeys(map(group, self.action_nodes))}
        for dataset in datasets:
            if dataset.readers and dataset.writers:
                writer_groups = set(map(group, dataset.writers))
                for node in dataset.readers:
                    edges[group(node)] |= writer_groups
        for name, predecessors in edges.items():
            predecessors.discard(name)
        return edges

    def stages(self) -> list[list[str]]:
        """Return the pipelines in topological levels. Raise `graphlib.CycleError` if they form a cycle."""
        return compute_topological_levels(self.compute_edges("pipeline"))

    def get_column_inputs(self, column: ColumnId) -> list[ColumnId]:
        """Return the direct sources of `column`. An unlisted column of an open dataset is traced by its name."""
        key, name = column
        schema = self.datasets[key].schema
        if name in schema.fields:
            return list(schema.fields[name].sources)
        return [
            (passthrough.dataset, name)
            for passthrough in schema.passthroughs
            if name not in passthrough.excluded_columns
        ]

    def get_indirect_column_inputs(self, column: ColumnId) -> list[ColumnId]:
        """Return the join keys, filters and conditions that affect `column` and are not its direct sources."""
        key, name = column
        schema = self.datasets[key].schema
        own_sources = schema.fields[name].indirect_sources if name in schema.fields else ()
        if not own_sources and not schema.row_sources:
            return []
        direct_sources = set(self.get_column_inputs(column))
        return [source for source in dict.fromkeys((*own_sources, *schema.row_sources)) if source not in direct_sources]

    def get_indirect_column_outputs(self, column: ColumnId) -> list[ColumnId]:
        """Return the listed columns that have `column` among their indirect inputs."""
        outputs: list[ColumnId] = []
        for key in self.get_outputs(column[0]):
            schema = self.datasets[key].schema
            if column in schema.row_sources:
                names = schema.fields.keys()
            else:
                names = self._column_index.indirect_outputs.get((column, key), ())
            outputs += [(key, name) for name in names if column not in schema.fields[name].sources]
        return outputs

    def list_coverage(self) -> list[DatasetCoverage]:
        """Return an entry for each dataset that the project writes."""
        return [
            DatasetCoverage(dataset.name, dataset.writers[0].flowgroup.pipeline, dataset.unchecked_reason)
            for dataset in self.datasets.values()
            if dataset.writers
        ]

    def get_column_outputs(self, column: ColumnId) -> list[ColumnId]:
        key, name = column
        outputs = list(self._column_index.direct_outputs.get(column, ()))
        for reader_key in self.get_outputs(key):
            schema = self.datasets[reader_key].schema
            is_unlisted = schema.passthroughs and name not in schema.fields
            if is_unlisted and column in self.get_column_inputs((reader_key, name)):
                outputs.append((reader_key, name))
        return outputs

    def discard_column_index(self) -> None:
        """Make the methods that return column outputs see the schemas that were set after their last call."""
        vars(self).pop("_column_index", None)

    @cached_property
    def _column_index(self) -> _ColumnIndex:
        index = _ColumnIndex(defaultdict(list), defaultdict(list))
        for key, dataset in self.datasets.items():
            for name, column in dataset.schema.fields.items():
                for source in column.sources:
                    index.direct_outputs[source].append((key, name))
                for source in column.indirect_sources:
                    index.indirect_outputs[source, key].append(name)
        return index


def find_reachable_nodes(starts: Iterable[T], get_neighbors: Callable[[T], Iterable[T]]) -> list[T]:
    """Return the nodes that are one or more edges from `starts`, in breadth-first order."""
    queue = list(starts)
    visited: dict[T, None] = {}
    for node in queue:
        for neighbor in get_neighbors(node):
            if neighbor not in visited:
                visited[neighbor] = None
                queue.append(neighbor)
    return list(visited)


def compute_topological_levels(edges: Mapping[str, Iterable[str]]) -> list[list[str]]:
    sorter = TopologicalSorter(edges)
    sorter.prepare()
    stages: list[list[str]] = []
    while sorter.is_active():
        stages.append(sorted(sorter.get_ready()))
        sorter.done(*stages[-1])
    return stages

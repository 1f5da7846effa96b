"""The inferred schemas of a project at one time, with the inputs that they were computed from."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Raw, Struct, field

from ...ir.graph import UNKNOWN_SCHEMA, ActionNode, Dataset, DatasetKind, Field, Schema
from ..driver.compilation import Compilation
from ..graph import check_program
from ..graph.cached_reader import create_sql_reader
from ..session.serialization import decode_value, encode_value
from ..session.sources import SourceDatabase


class SnapshotDataset(Struct, array_like=True, gc=False):
    name: str
    kind: DatasetKind
    schema: Raw
    """Encoded, because an edit needs few of them."""
    input_keys: list[str]
    writer_files: list[str]


class ProjectSnapshot(Struct):
    datasets: dict[str, SnapshotDataset] = field(default_factory=dict[str, SnapshotDataset])
    """The datasets that the project writes, by key."""
    file_inputs: dict[str, dict[str, bytes]] = field(default_factory=dict[str, dict[str, bytes]])
    """The input digests of each file under `pipelines/`."""
    shared_inputs: dict[str, bytes] = field(default_factory=dict[str, bytes])
    """The digests of the other files that were read, such as the pipeline config."""
    flowgroup_counts: dict[str, int] = field(default_factory=dict[str, int])
    """By file."""
    all_inputs: dict[str, bytes] = field(default_factory=dict[str, bytes])
    keys_by_name: dict[str, list[str]] = field(default_factory=dict[str, list[str]])
    """The keys of `datasets`, by the result of `get_unqualified_name`."""

    def is_current(self, sources: SourceDatabase) -> bool:
        return bool(self.all_inputs) and sources.has_digests(self.all_inputs)


def create_snapshot(compilation: Compilation) -> ProjectSnapshot:
    file_inputs = compilation.collect_file_inputs()
    cache = compilation.session.cache
    graph, _ = check_program(compilation.program, create_sql_reader(cache), trace_lineage=False)
    cache.save()
    unit_paths = {path for digests in file_inputs.values() for path in digests}
    all_inputs = compilation.session.sources.get_digests()
    shared_inputs = {
        path: digest for path, digest in all_inputs.items() if path not in unit_paths and not path.endswith("/")
    }
    datasets = {
        key: _convert_dataset(dataset, graph.get_inputs(key))
        for key, dataset in graph.datasets.items()
        if dataset.writers
    }
    flowgroup_counts = Counter(flowgroup.file for flowgroup in compilation.program.flowgroups())
    keys_by_name: dict[str, list[str]] = {}
    for key in datasets:
        keys_by_name.setdefault(get_unqualified_name(key), []).append(key)
    return ProjectSnapshot(datasets, file_inputs, shared_inputs, dict(flowgroup_counts), all_inputs, keys_by_name)


def get_unqualified_name(key: str) -> str:
    """Return `key` without its pipeline, catalog and schema. A read can match only a dataset with the same result."""
    return key.rpartition("/")[2].rpartition(".")[2]


def _convert_dataset(dataset: Dataset, input_keys: list[str]) -> SnapshotDataset:
    fields = {
        name: Field(column.name, column.data_type, certain=column.certain)
        for name, column in dataset.schema.fields.items()
    }
    schema = Raw(encode_value(Schema(fields, dataset.schema.is_open)))
    writer_files = list(dict.fromkeys(node.flowgroup.file for node in dataset.writers))
    return SnapshotDataset(dataset.name, dataset.kind, schema, input_keys, writer_files)


class SchemaProvider:
    """Returns a schema of `snapshot` only if nothing upstream of its dataset has changed."""

    def __init__(self, snapshot: ProjectSnapshot, sources: SourceDatabase, nodes: Iterable[ActionNode]) -> None:
        """`nodes` are the actions of the recompiled files."""
        self.has_stale_schemas = False
        """Whether a schema was requested that a new snapshot could provide."""
        self._snapshot = snapshot
        self._sources = sources
        self._keys_with_new_writers = {
            node.writes
            for node in nodes
            if node.writes not in snapshot.datasets
            or node.flowgroup.file not in snapshot.datasets[node.writes].writer_files
        }
        self._unchanged_keys: set[str] = set()

    def get_schema(self, key: str) -> Schema:
        if self._sources.has_digests(self._snapshot.shared_inputs) and self._is_upstream_unchanged(key):
            return decode_value(self._snapshot.datasets[key].schema, Schema)
        self.has_stale_schemas = True
        return UNKNOWN_SCHEMA

    def _is_upstream_unchanged(self, start_key: str) -> bool:
        visited_keys: set[str] = set()
        pending_keys = [start_key]
        while pending_keys:
            key = pending_keys.pop()
            if key in visited_keys or key in self._unchanged_keys:
                continue
            visited_keys.add(key)
            if key in self._keys_with_new_writers:
                return False
            dataset = self._snapshot.datasets.get(key)
            if dataset is None:  # an external table
                continue
            if not all(map(self._is_file_unchanged, dataset.writer_files)):
                return False
            pending_keys += dataset.input_keys
        self._unchanged_keys |= visited_keys
        return True

    def _is_file_unchanged(self, file: str) -> bool:
        digests = self._snapshot.file_inputs.get(file)
        return digests is not None and self._sources.has_digests(digests)

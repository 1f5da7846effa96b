"""The datasets of a compilation, with their inferred columns."""

from collections.abc import Iterable

from ...ir.graph import ColumnId, Dataset, Graph
from ..driver.compilation import Compilation
from ..driver.graph_analysis import get_sql_reader
from ..graph.build import link_actions
from ..graph.columns import infer_columns
from ..graph.names import find_dataset, resolve_column, split_subject
from ..graph.order import sort_datasets


def build_typed_graph(compilation: Compilation) -> Graph:
    """Return the graph of `compilation` with column types and lineage, and cache the analysis."""
    graph = _link_graph(compilation)
    _infer_schemas(compilation, graph, graph.datasets, trace_lineage=True)
    return graph


def find_typed_datasets(compilation: Compilation, dataset_name: str | None) -> list[Dataset]:
    """Like `select_datasets`, but infer only the types that the result depends on, and no lineage."""
    graph = _link_graph(compilation)
    datasets = select_datasets(graph, dataset_name)
    _infer_schemas(compilation, graph, [dataset.key for dataset in datasets], trace_lineage=False)
    return datasets


def build_lineage_graph(compilation: Compilation, subject: str) -> tuple[Graph, ColumnId]:
    """Resolve `TABLE` or `TABLE.COLUMN`, and return it with a graph that has the columns of the related datasets."""
    graph = _link_graph(compilation)
    dataset, column = split_subject(graph, subject)
    _infer_schemas(compilation, graph, [dataset.key, *graph.find_downstream(dataset.key)], trace_lineage=True)
    return graph, resolve_column(dataset, column)


def _link_graph(compilation: Compilation) -> Graph:
    return link_actions(compilation.program, get_sql_reader(compilation.session), trust_depends_on=False)


def _infer_schemas(compilation: Compilation, graph: Graph, keys: Iterable[str], *, trace_lineage: bool) -> None:
    """Set the schemas of the datasets `keys` and of their transitive inputs, and cache the analysis."""
    session = compilation.session
    required_keys = set(keys)
    required_keys.update(graph.find_upstream(*required_keys))
    datasets = [dataset for dataset in sort_datasets(graph) if dataset.key in required_keys]
    infer_columns(graph, datasets, compilation.program, get_sql_reader(session), trace_lineage=trace_lineage)
    session.cache.save()


def select_datasets(graph: Graph, dataset_name: str | None) -> list[Dataset]:
    """Return the dataset that `dataset_name` identifies or, if that is empty, all that the project writes."""
    if dataset_name:
        return [find_dataset(graph, dataset_name)]
    return [dataset for dataset in graph.datasets.values() if dataset.writers]


def create_dataset_record(dataset: Dataset) -> dict[str, object]:
    return {
        "name": dataset.name,
        "kind": dataset.reported_kind,
        "pipeline": dataset.pipeline,
        "columns": [{"name": field.name, "type": field.type or None} for field in dataset.schema.fields.values()],
        "open": dataset.schema.is_open,
    }

"""Renders the lineage of a dataset or column as a tree, JSON or Mermaid."""

import json
from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from ....ir.graph import ColumnId, Graph, find_reachable_nodes
from . import diagrams


class _Edge(NamedTuple):
    source: str
    target: str
    is_indirect: bool


def render_lineage(
    graph: Graph, root: ColumnId, directions: Collection[str], format: str, include_indirect: bool = True
) -> str:
    """`root` has an empty column name for a whole dataset. `directions` contains `upstream`, `downstream` or both."""
    nodes: dict[str, ColumnId] = {}
    direct_nodes = {root}
    edges: set[_Edge] = set()
    children_by_direction: dict[str, dict[str, list[str]]] = {}
    for direction in directions:
        get_direct_neighbors = partial(list_neighbors, graph, direction, False)
        get_neighbors = partial(list_neighbors, graph, direction, include_indirect)
        direct_nodes.update(find_reachable_nodes([root], get_direct_neighbors))
        children = children_by_direction.setdefault(direction, {})
        for node in [root, *find_reachable_nodes([root], get_neighbors)]:
            node_id = _format_id(node)
            nodes[node_id] = node
            direct_ids = set(map(_format_id, get_direct_neighbors(node)))
            children[node_id] = sorted(direct_ids) + sorted(set(map(_format_id, get_neighbors(node))) - direct_ids)
            for child_id in children[node_id]:
                endpoints = (child_id, node_id) if direction == "upstream" else (node_id, child_id)
                edges.add(_Edge(*endpoints, is_indirect=child_id not in direct_ids))
    if format == "json":
        document = {
            "root": _format_id(root),
            "nodes": {node_id: _describe_node(graph, node) for node_id, node in nodes.items()},
            "edges": [{"from": edge.source, "to": edge.target, "indirect": edge.is_indirect} for edge in sorted(edges)],
        }
        return json.dumps(document, indent=2, ensure_ascii=False) + "\n"
    labels = {node_id: _create_label(graph, node, node not in direct_nodes) for node_id, node in nodes.items()}
    if format == "mermaid":
        predecessors: dict[str, set[str]] = {}
        for edge in edges:
            predecessors.setdefault(edge.target, set()).add(edge.source)
        return diagrams.render_mermaid(predecessors, labels)
    sections = [
        "\n".join([f"{direction.capitalize()}:", *diagrams.render_tree([_format_id(root)], children, labels), ""])
        for direction, children in children_by_direction.items()
    ]
    return "\n".join(sections)


def list_neighbors(graph: Graph, direction: str, include_indirect: bool, node: ColumnId) -> list[ColumnId]:
    key, column = node
    is_upstream = direction == "upstream"
    if not column:
        keys = graph.get_inputs(key) if is_upstream else graph.get_outputs(key)
        return [(neighbor_key, "") for neighbor_key in keys]
    neighbors = graph.get_column_inputs(node) if is_upstream else graph.get_column_outputs(node)
    if include_indirect:
        neighbors += graph.get_indirect_column_inputs(node) if is_upstream else graph.get_indirect_column_outputs(node)
    return neighbors


def _format_id(node: ColumnId) -> str:
    return ".".join(filter(None, node))


def find_stop_reason(graph: Graph, node: ColumnId) -> str | None:
    """Return why a column has no known source although its dataset reads others."""
    key, column = node
    dataset = graph.datasets[key]
    if column and dataset.unchecked_reason and graph.get_inputs(key) and not graph.get_column_inputs(node):
        field = dataset.schema.fields.get(column)
        if field is None or field.data_type is None or dataset.writers[0].action.kind.endswith(".python"):
            return dataset.unchecked_reason.cause
    return None


def _describe_node(graph: Graph, node: ColumnId) -> dict[str, object]:
    key, column = node
    dataset = graph.datasets[key]
    fields = dataset.schema.fields
    description: dict[str, object] = {
        "dataset": dataset.name,
        "kind": dataset.reported_kind,
        "pipeline": dataset.pipeline,
    }
    if not column:
        return description | {"columns": [field.name for field in fields.values()], "open": dataset.schema.is_open}
    field = fields.get(column)
    description["column"] = field.name if field else column
    description["known"] = field is not None
    description["type"] = field.type if field and field.data_type else None
    description["stop_reason"] = find_stop_reason(graph, node)
    return description


def _create_label(graph: Graph, node: ColumnId, is_indirect: bool) -> list[str]:
    key, column = node
    dataset = graph.datasets[key]
    field = dataset.schema.fields.get(column)
    name = dataset.name
    details = [dataset.reported_kind.replace("_", " ")]
    if dataset.pipeline:
        details[0] += f" in {dataset.pipeline}"
    if column:
        name += f".{field.name if field else column}"
    if column and field is None:
        details.append("column presumed")
    if is_indirect:
        details.append("indirect")
    stop_reason = find_stop_reason(graph, node)
    if stop_reason:
        details.append(f"lineage stops: {stop_reason}")
    return [name, f"({', '.join(details)})"]

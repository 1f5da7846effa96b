"""Finds the columns that have one value in all rows of a flow, such as the name of a tenant."""

from ....ir.loads import DeltaLoad
from ....ir.queries import get_action_sql
from .dataset_signatures import DatasetSignatures
from .flow_nodes import FlowNode, find_sources
from .project_version import ProjectVersion, get_data_reads
from .sql_tasks import find_required_constants


def find_filter_constants(version: ProjectVersion, flow: FlowNode) -> dict[str, str]:
    """Return the literal that the filters of `flow` require each column to equal, if it has one chain of views."""
    conditions: list[str] = []
    for view in version.find_upstream_views(flow.reads):
        if len({read.dataset for read in get_data_reads(view)}) > 1:
            return {}
        if get_action_sql(view.action):
            conditions += version.summarize_query(view).conditions
        elif isinstance(view.action, DeltaLoad):
            conditions += map(str, view.action.source.where_clause)
    constants: dict[str, str] = {}
    for condition in conditions:
        constants |= find_required_constants(condition)
    return constants


def find_output_constants(version: ProjectVersion, signatures: DatasetSignatures, flow: FlowNode) -> dict[str, str]:
    """Return the literal of each column that is constant in the rows that `flow` writes."""
    row = signatures.compute_flow_signature(flow)
    constants = {name: column.literal for name, column in row.columns.items() if column.literal}
    for name, literal in find_filter_constants(version, flow).items():
        for source in find_sources(version, flow):
            if source.kind == "table" and source.name in version.graph.datasets:
                source_column = signatures.get_signature(source.name).get_column(name)
                if source_column.value_digest == row.get_column(name).value_digest:
                    constants[name] = literal
    return constants


def are_disjoint(first: dict[str, str], second: dict[str, str]) -> bool:
    """Return whether no row can have both the constants `first` and the constants `second`."""
    return any(first[name].strip("'\"") != second[name].strip("'\"") for name in first.keys() & second.keys())

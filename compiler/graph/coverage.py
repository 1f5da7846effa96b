"""Explains why a dataset is not fully checked, and what the project can declare to change that."""

from collections.abc import Sequence

from ...ir import loads, transforms
from ...ir.graph import ActionNode, Dataset, Graph, Schema, UncheckedReason
from ..analysis.types.results import CoverageGap

VIEW_ACTION_TYPES = (loads.Load, transforms.Transform)
"""The kinds of action that have an `output_schema`."""
REPORTED_ERROR = UncheckedReason("it has an error", "Correct the reported error.")


def _suggest_output_schema(node: ActionNode) -> str:
    return f"Set `output_schema` on the action `{node.get_id()}`."


def describe_input(dataset: Dataset) -> UncheckedReason:
    """Return the reason for reading `dataset`, whose columns or types are not all known."""
    cause = f"the columns or types of `{dataset.name}` are not all known"
    if dataset.unchecked_reason:
        return UncheckedReason(cause, dataset.unchecked_reason.remedy)
    if dataset.kind in ("external", "sink"):
        return UncheckedReason(cause, f"Declare `{dataset.name}` under `external_tables` in lhp.yaml.")
    return UncheckedReason(cause, "Give each of its columns an alias.")


def describe_gaps(gaps: Sequence[CoverageGap], node: ActionNode, graph: Graph) -> UncheckedReason:
    """Describe the first of `gaps`."""
    gap = gaps[0]
    if gap.kind in ("syntax", "not_a_query"):
        return UncheckedReason("its SQL is not one query that parses", "Correct the SQL.")
    if gap.kind == "unknown_function":
        remedy = f"Declare `{gap.subject}` with its result type under `functions` in lhp.yaml."
        return UncheckedReason(f"the function `{gap.subject}` is unknown", remedy)
    if gap.kind == "placeholder":
        return UncheckedReason(f"`{gap.subject}` is substituted at run time", "Use an environment token instead.")
    subject = gap.subject.lower()
    for read in node.reads:
        dataset = graph.datasets[read.dataset]
        field = dataset.schema.fields.get(subject)
        is_unknown_input = gap.kind == "unknown_columns" and read.name.lower() == subject
        if is_unknown_input or (gap.kind == "unknown_type" and field and not field.data_type):
            return describe_input(dataset)
    if gap.kind == "unknown_columns":
        return UncheckedReason(f"the columns of `{gap.subject}` are unknown", "Select and cast each column by name.")
    return UncheckedReason(f"the type of `{gap.subject}` is unknown", "Wrap the expression in a CAST.")


def is_fully_known(schema: Schema) -> bool:
    return not schema.is_open and all(field.data_type for field in schema.fields.values())


def describe_action(node: ActionNode, output: Schema, graph: Graph) -> UncheckedReason | None:
    """Return why an action without a query is not fully checked, or None if it is."""
    action = node.action
    for read in node.reads:
        dataset = graph.datasets[read.dataset]
        if read.via == "source" and not is_fully_known(dataset.schema):
            return describe_input(dataset)
    if not isinstance(action, VIEW_ACTION_TYPES) or is_fully_known(output):
        return None
    if not output.is_open:
        name = next(field.name for field in output.fields.values() if not field.data_type)
        return UncheckedReason(f"the type of `{name}` is unknown", _suggest_output_schema(node))
    if isinstance(action, loads.CloudFilesLoad):
        remedy = f"Set `source.schema` or `output_schema` on the action `{node.get_id()}`."
        return UncheckedReason("Auto Loader infers its columns", remedy)
    if isinstance(action, loads.PythonLoad | transforms.PythonTransform):
        return UncheckedReason("its Python function is not plain DataFrame code", _suggest_output_schema(node))
    return UncheckedReason("its source determines its columns at run time", _suggest_output_schema(node))

"""Finds Pub/Sub subscriptions that several flows read. Pub/Sub delivers each message to only one of them."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from ...ir.codes import Code
from ...ir.diagnostics import Diagnostic, warning
from ...ir.graph import ActionNode, Dataset
from ...ir.loads import PubSubLoad
from ...ir.program import Program
from ...ir.transforms import QualityTransform


def check_subscriptions(sorted_datasets: list[Dataset], program: Program) -> Iterator[Diagnostic]:
    if not any(pipeline.find_actions(PubSubLoad) for pipeline in program.pipelines.values()):
        return
    loads: dict[str, list[ActionNode]] = defaultdict(list)
    for dataset in sorted_datasets:
        for node in dataset.writers:
            if isinstance(node.action, PubSubLoad):
                loads[f"{node.action.source.project_id}/{node.action.source.subscription_id}"].append(node)
    flow_counts = _count_reading_flows(sorted_datasets)
    for subscription, nodes in loads.items():
        flow_count = sum(flow_counts[node.writes] for node in nodes)
        if flow_count > 1:
            message = f"{flow_count} flows read the subscription `{subscription}`, so each gets only some messages"
            help = "Write the load to one streaming table and read that, or give each load its own `subscriptionId`."
            location = nodes[-1].get_reference("source", "subscriptionId")
            yield warning(Code.SHARED_SUBSCRIPTION, message, location, help)


def _count_reading_flows(sorted_datasets: list[Dataset]) -> Counter[str]:
    """Count the flows that evaluate each dataset. A view is evaluated once for each flow downstream of it."""
    flow_counts: Counter[str] = Counter()
    for dataset in reversed(sorted_datasets):
        for node in dataset.writers:
            flow_count = flow_counts[dataset.key] if dataset.kind == "view" else 1
            if isinstance(node.action, QualityTransform) and node.action.quarantine:
                flow_count += 1
            for key in {read.dataset for read in node.reads if read.via != "order"}:
                flow_counts[key] += flow_count
    return flow_counts

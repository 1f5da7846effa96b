"""The part of the dataset graph around the cursor."""

from itertools import zip_longest

from ..protocol import ProtocolConverter
from .cursor import find_selection
from .messages import DocumentParams, Message
from .project import SourceReference

MAX_NODE_COUNT = 60


class LineageNode(Message):
    key: str
    """The argument of `lhpc show` for this dataset."""
    name: str
    kind: str
    inputs: list[str]
    reference: SourceReference | None


class Lineage(Message):
    flowgroup: str
    selected_key: str | None
    """The dataset that the action under the cursor writes."""
    nodes: list[LineageNode]
    """Nearest first."""
    total_count: int


def build_lineage(converter: ProtocolConverter, file: str, params: DocumentParams) -> Lineage | None:
    """Return the datasets that the selected flowgroups write, and those upstream and downstream of them."""
    compilation = converter.workspace.compilation
    selection = find_selection(compilation, file, params.line + 1)
    if not selection.flowgroups:
        return None
    graph = compilation.program.graph()
    selected_ids = {(flowgroup.pipeline, flowgroup.name) for flowgroup in selection.flowgroups}
    writers = [node for node in graph.action_nodes if (node.flowgroup.pipeline, node.flowgroup.name) in selected_ids]
    selected_keys = [node.writes for node in writers if selection.action and node.action.name == selection.action.name]
    own_keys = [node.writes for node in writers]
    # The directions alternate, so that truncation keeps both.
    neighbor_pairs = zip_longest(graph.find_upstream(*own_keys), graph.find_downstream(*own_keys))
    neighbor_keys = [key for pair in neighbor_pairs for key in pair if key is not None]
    keys = list(dict.fromkeys(selected_keys + own_keys + neighbor_keys))
    nodes: list[LineageNode] = []
    for key in keys[:MAX_NODE_COUNT]:
        dataset = graph.datasets[key]
        reference = None
        if dataset.writers:
            writer = dataset.writers[0]
            reference = SourceReference(writer.flowgroup.file, writer.flowgroup.index, writer.action.index)
        nodes.append(LineageNode(key, dataset.name, dataset.reported_kind, graph.get_inputs(key), reference))
    title = selection.flowgroups[0].name if len(selection.flowgroups) == 1 else file
    return Lineage(title, next(iter(selected_keys), None), nodes, len(keys))

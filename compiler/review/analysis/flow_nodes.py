"""The flows into a table or sink, and the sources that they read."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from ....ir.graph import ActionNode, Read, make_table_key
from ....ir.loads import CloudFilesLoad, FileLoad, KafkaLoad, KinesisLoad, PubSubLoad, PulsarLoad
from ....ir.queries import get_action_sql
from ....ir.values import Text
from ....ir.writes import Write
from ..model.setting_rules import COLUMN_SETTINGS, OPERATIONAL_SETTINGS, matches_setting
from .project_version import ProjectVersion, get_data_reads

_WILDCARD = re.compile(r"[*?\[{]")


class FlowNode(NamedTuple):
    name: str
    """Empty if Lakeflow names the flow after its table."""
    source: str
    step: ActionNode

    @property
    def reads(self) -> list[Read]:
        return [read for read in get_data_reads(self.step) if self.source in ("", read.name)]


FlowPair = tuple[FlowNode | None, FlowNode | None]


class DataSource(NamedTuple):
    kind: Literal["table", "path", "topic", "topic_selector", "other"]
    name: str
    provider: str = ""
    """The service that has the topic, or the Python module."""


def list_flows(writers: list[ActionNode]) -> list[FlowNode]:
    flows: list[FlowNode] = []
    for step in writers:
        if isinstance(step.action, Write):
            flows += [FlowNode(flow.name, flow.source, step) for flow in step.action.flows]
    return flows or [FlowNode("", "", writers[0])]


def find_sources(version: ProjectVersion, flow: FlowNode) -> frozenset[DataSource]:
    """Return the tables, paths and topics that the rows of `flow` come from."""
    reads = flow.reads
    sources: set[DataSource] = set()
    for view in version.find_upstream_views(flow.reads):
        reads += get_data_reads(view)
        sources.update(find_external_sources(version, view))
    for read in reads:
        if not version.get_view(read):
            sources.add(DataSource("table", make_table_key(version.graph.datasets[read.dataset].name)))
    return frozenset(sources)


def find_root_sources(version: ProjectVersion, flow: FlowNode) -> frozenset[DataSource]:
    """Return the sources of `flow`, and those of every table upstream of it."""
    sources = set(find_sources(version, flow))
    input_keys = [read.dataset for read in flow.reads]
    for key in [*input_keys, *version.graph.find_upstream(*input_keys)]:
        dataset = version.graph.datasets[key]
        if dataset.kind != "view":
            sources.add(DataSource("table", make_table_key(dataset.name)))
        for step in dataset.writers:
            sources.update(find_external_sources(version, step))
    return frozenset(sources)


def find_external_sources(version: ProjectVersion, step: ActionNode) -> Iterator[DataSource]:
    """Yield the sources of `step` that are not datasets of the graph."""
    action = step.action
    sql = get_action_sql(action)
    if isinstance(action, CloudFilesLoad | FileLoad):
        yield _create_path_source(str(action.source.path))
    elif isinstance(action, KafkaLoad):
        servers = str(action.source.bootstrap_servers)
        selector = action.source.subscribe_pattern or action.source.assign
        yield from _create_topic_sources(servers, action.source.subscribe, selector)
    elif isinstance(action, KinesisLoad):
        # An ARN and a name can identify one stream, so an ARN is treated as a selector.
        yield from _create_topic_sources("kinesis", action.source.stream_name, action.source.stream_arn)
    elif isinstance(action, PubSubLoad):
        yield DataSource("topic", action.source.topic_id, action.source.project_id)
    elif isinstance(action, PulsarLoad):
        topics = action.source.topics or action.source.topic
        yield from _create_topic_sources(str(action.source.service_url), topics, action.source.topics_pattern)
    elif sql:
        # The summary of `step` is shared and so cheaper, but its masked names could alter a path.
        if version.summarize_query(step).table_functions:
            yield from map(_create_function_source, version.query_cache.summarize_query(sql).table_functions)
    elif not get_data_reads(step):
        settings = [
            value
            for path, value in version.get_settings(step).items()
            if path[0] in ("source", "parameters", "function_name")
            and not matches_setting(path, OPERATIONAL_SETTINGS, COLUMN_SETTINGS)
        ]
        yield DataSource("other", repr(settings), _get_module_path(step))


def _create_function_source(call: str) -> DataSource:
    path = re.match(r"(?i)read_files\('([^']+)'", call)
    return _create_path_source(path[1]) if path else DataSource("other", call)


def _create_topic_sources(provider: str, topics: Text, selector: Text) -> Iterator[DataSource]:
    if selector:
        yield DataSource("topic_selector", str(selector), provider)
    for topic in re.findall(r"[^,\s]+", str(topics)):
        yield DataSource("topic", topic, provider)


def _get_module_path(step: ActionNode) -> str:
    owner = getattr(step.action, "source", None) or step.action
    return getattr(owner, "module_path", "")


def _create_path_source(path: str) -> DataSource:
    return DataSource("path", re.sub("/+", "/", path.removeprefix("dbfs:")).rstrip("/"))


def may_overlap(first: DataSource, second: DataSource) -> bool:
    """Return whether two sources may supply the same rows."""
    if first.kind == second.kind == "path":
        # A directory contains its subdirectories, so only the components of the shorter path are compared.
        return all(map(_may_match, first.name.split("/"), second.name.split("/")))
    if {first.kind, second.kind} in ({"topic_selector"}, {"topic", "topic_selector"}):
        return first.provider == second.provider
    return first == second


def _may_match(first: str, second: str) -> bool:
    if _WILDCARD.search(first) and _WILDCARD.search(second):
        return True
    first_pattern = re.sub(r"\{.*\}", "*", first)
    second_pattern = re.sub(r"\{.*\}", "*", second)
    return fnmatchcase(first, second_pattern) or fnmatchcase(second, first_pattern)

"""Selects the pipelines that a review analyzes, so that its time depends on the size of the change.

The scope has the pipelines that differ, those downstream of them, and those upstream of either. No other pipeline can
have a finding, or affect the columns and name resolution of one that has.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from msgspec.structs import replace

from ....ir.graph import find_reachable_nodes
from ....ir.program import Pipeline, Program
from ...analysis.sql import SqlReader
from ...session.serialization import encode_value
from .pipeline_summaries import PipelineSummary, compute_pipeline_digest, compute_summaries

_Vertex = tuple[Literal["pipeline", "table", "suffix"], str]
"""A `suffix` is the schema and name of a table, through which a read may match a table of any catalog."""


class ReviewScope(NamedTuple):
    pipelines: set[str]
    """The names of the pipelines to analyze."""
    credential_pipelines: set[str]
    """The names of the pipelines that may have a literal credential."""


def find_review_scope(
    old: Program,
    new: Program,
    changed_names: Iterable[str],
    reader: SqlReader,
    load_old_summaries: Callable[[], dict[str, PipelineSummary]],
) -> ReviewScope:
    """`changed_names` are the pipelines whose generated files differ."""
    all_names = {*old.pipelines, *new.pipelines}
    has_same_settings = old.target.config == new.target.config and old.external_tables == new.external_tables
    if not has_same_settings or old.incomplete or new.incomplete:
        return ReviewScope(all_names, all_names)
    changed = {name for name in all_names if not _is_unchanged(old.pipelines.get(name), new.pipelines.get(name))}
    changed.update(all_names.intersection(changed_names))
    if not changed:
        return ReviewScope(changed, all_names)
    if len(changed) * 2 > len(all_names):
        # Tracing the dependencies would cost more than it can save.
        return ReviewScope(all_names, all_names)
    summaries = load_old_summaries()
    old_summaries = {name: summary for name, summary in summaries.items() if name in changed}
    new_summaries = {name: summary for name, summary in summaries.items() if name not in changed}
    new_summaries |= compute_summaries(new, changed & new.pipelines.keys(), reader)
    credential_names = {name for name, summary in new_summaries.items() if summary.has_credentials}
    return ReviewScope(_find_dependent_pipelines(changed, old_summaries, new_summaries), changed | credential_names)


def _is_unchanged(old: Pipeline | None, new: Pipeline | None) -> bool:
    """Compare encodings, because `==` ignores the order of keys, and equates `1` and `True`."""
    if old is None or new is None or len(old.flowgroups) != len(new.flowgroups):
        return False
    for old_flowgroup, new_flowgroup in zip(old.flowgroups, new.flowgroups, strict=True):
        # Both versions share the IR of a cache entry. A flowgroup whose index has changed is a shallow copy.
        if old_flowgroup.actions is not new_flowgroup.actions or (
            replace(old_flowgroup, index=new_flowgroup.index) != new_flowgroup
        ):
            return compute_pipeline_digest(old) == compute_pipeline_digest(new)
    return encode_value(replace(old, flowgroups=())) == encode_value(replace(new, flowgroups=()))


def _find_dependent_pipelines(
    changed: set[str], old_summaries: dict[str, PipelineSummary], new_summaries: dict[str, PipelineSummary]
) -> set[str]:
    """`old_summaries` has only the `changed` pipelines. The edges of both versions are followed."""
    old_keys = {key for summary in old_summaries.values() for key in summary.writes}
    new_keys = {key for name in changed & new_summaries.keys() for key in new_summaries[name].writes}
    permanent_keys = {key for summary in new_summaries.values() for key in summary.writes} - (old_keys ^ new_keys)
    successors: dict[_Vertex, list[_Vertex]] = defaultdict(list)
    predecessors: dict[_Vertex, list[_Vertex]] = defaultdict(list)

    def add_edge(source: _Vertex, target: _Vertex) -> None:
        successors[source].append(target)
        predecessors[target].append(source)

    for name, summary in (*old_summaries.items(), *new_summaries.items()):
        pipeline: _Vertex = ("pipeline", name)
        for key in summary.writes:
            # The writers of one table depend on each other.
            add_edge(pipeline, ("table", key))
            add_edge(("table", key), pipeline)
            add_edge(("table", key), _get_suffix_vertex(key))
        for key, qualified_key in summary.reads:
            add_edge(("table", key), pipeline)
            is_exact_match = qualified_key in permanent_keys
            add_edge(("table", qualified_key) if is_exact_match else _get_suffix_vertex(qualified_key), pipeline)
    vertices: list[_Vertex] = [("pipeline", name) for name in changed]
    vertices += [item for item in find_reachable_nodes(vertices, successors.__getitem__) if item[0] == "pipeline"]
    vertices += find_reachable_nodes(vertices, predecessors.__getitem__)
    return {name for kind, name in vertices if kind == "pipeline"}


def _get_suffix_vertex(table_key: str) -> _Vertex:
    return "suffix", ".".join(table_key.split(".")[-2:])

"""Checks the rules that Lakeflow and Structured Streaming add to those of Spark SQL."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from ...ir import loads, sinks, transforms, writes
from ...ir.codes import Code
from ...ir.diagnostics import Diagnostic, format_names, warning
from ...ir.graph import ActionNode, Dataset
from ...ir.origin import NodeReference, Note
from ...ir.queries import SQL_KEYS
from ...ir.values import is_true
from ..analysis.types.results import QueryAnalysis, QueryFact
from .column_checks import ColumnChecker
from .sql_diagnostics import get_substring_reference

_CHANGE_FEED_COLUMNS = ("_change_type", "_commit_version", "_commit_timestamp")
_FULL_REFRESH_CAUSES = {
    "nondeterministic_function": "`{}` is not deterministic",
    "unpartitioned_window": "the window of `{}` has no PARTITION BY",
}


class _FactOccurrence(NamedTuple):
    node: ActionNode
    fact: QueryFact


class _FlowState(NamedTuple):
    """The properties of a flow, accumulated over the views that it reads."""

    can_have_watermark: bool = False
    unwatermarked_aggregation: _FactOccurrence | None = None
    full_refresh_cause: _FactOccurrence | None = None


_INITIAL_STATE = _FlowState()
_NO_QUERY = QueryAnalysis()
_PYTHON_TYPES = (loads.PythonLoad, transforms.PythonTransform)


def check_lakeflow_rules(sorted_datasets: list[Dataset], checker: ColumnChecker) -> Iterator[Diagnostic]:
    # A view in the initial state is omitted.
    view_states: dict[str, _FlowState] = {}
    for dataset in sorted_datasets:
        for node in dataset.writers:
            analysis = checker.analyses.get(node, _NO_QUERY) if node.sql else _NO_QUERY
            state = _compute_flow_state(node, analysis, view_states)
            if state is not _INITIAL_STATE:
                if dataset.kind == "view" and state != _INITIAL_STATE:
                    view_states[dataset.key] = state
                for fact in analysis.facts:
                    yield from _check_fact(_FactOccurrence(node, fact), checker)
                yield from _check_flow(node, state)
            if isinstance(node.action, writes.Write):
                yield from _check_target_columns(node, dataset, checker)


def _compute_flow_state(node: ActionNode, analysis: QueryAnalysis, view_states: dict[str, _FlowState]) -> _FlowState:
    """Return `_INITIAL_STATE` itself if the query has no facts and no input has a state."""
    if type(node.action) in _PYTHON_TYPES:
        return _FlowState(can_have_watermark=True)
    inputs = [view_states[read.dataset] for read in node.reads if read.dataset in view_states and read.via != "order"]
    facts = analysis.facts
    is_unparsed = bool(analysis.gaps) and analysis.gaps[0].kind == "syntax"
    if not inputs and not facts and not is_unparsed:
        return _INITIAL_STATE
    can_have_watermark = is_unparsed or any(state.can_have_watermark for state in inputs)
    aggregation = next(filter(None, (state.unwatermarked_aggregation for state in inputs)), None)
    refresh_cause = next(filter(None, (state.full_refresh_cause for state in inputs)), None)
    for fact in facts:
        if fact.kind == "aggregation" and fact.is_streaming and not fact.has_watermark and not can_have_watermark:
            aggregation = aggregation or _FactOccurrence(node, fact)
        elif fact.kind in _FULL_REFRESH_CAUSES:
            refresh_cause = refresh_cause or _FactOccurrence(node, fact)
    can_have_watermark |= any(fact.kind == "watermark" for fact in facts)
    return _FlowState(can_have_watermark, aggregation, refresh_cause)


def _locate_fact(occurrence: _FactOccurrence) -> NodeReference:
    node, fact = occurrence
    return get_substring_reference(node.get_reference(*SQL_KEYS[type(node.action)]), node.sql, *fact.span)


def _check_fact(occurrence: _FactOccurrence, checker: ColumnChecker) -> Iterator[Diagnostic]:
    node, fact = occurrence
    if fact.kind == "window_function" and fact.is_streaming:
        message = f"The window function `{fact.detail}` is not supported on a stream"
        help = "Compute it in a materialized view, or deduplicate with a CDC write."
        location = _locate_fact(occurrence)
        yield replace(warning(Code.WINDOW_FUNCTION_ON_STREAM, message, location, help), is_proven=True)
    elif fact.kind == "function" and fact.detail == "input_file_name" and _uses_unity_catalog(node, checker):
        message = "`input_file_name` is not supported in a pipeline that writes to Unity Catalog"
        help = "Select `_metadata.file_path` instead."
        yield warning(Code.UNSUPPORTED_FUNCTION, message, _locate_fact(occurrence), help)
    elif fact.kind == "time_travel":
        for read in node.reads:
            dataset = checker.graph.datasets[read.dataset]
            if read.name.lower() == fact.detail and dataset.kind in ("view", "materialized_view"):
                message = f"Time travel is not supported on the {dataset.reported_kind.replace('_', ' ')} `{read.name}`"
                help = "Read the current rows, or keep the history in a streaming table."
                yield warning(Code.TIME_TRAVEL_ON_VIEW, message, _locate_fact(occurrence), help)
                break


def _uses_unity_catalog(node: ActionNode, checker: ColumnChecker) -> bool:
    actions = checker.program.pipelines[node.flowgroup.pipeline].actions()
    catalogs = {action.write_target.catalog.lower() for _, action in actions if isinstance(action, writes.TableWrite)}
    return bool(catalogs) and "hive_metastore" not in catalogs


def _check_flow(node: ActionNode, state: _FlowState) -> Iterator[Diagnostic]:
    action = node.action
    is_append_flow = isinstance(action, writes.AppendWrite) or (
        isinstance(action, sinks.SinkWrite) and action.flow_type == "append"
    )
    if state.unwatermarked_aggregation and is_append_flow:
        message = "An aggregation of a stream has no watermark, so an append flow cannot emit its rows"
        help = "Add `WATERMARK column DELAY OF INTERVAL ...` and group by `window(...)`, or write a materialized view."
        location = _locate_fact(state.unwatermarked_aggregation)
        note = Note("the append flow is defined here", node.get_reference("source"))
        yield warning(Code.UNWATERMARKED_AGGREGATION, message, location, help, note)
    if state.full_refresh_cause and isinstance(action, writes.MaterializedViewWrite):
        policy = action.write_target.refresh_policy
        if policy in ("incremental", "incremental_strict"):
            fact = state.full_refresh_cause.fact
            cause = _FULL_REFRESH_CAUSES[fact.kind].format(fact.detail)
            message = f"`refresh_policy` is `{policy}`, but the view needs a full refresh: {cause}"
            help = "Rewrite the query, or set `refresh_policy: auto`."
            note = Note("the policy is set here", node.get_reference("write_target", "refresh_policy"))
            yield warning(Code.FULL_REFRESH_REQUIRED, message, _locate_fact(state.full_refresh_cause), help, note)


def _check_target_columns(node: ActionNode, dataset: Dataset, checker: ColumnChecker) -> Iterator[Diagnostic]:
    action = node.action
    if isinstance(action, sinks.KafkaSinkWrite):
        for read in node.reads:
            schema = checker.graph.datasets[read.dataset].schema
            if read.via == "source" and not schema.is_open and "value" not in schema.fields:
                message = "A Kafka sink requires a `value` column, and its source has none"
                help = "Add the column upstream, as in `to_json(struct(*)) AS value`."
                diagnostic = warning(Code.MISSING_KAFKA_VALUE, message, node.get_read_location(read), help)
                yield replace(diagnostic, is_proven=True)
    elif isinstance(action, writes.TableWrite):
        reserved_names = [name for name in _CHANGE_FEED_COLUMNS if name in dataset.schema.fields]
        if reserved_names and is_true(action.write_target.table_properties.get("delta.enableChangeDataFeed", False)):
            message = f"The table enables its change feed, which reserves {format_names(reserved_names)}"
            help = "Rename or drop those columns before this write."
            location = node.get_reference("write_target", "table_properties", "delta.enableChangeDataFeed")
            yield warning(Code.RESERVED_COLUMN, message, location, help)

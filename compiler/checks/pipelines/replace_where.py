"""Checks the inputs and the readers of tables that are written with `mode: replace_where`."""

import re
from collections.abc import Iterator, Mapping

from ....ir.codes import Code
from ....ir.diagnostics import Diagnostic, error, warning
from ....ir.flowgroup import AnyAction, Flowgroup
from ....ir.graph import find_reachable_nodes, make_table_key
from ....ir.loads import DeltaLoad
from ....ir.origin import NodeReference, Note
from ....ir.program import Program
from ....ir.queries import SQL_KEYS, get_action_sql
from ....ir.values import is_true
from ....ir.writes import ReplaceWhereWrite
from ..read_modes import get_view_read_mode

_Views = Mapping[str, tuple[Flowgroup, AnyAction]]
_NONDETERMINISTIC_FUNCTION = re.compile(
    r"\b(current_(timestamp|date)|localtimestamp|curdate)\b"
    r"|\b(now|randn?|random|uuid4?|monotonically_increasing_id|spark_partition_id)\s*\(|\bunix_timestamp\s*\(\s*\)",
    re.IGNORECASE,
)
_CHANGE_FEED_IN_SQL = re.compile(r"""readChangeFeed['"`]?\s*=\s*['"]?true""", re.IGNORECASE)


def check_replace_where_tables(program: Program) -> Iterator[Diagnostic]:
    table_locations: dict[str, NodeReference] = {}
    for pipeline in program.pipelines.values():
        writes = pipeline.find_actions(ReplaceWhereWrite)
        if not writes:
            continue
        views = {action.view.lower(): (flowgroup, action) for flowgroup, action in pipeline.actions() if action.view}
        for flowgroup, write in writes:
            table_locations[make_table_key(write.write_target.name)] = flowgroup.at(write, "write_target", "mode")
            yield from _check_source_mode(flowgroup, write, views)
            yield from _check_metadata(flowgroup, write, views)
    if not table_locations:
        return
    for flowgroup, action in program.actions():
        for name, location in _list_streamed_tables(flowgroup, action):
            table_location = table_locations.get(make_table_key(name))
            if table_location:
                message = f"`{name}` is read as a stream, but `mode: replace_where` rewrites its rows at each refresh."
                help = "Read it in batch, or stream its change feed with a delta load that sets `readChangeFeed`."
                note = Note("the table is written here", table_location)
                yield error(Code.STREAM_FROM_REPLACE_WHERE_TABLE, message, location, help, note)


def _check_source_mode(flowgroup: Flowgroup, write: ReplaceWhereWrite, views: _Views) -> Iterator[Diagnostic]:
    for source in write.sources:
        if source.lower() not in views:
            continue
        view_flowgroup, view = views[source.lower()]
        if get_view_read_mode(view) == "stream":
            message = f"`mode: replace_where` requires a batch `source`; `{source}` is a stream."
            note = Note("defined as a stream here", view_flowgroup.at(view, "target"))
            help = f"Make `{source}` a batch view, or store it in a table and read the table in batch."
            yield error(Code.INVALID_ACTION, message, flowgroup.at(write, "source"), help, note)


def _check_metadata(flowgroup: Flowgroup, write: ReplaceWhereWrite, views: _Views) -> Iterator[Diagnostic]:
    def list_source_views(action: AnyAction) -> list[str]:
        return [source.lower() for source in action.sources if source.lower() in views]

    direct_views = list_source_views(write)
    indirect_views = find_reachable_nodes(direct_views, lambda name: list_source_views(views[name][1]))
    for name in dict.fromkeys([*direct_views, *indirect_views]):
        view_flowgroup, view = views[name]
        for column in view.metadata:
            if _NONDETERMINISTIC_FUNCTION.search(column.expression):
                message = (
                    f"The metadata column `{column.name}` is not deterministic, "
                    f"so `{write.write_target.name}` cannot be refreshed incrementally."
                )
                help = "Remove the column from `operational_metadata`, or set that to `false` on this action."
                note = Note("the table is written here", flowgroup.at(write, "write_target", "mode"))
                location = view_flowgroup.at(view, "operational_metadata" if view.operational_metadata else "name")
                yield warning(Code.NONDETERMINISTIC_METADATA, message, location, help, note)


def _list_streamed_tables(flowgroup: Flowgroup, action: AnyAction) -> Iterator[tuple[str, NodeReference]]:
    """Yield the name and location of each table whose rows, as opposed to its change feed, `action` streams."""
    sql = get_action_sql(action)
    if isinstance(action, DeltaLoad):
        options = {key.lower(): value for key, value in action.source.options.items()}
        if action.is_streaming and not is_true(options.get("readchangefeed", False)):
            yield action.source.name, flowgroup.at(action, "source", "table")
    elif sql:
        if "stream" in sql.lower() and not _CHANGE_FEED_IN_SQL.search(sql):
            from ...analysis.sql import read_query  # Slow to import.

            location = flowgroup.at(action, *SQL_KEYS[type(action)])
            for table in read_query(sql).table_names:
                if table.is_streaming:
                    yield table.name, location.narrow_to(sql[table.start : table.end])
    elif action.is_streaming:
        for index, source in enumerate(action.sources):
            yield source, flowgroup.at(action, "source", index)

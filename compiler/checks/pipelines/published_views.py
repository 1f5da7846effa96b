"""Checks the queries of published views, which the catalog stores and runs outside the pipeline."""

from collections.abc import Iterator

from ....ir.codes import Code
from ....ir.diagnostics import Diagnostic, error
from ....ir.graph import make_table_key
from ....ir.program import Pipeline
from ....ir.values import SecretInterpolation
from ....ir.writes import PublishedViewWrite, TableWrite


def check_published_views(pipeline: Pipeline) -> Iterator[Diagnostic]:
    writes = pipeline.find_actions(PublishedViewWrite)
    if not writes:
        return
    from ...analysis.sql import read_query  # Slow to import.

    private_names = _find_private_datasets(pipeline)
    for flowgroup, write in writes:
        sql = write.write_target.sql
        location = flowgroup.at(write, "write_target", "sql")
        if isinstance(sql, SecretInterpolation):
            message = "The `sql` of a published view cannot contain a secret reference."
            yield error(Code.SECRET_NOT_ALLOWED, message, location, "Call the SQL function `secret` instead.")
            continue
        for table in read_query(sql).table_names:
            table_location = location.narrow_to(sql[table.start : table.end])
            if table.is_streaming:
                message = f"The `sql` of a published view must read in batch; it streams `{table.name}`."
                yield error(Code.INVALID_PUBLISHED_VIEW, message, table_location, "Remove `STREAM`.")
            elif make_table_key(table.name).removeprefix("live.") in private_names:
                message = f"A published view cannot read `{table.name}`, which is private to its pipeline."
                help = "Read a published table, or write a materialized view."
                yield error(Code.INVALID_PUBLISHED_VIEW, message, table_location, help)


def _find_private_datasets(pipeline: Pipeline) -> set[str]:
    names: set[str] = set()
    for _, action in pipeline.actions():
        if action.view:
            names.add(make_table_key(action.view))
        elif isinstance(action, TableWrite) and (action.write_target.private or action.write_target.temporary):
            names.add(make_table_key(action.write_target.name))
    return names

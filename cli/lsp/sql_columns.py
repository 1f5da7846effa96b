"""Completion and hover of columns inside SQL, from the resolver that `lhpc check` uses.

Tokens and templates change the offsets of a query. The cursor is therefore marked in a copy of the buffer, and found
again in the compiled action.
"""

from typing import TYPE_CHECKING

from ...compiler.diagnostics.locations import read_source_lines
from ...compiler.inspection.partial_analysis import PartialAnalysis, analyze_files, list_dependent_files
from ...compiler.inspection.workspace import open_workspace
from ...ir.data_types import format_type
from ...ir.origin import Span
from ...ir.queries import get_action_sql
from .navigation import contains_position
from .scalars import CURSOR_PLACEHOLDER
from .source_actions import find_word
from .symbols import list_scalars
from .workspace import Workspace

if TYPE_CHECKING:
    from ...compiler.inspection.query_columns import ColumnInfo, ResolvedQuery


async def list_column_completions(
    workspace: Workspace, file: str, line: int, column: int
) -> "tuple[Span, list[ColumnInfo]]":
    """Return the span that a completion replaces, and the columns that are visible there."""
    _, span = find_word(workspace.session, file, line, column)
    # A query that is being typed often does not parse. With an identifier at the cursor, it usually does.
    result = await _resolve_query(workspace, span, CURSOR_PLACEHOLDER)
    if result is None:
        return span, []
    query, offset = result
    return span, query.list_columns(offset)


async def find_column_hover(workspace: Workspace, file: str, line: int, column: int) -> tuple[Span, str] | None:
    name, span = find_word(workspace.session, file, line, column)
    result = await _resolve_query(workspace, span, name) if name else None
    if result is None:
        return None
    query, offset = result
    info = query.find_column(offset)
    return (span, f"{info.name}: {describe_column(info)}") if info else None


def describe_column(info: "ColumnInfo") -> str:
    type_name = format_type(info.data_type) if info.data_type else "unknown type"
    return f"{type_name} ({info.owner})" if info.owner else type_name


async def _resolve_query(workspace: Workspace, span: Span, word: str) -> "tuple[ResolvedQuery, int] | None":
    """Return the query with `word` at `span`, and the offset of `word`. For a shared query, use its first action."""
    from ...compiler.inspection.query_columns import ResolvedQuery  # sqlglot is slow to import

    if not _is_in_sql(workspace, span):
        return None
    lines = list(read_source_lines(workspace.session, span.file))
    text = lines[span.line - 1]
    lines[span.line - 1] = text[: span.column - 1] + CURSOR_PLACEHOLDER + text[span.end_column - 1 :]
    buffers = workspace.buffers | {span.file: "\n".join(lines).encode()}
    analysis = _analyze_buffers(workspace, buffers, span.file) if workspace.snapshot.file_inputs else None
    if analysis is None or analysis.has_stale_inputs:
        await workspace.update_snapshot()
        analysis = _analyze_buffers(workspace, buffers, span.file)
    if analysis is None:
        return None
    for node in analysis.graph.action_nodes:
        sql = get_action_sql(node.action)
        if CURSOR_PLACEHOLDER in sql:
            query = ResolvedQuery(analysis.graph, analysis.program, node, sql.replace(CURSOR_PLACEHOLDER, word))
            return query, sql.index(CURSOR_PLACEHOLDER)
    return None


def _analyze_buffers(workspace: Workspace, buffers: dict[str, bytes], file: str) -> PartialAnalysis | None:
    files = [*list_dependent_files(workspace.snapshot, file)[:1], *workspace.list_edited_pipeline_files()]
    session = open_workspace(workspace.root, workspace.env, buffers)
    # The mark is not an edit, so it does not invalidate the schemas that are computed from its file.
    return analyze_files(session, workspace.snapshot, files, workspace.session.sources)


def _is_in_sql(workspace: Workspace, span: Span) -> bool:
    return span.file.lower().endswith(".sql") or any(
        scalar.path[-1] == "sql" and not scalar.is_key and contains_position(scalar.span, span.line, span.column)
        for scalar in list_scalars(workspace.session, span.file)
    )

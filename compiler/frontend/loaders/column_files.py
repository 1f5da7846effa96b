"""Loads column definition files."""

from ....ir.codes import Code
from ....ir.columns import ColumnFile, format_ddl
from ....ir.diagnostics import Failure, error
from ....ir.origin import Note
from ...session.session import CompilationSession, memoize_query
from ..decoding.decoder import correct_key_typos, decode_node, get_field_types
from ..syntax.tree import Tree, YamlMap, get_value_span
from ..syntax.yaml_loader import load_document
from .column_clauses import check_column_clauses
from .environment import resolve_tree


@memoize_query
def load_column_file(session: CompilationSession, path: str, requires_types: bool) -> tuple[ColumnFile, Tree]:
    """Load `path`. With `requires_types`, it must list columns, each with a type; a tags file needs neither."""
    tree = resolve_tree(session, load_document(session, path))
    if isinstance(tree, YamlMap):
        tree = correct_key_typos(session, tree, get_field_types(ColumnFile))
    column_file = decode_node(session, tree, ColumnFile, Code.INVALID_COLUMN_FILE)
    if requires_types and not column_file.columns:
        raise Failure(
            error(
                Code.INCOMPLETE_COLUMN_FILE,
                f"`{path}` lists no columns.",
                get_value_span(tree, "columns"),
                "Add a `columns` list.",
            )
        )
    indexes_by_name: dict[str, int] = {}
    for index, column in enumerate(column_file.columns):
        span = get_value_span(tree, "columns", index, "name")
        if requires_types and not column.type:
            session.diagnostics.report(
                error(Code.INCOMPLETE_COLUMN_FILE, f"The column `{column.name}` has no type.", span, "Add `type`.")
            )
        first_index = indexes_by_name.setdefault(column.name.lower(), index)
        if first_index != index:
            note = Note("first defined here", get_value_span(tree, "columns", first_index, "name"))
            session.diagnostics.report(
                error(
                    Code.INVALID_COLUMN_FILE, f"The column `{column.name}` is listed twice.", span, "Remove one.", note
                )
            )
    session.diagnostics.report(*check_column_clauses(column_file, tree))
    return column_file, tree


@memoize_query
def load_column_ddl(session: CompilationSession, path: str) -> str:
    """Return the names and types of the columns in `path` as DDL."""
    column_file, _ = load_column_file(session, path, True)
    return format_ddl(column_file.columns, comments=False)

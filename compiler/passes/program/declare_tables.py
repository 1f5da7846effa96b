"""Reads `external_tables` in `lhp.yaml`: the tables that the project reads and does not write."""

from msgspec.structs import replace

from ....ir.codes import Code
from ....ir.columns import Constraints
from ....ir.diagnostics import Failure, error
from ....ir.graph import make_table_key
from ....ir.origin import Span
from ....ir.program import Program
from ...frontend.loaders.config import get_config_span
from ...frontend.loaders.environment import resolve_text
from ...frontend.loaders.referenced_text import COLUMN_FILE_SUFFIXES, is_file_path
from ...session.session import CompilationSession
from ...session.sources import normalize_project_path


def declare_tables(session: CompilationSession, program: Program) -> Program:
    tables: dict[str, str] = {}
    for name, columns in session.config.external_tables.items():
        span = get_config_span(session, "external_tables", name)
        with session.diagnostics.collect_errors():
            key = make_table_key(str(resolve_text(session, name, span, "table")))
            tables[key] = _resolve_ddl(session, str(resolve_text(session, columns, span)), span) if columns else ""
    return replace(program, external_tables=tables)


def _resolve_ddl(session: CompilationSession, value: str, span: Span) -> str:
    # These modules are slow to import, and few projects declare columns.
    from ....ir.table_ddl import format_table_ddl
    from ...analysis.ddl import parse_declared_columns
    from ...frontend.loaders.column_files import load_column_file

    if is_file_path(value):
        path = normalize_project_path(value)
        session.sources.read_bytes(path, span)
        if path.lower().endswith(COLUMN_FILE_SUFFIXES):
            return format_table_ddl(load_column_file(session, path, True)[0].columns, Constraints())
        value = session.sources.read_text(path, span)
    if not parse_declared_columns(value):
        help = "Write them like `id BIGINT, name STRING`, name a column file, or give no value."
        raise Failure(
            error(
                Code.INVALID_PROJECT_SETTING,
                "An `external_tables` entry must list columns and their types.",
                span,
                help,
            )
        )
    return value

"""Rejects a hyphenated table name that a user's SQL leaves unquoted, as a token such as `${catalog}` can produce."""

import re

from ....ir.codes import Code
from ....ir.diagnostics import error
from ....ir.queries import SQL_KEYS, get_action_sql
from ....ir.support.identifiers import quote_identifier
from ...session.session import CompilationSession
from ..stages import TypedFlowgroup

_HYPHEN_IN_WORD = re.compile(r"-(?<=\w-)\w")
"""The literal is first, because the search is then many times faster."""
# The first four alternatives consume text in which FROM does not introduce a table.
_TABLE_REFERENCE = re.compile(
    r"""--[^\n]* | /\*.*?(?:\*/|\Z)
    | '(?:\\.|[^'\\])*+' | "(?:\\.|[^"\\])*+" | `[^`]*+`
    | \bDISTINCT\s+FROM\b
    | \b(?:EXTRACT|SUBSTRING|SUBSTR|TRIM|OVERLAY)\s*\((?:[^()]|\([^()]*+\))*?\bFROM\b
    | \b(?:FROM|JOIN)\s+(?:STREAM[\s(]+)?(?P<table>\w++(?:-\w++)*+(?:\.\w++(?:-\w++)*+){1,2})""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


def check_sql_identifiers(session: CompilationSession, flowgroup: TypedFlowgroup) -> TypedFlowgroup:
    for action in flowgroup.actions:
        sql = get_action_sql(action)
        if not _HYPHEN_IN_WORD.search(sql):
            continue
        for match in _TABLE_REFERENCE.finditer(sql):
            table_name = match["table"]
            if table_name and "-" in table_name:
                message = f"The table name `{table_name}` has a hyphen outside backticks, which Spark cannot parse."
                help = f"Put backticks around that part, or around its token, to get {quote_identifier(table_name)}."
                location = flowgroup.origins.get_reference(action, *SQL_KEYS[type(action)]).narrow_to(table_name)
                session.diagnostics.report(error(Code.UNQUOTED_HYPHENATED_TABLE_NAME, message, location, help))
    return flowgroup

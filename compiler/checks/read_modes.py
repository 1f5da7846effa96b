"""Determines whether a view is a stream from its own action, without loading the SQL parser."""

import re

from ...ir.action import Action
from ...ir.loads import JdbcLoad, PythonLoad
from ...ir.queries import get_action_sql
from ...ir.transforms import TempTable
from ...ir.values import ReadMode

_COMMENT_OR_STRING = re.compile(r"""--[^\n]*|/\*.*?(?:\*/|\Z)|'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+"|(`[^`]*+`)""", re.S)
_COMMENT_OR_STRING_START = re.compile(r"""--|/\*|['"`]""")
# `STREAM(name)`, or `FROM STREAM name` unless `stream` is itself the name of a table.
_STREAM_READ = re.compile(
    r"(?<![\w.])STREAM\s*\(|\b(?:FROM|JOIN)\s+STREAM\s+(?!(?:AS|WHERE|JOIN|ON|GROUP|ORDER|LIMIT|UNION)\b)[\w$`{]",
    re.IGNORECASE,
)


def get_view_read_mode(action: Action) -> ReadMode | None:
    """Return the mode in which the view of `action` must be read, or `None` if the action does not determine it."""
    if isinstance(action, PythonLoad | TempTable):
        return None
    sql = get_action_sql(action)
    if sql:
        return "stream" if _reads_stream(sql) else "batch"
    return "stream" if action.is_streaming and not isinstance(action, JdbcLoad) else "batch"


def _reads_stream(sql: str) -> bool:
    if "stream" not in sql.lower():
        return False
    # Removing the comments and strings of a long query is slow, and needless if none starts before the match ends.
    match = _STREAM_READ.search(sql)
    if match and not _COMMENT_OR_STRING_START.search(sql, 0, match.end()):
        return True
    code = _COMMENT_OR_STRING.sub(lambda match: "`name`" if match[1] else " ", sql)
    return _STREAM_READ.search(code) is not None

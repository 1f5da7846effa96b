"""The key path of the SQL in each kind of action."""

from operator import attrgetter

from . import data_tests, loads, transforms, writes
from .action import Action

SQL_KEYS: dict[type, tuple[str, ...]] = {
    loads.SqlLoad: ("source", "sql"),
    transforms.SqlTransform: ("sql",),
    transforms.TempTable: ("sql",),
    writes.MaterializedViewWrite: ("write_target", "sql"),
    writes.PublishedViewWrite: ("write_target", "sql"),
    data_tests.SqlTest: ("sql",),
}
_SQL_GETTERS = {kind: attrgetter(".".join(keys)) for kind, keys in SQL_KEYS.items()}


def get_action_sql(action: Action) -> str:
    """Return the query of `action`, or an empty string if it has none."""
    get_sql = _SQL_GETTERS.get(type(action))
    return str(get_sql(action)) if get_sql else ""

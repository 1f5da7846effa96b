"""Flattens an IR node into a map of settings that is independent of comments, formatting and file names.

The traversal is generic, so a new field of the IR is compared without a change here.
"""

import functools
import re
import textwrap
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, cast

from msgspec import Struct

from ....ir.origin import KeyPath
from ....ir.values import SecretInterpolation
from ...analysis.ddl import parse_declared_columns
from .normalization import normalize_python
from .sql_text import normalize_sql, tokenize_sql

FlatSettings = dict[KeyPath, object]

# They are not deployed, or their resolved content is in a derived field or in the `code` setting.
_UNRESOLVED_FIELDS = {
    "index",
    "sql_path",
    "schema_file",
    "schema_inline",
    "expectations_file",
    "tags_file",
    "module_path",
    "file",
    "operational_metadata",
    "output_schema",
    "preset_overrides",
}
_SQL_KEY = re.compile(r"sql|query|where_clause|\w*filter|apply_as_\w+|replace_where|expression")
_DDL_KEY = re.compile(r"\w+_schema|cloudFiles\.schemaHints", re.IGNORECASE)
_SPARK_MAPS = ("options", "table_properties", "spark_conf")
_CONSTRAINT_KEYWORDS = ("NOT", "GENERATED", "DEFAULT", "CONSTRAINT", "PRIMARY", "FOREIGN", "REFERENCES", "CHECK")
_DDL_CLAUSES = dict.fromkeys(_CONSTRAINT_KEYWORDS, "constraint") | {"COMMENT": "comment", "MASK": "mask"}
_PRINCIPAL_KEYS = ("user_name", "group_name", "service_principal_name", "principal")
PERMISSION_LEVELS = ("CAN_READ", "CAN_VIEW", "CAN_RUN", "CAN_MANAGE_RUN", "CAN_EDIT", "CAN_MANAGE", "IS_OWNER")
"""In ascending order."""


class NameOrder(NamedTuple):
    """The order of named items. Adding or removing an item is a change of that item, and not of the order."""

    names: tuple[str, ...]
    is_positional: bool = False
    """Whether an item's absolute index matters, so that only the end of the list can grow or shrink."""

    def is_compatible(self, other: "NameOrder") -> bool:
        shared_names = set(self.names) & set(other.names)
        if self.is_positional:
            common_positions = zip(self.names, other.names, strict=False)
            return shared_names == {name for name, other_name in common_positions if name == other_name}
        return [name for name in self.names if name in shared_names] == [
            name for name in other.names if name in shared_names
        ]


def format_path(path: KeyPath) -> str:
    return ".".join(map(str, path)).removeprefix("write_target.")


def format_spark_value(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def flatten_settings(node: object, path: KeyPath = ()) -> FlatSettings:
    settings: FlatSettings = {}
    _add_settings(settings, node, path)
    return settings


def _add_settings(settings: FlatSettings, node: object, path: KeyPath) -> None:
    if isinstance(node, (str, SecretInterpolation)):
        _add_text(settings, str(node), path)
    elif isinstance(node, Struct):
        for name, key in _list_resolved_fields(type(node)):
            value = getattr(node, name)
            if value:
                _add_settings(settings, value, (*path, key))
    elif isinstance(node, dict):
        for key, value in cast(dict[str, object], node).items():
            if value is None:
                value = ""
            elif path and path[-1] in _SPARK_MAPS and isinstance(value, (int, float)):
                value = format_spark_value(value)
            _add_settings(settings, value, (*path, key))
    elif isinstance(node, (tuple, list)):
        _add_sequence(settings, list(cast(Iterable[object], node)), path)
    else:
        settings[path] = node


@functools.cache
def _list_resolved_fields(node_class: type[Struct]) -> list[tuple[str, str]]:
    """Return the attribute name and the YAML key of each field that is compared."""
    fields = zip(node_class.__struct_fields__, node_class.__struct_encode_fields__, strict=True)
    return [(name, key) for name, key in fields if name not in _UNRESOLVED_FIELDS]


@functools.lru_cache(maxsize=1 << 12)
def _detect_language(path: KeyPath) -> Literal["ddl", "python", "sql", "text"]:
    key = str(path[-1]) if path else ""
    if _SQL_KEY.fullmatch(key) and {"metadata", "parameters", "options"}.isdisjoint(path):
        return "sql"
    if _DDL_KEY.fullmatch(key):
        return "ddl"
    return "python" if key == "batch_handler" else "text"


def _add_text(settings: FlatSettings, text: str, path: KeyPath) -> None:
    language = _detect_language(path)
    if language == "ddl" and parse_declared_columns(text):
        settings.update(_iterate_ddl(text, path))
    elif language == "python":
        settings[path] = normalize_python(textwrap.dedent(text))
    elif language == "sql":
        settings[path] = normalize_sql(text)
    else:
        settings[path] = text


def _add_sequence(settings: FlatSettings, items: list[object], path: KeyPath) -> None:
    if path and path[-1] in ("permissions", "grants", "tasks") and all(isinstance(item, dict) for item in items):
        mappings = cast(list[dict[str, object]], items)
        if path[-1] == "tasks":
            for task in mappings:
                _add_settings(settings, task, (*path, str(task.get("task_key"))))
        else:
            settings.update(_iterate_permissions(mappings, path))
        return
    names: list[str] = [getattr(item, "name", "") for item in items]
    if names and all(names):
        settings[*path, "order"] = NameOrder(tuple(names))
        for name, item in zip(names, items, strict=True):
            for item_path, value in flatten_settings(item, (*path, name)).items():
                if item_path[-1] != "name":
                    settings[item_path] = value
        return
    values: list[object] = []
    item_root = path[-1:]
    for item in items:
        item_settings = flatten_settings(item, item_root)
        if item_root in item_settings:
            values.append(item_settings[item_root])
        else:
            values.append({format_path(key[1:]): item_settings[key] for key in sorted(item_settings, key=str)})
    settings[path] = tuple(values)


def _iterate_permissions(entries: list[dict[str, object]], path: KeyPath) -> Iterator[tuple[KeyPath, object]]:
    """Yield each privilege of each principal, and its highest permission level last."""
    for entry in sorted(entries, key=lambda item: get_permission_rank(item.get("level"))):
        principal = "".join(str(entry.get(key, "")) for key in _PRINCIPAL_KEYS)
        privileges = entry.get("privileges")
        if isinstance(privileges, list):
            yield from (((*path, principal, str(name)), True) for name in cast(list[object], privileges))
        else:
            yield (*path, principal), entry.get("level", privileges)


def get_permission_rank(level: object) -> int:
    """An unrecognized `level` has the highest rank."""
    return PERMISSION_LEVELS.index(level) if level in PERMISSION_LEVELS else len(PERMISSION_LEVELS)


def _iterate_ddl(ddl: str, path: KeyPath) -> Iterator[tuple[KeyPath, object]]:
    """Yield the column order, and the type, comment, mask and constraints of each column."""
    columns = parse_declared_columns(ddl) or ()
    yield (*path, "order"), NameOrder(tuple(column.name for column in columns))
    for column in columns:
        yield (*path, column.name, "type"), "".join(column.type.upper().split())
    clauses: dict[KeyPath, list[str]] = {}
    name = ""
    clause = ""
    parenthesis_depth = 0
    angle_depth = 0
    for token in tokenize_sql(ddl):
        is_top_level = parenthesis_depth == 0 and angle_depth == 0
        parenthesis_depth += {"(": 1, ")": -1}.get(token, 0)
        if parenthesis_depth == 0 and not token.strip("<>"):
            angle_depth += token.count("<") - token.count(">")
        if is_top_level and token == ",":
            name = ""
            clause = ""
            continue
        if not name:
            name = token.strip("`")
            clause = "constraint" if token.upper() in _CONSTRAINT_KEYWORDS else ""
        elif is_top_level and token.upper() in _DDL_CLAUSES:
            clause = _DDL_CLAUSES[token.upper()]
            if clause != "constraint":
                continue
        if clause:
            clauses.setdefault((*path, name, clause), []).append(token)
    for clause_path, tokens in clauses.items():
        yield clause_path, normalize_sql(" ".join(tokens))

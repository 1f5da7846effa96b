"""Resolves table names to dataset keys."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

from ...ir.codes import Code
from ...ir.diagnostics import Failure, create_unknown_name_diagnostic, error, format_names
from ...ir.graph import ColumnId, Dataset, Graph, make_table_key
from ...ir.origin import Span
from ...ir.support.fuzzy_match import find_closest_match

_PART_START = re.compile(r"\A|[./]")
_LOCATION = Span("lhp.yaml")


class TableIndex:
    def __init__(self, names: Iterable[str]) -> None:
        self.keys = {make_table_key(name) for name in names}

    @cached_property
    def by_ending(self) -> dict[str, list[str]]:
        keys_by_ending: dict[str, list[str]] = defaultdict(list)
        for key in self.keys:
            keys_by_ending[".".join(key.split(".")[-2:])].append(key)
        return keys_by_ending

    def find_key(self, name: str) -> str | None:
        """Return the key that `name` matches uniquely, where either can lack a catalog. One part matches nothing."""
        key = make_table_key(name)
        if key in self.keys and "." in key:
            return key
        parts = key.split(".")
        suffix = ".".join(parts[-2:])
        matches = self.by_ending.get(suffix, [])
        if len(matches) == 1 and (len(parts) == 2 or (len(parts) == 3 and matches[0] == suffix)):
            return matches[0]
        return None


def qualify_table_name(key: str, settings: Mapping[str, object]) -> str:
    """Prefix the table `key` with the `schema` and `catalog` of the pipeline's `settings`, where it lacks them."""
    if key.count(".") > 1:
        return key
    parts = key.split(".")
    if len(parts) == 2 and parts[0] == "live":
        del parts[0]
    for part_count, setting in ((1, "schema"), (2, "catalog")):
        value = str(settings.get(setting) or "")
        # The value of a bundle variable is unknown until deployment.
        if len(parts) == part_count and value and "${" not in value:
            parts.insert(0, make_table_key(value))
    return ".".join(parts)


def _index_key_suffixes(graph: Graph) -> dict[str, list[str]]:
    """Map each dataset key, and each suffix of it that follows a `.` or `/`, to the keys that have it."""
    keys_by_suffix: dict[str, list[str]] = defaultdict(list)
    for key in graph.datasets:
        for match in _PART_START.finditer(key):
            keys_by_suffix[key[match.end() :].lower()].append(key)
    return keys_by_suffix


def find_dataset(graph: Graph, name: str) -> Dataset:
    """Return the dataset `name`, whose leading parts can be omitted."""
    return _find_indexed_dataset(graph, name, _index_key_suffixes(graph))


def _find_indexed_dataset(graph: Graph, name: str, keys_by_suffix: Mapping[str, list[str]]) -> Dataset:
    key = make_table_key(name)
    keys = [key] if "." in key and key in graph.datasets else keys_by_suffix.get(key)
    if not keys:
        message = f"There is no table or view `{name}`."
        help = "Use its name as the environment resolves it."
        raise Failure(
            create_unknown_name_diagnostic(Code.UNKNOWN_LINEAGE_SUBJECT, message, _LOCATION, key, keys_by_suffix, help)
        )
    if len(keys) > 1:
        help = f"Use one of {format_names(keys[:12])}."
        raise Failure(error(Code.UNKNOWN_LINEAGE_SUBJECT, f"Several datasets are named `{key}`.", _LOCATION, help))
    return graph.datasets[keys[0]]


def split_subject(graph: Graph, subject: str) -> tuple[Dataset, str]:
    """Split `TABLE` or `TABLE.COLUMN`. The column name is empty for the first form, and is not checked."""
    keys_by_suffix = _index_key_suffixes(graph)
    key = make_table_key(subject)
    table, _, column = key.rpartition(".")
    is_table_name = key in keys_by_suffix or (table not in keys_by_suffix and find_closest_match(key, keys_by_suffix))
    if is_table_name or not table:
        return _find_indexed_dataset(graph, subject, keys_by_suffix), ""
    return _find_indexed_dataset(graph, table, keys_by_suffix), column


def resolve_column(dataset: Dataset, column: str) -> ColumnId:
    """Return the id of `column`, which can be empty. Raise `Failure` if the inferred schema of `dataset` lacks it."""
    fields = dataset.schema.fields
    if column and column not in fields and not dataset.schema.is_open:
        message = f"`{dataset.name}` has no column `{column}`."
        raise Failure(create_unknown_name_diagnostic(Code.UNKNOWN_LINEAGE_SUBJECT, message, _LOCATION, column, fields))
    return dataset.key, column


def find_subject(graph: Graph, subject: str) -> ColumnId:
    """Resolve `TABLE` or `TABLE.COLUMN` in a graph with columns. The column name is empty for the first form."""
    return resolve_column(*split_subject(graph, subject))

"""Column signatures: digests of how a column is computed, which prove it unchanged even if its type is not known.

The same expression over inputs of the same types has the same type. So if a column has the same `type_digest` in two
versions of a project, it has the same type in both, and likewise for `value_digest` and its values.
"""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace


def compute_digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()


class ColumnSignature(Struct, frozen=True, gc=False):
    type_digest: str
    value_digest: str
    type: str = ""
    """Empty if it is not known."""
    name: str = ""
    literal: str = ""
    """The SQL literal that is the value in every row. Empty if there is none."""

    def assign_type(self, type_name: str) -> "ColumnSignature":
        return replace(self, type=type_name, type_digest=type_name) if type_name else self

    def assign_name(self, name: str) -> "ColumnSignature":
        return replace(self, name=name)

    def has_same_type(self, other: "ColumnSignature") -> bool:
        if self.type and other.type:
            return self.type == other.type
        return self.type_digest == other.type_digest


def derive_column(operation: object, inputs: Sequence[ColumnSignature] = ()) -> ColumnSignature:
    """Return the signature of the result of `operation`, which is identified by its `repr`."""
    type_digests = [column.type_digest for column in inputs]
    value_digests = [column.value_digest for column in inputs]
    type_digest = compute_digest(operation, type_digests)
    if value_digests == type_digests:
        return ColumnSignature(type_digest, type_digest)
    return ColumnSignature(type_digest, compute_digest(operation, value_digests))


def merge_columns(columns: Sequence[ColumnSignature]) -> ColumnSignature:
    """Return the signature of a column that may be any of `columns`."""
    first = columns[0]
    if len(columns) == 1:
        return first
    value_digests = list(dict.fromkeys(column.value_digest for column in columns))
    merged = first
    if len(value_digests) > 1:
        merged = replace(first, value_digest=compute_digest(value_digests), literal="")
    if all(first.has_same_type(column) for column in columns):
        return merged
    return replace(merged, type="", type_digest=derive_column("merge", columns).type_digest)


class RowSignature(NamedTuple):
    columns: dict[str, ColumnSignature]
    """By lower-case name, in order."""
    unlisted: ColumnSignature | None = None
    """The origin of the columns whose names are not known. None if `columns` is complete."""
    excluded_names: frozenset[str] = frozenset()
    """The names that were removed from the unlisted columns. `columns` may define them again."""

    def find_column(self, name: str) -> ColumnSignature | None:
        """Return the column with the lower-case `name`. An unlisted column is assumed to exist."""
        if name in self.columns:
            return self.columns[name]
        if self.unlisted is None or name in self.excluded_names:
            return None
        return derive_column(name, [self.unlisted]).assign_name(name)

    def get_column(self, name: str) -> ColumnSignature:
        """Return the column `name`, or a signature that depends on the name alone if there is no such column."""
        return self.find_column(name.lower()) or derive_column(name.lower()).assign_name(name)

    def add_columns(self, columns: Iterable[ColumnSignature]) -> "RowSignature":
        return self._replace(columns=self.columns | {column.name.lower(): column for column in columns})

    def remove_columns(self, names: Iterable[str]) -> "RowSignature":
        removed_names = frozenset(name.lower() for name in names)
        columns = {name: column for name, column in self.columns.items() if name not in removed_names}
        return RowSignature(columns, self.unlisted, self.excluded_names | removed_names)

    def replace_columns(
        self, names: Iterable[str], transform: Callable[[str, ColumnSignature], ColumnSignature]
    ) -> "RowSignature":
        """Remove each of `names` in turn, and append the result of `transform` for that name and its column."""
        columns = dict(self.columns)
        excluded_names = set(self.excluded_names)
        for name in names:
            key = name.lower()
            unlisted_row = RowSignature({}, None if key in excluded_names else self.unlisted)
            column = transform(name, columns.pop(key, None) or unlisted_row.get_column(name))
            excluded_names.add(key)
            columns[column.name.lower()] = column
        return RowSignature(columns, self.unlisted, frozenset(excluded_names))

    def select_columns(self, names: Iterable[str]) -> "RowSignature":
        return RowSignature({}).add_columns(map(self.get_column, names))

    def to_struct(self) -> ColumnSignature:
        """Return one signature that depends on every column."""
        columns = list(self.columns.values())
        if self.unlisted:
            return derive_column((list(self.columns), sorted(self.excluded_names)), [*columns, self.unlisted])
        return derive_column(list(self.columns), columns)


def create_opaque_row(operation: object, inputs: Iterable[RowSignature] = ()) -> RowSignature:
    """Return the signature of an operation whose every output column may depend on every input column."""
    return RowSignature({}, derive_column(operation, [row.to_struct() for row in inputs]))


def merge_rows(rows: Sequence[RowSignature]) -> RowSignature:
    """Combine the columns of `rows` by name, as a join or several flows into one table do."""
    if len(rows) == 1:
        return rows[0]
    candidates: dict[str, list[ColumnSignature]] = {}
    for row in rows:
        for name, column in row.columns.items():
            candidates.setdefault(name, []).append(column)
    columns = {name: merge_columns(group) for name, group in candidates.items()}
    open_rows = [row for row in rows if row.unlisted]
    if not open_rows:
        return RowSignature(columns)
    if len(open_rows) == 1:
        return open_rows[0]._replace(columns=columns)
    exclusions = [row.excluded_names for row in open_rows]
    unlisted = derive_column(list(map(sorted, exclusions)), [row.unlisted for row in open_rows if row.unlisted])
    return RowSignature(columns, unlisted, exclusions[0].intersection(*exclusions))

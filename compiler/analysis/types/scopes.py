"""The columns that a FROM clause makes visible, indexed by name and by qualifier."""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from ....ir.data_types import UNKNOWN_TYPE
from .results import Passthrough, SourceColumn
from .values import NO_SOURCES, Column, Rows, Sources, merge_sources


def index_columns(columns: Iterable[Column]) -> dict[str, list[Column]]:
    index: dict[str, list[Column]] = {}
    for column in dict.fromkeys(columns):
        index.setdefault(column.name.lower(), []).append(column)
    return index


class Binding:
    """One relation of a FROM clause."""

    def __init__(self, qualifier: Sequence[str], rows: Rows) -> None:
        self.qualifier = [part.lower() for part in qualifier]
        self.label = ".".join(qualifier)
        self.rows = rows
        self.columns_by_name = index_columns(rows.columns)
        self._assumed_columns: dict[str, Column] = {}

    def assume_column(self, name: str) -> Column:
        """Return a column that is not listed, in a relation whose columns are not all known."""
        key = name.lower()
        if key not in self._assumed_columns:
            column = Column(name, UNKNOWN_TYPE)
            relations = [
                passthrough.relation
                for passthrough in self.rows.passthroughs
                if key not in passthrough.excluded_columns
            ]
            if len(relations) == 1:
                column.origin = SourceColumn(relations[0], key)
                column.direct_sources = frozenset([column.origin])
            column.derivation = (column.origin or SourceColumn("", key),)
            self._assumed_columns[key] = column
        return self._assumed_columns[key]


class Scope(Struct):
    columns: list[Column] = []
    """In the order of `*`."""
    columns_by_name: dict[str, list[Column]] = {}
    bindings: list[Binding] = []
    bindings_by_name: dict[str, list[Binding]] = {}
    incomplete_bindings: list[Binding] = []
    passthroughs: list[Passthrough] = []
    indirect_sources: list[Sources] = []
    is_streaming: bool = False
    has_watermark: bool = False

    @classmethod
    def from_rows(cls, rows: Rows, qualifier: Sequence[str] = ()) -> "Scope":
        """The scope has its own copies of the columns, so that the sides of a self-join are distinct."""
        qualifier = tuple(qualifier)
        copies = {column: replace(column, qualifier=qualifier or column.qualifier) for column in rows.columns}
        binding = Binding(qualifier, replace(rows, columns=[copies[column] for column in rows.columns]))
        scope = cls(indirect_sources=[rows.indirect_sources], passthroughs=list(rows.passthroughs))
        scope.is_streaming = rows.is_streaming
        scope.has_watermark = rows.has_watermark
        scope.add_binding(binding)
        scope.add_columns(binding.rows.columns)
        return scope

    @classmethod
    def from_output(cls, rows: Rows) -> "Scope":
        """Return the scope after an operator that is not a subquery, where unrenamed columns keep their qualifiers."""
        scope = cls.from_rows(rows)
        groups: dict[tuple[str, ...], list[Column]] = {}
        for column in scope.columns:
            if column.qualifier:
                groups.setdefault(column.qualifier, []).append(column)
        for qualifier, columns in groups.items():
            binding = Binding(qualifier, Rows(columns, rows.is_complete))
            scope.bindings_by_name.setdefault(binding.qualifier[-1], []).append(binding)
        return scope

    def add_binding(self, binding: Binding) -> None:
        self.bindings.append(binding)
        if binding.qualifier:
            self.bindings_by_name.setdefault(binding.qualifier[-1], []).append(binding)
        if not binding.rows.is_complete:
            self.incomplete_bindings.append(binding)

    def add_columns(self, columns: Sequence[Column]) -> None:
        self.columns.extend(columns)
        for name, matches in index_columns(columns).items():
            self.columns_by_name.setdefault(name, []).extend(matches)

    def replace_columns(self, columns: list[Column]) -> None:
        """Change the columns that unqualified names and `*` refer to."""
        self.columns = columns
        self.columns_by_name = index_columns(columns)

    def add_row_properties(self, other: "Scope") -> None:
        self.indirect_sources.extend(other.indirect_sources)
        self.is_streaming |= other.is_streaming
        self.has_watermark |= other.has_watermark

    def add_visible_names(self, other: "Scope") -> None:
        for binding in other.bindings:
            self.add_binding(binding)
        self.add_columns(other.columns)
        self.passthroughs.extend(other.passthroughs)

    def find_bindings(self, qualifier: Sequence[str]) -> list[Binding]:
        """`qualifier` can be longer than a binding's, because the session supplies a default catalog and schema."""
        bindings = self.bindings_by_name.get(qualifier[-1], [])
        if len(qualifier) == 1:
            return bindings
        return [
            binding
            for binding in bindings
            if all(part == other for part, other in zip(reversed(qualifier), reversed(binding.qualifier), strict=False))
        ]

    def create_rows(self, columns: list[Column] | None = None, extra_sources: Sources = NO_SOURCES) -> Rows:
        """Return rows with this scope's row properties, and with `columns` or else the columns of `*`."""
        rows = Rows(is_streaming=self.is_streaming, has_watermark=self.has_watermark)
        rows.indirect_sources = merge_sources([*self.indirect_sources, extra_sources])
        if columns is None:
            rows.columns = list(self.columns)
            rows.is_complete = not self.incomplete_bindings
            rows.passthroughs = tuple(dict.fromkeys(self.passthroughs))
        else:
            rows.columns = columns
        return rows

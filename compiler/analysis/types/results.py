"""The inputs and results of SQL analysis. All are immutable, and importing them does not load sqlglot."""

from collections.abc import Callable, Iterable, Mapping
from typing import Literal, NamedTuple, TypeAlias

from msgspec import Struct, field

from ....ir.data_types import DataType


class TextSpan(NamedTuple):
    """`text[start:end]` of the analyzed text."""

    start: int
    end: int


class SourceColumn(NamedTuple):
    relation: str
    """`RelationSchema.key`, or the table name as written if the schema has no key."""
    column: str
    """Lower case."""


class InputColumn(Struct, frozen=True, array_like=True):
    name: str
    data_type: DataType | None = None


class Passthrough(Struct, frozen=True):
    """The unknown columns of `relation` reach the output under their own names, except `excluded_columns`."""

    relation: str
    excluded_columns: frozenset[str] = frozenset()


class CteProperties(Struct, frozen=True):
    """What the rows of a CTE have besides their columns."""

    passthroughs: tuple[Passthrough, ...]
    is_streaming: bool
    has_watermark: bool


class RelationSchema(Struct, frozen=True):
    """What the caller knows of a table or view."""

    columns: tuple[InputColumn, ...] = ()
    is_complete: bool = True
    """False if the relation can have more columns. Any other name is then assumed to exist, with an unknown type."""
    key: str = ""
    """Identifies the relation in lineage."""
    cte: CteProperties | None = None
    """Set for a CTE that was analyzed separately. The source with an empty column then stands for its row filters."""


UNKNOWN_RELATION = RelationSchema(is_complete=False)


class TableReference(Struct, frozen=True):
    """One occurrence of a table or view name. A reference to a CTE is not one."""

    name: str
    """Dot-separated, without backticks."""
    span: TextSpan
    is_stream: bool = False
    is_written: bool = False
    """True for the target of INSERT, MERGE and other statements that are not queries."""
    has_time_travel: bool = False
    reads_change_feed: bool = False
    options: tuple[tuple[str, str], ...] = ()
    """The keys and values of `WITH (key = value)`, with lower-case keys."""


SchemaLookup: TypeAlias = Callable[[TableReference], RelationSchema]


class AnalysisOptions(Struct, frozen=True):
    ansi: bool = True
    """The value of `spark.sql.ansi.enabled`."""
    functions: Mapping[str, DataType | None] = field(default_factory=dict[str, DataType | None])
    """The result type of each user-defined function, by lower-case name as queries write it."""
    is_for_editor: bool = True
    """Whether to collect `QueryAnalysis.references` and `QueryAnalysis.scopes`."""


ErrorKind: TypeAlias = Literal[
    "syntax",
    "unknown_column",
    "unknown_field",
    "unknown_function",
    "unknown_type",
    "unknown_window",
    "ambiguous_column",
    "duplicate_name",
    "argument_count",
    "type_mismatch",
    "invalid_cast",
    "not_boolean",
    "ungrouped_column",
    "misplaced_aggregate",
    "misplaced_window",
    "misplaced_generator",
    "column_count",
    "invalid_ordinal",
]


class AnalysisError(Struct, frozen=True):
    kind: ErrorKind
    span: TextSpan
    message: str
    suggestion: str = ""
    """A name that can replace the text at `span`."""
    is_proven: bool = True
    """Whether Spark is certain to reject the query. False for a possible UDF, and for most syntax errors."""
    candidates: tuple[str, ...] = ()
    """For an unknown column or field, the first of the names that exist."""
    relations: tuple[str, ...] = ()
    """For an unknown column, the names or aliases of the relations that were searched."""


GapKind: TypeAlias = Literal[
    "syntax", "not_a_query", "unknown_columns", "unknown_type", "unknown_function", "placeholder"
]


class CoverageGap(Struct, frozen=True):
    """A reason why part of the query was not checked."""

    kind: GapKind
    span: TextSpan
    subject: str
    """The relation, column, function or placeholder that is unknown."""


class OutputColumn(Struct, frozen=True, array_like=True):
    name: str
    data_type: DataType | None
    """Exact, or None."""
    direct_sources: frozenset[SourceColumn]
    """The columns from which the value is computed."""
    indirect_sources: frozenset[SourceColumn]
    """The columns in join conditions, filters, grouping keys and window specifications."""
    span: TextSpan | None = None
    """The alias or expression that names the column. None if `*` selects it from a table."""
    is_name_generated: bool = False
    """True if Spark generates the name. `name` is then the text of the expression."""


class ColumnReference(Struct, frozen=True):
    """One occurrence of a column name, without its qualifier and struct fields."""

    name: str
    span: TextSpan
    data_type: DataType | None
    origin: SourceColumn | None
    """The input column, if the name reaches it without an alias. Renaming that column must edit `span`."""
    definition: TextSpan | None
    """The alias that defines the name, if the query defines it."""


class CompletionScope(Struct, frozen=True):
    """The columns that are visible in one SELECT. The smallest scope that contains an offset applies."""

    span: TextSpan
    relations: tuple[tuple[str, tuple[InputColumn, ...]], ...]
    """Each relation's alias or name, and its known columns."""


FactKind: TypeAlias = Literal[
    "window_function",
    "unpartitioned_window",
    "aggregation",
    "time_window",
    "distinct",
    "watermark",
    "join",
    "set_operation",
    "time_travel",
    "nondeterministic_function",
    "current_time_function",
    "function",
    "table_function",
    "subquery",
    "recursive_cte",
    "limit",
    "sort",
    "filter",
]


class QueryFact(Struct, frozen=True):
    """One occurrence of an operator that a Lakeflow rule can depend on."""

    kind: FactKind
    span: TextSpan
    detail: str = ""
    """The function, join type, set operator, clause, table or watermark column, in lower case."""
    is_streaming: bool = False
    """Whether the operator's input includes a `STREAM` read."""
    has_watermark: bool = False
    """Whether a WATERMARK clause of this query is upstream of the operator."""
    streaming_sides: tuple[bool, bool] = (False, False)
    """For a join, whether the left and the right input include a `STREAM` read."""


class TextDependencies(Struct, frozen=True):
    """The parts of a text whose spelling a result depends on.

    Elsewhere, it depends only on the keywords, the operators, the type of each literal and which names are equal.
    """

    spans: tuple[TextSpan, ...] = ()
    digit_count_spans: tuple[TextSpan, ...] = ()
    """The integer literals of which only the number of digits was read."""
    generated_names: tuple[str, ...] = ()
    """The names that the analysis composed for columns and fields, such as `col1`."""


class BlockOutput(Struct, frozen=True):
    """What the readers of a separately analyzed CTE need besides its `QueryAnalysis`."""

    origins: tuple[SourceColumn | None, ...]
    """For each output column, the input column that it is, if it has no alias."""
    is_streaming: bool
    """Whether a stream reaches the output."""
    has_watermark: bool
    reads_stream: bool
    """Whether the block itself reads a table as a stream."""
    is_representable: bool
    """Whether a `RelationSchema` can describe the output without loss."""


class QueryAnalysis(Struct, frozen=True):
    columns: tuple[OutputColumn, ...] = ()
    is_complete: bool = False
    """False if the output can have more columns than `columns`."""
    passthroughs: tuple[Passthrough, ...] = ()
    indirect_sources: frozenset[SourceColumn] = frozenset()
    """The columns that decide which rows exist. They apply to the unknown columns too."""
    is_streaming: bool = False
    tables: tuple[TableReference, ...] = ()
    references: tuple[ColumnReference, ...] = ()
    scopes: tuple[CompletionScope, ...] = ()
    facts: tuple[QueryFact, ...] = ()
    errors: tuple[AnalysisError, ...] = ()
    gaps: tuple[CoverageGap, ...] = ()
    text_dependencies: TextDependencies = TextDependencies()
    block: BlockOutput | None = None
    """Set by `analyze_block`."""

    @property
    def is_fully_checked(self) -> bool:
        return not self.gaps


def list_untyped_column_gaps(columns: Iterable[OutputColumn]) -> tuple[CoverageGap, ...]:
    """Return the gaps of a query for which no other gap explains the output columns without a type."""
    untyped_columns = [column for column in columns if column.data_type is None]
    return tuple(CoverageGap("unknown_type", column.span or TextSpan(0, 0), column.name) for column in untyped_columns)

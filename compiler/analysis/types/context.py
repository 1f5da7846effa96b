"""The state of one analysis, and the names that are visible to an expression."""

from collections import ChainMap
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

import msgspec
from sqlglot import exp

from ....ir.data_types import UNKNOWN_TYPE, DataType, StructField, StructType, UnknownType, format_type, is_exact
from . import results
from .dialect.nodes import Name, SyntaxNode
from .results import AnalysisError, ErrorKind, TextSpan
from .scopes import Scope
from .values import Column, Role, Rows, TrackedLiteral, Value

MAX_CANDIDATE_COUNT = 20
# A suggestion compares a name with all candidates, so their number is limited to keep the time linear.
_MAX_SUGGESTION_COUNT = 100
_MAX_TYPE_TEXT_LENGTH = 80


def describe_type(data_type: DataType) -> str:
    text = format_type(data_type)
    return text if len(text) <= _MAX_TYPE_TEXT_LENGTH else text[:_MAX_TYPE_TEXT_LENGTH] + "..."


@dataclass
class Context:
    """The two resolver functions are injected, because expressions and queries contain each other."""

    text: str
    lookup_schema: results.SchemaLookup
    options: results.AnalysisOptions
    resolve_expression: Callable[[SyntaxNode, "Environment"], Value]
    resolve_query: Callable[[exp.Expr, "Environment"], Rows]
    errors: dict[TextSpan, AnalysisError] = field(default_factory=dict[TextSpan, AnalysisError])
    gaps: list[results.CoverageGap] = field(default_factory=list[results.CoverageGap])
    facts: list[results.QueryFact] = field(default_factory=list[results.QueryFact])
    tables: list[results.TableReference] = field(default_factory=list[results.TableReference])
    references: list[results.ColumnReference] = field(default_factory=list[results.ColumnReference])
    scopes: list[results.CompletionScope] = field(default_factory=list[results.CompletionScope])
    expression_keys: dict[Hashable, int] = field(default_factory=dict[Hashable, int])
    literals: list[TrackedLiteral] = field(default_factory=list[TrackedLiteral])
    read_spans: list[TextSpan] = field(default_factory=list[TextSpan])
    """Where the result depends on the spelling of a name or on the value of a literal. See `TextDependencies`."""
    generated_names: set[str] = field(default_factory=set[str])
    uses_collation: bool = False
    unlisted_origins: list[Value] = field(default_factory=list[Value])
    """The expressions that yield columns whose names are unknown, such as a struct of unknown type before `.*`."""

    def __post_init__(self) -> None:
        # These caches are keyed by `id`, because hashing a wide struct on each use would take quadratic time.
        # Each entry holds its type, so that the `id` is not reused.
        self._exactness: dict[int, tuple[DataType, bool]] = {}
        self._field_indexes: dict[int, tuple[StructType, dict[str, list[StructField]]]] = {}

    def get_exact_type(self, data_type: DataType) -> DataType | None:
        """Return `data_type`, or None if any part of it is unknown."""
        entry = self._exactness.get(id(data_type))
        if entry is None:
            entry = (data_type, is_exact(data_type))
            self._exactness[id(data_type)] = entry
        return data_type if entry[1] else None

    def find_fields(self, struct: StructType, name: str) -> list[StructField]:
        if id(struct) not in self._field_indexes:
            index: dict[str, list[StructField]] = {}
            for struct_field in struct.fields:
                index.setdefault(struct_field.name.lower(), []).append(struct_field)
            self._field_indexes[id(struct)] = (struct, index)
        return self._field_indexes[id(struct)][1].get(name.lower(), [])

    def get_text(self, span: TextSpan) -> str:
        """Return the text at `span`, and record that the result depends on it."""
        self.read_spans.append(span)
        return self.text[span.start : span.end]

    def generate_name(self, prefix: str, number: int) -> str:
        """Return the name that Spark gives to an unnamed column or field."""
        name = f"{prefix}{number}"
        self.generated_names.add(name)
        return name

    def report_error(self, kind: ErrorKind, span: TextSpan, message: str) -> None:
        """Record a proven error. Only the first error at a span is kept."""
        self.errors.setdefault(span, AnalysisError(kind, span, message))

    def report_unknown_name(
        self,
        kind: ErrorKind,
        name: Name,
        message: str,
        candidates: Iterable[str],
        is_proven: bool = True,
        relations: tuple[str, ...] = (),
    ) -> None:
        # rapidfuzz is slow to import, and valid queries do not need it.
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        suggestion = ""
        names: list[str] = []
        if len(self.errors) < _MAX_SUGGESTION_COUNT:
            names = list(dict.fromkeys(candidates))
            cutoff = 1 if len(name.text) <= 4 else max(2, len(name.text) // 3)
            match = process.extractOne(name.text, names, scorer=OSA.distance, processor=str.lower, score_cutoff=cutoff)
            suggestion = match[0] if match else ""
        listed = tuple(islice(names, MAX_CANDIDATE_COUNT)) if kind in ("unknown_column", "unknown_field") else ()
        self.errors.setdefault(
            name.span, AnalysisError(kind, name.span, message, suggestion, is_proven, listed, relations)
        )

    def add_gap(self, kind: results.GapKind, span: TextSpan, subject: str) -> None:
        self.gaps.append(results.CoverageGap(kind, span, subject))

    def add_fact(self, kind: results.FactKind, span: TextSpan, detail: str, source: Scope | Rows) -> None:
        self.facts.append(results.QueryFact(kind, span, detail, source.is_streaming, source.has_watermark))

    def add_join_fact(self, span: TextSpan, join_type: str, left: Scope, right: Scope) -> None:
        is_streaming = left.is_streaming or right.is_streaming
        has_watermark = left.has_watermark or right.has_watermark
        sides = (left.is_streaming, right.is_streaming)
        self.facts.append(results.QueryFact("join", span, join_type, is_streaming, has_watermark, sides))

    def create_value(
        self, data_type: DataType, span: TextSpan, label: Hashable, operands: Sequence[Value], role: Role = "scalar"
    ) -> Value:
        """Create the result of the operator `label`. Values with equal labels and operands get the same key."""
        keys = self.expression_keys
        if not operands:
            return Value(data_type, span, keys.setdefault((label,), len(keys)), operands, role)
        key = keys.setdefault((label, *[operand.key for operand in operands]), len(keys))
        value = Value(data_type, span, key, operands, role)
        for operand in operands:
            value.has_aggregate |= operand.has_aggregate
            value.has_window |= operand.has_window
            if operand.role == "generator":
                message = "A generator function must be a whole select item; got one nested in an expression"
                self.report_error("misplaced_generator", operand.span, message)
        is_unknown = role == "scalar" and isinstance(data_type, UnknownType)
        if is_unknown and all(self.get_exact_type(operand.data_type) for operand in operands):
            subject_span = TextSpan(span.start, min(span.end, span.start + _MAX_TYPE_TEXT_LENGTH))
            self.add_gap("unknown_type", span, self.get_text(subject_span))
        return value

    def create_reference(self, column: Column, span: TextSpan, is_local: bool) -> Value:
        value = self.create_value(column.data_type, span, column, ())
        value.column = column
        value.is_local = is_local
        if not column.is_name_generated:
            value.name = column.name
            value.field_name = column.name
        return value

    def create_unknown(self, span: TextSpan) -> Value:
        return self.create_value(UNKNOWN_TYPE, span, span, ())


class Environment(msgspec.Struct, frozen=True):
    context: Context
    scope: Scope = msgspec.field(default_factory=Scope)
    outer: "Environment | None" = None
    """The enclosing query of a correlated subquery."""
    ctes: ChainMap[str, Rows] = msgspec.field(default_factory=ChainMap[str, Rows])
    aliases: Mapping[str, list[Column]] = {}
    """The select items that are visible, by lower-case name."""
    are_aliases_outputs: bool = False
    """True in HAVING, QUALIFY and ORDER BY, where an alias can take precedence over an input column."""
    has_unknown_aliases: bool = False
    variables: Mapping[str, Column] = {}
    """The lambda parameters."""
    windows: Mapping[str, exp.Window] = {}

    def resolve_node(self, node: SyntaxNode) -> Value:
        return self.context.resolve_expression(node, self)

    def enter_scope(self, scope: Scope) -> "Environment":
        """Return the environment of a query at the same level whose FROM clause is `scope`."""
        return Environment(self.context, scope, self.outer, self.ctes, windows=self.windows)

    def enter_subquery(self) -> "Environment":
        return Environment(self.context, outer=self, ctes=self.ctes, windows=self.windows)

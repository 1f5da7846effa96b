"""The syntax nodes that the dialect adds to sqlglot's. Each has the offsets of its source text."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from msgspec import Struct
from sqlglot import exp
from sqlglot.expressions.core import Expression

from .....ir.data_types import DataType, DataTypeError
from ..results import TableReference, TextSpan


class Name(Struct, frozen=True, gc=False):
    text: str
    """Without backticks."""
    span: TextSpan


@dataclass(eq=False, repr=False)
class SyntaxNode(Expression):
    """sqlglot sees few of these nodes, so the attributes that `Expression.__init__` sets have class-level defaults."""

    span: TextSpan
    parent = None
    arg_key = None
    index = None
    comments = None
    _type = None
    _meta = None
    _hash = None

    @cached_property
    def args(self) -> dict[str, Any]:  # pyright: ignore[reportIncompatibleVariableOverride]
        return {}


@dataclass(eq=False, repr=False)
class Constant(SyntaxNode):
    data_type: DataType
    value: str | int | None = None
    """Set for a string or an integer."""


@dataclass(eq=False, repr=False)
class Placeholder(SyntaxNode):
    """A parameter marker, or a `${name}` that is substituted at run time."""


@dataclass(eq=False, repr=False)
class NamePath(SyntaxNode):
    """A dotted name: qualifiers, a column, then struct fields."""

    names: list[Name]


@dataclass(eq=False, repr=False)
class Wildcard(SyntaxNode):
    qualifier: list[Name]
    excluded: list[NamePath]


@dataclass(eq=False, repr=False)
class FieldAccess(SyntaxNode):
    operand: SyntaxNode
    field_name: Name


@dataclass(eq=False, repr=False)
class JsonPath(SyntaxNode):
    operand: SyntaxNode
    last_key: str


@dataclass(eq=False, repr=False)
class Conversion(SyntaxNode):
    operand: SyntaxNode
    target: DataType | DataTypeError
    target_span: TextSpan
    is_try: bool


@dataclass(eq=False, repr=False)
class Operation(SyntaxNode):
    """An operator, predicate or CASE. `operator.text` is lower case."""

    operator: Name
    operands: list[SyntaxNode]


@dataclass(eq=False, repr=False)
class Lambda(SyntaxNode):
    parameters: list[Name]
    body: SyntaxNode


@dataclass(eq=False, repr=False)
class Aliased(SyntaxNode):
    operand: SyntaxNode
    names: list[Name]


@dataclass(eq=False, repr=False)
class NamedArgument(SyntaxNode):
    operand: SyntaxNode


@dataclass(eq=False, repr=False)
class NestedQuery(SyntaxNode):
    query: exp.Expr
    usage: str
    """`scalar`, `exists`, `in` or `table`."""


@dataclass(eq=False, repr=False)
class Call(SyntaxNode):
    function: Name
    """As written, with its qualifiers."""
    arguments: list[SyntaxNode]
    is_distinct: bool = False
    condition: SyntaxNode | None = None
    within_group: list[SyntaxNode] = field(default_factory=list[SyntaxNode])
    window: exp.Window | None = None


@dataclass(eq=False, repr=False)
class GroupBy(SyntaxNode):
    keys: list[SyntaxNode]
    is_all: bool


@dataclass(eq=False, repr=False)
class InlineTable(SyntaxNode):
    rows: list[SyntaxNode]


@dataclass(eq=False, repr=False)
class Relation(SyntaxNode):
    """A table, subquery, table function, inline table or parenthesized join, with its alias."""

    source: "TableReference | exp.Expr"
    table_alias: Name | None = None
    column_aliases: list[Name] = field(default_factory=list[Name])
    is_stream: bool = False
    is_lateral: bool = False
    watermark: SyntaxNode | None = None
    match_recognize: TextSpan | None = None


@dataclass(eq=False, repr=False)
class Join(SyntaxNode):
    """`span` covers the join keywords."""

    relation: Relation
    join_type: str
    is_natural: bool = False
    condition: SyntaxNode | None = None
    using: list[Name] = field(default_factory=list[Name])


@dataclass(eq=False, repr=False)
class Pivot(SyntaxNode):
    aggregates: list[SyntaxNode]
    keys: list[SyntaxNode]
    values: list[SyntaxNode]
    table_alias: Name | None


@dataclass(eq=False, repr=False)
class Unpivot(SyntaxNode):
    value_names: list[Name]
    label_name: Name
    column_groups: list[list[SyntaxNode]]
    table_alias: Name | None


@dataclass(eq=False, repr=False)
class FromClause(SyntaxNode):
    first: Relation
    steps: list[Join | Pivot | Unpivot]


@dataclass(eq=False, repr=False)
class PipeOperator(SyntaxNode):
    """`span` covers the keyword. `clause` is the GROUP BY, join, pivot or right-hand query."""

    keyword: str
    items: list[SyntaxNode] = field(default_factory=list[SyntaxNode])
    clause: exp.Expr | None = None
    is_distinct: bool = False


class ParenthesizedQuery(exp.Subquery):
    @property
    def is_wrapper(self) -> bool:
        """sqlglot would merge the WITH clause of a wrapper with the enclosing one."""
        return False


class Pipe(Expression):
    arg_types = {"this": True, "expressions": True, "with_": False}  # noqa: RUF012


def get_identifier_name(identifier: exp.Expr) -> Name:
    return Name(identifier.name, TextSpan(identifier.meta.get("start", 0), identifier.meta.get("end", -1) + 1))


def list_sort_keys(clause: exp.Expr | None) -> list[SyntaxNode]:
    """Return the expressions of an ORDER BY, SORT BY, CLUSTER BY or DISTRIBUTE BY clause."""
    if clause is None:
        return []
    return [item.this if isinstance(item, exp.Ordered) else item for item in clause.expressions]

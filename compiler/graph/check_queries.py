"""Finds SQL that parses but cannot define a dataset."""

import re
from collections.abc import Iterator

from ...ir.codes import Code
from ...ir.diagnostics import Diagnostic, warning
from ...ir.graph import Graph
from ...ir.queries import SQL_KEYS
from ..analysis.sql import SqlReader
from .sql_diagnostics import get_substring_reference

_SOURCE_VARIABLE = re.compile(r"\b(?:FROM|JOIN|STREAM)[\s(]+(\$source)\b", re.IGNORECASE)


def check_queries(graph: Graph, reader: SqlReader) -> Iterator[Diagnostic]:
    for node in graph.action_nodes:
        sql = node.sql
        if not sql:
            continue
        keys = SQL_KEYS[type(node.action)]
        match = _SOURCE_VARIABLE.search(sql) if "$source" in sql else None
        description = reader.read(sql).non_query_description
        if match:
            location = get_substring_reference(node.get_reference(*keys), sql, *match.span(1))
            yield warning(Code.MALFORMED_TOKEN, "`$source` is not substituted", location, "Write the name of the view.")
        elif description:
            message = f"`{keys[-1]}` must be one query; got {description}"
            help = "Give each action one query, such as a `SELECT`."
            yield warning(Code.SQL_NOT_A_QUERY, message, node.get_reference(*keys), help)
        elif graph.datasets[node.writes].kind == "materialized_view":
            for read in node.reads:
                if read.dataset == node.writes and read.via == "sql":
                    kind = graph.datasets[node.writes].reported_kind.replace("_", " ")
                    message = f"The {kind} `{read.name}` reads itself"
                    help = "Lakeflow rejects the cycle. Read the view's source table instead."
                    yield warning(Code.DEPENDENCY_CYCLE, message, node.get_read_location(read), help)

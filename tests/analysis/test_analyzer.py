import random
import subprocess
import sys

import pytest
from lhpc.compiler.analysis.types import parsing
from lhpc.compiler.analysis.types.analyzer import analyze_expression, analyze_query
from lhpc.compiler.analysis.types.parsing import parse_text
from lhpc.compiler.analysis.types.results import Passthrough, SourceColumn
from lhpc.ir.data_types import BIGINT, DOUBLE, INT, STRING, DecimalType, format_type
from sql_fixtures import CASE_DIRECTORY, SCHEMAS, analyze_text, lookup_schema, read_queries


def get_text(text, span):
    return text[span.start : span.end]


def format_analysis(query):
    analysis = analyze_text(query)
    lines = [query]
    for error in analysis.errors:
        notes = "" if error.is_proven else " (not proven)"
        if error.suggestion:
            notes += f" (suggestion: {error.suggestion})"
        lines.append(f"  {error.kind} at {get_text(query, error.span)!r}: {error.message}{notes}")
    if not analysis.errors:
        columns = [
            f"{column.name} {format_type(column.data_type) if column.data_type else '?'}" for column in analysis.columns
        ]
        lines.append("  " + ", ".join(columns if analysis.is_complete else [*columns, "..."]))
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize(("name", "has_errors"), [("valid", False), ("databricks", False), ("invalid", True)])
def test_cases_have_the_expected_types_and_errors(golden, name, has_errors):
    queries = read_queries(f"{name}.sql")
    assert [query for query in queries if bool(analyze_text(query).errors) != has_errors] == []
    golden(CASE_DIRECTORY / f"{name}.expected.txt", "\n".join(map(format_analysis, queries)))


def test_damaged_query_gives_a_result_not_an_exception():
    generator = random.Random(0)
    queries = read_queries("valid.sql") + read_queries("databricks.sql")
    for _ in range(300):
        words = generator.choice(queries).replace("(", " ( ").replace(")", " ) ").replace(",", " , ").split()
        words[generator.randrange(len(words))] = generator.choice(["", generator.choice(words)])
        text = " ".join(words)
        assert all(0 <= error.span.start <= error.span.end <= len(text) for error in analyze_text(text).errors)


def test_ansi_mode_changes_coercion():
    query = "SELECT coalesce(cust, sku) AS c FROM sales"
    assert analyze_text(query).columns[0].data_type == BIGINT
    assert analyze_text(query, ansi=False).columns[0].data_type == STRING


def test_declared_function_has_its_declared_type():
    analysis = analyze_text("SELECT Risk(id) AS r FROM sales", functions={"risk": DOUBLE})
    assert analysis.columns[0].data_type == DOUBLE
    assert analysis.errors == ()
    assert analysis.is_fully_checked


def format_sources(sources):
    return " ".join(sorted(f"{source.relation}.{source.column}" for source in sources))


def test_lineage_separates_direct_and_indirect_sources():
    name, revenue, position = analyze_text(
        "WITH paid AS (SELECT cust, qty * price AS amount, sold_on FROM sales WHERE paid) "
        "SELECT name, amount AS revenue, rank() OVER (ORDER BY sold_on) AS position FROM paid JOIN people USING (cust)"
    ).columns
    assert format_sources(name.direct_sources) == "people.name"
    assert format_sources(revenue.direct_sources) == "sales.price sales.qty"
    assert format_sources(revenue.indirect_sources) == "people.cust sales.cust sales.paid"
    assert format_sources(position.direct_sources) == ""
    assert format_sources(position.indirect_sources) == "people.cust sales.cust sales.paid sales.sold_on"


def test_union_merges_direct_sources_and_except_does_not():
    query = "SELECT id FROM sales UNION SELECT cust FROM people EXCEPT SELECT id FROM events"
    (column,) = analyze_text(query).columns
    assert format_sources(column.direct_sources) == "people.cust sales.id"
    assert format_sources(column.indirect_sources) == "events.id"


def test_unknown_columns_pass_through_a_wildcard():
    analysis = analyze_text("SELECT * EXCEPT (secret), upper(name) AS label FROM partial")
    assert [column.name for column in analysis.columns] == ["id", "label"]
    assert not analysis.is_complete
    assert analysis.passthroughs == (Passthrough("partial", frozenset({"secret"})),)
    assert format_sources(analysis.columns[1].direct_sources) == "partial.name"
    assert [(gap.kind, gap.subject) for gap in analysis.gaps] == [("unknown_columns", "partial")]


def test_ungrouped_column_is_proven_without_a_schema():
    (error,) = analyze_query("SELECT region, sum(amount) FROM orders").errors
    assert (error.kind, error.is_proven) == ("ungrouped_column", True)


def test_references_give_the_input_column_or_the_alias():
    query = "WITH a AS (SELECT s.Cust, price AS amount FROM sales s) SELECT cust, amount FROM a ORDER BY cust"
    analysis = analyze_text(query)
    renamed = [reference for reference in analysis.references if reference.origin == SourceColumn("sales", "cust")]
    assert [get_text(query, reference.span) for reference in renamed] == ["Cust", "cust", "cust"]
    (amount,) = [reference for reference in analysis.references if reference.name == "amount"]
    assert (amount.data_type, amount.origin) == (DecimalType(10, 2), None)
    assert amount.definition.start == query.index("amount")
    outer_scope = analysis.scopes[-1]
    assert get_text(query, outer_scope.span).startswith("SELECT cust, amount")
    assert [(label, [column.name for column in columns]) for label, columns in outer_scope.relations] == [
        ("a", ["Cust", "amount"])
    ]


def test_facts_know_whether_their_input_streams():
    analysis = analyze_text(
        "WITH latest AS (SELECT cust, row_number() OVER (ORDER BY born) AS n FROM people VERSION AS OF 1 LIMIT 9) "
        "SELECT s.cust, count(*) FROM STREAM(sales) WATERMARK sold_at DELAY OF INTERVAL 1 HOUR s "
        "LEFT JOIN latest ON s.cust = latest.cust WHERE rand() < 0.5 GROUP BY s.cust"
    )
    facts = [fact for fact in analysis.facts if fact.kind != "function"]
    assert [(fact.kind, fact.detail, fact.is_streaming, fact.has_watermark) for fact in facts] == [
        ("unpartitioned_window", "row_number", False, False),
        ("window_function", "row_number", False, False),
        ("time_travel", "people", False, False),
        ("limit", "", False, False),
        ("watermark", "sold_at", True, True),
        ("join", "left", True, True),
        ("nondeterministic_function", "rand", True, True),
        ("filter", "where", True, True),
        ("aggregation", "", True, True),
    ]
    assert facts[5].streaming_sides == (True, False)
    assert [(table.name, table.is_stream) for table in analysis.tables] == [("people", False), ("sales", True)]


@pytest.mark.parametrize(
    ("text", "subject", "tables"),
    [
        ("INSERT INTO a.b WITH c AS (SELECT * FROM `d`) SELECT * FROM c", "a statement that writes", "!a.b `d`"),
        ("MERGE INTO a USING b ON a.k = b.k WHEN MATCHED THEN UPDATE SET v = b.v", "a statement that writes", "!a b"),
        ("DELETE FROM a WHERE k IN (SELECT k FROM b)", "a statement that writes", "!a b"),
        ("CREATE TABLE a (k INT DEFAULT 1) AS SELECT * FROM b", "a statement that writes", "!a b"),
        ("SELECT * FROM a; SELECT * FROM b", "several statements", "a b"),
        ("-- empty", "no statement", ""),
    ],
)
def test_text_that_is_not_a_query_still_lists_its_tables(text, subject, tables):
    analysis = analyze_query(text)
    assert [(gap.kind, gap.subject) for gap in analysis.gaps] == [("not_a_query", subject)]
    assert " ".join("!" * table.is_written + get_text(text, table.span) for table in analysis.tables) == tables


def test_expression_resolves_against_one_relation():
    assert analyze_expression("cust + 1 AS next", SCHEMAS["sales"]).columns[0].data_type == INT
    rule = analyze_expression("cust IN (SELECT cust FROM people)", SCHEMAS["sales"], lookup_schema, is_condition=True)
    assert (rule.errors, [table.name for table in rule.tables]) == ((), ["people"])
    (error,) = analyze_expression("qty + 1", SCHEMAS["sales"], is_condition=True).errors
    assert (error.kind, error.span) == ("not_boolean", (0, 7))


def test_one_parse_serves_analyses_with_different_schemas():
    query = "SELECT cust + 1 AS c FROM source"
    first = analyze_query(query, lambda _: SCHEMAS["sales"])
    parsed = parse_text(query)
    assert analyze_query(query, lambda _: SCHEMAS["events"]).errors[0].kind == "unknown_column"
    assert analyze_query(query, lambda _: SCHEMAS["sales"]) == first
    assert parse_text(query) is parsed


def test_parse_cache_is_limited_by_text_length(monkeypatch):
    monkeypatch.setattr(parsing, "_MAX_CACHED_TEXT_LENGTH", 1000)
    parsing.PARSE_CACHE.clear_entries()
    parsed = parse_text("SELECT 0")
    for number in range(50):
        parse_text(f"SELECT {number}")
    assert parse_text("SELECT 0") is parsed
    for number in range(150):
        parse_text(f"SELECT {number}")
    assert parse_text("SELECT 0") is not parsed


def test_result_types_do_not_import_sqlglot():
    program = "import sys, lhpc.compiler.analysis.types.results; sys.exit('sqlglot' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0

"""A shared result equals the result of analyzing the request itself."""

import gc
import os
import random
import re

import pytest
from lhpc.compiler.analysis.sharing.shared_results import remove_lineage
from lhpc.compiler.analysis.sharing.tasks import encode_request
from lhpc.compiler.analysis.sql import SqlReader
from lhpc.compiler.analysis.sql_tasks import AnalysisRequest, analyze_request, summarize_text
from lhpc.compiler.analysis.types.analyzer import analyze_query
from lhpc.compiler.analysis.types.parsing import PARSE_CACHE
from lhpc.compiler.analysis.types.results import InputColumn, RelationSchema, TextDependencies
from msgspec.structs import replace
from query_generator import QueryGenerator
from sql_fixtures import SCHEMAS, analyze_text, create_schema, read_queries

SEED_COUNT = int(os.environ.get("LHPC_SHARING_SEEDS", "40"))
LEXEME = re.compile(r"'[^'\n]*'|\w+(?:\.\d+)?")
# These can collide with a keyword, a function, a struct field, a generated name or another name of the query.
NAMES = ["city", "sku", "n", "col", "c0", "key", "id", "x", "a", "cust", "upper", "days", "anti", "start", "user"]
STRINGS = [
    "'a'",
    "'b'",
    "''",
    "'city'",
    "'a INT'",
    "'1 day'",
    "'2 months'",
    "'sales'",
    r"'\u0061'",
    "'it''s'",
    "'${x}'",
]
NUMBERS = ["0", "1", "2", "3", "12", "345", "2147483648", "1.5", "2.5", "0.25", "10.25", "1e3", "5L"]


class CountingReader(SqlReader):
    summary_count = 0
    analysis_count = 0

    def compute_summaries(self, texts):
        self.summary_count += len(texts)
        return super().compute_summaries(texts)

    def compute_analyses(self, encoded_requests):
        self.analysis_count += len(encoded_requests)
        return super().compute_analyses(encoded_requests)


def create_request(text):
    schemas = {name: schema for name, schema in SCHEMAS.items() if name in text}
    return AnalysisRequest(text, schemas)


def rename_word(request, old_name, new_name):
    """Rename `old_name` outside string literals, and in the table and column names of the schemas."""

    def rename_word(word):
        return new_name if word == old_name else word

    schemas = {}
    for table, schema in request.schemas.items():
        columns = tuple(InputColumn(rename_word(column.name), column.data_type) for column in schema.columns)
        schemas[rename_word(table).lower()] = RelationSchema(columns, schema.is_complete, rename_word(schema.key))
    return replace(request, text=LEXEME.sub(lambda match: rename_word(match[0]), request.text), schemas=schemas)


def mutate_request(request, generator):
    lexemes = list(LEXEME.finditer(request.text))
    literals = [match for match in lexemes if not match[0].isidentifier()]
    if literals and generator.random() < 0.4:
        match = generator.choice(literals)
        literal = generator.choice(STRINGS if match[0].startswith("'") else NUMBERS)
        return replace(request, text=request.text[: match.start()] + literal + request.text[match.end() :])
    words = [match[0] for match in lexemes if match[0].isidentifier() and not match[0].isupper()]
    words += [generator.choice(schema.columns).name for schema in request.schemas.values()]
    word = generator.choice(words or ["none"])
    fresh_name = f"name_{generator.randrange(1000)}"
    new_name = generator.choice([fresh_name, fresh_name, word.title(), generator.choice(words + NAMES)])
    return rename_word(request, word, new_name)


def assert_sharing_is_exact(requests):
    reader = CountingReader()
    reader.read_all(request.text for request in requests)
    for request, analysis in zip(requests, reader.analyze_all(requests), strict=True):
        expected = replace(analyze_request(request), text_dependencies=TextDependencies())
        assert analysis == expected, request.text
        query = reader.read(request.text)
        summary = summarize_text(request.text)
        tables = [((table.start, table.end), table.is_streaming) for table in query.table_names]
        assert tables == [(table.span, table.is_stream) for table in summary.tables], request.text
        assert (query.is_streaming, query.syntax_error) == (summary.is_streaming, summary.syntax_error), request.text
    full_analyses = reader.analyze_all(requests)
    assert reader.analyze_all(requests, trace_lineage=False) == list(map(remove_lineage, full_analyses))
    return reader


def test_mutated_queries_have_their_own_results():
    written_queries = read_queries("valid.sql") + read_queries("databricks.sql") + read_queries("invalid.sql")
    request_count = 0
    analysis_count = 0
    for seed in range(SEED_COUNT):
        generator = random.Random(seed)
        text = QueryGenerator(seed).generate_query() if seed % 3 == 0 else generator.choice(written_queries)
        requests = [replace(create_request(text), ansi=seed % 4 > 0)]
        for _ in range(5):
            requests.append(mutate_request(generator.choice(requests), generator))
        generator.shuffle(requests)
        request_count += len(set(map(encode_request, requests)))
        analysis_count += assert_sharing_is_exact(requests).analysis_count
    assert analysis_count < 0.9 * request_count


@pytest.mark.parametrize(
    ("template", "variants"),
    [
        ("SELECT round(price, {}) AS r FROM sales", ["1", "2", "0"]),
        ("SELECT price * {} AS r FROM sales", ["1", "7", "1000", "1.5", "0.5", "00.50"]),
        ("SELECT sku, count(*) AS n FROM sales GROUP BY {}", ["1", "2", "3"]),
        ("SELECT substr(sku, {}) AS s FROM sales GROUP BY substr(sku, 1)", ["1", "2"]),
        ("SELECT substr(sku, 1) AS s FROM sales GROUP BY substr(sku, {})", ["1", "2"]),
        ("SELECT {} AS n", [".5", ".55", ". 5", ". 55"]),
        ("SELECT INTERVAL '1 2' DAY TO {} AS i", ["hours", "minutes"]),
        ("SELECT interval - {} AS i FROM unknown_table", ["'1'", "'1 day'"]),
        ("SELECT * FROM people PIVOT (max(score) FOR name IN ({}))", ["'a'", "'b'", "'a' AS one", "'a' AS two"]),
        ("SELECT * FROM people PIVOT (max(score) {}, min(score) m FOR name IN ('a'))", ["first_1", "second_1"]),
        ("SELECT {} FROM sales", ["'a'", "'b'", "qty + 1", "qty + 2", "qty /* a */ + 1", "qty /* b */ + 1"]),
        ("SELECT {}(sku) AS s FROM sales", ["sha1", "crc32", "missing_1", "missing_2"]),
        ("SELECT CAST(qty AS DECIMAL({})) AS d FROM sales", ["5, 1", "6, 2", "1, 2"]),
        ("SELECT INTERVAL {} AS i", ["'1 day'", "'1 year'", "'1'", "1 days", "1 years", "1 other"]),
        ("SELECT addr.{} AS a FROM events", ["city", "zip", "street"]),
        ("SELECT coalesce(addr, struct('a' AS {}, 1 AS zip)) AS a FROM events", ["town", "city", "street"]),
        ("SELECT struct(id AS {}) AS s FROM events", ["first_name", "second_name"]),
        ("SELECT named_struct({}, 1).ab AS s", ["'ab'", "'cd'"]),
        (r"SELECT {0} FROM (SELECT 'a\u0062', 1 AS {0})", ["cd", "ab"]),
        ("SELECT {0} FROM (SELECT 'a' 'b', 1 AS {0})", ["cd", "ab"]),
        ("SELECT {0} FROM (SELECT explode(nums), 1 AS {0} FROM events)", ["other", "col"]),
        ("SELECT {0} FROM (SELECT *, 1 AS {0} FROM VALUES (1))", ["other", "col1"]),
        ("SELECT {} FROM unknown_table", ["other", "current_user", "_metadata"]),
        ("SELECT Qty AS a, {} FROM sales", ["qty", "QTY", "`qty`", "`sku`", "sku"]),
        ("SELECT * FROM sales {} JOIN people USING (cust)", ["other", "anti"]),
        ("SELECT * FROM IDENTIFIER({})", ["'sales'", "'people'"]),
        ("SELECT * FROM table_changes({}, 1)", ["'sales'", "'people'"]),
        ("SELECT * FROM sales WITH (readChangeFeed = {})", ["'true'", "'false'"]),
        ("SELECT payload:{} FROM events", ["first_key", "second_key", "['a']", "['b']"]),
        ("SELECT {} FROM sales PIVOT (sum(qty) s, max(qty) m FOR sku IN ('a'))", ["a_s", "b_s"]),
        ("WITH {} AS (SELECT 1 AS one) SELECT * FROM source_1", ["source_1", "SOURCE_1", "source_2"]),
        (r"SELECT r'\' AS a, {} -- ' FROM sales", ["1", "22"]),
        ("SELECT /* /* */ ' */ {} -- '", ["1", "22"]),
        ("SELECT * FROM STREAM({0}) VERSION AS OF 1 WATERMARK {0}_at DELAY OF INTERVAL 1 DAY", ["first_1", "second_1"]),
    ],
)
def test_result_follows_what_the_analysis_reads(template, variants):
    texts = [template.format(variant) for variant in variants]
    for ordered_texts in (texts, texts[::-1]):
        assert_sharing_is_exact([AnalysisRequest(text, SCHEMAS) for text in ordered_texts])


def test_queries_that_differ_in_unread_parts_share_one_analysis():
    template = """-- Tenant {0}
        WITH {0}_rows AS (SELECT *, round({0}_price, 1) AS `{0}_rounded` FROM STREAM(main.{0}.orders))
        SELECT {0}_rounded, '{0}' AS tenant, max({0}_price) * {1} AS {0}_total, main.lib.score(qty) AS score
        FROM {0}_rows WHERE qty > {1}{1} AND sku <> '{0}' GROUP BY 1, qty"""
    requests = []
    for number, tenant in enumerate(["north", "south_east", "Tenant3"], 1):
        schema = create_schema(f"{tenant}_price decimal(10,2), qty int, sku string, {tenant}_note string")
        requests.append(AnalysisRequest(template.format(tenant, number), {f"main.{tenant.lower()}.orders": schema}))
    reader = assert_sharing_is_exact(requests[:2])
    assert (reader.summary_count, reader.analysis_count) == (1, 1)
    assert assert_sharing_is_exact(requests).analyze_request(requests[2]).columns[2].name == "Tenant3_total"


def test_summary_has_the_tables_that_the_resolver_reads():
    queries = read_queries("valid.sql") + read_queries("databricks.sql")
    queries += [
        "WITH t AS (SELECT * FROM t), u AS (SELECT * FROM t, v), v AS (TABLE u) SELECT * FROM v UNION TABLE u",
        "WITH RECURSIVE t AS (SELECT 1 UNION ALL SELECT * FROM t) FROM t |> JOIN t",
        "SELECT * FROM (WITH t AS (SELECT 1) SELECT * FROM t), t",
        "(WITH t AS (SELECT 1) SELECT * FROM t) UNION SELECT * FROM t",
        "SELECT * FROM STREAM read_files('/in')",
        "WITH unused AS (SELECT * FROM STREAM read_files('/in')) SELECT 1",
    ]
    for text in queries:
        summary = summarize_text(text)
        analysis = analyze_query(text)
        assert (summary.tables, summary.is_streaming) == (analysis.tables, analysis.is_streaming), text


def test_analysis_leaves_no_reference_cycles():
    queries = [text for text in read_queries("valid.sql") + read_queries("databricks.sql") if "|>" not in text]
    analyze_text(queries[0])
    gc.collect(0)
    gc.disable()
    try:
        for text in queries:
            analyze_text(text)
        PARSE_CACHE.clear_entries()
        assert gc.collect(0) == 0
    finally:
        gc.enable()

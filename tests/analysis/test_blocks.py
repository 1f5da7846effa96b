"""The result that is composed from the blocks of a query equals the result of analyzing the query as a whole."""

import os
import random
import re

import pytest
from lhpc.compiler.analysis.sharing import tasks
from lhpc.compiler.analysis.sharing.blocks import split_blocks
from lhpc.compiler.analysis.sql_tasks import AnalysisRequest, analyze_request, summarize_text
from lhpc.compiler.analysis.types.results import InputColumn, RelationSchema
from msgspec.structs import astuple, replace
from query_generator import TABLES
from sql_fixtures import SCHEMAS, read_queries

SEED_COUNT = int(os.environ.get("LHPC_SHARING_SEEDS", "40"))
BLOCK_SCHEMAS = SCHEMAS | {"untyped": RelationSchema((InputColumn("id"), InputColumn("cust")), key="input_0")}
SOURCES = [
    "SELECT id, cust FROM sales WHERE paid",
    "SELECT id, cust, price * {number} AS amount FROM STREAM(sales) WATERMARK sold_at DELAY OF INTERVAL 1 DAY",
    "SELECT id, rank() OVER (PARTITION BY sku ORDER BY qty) AS cust FROM sales",
    "SELECT * FROM partial",
    "SELECT * FROM untyped",
    "SELECT * EXCEPT (other) FROM main.raw.table_{number}",
    "SELECT id, _metadata AS cust FROM sales",
    "SELECT id, array(_metadata) AS cust FROM sales",
    "SELECT * FROM STREAM read_files('/in/{number}')",
]
STEPS = [
    "SELECT * FROM {left}",
    "SELECT * FROM STREAM({left}) -- )\n",
    "SELECT * FROM {left} VERSION AS OF {number}",
    "SELECT *, '({number}' AS label_{number} FROM {left} WHERE id > {number}",
    "SELECT * EXCEPT (cust), id + {number} AS cust FROM {left}",
    "SELECT ID, cust AS Cust FROM {left} ORDER BY id LIMIT {number}",
    "SELECT id, max(cust) AS cust FROM {left} GROUP BY id HAVING cust > 0",
    "SELECT id + 1 AS id, id AS cust FROM {left} ORDER BY id LIMIT 1",
    "SELECT id, lag(id) OVER (ORDER BY cust) AS cust FROM {left}",
    "SELECT l.id, r.cust FROM {left} l JOIN {right} r ON l.cust = r.id",
    "SELECT * FROM {left} FULL JOIN {right} USING (id, cust)",
    "SELECT * FROM {left} l SEMI JOIN {right} r ON l.id = r.id",
    "SELECT id, cust FROM {left} UNION ALL SELECT cust, id FROM {right}",
    "SELECT id, cust FROM {left} EXCEPT SELECT id, cust FROM {right}",
    "SELECT id, (SELECT max(r.cust) FROM {right} r WHERE r.id = l.id) AS cust FROM {left} l",
    "SELECT * FROM {left} WHERE EXISTS (SELECT cust FROM {right})",
    "SELECT id, id, cust FROM {left}",
    "SELECT id, cust, rand() FROM {left}",
    "SELECT id, ${{column}} AS cust FROM {left}",
    "SELECT id, CAST(cust AS STRING) COLLATE UTF8_LCASE AS cust FROM {left}",
    "WITH {left} AS (SELECT * FROM {right}) SELECT * FROM {left}",
    "FROM {left} |> EXTEND struct(id, {number}) AS pair_{number} |> WHERE cust IS NOT NULL",
]


def generate_chain(generator):
    names = []
    definitions = []
    for index in range(generator.randint(3, 6)):
        template = generator.choice(SOURCES if index < 2 else STEPS)
        left = names[-1] if names else ""
        body = template.format(left=left, right=generator.choice(names or [""]), number=generator.randint(1, 120))
        names.append(generator.choice([f"step_{index}", f"Part{index}"]))
        definitions.append(f"{names[-1]} AS ({body})")
    return f"WITH {', '.join(definitions[:-1])} {body}"


def compare_with_whole_query(text):
    """Return whether the analysis was composed from blocks."""
    blocks = split_blocks(text)
    if not blocks:
        return False
    summary = tasks.summarize_blocks(blocks)
    if summary:
        assert summary == summarize_text(text), text
    request = AnalysisRequest(text, BLOCK_SCHEMAS)
    analysis = tasks.analyze_blocks(request, blocks)
    if analysis:
        expected = analyze_request(request)
        assert replace(analysis, text_dependencies=expected.text_dependencies) == expected, text
        assert list(map(set, astuple(analysis.text_dependencies))) == list(
            map(set, astuple(expected.text_dependencies))
        )
    return analysis is not None


def test_generated_chains_have_the_results_of_the_whole_query():
    texts = [generate_chain(random.Random(seed)) for seed in range(SEED_COUNT * 2)]
    assert sum(map(compare_with_whole_query, texts)) > len(texts) / 3


def test_written_queries_read_ctes_as_the_whole_query_does():
    ctes = ", ".join(f"{table}_rows AS (SELECT * FROM {table} WHERE true)" for table in TABLES)
    texts = []
    for query in random.Random(0).sample(
        read_queries("valid.sql") + read_queries("databricks.sql"), min(SEED_COUNT, 100)
    ):
        renamed = re.sub(rf"\b({'|'.join(TABLES)})\b", r"\1_rows", query)
        texts.append(f"WITH {ctes}, result AS ({renamed}) SELECT * FROM result")
    assert sum(map(compare_with_whole_query, texts)) > len(texts) / 2


@pytest.mark.parametrize(
    "text",
    [
        "WITH RECURSIVE a AS (SELECT 1 AS n) SELECT * FROM a",
        "WITH a(n) AS (SELECT 1) SELECT * FROM a",
        "WITH a AS (SELECT 1), A AS (SELECT 2) SELECT * FROM a",
        "WITH a AS (SELECT 1) WITH b AS (SELECT 2) SELECT * FROM a",
        "WITH a AS (SELECT 1) INSERT INTO t SELECT * FROM a",
        "WITH a AS (SELECT 1 /* /* */ ) */ ) SELECT * FROM a",
        r"WITH a AS (SELECT r'\', ')') SELECT * FROM a",
        "WITH a AS (SELECT (1) SELECT * FROM a",
    ],
)
def test_unusual_with_clause_is_not_split(text):
    assert split_blocks(text) == []


def test_ctes_of_the_same_shape_share_one_analysis(monkeypatch):
    requests = []
    monkeypatch.setattr(tasks, "analyze_request", lambda request: requests.append(request) or analyze_request(request))
    steps = [f"s{index + 1} AS (SELECT qty - {index} AS qty FROM s{index} WHERE {index} < qty)" for index in range(30)]
    text = f"WITH s0 AS (SELECT cust AS qty FROM sales), {', '.join(steps)} SELECT * FROM s30"
    analysis = tasks.run_analysis_task(tasks.encode_request(AnalysisRequest(text, SCHEMAS)))
    assert analysis.columns[0].direct_sources == {("sales", "cust")}
    assert 1 <= len(requests) <= 3

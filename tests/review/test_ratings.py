"""The highest risk of single edits. `safe` needs a proof, so each opaque construct has a safe and an unsafe case."""

import pytest
from lhpc.cli.formatters.review.markdown import RISK_ICONS
from lhpc.cli.formatters.review.terminal import RISK_COLORS
from lhpc.compiler import Options, compile_project
from lhpc.compiler.review import RISKS
from lhpc.compiler.review.analysis.project_version import ProjectVersion
from lhpc.compiler.review.analysis.query_cache import QueryCache
from lhpc.compiler.review.rating.generated_files import find_unexplained_files
from lhpc.compiler.review.rating.programs import compare_programs

FILES = "type: cloudfiles, format: json, path: /in/orders"
TABLE = "type: streaming_table, catalog: main, schema: bronze, table: orders"
SINK = "type: sink, sink_name: out"
SUPPORT_FILES = {
    "lhp.yaml": "name: shop",
    "substitutions/prod.yaml": "prod: {catalog: main}",
    "step.py": "def apply(df, spark, parameters):\n    return df\n",
    "columns.yaml": "columns: [{name: debit, type: INT}, {name: credit, type: INT}]",
}


def create_load(source=FILES, name="raw", read_mode="stream"):
    return f"{{name: load_{name}, type: load, readMode: {read_mode}, target: v_{name}, source: {{{source}}}}}"


def create_query(sql):
    return f'{{name: query, type: transform, transform_type: sql, source: v_raw, target: v_sql, sql: "{sql}"}}'


def create_write(source, target=TABLE, name="orders"):
    return f"{{name: write_{name}, type: write, source: {source}, write_target: {{{target}}}}}"


def create_stream(projections, target=TABLE):
    return [create_load(), create_query(f"SELECT {projections} FROM STREAM(v_raw) s"), create_write("v_sql", target)]


def create_second_flow(first_source, second_source):
    second_write = create_write("v_more", f"{TABLE}, create_table: false", "more")
    return [create_load(first_source), create_write("v_raw"), create_load(second_source, "more"), second_write]


PYTHON = [
    *create_stream("id, CAST(amount AS INT) AS amount")[:2],
    "{name: step, type: transform, transform_type: python, source: v_sql, readMode: stream, module_path: step.py, "
    "function_name: apply, target: v_python}",
    create_write("v_python"),
]
PROJECTIONS = create_stream("id, upper(city) AS city, from_json(body, 'x INT, y INT') AS payload, f(a, 1) AS value")
STRUCT = [
    create_load(),
    create_query("SELECT p.* FROM (SELECT from_json(body, 'x INT, y INT') AS p FROM STREAM(v_raw))"),
    create_write("v_sql"),
]
STAR = create_stream("*")
CDC_CONFIG = "cdc_config: {keys: [id], sequence_by: seq, apply_as_deletes: op = 1}"
CDC = create_stream("md5(code) AS id, seq, op, upper(city) AS city", f"{TABLE}, mode: cdc, {CDC_CONFIG}")
SNAPSHOT = [
    create_load("type: delta, catalog: erp, schema: main, table: customers", read_mode="batch"),
    create_query("SELECT id, city FROM v_raw"),
    f"{{name: write, type: write, write_target: {{{TABLE}, mode: snapshot_cdc, "
    "snapshot_cdc_config: {source: v_sql, keys: [id]}}}",
]
HANDLER = create_stream("id", f"{SINK}, sink_type: foreachbatch, batch_handler: \"df.write.mode('append').save('/a')\"")
DELTA_SINK = create_stream("CAST(id AS INT) AS id", f"{SINK}, sink_type: delta, options: {{tableName: a.b.c}}")
PROTECTION = 'row_filter: ROW FILTER f ON (id), table_schema: "id INT, s STRUCT<a: INT, b: INT> MASK m, t STRING"'
PROTECTED = create_stream("id, s, t", f"{TABLE}, {PROTECTION}")
PROTECTED_VIEW = [
    create_load("type: delta, catalog: a, schema: b, table: c", read_mode="batch"),
    create_write("v_raw", f"{TABLE.replace('streaming_table', 'materialized_view')}, {PROTECTION}"),
]
CSV = [create_load("type: cloudfiles, format: csv, path: /in, schema: columns.yaml"), create_write("v_raw")]
CSV_QUERY = [CSV[0], create_query("SELECT * FROM STREAM(v_raw) WHERE debit > 0"), create_write("v_sql")]
UNION = create_stream("f(a) AS a FROM STREAM(v_raw) UNION ALL SELECT g(b)")
VIEW_QUERY = [
    PROTECTED_VIEW[0],
    create_query("SELECT * FROM v_raw"),
    create_write("v_sql", TABLE.replace("streaming_table", "materialized_view")),
]
WINDOWED = [
    create_load(),
    create_query(
        "SELECT CAST(id AS INT) AS id, count(*) AS total FROM STREAM(v_raw) "
        "WATERMARK ts DELAY OF INTERVAL 1 HOUR GROUP BY 1, window(ts, '1 day')"
    ),
    create_write("v_sql"),
]
WIDENING = "table_properties: {delta.enableTypeWidening: true}"
WIDENABLE = create_stream("CAST(id AS INT) AS id", f"{TABLE}, {WIDENING}")
DEDUPLICATING_READER = [
    create_load("type: sql, sql: SELECT DISTINCT id FROM STREAM(main.bronze.orders)", "stored"),
    create_write("v_stored", f"{TABLE}_distinct, {WIDENING}", "distinct"),
]
DELTA = [create_load("type: delta, catalog: a, schema: b, table: c"), create_write("v_raw")]
KEYED_DOWNSTREAM = [
    *create_stream("md5(code) AS id, seq, op"),
    create_load("type: delta, catalog: main, schema: bronze, table: orders", "stored"),
    create_write("v_stored", f"{TABLE}_current, mode: cdc, {CDC_CONFIG}", "current"),
]

CASES = {
    "retype_behind_python": (PYTHON, "AS INT", "AS STRING", "refresh"),
    "filter_behind_python": (PYTHON, "(v_raw) s", "(v_raw) s WHERE id > 0", "safe"),
    "python_code": (PYTHON, "return df", "return df.drop('id')", "unknown"),
    "json_schema": (PROJECTIONS, "y INT", "y STRING", "refresh"),
    "unknown_function_argument": (PROJECTIONS, "f(a, 1)", "f(a, 2)", "unknown"),
    "same_known_type": (PROJECTIONS, "upper(", "lower(", "safe"),
    "qualified_reference": (PROJECTIONS, "f(a,", "f(s.a,", "safe"),
    "other_input_column": (PROJECTIONS, "SELECT id", "SELECT code AS id", "unknown"),
    "stream_removed": (PROJECTIONS, "STREAM(v_raw)", "v_raw", "refresh"),
    "struct_field_dropped": (STRUCT, ", y INT", "", "refresh"),
    "struct_field_added": (STRUCT, "y INT", "y INT, z INT", "safe"),
    "column_beside_star": (STAR, "SELECT *", "SELECT *, f(a) AS b", "safe"),
    "column_excluded": (STAR, "SELECT *", "SELECT * EXCEPT (a)", "refresh"),
    "column_replaced": (STAR, "SELECT *", "SELECT * EXCEPT (a), f(a) AS a", "unknown"),
    "wildcard_argument": (create_stream("f(*) AS a"), FILES, f"{FILES}, schema: columns.yaml", "unknown"),
    "second_union_operand": (UNION, "g(b)", "g(c)", "unknown"),
    "filter_in_union_operand": (UNION, "(v_raw) s", "(v_raw) s WHERE b > 0", "safe"),
    "lambda_body": (create_stream("transform(a, x -> x + b) AS a"), "x + b", "x + c", "unknown"),
    "generator_aliases": (create_stream("explode(m) AS (k, v)"), "(k, v)", "(v, k)", "unknown"),
    "column_beside_python": (PYTHON, "SELECT id,", "SELECT id, city,", "safe"),
    "nested_field_added": (PROJECTIONS, "y INT", "y INT, z INT", "safe"),
    "invalid_reference": (CSV_QUERY, "debit > 0", "debt > 0", "unknown"),
    "invalid_syntax": (VIEW_QUERY, "FROM", "FROM FROM (", "unknown"),
    "watermark_delay": (WINDOWED, "1 HOUR", "2 HOURS", "safe"),
    "window_function": (VIEW_QUERY, "SELECT *", "SELECT *, rank() OVER (ORDER BY id) AS position", "safe"),
    "window_duration": (WINDOWED, "1 day", "2 days", "refresh"),
    "widened_column": (WIDENABLE, "AS INT", "AS BIGINT", "safe"),
    "widened_column_of_stateful_reader": ([*WIDENABLE, *DEDUPLICATING_READER], "AS INT", "AS BIGINT", "refresh"),
    "query_ignore_changes": (STAR, "STREAM(v_raw) s", "STREAM(v_raw) WITH (ignoreChanges = 'true') s", "duplicates"),
    "cdc_key_expression": (CDC, "md5(code)", "md5(region)", "duplicates"),
    "cdc_delete_condition": (CDC, "op = 1", "op = 2", "destroys"),
    "cdc_other_column": (CDC, "upper(", "lower(", "safe"),
    "cdc_key_in_upstream_table": (KEYED_DOWNSTREAM, "md5(code)", "md5(region)", "duplicates"),
    "cdc_filter_in_upstream_table": (KEYED_DOWNSTREAM, "(v_raw) s", "(v_raw) s WHERE seq > 0", "safe"),
    "snapshot_filter": (SNAPSHOT, "FROM v_raw", "FROM v_raw WHERE id > 7", "destroys"),
    "snapshot_source": (SNAPSHOT, "customers", "suppliers", "destroys"),
    "snapshot_projection": (SNAPSHOT, "id, city", "id, city, zip", "unknown"),
    "handler_code": (HANDLER, "append", "overwrite", "destroys"),
    "handler_path": (HANDLER, "/a", "/b", "unknown"),
    "handler_input": (HANDLER, "(v_raw) s", "(v_raw) s WHERE id > 0", "unknown"),
    "sink_column_added": (DELTA_SINK, "AS id", "AS id, city", "unknown"),
    "sink_column_retyped": (DELTA_SINK, "AS INT", "AS STRING", "duplicates"),
    "mask_removed": (PROTECTED, " MASK m", "", "exposes"),
    "mask_arguments": (PROTECTED, "MASK m", "MASK m USING COLUMNS (id)", "exposes"),
    "mask_added": (PROTECTED, "t STRING", "t STRING MASK m", "safe"),
    "column_comment": (PROTECTED, "t STRING", "t STRING COMMENT 'no MASK here'", "safe"),
    "row_filter_replaced": (PROTECTED, "FILTER f", "FILTER g", "exposes"),
    "view_mask_removed": (PROTECTED_VIEW, " MASK m", "", "exposes"),
    "view_row_filter_removed": (PROTECTED_VIEW, "row_filter: ROW FILTER f ON (id), ", "", "exposes"),
    "csv_column_inserted": (CSV, "{name: credit", "{name: fee, type: INT}, {name: credit", "unknown"),
    "csv_column_appended": (CSV, "INT}]", "INT}, {name: fee, type: INT}]", "safe"),
    "ignore_changes": (DELTA, "table: c", "table: c, options: {ignoreChanges: true}", "duplicates"),
    "allow_overwrites": (STAR, FILES, f"{FILES}, options: {{cloudFiles.allowOverwrites: true}}", "duplicates"),
    "clean_source": (STAR, FILES, f"{FILES}, options: {{cloudFiles.cleanSource: DELETE}}", "destroys"),
    "trigger_size": (STAR, FILES, f"{FILES}, options: {{cloudFiles.maxFilesPerTrigger: 5}}", "safe"),
    "parser_option": (STAR, FILES, f"{FILES}, options: {{multiLine: true}}", "unknown"),
    "spark_setting": (STAR, TABLE, f"{TABLE}, spark_conf: {{spark.sql.session.timeZone: UTC}}", "unknown"),
    "state_partitions": (STAR, TABLE, f"{TABLE}, spark_conf: {{spark.sql.streaming.stateStore.partitions: 9}}", "safe"),
}


def create_files(actions):
    return SUPPORT_FILES | {"pipelines/orders.yaml": f"{{pipeline: p, flowgroup: f, actions: [{', '.join(actions)}]}}"}


def compile_version(directory, files):
    overlays = {path: text.encode() for path, text in files.items()}
    compilation = compile_project(
        Options(root=directory, env="prod", cache=False, backend=None, file_overlays=overlays)
    )
    assert compilation.ok, compilation.diagnostics
    return ProjectVersion(compilation, QueryCache(compilation.session.cache))


def get_highest_risk(directory, old_files, new_files):
    findings = compare_programs(compile_version(directory, old_files), compile_version(directory, new_files), str)
    return max((finding.rule.risk for finding in findings), key=RISKS.index)


def rate_edit(directory, actions, old_text, new_text):
    old_files = create_files(actions)
    new_files = {path: text.replace(old_text, new_text) for path, text in old_files.items()}
    return get_highest_risk(directory, old_files, new_files)


@pytest.mark.parametrize("name", CASES)
def test_edit_has_expected_risk(name, tmp_path):
    actions, old_text, new_text, expected_risk = CASES[name]
    assert rate_edit(tmp_path, actions, old_text, new_text) == expected_risk


@pytest.mark.parametrize(
    ("first_source", "second_source", "expected_risk"),
    [
        (FILES, f"{FILES}/", "duplicates"),
        (FILES, f"{FILES}/2026", "duplicates"),
        (FILES, FILES.replace("orders", "*"), "duplicates"),
        (FILES, f"{FILES}_eu", "safe"),
        (
            "type: kafka, bootstrap_servers: k, subscribe: a",
            "type: kafka, bootstrap_servers: k, subscribe: 'b,a'",
            "duplicates",
        ),
        ("type: kafka, bootstrap_servers: k, subscribe: a", "type: kafka, bootstrap_servers: k, subscribe: b", "safe"),
    ],
)
def test_added_flow_is_rated_by_source_overlap(first_source, second_source, expected_risk, tmp_path):
    actions = create_second_flow(first_source, second_source)
    assert get_highest_risk(tmp_path, create_files(actions[:2]), create_files(actions)) == expected_risk


def test_long_cte_chain_is_traced_to_its_start(tmp_path):
    """Each CTE uses the previous column twice, so evaluation without sharing would take 2**60 steps."""
    ctes = [f"c{index + 1} AS (SELECT f(a, a) AS a FROM c{index})" for index in range(60)]
    sql = f"WITH c0 AS (SELECT x AS a FROM STREAM(v_raw)), {', '.join(ctes)} SELECT a FROM c60"
    actions = [create_load(), create_query(sql), create_write("v_sql")]
    assert rate_edit(tmp_path, actions, "x AS a", "y AS a") == "unknown"


@pytest.mark.parametrize(("new_code", "expected_risk"), [(b"x = 1  # one\n", "safe"), (b"x = 2\n", "unknown")])
def test_generated_file_without_a_finding_is_reported(new_code, expected_risk, tmp_path):
    version = compile_version(tmp_path, create_files(STAR))
    path = "generated/prod/p/f.py"
    (finding,) = find_unexplained_files(version, version, {path: b"x = 1\n"}, {path: new_code}, [])
    assert finding.rule.risk == expected_risk


def test_every_format_has_every_risk_in_order():
    assert RISKS == ("safe", "refresh", "unknown", "duplicates", "exposes", "destroys")
    assert tuple(RISK_ICONS) == tuple(RISK_COLORS) == RISKS

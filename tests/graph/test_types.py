"""Types on the graph, the severity of proven errors, coverage, and Python actions."""

import json

import pytest
import yaml
from lhpc.compiler import Options, check
from lhpc.compiler.analysis.sql import SqlReader
from lhpc.compiler.graph import analyze_program

CONFIG = {"external_tables": {"erp.main.orders": "id BIGINT, amount DECIMAL(10,2), code VARCHAR(3), due DATE"}}
LOAD = {
    "name": "load",
    "type": "load",
    "readMode": "stream",
    "source": {"type": "delta", "catalog": "erp", "schema": "main", "table": "orders"},
    "target": "v_orders",
}


def create_write(source="v_result", **target):
    table = {"type": "streaming_table", "catalog": "main", "schema": "silver", "table": "orders", **target}
    return {"name": "write", "type": "write", "source": source, "write_target": table}


def create_transform(kind, **settings):
    action = {"name": "transform", "type": "transform", "transform_type": kind, "source": "v_orders"}
    return {**action, "target": "v_result", **settings}


def create_view(sql, **target):
    table = {"type": "materialized_view", "catalog": "main", "schema": "gold", "table": "report", **target}
    return {"name": "report", "type": "write", "write_target": {**table, "sql": sql}}


@pytest.fixture
def write_project(project):
    def write_files(*actions, files=None, **config):
        flowgroup = {"pipeline": "p", "flowgroup": "f", "actions": list(actions)}
        documents = {
            "lhp.yaml": yaml.safe_dump(CONFIG | config),
            "pipelines/f.yaml": yaml.safe_dump(flowgroup, width=999),
        }
        return project(documents | (files or {}))

    return write_files


def check_project(root):
    return check(Options(root=root, backend=None, cache=False), ["dev"])


def list_diagnostics(root):
    return [
        (diagnostic.code[4:], diagnostic.severity, diagnostic.span.search_text)
        for diagnostic in check_project(root).diagnostics
    ]


def describe_dataset(root, key):
    schema = analyze_program(check_project(root).compilations[0].program)[0].datasets[key].schema
    columns = [f"{field.name} {field.type or '?'}" for field in schema.fields.values()]
    return ", ".join([*columns, "..."] if schema.is_open else columns)


def test_types_propagate_through_schema_transform_metadata_and_cdc(write_project):
    root = write_project(
        LOAD | {"operational_metadata": ["_ingestion_timestamp"]},
        create_transform("schema", schema_inline="id -> order_id: INT\namount: DOUBLE"),
        create_write(mode="cdc", cdc_config={"keys": ["order_id"], "sequence_by": "due", "scd_type": 2}),
    )
    assert describe_dataset(root, "main.silver.orders") == (
        "order_id int, amount double, code string, due date, _ingestion_timestamp timestamp, "
        "__START_AT date, __END_AT date"
    )


def test_proven_error_fails_check_but_not_validate_and_can_be_suppressed(write_project, run):
    root = write_project(create_view("SELECT due * 2 AS doubled FROM erp.main.orders"))
    assert list_diagnostics(root) == [("VAL-300", "error", "*")]
    assert [run(root, *command).exit_code for command in (["check"], ["validate"], ["build", "-e", "dev"])] == [1, 0, 0]
    write_project(create_view("SELECT due * 2 AS doubled -- lhpc: ignore VAL-300\nFROM erp.main.orders"))
    assert list_diagnostics(root) == []


@pytest.mark.parametrize(
    ("spark_conf", "severities"),
    [({}, ["warning"]), ({"spark.sql.ansi.enabled": "true"}, ["error"]), ({"spark.sql.ansi.enabled": "false"}, [])],
)
def test_ansi_setting_decides_the_severity_of_an_ansi_error(write_project, spark_conf, severities):
    root = write_project(create_view("SELECT CAST(due AS INT) AS day FROM erp.main.orders", spark_conf=spark_conf))
    assert [severity for _, severity, _ in list_diagnostics(root)] == severities


def test_error_is_located_at_the_right_occurrence_of_its_token(write_project):
    root = write_project(create_view("SELECT id AS id_copy, max(id) AS top, id FROM erp.main.orders GROUP BY code"))
    lines = (root / "pipelines/f.yaml").read_text().splitlines()
    spans = [diagnostic.span for diagnostic in check_project(root).diagnostics]
    assert [lines[span.line - 1][span.column - 1 :][:7] for span in spans] == ["id AS i", "id FROM"]


def test_declared_function_is_typed_and_not_reported(write_project):
    view = create_view("SELECT net(amount) * 2 AS net FROM erp.main.orders")
    assert list_diagnostics(write_project(view)) == [("VAL-302", "warning", "net")]
    root = write_project(view, functions={"NET": "DECIMAL(10,2)"})
    assert list_diagnostics(root) == []
    assert describe_dataset(root, "main.gold.report") == "net decimal(12,2)"


def test_table_schema_rejects_a_type_that_no_cast_converts(write_project):
    view = create_view("SELECT id, amount FROM erp.main.orders", table_schema="id DATE, amount DOUBLE")
    assert list_diagnostics(write_project(view)) == [("VAL-121", "warning", "id")]


def test_watermark_in_an_upstream_view_allows_an_aggregation(write_project):
    def list_codes(clause):
        sql = f"SELECT code, timestamp(due) AS seen_at FROM STREAM(erp.main.orders) {clause}"
        totals = "SELECT code, count(*) AS total FROM STREAM(v_orders) GROUP BY code, window(seen_at, '1 day')"
        load = {"name": "load", "type": "load", "source": {"type": "sql", "sql": sql}, "target": "v_orders"}
        return [
            code
            for code, _, _ in list_diagnostics(write_project(load, create_transform("sql", sql=totals), create_write()))
        ]

    assert list_codes("") == ["VAL-321"]
    assert list_codes("WATERMARK timestamp(due) AS event_time DELAY OF INTERVAL 1 DAY") == []


@pytest.fixture
def write_python_project(write_project):
    def write_files(*body, **settings):
        code = "from pyspark.sql import functions as F\ndef apply(df, spark, parameters):\n    " + "\n    ".join(body)
        transform = create_transform("python", module_path="t.py", function_name="apply", readMode="stream", **settings)
        return write_project(LOAD, transform, create_write(), files={"t.py": code + "\n"})

    return write_files


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            ['return df.drop("code", "due").withColumn("tax", F.col("amount") * 2)'],
            "id bigint, amount decimal(10,2), tax decimal(12,2)",
        ),
        (
            [
                'df = df.where("id > 0").select("id", F.upper("code").alias("c"))',
                'return df.withColumnRenamed("id", "k")',
            ],
            "k bigint, c string",
        ),
        (
            ['return df.selectExpr("id + 1 AS a", "a / 2 AS b").withColumn("x", score(df.id))'],
            "a bigint, b double, x ?",
        ),
        (['return df.select("id").withColumnRenamed("missing", "other").distinct()'], "id bigint"),
        (['return df.select("id").filter(F.col("code") == "a")'], "id bigint"),
        (['return df.select(F.expr("id + 1 AS next_id"))'], "next_id bigint"),
        (["if parameters.get('a'):", "    df = df.drop('id')", "return df"], "..."),
        (["return df.select(parameters.get('columns'))"], "..."),
        (["return df.join(spark.range(1), 'id')"], "..."),
    ],
)
def test_python_output_is_inferred_only_for_plain_dataframe_code(write_python_project, body, expected):
    root = write_python_project(*body)
    assert list_diagnostics(root) == []
    assert describe_dataset(root, "p/v_result") == expected


def test_python_errors_are_reported_in_the_module(write_python_project):
    root = write_python_project('rate = parameters["rate"]', 'return df.filter(F.col("amout") > rate)')
    diagnostics = check_project(root).diagnostics
    assert [(diagnostic.code, str(diagnostic.span)) for diagnostic in diagnostics] == [
        ("LHP-VAL-331", "t.py:3:24"),
        ("LHP-VAL-120", "t.py:4:29"),
    ]


def test_error_in_an_added_python_column_does_not_hide_downstream_errors(write_project):
    code = 'def apply(df, spark, parameters):\n    return df.selectExpr("id", "amout * 2 AS tax")\n'
    transform = create_transform("python", module_path="t.py", function_name="apply", readMode="stream")
    view = create_view("SELECT sum(taxx) AS total FROM main.silver.orders")
    root = write_project(LOAD, transform, create_write(), view, files={"t.py": code})
    assert list_diagnostics(root) == [("VAL-120", "error", "taxx"), ("VAL-120", "error", "amout")]


def test_unit_tests_are_checked_in_a_project_without_dev(write_project):
    tests = "tests: [{name: t, givn: [], expect: [{output: main.gold.gone, rows: []}, {output: report, rows: []}]}]"
    files = {"substitutions/dev.yaml": None, "substitutions/prod.yaml": "prod: {}", "unit_tests/t.yaml": tests}
    result = check(Options(root=write_project(create_view("SELECT 1 AS one"), files=files), backend=None))
    assert [diagnostic.message for diagnostic in result.diagnostics if diagnostic.code == "LHP-VAL-333"] == [
        "The unit test expects rows of `main.gold.gone`, which the project does not write."
    ]
    assert any("givn" in diagnostic.message for diagnostic in result.diagnostics)


def test_guarded_parameter_key_is_not_reported(write_python_project):
    root = write_python_project('limit = parameters["n"] if "n" in parameters else 1', "return df.limit(limit)")
    assert list_diagnostics(root) == []


def test_coverage_names_the_action_that_needs_an_output_schema(write_python_project, run):
    root = write_python_project("return enrich(df)")
    output = run(root, "check", "--show-unchecked").stderr
    assert (
        "main.silver.orders in p: the columns or types of `v_result` are not all known. Set `output_schema`" in output
    )
    assert output.endswith("1 of 3 datasets fully checked\n")
    assert "lineage stops: its Python function" in run(root, "lineage", "silver.orders.id").stdout
    write_python_project("return enrich(df)", output_schema="id BIGINT, score DOUBLE")
    assert run(root, "check").stderr.endswith("3 of 3 datasets fully checked\n")
    assert describe_dataset(root, "main.silver.orders") == "id bigint, score double"


def test_describe_prints_null_for_an_unknown_type(write_project, run):
    root = write_project(create_view("SELECT sum(amount) AS total, lib.score(1) AS score FROM erp.main.orders"))
    (dataset,) = json.loads(run(root, "describe", "--format", "json").stdout)["datasets"]
    assert dataset["name"] == "main.gold.report"
    assert dataset["columns"] == [{"name": "total", "type": "decimal(20,2)"}, {"name": "score", "type": None}]
    assert "  total  decimal(20,2)\n  score  unknown" in run(root, "describe", "report").stdout


def test_lineage_marks_a_filter_as_indirect(write_project, run):
    root = write_project(create_view("SELECT amount FROM erp.main.orders WHERE code = 'a'"))
    edges = json.loads(run(root, "lineage", "report.amount", "--format", "json").stdout)["edges"]
    assert {edge["from"]: edge["indirect"] for edge in edges} == {
        "erp.main.orders.amount": False,
        "erp.main.orders.code": True,
    }
    assert "code" not in run(root, "lineage", "report.amount", "--direct").stdout


def test_queries_that_differ_only_in_names_share_one_summary():
    class CountingReader(SqlReader):
        summary_count = 0

        def compute_summaries(self, texts):
            self.summary_count += len(texts)
            return super().compute_summaries(texts)

    reader = CountingReader()
    template = "WITH new_rows(k) AS (SELECT 1 FROM STREAM({0}.raw.t_1)) SELECT * FROM new_rows, `{0}`.ref.old_rows"
    for catalog in ("north_1", "south_east_2"):
        tables = reader.read(template.format(catalog)).table_names
        assert [(table.name, table.is_streaming) for table in tables] == [
            (f"{catalog}.raw.t_1", True),
            (f"{catalog}.ref.old_rows", False),
        ]
    assert reader.summary_count == 1


def test_column_that_an_open_flow_can_supply_has_an_unknown_type(write_project):
    files = {"name": "load_files", "type": "load", "source": {"type": "cloudfiles", "path": "/in", "format": "json"}}
    root = write_project(LOAD, files | {"target": "v_files"}, create_write(source=["v_orders", "v_files"]))
    assert describe_dataset(root, "main.silver.orders").startswith("id ?, amount ?, code ?, due ?")


@pytest.mark.parametrize(
    ("write", "expected_kind"),
    [
        (create_write("v_orders"), "streaming_table"),
        (create_write("v_orders", type="table"), "table"),
        (create_view("SELECT id FROM erp.main.orders"), "materialized_view"),
        (create_view("SELECT id FROM erp.main.orders", type="view"), "published_view"),
    ],
)
def test_reports_name_the_kind_of_each_write(write_project, run, write, expected_kind):
    root = write_project(*([LOAD, write] if "source" in write else [write]))
    name = "{catalog}.{schema}.{table}".format(**write["write_target"])
    (dataset,) = json.loads(run(root, "describe", name, "--format", "json").stdout)["datasets"]
    assert dataset["kind"] == expected_kind
    assert f"{name} ({expected_kind.replace('_', ' ')} in p)" in run(root, "lineage", name).stdout

"""Drives `lhpc mcp` over standard input and output with the SDK's own client."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from lhpc.cli.assistant.project_tools import ProjectTools
from lhpc.compiler.driver import units

TENANT = "use_blueprint: store_orders\nparameters: {store: west}\n"
GOLD_TABLE = """\
pipeline: sales
flowgroup: best_days
actions:
  - name: write_best_days
    type: write
    write_target:
      type: materialized_view
      catalog: ${catalog}
      schema: gold
      table: best_days
      sql: SELECT store, max(revenue) AS best FROM ${catalog}.gold.daily_sales GROUP BY store
"""
JDBC_FLOWGROUP = """\
pipeline: sales
flowgroup: rates
actions:
  - name: load_rates
    type: load
    source:
      type: jdbc
      url: jdbc:postgresql://db.example.com/rates
      driver: org.postgresql.Driver
      user: reader
      password: ${login}  # lhpc: ignore CFG-088
      table: rates
    target: v_rates
  - name: write_rates
    type: write
    source: v_rates
    write_target: {type: materialized_view, catalog: "${catalog}", schema: gold, table: rates}
"""


@pytest.fixture
def starter(tmp_path, run):
    assert run(tmp_path, "init", "shop").exit_code == 0
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Start"]):
        subprocess.run(["git", *arguments], cwd=tmp_path, check=True)
    return tmp_path


def call_tools(root, calls, *flags):
    """Return the server's tool names, and the parsed result of each (name, arguments); an error stays a string."""
    from mcp import Client, StdioServerParameters

    command = str(Path(sys.executable).with_name("lhpc"))
    parameters = StdioServerParameters(command=command, args=["mcp", *flags], cwd=root, env={**os.environ, "CI": "1"})

    async def run_client():
        async with Client(parameters) as client:
            tool_names = [tool.name for tool in (await client.list_tools()).tools]
            results = [await client.call_tool(name, arguments) for name, arguments in calls]
        texts = [(result.is_error, result.content[0].text) for result in results]
        return tool_names, [text if is_error else json.loads(text) for is_error, text in texts]

    return asyncio.run(run_client())


def read_files(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_check_reads_the_cache_and_does_not_write_it(starter, run, monkeypatch):
    (starter / "pipelines/best_days.yaml").write_text(GOLD_TABLE)
    assert run(starter, "check", "--env", "dev").exit_code == 0
    (starter / "pipelines/best_days.yaml").write_text(GOLD_TABLE.replace("max(revenue)", "max(revenu)"))
    files_before = read_files(starter)
    compiled_files = []
    compile_files = units.compile_files

    def record_files(session, files):
        compiled_files.extend(files)
        return compile_files(session, files)

    monkeypatch.setattr(units, "compile_files", record_files)
    assert "revenu" in ProjectTools(starter).check_project("dev")["diagnostics"][0]["message"]
    assert compiled_files == ["pipelines/best_days.yaml"]
    assert read_files(starter) == files_before


@pytest.mark.tools
def test_read_only_tools_return_project_data_and_write_nothing(starter):
    (starter / "pipelines/west.yaml").write_text(TENANT)
    (starter / "pipelines/best_days.yaml").write_text(GOLD_TABLE)
    files_before = read_files(starter)
    calls = [
        ("check", {"strict": True}),
        ("describe", {"dataset": "best_days"}),
        ("lineage", {"subject": "best_days.best", "direction": "upstream", "env": "prod"}),
        ("explain", {}),
        ("explain", {"flowgroup": "sales.best_days", "env": "prod"}),
        ("diff", {"env": "prod"}),
        ("reference", {"topic": "VAL-120"}),
        ("reference", {"topic": "blueprints"}),
        ("reference", {"topic": "cloudfiles"}),
        ("describe", {"dataset": "best_dayz"}),
    ]
    tool_names, results = call_tools(starter, calls)
    check, description, lineage, listing, explanation, review, code_page, page, search, failure = results
    assert tool_names == ["check", "list", "describe", "lineage", "explain", "diff", "reference"]
    assert check["ok"] and check["diagnostics"] == []
    assert description["datasets"][0]["columns"][1] == {"name": "best", "type": "decimal(31,2)"}
    assert "prod_catalog.bronze.west_orders.price" in lineage["nodes"]
    assert "pipelines/west.yaml" in [entry["file"] for entry in listing["flowgroups"] if "blueprint" in entry]
    catalog = {
        "path": "actions.0.write_target.catalog",
        "value": "prod_catalog",
        "source": "pipelines/best_days.yaml:8",
    }
    assert catalog in explanation["flowgroups"][0]["values"]
    assert {change["risk"] for change in review["changes"]} == {"safe"}
    assert code_page["code"] == "LHP-VAL-120" and page["text"].startswith("# Blueprints")
    assert search["sections"][0]["page"] == "reference/actions"
    assert "LHP-VAL-127" in failure and "best_days" in failure
    assert read_files(starter) == files_before


@pytest.mark.tools
def test_list_gives_parameters_and_tokens_and_long_results_are_truncated(starter):
    stores = [f"store_{letter}{other}" for letter in "abcdefghijklmno" for other in "abcdefghijklmno"]
    (starter / "pipelines/many.yaml").write_text(f"use_blueprint: store_orders\nmatrix: {{store: {stores}}}\n")
    parameters = "[{name: password, default: invented-Passw0rd}, {name: limits, default: {rows: 0}}]"
    (starter / "templates").mkdir()
    (starter / "templates/login.yaml").write_text(f"name: login\nparameters: {parameters}\nactions: []\n")
    calls = [("list", {"env": "prod"}), ("explain", {}), ("describe", {"contains": "bronze.STORE_AB"})]
    _, (definitions, listing, description) = call_tools(starter, calls)
    assert definitions["environments"] == ["dev", "prod"] and definitions["tokens"]["catalog"] == "prod_catalog"
    [blueprint] = definitions["blueprints"]
    assert blueprint["parameters"][0].items() >= {"name": "store", "required": True}.items()
    [template] = [entry for entry in definitions["templates"] if entry["name"] == "login"]
    assert [parameter["default"] for parameter in template["parameters"]] == ["***", {"rows": "0"}]
    assert len(listing["flowgroups"]) == 200 and "`contains`" in listing["help"]
    assert [dataset["name"] for dataset in description["datasets"]] == ["dev_catalog.bronze.store_ab_orders"]


@pytest.mark.tools
def test_errors_are_located_and_credentials_are_redacted(starter):
    (starter / "pipelines/best_days.yaml").write_text(GOLD_TABLE.replace("revenue", "revenu"))
    (starter / "pipelines/rates.yaml").write_text(JDBC_FLOWGROUP)
    with (starter / "substitutions/dev.yaml").open("a") as file:
        file.write("  login: invented-Passw0rd\n")
    calls = [
        ("check", {"env": "dev"}),
        ("explain", {"flowgroup": "rates"}),
        ("diff", {}),
        ("describe", {"env": "prod"}),
    ]
    _, results = call_tools(starter, calls)
    check, explanation, review, failure = results
    first_error = check["diagnostics"][0]
    assert not check["ok"]
    assert (first_error["code"], first_error["file"], first_error["line"]) == (
        "LHP-VAL-120",
        "pipelines/best_days.yaml",
        11,
    )
    values = {entry["path"]: entry["value"] for entry in explanation["flowgroups"][0]["values"]}
    assert values["actions.0.source.password"] == "***"
    assert review["changes"] and "LHP-CFG-010" in failure
    assert "invented-Passw0rd" not in json.dumps(results)


@pytest.mark.spark
def test_show_and_test_run_with_allow_run(starter, java):
    calls = [("show", {"dataset": "dev_catalog.gold.daily_sales", "limit": 1}), ("test", {})]
    tool_names, (rows, tests) = call_tools(starter, calls, "--allow-run")
    assert tool_names[-2:] == ["show", "test"]
    assert [column["name"] for column in rows["columns"]] == ["store", "day", "orders", "revenue"]
    assert len(rows["rows"]) == 1 and rows["is_truncated"]
    assert tests == {"passed_count": 1, "failures": []}

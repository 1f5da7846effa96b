"""Baselines of a review, and its confinement and redaction."""

import json
import os
import re

import pytest

DIFF = ("diff", "--env", "prod", "--against", "HEAD")
JDBC = """\
pipeline: erp
flowgroup: stock
actions:
  - name: load
    type: load
    target: v_stock
    source:
      {type: jdbc, url: "jdbc:x://db", driver: d, table: stock, user: u, password: "${login}"}  # lhpc: ignore CFG-088
  - name: write
    type: write
    source: v_stock
    write_target: {type: materialized_view, catalog: a, schema: b, table: stock}
"""


def test_index_and_working_tree_are_not_modified(checkout, run):
    checkout.edit("orders", "> 0", "> 1")
    checkout.git("add", "-A")
    checkout.edit("totals", "sum", "max")
    before = checkout.git("status", "--short", "--ignored"), (checkout.repository / ".git" / "index").read_bytes()
    assert "2 changes" in run(checkout.root, *DIFF).stdout
    assert before[1] == (checkout.repository / ".git" / "index").read_bytes()
    assert checkout.git("status", "--short", "--ignored") == f"{before[0]}\n!! data/.lhpc/"


def test_moved_file_or_project_has_no_changes(checkout, run):
    checkout.git("mv", "data/pipelines/orders.yaml", "data/pipelines/a_first.yml")
    checkout.git("mv", "data", "lake")
    assert "No changes" in run(checkout.repository / "lake", *DIFF).stdout


def test_missing_revision_reports_shallow_clone(checkout, run, tmp_path):
    checkout.edit("totals", "sum", "max")
    checkout.commit()
    checkout.git("clone", "-q", "--depth=1", checkout.repository.as_uri(), tmp_path / "shallow")
    result = run(tmp_path / "shallow" / "data", *DIFF[:-1], "HEAD~1")
    assert result.exit_code == 1 and "shallow" in result.stderr and "git fetch" in result.stderr


def test_two_environments_differ_without_risks(checkout, run):
    output = run(checkout.root, "diff", "--env", "prod", "--against-env", "dev").stdout
    assert "from `scratch` to `main`" in output and "destroys" not in output


def test_committed_output_is_clean_for_both_environments(checkout, run):
    for env in ("dev", "prod"):
        run(checkout.root, "build", "--env", env)
    assert run(checkout.root, "diff", "--env", "prod", "--exit-code").exit_code == 0
    dev = run(checkout.root, "diff", "--env", "dev", "--exit-code")
    assert dev.exit_code == 0 and "built for `prod`" in dev.stdout
    (checkout.root / "generated/prod/gold/totals.py").unlink()
    checkout.edit("orders", "> 0", "> 1")
    drift = run(checkout.root, "diff", "--env", "prod", "--exit-code", "-s")
    assert drift.exit_code == 1 and "+WHERE amount > 1" in re.sub(r"\+ +", "+", drift.stdout)
    assert "would-create generated/prod/gold/totals.py" in drift.stdout


@pytest.mark.parametrize(
    ("flow", "expected_note"), [("f_orders", "Every identity is kept"), ("f_other", "Lost identities")]
)
def test_lhp_output_is_compared_by_identity(flow, expected_note, checkout, run):
    run(checkout.root, "build", "--env", "prod")
    module = checkout.root / "generated/prod/silver/orders.py"
    text = module.read_text().replace("by lhpc", "by LakehousePlumber").replace("f_orders", flow)
    module.write_text(re.sub(r"return (spark.read.*)\n", r"df = \1\n    return df\n", text))
    review = json.loads(run(checkout.root, "diff", "--env", "prod", "--format", "json").stdout)
    assert expected_note in review["notes"][0]
    assert [change["risk"] for change in review["changes"]] == (["duplicates", "safe"] if flow == "f_other" else [])


@pytest.mark.parametrize("output_format", ["text", "markdown", "json"])
def test_no_credential_is_shown(output_format, checkout, run):
    checkout.edit("stock", None, JDBC)
    checkout.edit("substitutions/prod.yaml", None, "prod:\n  catalog: main\n  login: first-hunter\n")
    checkout.commit()
    checkout.edit("substitutions/prod.yaml", "first", "second")
    result = run(checkout.root, *DIFF, "-s", "--format", output_format)
    assert "source.password" in result.stdout and "hunter" not in result.output


def test_credential_of_an_unchanged_pipeline_is_redacted(checkout, run):
    # The variable is resolved only in the IR, so no source file has the complete credential.
    checkout.edit(
        "stock", None, JDBC.replace("${login}", "%{first}%{second}") + "variables: {first: hu, second: nter2x}\n"
    )
    checkout.commit()
    checkout.edit("orders", "All orders", "See hunter2x")
    for _ in ("cold", "cached"):
        output = run(checkout.root, *DIFF, "-s").stdout
        assert "See ***" in output and "hunter2x" not in output


@pytest.mark.parametrize("is_symlink", [False, True])
def test_no_file_from_outside_the_repository_is_shown(is_symlink, checkout, run, tmp_path):
    (tmp_path / "private.sql").write_text("SELECT 'confidential'")
    os.symlink(tmp_path / "private.sql", checkout.root / "link.sql")
    checkout.edit("totals", "sql: SELECT", f"sql_path: {'link.sql' if is_symlink else '../../private.sql'} #")
    result = run(checkout.root, *DIFF, "-s")
    assert result.exit_code == 1 and "lies outside" in result.stderr and "confidential" not in result.output


def test_no_project_code_runs(checkout, run, tmp_path):
    checkout.edit("source.py", None, f"open({str(tmp_path / 'ran')!r}, 'w')\ndef get_df(spark, parameters): ...\n")
    checkout.edit(
        "visits", "{type: cloudfiles, format: json, path: /Volumes/in/app}", "{type: python, module_path: source.py}"
    )
    assert "load.python" in run(checkout.root, *DIFF, "-s").stdout
    assert not (tmp_path / "ran").exists()


def test_sink_module_edit_is_reported(checkout, run):
    sink = "{type: sink, sink_type: custom, sink_name: out, module_path: out.py, custom_sink_class: Out}"
    checkout.edit(
        "visits", "actions:", f"actions:\n  - {{name: send, type: write, source: v_app, write_target: {sink}}}"
    )
    checkout.edit("out.py", None, "class Out:\n    size = 1\n")
    checkout.commit()
    checkout.edit("out.py", "1", "2")
    assert "Changes `code` of sink `web/out`" in run(checkout.root, *DIFF).stdout


def test_markdown_is_escaped_and_within_comment_limit(checkout, run):
    checkout.edit("orders", "All orders", '"<img src=x> `a` @all\\n# Title"')
    properties = ", ".join(f"key{number}: value{number}" for number in range(1200)).replace(", ", ",\n        ")
    checkout.edit(
        "visits", "cluster_columns: [page]", f"cluster_columns: [page]\n      table_properties: {{{properties}}}"
    )
    text = run(checkout.root, *DIFF, "--format", "markdown").stdout
    prose = re.sub(r"`[^`\n]*`", "", text)
    assert "<img" in text and "<img" not in prose and "@all" not in prose and "\n# " not in prose
    assert len(text) < 65_536 and "more changes did not fit" in text


def test_removal_of_a_literal_credential_is_reviewed(checkout, run):
    checkout.edit("stock", None, JDBC.replace("  # lhpc: ignore CFG-088", "").replace("${login}", "first-hunter"))
    checkout.commit()
    checkout.edit("stock", "first-hunter", "${secret:erp/password}")
    result = run(checkout.root, *DIFF, "-s")
    assert result.exit_code == 0 and "source.password" in result.stdout and "hunter" not in result.output


@pytest.mark.parametrize(
    ("file", "valid_text", "invalid_text"),
    [
        ("orders", "target: v_north", "target: v_north\n    depends_on: [a.b.c.d]"),
        ("totals", "flowgroup: totals", "flowgroup: [totals"),
        ("lhp.yaml", "name: shop", "name: [shop"),
        ("substitutions/prod.yaml", "{catalog: main}", "{catalog: main"),
        ("config/pipeline_config.yaml", "schema: bronze", "schema: [bronze"),
    ],
)
def test_baseline_with_error_is_compared_in_part(file, valid_text, invalid_text, checkout, run):
    checkout.edit(file, valid_text, invalid_text)
    checkout.commit()
    checkout.edit(file, invalid_text, valid_text)
    checkout.edit("orders", "write_orders", "write_all_orders")
    changes = json.loads(run(checkout.root, *DIFF, "--format", "json").stdout)["changes"]
    risky_changes = [(change["risk"], change["kind"]) for change in changes if change["risk"] != "safe"]
    assert risky_changes == [("duplicates", "flow"), ("unknown", "file")]

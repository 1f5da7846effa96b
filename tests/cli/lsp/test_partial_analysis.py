"""The analysis of a few files against a snapshot agrees with `lhpc check`, and never uses an outdated schema."""

import re
from pathlib import Path

import pytest
from lhpc.compiler import Options, check, compile_project
from lhpc.compiler.inspection.partial_analysis import analyze_files, list_dependent_files
from lhpc.compiler.inspection.snapshot import ProjectSnapshot, create_snapshot
from lhpc.compiler.inspection.workspace import open_workspace
from sample_projects import EXAMPLE, generate_seeded_randoms

GOLDEN_PROJECTS = sorted((Path(__file__).parents[3] / "golden").glob("*/project"))


def render_view(name, query):
    target = f"{{type: materialized_view, catalog: c, schema: s, table: {name}, sql: '{query}'}}"
    return (
        f"pipeline: p\nflowgroup: {name}\nactions:\n  - {{name: write_{name}, type: write, write_target: {target}}}\n"
    )


def render_flow(name, query, settings):
    return f"""\
pipeline: p
flowgroup: {name}
actions:
  - {{name: load_{name}, type: load, source: {{type: sql, sql: '{query} FROM STREAM(x.y.z)'}}, target: v_{name}}}
  - name: write_{name}
    type: write
    source: v_{name}
    write_target: {{type: streaming_table, catalog: c, schema: s, table: shared, {settings}}}
"""


CHAIN = {
    "pipelines/a.yaml": render_view("a", "SELECT 1 AS id"),
    "pipelines/b.yaml": render_view("b", "SELECT * FROM c.s.a"),
    "pipelines/c.yaml": render_view("c", "SELECT id FROM c.s.b"),
}


def take_snapshot(root):
    return create_snapshot(compile_project(open_workspace(root, None, {}).options))


def analyze_texts(root, snapshot, texts, files):
    buffers = {file: text.encode() for file, text in texts.items()}
    return analyze_files(open_workspace(root, None, buffers), snapshot, files)


def list_messages(analysis):
    return [diagnostic.message for diagnostic in analysis.unit_diagnostics + analysis.analysis_diagnostics]


def collect_check_keys(root, env, overlays):
    options = Options(root=root, include_tests=True, cache=False, workers=1, file_overlays=overlays)
    return {(diagnostic.code, diagnostic.location) for diagnostic in check(options, [env]).diagnostics}


def test_input_schema_comes_from_the_snapshot(project):
    root = project(CHAIN)
    texts = {"pipelines/c.yaml": render_view("c", "SELECT total FROM c.s.b")}
    analysis = analyze_texts(root, take_snapshot(root), texts, texts)
    assert list_messages(analysis) == ["Column `total` does not exist."]
    assert [flowgroup.name for flowgroup in analysis.program.flowgroups()] == ["c"]


def test_other_files_are_not_read_unless_they_are_upstream(project):
    settings = {"config/pipeline_config.yaml": "pipeline: other\n", "databricks.yml": "bundle: {name: shop}\n"}
    root = project(CHAIN | settings)
    session = open_workspace(root, None, {})
    analyze_files(session, take_snapshot(root), ["pipelines/b.yaml"])
    read_paths = session.sources.get_digests()
    assert "config/pipeline_config.yaml" in read_paths and "pipelines/c.yaml" not in read_paths


@pytest.mark.parametrize("files", [["pipelines/c.yaml"], ["pipelines/a.yaml", "pipelines/c.yaml"]])
def test_schema_is_unknown_after_an_indirect_input_changes(project, files):
    root = project(CHAIN)
    texts = {
        "pipelines/a.yaml": render_view("a", "SELECT 1 AS total"),
        "pipelines/c.yaml": render_view("c", "SELECT total FROM c.s.b"),
    }
    analysis = analyze_texts(root, take_snapshot(root), texts, files)
    assert list_messages(analysis) == [] and analysis.has_stale_inputs


def test_schema_downstream_of_a_file_is_known_until_that_file_changes(project):
    text = render_view("a", "SELECT 1 AS id") + "---\n" + render_view("d", "SELECT total FROM c.s.b")
    root = project(CHAIN | {"pipelines/a.yaml": text})
    snapshot = take_snapshot(root)
    assert list_messages(analyze_texts(root, snapshot, {}, ["pipelines/a.yaml"])) == ["Column `total` does not exist."]
    texts = {"pipelines/a.yaml": text.replace("AS id", "AS total")}
    assert list_messages(analyze_texts(root, snapshot, texts, texts)) == []


def test_schema_is_unknown_after_an_indirect_input_gains_a_flow(project):
    files = {
        "pipelines/a.yaml": render_flow("a", "SELECT 1 AS id", "comment: Orders"),
        "pipelines/b.yaml": render_view("b", "SELECT * FROM c.s.shared"),
    }
    root = project(files)
    texts = {
        "pipelines/c.yaml": render_view("c", "SELECT region FROM c.s.b"),
        "pipelines/d.yaml": render_flow("d", "SELECT 2 AS region", "create_table: false"),
    }
    assert list_messages(analyze_texts(root, take_snapshot(root), texts, texts)) == []


@pytest.mark.parametrize("has_snapshot", [True, False])
def test_table_can_have_the_columns_of_a_flow_in_another_file(project, has_snapshot):
    root = project(
        {
            "pipelines/a.yaml": render_flow("a", "SELECT 1 AS id", "cluster_columns: [region]"),
            "pipelines/b.yaml": render_flow("b", "SELECT 1 AS id, 2 AS region", "create_table: false"),
        }
    )
    snapshot = take_snapshot(root) if has_snapshot else ProjectSnapshot()
    assert list_messages(analyze_texts(root, snapshot, {}, ["pipelines/a.yaml"])) == []


@pytest.mark.tools
@pytest.mark.parametrize("root", GOLDEN_PROJECTS, ids=lambda root: root.parent.name)
def test_each_golden_file_has_only_diagnostics_of_the_check(root):
    snapshot = take_snapshot(root)
    session = open_workspace(root, None, {})
    expected_keys = collect_check_keys(root, session.options.env, {})
    assert snapshot.file_inputs
    for file in snapshot.file_inputs:
        diagnostics = analyze_files(session, snapshot, [file]).analysis_diagnostics
        assert {(diagnostic.code, diagnostic.location) for diagnostic in diagnostics} <= expected_keys, file


@pytest.mark.tools
def test_random_edits_give_only_diagnostics_of_the_check():
    snapshot = take_snapshot(EXAMPLE)
    paths = [path for directory in ("pipelines", "sql", "blueprints") for path in EXAMPLE.glob(f"{directory}/**/*.*")]
    column_pattern = re.compile(r"\b(amount|shop|tier|customer_id|order_id|order_date|quantity)\b")
    texts = {path.relative_to(EXAMPLE).as_posix(): path.read_text() for path in sorted(paths)}
    files = [file for file, text in texts.items() if column_pattern.search(text)]
    diagnostic_count = 0
    for generator in generate_seeded_randoms(40):
        overlays = {}
        for file in generator.sample(files, 2):
            match = generator.choice(list(column_pattern.finditer(texts[file])))
            name = generator.choice(["renamed", "order_date", "tier"])
            overlays[file] = (texts[file][: match.start()] + name + texts[file][match.end() :]).encode()
        dependent_files = [dependent for file in overlays for dependent in list_dependent_files(snapshot, file)]
        analysis = analyze_files(open_workspace(EXAMPLE, None, overlays), snapshot, dependent_files)
        keys = {(diagnostic.code, diagnostic.location) for diagnostic in analysis.analysis_diagnostics}
        assert keys <= collect_check_keys(EXAMPLE, "dev", overlays), overlays
        diagnostic_count += len(keys)
    assert diagnostic_count > 20

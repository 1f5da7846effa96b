"""Sharing work among environments, and splitting a large file into units, do not change the result."""

import subprocess
import sys
import threading
from pathlib import Path

import pytest
from lhpc.compiler import Options, check, compile_project
from lhpc.compiler.diagnostics.locations import find_origin_map, resolve_origin
from lhpc.compiler.diagnostics.origin_summary import summarize_origins
from lhpc.compiler.driver import environments, graph_analysis, units
from lhpc.compiler.passes import registry
from lhpc.compiler.passes.file_expansion import expand_file
from lhpc.compiler.session import workers
from msgspec.structs import replace

ENVIRONMENTS = ["dev", "prod", "test"]
BLUEPRINT = """\
name: shop
parameters:
  - {name: tenant, required: true}
  - {name: column, default: id}
flowgroups:
  - pipeline: "%{tenant}"
    flowgroup: "%{tenant}_orders"
    actions:
      - name: write
        type: write
        write_target:
          type: materialized_view
          catalog: ${catalog}
          schema: "%{tenant}"
          table: orders
          sql: SELECT %{column} FROM (SELECT 1 AS ${key})
"""
STREAM_READ_IN_BATCH = """
pipeline: stream
flowgroup: stream
variables: {view: v_rows}
actions:
  - name: load
    type: load
    readMode: stream
    source: {type: delta, catalog: "${catalog}", schema: raw, table: rows}
    target: "%{view}"
  - name: write
    type: write
    write_target:
      type: materialized_view
      catalog: "${catalog}"
      schema: gold
      table: rows
      sql: SELECT * FROM v_rows
"""
PROD_ONLY = """\
pipeline: audit
flowgroup: audit
environments: [prod]
actions:
  - {name: w, type: write, write_target: {type: materialized_view, catalog: c, schema: s, table: t, sql: SELECT 1}}
"""


def render_matrix(*rows):
    return "use_blueprint: shop\nmatrix:\n  include:\n" + "".join(f"    - {{{row}}}\n" for row in rows)


@pytest.fixture
def options(project):
    files = {
        "blueprints/shop.yaml": BLUEPRINT,
        "pipelines/shops.yaml": render_matrix("tenant: a", "tenant: b", "tenant: c"),
        "pipelines/audit.yaml": PROD_ONLY,
    }
    for env, key in zip(ENVIRONMENTS, ["id", "id", "other"], strict=True):
        files[f"substitutions/{env}.yaml"] = f"{env}: {{catalog: shop_{env}, key: {key}}}"
    return Options(root=project(files), format=False)


def summarize_compilation(compilation):
    flowgroups = list(compilation.program.flowgroups())
    return compilation.diagnostics, compilation.pipelines, compilation.coverage, flowgroups


@pytest.mark.parametrize(
    ("worker_count", "max_query_count", "can_fork"),
    [(1, 100, True), (2, 100, True), (2, -1, True), pytest.param(2, 100, False, marks=pytest.mark.tools)],
)
def test_check_of_all_environments_equals_separate_checks(
    options, monkeypatch, worker_count, max_query_count, can_fork
):
    monkeypatch.setattr(environments, "MAX_REPEATED_QUERY_COUNT", max_query_count)
    if not can_fork:
        monkeypatch.setattr(threading, "active_count", lambda: 2)
    monkeypatch.setattr(environments, "MIN_PARALLEL_FLOWGROUP_COUNT", 1)
    for rows in (["tenant: a", "tenant: b"], ["tenant: b", "tenant: c, column: other"]):
        (options.root / "pipelines/shops.yaml").write_text(render_matrix(*rows))
        joint = check(replace(options, workers=worker_count)).compilations
        separate = [check(replace(options, cache=False), [env]).compilations[0] for env in ENVIRONMENTS]
        assert list(map(summarize_compilation, joint)) == list(map(summarize_compilation, separate))
        assert ["audit" in compilation.pipelines for compilation in joint] == [False, True, False]
        assert joint[1].diagnostics != joint[2].diagnostics
        # With two workers, other processes have linked the later environments.
        assert (joint[2].session.cache.miss_count == 0) == (worker_count == 2)


def test_split_file_equals_unsplit_file_after_edits(options, monkeypatch):
    options = replace(options, analyze=True)
    for rows in (
        ["tenant: a", "tenant: b, column: missing", "tenant: 'not valid!'"],
        ["tenant: new", "tenant: a", "tenant: b, column: missing", "tenant: 'not valid!'"],
        ["tenant: b", "tenant: a"],
    ):
        (options.root / "pipelines/shops.yaml").write_text(render_matrix(*rows))
        expected = compile_project(replace(options, cache=False))
        with monkeypatch.context() as patch:
            patch.setattr(units, "MAX_FLOWGROUPS_PER_UNIT", 1)
            actual = compile_project(options)
        assert bool(actual.diagnostics) == (len(rows) > 2)
        assert summarize_compilation(actual) == summarize_compilation(expected)
        assert actual.files == expected.files


def test_inserting_a_matrix_row_compiles_one_flowgroup(options, monkeypatch):
    monkeypatch.setattr(units, "MAX_FLOWGROUPS_PER_UNIT", 1)
    compile_project(options)
    (options.root / "pipelines/shops.yaml").write_text(render_matrix(*(f"tenant: {name}" for name in "dabc")))
    compiled_indexes = []
    run_batch = units.run_shared_passes

    def record_batch(session, sources):
        compiled_indexes.extend(source.origins.index for source in sources)
        return run_batch(session, sources)

    monkeypatch.setattr(units, "run_shared_passes", record_batch)
    assert len(compile_project(options).files) == 4
    assert compiled_indexes == [0]


def test_credential_scan_follows_edits_and_stores_no_credential(options, run):
    (options.root / "pipelines/bad.yaml").write_text("pipeline: p\nflowgroup: f\nactions: [{type: correct-horse}]")
    assert "correct-horse" in run(options.root, "build", "-e", "dev").output
    (options.root / "substitutions/prod.yaml").write_text("prod: {password: correct-horse, api_key: battery-staple}")
    for _ in range(2):
        assert "correct-horse" not in run(options.root, "build", "-e", "dev").output
    (scan_cache,) = options.root.glob(".lhpc/scan-????????")
    assert b"battery-staple" not in scan_cache.read_bytes()


@pytest.mark.parametrize("name", ["loads", "transforms", "writes"])
def test_no_pass_changes_origins_after_the_last_origin_pass(name):
    root = Path(__file__).parents[2] / "golden" / name / "project"
    compilation = compile_project(Options(root=root, backend=None, cache=False))
    session = compilation.session
    later_passes = registry.TYPED_PASSES[registry.TYPED_PASSES.index(registry.resolve_tags) + 1 :]
    assert compilation.ok
    for flowgroup in compilation.program.flowgroups():
        source = expand_file(session, flowgroup.file)[flowgroup.index]
        staged = registry.run_flowgroup_passes(session, source, registry.LAST_ORIGIN_PASS_NAME).flowgroup
        origins = staged.origins
        for typed_pass in later_passes:
            staged = typed_pass(session, staged)
        assert staged.origins is origins


def test_cached_builds_omit_slow_imports(options):
    (options.root / "pipelines/empty.yaml").write_text("")
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); from lhpc.cli.main import main; main()"
    command = [sys.executable, "-c", script, "build", "-e", "dev", "--max-workers", "1"]
    cold, unchanged = (subprocess.run(command, cwd=options.root, capture_output=True, text=True) for _ in range(2))
    assert "1 warning" in unchanged.stderr
    assert {"yaml", "mako", "lark"} <= set(cold.stdout.split())
    assert {"yaml", "mako", "lark"}.isdisjoint(unchanged.stdout.split())
    (options.root / "pipelines/shops.yaml").write_text(render_matrix("tenant: z"))
    edited = subprocess.run(command, cwd=options.root, capture_output=True, text=True)
    assert (options.root / "generated/dev/z/z_orders.py").exists()
    assert "lark" not in edited.stdout.split()


@pytest.mark.usefixtures("background_forks")
def test_checks_in_a_background_process_equal_serial_checks(options, monkeypatch):
    monkeypatch.setattr(graph_analysis, "MIN_PARALLEL_ACTION_COUNT", 1)
    (options.root / "pipelines/stream.yaml").write_text(STREAM_READ_IN_BATCH)
    expected = check(replace(options, workers=1, cache=False), ["dev"]).diagnostics
    assert "LHP-VAL-122" in [diagnostic.code for diagnostic in expected]
    assert check(replace(options, workers=2), ["dev"]).diagnostics == expected
    suppressed = STREAM_READ_IN_BATCH.replace("FROM v_rows", "FROM v_rows  # lhpc: ignore VAL-122")
    (options.root / "pipelines/stream.yaml").write_text(suppressed)
    assert len(check(replace(options, workers=2), ["dev"]).diagnostics) == len(expected) - 1


@pytest.mark.parametrize("name", ["stream", "harbour"])
def test_summaries_give_the_same_origins_as_the_passes(options, name):
    (options.root / "pipelines/stream.yaml").write_text(STREAM_READ_IN_BATCH)
    if name == "harbour":
        options = Options(root=Path(__file__).parents[1] / "graph/harbour", cache=False)
    compilation = compile_project(replace(options, include_tests=True))
    session = compilation.session
    reference_count = 0
    for flowgroup in compilation.program.flowgroups():
        origins = find_origin_map(session, flowgroup.at())
        summary = summarize_origins(flowgroup, origins)
        paths = [("actions", index, *keys) for index, marks in summary.value_marks.items() for keys in marks]
        for path in paths:
            reference = flowgroup.at(None, *path)
            assert summary.has_mark(reference)
            actual = resolve_origin(session, reference, summary.create_origin_map(flowgroup.file))
            assert actual == resolve_origin(session, reference, origins)
            reference_count += 1
    assert reference_count > 3


def test_edit_compiled_in_a_fork_equals_cold_build(options, monkeypatch, background_forks):
    monkeypatch.setattr(workers, "MIN_PREPARED_ENTRY_COUNT", 1)
    options = replace(options, workers=2)
    compile_project(options)
    for rows in (["tenant: a", "tenant: new"], ["tenant: 'not valid!'"], ["tenant: b"]):
        (options.root / "pipelines/shops.yaml").write_text(render_matrix(*rows))
        background_forks.clear()
        actual = compile_project(options)
        assert background_forks
        expected = compile_project(replace(options, cache=False, workers=1))
        assert summarize_compilation(actual) == summarize_compilation(expected)
        assert actual.files == expected.files

"""The explorer's pipeline edges, column lineage and types equal those of `dag`, `lineage` and `describe`."""

import json
import shutil
from collections import defaultdict
from pathlib import Path

import pytest
from lhpc.backends.reports.dag.lineage import render_lineage
from lhpc.compiler import Options, compile_project
from lhpc.compiler.inspection.datasets import build_typed_graph, create_dataset_record
from lhpc.compiler.inspection.explorer import build_catalog
from lhpc.ir.graph import find_reachable_nodes

REPOSITORY = Path(__file__).parents[3]
# `faults` does not compile, so it has no explorer.
PROJECT_ROOTS = {path.parent.name: path for path in REPOSITORY.glob("golden/*/project") if path.parent.name != "faults"}
PROJECT_ROOTS["retail"] = REPOSITORY / "examples" / "retail"


def compile_with_tests(root, env="dev"):
    return compile_project(Options(root=root, env=env, include_tests=True, bundle=False, cache=False))


def index_column_edges(catalog, include_indirect):
    """Return the adjacency lists that the page builds from `catalog`, by direction."""
    edges = {"upstream": defaultdict(list), "downstream": defaultdict(list)}
    for table in catalog.tables:
        for column in table.columns:
            column_id = (table.key, column.key)
            edges["upstream"][column_id] += column.lineage.sources
            for source in column.lineage.sources:
                edges["downstream"][source].append(column_id)
            if include_indirect:
                edges["upstream"][column_id] += column.lineage.indirect_sources
                edges["downstream"][column_id] += column.lineage.indirect_targets
    return edges


def assert_lineage_matches(catalog, graph):
    lineages = {(table.key, column.key): column.lineage for table in catalog.tables for column in table.columns}
    for include_indirect in (False, True):
        for direction, edges in index_column_edges(catalog, include_indirect).items():
            for root in lineages:
                nodes = json.loads(render_lineage(graph, root, [direction], "json", include_indirect))["nodes"]
                expected_ids = {
                    node_id for node_id, node in nodes.items() if node["kind"] not in ("view", "temp_table", "test")
                }
                columns = [root, *find_reachable_nodes([root], edges.__getitem__)]
                assert set(map(".".join, columns)) == expected_ids, (root, direction, include_indirect)
                if direction == "upstream" and not include_indirect:
                    stops = {(stop.dataset, stop.reason) for key in columns for stop in lineages[key].upstream_stops}
                    expected_stops = {
                        (node["dataset"], node["stop_reason"]) for node in nodes.values() if node["stop_reason"]
                    }
                    assert stops == expected_stops, root


@pytest.mark.parametrize("name", sorted(PROJECT_ROOTS))
def test_catalog_matches_dag_lineage_and_describe(name, run, tmp_path):
    root = shutil.copytree(PROJECT_ROOTS[name], tmp_path / "project")
    env = "prod" if (root / "substitutions/prod.yaml").exists() else "dev"
    compilation = compile_with_tests(root, env)
    catalog = build_catalog(compilation)
    assert catalog.tables

    result = run(root, "dag", "--env", env, "--format", "json")
    assert result.exit_code == 0, result.output
    report = json.loads((root / ".lhp/dependencies/pipeline_dependencies.json").read_text("utf-8"))
    expected_edges = {name: pipeline["depends_on"] for name, pipeline in report["pipelines"].items()}
    if name == "operations":
        # `dag` omits the generated monitoring pipeline.
        expected_edges["shop_event_log_monitoring"] = []
    assert {pipeline.name: pipeline.depends_on for pipeline in catalog.pipelines} == expected_edges

    graph = build_typed_graph(compilation)
    assert_lineage_matches(catalog, graph)
    for table in catalog.tables:
        columns = [
            {"name": column.name, "type": column.type or None} for column in table.columns if not column.presumed
        ]
        assert columns == create_dataset_record(graph.datasets[table.key])["columns"]


def create_flowgroup_yaml(table, sql, *actions, **settings):
    target = {"type": "materialized_view", "catalog": "c", "schema": "s", "table": table, "sql": sql, **settings}
    write = {"name": "write", "type": "write", "write_target": target}
    return json.dumps({"pipeline": "p", "flowgroup": table, "actions": [*actions, write]})


def index_columns(catalog):
    return {f"{table.key}.{column.key}": column for table in catalog.tables for column in table.columns}


def test_unlisted_column_is_traced_forward_through_select_star(project):
    queries = {"named": "SELECT id FROM c.s.raw", "copy": "SELECT * FROM c.s.raw", "copy2": "SELECT * FROM c.s.copy"}
    root = project({f"pipelines/{table}.yaml": create_flowgroup_yaml(table, sql) for table, sql in queries.items()})
    compilation = compile_with_tests(root)
    catalog = build_catalog(compilation)
    column = index_columns(catalog)["c.s.copy2.id"]
    assert column.presumed
    assert column.lineage.sources == [("c.s.copy", "id")]
    assert_lineage_matches(catalog, build_typed_graph(compilation))


def test_lineage_stops_at_python_transform_in_both_directions(project):
    load = {"name": "load", "type": "load", "source": {"type": "sql", "sql": "SELECT id FROM c.s.a"}, "target": "v_a"}
    transform = {
        "name": "score",
        "type": "transform",
        "transform_type": "python",
        "source": "v_a",
        "module_path": "score.py",
        "function_name": "score",
        "target": "v_scored",
    }
    root = project(
        {
            "score.py": "import models\n\ndef score(df, spark, parameters):\n    return models.apply(df)\n",
            "pipelines/a.yaml": create_flowgroup_yaml("a", "SELECT 1 AS id"),
            "pipelines/b.yaml": create_flowgroup_yaml("b", "SELECT id FROM v_scored", load, transform),
        }
    )
    columns = index_columns(build_catalog(compile_with_tests(root)))
    assert [stop.dataset for stop in columns["c.s.a.id"].lineage.downstream_stops] == ["v_scored"]
    assert [stop.dataset for stop in columns["c.s.b.id"].lineage.upstream_stops] == ["v_scored"]


def test_published_view_label_and_materialized_view_rules(project):
    root = project(
        {
            "rules.yaml": "- {name: positive, expression: id > 0, failureAction: drop}",
            "pipelines/a.yaml": create_flowgroup_yaml("a", "SELECT 1 AS id", expectations_file="rules.yaml"),
            "pipelines/b.yaml": create_flowgroup_yaml("b", "SELECT id FROM c.s.a", type="view"),
        }
    )
    tables = build_catalog(compile_with_tests(root)).tables
    assert [table.kind_label for table in tables] == ["materialized view", "published view"]
    assert tables[1].files == ["pipelines/b.yaml", "generated/dev/p/b.sql"]
    assert [(rule.name, rule.on_violation) for rule in tables[0].rules] == [("positive", "drop")]

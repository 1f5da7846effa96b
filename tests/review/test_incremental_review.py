"""A review with the cache, overlays and a reduced scope equals one that exports and analyzes everything."""

import json
import random

import pytest
import yaml
from lhpc.compiler.review import versions
from lhpc.compiler.review.analysis.scope import ReviewScope
from lhpc.compiler.review.baseline import compilation, git

DIFF = ("diff", "--env", "prod", "--against", "HEAD")
PIPELINE_COUNT = 10
TABLE_COUNT = 14
COLUMN_TYPES = ("INT", "BIGINT", "STRING")
PROJECTIONS = (
    "*",
    "id, amount, email",
    "id, amount",
    "id, CAST(amount AS STRING) AS amount, email",
    "id, amount, sha2(email, 256) AS email",
    "id, amount AS total, email",
)


def create_random_table(random_generator, index):
    """Return the parameters of a flowgroup. Tables of two catalogs can share a name, which makes a read ambiguous."""
    source_index = random_generator.randrange(index) if index > 2 else None
    return {
        "pipeline": f"p{random_generator.randrange(PIPELINE_COUNT)}",
        "catalog": random_generator.choice(["main", "main", "main", "other"]),
        "table": f"t{random_generator.choice([index] * 7 + [random_generator.randrange(TABLE_COUNT)])}",
        "source": None if source_index is None else f"t{source_index}",
        "qualifier": random_generator.choice(["main.bronze.", "main.bronze.", "MAIN.`bronze`.", "bronze.", ""]),
        "reader": random_generator.choice(["sql", "sql", "sql", "python"]),
        "projection": random_generator.choice(PROJECTIONS),
        "amount_type": random_generator.choice(COLUMN_TYPES),
        "mask": random_generator.choice(["", " MASK main.security.hide"]),
        "is_streaming": random_generator.random() < 0.7,
        "write_name": random_generator.choice(["write", "append"]),
    }


def write_flowgroup(root, index, table):
    view = f"v{index}"
    load = {"name": f"load{index}", "type": "load", "target": view}
    target = {"catalog": table["catalog"], "schema": "bronze", "table": table["table"]}
    target["type"] = "streaming_table" if table["is_streaming"] else "materialized_view"
    source_name = f"{table['qualifier']}{table['source']}"
    if table["source"] is None:
        columns = f"id INT, amount {table['amount_type']}, email STRING"
        load["source"] = {"type": "cloudfiles", "format": "json", "path": f"/Volumes/in/{index}"}
        load["source"]["options"] = {"cloudFiles.schemaHints": columns}
        target |= {"type": "streaming_table", "table_schema": columns + table["mask"]}
    elif table["reader"] == "python":
        # The module computes the name, so that no search for it in the text could find this reader.
        code = f"def get_df(spark, parameters):\n    return spark.table({source_name[:-1]!r} + {source_name[-1]!r})\n"
        (root / f"reader{index}.py").write_text(code)
        load["source"] = {"type": "python", "module_path": f"reader{index}.py"}
    else:
        relation = f"STREAM({source_name})" if table["is_streaming"] else source_name
        (root / f"query{index}.sql").write_text(f"SELECT {table['projection']} FROM {relation}\n")
        load["source"] = {"type": "sql", "sql_path": f"query{index}.sql"}
    write = {"name": f"{table['write_name']}{index}", "type": "write", "source": view, "write_target": target}
    flowgroup = {"pipeline": table["pipeline"], "flowgroup": f"g{index}", "actions": [load, write]}
    (root / f"pipelines/g{index}.yaml").write_text(yaml.safe_dump(flowgroup))


class RandomProject:
    """Flowgroups with random dependencies, which are added to the project at `root`."""

    def __init__(self, root, seed):
        self.root = root
        self.random_generator = random.Random(seed)
        self.tables = {}
        for index in range(TABLE_COUNT):
            self.update_table(index, create_random_table(self.random_generator, index) | {"table": f"t{index}"})

    def update_table(self, index, table):
        """Write `table`, unless another flowgroup already creates it."""
        other_names = [(other["catalog"], other["table"]) for key, other in self.tables.items() if key != index]
        if (table["catalog"], table["table"]) not in other_names:
            self.tables[index] = table
            write_flowgroup(self.root, index, table)

    def apply_random_edit(self):
        index = self.random_generator.randrange(TABLE_COUNT)
        table = create_random_table(self.random_generator, index)
        if index not in self.tables:
            self.update_table(index, table)
        elif self.random_generator.random() < 0.1:
            del self.tables[index]
            (self.root / f"pipelines/g{index}.yaml").unlink()
        else:
            keys = self.random_generator.sample(sorted(table), 3)
            self.update_table(index, self.tables[index] | {key: table[key] for key in keys})


@pytest.fixture
def review_scopes(monkeypatch):
    """The scope of each review that has run, and the number of pipelines in its project."""
    scopes = []
    find_review_scope = versions.find_review_scope

    def record_scope(old, new, *arguments):
        scope = find_review_scope(old, new, *arguments)
        scopes.append((scope.pipelines, len(new.pipelines)))
        return scope

    monkeypatch.setattr(versions, "find_review_scope", record_scope)
    return scopes


def run_full_review(run, root, *arguments):
    def select_all_pipelines(old, new, *_):
        names = {*old.pipelines, *new.pipelines}
        return ReviewScope(names, names)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(versions, "find_review_scope", select_all_pipelines)
        patch.setattr(compilation, "create_overlays", lambda *_: None)
        return run(root, *DIFF, "--no-cache", *arguments)


@pytest.mark.parametrize(
    ("seed", "step_count", "formats"),
    [(0, 3, ["json"]), *(pytest.param(seed, 15, ["json", "runbook"], marks=pytest.mark.tools) for seed in range(1, 5))],
)
def test_incremental_review_equals_full_review(seed, step_count, formats, checkout, run, review_scopes):
    project = RandomProject(checkout.root, seed)
    checkout.commit()
    outputs = set()
    for step in range(step_count):
        project.apply_random_edit()
        if project.random_generator.random() < 0.3:
            assert run(checkout.root, "build", "--env", "prod").exit_code == 0
        for output_format in formats:
            arguments = ("-s", "--format", output_format)
            result = run(checkout.root, *DIFF, *arguments)
            assert result.exit_code == 0, result.output
            assert result.stdout == run_full_review(run, checkout.root, *arguments).stdout, f"step {step}"
            outputs.add(result.stdout)
        if project.random_generator.random() < 0.6:
            checkout.git("add", "-A")
            checkout.git("commit", "--allow-empty", "-qm", "Change")
    assert len(outputs) > step_count // 2
    assert any(0 < len(scope) < pipeline_count for scope, pipeline_count in review_scopes)


def test_only_changed_files_are_read_from_git(checkout, run, monkeypatch):
    requested_ids = []
    read_blobs = git.read_blobs

    def record_ids(repository, commit, object_ids):
        requested_ids.extend(object_ids)
        return read_blobs(repository, commit, object_ids)

    monkeypatch.setattr(git, "read_blobs", record_ids)
    run(checkout.root, *DIFF)
    unread_ids = set(requested_ids)
    checkout.edit("totals", "sum", "max")
    run(checkout.root, *DIFF)
    assert checkout.git("rev-parse", "HEAD:data/pipelines/orders.yaml") not in requested_ids
    assert set(requested_ids) - unread_ids == {checkout.git("rev-parse", "HEAD:data/pipelines/totals.yaml")}


def test_edit_that_the_index_hides_is_reviewed(checkout, run):
    checkout.git("update-index", "--assume-unchanged", "data/pipelines/orders.yaml")
    checkout.edit("orders", "write_orders", "write_all_orders")
    assert run(checkout.root, *DIFF, "--fail-on", "duplicates").exit_code == 1


def test_baseline_reads_its_own_version_of_a_file_outside_the_project(checkout, run):
    (checkout.repository / "query.sql").write_text("SELECT 1 AS id, 2 AS amount")
    checkout.edit("totals", "sql: SELECT", "sql_path: ../query.sql #")
    checkout.commit()
    (checkout.repository / "query.sql").write_text("SELECT 1 AS id")
    changes = json.loads(run(checkout.root, *DIFF, "--format", "json").stdout)["changes"]
    assert changes[0]["summary"].startswith("Drops column") and changes[0]["object"].endswith(".amount")

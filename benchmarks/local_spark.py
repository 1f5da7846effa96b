"""Times the local Spark commands as whole processes, beside another installation of lhpc.

python benchmarks/local_spark.py --baseline PATH_TO_OTHER_LHPC [--example DIRECTORY] [--rounds N] [retail] [tenants]

Both installations run the same project. If the baseline cannot build the current example, extract its own with
`git archive COMMIT examples`, and pass the `retail` directory as `--example`.

A cold command starts without a session. The baseline may lack `show`, so its `query` is the reference for both. Each
timed `show` follows an edit that changes its rows.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import yaml

EXAMPLE = Path(__file__).parents[1] / "examples/retail"
LHPC = str(Path(sys.executable).with_name("lhpc"))
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "CI"}
UNIT_TEST_COUNT = 10
TENANT_COUNT = 8
TENANT_BLUEPRINT = """\
name: tenant
parameters: [{name: tenant, required: true}]
flowgroups:
  - pipeline: "%{tenant}"
    flowgroup: orders
    actions:
      - name: load_orders
        type: load
        source:
          type: cloudfiles
          format: json
          path: "/landing/%{tenant}"
          options:
            cloudFiles.schemaHints: id BIGINT, customer STRUCT<email STRING>, lines ARRAY<STRUCT<sku STRING, price INT>>
        target: v_orders
      - {name: flatten, type: transform, transform_type: sql, source: v_orders, sql_path: lines.sql, target: v_lines}
      - name: anonymize
        type: transform
        transform_type: python
        source: v_lines
        readMode: stream
        module_path: anonymize.py
        function_name: anonymize
        target: v_anonymous
      - name: write_lines
        type: write
        source: v_anonymous
        write_target: {type: streaming_table, catalog: main, schema: "%{tenant}", table: lines}
"""
ANONYMIZE = """\
from pyspark.sql import functions as F


def anonymize(df, spark, parameters):
    return df.withColumn("email", F.sha2("email", 256)).withColumn("price", F.abs("price"))
"""


class Edit(NamedTuple):
    """Adds a number to the first occurrence of `expression` in `file`."""

    file: str
    expression: str


class Workload(NamedTuple):
    create_project: Callable[[Path], None]
    view: str
    view_edit: Edit
    """Changes `view`, and therefore an input of `table`."""
    table: str
    table_edit: Edit


class CommandResult(NamedTuple):
    seconds: float
    output: str


def write_unit_tests(root: Path, tests: list[dict[str, object]]) -> None:
    """Replace the project's unit tests with `UNIT_TEST_COUNT` repetitions of `tests`."""
    shutil.rmtree(root / "unit_tests", ignore_errors=True)
    (root / "unit_tests").mkdir()
    repeated = [tests[index % len(tests)] | {"name": f"test {index}"} for index in range(UNIT_TEST_COUNT)]
    (root / "unit_tests/tests.yaml").write_text(
        yaml.safe_dump(json.loads(json.dumps({"tests": repeated}, default=str)))
    )


def create_retail_project(example: Path, root: Path) -> None:
    shutil.copytree(example, root, ignore=shutil.ignore_patterns(".lhpc", "generated"))
    files = sorted(root.glob("unit_tests/*.yaml"), reverse=True)
    write_unit_tests(root, [test for file in files for test in yaml.safe_load(file.read_text())["tests"]])


def create_tenant_project(root: Path) -> None:
    tenants = [f"t{index}" for index in range(TENANT_COUNT)]
    order = {"customer": {"email": "a@example.com"}, "lines": [{"sku": "A", "price": 2}, {"sku": "B", "price": 3}]}
    all_lines = " UNION ALL ".join(f"SELECT * FROM main.{tenant}.lines" for tenant in tenants)
    target = {"type": "materialized_view", "catalog": "main", "schema": "gold", "table": "revenue"}
    target["sql"] = f"SELECT sku, sum(price) AS revenue FROM ({all_lines}) GROUP BY sku"
    gold = {
        "pipeline": "gold",
        "flowgroup": "revenue",
        "actions": [{"name": "w", "type": "write", "write_target": target}],
    }
    files = {
        "lhp.yaml": "name: tenants\n",
        "substitutions/dev.yaml": "dev: {}\n",
        "blueprints/tenant.yaml": TENANT_BLUEPRINT,
        "pipelines/tenants.yaml": json.dumps({"use_blueprint": "tenant", "matrix": {"tenant": tenants}}),
        "pipelines/gold.yaml": json.dumps(gold),
        "lines.sql": "SELECT id, customer.email, inline(lines) FROM STREAM(v_orders)\n",
        "anonymize.py": ANONYMIZE,
    }
    for tenant in tenants:
        files[f"samples/landing/{tenant}/a.json"] = "\n".join(json.dumps(order | {"id": index}) for index in range(100))
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    given = [{"input": "t0/v_orders", "rows": [order | {"id": 1}]}]
    write_unit_tests(root, [{"given": given, "expect": [{"output": "main.t0.lines", "rows": order["lines"]}]}])


def create_workloads(example: Path) -> dict[str, Workload]:
    return {
        "retail": Workload(
            create_project=partial(create_retail_project, example),
            view="v_meadow_checked",
            view_edit=Edit("blueprints/shop_orders.yaml", "quantity * unit_price"),
            table="retail_dev.gold.daily_sales",
            table_edit=Edit("sql/daily_sales.sql", "sum(amount)"),
        ),
        "tenants": Workload(
            create_project=create_tenant_project,
            view="t0/v_anonymous",
            view_edit=Edit("anonymize.py", 'F.abs("price")'),
            table="main.gold.revenue",
            table_edit=Edit("pipelines/gold.yaml", "sum(price)"),
        ),
    }


def time_command(command: list[str], root: Path) -> CommandResult:
    start_time = time.perf_counter()
    result = subprocess.run(command, cwd=root, env=ENVIRONMENT, capture_output=True, text=True, check=False)
    if result.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{result.stdout[-1000:]}{result.stderr[-1000:]}")
    return CommandResult(time.perf_counter() - start_time, result.stdout)


def time_show_after_edits(root: Path, dataset: str, edit: Edit, round_count: int) -> list[float]:
    command = [LHPC, "show", dataset]
    outputs = {time_command(command, root).output}
    durations: list[float] = []
    file = root / edit.file
    for _ in range(round_count):
        # Edits accumulate, so no version of the project is shown twice.
        file.write_text(file.read_text().replace(edit.expression, f"{edit.expression} + 1", 1))
        result = time_command(command, root)
        if result.output in outputs:
            sys.exit(f"An edit of {edit.file} did not change the rows of {dataset}")
        outputs.add(result.output)
        durations.append(result.seconds)
    return durations


def print_row(name: str, baseline_seconds: float, cold_text: str, warm_durations: list[float]) -> None:
    warm_seconds = statistics.median(warm_durations)
    ratio = baseline_seconds / warm_seconds
    print(f"| {name} | {baseline_seconds:.1f} s | {cold_text} | {warm_seconds:.2f} s | {ratio:.1f} |", flush=True)


def measure_workload(workload: Workload, directory: Path, baseline: str, round_count: int) -> None:
    root = directory / "current"
    baseline_root = directory / "baseline"
    workload.create_project(root)
    workload.create_project(baseline_root)
    commands = {
        "run --full-refresh": ["run", "--full-refresh"],
        "query": ["query", f"SELECT * FROM {workload.table}"],
        f"test ({UNIT_TEST_COUNT} tests)": ["test"],
    }
    previews = {
        "show VIEW after editing it": (workload.view, workload.view_edit),
        "show TABLE after editing it": (workload.table, workload.table_edit),
        "show TABLE after editing all its inputs": (workload.table, workload.view_edit),
    }
    baseline_seconds: dict[str, float] = {}
    cold_seconds: dict[str, float] = {}
    try:
        for name, arguments in commands.items():
            time_command([LHPC, "spark", "stop"], root)
            baseline_seconds[name] = time_command([baseline, *arguments], baseline_root).seconds
            cold_seconds[name] = time_command([LHPC, *arguments], root).seconds
        print("| Command | Baseline | Cold | Warm | Baseline / warm |\n|---|---|---|---|---|")
        for name, arguments in commands.items():
            durations = [time_command([LHPC, *arguments], root).seconds for _ in range(round_count)]
            print_row(name, baseline_seconds[name], f"{cold_seconds[name]:.1f} s", durations)
        for name, (dataset, edit) in previews.items():
            print_row(name, baseline_seconds["query"], "", time_show_after_edits(root, dataset, edit, round_count))
    finally:
        time_command([LHPC, "spark", "stop"], root)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--baseline", required=True, help="the lhpc executable to compare with")
    parser.add_argument("--example", type=Path, default=EXAMPLE, help="the project of the retail workload")
    parser.add_argument("--rounds", type=int, default=3, help="timed warm runs; the median is reported")
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help="retail or tenants")
    options = parser.parse_args()
    workloads = create_workloads(options.example)
    for name in options.workloads or workloads:
        print(f"\n{name}\n", flush=True)
        with tempfile.TemporaryDirectory() as directory:
            measure_workload(workloads[name], Path(directory), options.baseline, options.rounds)


if __name__ == "__main__":
    main()

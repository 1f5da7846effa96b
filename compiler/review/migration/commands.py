"""Formats the shell commands and SQL names of a runbook."""

import json
import shlex
from graphlib import CycleError

from ....ir.columns import format_table_name
from ....ir.graph import Dataset, compute_topological_levels
from ....ir.program import Program
from ....ir.writes import TableWrite
from ..analysis.project_version import ProjectVersion
from ..model.changes import format_code

DOCUMENTATION = "https://docs.databricks.com/aws/en"


def format_bundle_command(program: Program, *arguments: str) -> str:
    target_flags = [f"--target={target}" for target in program.deployment.targets[:1]]
    return shlex.join(["databricks", "bundle", arguments[0], *target_flags, *arguments[1:]])


def format_sql_name(dataset: Dataset, suffix: str = "") -> str:
    """Return the quoted name of the table `dataset`, with `suffix` appended to its last part."""
    action = dataset.writers[0].action
    assert isinstance(action, TableWrite)
    table = action.write_target
    return format_table_name(table.catalog, table.schema, table.table.strip("`") + suffix)


def format_names(datasets: list[Dataset]) -> str:
    return ", ".join(format_code(dataset.name) for dataset in datasets)


def format_refresh_commands(version: ProjectVersion, keys: set[str]) -> list[str]:
    """Return the commands that fully refresh the tables `keys`, each after the tables that it reads."""
    graph = version.graph
    datasets = [dataset for dataset in version.sorted_datasets if dataset.key in keys]
    datasets_by_pipeline: dict[str, list[Dataset]] = {}
    edges: dict[str, set[str]] = {}
    for dataset in datasets:
        pipeline = dataset.pipeline or ""
        datasets_by_pipeline.setdefault(pipeline, []).append(dataset)
        upstream_pipelines = {
            graph.datasets[key].pipeline or "" for key in graph.find_upstream(dataset.key) if key in keys
        }
        edges.setdefault(pipeline, set()).update(upstream_pipelines - {pipeline})
    try:
        batches = [datasets_by_pipeline[name] for level in compute_topological_levels(edges) for name in level]
    except CycleError:
        batches = [[dataset] for dataset in datasets]
    return [_format_refresh_command(version.program, batch) for batch in batches]


def _format_refresh_command(program: Program, datasets: list[Dataset]) -> str:
    pipeline = program.pipelines[datasets[0].pipeline or ""]
    names = [format_sql_name(dataset) if dataset.kind == "streaming_table" else dataset.name for dataset in datasets]
    if program.target.bundle:
        flags = [f"--full-refresh={name}" for name in names]
        return format_bundle_command(program, "run", pipeline.resource_key, *flags)
    request = json.dumps({"full_refresh_selection": names})
    return shlex.join(["databricks", "pipelines", "start-update", f"<ID of {pipeline.name}>", "--json", request])

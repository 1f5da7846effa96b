"""`lhpc describe`."""

import json
from typing import Unpack

import click

from ...compiler.inspection.datasets import create_dataset_record, find_typed_datasets
from ...ir.graph import Dataset
from .. import common
from ..common import OptionValues


@click.command(name="describe")
@click.argument("dataset_name", metavar="[DATASET]", required=False)
@common.create_env_option(default="dev")
@click.option("--format", "style", type=click.Choice(["text", "json"]), default="text", help="Output format.")
@common.tests_option
@common.config_option
@common.cache_option
def describe_datasets(dataset_name: str | None, style: str, **values: Unpack[OptionValues]) -> None:
    """Print the columns and types of one table or view, or of all that the project defines.

    Name a table with enough of its last parts to be unique, and a view as NAME or PIPELINE/NAME.
    """
    values["backend"] = None
    values["bundle"] = False
    compilation = common.compile_or_exit(common.load_options(**values))
    datasets = find_typed_datasets(compilation, dataset_name)
    if style == "json":
        click.echo(json.dumps({"datasets": list(map(create_dataset_record, datasets))}, indent=2, ensure_ascii=False))
    else:
        click.echo("\n\n".join(map(_format_dataset, datasets)))


def _format_dataset(dataset: Dataset) -> str:
    kind = dataset.reported_kind.replace("_", " ")
    lines = [f"{dataset.name} ({kind} in {dataset.pipeline})" if dataset.pipeline else f"{dataset.name} ({kind})"]
    fields = dataset.schema.fields.values()
    name_width = max((len(field.name) for field in fields), default=0)
    lines += [f"  {field.name:{name_width}}  {field.type or 'unknown'}" for field in fields]
    if dataset.schema.is_open:
        lines.append("  (other columns are unknown)")
    return "\n".join(lines)

"""`lhpc lineage`."""

from typing import Unpack

import click

from ...backends.reports.dag.lineage import render_lineage
from ...compiler.inspection.datasets import build_lineage_graph
from .. import common
from ..common import OptionValues


@click.command(name="lineage")
@click.argument("subject", metavar="TABLE[.COLUMN]")
@common.create_env_option(default="dev")
@click.option("--upstream", is_flag=True, help="Show only its sources.")
@click.option("--downstream", is_flag=True, help="Show only its consumers.")
@click.option("--direct", is_flag=True, help="Omit join keys, filters and CDC conditions.")
@click.option(
    "--format", "style", type=click.Choice(["tree", "json", "mermaid"]), default="tree", help="Output format."
)
@common.tests_option
@common.cache_option
def show_lineage(
    subject: str, upstream: bool, downstream: bool, direct: bool, style: str, **values: Unpack[OptionValues]
) -> None:
    """Show the sources and consumers of a table, view or column.

    Name a table with enough of its last parts to be unique, and a view as NAME or PIPELINE/NAME.
    """
    values["backend"] = None
    values["bundle"] = False
    compilation = common.compile_or_exit(common.load_options(**values))
    graph, root = build_lineage_graph(compilation, subject)
    directions = ["upstream", "downstream"]
    if upstream != downstream:
        directions = ["upstream" if upstream else "downstream"]
    click.echo(render_lineage(graph, root, directions, style, not direct), nl=False)

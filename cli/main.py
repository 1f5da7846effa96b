"""The `lhpc` command. A subcommand's module is imported only when that command is used."""

import gc
import importlib
import importlib.util
import os
import sys
from pathlib import Path

import click

from ..ir.diagnostics import Failure

COMMANDS = {
    "init": "init:init_project",
    "build": "build:build_project",
    "check": "build:check_project",
    "diff": "diff:review_changes",
    "dag": "dag:write_dependency_reports",
    "describe": "describe:describe_datasets",
    "lineage": "lineage:show_lineage",
    "explain": "explain:explain_subject",
    "list": "listing:list_definitions",
    "substitutions": "listing:show_substitutions",
    "ir": "ir:print_ir",
    "run": "run:run_project",
    "query": "query:print_query_result",
    "show": "show:print_dataset",
    "test": "test:run_project_tests",
    "spark": "spark:manage_session",
    "docs": "docs:write_docs",
    "lsp": "lsp:start_server",
    "mcp": "mcp:start_mcp_server",
    "skill": "skill:manage_skill",
    "completion": "completion:print_completion_script",
    "quarantine-ddl": "quarantine_ddl:print_quarantine_ddl",
    "inspect-wheel": "inspect_wheel:inspect_wheel",
}
LHP_ALIASES = {
    "generate": "build:build_project",
    "validate": "build:validate_project",
    "deps": "dag:write_dependency_reports",
}
UNSUPPORTED_LHP_COMMANDS = {
    "web": "Use `lhpc docs` to explore a project, and `lhpc lsp` in your editor.",
    "telemetry": "lhpc collects no telemetry.",
}


class LazyCommandGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in UNSUPPORTED_LHP_COMMANDS:
            raise click.UsageError(f"lhpc has no `{cmd_name}` command. {UNSUPPORTED_LHP_COMMANDS[cmd_name]}", ctx)
        entry_point = (COMMANDS | LHP_ALIASES).get(cmd_name)
        if entry_point is None:
            return None
        module_name, _, function_name = entry_point.partition(":")
        return getattr(importlib.import_module(f"lhpc.cli.commands.{module_name}"), function_name)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except Failure as failure:
            # Imported on failure only, to keep start-up fast.
            from .formatters.diagnostics import print_failure

            print_failure(failure)
            ctx.exit(1)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except Exception as exception:
            if ctx.params["verbose"]:
                raise
            from ..ir.support.credentials import redact_text

            description = redact_text(f"{type(exception).__name__}: {exception}")
            click.echo(f"error[LHP-GEN-902]: lhpc failed unexpectedly: {description}", err=True)
            click.echo("  help: Report this internal error with the output of `lhpc -v ...`.", err=True)
            ctx.exit(3)


@click.group(cls=LazyCommandGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="lhpc", message="%(version)s")
@click.option(
    "-C",
    "working_directory",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Run in this directory.",
)
@click.option("-v", "--verbose", is_flag=True, help="Show the traceback of an internal error.")
@click.option("--log-file", is_flag=True, help="Also append diagnostics to .lhpc/lhpc.log.")
@click.option("--no-progress", is_flag=True, help="Disable the progress bar.")
@click.option("--perf", is_flag=True, hidden=True)
def lhpc(working_directory: Path | None, **_: bool) -> None:
    """Compile a Lakehouse Plumber project into Databricks Lakeflow pipelines.

    LHP's command names `generate` and `validate` are also accepted.
    """
    if working_directory:
        os.chdir(working_directory)


def _defer_optional_mako_imports() -> None:
    """Mako imports Pygments to highlight HTML error pages, and `importlib.metadata` to find its plug-ins."""
    sys.modules["mako.ext.pygmentplugin"] = None  # pyright: ignore[reportArgumentType]
    spec = importlib.util.find_spec("importlib.metadata")
    if spec and spec.loader and spec.name not in sys.modules:
        spec.loader = importlib.util.LazyLoader(spec.loader)
        module = importlib.util.module_from_spec(spec)
        sys.modules[spec.name] = module
        importlib.metadata = module  # pyright: ignore[reportAttributeAccessIssue]
        spec.loader.exec_module(module)


def main() -> None:
    # A collection after a large compilation would take 7% of the run. Long-running commands enable the collector.
    gc.disable()
    gc.set_threshold(1_000_000)
    _defer_optional_mako_imports()
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # pyright: ignore[reportAttributeAccessIssue]
    try:
        lhpc(prog_name="lhpc")
    finally:
        gc.freeze()  # skip the garbage collection at exit, which is slow for a large project

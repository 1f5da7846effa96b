"""Prints diagnostics in the requested format."""

import os
import shutil
import sys
from collections.abc import Callable, Sequence

import click

from ...compiler.inspection.workspace import locate_diagnostics, open_sources
from ...compiler.session.cache import ensure_state_directory
from ...compiler.session.session import CompilationSession
from ...ir.diagnostics import Diagnostic, Failure
from ..workspace import create_diagnostic_redactor, find_working_root

FORMATS = ("text", "json", "sarif", "github")


def _store_format(context: click.Context, _: click.Parameter, format: str) -> str:
    """Store `format` in the context, so that `print_failure` uses it too."""
    context.meta["lhpc.format"] = format
    return format


format_option = click.option(
    "--format",
    "style",
    type=click.Choice(FORMATS),
    default="text",
    callback=_store_format,
    help="Output format of diagnostics.",
)


def print_diagnostics(
    diagnostics: Sequence[Diagnostic],
    read_lines: Callable[[str], list[str]],
    format: str = "text",
    session: CompilationSession | None = None,
) -> None:
    """Print `diagnostics`: text to standard error, other formats to standard output.

    `read_lines` reads a file for an excerpt. With the compilation's `session`, the redactor reads no file twice.
    """
    redactor = create_diagnostic_redactor(diagnostics, session)
    diagnostics = [redactor.redact_diagnostic(diagnostic) for diagnostic in diagnostics]
    if format != "text":
        from .machine_formats import serialize_diagnostics  # importlib.metadata is slow to import

        click.echo(serialize_diagnostics(diagnostics, format, find_working_root()), nl=False)
    log_enabled = click.get_current_context().find_root().params.get("log_file")
    if not diagnostics or (format != "text" and not log_enabled):
        return
    from .excerpts import DiagnosticRenderer  # imported on use, to keep a clean build fast

    width = shutil.get_terminal_size((120, 0)).columns if sys.stderr.isatty() or "COLUMNS" in os.environ else 160
    renderer = DiagnosticRenderer(lambda file: redactor.redact_lines(read_lines(file)), width)
    text = "".join([renderer.render_text(diagnostic) + "\n" for diagnostic in diagnostics])
    if format == "text":
        click.echo(text, err=True, nl=False, color=False if os.environ.get("NO_COLOR") else None)
    if log_enabled and (find_working_root() / "lhp.yaml").exists():
        with (ensure_state_directory(find_working_root()) / "lhpc.log").open("a", encoding="utf-8") as log:
            log.write(click.unstyle(text))


def print_failure(failure: Failure) -> None:
    """Print the diagnostics of a `failure` that was raised outside a compilation."""
    session = open_sources(find_working_root())
    format = click.get_current_context().meta.get("lhpc.format", "text")
    print_diagnostics(locate_diagnostics(session, failure.diagnostics), session.sources.read_lines, format)

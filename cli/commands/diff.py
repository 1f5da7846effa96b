"""`diff`: what a change does to the generated files, and to the data."""

import contextlib
import os
from typing import TYPE_CHECKING, Any

import click
import msgspec

from ...compiler import Options
from ...compiler import review as reviews
from ...compiler.driver.compilation import pause_garbage_collection
from ...compiler.review.baseline.cache_trust import is_cache_trusted
from ...compiler.review.baseline.git import find_repository
from ...compiler.review.model.sql_worker import start_sql_worker
from .. import common
from ..formatters.excerpts import escape_control_characters
from ..formatters.review.markdown import format_markdown
from ..formatters.review.runbook import format_runbook
from ..formatters.review.terminal import format_terminal_lines

if TYPE_CHECKING:
    from ...runner import DataDiff


@click.command(name="diff")
@common.create_env_option(default="dev")
@click.option("--against", metavar="REF", help="Compare with a git revision, not with the output on disk.")
@click.option("--against-env", metavar="NAME", help="Compare with another environment.")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "markdown", "json", "runbook"]),
    default="text",
    help="The output format. `runbook` lists the steps that deploy the change.",
)
@click.option(
    "--fail-on",
    type=click.Choice(reviews.RISKS),
    help="Exit with 1 on a change of this risk or a higher one, unless it is accepted.",
)
@click.option("--fix", is_flag=True, help="Add the pins that make a rename safe to the project's files.")
@click.option("--data", is_flag=True, help="Also run both revisions on the samples, and compare their rows.")
@click.option("--exit-code", is_flag=True, help="Exit with 1 if anything differs.")
@click.option(
    "-s", "--show-details", is_flag=True, help="Also print the details of safe changes, and each generated file's diff."
)
@common.combine_options(
    common.pipeline_option,
    common.select_option,
    common.tests_option,
    common.config_option,
    common.bundle_option,
    common.progress_option,
    common.workers_option,
    common.cache_option,
)
def review_changes(
    against: str | None,
    against_env: str | None,
    output_format: str,
    fail_on: reviews.Risk | None,
    fix: bool,
    data: bool,
    exit_code: bool,
    show_details: bool,
    **values: Any,
) -> None:
    """Report what a change does to tables, flows and checkpoints."""
    if against is not None and against_env is not None:
        raise click.UsageError("--against and --against-env are mutually exclusive.")
    for flag, is_set in (("--fix", fix), ("--data", data), ("--format runbook", output_format == "runbook")):
        if is_set and against is None:
            raise click.UsageError(f"{flag} requires --against REF.")
    options = common.load_options(**values)
    is_drift_check = against is None and against_env is None
    with contextlib.nullcontext() if is_drift_check else start_sql_worker(options.workers):
        repository = find_repository(options.root)
        use_cache = options.cache and is_cache_trusted(options.root, repository)
        options = msgspec.structs.replace(options, allowed_root_directory=repository, cache=use_cache)
        data_diff = None
        if is_drift_check:
            review = reviews.review_output(common.compile_or_exit(options))
        else:
            review, data_diff = _review_versions(options, against, against_env or "", fix, data)
        _print_review(review, data_diff, options.env or "", output_format, show_details, fail_on)
    is_blocked = fail_on is not None and review.find_blocking_changes(fail_on)
    if is_blocked or (exit_code and (review.changes or review.files)):
        raise click.exceptions.Exit(1)


@pause_garbage_collection()
def _review_versions(
    options: Options, revision: str | None, other_env: str, fix: bool, data: bool
) -> tuple[reviews.Review, "DataDiff | None"]:
    """Compare the working tree with `revision` or, if that is None, with `other_env`."""
    from ...compiler.review.versions import review_baseline  # slow to import, and a drift check does not need it

    new = common.compile_or_exit(options)
    if revision is None:
        return review_baseline(reviews.compile_environment(new, other_env), new), None
    with reviews.compile_revision(new, revision, export_files=data) as baseline:
        if fix:
            from ...compiler.review.fixing import apply_pins

            edits = apply_pins(baseline, new)
            for edit in edits:
                click.echo(escape_control_characters(f"Added `{edit.key}` to {edit.file}"), err=True)
            if edits:
                new = common.compile_or_exit(options)
        review = review_baseline(baseline, new)
        if fix and review.pins:
            click.echo("Some pins were not added, because they would rename other flows or not compile.", err=True)
        if not data:
            return review, None
        from ..local import compare_revision_data  # the runner is slow to import

        return review, compare_revision_data(baseline.compilation, new)


def _print_review(
    review: reviews.Review,
    data_diff: "DataDiff | None",
    env: str,
    output_format: str,
    show_details: bool,
    fail_on: reviews.Risk | None,
) -> None:
    data_lines: list[str] = []
    data_section = ""
    if data_diff is not None:
        from ..formatters.data_diff import format_data_lines, format_data_markdown  # the runner is slow to import

        data_lines = ["", *format_data_lines(data_diff)]
        data_section = format_data_markdown(data_diff)
    if output_format == "json":
        record: dict[str, object] = {
            "env": env,
            "against": review.baseline,
            "changes": review.changes,
            "notes": review.notes,
        }
        if review.files is not None:
            record["files"] = review.files
        if show_details:
            record["diffs"] = dict(review.generate_diffs())
        if data_diff is not None:
            record["data"] = data_diff
        click.echo(msgspec.json.format(msgspec.json.encode(record)))
    elif output_format == "markdown":
        click.echo(format_markdown(review, env, fail_on, data_section).encode(), nl=False)
    elif output_format == "runbook":
        click.echo(format_runbook(review, env).encode(), nl=False)
    else:
        text = "\n".join([*format_terminal_lines(review, env, show_details, fail_on), *data_lines])
        click.echo(text, color=False if os.environ.get("NO_COLOR") else None)

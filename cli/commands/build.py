"""`build` and `check`, which LHP calls `generate` and `validate`."""

import time
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import NamedTuple, Unpack

import click

from ... import compiler
from ...backends.output_layout import DEFAULT_BACKEND
from ...ir.diagnostics import Diagnostic
from .. import common
from ..common import OptionValues, format_count
from ..formatters.diagnostics import format_option, print_diagnostics


class RunResult(NamedTuple):
    ok: bool
    compilations: Sequence[compiler.Compilation]


shared_options = common.combine_options(
    common.pipeline_option,
    common.select_option,
    common.tests_option,
    common.config_option,
    common.bundle_option,
    click.option("--sandbox", is_flag=True, help="Use the pipelines and table names of .lhp/profile.yaml."),
    click.option("--strict", is_flag=True, help="Fail on warnings, including those from inference."),
    format_option,
    click.option("--watch", is_flag=True, help="Rerun whenever an input file changes."),
    click.option("-s", "--show-details", is_flag=True, help="List each pipeline, and each file that changed."),
    common.progress_option,
    common.workers_option,
    common.cache_option,
)


@click.command(name="build")
@common.create_env_option(required=True)
@click.option(
    "-o", "--output", "output_directory", metavar="DIR", help="Directory for pipeline code. Default: generated/ENV."
)
@click.option("--backend", default=DEFAULT_BACKEND, show_default=True, metavar="NAME", help="Code generation back end.")
@click.option("--no-format", "format", flag_value=False, default=True, help="Do not format the output with ruff.")
@click.option("--force", is_flag=True, hidden=True, expose_value=False)
@shared_options
def build_project(style: str, watch: bool, show_details: bool, **values: Unpack[OptionValues]) -> None:
    """Write an environment's pipelines and bundle resources."""
    options = _load_validated_options(values)

    def run_build() -> RunResult:
        start_time = time.perf_counter()
        with common.show_progress_bar() as progress:
            compilation, plan = compiler.build(options, progress)
        print_diagnostics(compilation.diagnostics, compilation.read_lines, style, compilation.session)
        if plan is None:
            _print_summary("Nothing was written", compilation.diagnostics, start_time)
            return RunResult(False, [compilation])
        _print_removals(plan)
        if show_details:
            _print_changed_files(plan)
            _print_pipelines(compilation)
        summary = f"Built {_format_project_size(compilation)} for {options.env}: {_format_file_counts(plan)}"
        _print_summary(summary, compilation.diagnostics, start_time)
        return RunResult(True, [compilation])

    _run_or_watch(run_build, options, watch)


@click.command(name="check")
@common.create_env_option(help="Environment name. Default: all environments.")
@click.option(
    "--spark", is_flag=True, help="Also analyze every query with local Spark, which runs the project's Python."
)
@click.option("--show-unchecked", is_flag=True, help="List the datasets that are not fully checked, with the reason.")
@shared_options
def check_project(
    spark: bool, show_unchecked: bool, style: str, watch: bool, show_details: bool, **values: Unpack[OptionValues]
) -> None:
    """Report all errors and warnings, including those in data tests, without writing output."""
    values["include_tests"] = True
    _run_checks(style, watch, show_details, values, use_spark=spark, show_unchecked=show_unchecked)


@click.command(name="validate")
@common.create_env_option(default="dev")
@shared_options
def validate_project(style: str, watch: bool, show_details: bool, **values: Unpack[OptionValues]) -> None:
    """Run `check` with LHP's defaults: only dev, data tests only with --include-tests, invalid SQL as a warning."""
    _run_checks(style, watch, show_details, values, fail_on_proven=False)


def _run_checks(
    style: str,
    watch: bool,
    show_details: bool,
    values: OptionValues,
    *,
    use_spark: bool = False,
    fail_on_proven: bool = True,
    show_unchecked: bool = False,
) -> None:
    env = values.pop("env", None)
    options = _load_validated_options(values)

    def run_check() -> RunResult:
        start_time = time.perf_counter()
        with common.show_progress_bar() as progress:
            result = compiler.check(options, [env] if env else None, progress, fail_on_proven=fail_on_proven)
        if use_spark and result.ok:
            from ..local import add_spark_diagnostics  # slow: imports the runner

            result = add_spark_diagnostics(result)
        first_compilation = result.compilations[0]
        env_names = ", ".join(compilation.session.target.env for compilation in result.compilations)
        print_diagnostics(result.diagnostics, first_compilation.read_lines, style, first_compilation.session)
        summary = f"The check failed for {env_names}"
        if result.ok:
            summary = f"Checked {_format_project_size(first_compilation)} for {env_names}"
            if show_details:
                _print_pipelines(first_compilation)
        _print_summary(summary, result.diagnostics, start_time)
        if result.ok or show_unchecked:
            _print_coverage(result.compilations, show_unchecked)
        return RunResult(result.ok, result.compilations)

    _run_or_watch(run_check, options, watch)


def _load_validated_options(values: OptionValues) -> compiler.Options:
    is_partial = values.get("pipeline") or values.get("select")
    if is_partial and values.get("sandbox"):
        raise click.UsageError("--sandbox takes its pipelines from .lhp/profile.yaml, not from --pipeline or --select.")
    if is_partial and values.get("backend", DEFAULT_BACKEND) != DEFAULT_BACKEND:
        raise click.UsageError("Only the lakeflow back end can build part of a project.")
    return common.load_options(**values)


def _run_or_watch(task: Callable[[], RunResult], options: compiler.Options, watch: bool) -> None:
    if watch:
        from ..watching import run_on_change  # watchfiles is slow to import

        run_on_change(lambda: task().compilations, options)
    elif not task().ok:
        raise click.exceptions.Exit(1)


def _format_project_size(compilation: compiler.Compilation) -> str:
    pipelines = compilation.pipelines
    return f"{format_count(len(pipelines), 'pipeline')} ({format_count(sum(pipelines.values()), 'flowgroup')})"


def _format_file_counts(plan: compiler.OutputPlan) -> str:
    text = f"{format_count(len(plan.created) + len(plan.changed), 'file')} written, {plan.unchanged:,} unchanged"
    if plan.removed:
        text += f", {len(plan.removed):,} removed"
    return text


def _print_pipelines(compilation: compiler.Compilation) -> None:
    for name, flowgroup_count in compilation.pipelines.items():
        click.echo(f"{name}: {format_count(flowgroup_count, 'flowgroup')}", err=True)


def _print_coverage(compilations: Sequence[compiler.Compilation], show_unchecked: bool) -> None:
    """Print the coverage of the environment that has the most unchecked datasets."""
    coverage = max((compilation.coverage for compilation in compilations), key=attrgetter("unchecked_count"))
    checked_count = coverage.dataset_count - coverage.unchecked_count
    summary = f"{checked_count:,} of {format_count(coverage.dataset_count, 'dataset')} fully checked"
    if show_unchecked:
        for dataset in coverage.decode_unchecked_datasets():
            reason = dataset.unchecked_reason
            assert reason is not None
            click.echo(f"{dataset.name} in {dataset.pipeline}: {reason.cause}. {reason.remedy}", err=True)
    elif coverage.unchecked_count:
        summary += "; `lhpc check --show-unchecked` lists the others"
    if coverage.dataset_count:
        click.echo(summary, err=True)


def _print_changed_files(plan: compiler.OutputPlan) -> None:
    for marker, paths in (("+", plan.created), ("~", plan.changed), ("-", plan.removed)):
        click.echo("".join(f"{marker} {path}\n" for path in paths), nl=False, err=True)


def _print_removals(plan: compiler.OutputPlan) -> None:
    for path, new_path in plan.moved.items():
        click.echo(f"Moved {path} to {new_path}: it is not generated, and builds own its directory.", err=True)
    for name, key in plan.removed_pipelines.items():
        message = f"Removed the resource `{key}` of pipeline `{name}`: the next deploy deletes the deployed pipeline."
        click.echo(message, err=True)


def _print_summary(summary: str, diagnostics: Sequence[Diagnostic], start_time: float) -> None:
    parts = [summary]
    for severity in ("error", "warning"):
        matching = [diagnostic for diagnostic in diagnostics if diagnostic.severity == severity]
        if matching:
            parts.append(format_count(len(matching), severity))
    click.echo(f"{'; '.join(parts)} ({time.perf_counter() - start_time:.2f} s)", err=True)

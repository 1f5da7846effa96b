"""Times the work after a one-line edit: a review against a cold build, and a new tenant against an unchanged build."""

import re
import shutil
import statistics
from collections.abc import Callable
from pathlib import Path

from measurement import LHPC, commit_project, print_header, print_row, remove_caches_and_output, time_command
from shapes import edit_project, write_project

BUILD = [LHPC, "build", "-e", "dev", "--no-bundle"]
REVIEW = [LHPC, "diff", "-e", "dev", "--no-bundle", "--against", "HEAD"]
_SELECT = re.compile(r"^\s*SELECT$", re.MULTILINE)


def add_query_column(root: Path) -> None:
    """Add a column to the first query of the project that has `SELECT` on a line of its own."""
    for path in [*sorted(root.glob("pipelines/**/*.yaml")), *sorted(root.glob("**/*.sql"))]:
        text = path.read_text()
        match = _SELECT.search(text)
        if match:
            indentation = match[0].removesuffix("SELECT")
            path.write_text(f"{text[: match.end()]}\n{indentation}1 AS added_{len(text)},{text[match.end() :]}")
            return
    raise SystemExit(f"`{root.name}` has no query to edit")


def _print_review_row(name: str, project: Path, edit: Callable[[Path], None], round_count: int) -> None:
    """Each review follows a new edit. The warm one has the caches of the cold build and of an earlier review."""
    commit_project(project)
    build_seconds: list[float] = []
    cold_seconds: list[float] = []
    warm_seconds: list[float] = []
    for _ in range(round_count):
        time_command(["git", "checkout", "--", "."], project)
        remove_caches_and_output(project)
        build_seconds.append(time_command(BUILD, project))
        edit(project)
        cold_seconds.append(time_command([*REVIEW, "--no-cache"], project))
        time_command(REVIEW, project)
        edit(project)
        warm_seconds.append(time_command(REVIEW, project))
    build, cold, warm = map(statistics.median, (build_seconds, cold_seconds, warm_seconds))
    print_row(name, f"{build:.2f} s", f"{cold:.2f} s", f"{warm:.2f} s", f"{warm / build:.2f}")


def _print_tenant_row(project: Path, round_count: int) -> None:
    time_command(BUILD, project)
    unchanged_seconds: list[float] = []
    edit_seconds: list[float] = []
    for _ in range(round_count):
        unchanged_seconds.append(time_command(BUILD, project))
        edit_project(project)
        edit_seconds.append(time_command(BUILD, project))
    unchanged, edited = map(statistics.median, (unchanged_seconds, edit_seconds))
    print_row("`matrix`", f"{unchanged:.2f} s", f"{edited:.2f} s", f"{edited / unchanged:.2f}")


def benchmark_incremental(directory: Path, size: int | None, round_count: int, user_project: Path | None) -> None:
    """`size` replaces the default size of each shape. `user_project` is copied, and reviewed too."""
    print_header("Project", "Cold build", "Review without a cache", "Warm review", "Warm review / cold build")
    if user_project:
        project = shutil.copytree(user_project, directory / "project", ignore=shutil.ignore_patterns(".git"))
        remove_caches_and_output(project)
        _print_review_row(f"`{user_project.name}`", project, add_query_column, round_count)
    for shape, edit in (("matrix", edit_project), ("tenants", edit_project), ("wide_table", add_query_column)):
        write_project(directory / shape, shape, size)
        _print_review_row(f"`{shape}`", directory / shape, edit, round_count)
    print_header("Project", "Unchanged build", "After adding a tenant", "Ratio")
    _print_tenant_row(directory / "matrix", round_count)

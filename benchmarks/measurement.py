"""Measures whole processes, and prints the results as Markdown tables."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

ENVIRONMENT = {**os.environ, "LHP_TELEMETRY": "off", "LHP_UPDATE_CHECK": "off"}
# Installed packages have bytecode, so a checkout must be allowed to write it too.
ENVIRONMENT.pop("PYTHONDONTWRITEBYTECODE", None)
LHPC = shutil.which("lhpc", path=Path(sys.executable).parent) or "lhpc"
MEMORY_SAMPLE_INTERVAL_SECONDS = 0.02
_GIT = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com", "-c", "commit.gpgsign=false"]


def time_command(command: list[str], project: Path) -> float:
    """Return the wall time of `command` in seconds. Exit if it fails."""
    start_time = time.perf_counter()
    process = subprocess.run(command, cwd=project, env=ENVIRONMENT, capture_output=True, text=True, check=False)
    elapsed_seconds = time.perf_counter() - start_time
    if process.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{process.stdout[-1000:]}{process.stderr[-1000:]}")
    return elapsed_seconds


def commit_project(project: Path) -> None:
    """Make `project` a git repository with one commit."""
    (project / ".gitignore").write_text("generated/\n.lhp/\n")
    for arguments in (["init"], ["add", "--all"], ["commit", "--quiet", "--message", "Add the project"]):
        time_command([*_GIT, *arguments], project)


def measure_peak_kilobytes(command: list[str], project: Path) -> int:
    """Return the peak sum of the proportional set sizes of `command` and its descendants. Linux only."""
    peak_kilobytes = 0
    with subprocess.Popen(command, cwd=project, env=ENVIRONMENT, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak_kilobytes = max(peak_kilobytes, _measure_kilobytes(process.pid))
            time.sleep(MEMORY_SAMPLE_INTERVAL_SECONDS)
    if process.returncode:
        sys.exit(f"{' '.join(command)} failed")
    return peak_kilobytes


def _measure_kilobytes(process_id: int) -> int:
    """Return the proportional set size of a process and its descendants, or 0 if it has exited."""
    try:
        kilobytes = int(Path(f"/proc/{process_id}/smaps_rollup").read_text().split("\nPss:")[1].split()[0])
        for path in Path(f"/proc/{process_id}/task").glob("*/children"):
            kilobytes += sum(_measure_kilobytes(int(child_id)) for child_id in path.read_text().split())
    except (OSError, IndexError):
        return 0
    return kilobytes


def remove_caches(project: Path) -> None:
    for name in (".lhp", ".lhpc", ".ruff_cache"):
        shutil.rmtree(project / name, ignore_errors=True)


def remove_caches_and_output(project: Path) -> None:
    remove_caches(project)
    for name in ("generated", "resources/lhp"):
        shutil.rmtree(project / name, ignore_errors=True)


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_header(*headings: str) -> None:
    print()
    print_row(*headings)
    print("|---|" + "--:|" * (len(headings) - 1))

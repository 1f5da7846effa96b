"""Times lhpc on generated projects, as whole processes, and prints Markdown tables.

python benchmarks/run.py builds --lhp PATH [SHAPE ...]   builds and a first check, against `lhp`
python benchmarks/run.py commands                        each command and the Python API, on two project sizes
python benchmarks/run.py incremental [--project PATH]    a review after a one-line edit, and a build with a new tenant
python benchmarks/run.py scale                           time and memory for 4,000 and 40,000 flowgroups (Linux)
python benchmarks/run.py quick --lhp PATH                one round of `builds` and `commands`, on smaller projects
"""

import argparse
import os
import shutil
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from commands import benchmark_commands
from incremental import benchmark_incremental
from measurement import (
    LHPC,
    measure_peak_kilobytes,
    print_header,
    print_row,
    remove_caches,
    remove_caches_and_output,
    time_command,
)
from shapes import SHAPES, edit_project, write_project

LARGE_SIZE = 4000
SCALE_FACTOR = 10
QUICK_SIZE_DIVISOR = 4


class Scenario(NamedTuple):
    prepare_project: Callable[[Path], None]
    command_name: str
    is_compared_with_lhp: bool = False


SCENARIOS = {
    "Cold": Scenario(remove_caches_and_output, "generate", is_compared_with_lhp=True),
    "After an edit": Scenario(edit_project, "generate"),
    "Unchanged": Scenario(lambda _: None, "generate"),
    "First check": Scenario(remove_caches, "validate", is_compared_with_lhp=True),
}


def format_comparison(lhpc_seconds: list[float], lhp_seconds: list[float]) -> str:
    """Return lhpc's median time and, if LHP ran, the median of the ratios of the rounds."""
    text = f"{statistics.median(lhpc_seconds):.2f} s"
    if lhp_seconds:
        ratios = [baseline / seconds for seconds, baseline in zip(lhpc_seconds, lhp_seconds, strict=True)]
        text += f", {statistics.median(ratios):.1f}x"
    return text


def benchmark_builds(directory: Path, sizes: dict[str, int], round_count: int, lhp: str | None) -> None:
    """Time each scenario on each shape in `sizes`."""
    print_header("Shape", *SCENARIOS)
    for shape, size in sizes.items():
        arguments = ["-e", "dev"]
        if shape == "bundle":
            arguments += ["-pc", "config/pipeline_config.yaml"]
        write_project(directory / shape / "lhpc", shape, size)
        if lhp:
            write_project(directory / shape / "lhp", shape, size, for_lhp=True)
        timings: dict[str, dict[str, list[float]]] = {name: {"lhpc": [], "lhp": []} for name in SCENARIOS}
        for _ in range(round_count):
            for name, scenario in SCENARIOS.items():
                executables = {"lhpc": LHPC}
                if lhp and scenario.is_compared_with_lhp:
                    executables["lhp"] = lhp
                for tool, executable in executables.items():
                    project = directory / shape / tool
                    scenario.prepare_project(project)
                    timings[name][tool].append(time_command([executable, scenario.command_name, *arguments], project))
        print_row(f"`{shape}`", *(format_comparison(timing["lhpc"], timing["lhp"]) for timing in timings.values()))


def benchmark_scale(directory: Path, base_size: int, round_count: int) -> None:
    command = [LHPC, "build", "-e", "dev"]
    timings: dict[int, list[float]] = {base_size: [], base_size * SCALE_FACTOR: []}
    for size in timings:
        write_project(directory / str(size), "plain", size)
    for _ in range(round_count):
        for size, seconds in timings.items():
            seconds.append(time_command(command, directory / str(size)))
            remove_caches_and_output(directory / str(size))
    print_header("Flowgroups", "Cold build", "Peak memory of all processes")
    for size, seconds in timings.items():
        # Sampling memory slows the build, so this run is not timed.
        peak_kilobytes = measure_peak_kilobytes(command, directory / str(size))
        print_row(f"{size:,}", f"{statistics.median(seconds):.2f} s", f"{peak_kilobytes / 1024:.0f} MB")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("benchmark", choices=["builds", "commands", "incremental", "scale", "quick"])
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=", ".join(SHAPES))
    parser.add_argument("--lhp", metavar="PATH", help="the Lakehouse Plumber executable to compare builds with")
    parser.add_argument("--project", type=Path, metavar="PATH", help="another project for `incremental` to review")
    parser.add_argument("--rounds", type=int, default=3, help="the number of runs of each measurement")
    parser.add_argument("--size", type=int, help="the number of flowgroups or instances, instead of the default")
    options = parser.parse_intermixed_args()
    for shape in options.shapes:
        if shape not in SHAPES:
            parser.error(f"unknown shape `{shape}`; expected one of {', '.join(SHAPES)}")
    if options.lhp:
        executable = shutil.which(options.lhp) or parser.error(f"`{options.lhp}` is not an executable")
        options.lhp = os.path.abspath(executable)
    return options


def main() -> None:
    options = parse_arguments()
    round_count = options.rounds
    size_divisor = 1
    if options.benchmark == "quick":
        round_count = 1
        size_divisor = QUICK_SIZE_DIVISOR
    sizes = {shape: options.size or SHAPES[shape].default_size // size_divisor for shape in options.shapes or SHAPES}
    large_size = options.size or LARGE_SIZE // size_divisor
    with tempfile.TemporaryDirectory() as directory:
        if options.benchmark in ("commands", "quick"):
            benchmark_commands(Path(directory), large_size, round_count)
        if options.benchmark in ("builds", "quick"):
            benchmark_builds(Path(directory), sizes, round_count, options.lhp)
        if options.benchmark == "incremental":
            benchmark_incremental(Path(directory), options.size, round_count, options.project)
        if options.benchmark == "scale":
            benchmark_scale(Path(directory), large_size, round_count)


if __name__ == "__main__":
    main()

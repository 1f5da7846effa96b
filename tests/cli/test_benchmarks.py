"""The benchmark script runs on this version of lhpc. No test depends on a measured time."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "run.py"
SEPARATELY_TIMED_COMMANDS = {"init", "lsp", "run", "query", "show", "test", "spark"}


def test_benchmark_has_a_row_for_every_command(run, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(SCRIPT.parent)
    labels = " ".join(runpy.run_path(str(SCRIPT.with_name("commands.py")))["COMMANDS"])
    command_names = re.findall(r"^  ([a-z-]+) ", run(tmp_path, "--help").stdout.split("Commands:")[1], re.MULTILINE)
    assert {name for name in command_names if f"`{name}`" not in labels} == SEPARATELY_TIMED_COMMANDS


@pytest.mark.tools
@pytest.mark.parametrize(("benchmark", "expected_row_count"), [("builds", 9), ("commands", 23), ("incremental", 4)])
def test_benchmark_prints_one_row_for_each_case(benchmark, expected_row_count):
    command = [sys.executable, SCRIPT, benchmark, "--size", "5", "--rounds", "1"]
    stdout = subprocess.check_output(command, text=True)
    assert len(re.findall(r"^\| .+? \| \d+\.\d\d", stdout, re.MULTILINE)) == expected_row_count

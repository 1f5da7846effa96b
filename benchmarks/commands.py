"""Times each command that needs no Spark or editor, and the Python API, on a small and a large project."""

import shutil
import statistics
import sys
from importlib.util import find_spec
from pathlib import Path

from measurement import LHPC, commit_project, print_header, print_row, remove_caches, time_command
from shapes import write_project

SMALL_SIZE = 10
API_PRELUDE = "from pathlib import Path; from lhpc.compiler import *; options = Options(root=Path.cwd()); "
MCP_CLIENT = """
import json, subprocess, sys
client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}
call = {"name": "check", "arguments": {"env": "dev"}}
with subprocess.Popen([sys.argv[1], "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
    for message in (
        {"id": 1, "method": "initialize", "params": client},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": call},
    ):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
        if "id" in message:
            assert not json.loads(server.stdout.readline())["result"].get("isError")
    server.stdin.close()
"""
"""The SDK's client is slower to import than the call that is measured."""
COMMANDS = {
    "`build`": [LHPC, "build", "-e", "dev"],
    "`check`, one environment": [LHPC, "check", "-e", "dev"],
    "`check`, three environments": [LHPC, "check"],
    "`dag`": [LHPC, "dag", "--format", "json"],
    "`diff` of a one-line edit": [LHPC, "diff", "-e", "dev", "--against", "HEAD"],
    "`diff` of two environments": [LHPC, "diff", "-e", "dev", "--against-env", "test"],
    "`diff` with the output on disk": [LHPC, "diff", "-e", "dev"],
    "`describe`": [LHPC, "describe", "bench_dev.bronze.t1"],
    "`lineage`": [LHPC, "lineage", "bench_dev.bronze.t1"],
    "`explain`": [LHPC, "explain", "t1"],
    "`list`": [LHPC, "list", "presets"],
    "`substitutions`": [LHPC, "substitutions"],
    "`ir`": [LHPC, "ir", "t1"],
    "`docs`": [LHPC, "docs"],
    "`quarantine-ddl`": [LHPC, "quarantine-ddl", "-e", "dev"],
    "`inspect-wheel`": [LHPC, "inspect-wheel", "p0", "-e", "prod"],
    "`skill`": [LHPC, "skill", "install", "--force"],
    "`mcp`, started for one `check`": [sys.executable, "-c", MCP_CLIENT, LHPC],
    "`completion`": [LHPC, "completion", "bash"],
    "Python API `build`": [sys.executable, "-c", API_PRELUDE + "assert build(options).plan"],
    "Python API `check`": [sys.executable, "-c", API_PRELUDE + "assert check(options, ['dev']).ok"],
    "Python API `compile_project`": [sys.executable, "-c", API_PRELUDE + "assert compile_project(options).files"],
}


def prepare_project(project: Path, size: int) -> None:
    """Write a git repository with `size` flowgroups, one uncommitted edit and the wheel of one pipeline."""
    write_project(project, "plain", size)
    (project / "wheels.yaml").write_text("pipeline: p0\npackaging: wheel\n")
    commit_project(project)
    path = project / "pipelines/p0/t0.yaml"
    path.write_text(path.read_text().replace("maxFilesPerTrigger: 50", "maxFilesPerTrigger: 60"))
    time_command([LHPC, "build", "-e", "prod", "-pc", "wheels.yaml", "--pipeline", "p0"], project)


def time_init(directory: Path) -> float:
    directory.mkdir()
    elapsed_seconds = time_command([LHPC, "init", "starter"], directory)
    shutil.rmtree(directory)
    return elapsed_seconds


def benchmark_commands(directory: Path, large_size: int, round_count: int) -> None:
    projects = [directory / "small", directory / "large"]
    headings: list[str] = []
    for project, size in zip(projects, (SMALL_SIZE, large_size), strict=True):
        prepare_project(project, size)
        headings += [f"{size:,} flowgroups, no cache", "Cached"]
    print_header("Command", *headings)
    for name, command in COMMANDS.items():
        if MCP_CLIENT in command and not find_spec("mcp"):
            print_row(name, "needs the `mcp` extra", "", "", "")
            continue
        cells: list[str] = []
        for project in projects:
            cold_seconds: list[float] = []
            cached_seconds: list[float] = []
            for _ in range(round_count):
                remove_caches(project)
                cold_seconds.append(time_command(command, project))
                if MCP_CLIENT in command:
                    time_command([LHPC, "check", "-e", "dev"], project)  # The server does not write the cache.
                cached_seconds.append(time_command(command, project))
            cells += [f"{statistics.median(seconds):.2f}" for seconds in (cold_seconds, cached_seconds)]
        print_row(name, *cells)
    init_seconds = statistics.median(time_init(directory / "empty") for _ in range(round_count))
    print_row("`init`", f"{init_seconds:.2f}", "", "", "")

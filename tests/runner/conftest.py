"""Tests invoke `lhpc` as a user does. Most reuse one project directory, and therefore one Spark session."""

import json
import os
import shutil
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest
from lhpc.runner import stop_session
from lhpc.runner.session.spark_server import SparkServer

LHPC_COMMAND = [sys.executable, "-c", "from lhpc.cli.main import main; main()"]
BASE_FILES = {"lhp.yaml": "name: example\n", "substitutions/dev.yaml": "dev: {}\n"}


class ProjectDirectory:
    def __init__(self, root):
        self.root = root
        self.environment = {name: value for name, value in os.environ.items() if name != "CI"}

    def copy_from(self, source):
        shutil.copytree(source, self.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".lhpc", "generated"))
        return self

    def write_files(self, files):
        missing_base_files = {name: text for name, text in BASE_FILES.items() if not (self.root / name).exists()}
        for name, text in (missing_base_files | files).items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)
        return self

    def delete_all_but_session(self):
        shutil.rmtree(self.root / ".lhpc/spark/run-dev", ignore_errors=True)
        for path in self.root.iterdir():
            if path.is_file():
                path.unlink()
            elif path.name != ".lhpc":
                shutil.rmtree(path)

    def start_command(self, *arguments, **variables):
        return subprocess.Popen(
            [*LHPC_COMMAND, *arguments],
            cwd=self.root,
            env=self.environment | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run_command(self, *arguments, exit_code=0, **variables):
        with self.start_command(*arguments, **variables) as process:
            stdout, stderr = process.communicate()
        assert process.returncode == exit_code, stdout + stderr
        assert "Traceback" not in stderr
        # Messages are wrapped at the terminal width.
        return subprocess.CompletedProcess(arguments, exit_code, stdout, " ".join(stderr.split()))

    def run_pipelines(self, *arguments, exit_code=0):
        return self.run_command("run", "--env", "dev", *arguments, exit_code=exit_code)

    def query_rows(self, sql, *arguments, **variables):
        return parse_rows(self.run_command("query", "--format", "json", *arguments, sql, **variables).stdout)

    def show_rows(self, dataset, *arguments, **variables):
        result = self.run_command("show", "--format", "json", "--limit", "0", *arguments, dataset, **variables)
        return parse_rows(result.stdout)


def parse_rows(text):
    """Return the JSON rows in `text` as tuples, in a deterministic order."""
    return sorted((tuple(row.values()) for row in json.loads(text, parse_float=Decimal)), key=repr)


def create_project_directory(parent):
    """The path contains a space, to test URI encoding."""
    (parent / "my project").mkdir()
    return ProjectDirectory(parent / "my project")


@pytest.fixture(scope="session")
def shared_directory(java, tmp_path_factory):
    directory = create_project_directory(tmp_path_factory.mktemp("shared"))
    yield directory
    stop_session(directory.root)


@pytest.fixture
def warm_project(shared_directory):
    """An empty project whose Spark session outlives the test."""
    shared_directory.delete_all_but_session()
    return shared_directory


@pytest.fixture
def cold_project(tmp_path):
    """An empty project without a Spark session."""
    directory = create_project_directory(tmp_path)
    yield directory
    stop_session(directory.root)


@pytest.fixture(name="spark_server")
def run_spark_server(java, tmp_path):
    """A Spark Connect server that belongs to no project. It is still starting when the test begins."""
    server = SparkServer(tmp_path / "spark.log")
    yield server
    server.stop_process()


@pytest.fixture
def retail_directory():
    return Path(__file__).parents[2] / "examples/retail"

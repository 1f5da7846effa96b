import shutil
import textwrap
from pathlib import Path

import pytest
from click.testing import CliRunner
from lhpc.cli.main import lhpc
from lhpc.compiler.session import forks, workers
from lhpc.ir.diagnostics import Failure
from lhpc.runner.session.spark_server import require_local_spark

REPOSITORY = Path(__file__).parent.parent
BASE_FILES = {"lhp.yaml": "name: example\n", "substitutions/dev.yaml": "dev: {catalog: main}\n"}


def pytest_addoption(parser):
    parser.addoption("--refresh", action="store_true", help="Rewrite golden and generated files; read the diff after.")


@pytest.fixture
def golden(request):
    """golden(path, text) compares with a committed file, or rewrites it under --refresh."""

    def assert_matches_golden(path, text):
        if request.config.getoption("--refresh"):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
        assert path.exists(), f"{path} is missing; run pytest --refresh"
        assert text == path.read_bytes().decode()

    return assert_matches_golden


@pytest.fixture
def project(tmp_path):
    """project({path: text}) writes files over a minimal project and returns its root. None removes a file."""
    root = tmp_path / "project"

    def write_files(files):
        if not root.exists():
            files = BASE_FILES | files
        for name, content in files.items():
            path = root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink(missing_ok=True)
            else:
                path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        return root

    return write_files


@pytest.fixture
def example(tmp_path):
    """A copy of the example project."""
    ignore_outputs = shutil.ignore_patterns("generated", ".lhpc", "lhp")
    return Path(shutil.copytree(REPOSITORY / "examples" / "retail", tmp_path / "retail", ignore=ignore_outputs))


@pytest.fixture
def run(monkeypatch):
    """run(root, *arguments) runs the command line in this process, and returns click's result."""

    def invoke_cli(root, *arguments):
        monkeypatch.chdir(root)
        return CliRunner().invoke(lhpc, ["-v", *map(str, arguments)], catch_exceptions=False)

    return invoke_cli


@pytest.fixture
def background_forks(monkeypatch):
    """Allow background forks despite the thread of a pytest-xdist worker, and return the list of their tasks."""
    if not forks.can_fork():
        pytest.skip("this process cannot fork")
    tasks = []

    def record_and_compute(task):
        tasks.append(task)
        return forks.compute_in_fork(task)

    monkeypatch.setattr(workers, "has_single_thread", forks.can_fork)
    monkeypatch.setattr(workers, "compute_in_fork", record_and_compute)
    return tasks


@pytest.fixture(scope="session")
def java():
    """Skip a test, with the reason, where Spark cannot start."""
    try:
        require_local_spark()
    except Failure as failure:
        pytest.skip(f"{failure.diagnostics[0].message}. {failure.diagnostics[0].help}")


@pytest.fixture(scope="session")
def spark(java, tmp_path_factory):
    """One session in this process, for all tests that need no server."""
    from pyspark import sql

    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    session = sql.SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    yield session
    session.stop()

"""The background session: its lifetime, its authentication, and the freshness of its results."""

import os
import random
import shutil
import signal
import stat
import subprocess
import time
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client
from pathlib import Path

import pytest
from lhpc.runner import get_session_status
from lhpc.runner.session.protocol import get_session_file, read_session_record
from spark_projects import STREAM_PROJECT, create_python_files, create_view_files

pytestmark = pytest.mark.spark


def wait_until(condition, timeout_seconds=60):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def is_running(process_id):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(process_id)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def wait_until_exited(status):
    wait_until(lambda: not is_running(status.process_id) and not is_running(status.spark_process_id))


def test_client_without_the_token_is_rejected(warm_project):
    warm_project.write_files(create_view_files("SELECT 1 AS n")).show_rows("c.s.t")
    record = read_session_record(warm_project.root)
    assert stat.S_IMODE(get_session_file(warm_project.root).stat().st_mode) == 0o600
    assert stat.S_IMODE(os.stat(os.path.dirname(record.socket_path)).st_mode) == 0o700
    process_id = get_session_status(warm_project.root).process_id
    with pytest.raises(AuthenticationError):
        Client(record.socket_path, authkey=b"incorrect")
    with Client(record.socket_path) as connection:
        connection.send(("stop", {}))
        assert b"CHALLENGE" in connection.recv_bytes()
        assert b"FAILURE" in connection.recv_bytes()
    with Client(record.socket_path):  # a client that sends nothing does not block the others
        assert warm_project.show_rows("c.s.t") == [(1,)]
    assert get_session_status(warm_project.root).process_id == process_id


def test_concurrent_commands_share_one_session_that_exits_when_idle(java, cold_project):
    cold_project.write_files(STREAM_PROJECT)
    processes = [cold_project.start_command("run") for _ in range(3)]
    errors = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0, 0, 0], errors
    assert "".join(errors).count("Starting Spark") == 1
    status = get_session_status(cold_project.root)
    assert (
        f"{status.process_id} (Java: {status.spark_process_id})" in cold_project.run_command("spark", "status").stdout
    )
    temporary_directory = os.path.dirname(read_session_record(cold_project.root).socket_path)

    assert cold_project.query_rows("SELECT * FROM c.s.rows", LHPC_SPARK_IDLE_TIMEOUT="1") == [(1, 5)]
    wait_until_exited(status)
    assert not os.path.exists(temporary_directory)
    assert "No Spark session" in cold_project.run_command("spark", "status").stdout


def test_killing_any_process_loses_no_rows_and_leaves_no_process(warm_project):
    random_generator = random.Random(4)
    warm_project.write_files(STREAM_PROJECT | create_view_files("SELECT sum(half) AS total FROM c.s.rows"))
    warm_project.run_pipelines()
    expected_rows = [(1, 5)]
    for row_id, target in enumerate(["client", "client", "client", "session", "java"], 2):
        warm_project.write_files({f"samples/in/rows/{row_id}.csv": f"id,n\n{row_id},2\n"})
        expected_rows.append((row_id, 1))
        status = get_session_status(warm_project.root)
        with warm_project.start_command("run") as client:
            assert any(line.startswith("[1/") for line in client.stderr)
            time.sleep(random_generator.uniform(0, 0.4))
            process_ids = {"client": client.pid, "session": status.process_id, "java": status.spark_process_id}
            os.kill(process_ids[target], signal.SIGKILL)
            assert "Traceback" not in client.stderr.read()
        if target != "client":
            wait_until_exited(status)
        warm_project.run_pipelines()
        assert warm_project.query_rows("SELECT * FROM c.s.rows") == expected_rows
    assert warm_project.query_rows("SELECT * FROM c.s.t") == [(10,)]


def test_session_exits_if_its_client_disconnects_while_python_code_hangs(warm_project):
    code = "import time\n\ndef halve(df, spark, parameters):\n    print('sleeping')\n    time.sleep(600)\n"
    with warm_project.write_files(create_python_files(code)).start_command("run") as client:
        assert any("sleeping" in line for line in client.stderr)
        status = get_session_status(warm_project.root)
        assert status.is_busy
        client.terminate()  # SIGINT is ignored if the tests run as a background job
    wait_until_exited(status)


def test_session_is_replaced_when_an_imported_library_or_a_variable_changes(java, cold_project, tmp_path):
    code = """\
import os
from pyspark.sql import functions as F

def read_library():
    import shared_library
    return shared_library.VALUE

def halve(df, spark, parameters):
    read_variable = F.udf(lambda: os.environ["REGION"])
    return df.select(F.udf(read_library, "int")().alias("value"), read_variable().alias("region"))
"""
    cold_project.write_files(create_python_files(code))
    library = tmp_path / "shared_library.py"
    library.write_text("VALUE = 1\n")
    assert cold_project.show_rows("v_halved", PYTHONPATH=str(tmp_path), REGION="eu") == [(1, "eu")]
    library.write_text("VALUE = 20\n")
    assert cold_project.show_rows("v_halved", PYTHONPATH=str(tmp_path), REGION="eu") == [(20, "eu")]
    assert cold_project.show_rows("v_halved", PYTHONPATH=str(tmp_path), REGION="us") == [(20, "us")]
    status = get_session_status(cold_project.root)
    assert cold_project.run_command("spark", "stop").stdout == "Stopped the Spark session.\n"
    wait_until_exited(status)


def test_session_is_replaced_when_lhpc_changes(java, cold_project, tmp_path):
    package = tmp_path / "installation/lhpc"
    for name in ("backends", "cli", "compiler", "ir", "runner", "schemas"):
        shutil.copytree(Path(__file__).parents[2] / name, package / name)
    cold_project.environment["PYTHONPATH"] = str(package.parent)
    cold_project.write_files(create_view_files("SELECT TIMESTAMP '2025-01-02 03:04:05' AS time"))
    assert cold_project.show_rows("c.s.t") == [("2025-01-02 03:04:05",)]
    status = get_session_status(cold_project.root)

    module = package / "runner/engine/collection.py"
    module.write_text(module.read_text().replace("yyyy-MM-dd HH:mm:ss.SSSSSS", "yyyy"))
    assert cold_project.show_rows("c.s.t") == [("2025",)]
    wait_until_exited(status)

"""Results that a fork computes. Each test runs in a new process, because pytest's workers have threads."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks are used on Linux only")
PREAMBLE = """
import os, signal, time
from pathlib import Path
from lhpc.compiler import Options
from lhpc.compiler.session.session import CompilationSession

workers = CompilationSession(Options(root=Path.cwd(), workers=2)).workers
parent_id = os.getpid()
"""


def run_script(root, script):
    result = subprocess.run([sys.executable, "-c", PREAMBLE + script], cwd=root, capture_output=True, timeout=30)
    assert result.stderr == b""
    return result.stdout.decode().split()


def test_result_comes_from_fork_or_from_parent_if_fork_fails(project):
    script = """
def get_process_name(on_fork):
    if os.getpid() == parent_id:
        return "parent"
    on_fork()
    return "fork" + " " * 1_000_000

for on_fork in (lambda: None, lambda: 1 / 0, lambda: os.kill(os.getpid(), signal.SIGKILL)):
    with workers.compute_in_background(lambda: get_process_name(on_fork), str, is_slow=True) as get_result:
        print(get_result().get_value())
"""
    assert run_script(project({}), script) == ["fork", "parent", "parent"]


def test_unused_fork_is_terminated(project):
    script = """
with workers.compute_in_background(lambda: time.sleep(60), str, is_slow=True):
    print(os.waitpid(-1, os.WNOHANG)[0])
try:
    os.wait()
except ChildProcessError:
    print("terminated")
"""
    assert run_script(project({}), script) == ["0", "terminated"]


def test_process_with_thread_unknown_to_threading_module_is_not_forked(project):
    script = """
import _thread
_thread.start_new_thread(time.sleep, (60,))
with workers.compute_in_background(os.getpid, int, is_slow=True) as get_result:
    print(get_result().get_value() == parent_id)
"""
    assert run_script(project({}), script) == ["True"]

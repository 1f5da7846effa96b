"""The SQL worker starts only in a process that has not imported sqlglot, so these tests start one."""

import subprocess
import sys

import pytest

DIFF = ("diff", "--env", "prod", "--against", "HEAD", "--format", "json", "--no-cache")
SCRIPT = """
import sys
{setup}
from lhpc.cli.main import main
try:
    main()
finally:
    print("sqlglot" in sys.modules, file=sys.stderr)
"""
FAILING_WORKER = """
from lhpc.compiler.review.model import sql_worker
sql_worker.importlib = None
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the worker is a fork")
@pytest.mark.parametrize(
    ("setup", "imports_sqlglot"), [("", False), pytest.param(FAILING_WORKER, True, marks=pytest.mark.tools)]
)
def test_review_with_worker_equals_review_without(setup, imports_sqlglot, checkout, run):
    checkout.edit("totals", "sum(amount)", "CAST(sum(amount) AS STRING)")
    command = [sys.executable, "-c", SCRIPT.format(setup=setup), *DIFF]
    result = subprocess.run(command, cwd=checkout.root, capture_output=True, text=True, check=True)
    assert "Changes `sql`" in result.stdout
    assert result.stdout == run(checkout.root, *DIFF).stdout
    assert result.stderr == f"{imports_sqlglot}\n"

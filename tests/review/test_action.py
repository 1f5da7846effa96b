"""The GitHub Action's steps against a local repository and a mock GitHub API, and the pre-commit hooks."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import yaml

pytestmark = pytest.mark.tools
REPOSITORY = Path(__file__).parents[2]
ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_bytes())
MARKER = "<!-- lhpc review: data prod -->\n"


class MockGitHubHandler(BaseHTTPRequestHandler):
    def handle_request(self):
        comments = self.server.comments
        status = 200
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        path = self.path.removeprefix("/repos/team/lake/issues/")
        if self.command == "GET" and (page := re.fullmatch(r"7/comments\?per_page=100&page=(\d+)", path)):
            response = comments[100 * (int(page[1]) - 1) :][:100]
        elif self.headers["Authorization"] != "Bearer writer":
            response = {"message": "Resource not accessible by integration"}
            status = 403
        elif (self.command, path) == ("POST", "7/comments"):
            comments.append(response := {"id": len(comments) + 1, "user": {"type": "Bot"}, **body})
        else:
            (response := comments[int(path.removeprefix("comments/")) - 1]).update(body)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(response).encode())

    do_GET = do_POST = do_PATCH = handle_request


@pytest.fixture
def api():
    with HTTPServer(("127.0.0.1", 0), MockGitHubHandler) as server:
        # More than one page of user comments that contain the marker.
        server.comments = [{"id": n, "user": {"type": "User"}, "body": MARKER} for n in range(1, 121)]
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_action_updates_a_single_comment(checkout, api, tmp_path):
    def push_and_run_action(*edit, steps=ACTION["runs"]["steps"][1:], token="writer"):
        """Commit `edit`, and run `steps` in a shallow clone of the test merge commit, as GitHub does."""
        checkout.git("checkout", "-q", "change")
        checkout.edit(*edit)
        checkout.commit()
        checkout.git("checkout", "-q", "-B", "merge", "main")
        checkout.git("merge", "-q", "--no-ff", "-m", "Merge", "change")
        shutil.rmtree(clone_directory := tmp_path / "work", ignore_errors=True)
        checkout.git("clone", "-q", "--depth=1", checkout.top.as_uri(), clone_directory)
        values = {f"inputs.{name}": definition["default"] for name, definition in ACTION["inputs"].items()}
        values |= {"inputs.project": "data", "inputs.token": token, "github.event.pull_request.number": "7"}
        runner = os.environ | {
            "RUNNER_TEMP": str(tmp_path),
            "GITHUB_ACTION_PATH": str(tmp_path / "action"),
            "GITHUB_API_URL": f"http://127.0.0.1:{api.server_port}",
            "GITHUB_EVENT_NAME": "pull_request",
            "GITHUB_REPOSITORY": "team/lake",
            "GITHUB_SHA": checkout.git("rev-parse", "HEAD"),
            "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md"),
            "no_proxy": "127.0.0.1",
        }
        for step in steps:
            env = runner | {name: values[text.strip("${} ")] for name, text in step.get("env", {}).items()}
            process = subprocess.run(
                ["bash", "-ec", step["run"]], cwd=clone_directory, env=env, capture_output=True, text=True
            )
        assert len(api.comments) == 121, process.stderr
        return process.returncode, process.stdout, api.comments[-1]["body"]

    checkout.git("clone", "-q", REPOSITORY, tmp_path / "action")
    checkout.git("branch", "change")
    checkout.edit(
        "totals", "sum", "max"
    )  # a later base-branch commit, which the review must not attribute to the pull request
    checkout.commit()

    status, _, comment = push_and_run_action("orders", "write_orders", "write_all", steps=ACTION["runs"]["steps"])
    assert status == 1 and comment.startswith(MARKER) and "**1 change: 1 duplicates.**" in comment
    status, log, comment = push_and_run_action("orders", "comment:", "coment:")
    assert status == 1 and "could not be reviewed" in comment
    assert "::error title=LHP-CFG-001,file=data/pipelines/orders.yaml,line=26" in log
    checkout.git("branch", "-f", "change", "main")
    status, _, comment = push_and_run_action("totals", "AS amount", "AS turnover")
    assert status == 1 and "1 unknown" in comment
    checkout.git("branch", "-f", "change", "main")
    status, _, comment = push_and_run_action("orders", "> 0", "> 1")
    assert status == 0 and "**1 change: 1 safe.**" in comment
    status, log, unchanged = push_and_run_action("visits", "[page]", "[day]", token="reader")
    assert (status, unchanged) == (0, comment) and "::warning::" in log
    assert "2 safe" in (tmp_path / "summary.md").read_text()


def test_starter_workflow_passes_actionlint(run, tmp_path):
    run(tmp_path, "init", "shop")
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    (tmp_path / ".lhpc" / "action").mkdir(parents=True)
    shutil.copy(REPOSITORY / "action.yml", tmp_path / ".lhpc" / "action")
    subprocess.run(["actionlint"], cwd=tmp_path, check=True)


def test_pre_commit_hooks_check_the_project(run, tmp_path):
    def run_hooks():
        command = [sys.executable, "-m", "pre_commit", "try-repo", "--ref=HEAD", "--all-files", REPOSITORY]
        env = os.environ | {"PRE_COMMIT_HOME": str(tmp_path / "home")}
        return subprocess.run(command, cwd=root, env=env, capture_output=True, text=True)

    (root := tmp_path / "shop").mkdir()
    run(root, "init", "shop", "--sample")
    run(root, "build", "--env", "dev")
    passed = run_hooks()
    assert passed.returncode == 0 and passed.stdout.count("Passed") == 2, passed.stdout
    (root / "pipelines" / "stores.yaml").write_text("use_blueprint: store_order")
    assert "LHP-VAL-041" in run_hooks().stdout

"""The packaged extension in VS Code, on the example project. `npm run package` in editors/vscode builds it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [pytest.mark.browser, pytest.mark.timeout(900)]
REPOSITORY = Path(__file__).parents[2]
EXTENSION_PACKAGE = REPOSITORY / "editors" / "vscode" / "dist" / "lhpc.vsix"
LHPC = Path(sys.executable).with_name("lhpc")
HISTORY = "pipelines/customers/customers_history.yaml"
ARCHIVE = "pipelines/orders/orders_archive.yaml"
ENTER = "\ue007"
ESCAPE = "\ue00c"
F2 = "\ue032"


def run_git(root, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True)


@pytest.fixture(scope="module", autouse=True)
def require_browser_tools():
    pytest.importorskip("selenium", reason="needs selenium, from the `dev` extra")
    if not all(map(shutil.which, ("code-server", "chromium", "chromedriver"))) or not EXTENSION_PACKAGE.exists():
        pytest.skip("needs code-server, chromium and chromedriver on PATH, and editors/vscode/dist/lhpc.vsix")


@pytest.fixture(scope="module")
def shared_workbench(tmp_path_factory):
    from workbench import open_workbench

    directory = tmp_path_factory.mktemp("vscode")
    root = directory / "retail"
    shutil.copytree(REPOSITORY / "examples" / "retail", root, ignore=shutil.ignore_patterns(".lhpc", "generated"))
    archive = root / ARCHIVE
    archive.write_text(archive.read_text().replace("once: true", "once: true  # a backfill"))
    run_git(root, "init", "--initial-branch=main")
    run_git(root, "add", ".")
    run_git(root, "commit", "--message=Initial commit")
    with open_workbench(directory, EXTENSION_PACKAGE, root, {}) as workbench:
        workbench.find_element(".statusbar-item", "lhpc:")
        yield workbench
    subprocess.run([LHPC, "spark", "stop"], cwd=root, check=True)


@pytest.fixture
def workbench(shared_workbench, tmp_path):
    """The workbench without open editors. Each test leaves a screenshot in its temporary directory."""
    yield shared_workbench
    shared_workbench.driver.save_screenshot(tmp_path / "screenshot.png")
    reset_workbench(shared_workbench)


def reset_workbench(workbench):
    workbench.run_command("File: Save All")
    workbench.wait_for_removal(".tab.dirty")
    workbench.run_command("View: Close All Editor Groups")
    workbench.wait_for_removal(".tab")
    run_git(workbench.root, "checkout", ".")
    run_git(workbench.root, "clean", "--force", "pipelines")


def wait_for_saved_text(workbench, file, expected_text):
    from workbench import wait_until

    workbench.run_command("File: Save All")
    wait_until(lambda: (workbench.root / file).read_text() == expected_text, f"{file} to be {expected_text!r}")


def test_missing_executable_then_two_untrusted_projects_then_trust(tmp_path, monkeypatch):
    from workbench import open_workbench, wait_until

    bin_directory = tmp_path / ".local/bin"
    bin_directory.mkdir(parents=True)
    path_entries = [entry for entry in os.get_exec_path() if not shutil.which("lhpc", path=entry)]
    monkeypatch.setenv("PATH", os.pathsep.join(path_entries))
    monkeypatch.setenv("HOME", str(tmp_path))
    root = tmp_path / "workspace"
    for name in ("north", "south"):
        shutil.copytree(REPOSITORY / "examples/retail", root / name, ignore=shutil.ignore_patterns(".*", "generated"))
    south_history = root / "south" / HISTORY
    south_history.write_text(south_history.read_text().replace("pipeline: retail_silver", "pipeline: south_only"))
    marker = tmp_path / "workspace_executable_ran"
    wrapper = root / ".venv/bin/lhpc"
    wrapper.parent.mkdir(parents=True)
    wrapper.write_text(f'#!/bin/sh\ntouch "{marker}"\nexec "{LHPC}" "$@"\n')
    wrapper.chmod(0o755)
    (root / ".vscode").mkdir()
    (root / ".vscode/settings.json").write_text(json.dumps({"lhpc.path": str(wrapper)}))
    settings = {"security.workspace.trust.enabled": True, "security.workspace.trust.startupPrompt": "never"}
    with open_workbench(tmp_path, EXTENSION_PACKAGE, root, settings | {"lhpc.path": ""}) as workbench:
        workbench.click_element('.activitybar [aria-label^="lhpc"]')
        workbench.find_element(".notification-list-item", "lhpc was not found")
        workbench.find_element(".sidebar .welcome-view", "pip install")
        workbench.find_element(".sidebar .welcome-view", "trust")
        workbench.driver.save_screenshot(tmp_path / "missing.png")

        (bin_directory / "lhpc").symlink_to(LHPC)
        workbench.click_element(".sidebar .monaco-button", "Try again")
        workbench.click_element('.sidebar [aria-label^="north"][aria-expanded="false"] .monaco-tl-twistie')
        workbench.find_element(".sidebar .monaco-list-row", "retail_gold")
        assert not workbench.query_element(".sidebar .monaco-list-row", "south_only")
        workbench.click_element('.sidebar [aria-label^="south"][aria-expanded="false"] .monaco-tl-twistie')
        workbench.find_element(".sidebar .monaco-list-row", "south_only")
        workbench.open_file(f"south/{HISTORY}", "actions")
        workbench.run_command("lhpc: Show Resolved YAML")
        workbench.wait_for_editor_text("Resolved.yaml", "pipeline: south_only")
        workbench.click_element(".command-center-center")
        workbench.find_element(".quick-input-box input")
        workbench.replace_input(">lhpc: Show")
        workbench.find_element(".quick-input-list .monaco-list-row", "Show Graph")
        assert not workbench.query_element(".quick-input-list .monaco-list-row", "Show Rows")
        workbench.driver.save_screenshot(tmp_path / "untrusted.png")
        workbench.press_keys(ESCAPE)
        assert not marker.exists()

        workbench.run_command("Workspaces: Manage Workspace Trust")
        workbench.click_element(".workspace-trust-editor .monaco-button", "Trust")
        wait_until(marker.exists, "the workspace's executable to run")


def test_quick_fix_corrects_a_diagnostic(workbench):
    original_text = (workbench.root / HISTORY).read_text()
    workbench.open_file(HISTORY, "ode: stream")
    workbench.press_keys("x")
    workbench.find_element(".squiggly-error, .squiggly-warning")
    workbench.press_control(".")
    workbench.find_element(".action-widget .monaco-list-row.focused", "Change to `readMode`")
    workbench.press_keys(ENTER)
    workbench.wait_for_removal(".squiggly-error, .squiggly-warning")
    wait_for_saved_text(workbench, HISTORY, original_text)


def test_tree_opens_a_table_and_the_graph_follows_unsaved_edits(workbench):
    workbench.run_command("lhpc: Focus on Pipelines View")
    for label in ("retail_silver", "customers_history"):
        workbench.click_element(f'.sidebar [aria-label^="{label}"][aria-expanded="false"] .monaco-tl-twistie')
    workbench.click_element(".sidebar .monaco-list-row", "silver.customers")
    workbench.find_element(".tab.active", "customers_history.yaml")
    workbench.run_command("lhpc: Show Graph")
    with workbench.enter_webview():
        workbench.find_element(".card[aria-current] b", "customers")
        workbench.find_element(".card", "tier_sales")
    workbench.open_file(HISTORY, "customers\n      comment")
    workbench.press_keys("loyal_")
    with workbench.enter_webview():
        workbench.find_element(".card[aria-current] b", "loyal_customers")
        workbench.click_element(".card", "v_customer_changes_files")
    workbench.find_element(".tab.active", "ingest_csv.yaml")


def test_previews_follow_edits_and_the_environment(workbench):
    workbench.open_file(HISTORY, "customer_changes\n    target")
    workbench.run_command("lhpc: Show Generated Code")
    workbench.wait_for_editor_text(".py", "dev.bronze.customer_changes")
    workbench.press_keys("new_")
    workbench.wait_for_editor_text(".py", "dev.bronze.new_customer_changes")
    workbench.run_command("lhpc: Show Resolved YAML")
    workbench.wait_for_editor_text("Resolved.yaml", "catalog: retail_dev")
    workbench.run_command("lhpc: Select Environment")
    workbench.find_element(".quick-input-title", "Environment")
    workbench.pick_item("prod", "prod")
    workbench.find_element(".statusbar-item", "lhpc: prod")
    workbench.wait_for_editor_text("Resolved.yaml", "catalog: retail_prod")
    workbench.run_command("lhpc: Select Environment")
    workbench.find_element(".quick-input-title", "Environment")
    workbench.pick_item("All", "All environments")
    workbench.find_element(".statusbar-item", "lhpc: all environments")


def test_designer_edits_keep_comments_and_can_be_undone(workbench):
    original_text = (workbench.root / ARCHIVE).read_text()
    workbench.open_file(ARCHIVE, "actions")
    workbench.run_command("lhpc: Open Designer")
    with workbench.enter_webview():
        workbench.click_element(".card", "write_archived_orders")
        workbench.find_element("#root_write_target_comment").send_keys(" Since 2019.")
        workbench.click_element("#root_once option", "false")
        workbench.click_element("button", "Apply")
    workbench.wait_for_editor_text(ARCHIVE, "once: false")
    edited_text = original_text.replace("once: true", "once: false").replace("all shops.", "all shops. Since 2019.")
    assert "once: false  # a backfill" in edited_text
    wait_for_saved_text(workbench, ARCHIVE, edited_text)
    workbench.open_file(ARCHIVE, "actions")
    workbench.press_control("z")
    workbench.wait_for_editor_text(ARCHIVE, "once: true")
    wait_for_saved_text(workbench, ARCHIVE, original_text)


def test_designer_adds_connects_and_deletes_an_action(workbench):
    original_text = (workbench.root / ARCHIVE).read_text()
    workbench.open_file(ARCHIVE, "actions")
    workbench.run_command("lhpc: Open Designer")
    with workbench.enter_webview():
        workbench.click_element('[aria-label="Add action"] option', "transform.temp_table")
        workbench.find_element("#root_name").send_keys("stage")
        workbench.find_element("#root_target").send_keys("staged", ENTER)
        workbench.find_element(".card[aria-current]", "stage")
        workbench.click_element('[aria-label="Connect from"] option', "load_archived_orders")
        workbench.find_element('#root_source[value="v_archived_orders"]')
    added_text = "\n  - name: stage\n    type: transform\n    transform_type: temp_table\n    target: staged\n"
    wait_for_saved_text(workbench, ARCHIVE, original_text + added_text + "    source: v_archived_orders\n")
    with workbench.enter_webview():
        workbench.click_element("button", "Delete")
        workbench.wait_for_removal(".card", "stage")
    wait_for_saved_text(workbench, ARCHIVE, original_text)


def test_wizard_adds_a_blueprint_instance(workbench):
    workbench.run_command("lhpc: New Blueprint Instance")
    workbench.find_element(".quick-input-title", "Select a blueprint")
    workbench.pick_item("shop", "shop_orders")
    for title, answer in [("shop", "fjord"), ("country", "NO"), ("delimiter", ""), ("file", "pipelines/fjord.yaml")]:
        workbench.answer_prompt(title, answer)
    workbench.wait_for_editor_text("fjord.yaml", "country: 'NO'")
    workbench.run_command("lhpc: Focus on Pipelines View")
    workbench.find_element(".sidebar .monaco-list-row", "fjord_bronze")
    (workbench.root / "pipelines/fjord.yaml").unlink()
    workbench.wait_for_removal(".sidebar .monaco-list-row", "fjord_bronze")


def test_review_marks_the_line_of_a_risk(workbench):
    workbench.open_file(ARCHIVE, "write_archived_orders")
    workbench.press_keys("re")
    workbench.run_command("lhpc: Review Against Branch")
    workbench.answer_prompt("branch", "main")
    assert "Ln 13" in workbench.find_element(".markers-panel .monaco-list-row", "duplicates:").text
    workbench.run_command("lhpc: Clear Review")
    workbench.wait_for_removal(".markers-panel .monaco-list-row", "duplicates:")
    workbench.run_command("View: Toggle Panel Visibility")


def test_rename_of_a_write_leaves_the_review_safe(workbench):
    from workbench import wait_until

    # VS Code cancels a rename if the document changes, so wait until it has reloaded what the last test edited.
    workbench.open_file(ARCHIVE, "actions")
    workbench.wait_for_editor_text(ARCHIVE, "name: write_archived_orders")
    workbench.open_file(ARCHIVE, "archived_orders\n    type: write")
    workbench.press_keys(F2)
    name_input = workbench.find_element(".rename-box input:focus")

    def enter_name():
        workbench.replace_input("backfill_orders")
        return name_input.get_property("value") == "backfill_orders"

    wait_until(enter_name, "the new name in the rename box")
    workbench.press_keys(ENTER)
    workbench.wait_for_editor_text(ARCHIVE, "flow_name:")
    workbench.run_command("File: Save All")
    workbench.wait_for_removal(".tab.dirty")
    assert "name: backfill_orders" in (workbench.root / ARCHIVE).read_text()
    command = [LHPC, "diff", "--against=main", "--format=json"]
    review = json.loads(subprocess.run(command, cwd=workbench.root, check=True, capture_output=True).stdout)
    assert {change["risk"] for change in review["changes"]} <= {"safe"}


@pytest.mark.usefixtures("java")
def test_rows_and_unit_tests_come_from_spark(workbench):
    workbench.open_file(HISTORY, "type: delta")
    workbench.run_command("lhpc: Show Rows")
    workbench.wait_for_editor_text("Rows.txt", "@example.com")
    workbench.open_file("unit_tests/orders.yaml", "14.25")
    workbench.press_keys("9")
    workbench.run_command("Test: Run Tests in Current File")
    workbench.run_command("Testing: Focus on Test Explorer View")
    workbench.find_element(".test-explorer .result-summary", "1/2")
    workbench.find_element(".codicon-testing-failed-icon")

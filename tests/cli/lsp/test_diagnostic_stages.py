"""The order in which the server publishes diagnostics, in projects that are too large to link after each edit."""

import asyncio

import pytest
from lsprotocol import types as lsp
from test_language_server import Editor
from test_partial_analysis import CHAIN, render_view

pytestmark = pytest.mark.tools
REPORT = "pipelines/c.yaml"
FILLER = "---\n".join(render_view(f"filler_{index}", "SELECT 1 AS id") for index in range(501))


@pytest.fixture
def editor(project):
    editor = Editor(project(CHAIN | {"pipelines/filler.yaml": FILLER}), shows_progress=True)
    yield editor
    editor.stop_server()


def edit_until_final(editor, file, text):
    """Return the messages of each notification for `file`, until the server ends its progress."""

    async def wait_for_end():
        while not any(
            isinstance(event, lsp.ProgressParams) and event.value["kind"] == "end" for event in editor.events
        ):
            await asyncio.sleep(0.01)

    editor.events.clear()
    editor.set_buffer(file, text)
    editor.run_until_complete(asyncio.wait_for(wait_for_end(), 120))
    assert editor.error_messages == []
    notifications = [event for event in editor.events if getattr(event, "uri", None) == editor.get_uri(file)]
    return [[diagnostic.message.split("\n")[0] for diagnostic in event.diagnostics] for event in notifications]


def test_first_notification_has_the_type_errors_of_the_current_text(editor):
    assert edit_until_final(editor, REPORT, CHAIN[REPORT]) == [[]]
    two_queries = render_view("d", "SELECT 1 AS id") + "---\n" + render_view("c", "SELECT total FROM c.s.d, c.s.b")
    assert edit_until_final(editor, REPORT, two_queries) == [["Column `total` does not exist."]]
    edit_until_final(editor, "pipelines/a.yaml", CHAIN["pipelines/a.yaml"])
    # The line of the diagnostic is unchanged, but another line corrects it.
    assert edit_until_final(editor, REPORT, two_queries.replace("AS id", "AS total")) == [[]]


def test_whole_project_diagnostic_follows_and_is_retained(editor):
    edit_until_final(editor, REPORT, CHAIN[REPORT])
    duplicate = CHAIN[REPORT].replace("flowgroup: c", "flowgroup: a")
    messages = ["Pipeline `p` has two flowgroups named `a`."]
    assert edit_until_final(editor, REPORT, duplicate) == [[], messages]
    assert edit_until_final(editor, REPORT, duplicate + "# a comment\n") == [messages]


def test_first_notification_masks_a_credential_that_another_file_reveals(editor):
    (editor.root / "presets").mkdir()
    (editor.root / "presets/db.yaml").write_text("name: db\ndefaults: {load_actions: {jdbc: {password: '${login}'}}}\n")
    text = render_view("c", "SELECT ${login} FROM (SELECT 1 AS id)")
    editor.set_buffer("substitutions/dev.yaml", "dev: {login: id}\n")
    edit_until_final(editor, REPORT, text)
    editor.set_buffer("substitutions/dev.yaml", "dev: {login: inventedPassw0rd}\n")
    assert "Column `***` does not exist." in edit_until_final(editor, REPORT, text)[0]
    assert "inventedPassw0rd" not in str(editor.events)


def test_two_projects_have_separate_tokens_and_schemas(editor):
    nested = editor.root / "nested"
    (nested / "pipelines").mkdir(parents=True)
    (nested / "substitutions").mkdir()
    (nested / "lhp.yaml").write_text("name: nested\n")
    (nested / "substitutions/dev.yaml").write_text("dev: {column: total}\n")
    (nested / "pipelines/b.yaml").write_text(render_view("b", "SELECT 1 AS ${column}"))
    text = render_view("c", "SELECT total FROM c.s.b")
    assert edit_until_final(editor, f"nested/{REPORT}", text) == [[]]
    assert edit_until_final(editor, REPORT, text)[-1] == ["Column `total` does not exist."]
    assert not editor.published_diagnostics[editor.get_uri(f"nested/{REPORT}")]


def test_worker_processes_import_nothing_from_the_project(project):
    files = {f"pipelines/{index}.yaml": render_view(f"t{index}", "SELECT 1 AS id") for index in range(100)}
    root = project(files | CHAIN | {"multiprocessing.py": "open('imported', 'w')\n"})
    editor = Editor(root, shows_progress=True)
    try:
        assert edit_until_final(editor, REPORT, CHAIN[REPORT]) == [[]]
    finally:
        editor.stop_server()
    assert not (root / "imported").exists()

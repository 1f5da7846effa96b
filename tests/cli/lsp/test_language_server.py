"""One server, over standard input and output, driven by the client of pygls. `|` in a text marks the cursor."""

import asyncio
import random
import shutil
import sys
import textwrap
from pathlib import Path

import pytest
from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient

EXAMPLE = Path(__file__).parents[3] / "examples" / "retail"
NEW_FILE = "pipelines/new.yaml"
FLOWGROUP_HEADER = "pipeline: crm_bronze\nflowgroup: new\n"
ACTION = FLOWGROUP_HEADER + "actions:\n  - name: a\n"
VIEW = ACTION + "    type: write\n    write_target: {type: materialized_view, catalog: c, schema: s, table: t}\n"
TEMPLATE = "templates/ingest_csv.yaml"
BLUEPRINT = "blueprints/shop_orders.yaml"


class Editor:
    def __init__(self, root, shows_progress=False):
        self.root = root
        self.open_files = set()
        self.published_diagnostics = {}
        self.error_messages = []
        self.events = []
        """The parameters of each notification of diagnostics or progress."""
        self.run_until_complete = asyncio.new_event_loop().run_until_complete
        self.client = client = LanguageClient("tests", "1")
        client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda p: self.record_diagnostics(p))
        client.feature(lsp.WINDOW_WORK_DONE_PROGRESS_CREATE)(lambda _: None)
        client.feature(lsp.PROGRESS)(lambda p: self.events.append(p))
        client.feature(lsp.WINDOW_SHOW_MESSAGE)(lambda p: self.error_messages.append(p.message))
        self.run_until_complete(client.start_io(str(Path(sys.executable).with_name("lhpc")), "lsp", cwd=root))
        capabilities = lsp.ClientCapabilities(window=lsp.WindowClientCapabilities(work_done_progress=shows_progress))
        self.run_until_complete(client.initialize_async(lsp.InitializeParams(capabilities)))

    def record_diagnostics(self, params):
        self.published_diagnostics[params.uri] = params.diagnostics
        self.events.append(params)

    def stop_server(self):
        self.send_message(self.client.shutdown_async, None)
        self.send_message(self.client.exit, None)
        self.run_until_complete(self.client.stop())

    def get_uri(self, file):
        return (self.root / file).resolve().as_uri()

    def send_message(self, send, params):
        async def send_and_wait():
            response = send(params)
            return response and await asyncio.wait_for(response, 60)

        return self.run_until_complete(send_and_wait())

    def set_buffer(self, file, text):
        """Set the buffer of `file` to `text`, and return the cursor position as request parameters."""
        before, _, after = text.partition("|")
        uri = self.get_uri(file)
        text = before + after
        self.published_diagnostics.pop(uri, None)
        if file in self.open_files:
            change = lsp.TextDocumentContentChangeWholeDocument(text)
            params = lsp.DidChangeTextDocumentParams(lsp.VersionedTextDocumentIdentifier(2, uri), [change])
            self.send_message(self.client.text_document_did_change, params)
        else:
            params = lsp.DidOpenTextDocumentParams(lsp.TextDocumentItem(uri, "yaml", 1, text))
            self.send_message(self.client.text_document_did_open, params)
        self.open_files.add(file)
        column = len(before.rpartition("\n")[2].encode("utf-16-le")) // 2
        return {"text_document": lsp.TextDocumentIdentifier(uri), "position": lsp.Position(before.count("\n"), column)}

    def open_at_cursor(self, file, marked_text):
        """Open the saved `file` with the cursor at the first occurrence of `marked_text`."""
        text = (self.root / file).read_text().replace("sql: |", "sql: >")
        assert marked_text.replace("|", "") in text
        return self.set_buffer(file, text.replace(marked_text.replace("|", ""), marked_text, 1))

    def close_buffer(self, file):
        self.open_files.remove(file)
        params = lsp.DidCloseTextDocumentParams(lsp.TextDocumentIdentifier(self.get_uri(file)))
        self.send_message(self.client.text_document_did_close, params)

    def wait_for_diagnostics(self, file, until=lambda diagnostics: True):
        async def poll_diagnostics():
            while self.get_uri(file) not in self.published_diagnostics or not until(
                self.published_diagnostics[self.get_uri(file)]
            ):
                assert not self.error_messages
                await asyncio.sleep(0.005)

        self.run_until_complete(asyncio.wait_for(poll_diagnostics(), 60))
        return self.published_diagnostics[self.get_uri(file)]

    def request_completions(self, cursor):
        items = self.send_message(self.client.text_document_completion_async, lsp.CompletionParams(**cursor))
        return {item.label: item for item in items}

    def request_hover(self, cursor):
        response = self.send_message(self.client.text_document_hover_async, lsp.HoverParams(**cursor))
        return response and response.contents.value

    def request_definitions(self, cursor):
        return self.read_locations(
            self.send_message(self.client.text_document_definition_async, lsp.DefinitionParams(**cursor))
        )

    def request_references(self, cursor):
        params = lsp.ReferenceParams(context=lsp.ReferenceContext(False), **cursor)
        return self.read_locations(self.send_message(self.client.text_document_references_async, params))

    def read_locations(self, locations):
        """Return the file and the line text of each location."""
        files = [
            (location.uri.removeprefix(self.get_uri("") + "/"), location.range.start.line)
            for location in locations or ()
        ]
        return [(file, (self.root / file).read_text().split("\n")[line].strip()) for file, line in files]

    def request_fixes(self, cursor):
        cursor_range = lsp.Range(cursor["position"], cursor["position"])
        params = lsp.CodeActionParams(cursor["text_document"], cursor_range, lsp.CodeActionContext([]))
        actions = self.send_message(self.client.text_document_code_action_async, params)
        return [edit for action in actions for edits in action.edit.changes.values() for edit in edits]


@pytest.fixture(scope="module")
def shared_editor(tmp_path_factory):
    root = tmp_path_factory.mktemp("editor") / "a shop"
    editor = Editor(Path(shutil.copytree(EXAMPLE, root, ignore=shutil.ignore_patterns("generated", ".lhpc"))))
    yield editor
    editor.stop_server()


@pytest.fixture
def editor(shared_editor):
    yield shared_editor
    for file in list(shared_editor.open_files):
        shared_editor.close_buffer(file)
    assert shared_editor.error_messages == []


def apply_edit(text, edit):
    lines = [line.encode("utf-16-le") for line in text.replace("|", "").split("\n")]
    start = edit.range.start
    end = edit.range.end
    line = lines[start.line]
    lines[start.line] = line[: 2 * start.character] + edit.new_text.encode("utf-16-le") + line[2 * end.character :]
    return "\n".join(line.decode("utf-16-le") for line in lines)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_quick_fix_applies_to_unsaved_file(editor, newline):
    text = (VIEW.replace("t}", "t, sql: SELECT 1}") + "    description: 🙂 ${cata|log_} 🙂\n").replace("\n", newline)
    cursor = editor.set_buffer(NEW_FILE, text)
    [diagnostic] = editor.wait_for_diagnostics(NEW_FILE)
    assert (diagnostic.code, diagnostic.range.start.line, diagnostic.severity) == (
        "LHP-CFG-010",
        6,
        lsp.DiagnosticSeverity.Error,
    )
    [edit] = editor.request_fixes(cursor)
    assert "🙂 ${catalog} 🙂" in apply_edit(text, edit)
    editor.set_buffer(NEW_FILE, apply_edit(text, edit))
    assert not editor.wait_for_diagnostics(NEW_FILE)
    assert not (editor.root / NEW_FILE).exists()


def test_unsaved_edit_affects_dependent_files_until_closed(editor):
    flowgroup_file = "pipelines/customers/customers_ingest.yaml"
    editor.set_buffer(
        TEMPLATE,
        (editor.root / TEMPLATE)
        .read_text()
        .replace("- name: delimiter", "- name: zone\n    required: true\n  - name: delimiter"),
    )
    assert [diagnostic.code for diagnostic in editor.wait_for_diagnostics(flowgroup_file, until=bool)] == [
        "LHP-CFG-012"
    ]
    editor.close_buffer(TEMPLATE)
    assert not editor.wait_for_diagnostics(flowgroup_file, until=lambda diagnostics: not diagnostics)


def test_blueprint_error_is_published_for_open_instance(editor):
    editor.set_buffer(NEW_FILE, "use_blueprint: shop_orders\nparameters: {shop: harbour, country: IE}\n")
    diagnostic = editor.wait_for_diagnostics(NEW_FILE)[0]
    assert diagnostic.code == "LHP-VAL-045"
    assert diagnostic.related_information[0].location.uri == editor.get_uri(BLUEPRINT)


def test_full_check_reports_inferred_errors_and_other_environments(editor):
    prod = "substitutions/prod.yaml"
    sql = "sql/daily_sales.sql"
    editor.set_buffer(prod, "prod: {catalog: p, landing: /l, alerts: ['${nobody}']}\n")
    text = "SELECT shop, order_date, amuont FROM ${catalog}.silver.orders\n"
    editor.set_buffer(sql, text)
    assert any("amuont" in diagnostic.message for diagnostic in editor.wait_for_diagnostics(sql, until=bool))
    assert "Only in prod." in editor.wait_for_diagnostics(prod, until=bool)[0].message
    editor.set_buffer(sql, text + "-- the diagnostic is retained while its line is unchanged")
    assert editor.wait_for_diagnostics(sql)
    editor.set_buffer(sql, text.replace("amuont", "amount"))
    assert not editor.wait_for_diagnostics(sql)


def test_watched_file_change_refreshes_diagnostics(editor):
    (editor.root / NEW_FILE).write_text(FLOWGROUP_HEADER + "presets: [bronz]\n")
    params = lsp.DidChangeWatchedFilesParams([lsp.FileEvent(editor.get_uri(NEW_FILE), lsp.FileChangeType.Created)])
    editor.set_buffer("lhp.yaml", (editor.root / "lhp.yaml").read_text())
    editor.wait_for_diagnostics(
        NEW_FILE, until=lambda diagnostics: "LHP-ACT-001" in [diagnostic.code for diagnostic in diagnostics]
    )
    (editor.root / NEW_FILE).unlink()
    editor.send_message(editor.client.workspace_did_change_watched_files, params)
    assert not editor.wait_for_diagnostics(NEW_FILE, until=lambda diagnostics: not diagnostics)


@pytest.mark.parametrize(
    ("file", "text", "label", "expected_text", "absent_label"),
    [
        (NEW_FILE, "|", "pipeline", "pipeline: ", "name"),
        (NEW_FILE, FLOWGROUP_HEADER + "use_t|\nactions: []", "use_template", "use_template: \n", "pipeline"),
        (NEW_FILE, ACTION + "    type: |", "transform", "type: transform", "delta"),
        (NEW_FILE, ACTION + "    type: load\n    |", "target", "    target: ", "write_target"),
        (
            NEW_FILE,
            ACTION + "    type: load\n    source:\n      type: kafka\n      s|",
            "subscribe",
            "subscribe: ",
            "path",
        ),
        (NEW_FILE, ACTION + "    type: load\n    source: {type: |}", "jdbc", "{type: jdbc}", "load"),
        (NEW_FILE, VIEW + "    source: |", "v_customer_changes_files", "source: v_customer_", "v_harbour_till"),
        (NEW_FILE, ACTION + "    target: v_own\n  - source:\n      - v|", "v_own", "- v_own", "a"),
        (NEW_FILE, FLOWGROUP_HEADER + "presets: [gold, b|", "bronze", "[gold, bronze", "ingest_csv"),
        (NEW_FILE, FLOWGROUP_HEADER + "presets:\n  - |\nactions: [}", "gold", "- gold\n", "pipeline"),
        (NEW_FILE, FLOWGROUP_HEADER + "use_template: in|x", "ingest_csv", "use_template: ingest_csv", "bronze"),
        (
            NEW_FILE,
            FLOWGROUP_HEADER + "use_template: ingest_csv\ntemplate_parameters:\n  table: t\n  |",
            "directory",
            "directory: ",
            "table",
        ),
        (NEW_FILE, "use_blueprint: |", "shop_orders", "use_blueprint: shop_orders", "gold"),
        (NEW_FILE, "use_blueprint: shop_orders\nparameters:\n  |", "country", "country: ", "directory"),
        (NEW_FILE, FLOWGROUP_HEADER + 'description: "🙂 ${la|', "landing", "🙂 ${landing}", "shop"),
        (NEW_FILE, FLOWGROUP_HEADER + "description: ${|}/x", "catalog", "${catalog}/x", "shop"),
        (NEW_FILE, FLOWGROUP_HEADER + "variables: {zone: a}\ndescription: %{|", "zone", "%{zone}", "catalog"),
        ("sql/new.sql", "SELECT * FROM $<c|", "catalog", "FROM $<catalog>", "SELECT"),
        ("templates/t.yaml", 'parameters: [{name: p}]\nactions:\n  - name: "{{ |', "p", '"{{ p }}', "table"),
        ("templates/t.yaml", "actions:\n  - type: transform\n    transform_type: |", "sql", "_type: sql", "load"),
        (
            "blueprints/b.yaml",
            'name: b\nparameters: [{name: p}]\nflowgroups:\n  - pipeline: "%{|}"',
            "p",
            "%{p}",
            "shop",
        ),
        ("blueprints/b.yaml", "name: b\nflowgroups:\n  - |", "flowgroup", "- flowgroup: ", "version"),
        ("lhp.yaml", "name: x\nevent_log:\n  enabled: |", "false", "enabled: false", "name"),
    ],
)
def test_completion_lists_candidates_for_cursor_context(editor, file, text, label, expected_text, absent_label):
    items = editor.request_completions(editor.set_buffer(file, text))
    assert expected_text in apply_edit(text, items[label].text_edit)
    assert absent_label not in items


def test_token_hover_lists_values_and_redacts_credentials(editor):
    tokens = "dev: {catalog: d, path: '/${catalog}/```<b>', db_password: hunter2}\n"
    editor.set_buffer("substitutions/dev.yaml", tokens)
    assert editor.request_hover(
        editor.set_buffer(NEW_FILE, FLOWGROUP_HEADER + "description: ${pa|th}")
    ) == textwrap.dedent("""\
        ``````text
        dev: /d/```<b>
        prod: (not defined)
        ``````""")
    assert "dev: ***" in editor.request_hover(editor.set_buffer("sql/new.sql", "SELECT '${db_pass|word}'"))


def test_hover_describes_keys_and_parameters(editor):
    assert "Required." in editor.request_hover(editor.open_at_cursor(BLUEPRINT, "direc|tory:"))
    assert "name of the view" in editor.request_hover(editor.open_at_cursor(TEMPLATE, "tar|get:"))


@pytest.mark.parametrize(
    ("file", "marked_text", "expected"),
    [
        (BLUEPRINT, "[bro|nze]", [("presets/bronze.yaml", "name: bronze")]),
        (BLUEPRINT, "ingest|_csv", [(TEMPLATE, "name: ingest_csv")]),
        (BLUEPRINT, "direc|tory:", [(TEMPLATE, "- name: directory")]),
        (BLUEPRINT, "'%{coun|try}'", [(BLUEPRINT, "- name: country")]),
        (BLUEPRINT, "stream(v|_%{shop}", [(BLUEPRINT, 'target: "v_%{shop}_renamed"')]),
        (BLUEPRINT, "expectations/or|ders.yaml", [("expectations/orders.yaml", "")]),
        (TEMPLATE, "{{ col|umns }}", [(TEMPLATE, "- name: columns")]),
        (TEMPLATE, "${lan|ding}", [("substitutions/dev.yaml", "landing:"), ("substitutions/prod.yaml", "landing:")]),
        ("pipelines/shops/harbour.yaml", "shop_|orders", [(BLUEPRINT, "name: shop_orders")]),
        ("pipelines/shops/harbour.yaml", "cou|ntry", [(BLUEPRINT, "- name: country")]),
        (TEMPLATE, "for|mat", []),
    ],
)
def test_definition_request_returns_defining_lines(editor, file, marked_text, expected):
    locations = editor.request_definitions(editor.open_at_cursor(file, marked_text))
    assert len(locations) == len(expected)
    assert [
        (name, line[: len(start)]) for (name, line), (_, start) in zip(locations, expected, strict=True)
    ] == expected


def test_definition_of_generated_view_is_in_template(editor):
    cursor = editor.set_buffer(NEW_FILE, VIEW + "    source: v_customer_ch|anges_files\n")
    assert editor.request_definitions(cursor) == [(TEMPLATE, 'target: "v_{{ table }}_files"')]


def test_references_request_returns_referencing_files(editor):
    def list_referencing_files(file, marked_text):
        return sorted({name for name, _ in editor.request_references(editor.open_at_cursor(file, marked_text))})

    assert list_referencing_files("presets/bronze.yaml", "name: bro|nze") == [
        BLUEPRINT,
        "pipelines/customers/customers_ingest.yaml",
    ]
    assert list_referencing_files(TEMPLATE, "name: ingest|_csv") == [
        BLUEPRINT,
        "pipelines/customers/customers_ingest.yaml",
    ]
    assert {TEMPLATE, "sql/daily_sales.sql"} < set(list_referencing_files("substitutions/dev.yaml", "cata|log"))
    assert "pipelines/shops/meadow.yaml" in list_referencing_files(BLUEPRINT, "name: cou|ntry")
    assert editor.request_references(editor.open_at_cursor(BLUEPRINT, 'target: "v|_%{shop}_renamed"')) == [
        (BLUEPRINT, 'source: "v_%{shop}_renamed"'),
        (BLUEPRINT, "FROM stream(v_%{shop}_renamed)"),
    ]


def test_file_outside_project_returns_empty_responses(editor):
    cursor = editor.set_buffer("../elsewhere.yaml", "a: ${|")
    assert (
        editor.request_completions(cursor),
        editor.request_hover(cursor),
        editor.request_definitions(cursor),
        editor.request_fixes(cursor),
    ) == ({}, None, [], [])


def test_requests_succeed_on_malformed_files(editor):
    random_generator = random.Random(1)
    files = sorted(path.relative_to(editor.root).as_posix() for path in editor.root.glob("*/**/*.yaml"))
    for _ in range(20):
        text = (editor.root / (file := random_generator.choice(files))).read_text().replace("|", ">")
        offset = random_generator.randrange(len(text))
        inserted_text = random_generator.choice(["", "\n", "- ", ": ", "[", "{{", '"', "${", "%{", "\t", "\n---\n- "])
        cursor = editor.set_buffer(
            file, text[:offset] + inserted_text + "|" + text[offset + random_generator.choice([0, 5, 9999]) :]
        )
        assert all(
            item.text_edit.range.start.line == cursor["position"].line
            for item in editor.request_completions(cursor).values()
        )
        editor.request_hover(cursor)
        editor.send_message(editor.client.text_document_definition_async, lsp.DefinitionParams(**cursor))
        editor.close_buffer(file)


def test_custom_request_returns_a_value_or_an_error(editor):
    def send_request(params):
        return editor.client.protocol.send_request_async("lhpc/locate", params)

    file = "pipelines/customers/customers_ingest.yaml"
    reference = {"file": file, "flowgroupIndex": 0, "actionIndex": 0}
    response = editor.send_message(send_request, {"uri": editor.get_uri(file), "reference": reference})
    assert response.value.uri == editor.get_uri(TEMPLATE)
    response = editor.send_message(send_request, {"uri": editor.get_uri("../a.yaml"), "reference": reference})
    assert "lhp.yaml" in response.error

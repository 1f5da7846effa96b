"""Rename, columns inside SQL, and symbols. `|` in a text marks the cursor."""

import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from test_language_server import Editor

ORDERS = "pipelines/orders.yaml"
REPORT = "pipelines/report.yaml"
BLUEPRINT = "blueprints/store.yaml"
FILES = {
    "lhp.yaml": "name: shop\nexternal_tables:\n  erp.raw.orders: id BIGINT, amount DECIMAL(10, 2)\n",
    "substitutions/dev.yaml": "dev: {catalog: main}\n",
    "substitutions/prod.yaml": "prod:\n  catalog: live",
    ORDERS: """\
pipeline: sales
flowgroup: orders
actions:
  - {name: load_orders, type: load, readMode: stream, target: v_raw,
     source: {type: delta, catalog: erp, schema: raw, table: orders}}
  - name: clean_orders
    type: transform
    transform_type: sql
    source: v_raw
    target: v_clean
    sql: SELECT v_raw.id, amount FROM STREAM(v_raw)
  - name: write_orders  # feeds the report
    type: write
    source: v_clean
    write_target: {type: streaming_table, catalog: "${catalog}", schema: silver, table: orders}
""",
    REPORT: """\
pipeline: reports
flowgroup: report
actions:
  - name: write_report
    type: write
    write_target: {type: materialized_view, catalog: "${catalog}", schema: gold, table: report,
                   sql_path: sql/report.sql}
""",
    "sql/report.sql": "SELECT sum(o.amount) AS orders\nFROM ${catalog}.silver.orders o "
    "JOIN erp.raw.orders r USING (id)\n",
    BLUEPRINT: """\
name: store
parameters: [{name: store, required: true}]
flowgroups:
  - pipeline: "%{store}"
    flowgroup: copy
    actions:
      - {name: load_copy, type: load, readMode: stream, target: v_copy,
         source: {type: delta, catalog: "${catalog}", schema: silver, table: orders}}
      - name: write_copy
        type: write
        source: v_copy
        write_target: {type: streaming_table, catalog: "${catalog}", schema: "%{store}", table: copy}
""",
    "pipelines/stores.yaml": "use_blueprint: store\nmatrix:\n  store: [north, south]\n",
}


@pytest.fixture(scope="module")
def running_editor(tmp_path_factory):
    root = tmp_path_factory.mktemp("refactoring")
    for file, text in FILES.items():
        (root / file).parent.mkdir(exist_ok=True)
        (root / file).write_text(text)
    editor = Editor(root)
    yield editor
    editor.run_until_complete(editor.client.shutdown_async(None))
    editor.client.exit(None)
    editor.run_until_complete(editor.client.stop())


@pytest.fixture
def editor(running_editor):
    yield running_editor
    running_editor.error_messages.clear()
    for file in list(running_editor.open_files):
        running_editor.close_buffer(file)


def rename_symbol(editor, file, marked_text, new_name):
    """Return the new text of each file that the rename edits."""
    params = lsp.RenameParams(new_name=new_name, **editor.open_at_cursor(file, marked_text))
    texts = {}
    for uri, edits in editor.send_message(editor.client.text_document_rename_async, params).changes.items():
        edited_file = uri.removeprefix(editor.get_uri("") + "/")
        text = FILES[edited_file]
        lines = text.splitlines(keepends=True)
        for edit in reversed(edits):
            start, end = (
                len("".join(lines[: point.line])) + point.character for point in (edit.range.start, edit.range.end)
            )
            text = text[:start] + edit.new_text + text[end:]
        texts[edited_file] = text
    return texts


def test_view_rename_edits_sources_and_sql(editor):
    assert rename_symbol(editor, ORDERS, "source: v_|raw", "v_input") == {
        ORDERS: FILES[ORDERS].replace("v_raw", "v_input")
    }
    assert editor.error_messages == []


@pytest.mark.parametrize(
    ("file", "old_line", "new_lines"),
    [
        (ORDERS, "write_|orders  # feeds the report\n", "append  # feeds the report\n    flow_name: f_orders\n"),
        (BLUEPRINT, "write_|copy\n", "append\n        flow_name: f_copy\n"),
    ],
)
def test_write_rename_pins_flow_name(editor, file, old_line, new_lines):
    assert rename_symbol(editor, file, old_line, "append") == {
        file: FILES[file].replace(old_line.replace("|", ""), new_lines)
    }
    assert editor.error_messages == []


def test_table_rename_edits_only_that_table_and_warns(editor):
    assert rename_symbol(editor, ORDERS, "silver, table: or|ders", "purchases") == {
        ORDERS: FILES[ORDERS].replace("silver, table: orders", "silver, table: purchases"),
        BLUEPRINT: FILES[BLUEPRINT].replace("table: orders", "table: purchases"),
        "sql/report.sql": FILES["sql/report.sql"].replace("silver.orders", "silver.purchases"),
    }
    assert "rates this rename" in editor.error_messages[0]


def test_token_rename_edits_every_environment(editor):
    expected = {file: text.replace("${catalog}", "${uc}") for file, text in FILES.items() if "${catalog}" in text}
    expected |= {"substitutions/dev.yaml": "dev: {uc: main}\n", "substitutions/prod.yaml": "prod:\n  uc: live"}
    assert rename_symbol(editor, REPORT, "${cat|alog}", "uc") == expected


def test_parameter_rename_edits_blueprint_and_matrix(editor):
    assert rename_symbol(editor, BLUEPRINT, "%{st|ore}", "site") == {
        BLUEPRINT: FILES[BLUEPRINT].replace("%{store}", "%{site}").replace("{name: store,", "{name: site,"),
        "pipelines/stores.yaml": "use_blueprint: store\nmatrix:\n  site: [north, south]\n",
    }


@pytest.mark.parametrize(
    ("marked_text", "new_name", "message"),
    [
        ("source: v_|raw", "v_clean", "would cause an error"),
        ("source: v_|raw", "a: b", "is not a valid name"),
        ("raw, table: or|ders", "other", "can be renamed"),
    ],
)
def test_unsafe_rename_is_rejected(editor, marked_text, new_name, message):
    with pytest.raises(JsonRpcException, match=message):
        rename_symbol(editor, ORDERS, marked_text, new_name)


JOINED_QUERY = """\
WITH totals AS (SELECT id, sum(amount) AS amount, named_struct('day', DATE '2024-01-01') AS info
  FROM ${catalog}.silver.orders GROUP BY id)
SELECT o.amount AS catalog, t.amount, t.info.day, cast(r.id AS STRING) AS id
FROM ${catalog}.silver.orders o JOIN totals t ON o.id = t.id JOIN erp.raw.orders r ON r.amount > 0
WHERE EXISTS (SELECT 1 FROM (SELECT 'a' AS code) c WHERE c.code = o.id) ORDER BY catalog
"""


def mark_cursor(marked_text):
    assert marked_text.replace("|", "") in JOINED_QUERY
    return JOINED_QUERY.replace(marked_text.replace("|", ""), marked_text, 1)


def test_hover_shows_column_type_in_inline_query(editor):
    assert "amount: decimal(10,2) (v_raw)" in editor.request_hover(editor.open_at_cursor(ORDERS, "id, amo|unt"))


@pytest.mark.parametrize(
    ("marked_text", "expected"),
    [
        ("o.am|ount", "amount: decimal(10,2) (main.silver.orders)"),
        ("r.am|ount", "amount: decimal(10,2) (erp.raw.orders)"),
        ("t.am|ount", "amount: decimal(20,2)"),
        ("AS am|ount", "amount: decimal(20,2)"),
        ("cast(r.i|d", "id: bigint (erp.raw.orders)"),
        ("STRING) AS i|d", "id: string (main.gold.report)"),
        ("BY cat|alog", "catalog: decimal(10,2)"),
        ("info.d|ay", "day: date (info)"),
        ("JOIN tot|als", None),
        ("WH|ERE", None),
        ("ca|st", None),
    ],
)
def test_hover_resolves_column_in_its_scope(editor, marked_text, expected):
    hover = editor.request_hover(editor.set_buffer("sql/report.sql", mark_cursor(marked_text)))
    assert (hover and hover.split("\n")[1]) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("SELECT o.| FROM ${catalog}.silver.orders o", ["id: bigint (o)", "amount: decimal(10,2) (o)"]),
        (mark_cursor("t.|amount"), ["id: bigint (t)", "amount: decimal(20,2) (t)", "info: struct<day:date> (t)"]),
        (mark_cursor("t.info.|day"), ["day: date (info)"]),
        (mark_cursor("SELECT 1 FROM").replace("SELECT 1", "SELECT |"), ["code: string (c)"]),
        (mark_cursor("code = o.|id"), ["id: bigint (o)", "amount: decimal(10,2) (o)"]),
        ("SELECT other.| FROM ${catalog}.silver.orders o", []),
    ],
)
def test_completion_lists_columns_in_scope(editor, text, expected):
    items = editor.request_completions(editor.set_buffer("sql/report.sql", text))
    assert [f"{name}: {item.detail}" for name, item in items.items()] == expected


def test_hover_follows_an_unsaved_edit_upstream(editor):
    text = (editor.root / ORDERS).read_text()
    editor.set_buffer(ORDERS, text.replace("v_raw.id, amount", "v_raw.id, cast(amount AS DOUBLE) AS amount"))
    assert "amount: double" in editor.request_hover(editor.set_buffer("sql/report.sql", mark_cursor("o.am|ount")))


def test_document_and_workspace_symbols(editor):
    document = editor.open_at_cursor(BLUEPRINT, "name: |store")["text_document"]
    symbols = editor.send_message(editor.client.text_document_document_symbol_async, lsp.DocumentSymbolParams(document))
    outline = [(symbol.name, [child.name for child in symbol.children or ()]) for symbol in symbols]
    assert outline == [("copy", ["load_copy", "write_copy"]), ("store", [])]
    (table,) = editor.send_message(editor.client.workspace_symbol_async, lsp.WorkspaceSymbolParams("NORTH.copy"))
    assert (table.name, table.location.uri) == ("main.north.copy", editor.get_uri(BLUEPRINT))

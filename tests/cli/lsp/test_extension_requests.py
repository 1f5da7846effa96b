"""The handlers of the `lhpc/...` requests. `tests/editors/` drives them through VS Code."""

import copy
import json
import random
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from lhpc.cli.lsp.extension import designer, forms, lineage, previews, project, wizards
from lhpc.cli.lsp.extension.documents import EditableDocument
from lhpc.cli.lsp.extension.messages import DocumentParams, RequestError
from lhpc.cli.lsp.protocol import ProtocolConverter
from lhpc.cli.lsp.workspace import Workspace
from lhpc.compiler import Options, compile_project
from lhpc.compiler.inspection.workspace import open_sources
from lhpc.ir.flowgroup import ACTION_KINDS
from pygls.workspace import PositionCodec

HISTORY = "pipelines/customers/customers_history.yaml"
NEW_FILE = "pipelines/new.yaml"
FLOWGROUP = """\
# header
pipeline: p
flowgroup: f
actions:
  # the input
  - name: load  # name
    type: load
    source: {type: sql, sql: SELECT '🙂' AS a}
    target: v_a

  - name: write
    type: write
    source: v_b  # input
    write_target:
      type: streaming_table
      table: "t"  # table
"""


def open_project(root, buffers=None):
    workspace = Workspace(root, None)
    workspace.buffers = {file: text.encode() for file, text in (buffers or {}).items()}
    return ProtocolConverter(workspace, PositionCodec())


def find_line(root, file, text):
    return (root / file).read_text().partition(text)[0].count("\n")


def open_text(text):
    return EditableDocument(open_sources(Path(__file__).parent), NEW_FILE, text)


def update_text(text, after):
    document = open_text(text)
    document.update_value((0,), document.get_value((0,)), after)
    return document.text


@pytest.mark.parametrize(
    ("text", "after", "expected"),
    [
        ("a:   'x'  # c\n", {"a": "y"}, "a:   'y'  # c\n"),
        ("a: x  # c\nb: 010\n", {"a": "l1\nl2\n", "b": "010"}, "a: |  # c\n  l1\n  l2\nb: 010\n"),
        ("a: | # c\n  x\n\n# d\nb: 1\n", {"a": "true", "b": 1}, "a: 'true' # c\n\n# d\nb: 1\n"),
        ("a: [x,  y]  # c\n", {"a": ["x", "y", "${t}"]}, "a: [x,  y, '${t}']  # c\n"),
        ("a: {x: 1, y: 2}\n", {"a": {"y": 2}}, "a: {y: 2}\n"),
        ("a:\n- x  # 1\n- y  # 2\n- z  # 3\n", {"a": ["x", "z"]}, "a:\n- x  # 1\n- z  # 3\n"),
        ("a:\n  - k: 1\n    m: 2  # c\n", {"a": [{"m": 2}]}, "a:\n  - m: 2  # c\n"),
        ("a:  # c\n  k: 1\n", {"a": {}}, "a: {}  # c\n"),
        ("a:\nb: 1", {"a": "%{v}", "b": 1, "c": {"d": True}}, "a: '%{v}'\nb: 1\nc:\n  d: true"),
        ("a: &x 1\nb: *x\n", {"a": 1, "b": 2}, "a: &x 1\nb: 2\n"),
    ],
)
def test_edit_keeps_comments_and_layout(text, after, expected):
    assert update_text(text, after) == expected


def test_edit_of_a_shared_anchor_is_refused():
    with pytest.raises(RequestError, match="anchor"):
        update_text("a: &x {k: 1}\nb: *x\n", {"a": {"k": 2}, "b": {"k": 1}})


def test_random_edits_produce_the_requested_data():
    generator = random.Random(1)
    values = ["x", "a: b", "# c", "no", "l1\n  l2\n", "l1\nl2", "", "é🙂", 7, False, ["p", "q"], {"k": "v"}, [{"k": 1}]]
    original = open_text(FLOWGROUP).get_value((0,))
    for _ in range(15):
        after = copy.deepcopy(original)
        load, write = after["actions"]
        mapping = generator.choice([load, load["source"], write, write["write_target"]])
        del mapping[generator.choice(list(mapping))]
        mapping[generator.choice([*mapping, "new"])] = generator.choice(values)
        text = update_text(FLOWGROUP, after)
        assert open_text(text).get_value((0,)) == after
        assert text.startswith(FLOWGROUP.partition("  - name")[0])


def apply_design_edit(root, text, **fields):
    converter = open_project(root, {NEW_FILE: text})
    edit = designer.compute_edit(converter, NEW_FILE, designer.EditParams(uri="", path=(0,), **fields))
    lines = text.replace("\r\n", "\n").splitlines(keepends=True)
    return "".join([*lines[: edit.start_line], edit.text, *lines[edit.end_line :]])


@pytest.mark.parametrize("line_ending", ["\n", "\r\n"])
def test_designer_adds_connects_and_deletes_actions(tmp_path, line_ending):
    text = FLOWGROUP.replace("\n", line_ending)
    connected = apply_design_edit(tmp_path, text, operation="connect", index=1, source_index=0)
    assert connected == FLOWGROUP.replace("v_b  #", "[v_b, v_a]  #")
    design = designer.build_design(open_project(tmp_path, {NEW_FILE: connected}), NEW_FILE, None)
    assert [(action.name, action.line, action.inputs) for action in design.flowgroups[0].actions] == [
        ("load", 5, []),
        ("write", 10, [0]),
    ]
    added = apply_design_edit(tmp_path, text, operation="add", after_json=json.dumps({"type": "test", "name": "n"}))
    assert added == FLOWGROUP + "\n  - name: n\n    type: test\n"
    assert apply_design_edit(tmp_path, added, operation="delete", index=2) == FLOWGROUP
    with pytest.raises(RequestError, match="has no `target`"):
        apply_design_edit(tmp_path, text, operation="connect", index=0, source_index=1)


@pytest.mark.parametrize("kind", ACTION_KINDS)
def test_each_action_kind_has_a_form(kind):
    action = forms.create_action_data(kind)
    assert forms.find_action_kind(action) == kind
    schema = forms.build_form_schema(kind, action)
    assert "name" in schema["properties"]
    assert not any(f'"{keyword}":' in json.dumps(schema) for keyword in ("$ref", "anyOf", "default"))
    assert not Draft202012Validator(schema).is_valid(action)


def test_lineage_follows_the_cursor(example):
    converter = open_project(example)
    for file, text, expected_key in [
        (HISTORY, "type: delta", "retail_silver/v_customer_changes"),
        (HISTORY, "scd_type", "silver.customers"),
        ("pipelines/sales/sales.yaml", "table: tier_sales", "gold.tier_sales"),
        ("sql/daily_sales.sql", "SELECT", "gold.daily_sales"),
        ("templates/ingest_csv.yaml", "write_target", "bronze.customer_changes"),
        ("blueprints/shop_orders.yaml", "type: delta", "retail_silver/v_harbour_till"),
    ]:
        result = lineage.build_lineage(converter, file, DocumentParams(uri="", line=find_line(example, file, text)))
        assert result.selected_key.endswith(expected_key)
    assert lineage.build_lineage(converter, "lhp.yaml", DocumentParams(uri="")) is None
    outline = project.build_outline(converter, "lhp.yaml", None)
    tables = [table for pipeline in outline.pipelines for group in pipeline.children for table in group.children]
    reference = next(table.reference for table in tables if table.name.endswith("silver.customers"))
    location = project.locate_reference(converter, "lhp.yaml", project.LocateParams(reference, uri=""))
    assert (location.uri, location.line) == ((example / HISTORY).as_uri(), find_line(example, HISTORY, "write_cust"))


def test_previews_equal_the_build_and_redact_credentials(example):
    files = compile_project(Options(root=example, env="dev", include_tests=True, workers=1)).files
    code = previews.render_preview(open_project(example), HISTORY, previews.PreviewParams("code", uri=""))
    assert code == files["generated/dev/retail_silver/customers_history.py"].decode()
    text = (example / HISTORY).read_text() + "      table_properties: {password: correct-horse-42}\n"
    converter = open_project(example, {HISTORY: text})
    for kind in ("code", "yaml"):
        preview = previews.render_preview(converter, HISTORY, previews.PreviewParams(kind, uri=""))
        assert "password" in preview
        assert "correct-horse-42" not in preview
        assert "${catalog}" not in preview


@pytest.mark.parametrize(
    ("kind", "answers", "expected_text"),
    [
        ("template", {"table": "t", "directory": "f", "columns": "schemas/orders.yaml"}, "use_template: ingest_csv"),
        ("blueprint", {"shop": "fjord", "country": "NO"}, "country: 'NO'"),
        ("sample", {"table": "${catalog}.bronze.t"}, "path: ${landing}/"),
    ],
)
def test_wizard_creates_a_valid_file(example, kind, answers, expected_text):
    converter = open_project(example)
    wizard = wizards.list_wizards(converter, "lhp.yaml", wizards.WizardParams(kind, uri=""))[0]
    answers = answers | {"pipeline": "crm_bronze", "flowgroup": "new"}
    pairs = [
        (prompt.key, answers.get(prompt.key.removeprefix("parameters."), prompt.value)) for prompt in wizard.prompts
    ]
    params = wizards.CreateParams(kind, wizard.name, pairs, uri="")
    new_file = wizards.create_file(converter, "lhp.yaml", params)
    assert expected_text in new_file.text
    file = new_file.uri.removeprefix(example.as_uri() + "/")
    (example / file).parent.mkdir(exist_ok=True)
    (example / file).write_text(new_file.text)
    compilation = open_project(example).workspace.compilation
    assert not compilation.diagnostics
    assert file in {flowgroup.file for flowgroup in compilation.program.flowgroups()}
    with pytest.raises(RequestError, match="already exists"):
        wizards.create_file(converter, "lhp.yaml", params)

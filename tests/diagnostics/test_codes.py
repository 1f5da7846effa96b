"""Each code has a page, the page's example reports that code."""

import re
import shlex
from pathlib import Path

import pytest
from lhpc.compiler.diagnostics.code_pages import list_codes, read_explanation
from lhpc.ir.codes import Code

REPOSITORY = Path(__file__).parents[2]
FENCED_BLOCK = re.compile(r"^```(\w+)(?: (\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# No project can cause these.
WITHOUT_EXAMPLE = {"LHP-CFG-031", "LHP-GEN-902", "LHP-GEN-903", "LHP-IO-005", "LHP-IO-190"}
# The tests that start Spark run these.
NEED_SPARK = {"LHP-GEN-140", "LHP-GEN-141"}


def test_every_code_is_used_and_has_page_with_example():
    directories = ("cli", "compiler", "ir", "backends", "runner")
    paths = [path for directory in directories for path in (REPOSITORY / directory).rglob("*.py")]
    source = "".join(path.read_text("utf-8") for path in paths if path != REPOSITORY / "ir" / "codes.py")
    used_codes = {Code[name].value for name in re.findall(r"\bCode\.([A-Z][A-Z_0-9]+)", source)}
    used_codes.update(re.findall(r"""["\[](?:LHP-)?((?:ACT|CFG|DEPR?|GEN|IO|VAL)-\d{3})["\]]""", source))
    assert {f"LHP-{code}" for code in used_codes} == set(list_codes())
    assert {code for code in list_codes() if "## Example" not in read_explanation(code)} == WITHOUT_EXAMPLE


@pytest.mark.parametrize("code", sorted(set(list_codes()) - WITHOUT_EXAMPLE - NEED_SPARK))
def test_page_example_reports_its_code(code, project, run, golden, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    blocks = FENCED_BLOCK.findall(read_explanation(code).partition("## Example")[2])
    root = project({"substitutions/dev.yaml": ""} | {name: text for _, name, text in blocks if name})
    commands = next(text for language, _, text in blocks if language == "console").splitlines()
    output = [run(root, *shlex.split(command)[1:]).stderr for command in commands][-1]
    assert f"[{code}]" in output
    output = re.sub(r" \([\d.]+ s\)", "", output).replace(str(root), "PROJECT")
    golden(REPOSITORY / "golden" / "diagnostics" / f"{code.removeprefix('LHP-')}.txt", output)

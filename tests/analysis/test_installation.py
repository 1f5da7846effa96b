"""An installation that cannot analyze SQL is reported with a remedy."""

from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec

from lhpc.compiler.analysis import installation

VIEW = """\
pipeline: p
flowgroup: f
actions:
  - {name: w, type: write, write_target: {type: materialized_view, catalog: c, schema: s, table: t, sql: SELECT 1 id}}
"""


def test_compiled_sqlglot_is_reported(project, run, tmp_path, monkeypatch):
    root = project({"pipelines/f.yaml": VIEW})
    assert run(root, "check", "--no-cache").exit_code == 0
    (tmp_path / f"parser{EXTENSION_SUFFIXES[0]}").touch()
    spec = ModuleSpec("sqlglot", None, origin=str(tmp_path / "__init__.py"))
    monkeypatch.setattr(installation, "find_spec", lambda name: spec)
    result = run(root, "check", "--no-cache")
    assert result.exit_code == 1
    assert "LHP-GEN-903" in result.output and "pip uninstall sqlglotc" in result.output

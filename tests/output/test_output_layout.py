"""The output layout, the output lock, and the files that `--no-bundle` excludes."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from lhpc.compiler import Options, build, compile_project
from lhpc.compiler.output import writer

OPERATIONS_PROJECT = Path(__file__).parents[2] / "golden/operations/project"


@pytest.fixture
def monitored_project(tmp_path):
    root = Path(shutil.copytree(OPERATIONS_PROJECT, tmp_path / "operations"))
    (root / "config/pipelines.yaml").rename(root / "config/pipeline_config.yaml")
    (root / "substitutions/prod.yaml").write_text("prod: {catalog: production}")
    return root


def read_resources(root):
    return {path: path.read_bytes() for path in (root / "resources").rglob("*.yml")}


def test_no_bundle_preserves_monitoring_job(monitored_project):
    build(Options(root=monitored_project, env="dev"))
    expected = read_resources(monitored_project)
    assert any(path.name.endswith("monitoring.job.yml") for path in expected)
    plan = build(Options(root=monitored_project, env="prod", bundle=False)).plan
    assert "monitoring/prod/union_event_logs.py" in plan.created
    assert read_resources(monitored_project) == expected


@pytest.mark.parametrize("options", [{}, {"backend": None}, {"analyze": True}])
def test_program_has_graph_after_cold_and_cached_compilation(example, options):
    for _ in range(2):
        program = compile_project(Options(root=example, **options)).program
        stages = program.graph().stages()
        assert [name for stage in stages for name in stage][-1] == "retail_gold"
        assert len(stages) == 3


def test_unchanged_build_does_not_import_lock_library(example):
    assert build(Options(root=example)).plan.created
    script = (
        "import pathlib, sys; from lhpc.compiler import Options, build;"
        "print(build(Options(root=pathlib.Path.cwd())).plan.changed, 'fasteners' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=example, text=True) == "[] False\n"


def test_plan_is_recomputed_after_concurrent_build(example, monkeypatch):
    build(Options(root=example))
    next((example / "generated").rglob("*.py")).unlink()
    plan_output = writer.plan_output

    def plan_then_build_other_environment(compilation, snapshot):
        monkeypatch.undo()
        plan = plan_output(compilation, snapshot)
        assert build(Options(root=example, env="prod")).plan.changed
        return plan

    monkeypatch.setattr(writer, "plan_output", plan_then_build_other_environment)
    compilation = build(Options(root=example)).compilation
    assert {path: (example / path).read_bytes() for path in compilation.files} == compilation.files

"""The back end for open-source Spark Declarative Pipelines: Lakeflow modules, an emulator, and pipeline specs."""

import json
import posixpath
import shlex
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path

from msgspec.structs import replace

from ...ir.diagnostics import Failure
from ...ir.flowgroup import Flowgroup
from ...ir.program import BuildTarget, Program
from .. import GENERATED_HEADER, Files, lakeflow, place
from .emulator.plan import ExecutionPlan
from .module import TEMPLATE_DIRECTORY, SparkModuleBuilder
from .planning import StorageLayout
from .unsupported_features import find_self_reading_writes, find_unsupported_features

EMULATOR_DIRECTORY = Path(__file__).with_name("emulator")


class SparkBackend:
    def flowgroup(self, flowgroup: Flowgroup, target: BuildTarget) -> Files:
        module = SparkModuleBuilder(flowgroup, target).render_module()
        return {place(target, flowgroup.pipeline, f"{flowgroup.name}.py"): module}

    def program(self, program: Program, files: Mapping[str, bytes]) -> Files:
        target = program.target
        layout = StorageLayout(program.graph())
        pipelines = list_runnable_pipelines(program)
        steps = [step for step in layout.graph.action_nodes if step.flowgroup.pipeline in pipelines]
        errors = [diagnostic for step in steps for diagnostic in find_unsupported_features(step, layout.graph)]
        errors += find_self_reading_writes(steps)
        if errors:
            raise Failure(*errors)
        project_root = posixpath.relpath(".", target.output_directory)
        groups = layout.schedule_tables(layout.list_tables(pipelines))
        plan = layout.build_plan(program, groups, f"{project_root}/samples")
        output: dict[str, str | bytes] = {"plan.json": json.dumps(plan, indent=2) + "\n"}
        output |= {f"_emulator/{file.name}": file.read_bytes() for file in sorted(EMULATOR_DIRECTORY.glob("*.py"))}
        output |= _render_steps(plan, f"{project_root}/.lhpc/spark/stock-{target.env}")
        spark_files = {place(target, path): content for path, content in output.items()}
        return {**lakeflow.BACKEND.program(program, files), **spark_files}


def _render_steps(plan: ExecutionPlan, state_directory: str) -> dict[str, str | bytes]:
    """Return the spec and the definition module of each step of `plan`, and the script that runs them."""
    import yaml
    from mako.template import Template

    files: dict[str, str | bytes] = {}
    spec_paths: list[str] = []
    step_counts: Counter[str] = Counter()
    step_template = Template(filename=str(TEMPLATE_DIRECTORY / "step.py.mako"))
    for step_index, step in enumerate(plan["steps"]):
        pipeline = step["pipeline"]
        step_counts[pipeline] += 1
        step_number = step_counts[pipeline]
        spec = {
            "name": pipeline,
            # Checkpoints are stored beside the tables, which Spark keeps in its working directory.
            "storage": "file:///proc/self/cwd/checkpoints",
            "libraries": [{"glob": {"include": f"_step_{step_number}.py"}}],
            "configuration": plan["pipelines"][pipeline]["configuration"],
        }
        suffix = f"-{step_number}" if step_number > 1 else ""
        spec_path = f"{pipeline}/spark-pipeline{suffix}.yml"
        spec_paths.append(spec_path)
        files[spec_path] = f"{GENERATED_HEADER}\n{yaml.safe_dump(spec, sort_keys=False)}"
        files[f"{pipeline}/_step_{step_number}.py"] = step_template.render_unicode(
            header=GENERATED_HEADER, step_index=step_index
        )
    script_template = Template(filename=str(TEMPLATE_DIRECTORY / "run.sh.mako"))
    files["run.sh"] = script_template.render_unicode(
        header=GENERATED_HEADER, spec_paths=spec_paths, state_directory=state_directory, quote=shlex.quote
    )
    return files


def list_runnable_pipelines(program: Program) -> list[str]:
    """Return all pipelines except the monitoring pipeline, which reads event logs that only Databricks writes."""
    return [name for name in program.pipelines if name != program.target.config.monitoring_pipeline]


def render_modules(program: Program, pipelines: Collection[str]) -> Files:
    """Return the modules of `pipelines` and their copies of user code, by path from a common directory."""
    target = replace(program.target, output_directory=".")
    selected = replace(program, target=target, pipelines={name: program.pipelines[name] for name in pipelines})
    files = dict(lakeflow.BACKEND.program(selected, {}))
    for flowgroup in selected.flowgroups():
        files.update(BACKEND.flowgroup(flowgroup, target))
    return files


BACKEND = SparkBackend()

"""No mutation of an action is missed, and none that breaks the schema of a streaming table is `safe`.

The rules are tested without the comparison of generated files, which would report any difference as `unknown`.
"""

import copy
import random
import typing
from pathlib import Path

import pytest
import yaml
from lhpc.backends.lakeflow import BACKEND
from lhpc.compiler import Options, compile_project
from lhpc.compiler.checks.pipelines.datasets import check_pipelines
from lhpc.compiler.graph import analyze_program
from lhpc.compiler.review.analysis.project_version import ProjectVersion
from lhpc.compiler.review.analysis.query_cache import QueryCache
from lhpc.compiler.review.model.normalization import normalize_file
from lhpc.compiler.review.rating.programs import compare_programs
from lhpc.ir.data_types import StructType
from lhpc.ir.diagnostics import has_errors
from lhpc.ir.flowgroup import AnyAction
from lhpc.ir.queries import SQL_KEYS, get_action_sql
from msgspec.structs import replace
from review_mutations import mutate_node, mutate_query

REPOSITORY = Path(__file__).parents[2]
GOLDEN_PROJECTS = sorted(path for path in REPOSITORY.glob("golden/*/project") if path.parent.name != "faults")
PROJECTS = {"retail": REPOSITORY / "examples/retail"} | {path.parent.name: path for path in GOLDEN_PROJECTS}


def compile_named_project(name):
    options_file = PROJECTS[name].parent / "options.yaml"
    options = yaml.safe_load(options_file.read_bytes()) if options_file.exists() else {}
    options |= {"root": PROJECTS[name], "cache": False, "format": False, "include_tests": True}
    return compile_project(Options(**options))


def replace_path(node, path, value):
    if not path:
        return value
    return replace(node, **{path[0]: replace_path(getattr(node, path[0]), path[1:], value)})


def list_mutations(program, random_generator):
    """Return each flowgroup with each of its actions, a mutated copy of the action, and a label."""
    mutations = []
    for flowgroup, action in program.actions():
        for path, mutated in mutate_node(action, random_generator):
            # A pass reads this file into `rules`, which is mutated too.
            if path[-1] != "expectations_file":
                mutations.append((flowgroup, action, mutated, ".".join(path)))
        if get_action_sql(action):
            for sql in mutate_query(get_action_sql(action)):
                mutations.append((flowgroup, action, replace_path(action, SQL_KEYS[type(action)], sql), sql))
    return mutations


def replace_action(program, flowgroup, action, mutated_action):
    actions = tuple(mutated_action if item is action else item for item in flowgroup.actions)
    mutated_flowgroup = replace(flowgroup, actions=actions)
    pipeline = program.pipelines[flowgroup.pipeline]
    flowgroups = tuple(mutated_flowgroup if item is flowgroup else item for item in pipeline.flowgroups)
    pipelines = program.pipelines | {pipeline.name: replace(pipeline, flowgroups=flowgroups)}
    return replace(program, pipelines=pipelines), mutated_flowgroup


def render_statements(program, flowgroup):
    files = BACKEND.flowgroup(flowgroup, program.target)
    return [normalize_file(path, text.encode()) for path, text in files.items()]


def is_type_compatible(old_type, new_type):
    if isinstance(old_type, StructType) and isinstance(new_type, StructType):
        new_types = {field.name: field.data_type for field in new_type.fields}
        return all(is_type_compatible(field.data_type, new_types.get(field.name, "")) for field in old_type.fields)
    return old_type is None or new_type is None or old_type == new_type


def find_incompatible_columns(old_graph, new_graph):
    for key, dataset in old_graph.datasets.items():
        if dataset.kind != "streaming_table" or key not in new_graph.datasets:
            continue
        new_schema = new_graph.datasets[key].schema
        for name, field in dataset.schema.fields.items():
            if name in new_schema.fields:
                if not is_type_compatible(field.data_type, new_schema.fields[name].data_type):
                    yield key, name
            elif field.certain and not new_schema.is_open:
                yield key, name


def find_violations(name, sample_size=None):
    """Return the mutations of project `name` that violate a property, and the number that changed its output."""
    compilation = compile_named_project(name)
    program = compilation.program
    random_generator = random.Random(name)
    mutations = list_mutations(program, random_generator)
    if sample_size:
        mutations = random_generator.sample(mutations, sample_size)
    query_cache = QueryCache(compilation.session.cache)
    old_version = ProjectVersion(compilation, query_cache)
    old_graph, _ = analyze_program(program)
    violations = []
    changed_count = 0
    for flowgroup, action, mutated_action, label in mutations:
        mutated_program, mutated_flowgroup = replace_action(program, flowgroup, action, mutated_action)
        try:
            if render_statements(program, flowgroup) == render_statements(program, mutated_flowgroup):
                continue
        except (LookupError, AssertionError, AttributeError, TypeError, ValueError, SyntaxError):
            continue  # the checks reject such an action before a back end gets it
        changed_count += 1
        mutated_compilation = copy.copy(compilation)
        mutated_compilation.program = mutated_program
        findings = compare_programs(old_version, ProjectVersion(mutated_compilation, query_cache), str)
        if not findings and not has_errors(check_pipelines(mutated_program)):
            violations.append(("unreported", action.name, label))
        elif findings and all(finding.rule.risk == "safe" for finding in findings):
            columns = list(find_incompatible_columns(old_graph, analyze_program(mutated_program)[0]))
            if columns:
                violations.append(("rated safe", action.name, label, columns))
    return violations, changed_count


def test_sample_of_mutations_is_reported():
    violations, changed_count = find_violations("retail", sample_size=12)
    assert violations == [] and changed_count > 3


@pytest.mark.tools
@pytest.mark.parametrize("name", PROJECTS)
def test_every_mutation_is_reported(name):
    violations, changed_count = find_violations(name)
    print(f"{name}: {changed_count} mutations changed the output")
    assert changed_count > 0
    assert not violations, "\n".join(map(str, violations))


@pytest.mark.tools
def test_projects_have_every_action_kind():
    kinds = {type(action) for name in PROJECTS for _, action in compile_named_project(name).program.actions()}
    assert set(typing.get_args(AnyAction)) - kinds == set()

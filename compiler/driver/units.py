"""Compiles files under `pipelines/`, or single flowgroups of a large file, to IR and modules."""

import functools
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import msgspec

from ...ir.diagnostics import has_errors
from ...ir.flowgroup import Flowgroup
from ...ir.support.credentials import may_contain_credential
from ..diagnostics.locations import resolve_diagnostic_locations
from ..diagnostics.origin_summary import summarize_origins
from ..passes.file_expansion import Expansion, expand_file
from ..passes.origin_map import OriginMap
from ..passes.registry import FlowgroupTask, run_environment_passes, run_expansion_passes, run_shared_passes
from ..passes.stages import SourceFlowgroup, TypedFlowgroup
from ..session.queries import TaskResult
from ..session.serialization import CacheEntry, encode_value
from ..session.session import CompilationSession, memoize_query
from .flowgroup_keys import compute_flowgroup_keys, get_key_file
from .rendering import format_python_files, render_flowgroup
from .results import CompilationUnit, FileOrigins

MAX_FLOWGROUPS_PER_UNIT = 500
"""In a file that expands to more, each flowgroup is a unit of its own, which is scheduled and cached separately."""
BATCH_FLOWGROUP_COUNT = 200
"""The number of flowgroups that one pass processes before the next pass starts."""
_ENVIRONMENT_INPUT = "substitutions/"
"""An expansion accesses the environment only through `loaders/environment.py`, which lists this directory."""
_may_contain_credential = functools.lru_cache(maxsize=2 * BATCH_FLOWGROUP_COUNT)(may_contain_credential)
"""Cached, because a batch of files is compiled for each environment in turn."""

UnitResult = TaskResult[CompilationUnit]


class _ExpandedFile(NamedTuple):
    expansion: Expansion
    shared_tasks: list[FlowgroupTask]
    """The flowgroups after `run_shared_passes`. Empty for a large file."""

    @property
    def reads_environment(self) -> bool:
        return any(_ENVIRONMENT_INPUT in task.input_digests for task in (self.expansion, *self.shared_tasks))


class _CompiledFlowgroup(NamedTuple):
    task: FlowgroupTask
    """The inputs and diagnostics of the passes and of the back end."""
    origins: OriginMap
    flowgroup: Flowgroup | None
    """`None` if a pass or the back end failed."""
    files: dict[str, str | bytes | None]


def compile_files(session: CompilationSession, files: Sequence[str]) -> list[UnitResult]:
    results: list[UnitResult] = []
    for expanded_files in _expand_in_batches(session, files):
        results += _compile_expanded_files(session, expanded_files)
    _format_units(session, results)
    return results


def compile_files_for_environments(
    session: CompilationSession, files: Sequence[str], envs: Sequence[str]
) -> list[list[CacheEntry]]:
    """Return the entry of each of `files` for each of `envs`. A file is expanded once, unless that reads tokens."""
    sessions = [session.derive_for_environment(env) for env in envs]
    results_by_env: list[list[UnitResult]] = [[] for _ in envs]
    for expanded_files in _expand_in_batches(sessions[0], files):
        dependent_files = [file for file, expanded in expanded_files.items() if expanded.reads_environment]
        for env_session, results in zip(sessions, results_by_env, strict=True):
            if env_session is not sessions[0]:
                for batch in _expand_in_batches(env_session, dependent_files):
                    expanded_files.update(batch)
            results += _compile_expanded_files(env_session, expanded_files)
    _format_units(session, [result for results in results_by_env for result in results])
    return [[CacheEntry.from_result(result) for result in results] for results in zip(*results_by_env, strict=True)]


def compile_flowgroups(session: CompilationSession, keys: Sequence[str]) -> list[UnitResult]:
    """Compile the flowgroups with `keys`, which are elements of `CompilationUnit.flowgroup_keys`."""
    results: list[UnitResult] = []
    for start_index in range(0, len(keys), BATCH_FLOWGROUP_COUNT):
        batch_keys = keys[start_index : start_index + BATCH_FLOWGROUP_COUNT]
        sources = [_index_flowgroups(session, get_key_file(key))[key] for key in batch_keys]
        for compiled in _compile_tasks(session, run_shared_passes(session, sources)):
            results.append(session.queries.run_isolated(_create_flowgroup_unit, session, compiled))
    _format_units(session, results)
    return results


def _expand_in_batches(session: CompilationSession, files: Sequence[str]) -> Iterator[dict[str, _ExpandedFile]]:
    """Yield the expansions of `files`, in order, in batches of about `BATCH_FLOWGROUP_COUNT` flowgroups."""
    expansions: dict[str, Expansion] = {}
    flowgroup_count = 0
    for file in files:
        expansion = session.queries.run_isolated(run_expansion_passes, session, file)
        expansions[file] = expansion
        flowgroup_count += len(expansion.value or ())
        if flowgroup_count >= BATCH_FLOWGROUP_COUNT:
            yield _add_shared_tasks(session, expansions)
            expansions = {}
            flowgroup_count = 0
    if expansions:
        yield _add_shared_tasks(session, expansions)


def _add_shared_tasks(session: CompilationSession, expansions: dict[str, Expansion]) -> dict[str, _ExpandedFile]:
    source_lists = [[] if _is_large_file(expansion) else expansion.value or [] for expansion in expansions.values()]
    tasks = iter(run_shared_passes(session, [source for sources in source_lists for source in sources]))
    return {
        file: _ExpandedFile(expansion, list(islice(tasks, len(sources))))
        for (file, expansion), sources in zip(expansions.items(), source_lists, strict=True)
    }


def _format_units(session: CompilationSession, results: Sequence[UnitResult]) -> None:
    """Format the modules of `results`. The formatter is a subprocess, so it runs once for all of them."""
    units = [result.get_value() for result in results]
    for unit, formatted_files in zip(units, format_python_files(session, [unit.files for unit in units]), strict=True):
        unit.files = formatted_files


@memoize_query
def _index_flowgroups(session: CompilationSession, file: str) -> dict[str, SourceFlowgroup]:
    sources = expand_file(session, file)
    return dict(zip(compute_flowgroup_keys(file, sources), sources, strict=True))


def _is_large_file(expansion: Expansion) -> bool:
    return len(expansion.value or ()) > MAX_FLOWGROUPS_PER_UNIT


def _compile_expanded_files(session: CompilationSession, files: dict[str, _ExpandedFile]) -> list[UnitResult]:
    compiled = iter(_compile_tasks(session, [task for file in files.values() for task in file.shared_tasks]))
    return [
        session.queries.run_isolated(_create_file_unit, session, file, expansion, list(islice(compiled, len(tasks))))
        for file, (expansion, tasks) in files.items()
    ]


def _compile_tasks(session: CompilationSession, shared_tasks: Sequence[FlowgroupTask]) -> list[_CompiledFlowgroup]:
    """Run the remaining passes and then the back end on `shared_tasks`."""
    compiled: list[_CompiledFlowgroup] = []
    for task in run_environment_passes(session, shared_tasks):
        assert task.value is not None, "a failed task keeps the result of its last pass"
        flowgroup = None
        if not task.failed and isinstance(task.value, TypedFlowgroup):
            flowgroup = task.value.to_flowgroup()
        files: dict[str, str | bytes | None] = {}
        # A sandbox renames tables across the project, so its modules are rendered after linking.
        if flowgroup and not has_errors(task.diagnostics) and not session.options.sandbox:
            rendering = session.queries.run_isolated(render_flowgroup, session, flowgroup)
            task.input_digests.update(rendering.input_digests)
            task.diagnostics += rendering.diagnostics
            files.update(rendering.value or {})
            if rendering.failed:
                flowgroup = None
        compiled.append(_CompiledFlowgroup(task, task.value.origins, flowgroup, files))
    return compiled


def _create_file_unit(
    session: CompilationSession, file: str, expansion: Expansion, flowgroups: Sequence[_CompiledFlowgroup]
) -> CompilationUnit:
    session.sources.input_digests.update(expansion.input_digests)
    if expansion.diagnostics:
        session.diagnostics.report(*resolve_diagnostic_locations(session, expansion.diagnostics))
    unit = _create_unit(session, flowgroups)
    unit.is_credential_free = not _may_contain_credential(session.sources.read_optional_bytes(file) or b"")
    if expansion.failed or (has_errors(expansion.diagnostics) and not expansion.value):
        unit.incomplete.append(None)
    if _is_large_file(expansion):
        expand_file(session, file, expansion)
        unit.flowgroup_keys = list(_index_flowgroups(session, file))
    elif session.options.analyze:
        summaries = [summarize_origins(flowgroup, origins) for _, origins, flowgroup, _ in flowgroups if flowgroup]
        unit.origins = FileOrigins(file, msgspec.Raw(encode_value(summaries)))
    return unit


def _create_flowgroup_unit(session: CompilationSession, compiled: _CompiledFlowgroup) -> CompilationUnit:
    if compiled.task.diagnostics:
        # The key omits source positions, which diagnostics contain, so depend on the files that were expanded.
        expand_file(session, compiled.origins.file)
    return _create_unit(session, [compiled])


def _create_unit(session: CompilationSession, flowgroups: Sequence[_CompiledFlowgroup]) -> CompilationUnit:
    """Return the unit of `flowgroups`, and add their inputs and located diagnostics to the running task."""
    unit = CompilationUnit()
    valid_flowgroups: list[Flowgroup] = []
    for task, origins, flowgroup, files in flowgroups:
        session.sources.input_digests.update(task.input_digests)
        if task.diagnostics:
            session.diagnostics.report(*resolve_diagnostic_locations(session, task.diagnostics, origins))
        unit.files.update(files)
        if flowgroup:
            valid_flowgroups.append(flowgroup)
        else:
            unit.incomplete.append(origins.qualified_name[0] if origins.qualified_name else None)
    unit.flowgroups = msgspec.Raw(encode_value(valid_flowgroups))
    return unit

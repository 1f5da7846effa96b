"""Compiles a project for several environments, and does the work that they have in common once."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from ...ir.queries import get_action_sql
from ..frontend.loaders.discovery import list_pipeline_files
from ..frontend.syntax.token_grammar import prefetch_token_pattern
from ..session.forks import can_fork
from ..session.options import Options
from ..session.queries import TaskResult
from ..session.serialization import CacheEntry
from ..session.session import CompilationSession
from ..session.workers import ProgressCallback, run_in_background
from .compilation import (
    FILE_NAMESPACE,
    Compilation,
    compile_project,
    compile_units,
    create_session,
    pause_garbage_collection,
    run_compilation,
)
from .results import CompilationUnit

MIN_PARALLEL_FLOWGROUP_COUNT = 200
"""A smaller project is linked in less time than worker processes take to start."""
MAX_REPEATED_QUERY_COUNT = 100
"""Analyzing this many distinct queries in each environment is faster than waiting for the first environment."""
_KEY_SEPARATOR = "\0"


class _ProjectSize(NamedTuple):
    flowgroup_count: int
    parsed_query_count: int
    """The number of queries that no cache entry and no query of the same shape covers."""


def compile_environments(
    options: Options, envs: Sequence[str], progress: ProgressCallback | None = None
) -> list[Compilation]:
    """Return the result of `compile_project` for each of `envs`, which must not be empty."""
    with pause_garbage_collection():
        first_session = create_session(replace(options, env=envs[0]), progress)
        sources = first_session.sources
        sessions = {env: create_session(replace(options, env=env), progress, sources=sources) for env in envs[1:]}
        if sessions:
            first_session.queries.run_isolated(_compile_files, first_session, {envs[0]: first_session} | sessions)
        first_compilation = _link_in_parallel(first_session, [*sessions.values()]) or run_compilation(first_session)
        for session in sessions.values():
            if session.cache.miss_count:
                # These are the analyses of queries, most of which differ among environments only in table names.
                session.cache.add_pure_entries(first_session.cache)
        compilations = {env: run_compilation(session) for env, session in sessions.items()}
        return [first_compilation, *(compilations[env] for env in envs[1:])]


def _compile_files(first_session: CompilationSession, sessions: dict[str, CompilationSession]) -> None:
    """Add the missing units to the cache of each of `sessions`. One task compiles a file for all environments."""
    first_session.report_config_diagnostics()
    keys: list[str] = []
    files = list_pipeline_files(first_session)

    def read_files() -> None:
        """Validating the entries needs these digests, and each linking process inherits the contents."""
        for file in files:
            first_session.sources.compute_digest(file)

    first_session.workers.idle_tasks.append(read_files)
    for file in files:
        envs = [env for env, session in sessions.items() if not session.cache.has_entry(FILE_NAMESPACE, file)]
        if envs:
            keys.append(_KEY_SEPARATOR.join([file, *envs]))
    decode_entry = first_session.cache.decode_entry

    def prepare_link(results: Sequence[CacheEntry]) -> None:
        """Decode the flowgroups of the first environment, which `_measure_project` needs before any link starts."""
        for result in results:
            decode_entry(decode_entry(result, list[CacheEntry])[0], CompilationUnit).decode_flowgroups()

    results = first_session.workers.run_batches(_compile_file_batch, keys, prepare_entries=prepare_link)
    for key, result in zip(keys, results, strict=True):
        file, *envs = key.split(_KEY_SEPARATOR)
        for env, entry in zip(envs, decode_entry(result, list[CacheEntry]), strict=True):
            sessions[env].cache.add_entry(FILE_NAMESPACE, file, entry)


def _compile_file_batch(session: CompilationSession, keys: Sequence[str]) -> list[TaskResult[list[CacheEntry]]]:
    with prefetch_token_pattern(session):
        from .units import compile_files_for_environments  # Slow to import.
    files_by_envs: dict[str, list[str]] = {}
    for key in keys:
        file, _, envs = key.partition(_KEY_SEPARATOR)
        files_by_envs.setdefault(envs, []).append(file)
    results: dict[str, TaskResult[list[CacheEntry]]] = {}
    for envs, files in files_by_envs.items():
        entry_lists = compile_files_for_environments(session, files, envs.split(_KEY_SEPARATOR))
        for file, entries in zip(files, entry_lists, strict=True):
            results[f"{file}{_KEY_SEPARATOR}{envs}"] = TaskResult(entries)
    return [results[key] for key in keys]


def _link_in_parallel(first_session: CompilationSession, sessions: list[CompilationSession]) -> Compilation | None:
    """Link `first_session` here and the outdated `sessions` in worker processes, or return None if that is slower.

    Each worker saves its results in the disk cache, which `sessions` then load.
    """
    sessions = [session for session in sessions if session.cache.enabled and session.cache.miss_count]
    link_count = len(sessions) + (1 if first_session.cache.miss_count else 0)
    if link_count < 2 or first_session.options.file_overlays or first_session.workers.get_worker_count() < 2:
        return None
    size = first_session.queries.run_isolated(_measure_project, first_session).value
    if size is None or size.flowgroup_count < MIN_PARALLEL_FLOWGROUP_COUNT:
        return None
    # Environments share most analyses of queries. If there are many, compute them once, on all cores.
    first_compilation = run_compilation(first_session) if size.parsed_query_count > MAX_REPEATED_QUERY_COUNT else None
    for session in sessions:
        session.cache.add_pure_entries(first_session.cache)
    tasks: list[Callable[[], object]] = []
    process_count = min(len(sessions), first_session.workers.get_worker_count())
    for index in range(process_count):
        tasks.append(_create_link_task(sessions[index::process_count]))
    with run_in_background(tasks):
        first_compilation = first_compilation or run_compilation(first_session)
    for session in sessions:
        session.cache.load()
    return first_compilation


def _measure_project(session: CompilationSession) -> _ProjectSize:
    """Assemble the program and parse its queries and Python functions. The compilations reuse the results."""
    # These modules are slow to import.
    from ..graph.cached_functions import create_function_lookup
    from .graph_analysis import get_sql_reader
    from .linking import assemble_program

    session.report_config_diagnostics()
    program = assemble_program(session, compile_units(session)[1])
    create_function_lookup(session.cache, program)
    miss_count = session.cache.miss_count
    get_sql_reader(session).read_all(filter(None, [get_action_sql(action) for _, action in program.actions()]))
    return _ProjectSize(len([*program.flowgroups()]), session.cache.miss_count - miss_count)


def _create_link_task(sessions: Sequence[CompilationSession]) -> Callable[[], object]:
    if can_fork():
        return lambda: [run_compilation(session) for session in sessions]
    for session in sessions:
        session.cache.save(keep_unused=True)
    return partial(_compile_from_disk, [session.options for session in sessions])


def _compile_from_disk(options_list: Sequence[Options]) -> list[Compilation]:
    return [compile_project(options) for options in options_list]

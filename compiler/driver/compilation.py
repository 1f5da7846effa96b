"""Runs a compilation: the configuration, then each source file, then the link stage. It writes no output.

The stages are slow to import and a build without changes needs none of them, so each is imported where it runs.
"""

import functools
import gc
import importlib
from collections.abc import Generator, Iterable, Sequence
from contextlib import contextmanager
from hashlib import sha1
from itertools import compress

from msgspec.structs import replace

from ...backends import output_layout
from ...ir.diagnostics import Diagnostic, has_errors
from ...ir.documents.config import Config
from ...ir.origin import NodeReference, Origin
from ...ir.program import Program
from ..frontend.loaders.discovery import list_pipeline_files
from ..frontend.syntax.token_grammar import prefetch_token_pattern
from ..session.cache import PROJECT_KEY_PREFIX
from ..session.options import Options
from ..session.queries import TaskResult
from ..session.serialization import CacheEntry, encode_value
from ..session.session import CompilationSession
from ..session.sources import SourceDatabase
from ..session.workers import ProgressCallback
from .results import CompilationUnit, LinkResult

FILE_NAMESPACE = "file"


class Compilation:
    """The result of `compile_project`."""

    def __init__(
        self, session: CompilationSession, link_result: LinkResult, units: Sequence[CompilationUnit] = ()
    ) -> None:
        self.session = session
        self.diagnostics: list[Diagnostic] = link_result.diagnostics
        self.pipelines: dict[str, int] = link_result.pipelines
        """The flowgroup count of each selected pipeline."""
        self.coverage = link_result.coverage
        """Empty unless `Options.analyze` is set."""
        self._file_changes = link_result.files
        self._units = units

    @property
    def ok(self) -> bool:
        if self.session.options.strict:
            return not self.diagnostics
        return not has_errors(self.diagnostics)

    @property
    def is_partial(self) -> bool:
        """Whether the options select a subset of the pipelines."""
        return bool(self.session.options.pipeline or self.session.options.select)

    @functools.cached_property
    def files(self) -> dict[str, bytes]:
        """The files that a build writes, by path from the project root. Empty if there are errors."""
        if has_errors(self.diagnostics):
            return {}
        unit_files = {path: content for unit in self._units for path, content in unit.files.items()}
        files = {path: content for path, content in (unit_files | self._file_changes).items() if content is not None}
        if self.is_partial:
            return {path: content for path, content in files.items() if self.owns_path(path)}
        return files

    def owns_path(self, path: str) -> bool:
        """Return whether this compilation may write or remove `path`. A partial one owns only its pipelines' files."""
        if not self.is_partial:
            return True
        if path.startswith(f"{output_layout.RESOURCE_DIRECTORY}/"):
            name = path.removeprefix(f"{output_layout.RESOURCE_DIRECTORY}/")
            is_shared = name.endswith(output_layout.SHARED_RESOURCE_SUFFIX)
            return is_shared or name.removesuffix(output_layout.PIPELINE_RESOURCE_SUFFIX) in self.pipelines
        pipeline_name = output_layout.get_pipeline_name(path, self.session.target.output_directory)
        return (pipeline_name or self.session.config.monitoring_pipeline) in self.pipelines

    @functools.cached_property
    def program(self) -> Program:
        """The IR of the entire project, without the flowgroups that have errors."""
        from .linking import assemble_program, create_graph_provider

        program = self.session.queries.run_isolated(assemble_program, self.session, self._units).value
        if program is None:
            program = Program(target=self.session.target, pipelines={})
        return replace(program, graph=create_graph_provider(self.session, program))

    def collect_file_inputs(self) -> dict[str, dict[str, bytes]]:
        """Return the input digests of each file under `pipelines/`."""
        if not self._units:
            return {}
        cache = self.session.cache
        files = list_pipeline_files(self.session)
        inputs: dict[str, dict[str, bytes]] = {}
        for file, entry in zip(files, cache.get_or_compute_batch(FILE_NAMESPACE, _compile_files, files), strict=True):
            inputs[file] = dict(entry.input_digests)
            keys = cache.decode_entry(entry, CompilationUnit).flowgroup_keys
            for flowgroup_entry in cache.get_or_compute_batch("flowgroup", _compile_flowgroups, keys):
                inputs[file].update(flowgroup_entry.input_digests)
        return inputs

    def get_origin(self, reference: NodeReference) -> Origin:
        from ..diagnostics.locations import resolve_origin

        return resolve_origin(self.session, reference)

    def locate_diagnostics(self, diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
        """Resolve the locations of `diagnostics`, then deduplicate and sort them."""
        return _finalize_diagnostics(self.session, diagnostics)

    def add_diagnostics(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = self.diagnostics + self.locate_diagnostics(diagnostics)

    def read_lines(self, file: str) -> list[str]:
        """Return the lines of `file` as this compilation read them."""
        return self.session.sources.read_lines(file)


def compile_project(
    options: Options, progress: ProgressCallback | None = None, reuse: Compilation | None = None
) -> Compilation:
    """Compile the project at `options.root`. Errors in it are returned as diagnostics, never raised.

    `reuse` is a compilation with the same options, of any checkout, whose entries replace the disk cache.
    """
    with pause_garbage_collection():
        return run_compilation(create_session(options, progress, reuse.session if reuse else None))


@contextmanager
def pause_garbage_collection() -> Generator[None]:
    """Disable the collector. Nearly every object survives until a compilation ends, so it would only rescan them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def create_session(
    options: Options,
    progress: ProgressCallback | None = None,
    previous_session: CompilationSession | None = None,
    sources: SourceDatabase | None = None,
) -> CompilationSession:
    session = CompilationSession(
        options, previous_session, config_loader=_load_config, progress=progress, sources=sources
    )
    if options.analyze or options.backend is None:
        session.workers.idle_tasks.append(_import_graph_modules)
    return session


def _import_graph_modules() -> None:
    """Import sqlglot and the graph's modules, which would otherwise delay the serial link stage."""
    for name in ("..graph", "..analysis.types.analyzer", ".linking"):
        importlib.import_module(name, __package__)


def run_compilation(session: CompilationSession) -> Compilation:
    result = session.queries.run_isolated(_run_stages, session)
    return result.value or Compilation(session, LinkResult(_finalize_diagnostics(session, result.diagnostics)))


def _run_stages(session: CompilationSession) -> Compilation:
    session.report_config_diagnostics()
    entries, units = compile_units(session)
    config_diagnostics = list(session.diagnostics.reported)

    def link_units() -> LinkResult:
        with prefetch_token_pattern(session):
            from .linking import link_program
        unit_diagnostics = [diagnostic for entry in entries for diagnostic in entry.decode_diagnostics()]
        return link_program(session, units, config_diagnostics + unit_diagnostics)

    cached_result = session.cache.get_or_compute_entry(_compute_project_key(session), link_units, LinkResult)
    link_result = session.queries.merge_result(cached_result)
    session.cache.save()
    return Compilation(session, link_result, units)


def compile_units(session: CompilationSession) -> tuple[list[CacheEntry], list[CompilationUnit]]:
    """Return the cache entry and the unit of each file, and of each flowgroup of a large file."""

    def prepare_link(entries: Sequence[CacheEntry]) -> None:
        """Do the part of the serial link stage that needs only `entries`."""
        importlib.import_module(".linking", __package__)
        for entry in entries:
            session.cache.decode_entry(entry, CompilationUnit).decode_flowgroups()

    get_entries = functools.partial(session.cache.get_or_compute_batch, prepare_entries=prepare_link)
    files = list_pipeline_files(session)
    file_entries = get_entries(FILE_NAMESPACE, _compile_files, files)
    file_units = [session.cache.decode_entry(entry, CompilationUnit) for entry in file_entries]
    session.credential_free_files.update(compress(files, [unit.is_credential_free for unit in file_units]))
    keys = [key for unit in file_units for key in unit.flowgroup_keys]
    flowgroup_entries = get_entries("flowgroup", _compile_flowgroups, keys)
    entries_by_key = dict(zip(keys, flowgroup_entries, strict=True))
    units: list[CompilationUnit] = []
    for file_unit in file_units:
        units.append(file_unit)
        for index, key in enumerate(file_unit.flowgroup_keys):
            unit = session.cache.decode_entry(entries_by_key[key], CompilationUnit)
            units.append(replace(unit, flowgroup_index=index))
    return file_entries + flowgroup_entries, units


def _compute_project_key(session: CompilationSession) -> str:
    """Return the cache key of the link stage: a digest of the units' inputs, and the options that only it reads."""
    options = session.options
    input_digest = sha1(encode_value(sorted(session.sources.input_digests.items()))).hexdigest()
    variant = (options.pipeline_config, options.pipeline, options.select, options.analyze, options.check_setup)
    return f"{PROJECT_KEY_PREFIX}{input_digest}:{variant}"


def _load_config(session: CompilationSession) -> Config:
    from ..frontend.loaders.config import load_config

    return load_config(session)


def _compile_files(session: CompilationSession, files: Sequence[str]) -> list[TaskResult[CompilationUnit]]:
    with prefetch_token_pattern(session):
        from .units import compile_files
    return compile_files(session, files)


def _compile_flowgroups(session: CompilationSession, keys: Sequence[str]) -> list[TaskResult[CompilationUnit]]:
    with prefetch_token_pattern(session):
        from .units import compile_flowgroups
    return compile_flowgroups(session, keys)


def _finalize_diagnostics(session: CompilationSession, diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    from ..diagnostics.deduplication import deduplicate_diagnostics
    from ..diagnostics.locations import resolve_diagnostic_locations

    return deduplicate_diagnostics(resolve_diagnostic_locations(session, diagnostics), session.config.diagnostics)

"""The context of one compilation, which every stage receives: options, sources, queries, diagnostics and cache."""

import functools
from collections.abc import Callable
from typing import Concatenate, Final, ParamSpec, TypeVar

from msgspec.structs import replace

from ...backends.registry import load_output_layout
from ...ir.documents.config import Config
from ...ir.program import BuildTarget
from .cache import DiskCache
from .diagnostic_sink import DiagnosticSink
from .options import Options
from .queries import QueryEngine, TaskResult
from .sources import SourceDatabase, normalize_project_path
from .workers import ProgressCallback, WorkerPool

P = ParamSpec("P")
T = TypeVar("T")
BUNDLE_FILES = ("databricks.yml", "databricks.yaml")
_DEFAULT_CONFIG = Config()


class CompilationSession:
    def __init__(
        self,
        options: Options,
        previous_session: "CompilationSession | None" = None,
        *,
        config_loader: "Callable[[CompilationSession], Config] | None" = None,
        progress: ProgressCallback | None = None,
        sources: SourceDatabase | None = None,
    ) -> None:
        """Create a session that reuses the cache entries of `previous_session`.

        `config_loader` is a module-level function that loads `lhp.yaml`. Without it, `config` has default values.
        """
        self.options: Final = options
        self.layout: Final = load_output_layout(options.backend)
        self.sources: Final = sources or SourceDatabase(options)
        self.diagnostics: Final = DiagnosticSink()
        self.queries: Final = QueryEngine(self.sources, self.diagnostics)
        self.credential_free_files: Final[set[str]] = set()
        """The compiled files that the redactor need not scan."""
        self._config_loader = config_loader
        create_worker_session = functools.partial(
            CompilationSession, replace(options, cache=False), config_loader=config_loader
        )
        self.workers: Final[WorkerPool] = WorkerPool(self, create_worker_session, options.workers, progress, [])
        self._sessions_by_environment: dict[str | None, CompilationSession] = {}
        self._named_caches: dict[str, DiskCache] = previous_session._named_caches if previous_session else {}
        self.cache: Final[DiskCache] = DiskCache(
            options,
            self.sources,
            self.queries,
            self.workers.run_batches,
            enabled=options.cache and self.layout.is_cacheable,
            previous_cache=previous_session.cache if previous_session else None,
        )
        # While `config_loader` runs, `config` has default values.
        self._config_result: TaskResult[Config] = TaskResult()
        if config_loader is not None:
            self._config_result = self.cache.get_or_compute_entry("config", lambda: config_loader(self), Config)

    @property
    def config(self) -> Config:
        """The content of `lhp.yaml`, or the defaults if it is invalid. Reading it records the dependency."""
        self.sources.input_digests.update(self._config_result.input_digests)
        return self._config_result.value or _DEFAULT_CONFIG

    @property
    def target(self) -> BuildTarget:
        """The build target. Reading it records the dependency on `lhp.yaml` and on the bundle's root file."""
        return self.queries.run_memoized(BuildTarget, self._create_target)

    def report_config_diagnostics(self) -> None:
        """Report the diagnostics of `lhp.yaml`, and raise `Failure` if it could not be loaded."""
        self.queries.merge_result(self._config_result)

    def derive_for_environment(self, environment: str | None) -> "CompilationSession":
        """Return a session for `environment` whose reads are dependencies of this session's running task."""
        session = self._sessions_by_environment.get(environment)
        if session is None:
            options = replace(self.options, env=environment, cache=False)
            session = CompilationSession(options, config_loader=self._config_loader, sources=self.sources)
            self._sessions_by_environment[environment] = session
        return session

    def open_cache(self, name: str) -> DiskCache:
        """Return a cache with files of its own, for results that are computed after the compilation was saved."""
        cache = DiskCache(
            self.options,
            self.sources,
            self.queries,
            self.workers.run_batches,
            enabled=self.cache.enabled,
            name=name,
            previous_cache=None if self.cache.enabled else self._named_caches.get(name),
        )
        self._named_caches[name] = cache
        return cache

    def find_bundle_file(self) -> str | None:
        """Return the name of the bundle's root file, if it exists."""
        return next((name for name in BUNDLE_FILES if self.sources.read_optional_bytes(name) is not None), None)

    def is_bundle_excluded(self) -> bool:
        """Return whether the project has a bundle whose resources `options.bundle` excludes from this build."""
        return not self.options.bundle and self.find_bundle_file() is not None

    def _create_target(self) -> BuildTarget:
        options = self.options
        output_directory = options.output_directory or f"{self.layout.code_directory}/{options.env}"
        return BuildTarget(
            env=options.env or "",
            output_directory=normalize_project_path(output_directory),
            config=self.config,
            include_tests=options.include_tests,
            bundle=self.layout.is_deployable and options.bundle and self.find_bundle_file() is not None,
            sandbox=options.sandbox,
        )


def memoize_query(
    query: Callable[Concatenate[CompilationSession, P], T],
) -> Callable[Concatenate[CompilationSession, P], T]:
    """Run `query` once for each set of arguments. Each call records a dependency on the inputs that it read."""

    @functools.wraps(query)
    def run_query(session: CompilationSession, *arguments: P.args, **keywords: P.kwargs) -> T:
        key = (query, *arguments, *keywords.items())
        return session.queries.run_memoized(key, query, session, *arguments, **keywords)

    return run_query

"""The `build` and `check` operations, which the CLI and users' programs call."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ..backends.output_layout import DEFAULT_BACKEND
from ..ir.diagnostics import Diagnostic, Failure, promote_proven_warnings
from .diagnostics.deduplication import get_sort_key
from .driver.compilation import Compilation, compile_project
from .driver.environments import compile_environments
from .frontend.loaders.discovery import list_substitution_files
from .output.plan import OutputPlan
from .output.snapshot import prefetch_output
from .output.writer import write_output
from .session.options import Options
from .session.session import CompilationSession

Progress = Callable[[int, int], None]


class BuildResult(NamedTuple):
    compilation: Compilation
    plan: OutputPlan | None
    """The changes made to the disk, or `None` if the build failed."""


class CheckResult(NamedTuple):
    compilations: list[Compilation]
    diagnostics: list[Diagnostic]

    @property
    def ok(self) -> bool:
        return all(compilation.ok for compilation in self.compilations)


def build(options: Options, progress: Progress | None = None) -> BuildResult:
    with prefetch_output(options) as get_snapshot:
        compilation = compile_project(replace(options, analyze=options.analyze or options.strict), progress)
        if compilation.ok:
            try:
                return BuildResult(compilation, write_output(compilation, get_snapshot()))
            except Failure as failure:
                compilation.add_diagnostics(failure.diagnostics)
    return BuildResult(compilation, None)


def list_environments(options: Options) -> list[str]:
    """Return the environments that have a substitutions file."""
    session = CompilationSession(replace(options, cache=False))
    return sorted(session.queries.run_isolated(list_substitution_files, session).value or ())


def check(
    options: Options,
    envs: Sequence[str] | None = None,
    progress: Progress | None = None,
    *,
    fail_on_proven: bool = True,
) -> CheckResult:
    """Run all checks for each of `envs`, by default the project's environments, and write no output.

    With `fail_on_proven`, an unsuppressed warning about a certain run-time failure becomes an error.
    """
    envs = envs or list_environments(options) or ["dev"]
    # Only a plug-in back end can report a diagnostic while it renders a flowgroup.
    is_plugin = options.backend != DEFAULT_BACKEND
    options = replace(options, analyze=True, check_setup=True, format=False, render_flowgroups=is_plugin)
    compilations = compile_environments(options, envs, progress)
    if fail_on_proven:
        for compilation in compilations:
            compilation.diagnostics = promote_proven_warnings(compilation.diagnostics)
    return CheckResult(compilations, _merge_environments(envs, compilations))


def _merge_environments(envs: Sequence[str], compilations: Sequence[Compilation]) -> list[Diagnostic]:
    """Return each diagnostic once, with its environments unless it occurs in all of them."""
    occurrences: dict[object, tuple[Diagnostic, list[str]]] = {}
    for env, compilation in zip(envs, compilations, strict=True):
        counts: dict[object, int] = {}
        for diagnostic in compilation.diagnostics:
            # A message can contain the value of a token, so diagnostics are matched by location.
            identity = (diagnostic.code, diagnostic.severity, diagnostic.location)
            count = counts.get(identity, 0)
            counts[identity] = count + 1
            occurrences.setdefault((identity, count), (diagnostic, []))[1].append(env)
    diagnostics = [
        replace(diagnostic, environments=tuple(affected_envs) if len(affected_envs) < len(envs) else ())
        for diagnostic, affected_envs in occurrences.values()
    ]
    return sorted(diagnostics, key=get_sort_key)

"""Compiles the baseline of a review: a git revision, or another environment."""

import contextlib
import posixpath
import tempfile
from collections.abc import Generator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from ....ir.codes import Code
from ....ir.diagnostics import Diagnostic, Failure, create_unknown_name_diagnostic, error
from ....ir.origin import Span
from ...driver.compilation import Compilation, compile_project
from ...driver.results import LinkResult
from ...frontend.loaders.discovery import list_substitution_files
from ...session.options import Options
from ...session.session import CompilationSession
from . import git
from .overlays import are_overlay_paths, create_overlays

_MAX_RECOVERY_ATTEMPTS = 4
"""An error in `lhp.yaml` hides one in a substitutions file, which hides one in a preset, then one in a flowgroup."""


class Baseline(NamedTuple):
    name: str
    """The revision or the environment."""
    compilation: Compilation
    errors: list[Diagnostic]
    """The errors of the revision as it was committed. `compilation` may use working-tree files in place of theirs."""
    is_deployed: bool = True
    """False for another environment, which the working tree does not replace."""


def compile_environment(new: Compilation, env: str) -> Baseline:
    """Compile the working tree for `env`. Raise `Failure` if that has errors."""
    options = new.session.options
    known_environments = list(list_substitution_files(new.session))
    if env not in known_environments:
        message = f"There is no `substitutions/{env}.yaml`."
        code = Code.MISSING_SUBSTITUTIONS_FILE
        raise Failure(create_unknown_name_diagnostic(code, message, Span("lhp.yaml"), env, known_environments))
    # If each environment has its own pipeline config, the file name contains the environment's name.
    config_file = (options.pipeline_config or "").replace(options.env or env, env)
    if not config_file or new.session.sources.read_optional_bytes(config_file) is None:
        config_file = options.pipeline_config
    old = compile_project(replace(options, env=env, pipeline=None, select=(), pipeline_config=config_file))
    errors = _list_errors(old)
    if errors:
        message = f"The environment `{env}` does not compile: {errors[0].span}: {errors[0].message}"
        help = f"Run `lhpc check --env {env}`, and fix its errors."
        raise Failure(error(Code.BASELINE_COMPILATION_FAILED, message, Span("lhp.yaml"), help))
    return Baseline(env, old, [], is_deployed=False)


@contextlib.contextmanager
def compile_revision(new: Compilation, revision: str, *, export_files: bool = False) -> Generator[Baseline]:
    """Compile the project of `new` as of `revision`. Its sources remain readable until the context exits.

    With `export_files`, all its files are on disk, as a local run requires.
    """
    repository = new.session.options.allowed_root_directory
    if repository is None:
        message = "The project is not in a git repository that git can open."
        raise git.create_git_error(message, "Run `git status` to see why.")
    commit = git.resolve_commit(repository, revision)
    directory = _find_project_directory(new.session.options.root, repository, commit)
    if directory is None:
        session = CompilationSession(replace(new.session.options, cache=False))
        yield Baseline(revision, Compilation(session, LinkResult([])), [])
        return
    overlays = None if export_files else create_overlays(new, repository, commit, directory)
    if overlays is not None:
        with _create_temporary_directory() as empty_directory:
            old = _compile_baseline(new, empty_directory, directory, overlays)
            if not _list_errors(old) and are_overlay_paths(old.session.cache.collect_input_digests()):
                yield Baseline(revision, old, [])
                return
    # The entire repository is exported only if the project has links or does not compile on its own.
    exported_directories = [directory, "."] if overlays is None else ["."]
    for exported_directory in exported_directories:
        is_entire_repository = exported_directory == "."
        with _create_temporary_directory() as destination:
            has_links = git.export_tree(repository, commit, exported_directory, destination)
            if has_links and not is_entire_repository:
                continue
            old = _compile_baseline(new, destination, directory, {})
            if is_entire_repository or not _list_errors(old):
                yield _recover_from_errors(revision, old, new)
                return


@contextlib.contextmanager
def _create_temporary_directory() -> Generator[Path]:
    with tempfile.TemporaryDirectory(prefix="lhpc-") as directory:
        yield Path(directory).resolve()


def _compile_baseline(new: Compilation, tree_root: Path, directory: str, overlays: dict[str, bytes]) -> Compilation:
    """Compile the project in `directory` of `tree_root`. The revision's own cache is never read."""
    options = replace(
        new.session.options,
        root=tree_root / directory,
        allowed_root_directory=tree_root,
        file_overlays=overlays,
        pipeline=None,
        select=(),
        cache=False,
    )
    options = replace(options, file_overlays=overlays | _get_missing_substitutions(new, options))
    old = compile_project(options, reuse=new)
    if any(diagnostic.code == f"LHP-{Code.PLAINTEXT_CREDENTIAL}" for diagnostic in old.diagnostics):
        # The change that removes a literal credential must be reviewable.
        return compile_project(replace(old.session.options, allow_credentials=True))
    return old


def _recover_from_errors(revision: str, old: Compilation, new: Compilation) -> Baseline:
    """Replace each file whose error leaves the IR of `old` incomplete with its version in the working tree.

    A revision that an earlier release built can fail today's checks. Most of those errors leave the IR complete.
    """
    errors = _list_errors(old)
    for _ in range(_MAX_RECOVERY_ATTEMPTS):
        overlays = dict(old.session.options.file_overlays)
        for file in _find_unusable_files(old):
            content = new.session.sources.read_optional_bytes(file)
            if content is not None:
                overlays[file] = content
        if overlays == old.session.options.file_overlays:
            break
        old = compile_project(replace(old.session.options, file_overlays=overlays))
        errors += _list_errors(old)
    return Baseline(revision, old, errors)


def _find_unusable_files(compilation: Compilation) -> set[str]:
    """Return the files with an error in the project's settings, or in a flowgroup that the IR lacks."""
    errors = _list_errors(compilation)
    if not errors:
        return set()
    compiled = {(flowgroup.pipeline, flowgroup.name) for flowgroup in compilation.program.flowgroups()}
    return {item.span.file for item in errors if not (item.flowgroups and compiled.issuperset(item.flowgroups))}


def _list_errors(compilation: Compilation) -> list[Diagnostic]:
    return [diagnostic for diagnostic in compilation.diagnostics if diagnostic.severity == "error"]


def _find_project_directory(root: Path, repository: Path, commit: str) -> str | None:
    """Return the directory of the project `root` in `commit`, or None if the project is new."""
    directory = root.resolve().relative_to(repository).as_posix()
    if git.list_tree(repository, commit, f"{directory}/lhp.yaml"):
        return directory
    moved_directories = [
        posixpath.dirname(entry.path) or "."
        for entry in git.list_tree(repository, commit)
        if posixpath.basename(entry.path) == "lhp.yaml" and not (repository / entry.path).exists()
    ]
    if len(moved_directories) > 1:
        message = f"{len(moved_directories)} projects have moved since commit `{commit}`; expected at most one."
        raise git.create_git_error(message, "Move one project at a time.")
    return moved_directories[0] if moved_directories else None


def _get_missing_substitutions(new: Compilation, old_options: Options) -> dict[str, bytes]:
    """Return the working tree's substitutions file if the old version lacks it: it is new, or ignored by git."""
    env = old_options.env or ""
    file = list_substitution_files(new.session).get(env)
    if file and env not in list_substitution_files(CompilationSession(old_options)):
        return {file: new.session.sources.read_bytes(file)}
    return {}

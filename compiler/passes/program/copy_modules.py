"""Gives each pipeline a copy of the Python files that its actions import, and of all that those import locally."""

import ast
import posixpath
import re
from collections.abc import Sequence
from keyword import iskeyword

from msgspec.structs import replace

from ....backends.output_layout import GENERATED_HEADER
from ....ir.codes import Code
from ....ir.diagnostics import Failure, create_unknown_name_diagnostic, error
from ....ir.flowgroup import Flowgroup
from ....ir.origin import NodeReference, Note, Span
from ....ir.program import USER_PACKAGE, Pipeline, Program
from ....ir.user_code import get_imported_name
from ....ir.values import Node
from ...frontend.loaders.config import get_config_span
from ...frontend.loaders.module_names import (
    defines_names_at_run_time,
    find_defined_names,
    find_star_imports,
    iterate_statements,
)
from ...frontend.loaders.python_files import load_module
from ...session.queries import TaskResult
from ...session.session import CompilationSession, memoize_query


class ModuleCopies(Node, frozen=True):
    """One module that an action names, with its local imports."""

    files: dict[str, tuple[str, str]]
    """By path in the package: the source's path, and the text of the copy."""
    names: frozenset[str]
    """The names that the module may define."""
    has_unknown_names: bool
    """Whether it may define further names, at run time or through a star import of an installed package."""


def copy_modules(session: CompilationSession, program: Program) -> Program:
    paths = sorted({path for pipeline in program.pipelines.values() for path in _list_entry_modules(pipeline)})
    if not paths:
        return program
    copies: dict[str, ModuleCopies] = {}
    for path, entry in zip(
        paths, session.cache.get_or_compute_batch("module", _copy_module_batch, paths, 24), strict=True
    ):
        with session.diagnostics.collect_errors():
            copies[path] = session.queries.merge_result(entry.to_result(ModuleCopies))
    pipelines = {name: _add_pipeline_modules(session, pipeline, copies) for name, pipeline in program.pipelines.items()}
    return replace(program, pipelines=pipelines)


def _list_entry_modules(pipeline: Pipeline) -> list[str]:
    """Return the Python files that the actions and event hooks of `pipeline` name."""
    action_modules = [path for flowgroup in pipeline.flowgroups for path in flowgroup.modules]
    return [*action_modules, *(hook.file for hook in pipeline.event_hooks)]


def _add_pipeline_modules(session: CompilationSession, pipeline: Pipeline, copies: dict[str, ModuleCopies]) -> Pipeline:
    files: dict[str, tuple[str, str]] = {}
    for path in _list_entry_modules(pipeline):
        if path not in copies:
            continue
        for name, (source, text) in copies[path].files.items():
            first_source, _ = files.setdefault(name, (source, text))
            if first_source != source:
                message = f"`{first_source}` and `{source}` are copied to the same path in pipeline `{pipeline.name}`."
                note = Note("the other module", Span(first_source))
                session.diagnostics.report(
                    error(Code.MODULE_PATH_COLLISION, message, Span(source), "Rename one.", note)
                )
    for flowgroup in pipeline.flowgroups:
        if flowgroup.modules:
            _check_imported_names(session, flowgroup, copies)
    for hook in pipeline.event_hooks:
        if hook.file in copies and hook.function not in copies[hook.file].names:
            span = get_config_span(session, "event_hooks", hook.index, "function_name")
            _report_undefined_name(session, hook.file, hook.function, copies[hook.file], span)
    if not files:
        return pipeline
    directories = {name[:end] for name in files for end in (0, *(slash.end() for slash in re.finditer("/", name)))}
    texts = {f"{directory}__init__.py": f"{GENERATED_HEADER}\n" for directory in directories} | {
        name: text for name, (_, text) in files.items()
    }
    modules = {f"{USER_PACKAGE}/{name}": texts[name] for name in sorted(texts)}
    sources = {f"{USER_PACKAGE}/{name}": source for name, (source, _) in files.items()}
    return replace(pipeline, modules=modules, module_sources=sources)


def _check_imported_names(session: CompilationSession, flowgroup: Flowgroup, copies: dict[str, ModuleCopies]) -> None:
    for action in flowgroup.actions:
        imported = get_imported_name(action)
        if imported is None or imported.file not in copies:
            continue
        module = copies[imported.file]
        if imported.name not in module.names:
            _report_undefined_name(session, imported.file, imported.name, module, flowgroup.at(action, *imported.keys))


def _report_undefined_name(
    session: CompilationSession, file: str, name: str, module: ModuleCopies, location: Span | NodeReference
) -> None:
    message = f"`{file}` does not define `{name}`."
    severity = "warning" if module.has_unknown_names else "error"
    help = "Define it there, or import it there by name."
    session.diagnostics.report(
        create_unknown_name_diagnostic(
            Code.UNDEFINED_IMPORTED_NAME, message, location, name, module.names, help, severity
        )
    )


def _copy_module_batch(session: CompilationSession, paths: Sequence[str]) -> list[TaskResult[ModuleCopies]]:
    return [session.queries.run_isolated(_copy_module, session, path) for path in paths]


def _copy_module(session: CompilationSession, entry: str) -> ModuleCopies:
    root, name = posixpath.split(entry)
    if not name.removesuffix(".py").isidentifier() or iskeyword(name.removesuffix(".py")):
        message = f"Python cannot import a module named `{name}`."
        raise Failure(error(Code.INVALID_ACTION, message, Span(entry), "Rename it, with letters, digits and `_` only."))
    init_file = posixpath.join(root, "__init__.py")
    if session.sources.read_optional_bytes(init_file) is not None:
        message = f"The directory of `{entry}` is its import root, so it cannot be a package."
        raise Failure(
            error(
                Code.MODULE_DIRECTORY_IS_PACKAGE,
                message,
                Span(init_file),
                "Remove this file, or move the module out of the package.",
            )
        )
    files: dict[str, tuple[str, str]] = {}
    pending = [name]
    while pending:
        name = pending.pop()
        if name not in files:
            text, imported_files = _rewrite_imports(session, root, name)
            files[name] = posixpath.join(root, name), text
            pending += imported_files
    modules = [load_module(session, entry)]
    if any(_is_local_import(session, root, node) for node in find_star_imports(modules[0][1])):
        modules = [load_module(session, path) for path, _ in files.values()]
    names = frozenset(name for _, module in modules for name in find_defined_names(module))
    has_unknown_names = any(_has_unknown_names(session, root, text, module) for text, module in modules)
    return ModuleCopies(dict(sorted(files.items())), names, has_unknown_names)


def _is_local_import(session: CompilationSession, root: str, node: ast.ImportFrom) -> bool:
    return bool(node.level or _find_local_files(session, root, (node.module or "").partition(".")[0]))


def _has_unknown_names(session: CompilationSession, root: str, text: str, module: ast.Module) -> bool:
    if defines_names_at_run_time(text, module):
        return True
    return not all(_is_local_import(session, root, node) for node in find_star_imports(module))


@memoize_query
def _rewrite_imports(session: CompilationSession, root: str, name: str) -> tuple[str, list[str]]:
    """Return the text of the copy of `name`, and the local files that it imports."""
    path = posixpath.join(root, name)
    text, tree = load_module(session, path)
    lines = text.encode().splitlines(keepends=True)
    imported_files: list[str] = []
    imports = [node for node in iterate_statements(tree.body) if isinstance(node, ast.Import | ast.ImportFrom)]
    for node in reversed(imports):
        span = Span(path, node.lineno, node.col_offset + 1, node.end_lineno or 0, (node.end_col_offset or 0) + 1)
        if isinstance(node, ast.Import):
            for alias in node.names:
                if _find_local_files(session, root, alias.name.partition(".")[0]):
                    message = (
                        f"The local module `{alias.name}` moves when it is copied, so a plain import cannot find it."
                    )
                    session.diagnostics.report(
                        error(Code.UNSUPPORTED_LOCAL_IMPORT, message, span, f"Write `from {alias.name} import ...`.")
                    )
        elif node.level:
            if node.level > name.count("/"):
                siblings = [node.module.partition(".")[0]] if node.module else [alias.name for alias in node.names]
                imported_files += [file for sibling in siblings for file in _find_local_files(session, root, sibling)]
        elif node.module:
            local_files = _find_local_files(session, root, node.module.partition(".")[0])
            if not local_files:
                continue
            module_path = node.module.replace(".", "/")
            if not any(file == f"{module_path}.py" or file.startswith(f"{module_path}/") for file in local_files):
                session.diagnostics.report(
                    error(
                        Code.LOCAL_MODULE_NOT_FOUND,
                        f"There is no local module `{node.module}`.",
                        span,
                        "Correct the import.",
                    )
                )
            imported_files += local_files
            line = lines[node.lineno - 1]
            keyword = re.compile(rb"from[ \t]+").match(line, node.col_offset)
            offset = keyword.end() if keyword else 0
            lines[node.lineno - 1] = line[:offset] + f"{USER_PACKAGE}.".encode() + line[offset:]
    return f"{GENERATED_HEADER} from {ascii(name)[1:-1]}. Edit the original.\n" + b"".join(
        lines
    ).decode(), imported_files


def _find_local_files(session: CompilationSession, root: str, name: str) -> list[str]:
    """Return the module `name` in the import root `root`, or all files of the package `name`."""
    directory = posixpath.join(root, name)
    package = [
        name + path.removeprefix(directory) for path in session.sources.list_files(directory) if path.endswith(".py")
    ]
    if f"{name}/__init__.py" not in package and session.sources.read_optional_bytes(f"{directory}.py") is not None:
        return [f"{name}.py"]
    return package

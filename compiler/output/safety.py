"""Rejects an output plan that would damage the user's files or mix the resources of two environments."""

import os

from ...backends.output_layout import RESOURCE_DIRECTORY, TARGET_GUARD_PATH
from ...ir.codes import Code
from ...ir.diagnostics import Failure, error
from ...ir.origin import Span
from ..driver.compilation import Compilation
from .ownership import has_content, has_generated_header, list_files, list_owned_files
from .plan import OutputPlan
from .staging import create_output_error


def check_output_plan(compilation: Compilation, plan: OutputPlan) -> None:
    """Raise `Failure` if applying `plan` is unsafe."""
    root = compilation.session.options.root
    target = compilation.session.target
    if target.bundle and (root / RESOURCE_DIRECTORY).is_symlink():
        message = f"`{RESOURCE_DIRECTORY}` is a symbolic link, and a build removes the files in that directory."
        raise create_output_error(message, RESOURCE_DIRECTORY, "Replace the link with a directory.")
    for directory in {path.rpartition("/")[0] for path in plan.created + plan.changed}:
        _check_directory(f"{root}/", target.output_directory, directory)
    headerless_paths = [path for path in plan.changed if not has_generated_header(os.path.join(root, path))]
    owned_paths = set(list_owned_files(compilation) if headerless_paths else ())
    for path in headerless_paths:
        if path not in owned_paths:
            message = f"`{path}` is not generated, so it is not overwritten."
            raise create_output_error(message, path, "Move the file, or choose another output directory.")
    if compilation.is_partial and target.bundle:
        _check_other_resources(compilation)


def _check_directory(root: str, output_directory: str, directory: str) -> None:
    """Raise `Failure` if `directory` escapes the output directory through `..` or a symbolic link."""
    output_prefix = "" if output_directory == "." else f"{output_directory}/"
    has_parent_segment = ".." in directory.removeprefix(output_prefix).split("/")
    if has_parent_segment or (os.path.isabs(directory) and not directory.startswith(output_directory)):
        message = f"`{directory}` is outside the output directory `{output_directory}`."
        raise create_output_error(message, "lhp.yaml", "Report this to the author of the back end.")
    while directory and directory.startswith(output_prefix):
        if os.path.islink(os.path.join(root, directory)):
            message = f"`{directory}` is a symbolic link, so writing to it would change files outside the output."
            raise create_output_error(message, directory, "Remove the link.")
        directory = os.path.dirname(directory)


def _check_other_resources(compilation: Compilation) -> None:
    """Refuse a partial build beside resources that were built for another environment."""
    root = compilation.session.options.root
    env = compilation.session.target.env
    if has_content(str(root / TARGET_GUARD_PATH), compilation.files.get(TARGET_GUARD_PATH, b"")):
        return
    if not (root / TARGET_GUARD_PATH).exists():
        # The environment of the other resources is unknown, so this build's partial guard refuses a deploy.
        return
    other_paths = [path for path in list_files(f"{root}/", RESOURCE_DIRECTORY) if not compilation.owns_path(path)]
    if other_paths:
        message = f"The other pipelines' resources were not built for `{env}`."
        help = "Build all pipelines once, or pass `--no-bundle`."
        raise Failure(error(Code.MIXED_ENVIRONMENT_OUTPUT, message, Span(other_paths[0]), help))

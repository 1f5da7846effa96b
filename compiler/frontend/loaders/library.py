"""Finds and loads templates and presets. Each is read once, on first use."""

from pathlib import PurePosixPath
from typing import TypeVar

from ....ir.codes import Code
from ....ir.diagnostics import Failure, create_unknown_name_diagnostic, error
from ....ir.documents.flowgroups import Preset, PresetDefaults, Template
from ....ir.flowgroup import ACTION_KINDS
from ....ir.origin import Note, Span
from ...session.session import CompilationSession, memoize_query
from ..decoding.decoder import correct_key_typos, decode_node, get_field_types
from ..syntax.tree import YamlMap, get_key_span, get_value_span
from ..syntax.yaml_loader import load_document

T = TypeVar("T")


def load_typed_document(session: CompilationSession, file: str, node_type: type[T], code: str) -> tuple[T, YamlMap]:
    """Load the only document of `file`. Return it decoded as `node_type`, and as a tree."""
    tree = load_document(session, file)
    if not isinstance(tree, YamlMap):
        message = f"`{file}` must contain a mapping; got a list."
        raise Failure(error(code, message, get_value_span(tree), "Write `key: value` lines."))
    tree = correct_key_typos(session, tree, get_field_types(node_type))
    return decode_node(session, tree, node_type, code), tree


@memoize_query
def index_template_files(session: CompilationSession) -> dict[str, list[str]]:
    """Index the template files by each name that `use_template` accepts: the relative path or the file stem."""
    files: dict[str, list[str]] = {}
    for file in session.sources.list_yaml_files("templates"):
        path = PurePosixPath(file).relative_to("templates").with_suffix("")
        for name in {str(path), path.name}:
            files.setdefault(name, []).append(file)
    return files


@memoize_query
def index_preset_files(session: CompilationSession) -> dict[str, list[str]]:
    """Index the preset files by `name`. An invalid file is indexed by its stem, so that using it reports its error."""
    files: dict[str, list[str]] = {}
    for file in session.sources.list_yaml_files("presets"):
        result = session.queries.run_isolated(load_document, session, file)
        name = result.value.get("name") if isinstance(result.value, YamlMap) else None
        files.setdefault(str(name) if isinstance(name, str) else PurePosixPath(file).stem, []).append(file)
    return files


def find_template_file(session: CompilationSession, name: str, span: Span) -> str:
    return _select_file("template", Code.INVALID_TEMPLATE, name.replace("\\", "/"), index_template_files(session), span)


def find_preset_file(session: CompilationSession, name: str, span: Span) -> str:
    return _select_file("preset", Code.UNKNOWN_PRESET, name, index_preset_files(session), span)


def _select_file(file_type: str, code: str, name: str, files: dict[str, list[str]], span: Span) -> str:
    if name not in files:
        raise Failure(
            create_unknown_name_diagnostic(
                code, f"Unknown {file_type} `{name}`.", span, name, files, f"Add it under `{file_type}s/`."
            )
        )
    if len(files[name]) == 1:
        return files[name][0]
    candidates = [file for file in files[name] if file.count("/") == 1] or files[name]
    candidates = [file for file in candidates if file.endswith(".yaml")] or candidates
    if len(candidates) > 1:
        notes = [Note("candidate", Span(file)) for file in candidates]
        raise Failure(
            error(
                Code.AMBIGUOUS_LIBRARY_NAME,
                f"Several {file_type}s are named `{name}`.",
                span,
                "Rename all but one.",
                *notes,
            )
        )
    return candidates[0]


@memoize_query
def load_template(session: CompilationSession, file: str) -> tuple[Template, YamlMap]:
    return load_typed_document(session, file, Template, Code.INVALID_TEMPLATE)


@memoize_query
def load_preset(session: CompilationSession, file: str) -> tuple[Preset, YamlMap]:
    preset, tree = load_typed_document(session, file, Preset, Code.INVALID_ACTION)
    if not isinstance(tree.get("defaults"), YamlMap):
        return preset, tree
    defaults = _correct_default_keys(session, tree.get_map("defaults"))
    tree = tree.copy()
    tree["defaults"] = defaults
    if preset.defaults.transform_actions:
        message = "`transform_actions` would be ignored: presets do not apply to transforms."
        help = "Set these on the actions, or in a template."
        span = get_key_span(defaults, "transform_actions")
        session.diagnostics.report(error(Code.UNSUPPORTED_REUSE_SETTING, message, span, help))
    if isinstance(preset.defaults.operational_metadata, dict | str):
        message = "`operational_metadata` would be ignored: in a preset it must be a list."
        help = "Write `operational_metadata: [column, ...]`."
        span = get_value_span(defaults, "operational_metadata")
        session.diagnostics.report(error(Code.UNSUPPORTED_REUSE_SETTING, message, span, help))
    return preset, tree


def _correct_default_keys(session: CompilationSession, defaults: YamlMap) -> YamlMap:
    result = correct_key_typos(session, defaults, get_field_types(PresetDefaults)).copy()
    for action_type in ("load", "write"):
        section = result.get(f"{action_type}_actions")
        if isinstance(section, YamlMap):
            subtypes = {tag.split(".")[1] for tag in ACTION_KINDS if tag.startswith(action_type)}
            result[f"{action_type}_actions"] = correct_key_typos(session, section, subtypes)
    return result

"""Decodes each action to its IR type. The kind is selected first, so that errors refer to the keys of that kind."""

from typing import cast

from msgspec.structs import replace

from ....ir.codes import Code
from ....ir.diagnostics import Failure, create_unknown_name_diagnostic, error, format_names
from ....ir.flowgroup import ACTION_KINDS, KIND_SELECTORS, AnyAction
from ....ir.support.fuzzy_match import find_closest_match
from ...frontend.decoding.decoder import decode_node
from ...frontend.syntax.tree import ErrorPlaceholder, YamlList, YamlMap, YamlValue, get_key_span, get_value_span
from ...session.session import CompilationSession
from ..stages import TypedFlowgroup, UntypedFlowgroup

_NEXT_TAGS = {(tag.rpartition(".")[0], tag.rpartition(".")[2]): tag for tag in (*KIND_SELECTORS, *ACTION_KINDS) if tag}
"""Maps a tag and the value of its selector key to the longer tag."""


def type_actions(session: CompilationSession, flowgroup: UntypedFlowgroup) -> TypedFlowgroup:
    trees = flowgroup.tree.get_list("actions")
    actions: list[AnyAction] = []
    inline_expectations: dict[int, YamlList] = {}
    for index, tree in enumerate(trees):
        if type(tree) is not YamlMap:
            span = get_value_span(trees, index)
            help = "Add a `name` and a `type`."
            session.diagnostics.report(error(Code.INVALID_ACTION, "An action must be a mapping.", span, help))
            continue
        try:
            action = decode_node(session, tree, ACTION_KINDS[_select_kind(tree)], partial=flowgroup.has_missing_keys)
        except Failure as failure:
            session.diagnostics.report(*failure.diagnostics)
            continue
        actions.append(cast(AnyAction, replace(action, index=index)))
        if "expectations" in tree:
            inline_expectations[index] = tree.get_list("expectations")
    return TypedFlowgroup(
        origins=flowgroup.origins,
        header=flowgroup.header,
        actions=tuple(actions),
        has_all_actions=len(actions) == len(trees) and not flowgroup.has_missing_keys,
        blueprint=flowgroup.blueprint,
        parameters=flowgroup.parameters,
        presets=flowgroup.presets,
        preset_metadata=flowgroup.preset_metadata,
        dropped_test_sources=flowgroup.dropped_test_sources,
        inline_expectations=inline_expectations,
    )


def _select_kind(action: YamlMap) -> str:
    """Return the tag of the kind that the selector keys of `action` identify, such as `load.delta`."""
    tag = ""
    while tag not in ACTION_KINDS:
        path, default = KIND_SELECTORS[tag]
        key = path[-1]
        parent = action.get(path[0]) if len(path) > 1 else action
        value = parent.get(key) if type(parent) is YamlMap else None
        segment = value or default
        next_tag = _NEXT_TAGS.get((tag, segment)) if isinstance(segment, str) else None
        if next_tag is None:
            raise _create_selector_failure(action, tag, path)
        if value is None and type(parent) is YamlMap:
            _reject_misspelled_key(parent, key)
        tag = next_tag
    return tag


def _reject_misspelled_key(node: YamlMap, key: str) -> None:
    """Raise `Failure` if `node` has a typo of `key` instead of `key`."""
    if key in node or (key == "mode" and not any(name.endswith("_config") for name in node)):
        return
    typo = find_closest_match(key, node.keys() - {"name", "once", "table", "source"})
    if typo:
        span = get_key_span(node, typo)
        raise Failure(create_unknown_name_diagnostic(Code.UNKNOWN_KEY, f"Unknown key `{typo}`.", span, typo, [key]))


def _create_selector_failure(action: YamlMap, tag: str, path: tuple[str, ...]) -> Failure:
    """Diagnose the selector at `path`, which does not extend `tag` to a known kind."""
    segment_index = len(tag.split(".")) if tag else 0
    choices = sorted({kind.split(".")[segment_index] for kind in ACTION_KINDS if kind.startswith(tag)})
    span = get_value_span(action, *path)
    value: YamlValue = action
    for key in path:
        if type(value) is not YamlMap:
            help = f"Give it a `{key}`: one of {format_names(choices)}."
            return Failure(error(Code.INVALID_ACTION, f"`{path[0]}` must be a mapping.", span, help))
        _reject_misspelled_key(value, key)
        value = value.get(key)
        if value is None:
            help = f"Add `{key}`: one of {format_names(choices)}." if key == path[-1] else f"Add `{key}`."
            return Failure(error(Code.INVALID_ACTION, f"The key `{key}` is missing.", span, help))
        if type(value) is ErrorPlaceholder:
            return Failure()
    code = Code.INVALID_ACTION if tag else Code.UNKNOWN_ACTION_TYPE
    message = f"Invalid value `{value}` for `{path[-1]}`."
    return Failure(create_unknown_name_diagnostic(code, message, span, str(value), choices))

"""Stores the origins that most graph diagnostics refer to, so that locating those runs no pass again.

The unit stage has a flowgroup's YAML tree, and the link stage does not. A summary keeps only the marks of the values
that form the edges of the graph: the names that each action reads and writes, and its query.
"""

import functools
from collections.abc import Mapping

from msgspec import Struct

from ...ir import loads, transforms, writes
from ...ir.flowgroup import Flowgroup
from ...ir.origin import KeyPath, NodeReference, Note, Span
from ...ir.queries import SQL_KEYS
from ..frontend.syntax.tree import Mark, YamlMap, create_map, get_mark
from ..passes.origin_map import OriginMap

TOKEN_SCOPE_KEYS = {"VARIABLE": "variables", "PARAMETER": "template_parameters"}
"""The key of a flowgroup that defines the tokens of each type."""
_KEYS_BY_BASE_CLASS: dict[type, KeyPath] = {
    loads.Load: ("target",),
    transforms.Transform: ("target",),
    loads.DeltaLoad: ("source", "table"),
    writes.TableWrite: ("write_target", "table"),
}

ValueMarks = dict[int, dict[KeyPath, Mark]]
"""By the index of an action, and a path in that action."""


class _SummaryOriginMap(OriginMap, frozen=True, kw_only=True):
    """Its `tree` has only the definitions of tokens."""

    value_marks: ValueMarks

    def _get_mark(self, path: KeyPath) -> Mark:
        return self.value_marks[int(path[1])][path[2:]]


class OriginSummary(Struct, array_like=True, gc=False):
    """The fields of an `OriginMap`, with some marks in place of its tree."""

    index: int
    qualified_name: tuple[str, str] | None
    is_parameterized: bool
    frames: tuple[Note, ...]
    frames_by_file: dict[str, Note]
    value_marks: ValueMarks
    token_marks: dict[str, dict[str, Mark]]
    """The definition of each token, by a value of `TOKEN_SCOPE_KEYS` and the token's name."""

    def has_mark(self, reference: NodeReference) -> bool:
        path = reference.path
        if reference.on_key or len(path) < 3 or path[0] != "actions" or not isinstance(path[1], int):
            return False
        return path[2:] in self.value_marks.get(path[1], ())

    def create_origin_map(self, file: str) -> OriginMap:
        """Return a map that is valid only for the references for which `has_mark` is true."""
        tree = create_map(Span(file))
        for key, marks in self.token_marks.items():
            scope = create_map(tree.start)
            scope.update(dict.fromkeys(marks))
            scope.marks = marks
            tree[key] = scope
        return _SummaryOriginMap(
            file=file,
            tree=tree,
            index=self.index,
            qualified_name=self.qualified_name,
            is_parameterized=self.is_parameterized,
            frames=self.frames,
            frames_by_file=self.frames_by_file,
            value_marks=self.value_marks,
        )


def summarize_origins(flowgroup: Flowgroup, origins: OriginMap) -> OriginSummary:
    return OriginSummary(
        origins.index,
        origins.qualified_name,
        origins.is_parameterized,
        tuple([_resolve_frame(frame, origins) for frame in origins.frames]),
        {file: _resolve_frame(frame, origins) for file, frame in origins.frames_by_file.items()},
        _collect_value_marks(flowgroup, origins),
        _collect_token_marks(origins.tree),
    )


def _collect_value_marks(flowgroup: Flowgroup, origins: OriginMap) -> ValueMarks:
    value_marks: ValueMarks = {}
    if origins.frames_by_action:
        # The frame of a repeated action is found through the tree, so this flowgroup must be compiled again.
        return value_marks
    action_trees = origins.tree.get_list("actions")
    included_keys = {path[1:3] for path in origins.included_values}
    for action in flowgroup.actions:
        index = action.index
        tree = action_trees[index] if index < len(action_trees) else None
        marks: dict[KeyPath, Mark] = {}
        for keys in _list_summarized_keys(type(action), len(action.sources)):
            key = keys[0]
            if type(tree) is not YamlMap or key not in tree.marks or (included_keys and (index, key) in included_keys):
                marks[keys] = origins.get_span(NodeReference(origins.file, origins.index, ("actions", index, *keys)))
            elif type(tree.get(key)) is str:
                marks[keys] = tree.marks[key]  # The same result as below, in a quarter of the time.
            else:
                marks[keys] = get_mark(tree, *keys)
        value_marks[index] = marks
    return value_marks


@functools.lru_cache(maxsize=256)
def _list_summarized_keys(action_type: type, source_count: int) -> list[KeyPath]:
    paths: list[KeyPath] = [("source", index) for index in range(source_count)]
    paths += [keys for base, keys in _KEYS_BY_BASE_CLASS.items() if issubclass(action_type, base)]
    if action_type in SQL_KEYS:
        paths.append(SQL_KEYS[action_type])
    return paths


def _resolve_frame(frame: Note, origins: OriginMap) -> Note:
    if isinstance(frame.location, Span):
        return frame
    return Note(frame.label, origins.get_span(frame.location), frame.kind, frame.token_name)


def _collect_token_marks(tree: Mapping[str, object]) -> dict[str, dict[str, Mark]]:
    token_marks: dict[str, dict[str, Mark]] = {}
    for key in TOKEN_SCOPE_KEYS.values():
        scope = tree.get(key)
        if isinstance(scope, YamlMap):
            token_marks[key] = {name: scope.marks.get(name, scope.start) for name in scope}
    return token_marks

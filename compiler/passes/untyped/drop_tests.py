"""Removes data tests, unless the build includes them."""

from msgspec.structs import replace

from ...frontend.syntax.tree import YamlMap, create_list
from ...session.session import CompilationSession
from ..stages import UntypedFlowgroup


def drop_tests(session: CompilationSession, flowgroup: UntypedFlowgroup) -> UntypedFlowgroup:
    if session.options.include_tests:
        return flowgroup
    actions = flowgroup.tree.get_list("actions")
    remaining_actions = create_list(actions.start, ())
    test_sources: list[str] = []
    for index, action in enumerate(actions):
        if type(action) is YamlMap and action.get("type") == "test":
            test_sources.append(str(action.get("source")))
        else:
            remaining_actions.append(action)
            remaining_actions.marks.append(actions.marks[index])
    if not test_sources:
        return flowgroup
    return replace(flowgroup.replace_actions(remaining_actions), dropped_test_sources=tuple(test_sources))

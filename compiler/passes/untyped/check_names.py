"""Checks that the pipeline name and flowgroup name are valid file names in every environment."""

import re

from ....ir.codes import Code
from ....ir.diagnostics import Diagnostic, Failure, error
from ....ir.program import RUNTIME_PACKAGE, USER_PACKAGE
from ...frontend.syntax.tokens import tokenize_text
from ...frontend.syntax.tree import get_value_span
from ...session.session import CompilationSession
from ..stages import UntypedFlowgroup

_UNSAFE_NAME = re.compile(r'[\x00-\x1f\x7f-\x9f/\\<>:"|?*{}]|^[. ]|[. ]$')
_NAME_LENGTH_LIMIT = 200
_RESERVED_NAMES = {
    "__init__",
    "_wheels",
    "_uc_tagging_hook",
    "_test_reporting_hook",
    "_event_hooks",
    RUNTIME_PACKAGE,
    USER_PACKAGE,
}


def check_names(session: CompilationSession, flowgroup: UntypedFlowgroup) -> UntypedFlowgroup:
    for key, name in (("pipeline", flowgroup.header.pipeline), ("flowgroup", flowgroup.header.flowgroup)):
        if not _is_valid_name(name):
            raise Failure(_create_name_error(flowgroup, key, name))
    return flowgroup


def _is_valid_name(name: str) -> bool:
    if len(name) >= _NAME_LENGTH_LIMIT or name.lower() in _RESERVED_NAMES:
        return False
    return name.isidentifier() or not _UNSAFE_NAME.search(name)


def _create_name_error(flowgroup: UntypedFlowgroup, key: str, name: str) -> Diagnostic:
    span = get_value_span(flowgroup.tree, key)
    for token in tokenize_text(name):
        if token.token_type == "VARIABLE":
            code = Code.UNDEFINED_PARAMETER_IN_NAME if flowgroup.blueprint else Code.UNDEFINED_VARIABLE
            return error(code, f"The variable `{token.name}` has no value.", span.narrow_to(token.text), "Define it.")
        if token.token_type in ("TOKEN", "LEGACY", "SECRET"):
            message = f"`{key}` must be the same in every environment, so it cannot contain `{token.text}`."
            return error(Code.TOKEN_IN_NAME, message, span.narrow_to(token.text), "Use a literal or a `%{variable}`.")
    message = f"`{key}` must be valid as a file or directory name, and not reserved; got `{name}`."
    help = "Use letters, digits, `_` and `-`, and avoid the names of generated files."
    return error(Code.INVALID_FILE_NAME, message, span, help)

"""Reports each literal credential in a flowgroup's actions, and in the files that were read into them."""

import msgspec

from ....ir.support.credentials import may_contain_credential
from ...checks.credentials import create_credential_diagnostic, find_credentials
from ...session.session import CompilationSession
from ..stages import TypedFlowgroup


def check_credentials(session: CompilationSession, flowgroup: TypedFlowgroup) -> TypedFlowgroup:
    if not session.options.env or not may_contain_credential(msgspec.msgpack.encode(flowgroup.actions)):
        return flowgroup
    for action in flowgroup.actions:
        if not may_contain_credential(msgspec.msgpack.encode(action)):
            continue
        for path, credential in find_credentials(action):
            location = flowgroup.origins.get_reference(action, *path)
            if (
                "\n" in flowgroup.origins.get_span(location).source_text.strip()
                or location.path in flowgroup.origins.included_values
            ):
                location = location.narrow_to(credential)
            session.diagnostics.report(create_credential_diagnostic(path, location))
    return flowgroup

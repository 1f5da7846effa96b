"""Registers the custom requests. A response is `{"value": ...}`, or `{"error": MESSAGE}` for the user."""

from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
from pygls.lsp.server import LanguageServer

from ....compiler.driver.compilation import pause_garbage_collection
from ....ir.diagnostics import Failure
from ..protocol import ProtocolConverter
from . import designer, lineage, previews, project, wizards
from .messages import DocumentParams, RequestError

P = TypeVar("P", bound=DocumentParams)
DocumentResolver = Callable[[str], tuple[ProtocolConverter, str] | None]


def register_requests(server: LanguageServer, resolve_document: DocumentResolver) -> None:
    def register_handler(
        method: str, params_type: type[P], handler: Callable[[ProtocolConverter, str, P], object]
    ) -> None:
        def handle_request(_server: LanguageServer, raw_params: object) -> dict[str, object]:
            params = msgspec.convert(_convert_to_dicts(raw_params), params_type)
            document = resolve_document(params.uri)
            if document is None:
                return {"error": "The file is not in a project: no parent directory contains lhp.yaml."}
            try:
                with pause_garbage_collection():
                    return {"value": msgspec.to_builtins(handler(*document, params))}
            except RequestError as error:
                return {"error": str(error)}
            except Failure:
                return {"error": "The project has errors. Fix those that the Problems view shows."}

        server.feature(f"lhpc/{method}")(handle_request)

    register_handler("outline", DocumentParams, project.build_outline)
    register_handler("locate", project.LocateParams, project.locate_reference)
    register_handler("unitTests", DocumentParams, project.list_unit_tests)
    register_handler("lineage", DocumentParams, lineage.build_lineage)
    register_handler("preview", previews.PreviewParams, previews.render_preview)
    register_handler("design", DocumentParams, designer.build_design)
    register_handler("form", designer.FormParams, designer.create_form)
    register_handler("edit", designer.EditParams, designer.compute_edit)
    register_handler("wizards", wizards.WizardParams, wizards.list_wizards)
    register_handler("createFile", wizards.CreateParams, wizards.create_file)


def _convert_to_dicts(value: Any) -> object:
    """pygls decodes each JSON object of a custom request as a named tuple."""
    if hasattr(value, "_asdict"):
        return {key: _convert_to_dicts(item) for key, item in value._asdict().items()}
    return value

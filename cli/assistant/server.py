"""Registers the tools with the MCP SDK, and turns their results and errors into redacted, compact JSON."""

import functools
import inspect
import threading
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import cast

import msgspec
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from ...compiler.credentials.redaction import Redactor, create_source_redactor
from ...compiler.inspection.workspace import locate_diagnostics, open_sources
from ...ir.diagnostics import Failure
from .project_tools import ProjectTools
from .records import Record, create_diagnostic_records
from .reference_tool import read_reference
from .spark_tools import SparkTools

INSTRUCTIONS = "Start with `list`. After you edit a file, call `check`, then `diff`. `reference` is the manual."

_COMPILER_LOCK = threading.Lock()
"""The SDK calls tools in threads, and a compilation changes the process's garbage collector settings."""


def create_server(root: Path, allow_run: bool) -> MCPServer[object]:
    """Return the server of the project at `root`. Only with `allow_run` can a tool execute the project's code."""
    server: MCPServer[object] = MCPServer("lhpc", instructions=INSTRUCTIONS, version=version("lhpc"))

    def register_tool(name: str, tool: Callable[..., Record], is_read_only: bool = True) -> None:
        annotations = ToolAnnotations(read_only_hint=is_read_only, open_world_hint=not is_read_only)
        description = inspect.getdoc(tool)
        handler = _create_handler(root, tool)
        server.add_tool(handler, name, description=description, annotations=annotations, structured_output=False)

    project_tools = ProjectTools(root)
    register_tool("check", project_tools.check_project)
    register_tool("list", project_tools.list_definitions)
    register_tool("describe", project_tools.describe_datasets)
    register_tool("lineage", project_tools.trace_lineage)
    register_tool("explain", project_tools.explain_flowgroup)
    register_tool("diff", project_tools.review_changes)
    register_tool("reference", read_reference)
    if allow_run:
        spark_tools = SparkTools(project_tools)
        register_tool("show", spark_tools.show_rows, is_read_only=False)
        register_tool("test", spark_tools.run_tests, is_read_only=False)
    return server


def _create_handler(root: Path, tool: Callable[..., Record]) -> Callable[..., str]:
    @functools.wraps(tool)
    def handle_call(**arguments: object) -> str:
        with _COMPILER_LOCK:
            try:
                record = tool(**arguments)
            except Failure as failure:
                diagnostics = locate_diagnostics(open_sources(root), failure.diagnostics)
                raise ToolError(_encode_json({"diagnostics": create_diagnostic_records(root, diagnostics)})) from None
            if tool is read_reference:  # the manual contains no project data
                return _encode_json(record)
            redactor = create_source_redactor(open_sources(root))
            # A value from YAML can be a subclass of `str`.
            return _encode_json(_redact_strings(redactor, msgspec.to_builtins(record, enc_hook=str.__str__)))

    return handle_call


def _redact_strings(redactor: Redactor, value: object) -> object:
    if isinstance(value, str):
        return redactor(value)
    if isinstance(value, dict):
        return {key: _redact_strings(redactor, item) for key, item in cast(dict[str, object], value).items()}
    if isinstance(value, list | tuple):
        return [_redact_strings(redactor, item) for item in cast(list[object], value)]
    return value


def _encode_json(value: object) -> str:
    return msgspec.json.encode(value).decode()

"""Whole-project analysis in a subprocess, which does not delay the server's responses and can be cancelled."""

import asyncio
import contextlib
import gc
import os
import sys
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from msgspec.structs import replace

from ...compiler import Options, check, compile_project
from ...compiler.inspection.snapshot import create_snapshot
from ...compiler.inspection.workspace import open_workspace
from ...compiler.session.serialization import decode_value, encode_value

T = TypeVar("T")
_NICENESS = 10


class BackgroundRequest(NamedTuple):
    task: Literal["check", "snapshot"]
    root: str
    env: str | None
    file_overlays: dict[str, bytes]


async def run_in_subprocess(request: BackgroundRequest, result_type: type[T]) -> T:
    pipe = asyncio.subprocess.PIPE
    command = (sys.executable, "-P", "-m", __name__)
    process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, stderr=pipe)
    try:
        stdout, stderr = await process.communicate(encode_value(request))
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    if process.returncode:
        raise RuntimeError(stderr.decode(errors="replace").strip().rpartition("\n")[2])
    return decode_value(stdout, result_type)


def _handle_request(request: BackgroundRequest) -> object:
    root = Path(request.root)
    if request.task == "snapshot":
        options = open_workspace(root, request.env, request.file_overlays).options
        return create_snapshot(compile_project(replace(options, cache=True, workers=None)))
    options = Options(root=root, include_tests=True, file_overlays=request.file_overlays)
    return check(options, [request.env] if request.env else None).diagnostics


if __name__ == "__main__":
    gc.disable()
    if sys.platform != "win32":
        os.nice(_NICENESS)
    sys.stdout.buffer.write(encode_value(_handle_request(decode_value(sys.stdin.buffer.read(), BackgroundRequest))))

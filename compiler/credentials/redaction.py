"""The redactor of every output. It masks known credentials wherever they occur, and any text of the same form."""

import functools
import re
from collections.abc import Container, Iterable, Iterator
from typing import cast

import msgspec
from msgspec.structs import replace

from ...ir.diagnostics import Diagnostic
from ...ir.program import Program
from ...ir.support.credentials import (
    Range,
    find_literal_ranges,
    find_python_credentials,
    is_credential_key,
    is_literal,
    mask_ranges,
    may_contain_credential,
)
from ..driver.compilation import Compilation
from ..session.session import CompilationSession
from .collection import collect_source_credentials

_QUOTING = r"""[\s\\'"`]"""
_MIN_SUBSTRING_LENGTH = 8
"""A shorter credential is masked only as a whole word."""


class Redactor:
    """`credentials` is consumed on first use, so a redactor that is never called costs nothing."""

    def __init__(self, credentials: Iterable[str]) -> None:
        self._credentials = credentials
        self._masked_texts: dict[str, str] = {}

    def __call__(self, text: str) -> str:
        """Return `text` with each credential replaced by `***`."""
        if text not in self._masked_texts:
            self._masked_texts[text] = mask_ranges(text, self._find_ranges(text))
        return self._masked_texts[text]

    def redact_lines(self, lines: list[str]) -> list[str]:
        """Mask the `lines` of a file, keeping every line and column number valid."""
        text = "\n".join(lines)
        return mask_ranges(text, self._find_ranges(text), keep_columns=True).split("\n")

    def redact_value(self, key: str, value: object) -> object:
        """Mask `value`, a scalar or a tree of mappings and lists, which is stored under `key`."""
        if isinstance(value, dict):
            mapping = cast(dict[str, object], value)
            return {self(str(name)): self.redact_value(str(name), item) for name, item in mapping.items()}
        if isinstance(value, list | tuple):
            return [self.redact_value(key, item) for item in cast(list[object], value)]
        if value is None:
            return None
        text = str(value)
        if is_credential_key(key) and is_literal(text):
            return "***"
        masked = self(text)
        return value if masked == text else masked

    def redact_diagnostic(self, diagnostic: Diagnostic) -> Diagnostic:
        """Mask every text of `diagnostic`. A suggestion that contains a credential is removed."""
        suggestion = diagnostic.suggestion
        return replace(
            diagnostic,
            message=self(diagnostic.message),
            help=self(diagnostic.help),
            notes=tuple(replace(note, label=self(note.label)) for note in diagnostic.notes),
            suggestion=suggestion if self(suggestion) == suggestion else "",
        )

    def _find_ranges(self, text: str) -> list[Range]:
        ranges: list[Range] = []
        for first_piece, pattern in self._patterns:
            if first_piece in text:
                ranges += [match.span() for match in pattern.finditer(text)]
        if may_contain_credential(text.encode(errors="replace")):
            ranges += find_literal_ranges(text)
        return ranges

    @functools.cached_property
    def _patterns(self) -> list[tuple[str, re.Pattern[str]]]:
        patterns: list[tuple[str, re.Pattern[str]]] = []
        for credential in set(self._credentials):
            # YAML and Python fold, indent, quote and escape a value, so only the pieces in between are compared.
            pieces = [piece for piece in re.split(_QUOTING, credential) if piece]
            if not pieces:
                continue
            pattern = rf"(?:\\[nrt]|{_QUOTING})+".join(map(re.escape, pieces))
            if len(credential) < _MIN_SUBSTRING_LENGTH:
                pattern = rf"(?<!\w){pattern}(?!\w)"
            patterns.append((pieces[0], re.compile(pattern)))
        return patterns


def create_redactor(*compilations: Compilation, pipeline_names: Container[str] | None = None) -> Redactor:
    """Return a redactor for the credentials in the sources and in the IR of `compilations`.

    If `pipeline_names` is given, the caller knows that the IR of no other pipeline has a credential.
    """

    def collect_credentials() -> Iterator[str]:
        for compilation in compilations:
            program = compilation.program
            modules = {file for pipeline in program.pipelines.values() for file in pipeline.module_sources.values()}
            yield from collect_source_credentials(compilation.session, modules)
            if pipeline_names is not None:
                pipelines = {name: pipeline for name, pipeline in program.pipelines.items() if name in pipeline_names}
                program = replace(program, pipelines=pipelines)
            yield from find_program_credentials(program)

    return Redactor(collect_credentials())


def create_source_redactor(session: CompilationSession, extra_files: Iterable[str] = ()) -> Redactor:
    """Return a redactor that needs no compilation. It reads the project's YAML files and `extra_files`."""

    def collect_credentials() -> Iterator[str]:
        yield from collect_source_credentials(session, extra_files)

    return Redactor(collect_credentials())


def find_program_credentials(program: Program) -> Iterator[str]:
    """Yield the literal credentials in `program`, whose tokens are resolved."""
    from ..checks.credentials import find_credentials  # This loads PyYAML, which a build without changes does not need.

    pipelines = program.pipelines.values()
    nodes: list[object] = [*program.flowgroups(), *(pipeline.settings for pipeline in pipelines)]
    if program.reporting_provider:
        nodes.append(program.reporting_provider.config)
    if program.monitoring_job:
        nodes.append(program.monitoring_job.job_settings)
    for node in nodes:
        if may_contain_credential(msgspec.msgpack.encode(node)):
            for _, credential in find_credentials(node, is_setting=True):
                yield credential
    for code in {code for pipeline in pipelines for code in pipeline.modules.values()}:
        if may_contain_credential(code.encode(errors="replace")):
            yield from find_python_credentials(code)

"""Resolves the location of a diagnostic to an exact span and its expansion frames, and applies suppression comments."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial

from msgspec.structs import replace

from ...ir.codes import Code
from ...ir.diagnostics import Diagnostic
from ...ir.origin import NodeReference, Note, Origin, Span
from ..frontend.loaders.config import get_config_span
from ..frontend.loaders.environment import load_environment
from ..frontend.syntax.tokens import find_tokens, is_single_token, tokenize_text
from ..frontend.syntax.tree import YamlMap, get_value_span
from ..passes.file_expansion import expand_file
from ..passes.origin_map import OriginMap
from ..passes.registry import LAST_ORIGIN_PASS_NAME, run_flowgroup_passes
from ..passes.stages import StagedFlowgroup, TypedFlowgroup
from ..session.session import CompilationSession, memoize_query
from .origin_summary import TOKEN_SCOPE_KEYS

OriginLookup = Callable[[Span | NodeReference], OriginMap | None]
SUPPRESSION_COMMENT = re.compile(r"(?:#|--)\s*lhpc:\s*ignore\b(.*)")
_WORD_CHARACTER = re.compile(r"\w")
_CREDENTIAL_CODE = f"LHP-{Code.PLAINTEXT_CREDENTIAL}"
_MISSING_FILE_CODE = f"LHP-{Code.FILE_NOT_FOUND}"
SUPPRESSIBLE_ERRORS = (_CREDENTIAL_CODE, f"LHP-{Code.SANDBOX_SINK_NOT_REDIRECTED}")
"""Passes report these as warnings, so that compilation continues. They become errors here, unless suppressed."""
_MAX_ANNOTATED_VALUE_LENGTH = 200


@memoize_query
def _recompile_flowgroup(session: CompilationSession, file: str, index: int) -> StagedFlowgroup:
    """Return a flowgroup of `file` with its final origins, which the cached IR does not store."""
    source = expand_file(session, file)[index]
    result = session.queries.run_isolated(run_flowgroup_passes, session, source, LAST_ORIGIN_PASS_NAME)
    return result.get_value().flowgroup


def expand_source_file(session: CompilationSession, file: str) -> list[TypedFlowgroup]:
    """Return the flowgroups of `file` that reach the typed stage, without reporting diagnostics."""
    flowgroups = [_recompile_flowgroup(session, file, index) for index in range(len(expand_file(session, file)))]
    return [flowgroup for flowgroup in flowgroups if isinstance(flowgroup, TypedFlowgroup)]


def find_origin_map(
    session: CompilationSession, location: Span | NodeReference, current: OriginMap | None = None
) -> OriginMap | None:
    """Return the origins of the flowgroup that `location` refers to. A `Span` belongs to `current`."""
    if isinstance(location, Span):
        return current
    if current and (current.file, current.index) == (location.file, location.flowgroup_index):
        return current
    if location.file == "lhp.yaml" or location.flowgroup_index >= len(expand_file(session, location.file)):
        return None
    return _recompile_flowgroup(session, location.file, location.flowgroup_index).origins


def _get_value_span(session: CompilationSession, location: Span | NodeReference, origins: OriginMap | None) -> Span:
    if origins:
        return origins.get_span(location)
    if isinstance(location, Span):
        return location
    return get_config_span(session, "monitoring") if location.file == "lhp.yaml" else Span(location.file)


def resolve_origin(
    session: CompilationSession, location: Span | NodeReference, origins: OriginMap | None = None
) -> Origin:
    origins = find_origin_map(session, location, origins)
    return _create_origin(session, location, _get_value_span(session, location, origins), origins)


def _create_origin(
    session: CompilationSession, location: Span | NodeReference, value_span: Span, origins: OriginMap | None
) -> Origin:
    span = narrow_span(session, value_span)
    if origins is None:
        return Origin(span)
    frames = [] if span.search_text else _find_token_definitions(session, value_span, origins)
    file = value_span.file
    visited_files: set[str] = set()
    while file not in visited_files and file in origins.frames_by_file:
        visited_files.add(file)
        frames.append(origins.frames_by_file[file])
        file = origins.get_span(frames[-1].location).file
    if instance_frame := origins.find_instance_frame(location):
        frames.append(instance_frame)
    frames += origins.frames
    return Origin(span, tuple([_locate_frame(session, frame, origins) for frame in frames]))


def _locate_frame(session: CompilationSession, frame: Note, origins: OriginMap) -> Note:
    return Note(frame.label, narrow_span(session, origins.get_span(frame.location)), frame.kind, frame.token_name)


def narrow_span(session: CompilationSession, span: Span) -> Span:
    """Return the span of the `search_text` of `span`. The result keeps `search_text` only if the source contains it."""
    search_text = span.search_text
    if search_text:
        lines = read_source_lines(session, span.file)[span.line - 1 : span.end_line or span.line]
        if lines:
            lines[0] = " " * (span.column - 1) + lines[0][span.column - 1 :]
        matches = [
            (number, offset)
            for number, line in enumerate(lines, span.line)
            if search_text in line
            for offset in _find_offsets(search_text, line)
        ]
        if matches:
            number, offset = matches[min(span.occurrence_index, len(matches) - 1)]
            return Span(span.file, number, offset + 1, number, offset + len(search_text) + 1, search_text=search_text)
        if re.fullmatch(r"([\w`-]+\.)+\w+", search_text):
            # The catalog and schema of a table name are often tokens, so search for the last part.
            return replace(narrow_span(session, span.narrow_to(search_text.rpartition(".")[2])), search_text="")
    return Span(span.file, span.line, span.column, span.end_line, span.end_column)


def _find_offsets(text: str, line: str) -> Iterator[int]:
    """Yield the offset of each occurrence of `text` in `line`. An identifier matches only a whole word."""
    offset = line.find(text)
    while offset >= 0:
        end_offset = offset + len(text)
        neighbors = line[max(offset - 1, 0) : offset] + line[end_offset : end_offset + 1]
        if not text.isidentifier() or not _WORD_CHARACTER.search(neighbors):
            yield offset
        offset = line.find(text, end_offset)


@memoize_query
def read_source_lines(session: CompilationSession, file: str) -> list[str]:
    return session.sources.read_lines(file)


def resolve_diagnostic_locations(
    session: CompilationSession, diagnostics: Iterable[Diagnostic], origins: OriginMap | None = None
) -> list[Diagnostic]:
    """Locate `diagnostics`, and omit suppressed warnings. `origins` belongs to the flowgroup that reported them."""
    return resolve_locations_with(session, diagnostics, partial(find_origin_map, session, current=origins))


def resolve_locations_with(
    session: CompilationSession, diagnostics: Iterable[Diagnostic], find_origins: OriginLookup
) -> list[Diagnostic]:
    """Like `resolve_diagnostic_locations`, with `find_origins` in place of `find_origin_map`."""
    located_notes: dict[Note, list[Note]] = {}
    results = [
        diagnostic if diagnostic.is_located else _locate_diagnostic(session, diagnostic, find_origins, located_notes)
        for diagnostic in dict.fromkeys(diagnostics)
    ]
    return [diagnostic for diagnostic in results if diagnostic]


def _locate_diagnostic(
    session: CompilationSession,
    diagnostic: Diagnostic,
    find_origins: OriginLookup,
    located_notes: dict[Note, list[Note]],
) -> Diagnostic | None:
    """Return `diagnostic` with resolved locations, or `None` if a comment suppresses it.

    `located_notes` memoizes `_locate_note`, because the diagnostics for one dataset have the same notes.
    """
    origins = find_origins(diagnostic.location)
    value_span = _get_value_span(session, diagnostic.location, origins)
    origin = _create_origin(session, diagnostic.location, value_span, origins)
    if diagnostic.severity == "warning" and _is_suppressed(session, diagnostic.code, origin.span, value_span):
        return None
    if diagnostic.code in SUPPRESSIBLE_ERRORS:
        if origins and _is_suppressed_at_definition(session, diagnostic.code, value_span, origins):
            return None
        is_allowed = diagnostic.code == _CREDENTIAL_CODE and session.options.allow_credentials
        severity = "warning" if is_allowed else "error"
        diagnostic = replace(diagnostic, severity=severity, deduplication_key=str(origin.span))
    notes = list(origin.frames)
    for note in diagnostic.notes:
        if note not in located_notes:
            located_notes[note] = _locate_note(session, note, find_origins)
        notes += located_notes[note]
    # Diagnostics for one line of a template or blueprint are merged, even if the parameters change the message.
    default_key = f"{origin.span} {diagnostic.message}"
    if origins and diagnostic.code != _MISSING_FILE_CODE and _interpolates_parameters(value_span, origins):
        default_key = f"{origin.span} "
    return replace(
        diagnostic,
        message=diagnostic.message.removesuffix(".") + ".",
        location=origin.span,
        notes=tuple(dict.fromkeys(note for note in notes if note.location != origin.span)),
        suggestion=diagnostic.suggestion if origin.span.search_text else "",
        flowgroups=(origins.qualified_name,) if origins and origins.qualified_name else (),
        deduplication_key=diagnostic.deduplication_key or default_key,
        is_located=True,
    )


def _locate_note(session: CompilationSession, note: Note, find_origins: OriginLookup) -> list[Note]:
    """Return `note` with its span, and then its outermost expansion frame if it has one."""
    origins = find_origins(note.location) if isinstance(note.location, NodeReference) else None
    origin = _create_origin(session, note.location, _get_value_span(session, note.location, origins), origins)
    return [replace(note, location=origin.span), *origin.frames[-1:]]


def _interpolates_parameters(span: Span, origins: OriginMap) -> bool:
    """Return whether `span` is reused source text that combines a parameter with other text."""
    if span.file == origins.file and not origins.is_parameterized:
        return False
    return _combines_parameter_with_text(span.source_text)


@lru_cache(maxsize=1024)
def _combines_parameter_with_text(text: str) -> bool:
    return bool("{{" in text or find_tokens(text, "VARIABLE", "PARAMETER")) and not is_single_token(text)


def _find_token_definitions(session: CompilationSession, span: Span, origins: OriginMap) -> list[Note]:
    """Return a note at the definition of each token in `span`, unless its value is long."""
    text = span.source_text
    if len(text) > _MAX_ANNOTATED_VALUE_LENGTH or ("{" not in text and "<" not in text):
        return []
    notes: list[Note] = []
    for token in dict.fromkeys(tokenize_text(text)):
        scope = _find_token_scope(session, token.token_type, origins)
        if isinstance(scope, YamlMap) and token.name in scope:
            definition_span = get_value_span(scope, token.name)
            if definition_span.source_text:
                notes.append(Note(f"`{token.name}` is set here", definition_span, "definition", token.name))
    return notes


def _find_token_scope(session: CompilationSession, token_type: str, origins: OriginMap) -> object:
    """Return the node that defines the tokens of `token_type`, if there is one."""
    if token_type in TOKEN_SCOPE_KEYS:
        return origins.tree.get(TOKEN_SCOPE_KEYS[token_type])
    if token_type not in ("TOKEN", "LEGACY"):
        return None
    environment = session.queries.run_isolated(load_environment, session).value
    return environment.tokens.values if environment else None


def _is_suppressed_at_definition(session: CompilationSession, code: str, span: Span, origins: OriginMap) -> bool:
    definition_spans = [origins.get_span(note.location) for note in _find_token_definitions(session, span, origins)]
    return any(_is_suppressed(session, code, definition, definition) for definition in definition_spans)


def _is_suppressed(session: CompilationSession, code: str, span: Span, value_span: Span) -> bool:
    """Return whether a comment on, or directly above, the first line of `span` or `value_span` suppresses `code`."""
    lines = read_source_lines(session, span.file)
    for number in {span.line, value_span.line}:
        previous_lines = lines[max(number - 2, 0) : number - 1]
        comment_lines = [line for line in previous_lines if line.lstrip().startswith(("#", "--"))]
        for line in comment_lines + lines[number - 1 : number]:
            comment = SUPPRESSION_COMMENT.search(line) if "lhpc:" in line else None
            if comment and code.removeprefix("LHP-") in comment[1]:
                return True
    return False

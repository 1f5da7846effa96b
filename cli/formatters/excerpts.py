"""Renders a diagnostic as text: its message, a source excerpt with a caret, its notes and its help."""

import functools
import textwrap
import unicodedata
from collections.abc import Callable

import click

from ...ir.diagnostics import Diagnostic
from ...ir.origin import Note, Span
from ..workspace import create_diagnostic_redactor

SEVERITY_COLORS = {"error": "red", "warning": "yellow"}


def render_diagnostic(diagnostic: Diagnostic, read_lines: Callable[[str], list[str]], width: int) -> str:
    """Render `diagnostic` with credentials redacted. `read_lines` reads a source file."""
    redactor = create_diagnostic_redactor([diagnostic])
    renderer = DiagnosticRenderer(lambda file: redactor.redact_lines(read_lines(file)), width)
    return renderer.render_text(redactor.redact_diagnostic(diagnostic))


class DiagnosticRenderer:
    """Diagnostics often share a file or a note, so each file is read once and each excerpt is rendered once."""

    def __init__(self, read_lines: Callable[[str], list[str]], width: int) -> None:
        """`read_lines` must return redacted lines."""
        self._read_lines = functools.cache(read_lines)
        self._width = width
        self._note_excerpts: dict[tuple[Note, int], str] = {}

    def render_text(self, diagnostic: Diagnostic) -> str:
        """`diagnostic` must already be redacted."""
        color = SEVERITY_COLORS[diagnostic.severity]
        span = diagnostic.span
        gutter_width = len(str(max([span.line, *[_get_note_span(note).line for note in diagnostic.notes]])))
        parts = [_render_title(f"{diagnostic.severity}[{diagnostic.code}]", diagnostic.message, color, self._width)]
        if span.file:
            parts.append(_render_excerpt(span, self._read_lines, gutter_width, self._width, "-->", "^", color, ""))
        for note in diagnostic.notes:
            parts.append(self._render_note(note, gutter_width))
        for line in _list_footer_lines(diagnostic):
            parts.append(_wrap_text(f"{' ' * gutter_width} = {line}", self._width, gutter_width + 9))
        return "\n".join(parts) + "\n"

    def _render_note(self, note: Note, gutter_width: int) -> str:
        excerpt = self._note_excerpts.get((note, gutter_width))
        if excerpt is None:
            span = _get_note_span(note)
            excerpt = _render_excerpt(span, self._read_lines, gutter_width, self._width, ":::", "-", "blue", note.label)
            self._note_excerpts[note, gutter_width] = excerpt
        return excerpt


def _get_note_span(note: Note) -> Span:
    assert isinstance(note.location, Span), "`note` must belong to a located diagnostic"
    return note.location


@functools.lru_cache(maxsize=256)
def _render_title(title: str, message: str, color: str, width: int) -> str:
    message = _wrap_text(f"{title}: {message}", width, 2).removeprefix(title)
    return click.style(title, fg=color, bold=True) + click.style(message, bold=True)


def _list_footer_lines(diagnostic: Diagnostic) -> list[str]:
    footer_lines: list[str] = []
    if diagnostic.count > 1:
        footer_lines.append(f"note: The first of {diagnostic.count:,} places.")
    if len(diagnostic.flowgroups) > 1:
        footer_lines.append(f"note: This reaches {len(diagnostic.flowgroups):,} flowgroups.")
    if diagnostic.environments:
        footer_lines.append(f"note: Only in {', '.join(diagnostic.environments)}.")
    if diagnostic.help:
        footer_lines.append(f"help: {diagnostic.help}")
    return footer_lines


def _render_excerpt(
    span: Span,
    read_lines: Callable[[str], list[str]],
    gutter_width: int,
    width: int,
    arrow: str,
    marker: str,
    color: str,
    label: str,
) -> str:
    gutter = " " * gutter_width
    is_file_span = (span.line, span.column, span.end_line) == (1, 1, 0)
    heading = f"{gutter}{_style_gutter(arrow)} {escape_control_characters(span.file if is_file_span else str(span))}"
    source = read_lines(span.file)[span.line - 1 : span.line]
    if is_file_span or not source or not source[0].strip():
        return heading + (f": {label}" if label else "")
    start = span.column - 1
    available_width = max(width - gutter_width - 3, 20)
    line = source[0][: start + 2000].rstrip()
    if span.end_line == span.line:
        end = span.end_column - 1
    elif span.end_line:
        end = len(line)
    else:
        end = start + 1
    before = escape_control_characters(line[:start])
    highlighted = escape_control_characters(line[start:end])
    after = escape_control_characters(line[end:])
    if len(before) + len(highlighted) > available_width and len(before) > available_width // 3:
        before = "..." + before[-max(available_width // 3, available_width - len(highlighted) - 12) :]
    display_line = before + highlighted + after
    if len(display_line) > available_width:
        display_line = display_line[: available_width - 3] + "..."
    underline = " " * _measure_display_width(before) + marker * max(
        1, min(_measure_display_width(highlighted), available_width - _measure_display_width(before))
    )
    if label:
        underline += f" {label}" if len(underline) + len(label) < available_width else f"\n{gutter} | {label}"
    bar = _style_gutter("|")
    source_row = f"{span.line:>{gutter_width}} {bar} {display_line}"
    return f"{heading}\n{source_row}\n{gutter} {bar} {_style_underline(underline, color)}"


@functools.lru_cache(maxsize=256)
def _style_underline(underline: str, color: str) -> str:
    return click.style(underline, fg=color, bold=True)


@functools.cache
def _style_gutter(symbol: str) -> str:
    return click.style(symbol, fg="blue")


def escape_control_characters(text: str) -> str:
    """Escape the control characters in `text`, so that a terminal does not interpret them."""
    if text.isprintable():
        return text
    return "".join(
        character if character.isprintable() else repr(character)[1:-1] for character in text.replace("\t", "    ")
    )


def _measure_display_width(text: str) -> int:
    if text.isascii():
        return len(text)
    width = 0
    for character in text:
        if not unicodedata.combining(character):
            width += 2 if unicodedata.east_asian_width(character) in "WF" else 1
    return width


def _wrap_text(text: str, width: int, indent: int) -> str:
    text = escape_control_characters(text if len(text) < 2000 else f"{text[:1500]} ... {text[-300:]}")
    if len(text) <= width:
        return text.rstrip()
    return textwrap.fill(text, width, subsequent_indent=" " * indent, break_long_words=False, break_on_hyphens=False)

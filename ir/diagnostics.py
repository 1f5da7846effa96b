"""Errors and warnings about a project. Each code has a page in `compiler/diagnostics/codes/`."""

from collections.abc import Iterable
from typing import Literal

from msgspec.structs import replace

from .origin import NodeReference, Note, Span
from .support.fuzzy_match import find_closest_match
from .values import Node

Severity = Literal["error", "warning"]
_MAX_LISTED_CHOICES = 12


class Diagnostic(Node, frozen=True):
    code: str
    """The code with its prefix, such as `LHP-VAL-043`."""
    severity: Severity
    message: str
    location: Span | NodeReference
    """A `Span` in every diagnostic that the compiler returns, as are the locations of the notes."""
    help: str = ""
    notes: tuple[Note, ...] = ()
    suggestion: str = ""
    """Replacement text for the span, if that replacement is the complete fix."""
    flowgroups: tuple[tuple[str, str], ...] = ()
    """The affected (pipeline, flowgroup) pairs."""
    environments: tuple[str, ...] = ()
    """The affected environments, if they are a subset of those that were checked."""
    count: int = 1
    """The number of distinct locations that were merged into this diagnostic."""
    deduplication_key: str = ""
    """Diagnostics with the same code and key are merged. The default key is the location and the message."""
    is_located: bool = False
    """Whether the location, expansion frames and suppression comments have been resolved."""
    is_proven: bool = False
    """Whether a warning is certain to be a run-time failure. `check` reports it as an error unless it is suppressed."""

    @property
    def span(self) -> Span:
        assert isinstance(self.location, Span), "`location` must be resolved before `span` is read"
        return self.location


class Failure(Exception):
    """Aborts the running task. An empty `diagnostics` means that the error has already been reported."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics


def error(code: str, message: str, at: Span | NodeReference, help: str, *notes: Note) -> Diagnostic:
    """Create an error at the location `at`. `code` has no `LHP-` prefix, and `help` states the remedy."""
    return Diagnostic(f"LHP-{code}", "error", message, at, help, notes)


def warning(code: str, message: str, at: Span | NodeReference, help: str, *notes: Note) -> Diagnostic:
    """Create a warning. The parameters are those of `error`."""
    return Diagnostic(f"LHP-{code}", "warning", message, at, help, notes)


def create_unknown_name_diagnostic(
    code: str,
    message: str,
    location: Span | NodeReference,
    name: str,
    known_names: Iterable[str],
    help: str = "",
    severity: Severity = "error",
) -> Diagnostic:
    """Create a diagnostic that suggests the closest match to `name`, or else gives `help` or lists `known_names`."""
    choices = sorted(known_names)
    if not location.search_text:
        location = location.narrow_to(name)
    closest_match = find_closest_match(name, choices, limit=max(2, len(name) // 3))
    if closest_match:
        suggestion = location.search_text.replace(name, closest_match, 1)
        help = f"Did you mean `{closest_match}`?"
        return Diagnostic(f"LHP-{code}", severity, message, location, help, suggestion=suggestion)
    return Diagnostic(f"LHP-{code}", severity, message, location, help or _describe_choices(choices))


def _describe_choices(choices: list[str]) -> str:
    if not choices:
        return "None is defined."
    ending = ", ..." if len(choices) > _MAX_LISTED_CHOICES else "."
    return f"Use one of {format_names(choices[:_MAX_LISTED_CHOICES])}{ending}"


def format_names(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def promote_proven_warnings(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Return `diagnostics` with each warning about a certain run-time failure as an error."""
    return [replace(item, severity="error") if item.is_proven else item for item in diagnostics]


def has_errors(diagnostics: Iterable[Diagnostic]) -> bool:
    return any(diagnostic.severity == "error" for diagnostic in diagnostics)

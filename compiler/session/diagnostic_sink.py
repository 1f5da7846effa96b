"""Collects the diagnostics of the running task."""

from types import TracebackType

from ...ir.diagnostics import Diagnostic, Failure


class DiagnosticSink:
    def __init__(self) -> None:
        self.reported: list[Diagnostic] = []
        """The diagnostics of the innermost task. `QueryEngine` gives each task its own list."""
        self._error_collector = _ErrorCollector(self)

    def report(self, *diagnostics: Diagnostic) -> None:
        self.reported.extend(diagnostics)

    def take_reported(self) -> list[Diagnostic]:
        """Remove and return the diagnostics of the running task."""
        diagnostics = self.reported.copy()
        self.reported.clear()
        return diagnostics

    def collect_errors(self) -> "_ErrorCollector":
        """Report a `Failure` raised in the block and continue, so that one run shows all independent errors."""
        return self._error_collector


class _ErrorCollector:
    """A class, because entering a generator-based context manager takes five times as long."""

    def __init__(self, sink: DiagnosticSink) -> None:
        self._sink = sink

    def __enter__(self) -> None:
        pass

    def __exit__(self, _type: object, exception: BaseException | None, _traceback: TracebackType | None) -> bool:
        if not isinstance(exception, Failure):
            return False
        self._sink.report(*exception.diagnostics)
        return True

"""Runs tasks and memoized queries, and records the inputs that each of them depends on."""

from collections.abc import Callable, Hashable
from typing import Any, Generic, ParamSpec, TypeVar, cast

from ...ir.diagnostics import Diagnostic, Failure
from .diagnostic_sink import DiagnosticSink
from .sources import SourceDatabase

P = ParamSpec("P")
T = TypeVar("T")
U = TypeVar("U")
C = TypeVar("C")


class TaskResult(Generic[T]):
    """The return value of one task, with the inputs that it read and the diagnostics that it reported."""

    __slots__ = ("diagnostics", "failed", "input_digests", "value")

    def __init__(self, value: T | None = None) -> None:
        self.input_digests: dict[str, bytes] = {}
        self.diagnostics: list[Diagnostic] = []
        self.failed = False
        """Whether the task raised `Failure`. If so, `value` is `None`, or the result of its last completed step."""
        self.value: T | None = value

    def copy(self) -> "TaskResult[T]":
        """Return a result that further steps can extend without changing this one."""
        result = TaskResult(self.value)
        result.input_digests = self.input_digests.copy()
        result.diagnostics = self.diagnostics.copy()
        result.failed = self.failed
        return result

    def get_value(self) -> T:
        """Return the task's return value, or raise `Failure` if the task failed."""
        if self.failed:
            raise Failure
        return cast(T, self.value)


class QueryEngine:
    def __init__(self, sources: SourceDatabase, diagnostics: DiagnosticSink) -> None:
        self._sources = sources
        self._diagnostics = diagnostics
        self._memoized_results: dict[Hashable, TaskResult[Any]] = {}

    def run_isolated(self, task: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> TaskResult[T]:
        """Run `task` with its own diagnostics, and catch its `Failure`. The caller depends on the task's inputs."""
        result = self._run_in_new_scope(task, *arguments, **keywords)
        self._sources.input_digests.update(result.input_digests)
        return result

    def _run_in_new_scope(self, task: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> TaskResult[T]:
        """Run `task` with its own input digests and diagnostics."""
        result: TaskResult[T] = TaskResult()
        outer_digests = self._sources.input_digests
        outer_diagnostics = self._diagnostics.reported
        self._sources.input_digests = result.input_digests
        self._diagnostics.reported = result.diagnostics
        try:
            result.value = task(*arguments, **keywords)
        except Failure as failure:
            result.diagnostics.extend(failure.diagnostics)
            result.failed = True
        finally:
            self._sources.input_digests = outer_digests
            self._diagnostics.reported = outer_diagnostics
        return result

    def run_step(self, step: Callable[[C, T], U], context: C, tasks: list[TaskResult[T]]) -> list[TaskResult[U]]:
        """Replace the value of each of `tasks` that has not failed with `step(context, value)`, and return `tasks`.

        The inputs and diagnostics of `step` are added to its task only. Running one step for many tasks before the
        next keeps its code in the processor's caches.
        """
        sources = self._sources
        diagnostics = self._diagnostics
        outer_digests = sources.input_digests
        outer_diagnostics = diagnostics.reported
        updated_tasks = cast("list[TaskResult[Any]]", tasks)
        try:
            for task in updated_tasks:
                if task.failed:
                    continue
                sources.input_digests = task.input_digests
                diagnostics.reported = task.diagnostics
                value: Any = task.value
                try:
                    task.value = step(context, value)
                except Failure as failure:
                    task.diagnostics.extend(failure.diagnostics)
                    task.failed = True
        finally:
            sources.input_digests = outer_digests
            diagnostics.reported = outer_diagnostics
        return updated_tasks

    def run_memoized(self, key: Hashable, task: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> T:
        """Run `task` once for each `key`. Every caller gets its inputs, its diagnostics and its `Failure`."""
        result = self._memoized_results.get(key)
        if result is None:
            result = self._run_in_new_scope(task, *arguments, **keywords)
            self._memoized_results[key] = result
        return self.merge_result(result)

    def merge_result(self, result: TaskResult[T]) -> T:
        """Add the inputs and diagnostics of `result` to the running task, and return its value or raise `Failure`."""
        self._sources.input_digests.update(result.input_digests)
        if result.diagnostics:
            self._diagnostics.reported.extend(result.diagnostics)
        if result.failed:
            raise Failure
        return result.value  # pyright: ignore[reportReturnType]

"""What the operations share."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ...backends.spark.emulator.errors import LocalRunError
from ...ir.diagnostics import Failure
from ..planning.error_location import create_diagnostic
from ..planning.project import LocalProject
from ..planning.selection import Selection
from ..requests import BaseRequest
from ..results import EventHandler

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

    from ...backends.spark.emulator.catalog import PathMapping
    from ..engine.computation import Computation
    from ..engine.plan_cache import PlanCache


@dataclass
class ExecutionContext:
    spark: "SparkSession"
    temporary_directory: Path
    report_event: EventHandler
    cache: "PlanCache | None" = None
    """Present if the Spark server outlives the command."""

    @property
    def modules_directory(self) -> Path:
        return self.temporary_directory / "modules"

    def create_computation(self, selection: Selection) -> "Computation":
        from ..engine.computation import Computation

        return Computation(
            self.spark,
            selection.build_plan(),
            self.modules_directory,
            self.temporary_directory,
            excluded_flows=selection.excluded_flows,
            terminal_tables=selection.find_terminal_tables(),
        )


class Operation(ABC):
    def list_python_sources(self) -> list[str]:
        """Return the text of the project's Python modules that `compute_result` may run."""
        return []

    def get_result_without_spark(self) -> object | None:
        """Return the result if there is nothing to execute, so that Spark need not start."""
        return None

    @abstractmethod
    def compute_result(self, context: ExecutionContext) -> object: ...


class ProjectOperation(Operation):
    """An operation that compiles the project."""

    project: LocalProject

    def list_python_sources(self) -> list[str]:
        return self.project.list_python_sources()

    @contextmanager
    def locate_errors(self) -> Generator[None]:
        """Convert errors to a `Failure` whose diagnostics have files and lines."""
        try:
            yield
        except LocalRunError as run_error:
            raise self.project.create_failure([create_diagnostic(run_error, self.project)]) from None
        except Failure as failure:
            raise self.project.create_failure(failure.diagnostics) from None


def create_path_mapping(request: BaseRequest) -> "PathMapping":
    from ...backends.spark.emulator.catalog import PathMapping

    remote_root = request.remote.project_root.rstrip("/") if request.remote else ""
    return PathMapping(request.options.root, remote_root)

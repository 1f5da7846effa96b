"""The input of back ends: an entire project, resolved for one environment."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from msgspec import field

from .action import Action
from .documents.config import Config
from .flowgroup import AnyAction, Flowgroup
from .graph import Graph
from .transforms import QualityTransform
from .values import Node

ActionT = TypeVar("ActionT", bound=Action)

CODE_DIRECTORY = "generated"
MONITORING_DIRECTORY = "monitoring"
USER_PACKAGE = "custom_python_functions"
PROVIDER_PACKAGE = "test_reporting_providers"
RUNTIME_PACKAGE = "_lhpc_runtime"


class BuildTarget(Node, frozen=True, kw_only=True):
    """The build parameters. A flowgroup's output depends only on the flowgroup and on these."""

    env: str
    output_directory: str
    """The directory for pipeline code, relative to the project root, such as `generated/dev`."""
    config: Config
    include_tests: bool = False
    bundle: bool = False
    sandbox: bool = False


class EventHook(Node, frozen=True):
    """A user function that receives each event of a pipeline's event log."""

    file: str
    function: str
    failure_limit: int | None
    """The number of consecutive failures allowed before Databricks disables the hook."""
    index: int
    """The index of the entry in `event_hooks` of `lhp.yaml`."""


class Pipeline(Node, frozen=True, kw_only=True):
    name: str
    flowgroups: tuple[Flowgroup, ...]
    modules: dict[str, str] = field(default_factory=dict[str, str])
    """Copies of users' Python, by path inside the pipeline's directory."""
    module_sources: dict[str, str] = field(default_factory=dict[str, str])
    """The file that each copy was made from."""
    settings: dict[str, Any] = field(default_factory=dict[str, Any])
    """From the pipeline config: merged, with tokens resolved and the event log filled in."""
    event_hooks: tuple[EventHook, ...] = ()

    @property
    def resource_key(self) -> str:
        """The pipeline's identity in a bundle. A new key deletes the deployed pipeline and its tables."""
        return self.settings.get("resource_key") or f"{self.name}_pipeline"

    @property
    def is_wheel(self) -> bool:
        return self.settings.get("packaging") == "wheel"

    @property
    def has_quarantine(self) -> bool:
        return any(action.quarantine for _, action in self.find_actions(QualityTransform))

    def actions(self) -> Iterator[tuple[Flowgroup, AnyAction]]:
        return ((flowgroup, action) for flowgroup in self.flowgroups for action in flowgroup.actions)

    def find_actions(self, kind: type[ActionT]) -> list[tuple[Flowgroup, ActionT]]:
        """Return the actions whose class is exactly `kind`. This is several times faster than filtering `actions`."""
        return [
            (flowgroup, action) for flowgroup in self.flowgroups for action in flowgroup.actions if type(action) is kind
        ]


class TestReportingProvider(Node, frozen=True):
    """The function that receives test results."""

    module: str
    function: str
    config: dict[str, Any]


class MonitoringJob(Node, frozen=True, kw_only=True):
    """The job that collects the pipelines' event logs."""

    pipeline: str
    event_logs: dict[str, str]
    """The event log table of each pipeline."""
    table: str
    checkpoint_path: str
    concurrency: int
    job_settings: dict[str, Any]
    directory: str = MONITORING_DIRECTORY + "/${bundle.target}"
    """The directory of the job's notebook, as the job's resource refers to it."""


class Deployment(Node, frozen=True, kw_only=True):
    """Where in the user's bundle a build may be deployed."""

    file: str = "databricks.yml"
    targets: tuple[str, ...] = ()
    """The bundle targets that accept the build. Empty if the bundle declares none, and so has one implicit target."""
    targets_key: str = "targets"
    """`environments` in a bundle that uses that older key."""
    is_incomplete: bool = False
    """Whether a partial build leaves other pipelines without a resource file that is known to suit the environment."""

    def scope_to_targets(self, settings: dict[str, Any]) -> dict[str, Any]:
        """Return bundle configuration that applies `settings` to `targets` alone."""
        if not self.targets:
            return settings
        return {self.targets_key: dict.fromkeys(self.targets, settings)}


def _reject_graph_access() -> Graph:
    raise RuntimeError("`Program.graph` is not available until the program passes have finished.")


class Program(Node, frozen=True, kw_only=True):
    target: BuildTarget
    pipelines: dict[str, Pipeline]
    """Sorted by name."""
    incomplete: frozenset[str | None] = frozenset()
    """The pipelines that lack a flowgroup because of a reported error; `None` if the pipeline is unknown."""
    deployment: Deployment = field(default_factory=Deployment)
    external_tables: dict[str, str] = field(default_factory=dict[str, str])
    """The DDL of each external table that `lhp.yaml` declares, by its key in the graph; empty if it has no columns."""
    reporting_provider: TestReportingProvider | None = None
    monitoring_job: MonitoringJob | None = None
    artifact_volume: str = ""
    """The volume that a bundle uploads wheels to."""

    graph: Callable[[], Graph] = field(default=_reject_graph_access)
    """Returns the dependency graph. The first call parses all SQL and Python, so it is slow."""

    @property
    def deployed_output(self) -> str:
        """`target.output_directory`, as bundle resources refer to it."""
        env = self.target.env
        if self.target.output_directory == f"{CODE_DIRECTORY}/{env}" and self.deployment.targets == (env,):
            return CODE_DIRECTORY + "/${bundle.target}"
        return self.target.output_directory

    def flowgroups(self) -> Iterator[Flowgroup]:
        return (flowgroup for pipeline in self.pipelines.values() for flowgroup in pipeline.flowgroups)

    def actions(self) -> Iterator[tuple[Flowgroup, AnyAction]]:
        return (pair for pipeline in self.pipelines.values() for pair in pipeline.actions())

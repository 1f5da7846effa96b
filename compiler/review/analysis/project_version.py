"""One of the two versions of a project that a review compares."""

import functools
import re
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

from msgspec.structs import replace

from ....ir.diagnostics import Diagnostic
from ....ir.graph import ActionNode, Dataset, Graph, Read, find_reachable_nodes, make_table_key
from ....ir.loads import CloudFilesLoad, DeltaLoad, FileLoad, Load, PythonLoad
from ....ir.origin import KeyPath
from ....ir.program import USER_PACKAGE
from ....ir.queries import get_action_sql
from ....ir.sinks import SinkWrite
from ....ir.transforms import PythonTransform, QualityTransform, SchemaTransform, SqlTransform, TempTable
from ....ir.writes import TableWrite
from ...driver.compilation import Compilation
from ...graph.columns import infer_columns
from ...graph.order import sort_datasets
from ...graph.reads import get_python_entry_point
from ..model.normalization import normalize_python
from ..model.settings import FlatSettings, NameOrder, flatten_settings
from .pipeline_summaries import link_pipelines
from .query_cache import QueryCache
from .query_results import QuerySummary

WritersByTarget = dict[str, list[ActionNode]]
_TARGET_IDENTITY_KEYS = ("catalog", "schema", "table", "sink_name", "create_table", "columns")
_MAX_SEPARATE_INFERENCES = 16
"""Each inference indexes the whole graph, so after this many, all anticipated schemas are inferred at once."""


class ProjectVersion:
    def __init__(self, compilation: Compilation, query_cache: QueryCache, scope: Collection[str] | None = None) -> None:
        """`scope` has the names of the pipelines to analyze. The default is all."""
        self.compilation = compilation
        self.program = compilation.program
        self.pipelines = {
            name: pipeline for name, pipeline in self.program.pipelines.items() if scope is None or name in scope
        }
        """The pipelines in the scope. `graph` has only their actions."""
        self.query_cache = query_cache
        self.sql_reader = query_cache.sql_reader
        self.get_settings = functools.cache(self._build_settings)
        self.get_module_code = functools.cache(self._collect_module_code)
        self.summarize_query = functools.cache(self._summarize_query)
        self._streaming_steps: dict[ActionNode, bool] = {}
        self._inferred_keys: set[str] = set()
        self._inference_count = 0
        self._anticipated_keys: list[str] = []
        self.analysis_errors: list[Diagnostic] = []
        """The proven errors in the datasets whose schemas have been inferred."""

    @functools.cached_property
    def graph(self) -> Graph:
        return link_pipelines(self.program, self.pipelines, self.sql_reader)

    @functools.cached_property
    def sorted_datasets(self) -> list[Dataset]:
        return sort_datasets(self.graph)

    @functools.cached_property
    def _sort_indexes(self) -> dict[str, int]:
        return {dataset.key: index for index, dataset in enumerate(self.sorted_datasets)}

    def anticipate_schemas(self, keys: Iterable[str]) -> None:
        """Record that the schemas of the datasets `keys`, and of those downstream, may be requested one at a time."""
        self._anticipated_keys = [key for key in keys if key in self.graph.datasets]

    def infer_schemas(self, keys: Iterable[str]) -> None:
        """Set the schemas of the datasets `keys` and of their inputs. The rest of the project is not analyzed."""

        def get_pending_inputs(key: str) -> list[str]:
            return [input_key for input_key in self.graph.get_inputs(key) if input_key not in self._inferred_keys]

        pending_keys = {key for key in keys if key not in self._inferred_keys}
        if not pending_keys:
            return
        self._inference_count += 1
        if self._inference_count == _MAX_SEPARATE_INFERENCES:
            anticipated_keys = {*self._anticipated_keys, *self.graph.find_downstream(*self._anticipated_keys)}
            pending_keys |= anticipated_keys - self._inferred_keys
        pending_keys.update(find_reachable_nodes(pending_keys, get_pending_inputs))
        self._inferred_keys |= pending_keys
        datasets = [self.graph.datasets[key] for key in sorted(pending_keys, key=self._sort_indexes.__getitem__)]
        diagnostics = infer_columns(self.graph, datasets, self.program, self.sql_reader)
        self.analysis_errors += [diagnostic for diagnostic in diagnostics if diagnostic.is_proven]

    def list_table_names(self, keys: Iterable[str]) -> list[str]:
        """Return the names of the tables and sinks among the datasets `keys`."""
        datasets = [self.graph.datasets[key] for key in keys]
        return [dataset.name for dataset in datasets if dataset.kind not in ("view", "test")]

    def get_configuration(self, pipeline: str, key: str) -> str:
        """Return the lower-case value of `key` in the `configuration` of `pipeline`, or an empty string."""
        settings = flatten_settings(self.program.pipelines[pipeline].settings)
        return str(settings.get(("configuration", key), "")).lower()

    def is_widening_enabled(self, step: ActionNode) -> bool:
        value = get_table_property(step, "delta.enableTypeWidening")
        return (value or self.get_configuration(step.flowgroup.pipeline, "pipelines.enableTypeWidening")) == "true"

    @functools.cached_property
    def views(self) -> dict[str, list[ActionNode]]:
        """The views and data tests of each pipeline."""
        views: dict[str, list[ActionNode]] = {name: [] for name in self.pipelines}
        for step in self.graph.action_nodes:
            if step.action.view and not isinstance(step.action, TempTable):
                views[step.flowgroup.pipeline].append(step)
        return views

    @functools.cached_property
    def targets(self) -> dict[str, WritersByTarget]:
        """For each pipeline, the writers of each table, temporary table and sink. The defining writer is first."""
        targets: dict[str, WritersByTarget] = {name: {} for name in self.pipelines}
        for step in self.graph.action_nodes:
            pipeline_targets = targets[step.flowgroup.pipeline]
            if isinstance(step.action, TableWrite):
                writers = pipeline_targets.setdefault(make_table_key(get_output_name(step)), [])
                writers.insert(0 if step.action.creates_table else len(writers), step)
            elif isinstance(step.action, SinkWrite | TempTable):
                pipeline_targets.setdefault(f"{get_output_kind(step)}:{get_output_name(step)}", []).append(step)
        return targets

    @functools.cached_property
    def target_owners(self) -> dict[str, str]:
        """The pipeline of each key of `targets`."""
        return {key: pipeline for pipeline, targets in self.targets.items() for key in targets}

    def get_view(self, read: Read) -> ActionNode | None:
        """Return the step that defines the dataset of `read`, if that dataset is a view."""
        dataset = self.graph.datasets[read.dataset]
        return dataset.writers[0] if dataset.kind == "view" else None

    def find_upstream_views(self, reads: list[Read]) -> list[ActionNode]:
        """Return the views whose rows reach `reads` without being stored in between, nearest first."""

        def get_views(view_reads: list[Read]) -> list[ActionNode]:
            return [view for read in view_reads if (view := self.get_view(read))]

        direct_views = get_views(reads)
        indirect_views = find_reachable_nodes(direct_views, lambda view: get_views(get_data_reads(view)))
        return list(dict.fromkeys(direct_views + indirect_views))

    def _summarize_query(self, step: ActionNode) -> QuerySummary:
        view_names = dict.fromkeys(read.name for read in get_data_reads(step) if self.get_view(read))
        return self.query_cache.summarize_query(get_action_sql(step.action), view_names)

    def may_stream(self, step: ActionNode) -> bool:
        """Return whether the rows of the view or temporary table `step` may be a stream."""
        if step not in self._streaming_steps:
            self._streaming_steps[step] = self._may_start_stream(step) or any(
                map(self._may_start_stream, self.find_upstream_views(get_data_reads(step)))
            )
        return self._streaming_steps[step]

    def _may_start_stream(self, step: ActionNode) -> bool:
        action = step.action
        if isinstance(action, PythonLoad | PythonTransform):
            mentions_stream = any("stream" in module.lower() for module in self.get_code(step))
            if mentions_stream or not action.sources:
                return True
        sql = get_action_sql(action)
        if sql:
            query = self.sql_reader.read(sql)
            return (
                query.is_streaming
                or query.syntax_error is not None
                or any(read.is_streaming for read in get_data_reads(step))
            )
        return action.is_streaming and not any(map(self.get_view, get_data_reads(step)))

    def get_code(self, step: ActionNode) -> tuple[str, ...]:
        """Return the normalized Python modules that `step` runs."""
        call = get_python_entry_point(step.action)
        if not call:
            return ()
        return self.get_module_code(step.flowgroup.pipeline, PurePosixPath(call[0]).name)

    def _collect_module_code(self, pipeline: str, file_name: str) -> tuple[str, ...]:
        modules = self.program.pipelines[pipeline].modules
        entry_path = f"{USER_PACKAGE}/{file_name}"
        if entry_path not in modules:
            return ()

        def find_imported_modules(path: str) -> list[str]:
            imports = re.findall(r"(?m)^\s*(?:from|import) .*", normalize_python(modules[path]))
            words = set(re.findall(r"\w+", " ".join(imports)))
            return [other for other in modules if other.split("/")[1].removesuffix(".py") in words]

        paths = [entry_path, *find_reachable_nodes([entry_path], find_imported_modules)]
        return tuple(normalize_python(modules[path]) for path in paths)

    def get_retained_metadata(self, step: ActionNode) -> tuple[str, ...]:
        """Return the project's metadata columns if `step` is a strict schema transform, which retains them."""
        if isinstance(step.action, SchemaTransform) and step.action.enforcement == "strict":
            return tuple(self.program.target.config.operational_metadata.columns)
        return ()

    def get_settings_except_sql(self, step: ActionNode) -> FlatSettings:
        """Like `get_settings`, for a caller that ignores `sql`, which is slow to normalize."""
        if isinstance(step.action, SqlTransform):
            return self._adapt_settings(step, flatten_settings(replace(step.action, sql="")))
        return self.get_settings(step)

    def _build_settings(self, step: ActionNode) -> FlatSettings:
        return self._adapt_settings(step, flatten_settings(step.action))

    def _adapt_settings(self, step: ActionNode, settings: FlatSettings) -> FlatSettings:
        """Add the derived settings of `step`, and remove the names that identify it, which are used for pairing."""
        action = step.action
        omitted_paths: list[KeyPath] = [("name",), ("target",), ("readMode",)]
        if isinstance(action, TableWrite | SinkWrite):
            omitted_paths += filter(_is_write_identity, settings)
        elif isinstance(action, CloudFilesLoad | DeltaLoad | FileLoad):
            omitted_paths += [("source", "catalog"), ("source", "schema")]
        elif isinstance(action, QualityTransform):
            omitted_paths.append(("expectations",))
        for path in omitted_paths:
            settings.pop(path, None)
        if isinstance(action, DeltaLoad):
            settings["source", "table"] = action.source.name
        elif isinstance(action, CloudFilesLoad | FileLoad) and action.source.format.lower() == "csv":
            settings.pop(("source", "columns", "order"), None)
            names = tuple(column.name for column in action.source.columns)
            settings["source", "column_positions"] = NameOrder(names, is_positional=True)
        elif not isinstance(action, Load | TableWrite | SinkWrite) and action.sources:
            settings["source",] = action.sources
        if not action.is_streaming and not get_action_sql(action):
            settings["readMode",] = "batch"
        if self.get_retained_metadata(step):
            settings["schema_mapping", "retained_metadata"] = self.get_retained_metadata(step)
        code = self.get_code(step)
        if code:
            settings["code",] = "\n".join(code)
        return settings


def _is_write_identity(path: KeyPath) -> bool:
    if path[0] == "write_target":
        return path[1] in _TARGET_IDENTITY_KEYS
    return path[0] in ("source", "flow_name")


def get_data_reads(step: ActionNode) -> list[Read]:
    """Return the reads that supply rows, as opposed to those that only order the actions."""
    return [read for read in step.reads if read.via != "order"]


def get_table_property(step: ActionNode, key: str) -> str:
    """Return the lower-case value of the property `key` of the table that `step` writes, or an empty string."""
    if not isinstance(step.action, TableWrite):
        return ""
    return str(step.action.write_target.table_properties.get(key, "")).lower()


def is_reset_allowed(step: ActionNode) -> bool:
    return get_table_property(step, "pipelines.reset.allowed") != "false"


def get_output_name(step: ActionNode) -> str:
    """Return the name of the table, sink or view that `step` writes."""
    if isinstance(step.action, TableWrite):
        return step.action.write_target.name
    if isinstance(step.action, SinkWrite):
        return step.action.write_target.sink_name
    return step.action.view or ""


def get_output_kind(step: ActionNode) -> str:
    if isinstance(step.action, TableWrite | TempTable):
        return "table"
    if isinstance(step.action, SinkWrite):
        return "sink"
    return "test" if step.action.kind.startswith("test") else "view"

"""The program pass that applies a sandbox."""

import ast
from collections.abc import Iterator

from msgspec.structs import replace

from ...backends.lakeflow.runtime.sandbox_names import SandboxNames
from ...ir.codes import Code
from ...ir.diagnostics import Diagnostic, error, warning
from ...ir.flowgroup import AnyAction, Flowgroup
from ...ir.graph import make_table_key
from ...ir.loads import DeltaLoad
from ...ir.origin import NodeReference, Note, Span
from ...ir.program import Pipeline, Program
from ...ir.sinks import CustomSinkWrite, ForeachBatchSinkWrite, ForeachSinkWrite
from ...ir.user_code import parse_handler
from ..graph.names import TableIndex
from ..session.session import CompilationSession
from .actions import find_written_tables, map_strings, rename_action
from .profile import SandboxScope, load_scope
from .python import rename_python

_UNRENAMED_SQL_DIAGNOSTICS = {
    Code.SANDBOX_WRITE_NOT_REDIRECTED: (
        error,
        "The sandbox cannot redirect a `spark.sql` statement that could modify a shared object.",
    ),
    Code.SANDBOX_READS_SHARED_TABLE: (
        warning,
        "The `spark.sql` query reads a shared table instead of its sandbox copy.",
    ),
    Code.DYNAMIC_SQL_IN_SANDBOX: (
        warning,
        "The `spark.sql` argument is computed at run time, so it reads shared tables and fails if it would modify one.",
    ),
}
_UNRENAMED_SQL_HELP = "Pass `spark.sql` a literal or an f-string that names each table."
_EXTERNAL_WRITE_HELP = (
    "Leave the pipeline out of your profile. If this environment's destination is not shared, "
    "add `# lhpc: ignore VAL-102`."
)


class _WriteTrackingNames(SandboxNames):
    """Records the tables that user code writes, in addition to `tables`."""

    def __init__(self, scope: SandboxScope, tables: set[str]) -> None:
        index = TableIndex(tables)
        partial_names = [name for name in index.by_ending if index.find_key(name)]
        super().__init__(scope.prefix, scope.suffix, [*tables, *partial_names])
        self.written_tables: set[str] = set()

    def rename_write(self, name: str) -> str:
        if "." in name and "/" not in name and self.normalize_name(name) not in self.tables:
            self.written_tables.add(self.normalize_name(name))
        return super().rename_write(name)


def apply_sandbox(session: CompilationSession, program: Program) -> Program:
    """Return `program` with only the profile's pipelines, whose tables are renamed."""
    scope = load_scope(session, program)
    selected = [pipeline for name, pipeline in program.pipelines.items() if name in scope.pipelines]
    tables = {table: location for pipeline in selected for table, location in _find_pipeline_outputs(pipeline)}
    for pipeline in program.pipelines.values():
        if pipeline.name not in scope.pipelines:
            session.diagnostics.report(*_check_excluded_writers(pipeline, tables))

    # The first pass discovers the tables that only user code writes, so that the second can rename their reads.
    discovery = _PipelineRenamer(_WriteTrackingNames(scope, set(tables)))
    for pipeline in selected:
        discovery.rename_user_code(pipeline)
    renamer = _PipelineRenamer(_WriteTrackingNames(scope, set(tables) | discovery.names.written_tables))
    pipelines = {pipeline.name: renamer.rename_pipeline(pipeline) for pipeline in selected}
    session.diagnostics.report(*_check_name_collisions(program, scope, renamer.names), *renamer.diagnostics)
    return replace(program, pipelines=pipelines)


def _check_excluded_writers(pipeline: Pipeline, tables: dict[str, NodeReference]) -> Iterator[Diagnostic]:
    """Yield a warning for each of `tables` that `pipeline`, which is outside the sandbox, also writes."""
    for table, location in _find_pipeline_outputs(pipeline):
        if table in tables and "quarantine" not in location.path:
            message = f"Pipeline `{pipeline.name}` also writes `{table}`, so the sandbox's copy lacks its rows."
            help = "Add that pipeline to your profile, if you need them."
            yield warning(Code.PARTIAL_SANDBOX_WRITERS, message, tables[table], help, Note("the other write", location))


def _check_name_collisions(program: Program, scope: SandboxScope, names: SandboxNames) -> Iterator[Diagnostic]:
    """Yield an error for each shared table in `program` that has the name of a sandbox table."""
    original_names = {names.get_sandbox_name(table).lower(): table for table in names.tables}
    for pipeline in program.pipelines.values():
        for name, location in _find_shared_tables(pipeline):
            if name in original_names:
                message = f"The sandbox name of `{original_names[name]}` collides with the shared table `{name}`."
                help = "Choose another `sandbox.namespace`."
                yield error(
                    Code.INVALID_SANDBOX_PROFILE, message, scope.namespace_span, help, Note("used here", location)
                )


def _find_pipeline_outputs(pipeline: Pipeline) -> Iterator[tuple[str, NodeReference]]:
    for flowgroup, action in pipeline.actions():
        for name, key_path in find_written_tables(action):
            yield make_table_key(name), flowgroup.at(action, *key_path)


def _find_shared_tables(pipeline: Pipeline) -> Iterator[tuple[str, NodeReference]]:
    yield from _find_pipeline_outputs(pipeline)
    for flowgroup, action in pipeline.actions():
        if isinstance(action, DeltaLoad):
            yield make_table_key(action.source.name), flowgroup.at(action, "source", "table")


class _PipelineRenamer:
    def __init__(self, names: _WriteTrackingNames) -> None:
        self.names = names
        self.diagnostics: list[Diagnostic] = []
        self.renamed_modules: dict[str, str] = {}

    def rename_pipeline(self, pipeline: Pipeline) -> Pipeline:
        pipeline = self.rename_user_code(pipeline)
        settings = pipeline.settings
        event_log = settings.get("event_log", {})
        if event_log.get("name"):
            sandbox_name = self.names.prefix + event_log["name"] + self.names.suffix
            settings = settings | {"event_log": event_log | {"name": sandbox_name}}
        for flowgroup, action in pipeline.actions():
            if isinstance(action, CustomSinkWrite | ForeachSinkWrite):
                message = f"The sandbox cannot redirect the custom sink `{action.write_target.sink_name}`."
                location = flowgroup.at(action, "write_target", "sink_name")
                self.diagnostics.append(
                    warning(Code.SANDBOX_SINK_NOT_REDIRECTED, message, location, _EXTERNAL_WRITE_HELP)
                )
        flowgroups = tuple(
            replace(flowgroup, actions=tuple(rename_action(action, self.names) for action in flowgroup.actions))
            for flowgroup in pipeline.flowgroups
        )
        return replace(pipeline, flowgroups=flowgroups, settings=settings)

    def rename_user_code(self, pipeline: Pipeline) -> Pipeline:
        flowgroups = tuple(
            replace(flowgroup, actions=tuple(self.rename_handler(flowgroup, action) for action in flowgroup.actions))
            for flowgroup in pipeline.flowgroups
        )
        for path, source in pipeline.modules.items():
            if source not in self.renamed_modules:
                self.renamed_modules[source] = self.rename_source(source, pipeline.module_sources.get(path, path))
        modules = {path: self.renamed_modules[source] for path, source in pipeline.modules.items()}
        return replace(pipeline, flowgroups=flowgroups, modules=modules)

    def rename_handler(self, flowgroup: Flowgroup, action: AnyAction) -> AnyAction:
        if not isinstance(action, ForeachBatchSinkWrite):
            return action
        origin = flowgroup.at(action, "write_target", "batch_handler")
        sink = action.write_target
        handler = map_strings(sink.batch_handler, lambda body: self.rename_source(parse_handler(body)[0], origin))
        return replace(action, write_target=replace(sink, batch_handler=handler))

    def rename_source(self, source: str, origin: str | NodeReference) -> str:
        """Rename the tables in the Python `source`, which comes from the file or YAML value `origin`."""
        renamed_source, unrenamed = rename_python(source, self.names)
        for code, node in unrenamed:
            source_text = (ast.get_source_segment(source, node) or "").split("\n")[0]
            # A copied module has one header line more than its project file.
            location = Span(origin, node.lineno - 1, node.col_offset + 1) if isinstance(origin, str) else origin
            location = location.narrow_to(source_text)
            if code == Code.SANDBOX_SINK_NOT_REDIRECTED:
                message = f"The sandbox cannot redirect writes through `{source_text}`."
                self.diagnostics.append(warning(code, message, location, _EXTERNAL_WRITE_HELP))
            else:
                create_diagnostic, message = _UNRENAMED_SQL_DIAGNOSTICS[code]
                self.diagnostics.append(create_diagnostic(code, message, location, _UNRENAMED_SQL_HELP))
        return renamed_source

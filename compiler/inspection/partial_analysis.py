"""Compiles and type-checks a few files of a project, in a time that does not depend on the others.

The schemas of the datasets that other files write come from a snapshot. One that may be out of date is replaced by an
unknown schema, so the result can lack diagnostics of a whole-project check, but contains no false ones.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import Raw
from msgspec.structs import replace

from ...ir.codes import Code
from ...ir.diagnostics import Diagnostic, promote_proven_warnings
from ...ir.graph import Dataset, Graph, make_table_key
from ...ir.program import Program
from ..analysis.sql import SqlReader
from ..driver.compilation import create_session, pause_garbage_collection
from ..driver.linking import assemble_program
from ..driver.results import CompilationUnit
from ..driver.units import compile_files, compile_flowgroups
from ..graph import list_syntax_errors
from ..graph.build import link_actions
from ..graph.check_queries import check_queries
from ..graph.check_streams import check_streams
from ..graph.columns import infer_columns
from ..graph.order import compute_dataset_order
from ..session.serialization import encode_value
from ..session.session import CompilationSession
from ..session.sources import YAML_SUFFIXES, SourceDatabase
from .snapshot import ProjectSnapshot, SchemaProvider, get_unqualified_name
from .workspace import locate_diagnostics

SAMPLE_FLOWGROUP_COUNT = 10
"""The number of flowgroups that represent the users of a shared file, such as a template."""
_PIPELINE_WIDE_CODES = (f"LHP-{Code.UNWATERMARKED_AGGREGATION}", f"LHP-{Code.UNSUPPORTED_FUNCTION}")
"""The actions of another file can refute these: an upstream view's watermark, or the catalog of a write."""


class PartialAnalysis(NamedTuple):
    program: Program
    graph: Graph
    unit_diagnostics: list[Diagnostic]
    analysis_diagnostics: list[Diagnostic]
    has_stale_inputs: bool
    """Whether the schema of an input is unknown only because the snapshot is out of date."""


def list_dependent_files(snapshot: ProjectSnapshot, file: str) -> list[str]:
    """Return `file` if it is under `pipelines/`, or else the first files whose flowgroups are compiled from it."""
    if file in snapshot.file_inputs or (file.startswith("pipelines/") and file.lower().endswith(YAML_SUFFIXES)):
        return [file]
    dependent_files: list[str] = []
    flowgroup_count = 0
    for dependent_file, digests in snapshot.file_inputs.items():
        if file in digests and flowgroup_count < SAMPLE_FLOWGROUP_COUNT:
            dependent_files.append(dependent_file)
            flowgroup_count += snapshot.flowgroup_counts.get(dependent_file, 1)
    return dependent_files


def analyze_files(
    workspace_session: CompilationSession,
    snapshot: ProjectSnapshot,
    files: Iterable[str],
    current_sources: SourceDatabase | None = None,
) -> PartialAnalysis | None:
    """Analyze the flowgroups in `files`. Return None if `lhp.yaml` cannot be loaded.

    `snapshot` is validated against `current_sources`, by default those of `workspace_session`.
    """
    sources = workspace_session.sources
    session = create_session(workspace_session.options, sources=sources)
    existing_files = [file for file in sorted(set(files)) if sources.read_optional_bytes(file) is not None]
    with pause_garbage_collection():
        return session.queries.run_isolated(
            _analyze_files, session, snapshot, existing_files, current_sources or sources
        ).value


def _analyze_files(
    session: CompilationSession, snapshot: ProjectSnapshot, files: Sequence[str], current_sources: SourceDatabase
) -> PartialAnalysis:
    session.report_config_diagnostics()
    session.diagnostics.take_reported()
    units, complete_files = _compile_units(session, files)
    unit_diagnostics = session.diagnostics.take_reported()
    program = _assemble_partial_program(session, units)
    reader = SqlReader()
    other_datasets = _list_other_datasets(snapshot, link_actions(program, reader, False), complete_files)
    graph = link_actions(program, reader, False, other_datasets)
    graph.datasets = {key: dataset for key, dataset in graph.datasets.items() if dataset.writers or dataset.readers}
    provider = SchemaProvider(snapshot, current_sources, graph.action_nodes)
    for key, dataset in graph.datasets.items():
        previous = snapshot.datasets.get(key)
        if dataset.writers and dataset.kind != "view":
            # Without a snapshot, any file can contain another flow into the table.
            has_other_files = previous is not None and not complete_files.issuperset(previous.writer_files)
            dataset.has_omitted_writers = has_other_files or not snapshot.file_inputs
        elif not dataset.writers and dataset.kind != "external":
            dataset.schema = provider.get_schema(key)
    return PartialAnalysis(
        program,
        graph,
        locate_diagnostics(session, unit_diagnostics),
        _check_graph(session, graph, program, reader),
        provider.has_stale_schemas,
    )


def _compile_units(session: CompilationSession, files: Sequence[str]) -> tuple[list[CompilationUnit], set[str]]:
    """Return the units of `files`, and the files that are compiled completely. A large one is sampled."""
    units: list[CompilationUnit] = []
    complete_files: set[str] = set()
    for file, result in zip(files, compile_files(session, files), strict=True):
        file_unit = session.queries.merge_result(result)
        units.append(file_unit)
        if file_unit.flowgroup_keys:
            sample_results = compile_flowgroups(session, file_unit.flowgroup_keys[:SAMPLE_FLOWGROUP_COUNT])
            units += map(session.queries.merge_result, sample_results)
        else:
            complete_files.add(file)
    return units, complete_files


def _assemble_partial_program(session: CompilationSession, units: Sequence[CompilationUnit]) -> Program:
    """Run the program passes, and discard their diagnostics, which concern whole pipelines."""
    # Unless the program is marked as incomplete, the passes search all files for the pipelines that it lacks.
    omitted_unit = CompilationUnit(flowgroups=Raw(encode_value([])), incomplete=[None])
    program = session.queries.run_isolated(assemble_program, session, [*units, omitted_unit]).get_value()
    return replace(program, incomplete=frozenset(name for unit in units for name in unit.incomplete))


def _list_other_datasets(snapshot: ProjectSnapshot, graph: Graph, complete_files: set[str]) -> list[Dataset]:
    """Return the datasets that a read in `graph` can match and that a file outside `complete_files` writes."""
    names = {get_unqualified_name(make_table_key(read.name)) for node in graph.action_nodes for read in node.reads}
    datasets: list[Dataset] = []
    for name in sorted(names):
        for key in snapshot.keys_by_name.get(name, ()):
            dataset = snapshot.datasets[key]
            if not complete_files.issuperset(dataset.writer_files):
                datasets.append(Dataset(key, dataset.name, dataset.kind))
    return datasets


def _check_graph(session: CompilationSession, graph: Graph, program: Program, reader: SqlReader) -> list[Diagnostic]:
    sorted_datasets = compute_dataset_order(graph).datasets
    diagnostics = [
        *list_syntax_errors(graph),
        *check_queries(graph, reader),
        *check_streams(graph, sorted_datasets, program),
        *infer_columns(graph, sorted_datasets, program, reader, trace_lineage=False),
    ]
    # The monitoring flowgroup, whose file is `lhp.yaml`, is generated from all pipelines.
    local_diagnostics = [
        diagnostic
        for diagnostic in diagnostics
        if diagnostic.code not in _PIPELINE_WIDE_CODES and diagnostic.location.file != "lhp.yaml"
    ]
    return promote_proven_warnings(locate_diagnostics(session, local_diagnostics))

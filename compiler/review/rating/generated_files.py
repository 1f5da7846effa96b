"""Reports the generated files that differ although no other finding accounts for them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from ....backends.output_layout import get_pipeline_name
from ....ir.writes import PublishedViewWrite
from ..analysis.project_version import ProjectVersion
from ..model import risks
from ..model.changes import Finding, Summary
from ..model.differences import list_changed_paths
from ..model.normalization import normalize_file

Files = Mapping[str, bytes]


def find_unexplained_files(
    old: ProjectVersion, new: ProjectVersion, old_files: Files, new_files: Files, findings: list[Finding]
) -> Iterator[Finding]:
    """Yield a `safe` finding for a file that differs only in layout, and an `unknown` one for any other."""
    changed_paths = list_changed_paths(old_files, new_files)
    if not changed_paths:
        return
    output_prefix = f"{new.program.target.output_directory}/"
    module_paths: set[str] = set()
    explained_paths: set[str] = set()
    reported_datasets = {finding.dataset for finding in findings}
    for step in (*old.graph.action_nodes, *new.graph.action_nodes):
        pipeline = step.flowgroup.pipeline
        suffix = ".sql" if isinstance(step.action, PublishedViewWrite) else ".py"
        path = f"{output_prefix}{pipeline}/{step.flowgroup.name}{suffix}"
        module_paths.add(path)
        if step.writes in reported_datasets or _is_repackaged(old, new, pipeline):
            explained_paths.add(path)
    paths_by_pipeline: dict[str, list[str]] = defaultdict(list)
    for path in changed_paths:
        paths_by_pipeline[get_pipeline_name(path, new.program.target.output_directory) or ""].append(path)
    reported_pipelines = {finding.pipeline for finding in findings}
    for pipeline, paths in paths_by_pipeline.items():
        # Hooks, copied modules, wheels and resources are derived from whole pipelines or from project settings.
        is_reported = pipeline in reported_pipelines or "" in reported_pipelines or (findings and not pipeline)
        if is_reported or _is_repackaged(old, new, pipeline):
            explained_paths.update(path for path in paths if path not in module_paths)
        unexplained_paths = [path for path in paths if path not in explained_paths]
        if unexplained_paths:
            yield from _rate_files(pipeline, unexplained_paths, paths, old_files, new_files)


def _is_repackaged(old: ProjectVersion, new: ProjectVersion, name: str) -> bool:
    """Return whether pipeline `name` is added, removed, renamed or converted to or from a wheel."""
    old_pipeline = old.program.pipelines.get(name)
    new_pipeline = new.program.pipelines.get(name)
    if old_pipeline and new_pipeline:
        return old_pipeline.is_wheel != new_pipeline.is_wheel
    return bool(old_pipeline or new_pipeline)


def _rate_files(
    pipeline: str, paths: list[str], changed_paths: list[str], old_files: Files, new_files: Files
) -> Iterator[Finding]:
    """Rate `paths`. A statement may have moved to or from any of the pipeline's `changed_paths`."""
    old_statements = {path: normalize_file(path, old_files.get(path, b"")) for path in changed_paths}
    new_statements = {path: normalize_file(path, new_files.get(path, b"")) for path in changed_paths}
    changed_statements = set[str]().union(*old_statements.values()) ^ set[str]().union(*new_statements.values())
    for path in paths:
        if changed_statements.isdisjoint(old_statements[path] | new_statements[path]):
            yield Finding(risks.LAYOUT_ONLY, "file", path, Summary("Changes only comments or layout in"), pipeline)
        else:
            evidence = tuple(sorted(old_statements[path] ^ new_statements[path]))
            yield Finding(risks.UNPROVEN, "file", path, Summary("Changes"), pipeline, evidence=evidence)

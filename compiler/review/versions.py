"""Reviews the working tree against a git revision, or one environment against another."""

import functools

from ...backends.output_layout import get_pipeline_name
from ...ir.diagnostics import has_errors
from ..credentials.redaction import Redactor, create_redactor
from ..driver.compilation import Compilation, pause_garbage_collection
from .analysis.pipeline_summaries import load_baseline_summaries
from .analysis.project_version import ProjectVersion
from .analysis.query_cache import QueryCache
from .analysis.scope import find_review_scope
from .baseline.compilation import Baseline
from .migration.runbook import build_runbook
from .model.changes import Change, Finding, Redact, Review
from .model.differences import list_changed_paths
from .rating.baseline_errors import rate_baseline_errors
from .rating.bundle import compare_bundles, find_bundle_credentials
from .rating.generated_files import find_unexplained_files
from .rating.programs import compare_programs
from .report.acceptance import apply_entries, compute_change_id, load_new_entries
from .report.edits import EditIndex
from .report.grouping import group_findings
from .report.redaction import generate_redacted_diffs, redact_change, redact_step


@pause_garbage_collection()
def review_baseline(baseline: Baseline, new: Compilation) -> Review:
    """Rate the differences between `baseline` and the working tree `new`."""
    old = baseline.compilation
    env = new.session.target.env
    accepted_entries = load_new_entries(old.session, new.session)
    old_files = _get_comparable_files(old, new)
    changed_paths = list_changed_paths(old_files, new.files)
    cache = new.session.open_cache("review")
    query_cache = QueryCache(cache)
    output_directory = new.session.target.output_directory
    changed_names = [get_pipeline_name(path, output_directory) or "" for path in changed_paths]
    load_old_summaries = functools.partial(load_baseline_summaries, old, new.session, query_cache.sql_reader, cache)
    scope = find_review_scope(old.program, new.program, changed_names, query_cache.sql_reader, load_old_summaries)
    redact = _create_review_redactor(old, new, scope.credential_pipelines)
    old_version = ProjectVersion(old, query_cache, scope.pipelines)
    new_version = ProjectVersion(new, query_cache, scope.pipelines)
    findings = compare_programs(old_version, new_version, redact)
    if baseline.is_deployed:
        findings += compare_bundles(old, new, redact)
        findings += list(find_unexplained_files(old_version, new_version, old_files, new.files, findings))
    findings = rate_baseline_errors(baseline, new, findings)
    if new.is_partial:
        selected_pipelines = {"", *new.pipelines, *(old.program.pipelines.keys() - new.program.pipelines.keys())}
        findings = [finding for finding in findings if finding.pipeline in selected_pipelines]
    entries = group_findings(findings, EditIndex(old, new).locate_line)
    for change, group in entries:
        _add_readers(change, group, old_version if group[0].removed else new_version)
        if baseline.is_deployed and change.risk != "safe":
            change.id = compute_change_id(env, group, redact)
    changes = [redact_change(change, redact) for change, _ in entries]
    notes = apply_entries(accepted_entries, changes, env, redact)
    cache.save()
    return Review(
        baseline.name,
        changes,
        lambda: generate_redacted_diffs(old_files, new.files, redact),
        len(changed_paths),
        baseline.is_deployed,
        notes=tuple(notes),
        build_runbook=lambda: [
            redact_step(step, redact) for step in build_runbook(old_version, new_version, baseline.name, entries)
        ],
        pins=tuple(dict.fromkeys(finding.pin for finding in findings if finding.pin)),
    )


def _create_review_redactor(old: Compilation, new: Compilation, pipeline_names: set[str]) -> Redact:
    redact_project = create_redactor(new, old, pipeline_names=pipeline_names)
    redact_bundle = Redactor(find_bundle_credentials(old, new))
    return lambda text: redact_bundle(redact_project(text))


def _add_readers(change: Change, group: list[Finding], version: ProjectVersion) -> None:
    """Set `downstream` and `readers` of `change`. No reader depends on an added column."""
    column_readers = [finding.readers for finding in group if finding.readers]
    dataset_keys = [finding.dataset for finding in group if finding.dataset]
    if column_readers:
        change.downstream = list(dict.fromkeys(name for readers in column_readers for name in readers.tables))
        change.readers = list(dict.fromkeys(name for readers in column_readers for name in readers.steps))
    elif dataset_keys:
        change.downstream = version.list_table_names(version.graph.find_downstream(*dataset_keys))


def _get_comparable_files(old: Compilation, new: Compilation) -> dict[str, bytes]:
    """Return the generated files of `old` that `new` covers, under the output directory of `new`."""
    if has_errors(old.diagnostics):
        return new.files  # `old` generated nothing, and its errors are reported as changes
    old_prefix = f"{old.session.target.output_directory}/"
    new_prefix = f"{new.session.target.output_directory}/"
    files = {path.replace(old_prefix, new_prefix, 1): content for path, content in old.files.items()}
    return {path: content for path, content in files.items() if new.owns_path(path)}

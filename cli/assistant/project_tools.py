"""The MCP tools that read a project. A tool's docstring is its description for the assistant."""

import json
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from ...backends.reports.dag.lineage import render_lineage
from ...compiler import Compilation, Options, check, compile_project
from ...compiler import review as reviews
from ...compiler.credentials.redaction import create_redactor
from ...compiler.graph.names import find_subject
from ...compiler.inspection.datasets import build_typed_graph, create_dataset_record, select_datasets
from ...compiler.inspection.stages import create_unknown_flowgroup_failure, list_resolved_entries, matches_selector
from ...compiler.inspection.workspace import choose_default_environment
from ...compiler.review.baseline.cache_trust import is_cache_trusted
from ...compiler.review.baseline.git import find_repository
from ...compiler.review.versions import review_baseline
from ...ir.diagnostics import Failure
from ...ir.flowgroup import Flowgroup
from .definitions import create_definitions_record
from .records import Record, create_diagnostic_records

MAX_DIAGNOSTICS = 50
MAX_LISTED_ITEMS = 200
"""An assistant's context cannot hold all datasets or flowgroups of a large project."""


class ProjectTools:
    def __init__(self, root: Path) -> None:
        self._root = root

    def create_options(self, env: str | None) -> Options:
        """Return options that do not write the cache, and that read no file outside the project's repository."""
        env = env or choose_default_environment(self._root)
        repository = find_repository(self._root)
        use_cache = is_cache_trusted(self._root, repository)
        return Options(root=self._root, env=env, cache=use_cache, save_cache=False, allowed_root_directory=repository)

    def check_project(self, env: str | None = None, strict: bool = False) -> Record:
        """Check the project's YAML, SQL and types for `env`, by default for every environment.

        With `strict`, a warning also fails the check. Errors are listed first. `unchecked_dataset_count` counts the
        datasets with unknown columns or types, in which a mistake can go unreported; it is not an error.
        """
        options = replace(self.create_options(env), include_tests=True, strict=strict)
        result = check(options, [env] if env else None)
        diagnostics = sorted(result.diagnostics, key=lambda diagnostic: diagnostic.severity != "error")
        unchecked_counts = [compilation.coverage.unchecked_count for compilation in result.compilations]
        return {
            "ok": result.ok,
            "diagnostics": create_diagnostic_records(self._root, diagnostics[:MAX_DIAGNOSTICS]),
            "diagnostic_count": len(diagnostics),
            "unchecked_dataset_count": max(unchecked_counts),
        }

    def list_definitions(self, env: str | None = None) -> Record:
        """List the environments, the tokens of `env`, the presets, and the parameters of blueprints and templates.

        The other tools return resolved values. In a source file, write `${token}` instead of a token's value.
        """
        options = replace(self.create_options(env), backend=None, bundle=False)
        return create_definitions_record(compile_project(options))

    def describe_datasets(self, dataset: str | None = None, env: str | None = None, contains: str = "") -> Record:
        """Return the columns and types of `dataset`, or of each table and view whose name has the text `contains`.

        Name a table with enough of its last parts to be unique, and a view as NAME or PIPELINE/NAME. A null type is
        unknown, and an `open` dataset can have more columns.
        """
        graph = build_typed_graph(self._compile_to_ir(env))
        matches = [match for match in select_datasets(graph, dataset) if contains.lower() in match.name.lower()]
        return _truncate_records("datasets", list(map(create_dataset_record, matches)))

    def trace_lineage(
        self, subject: str, direction: Literal["upstream", "downstream", "both"] = "both", env: str | None = None
    ) -> Record:
        """Return the sources and consumers of `subject`, which is TABLE or TABLE.COLUMN."""
        graph = build_typed_graph(self._compile_to_ir(env))
        directions = ["upstream", "downstream"] if direction == "both" else [direction]
        return json.loads(render_lineage(graph, find_subject(graph, subject), directions, "json"))

    def explain_flowgroup(self, flowgroup: str | None = None, env: str | None = None, contains: str = "") -> Record:
        """Return each resolved value of `flowgroup` (NAME or PIPELINE.NAME) with the file and line that sets it.

        Without `flowgroup`, list the file, blueprint and template of each whose PIPELINE.NAME has the text `contains`.
        """
        compilation = self._compile_to_ir(env)
        all_flowgroups = list(compilation.program.flowgroups())
        if not flowgroup:
            listed = [item for item in all_flowgroups if contains.lower() in f"{item.pipeline}.{item.name}".lower()]
            return _truncate_records("flowgroups", list(map(_summarize_flowgroup, listed)))
        matches = [match for match in all_flowgroups if matches_selector(flowgroup, match.pipeline, match.name)]
        if not matches:
            raise create_unknown_flowgroup_failure(flowgroup, {candidate.name for candidate in all_flowgroups})
        records = [_summarize_flowgroup(match) | {"values": _list_values(compilation, match)} for match in matches]
        return {"flowgroups": records}

    def review_changes(self, against: str = "HEAD", env: str | None = None) -> Record:
        """Rate the effect of the working tree's changes since the git revision `against` on deployed data.

        The risks, lowest first, are safe, refresh, unknown, duplicates, exposes and destroys.
        """
        compilation = _compile_or_raise(replace(self.create_options(env), format=False))
        with reviews.compile_revision(compilation, against) as baseline:
            review = review_baseline(baseline, compilation)
        return {"against": review.baseline, "changes": review.changes, "notes": review.notes}

    def _compile_to_ir(self, env: str | None) -> Compilation:
        return _compile_or_raise(replace(self.create_options(env), backend=None, bundle=False))


def _compile_or_raise(options: Options) -> Compilation:
    compilation = compile_project(options)
    if not compilation.ok:
        errors = [diagnostic for diagnostic in compilation.diagnostics if diagnostic.severity == "error"]
        raise Failure(*errors[:MAX_DIAGNOSTICS])
    return compilation


def _truncate_records(key: str, records: list[Record]) -> Record:
    if len(records) <= MAX_LISTED_ITEMS:
        return {key: records}
    help = f"These are {MAX_LISTED_ITEMS} of {len(records)} {key}. Select fewer with `contains`."
    return {key: records[:MAX_LISTED_ITEMS], "help": help}


def _summarize_flowgroup(flowgroup: Flowgroup) -> Record:
    record: Record = {"pipeline": flowgroup.pipeline, "flowgroup": flowgroup.name, "file": flowgroup.file}
    if flowgroup.blueprint:
        record["blueprint"] = flowgroup.blueprint
    if flowgroup.template:
        record["template"] = flowgroup.template
    return record


def _list_values(compilation: Compilation, flowgroup: Flowgroup) -> list[Record]:
    if flowgroup.file == "lhp.yaml":  # the monitoring flowgroup has no YAML of its own
        return []
    redactor = create_redactor(compilation)
    return [
        {
            "path": ".".join(map(str, entry.path)),
            "value": redactor.redact_value(str(entry.path[-1]), entry.value),
            "source": f"{entry.origin.span.file}:{entry.origin.span.line}",
        }
        for entry in list_resolved_entries(compilation.session, flowgroup.at())
        if entry.origin
    ]

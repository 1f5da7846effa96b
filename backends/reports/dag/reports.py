"""Renders the reports and diagrams of `lhpc dag`."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from operator import attrgetter
from typing import Any

from ....ir.graph import Graph, Level, compute_topological_levels
from . import diagrams


def build_summary(
    graph: Graph, warnings: list[dict[str, Any]], display_names: Mapping[tuple[str, str], str]
) -> dict[str, Any]:
    """Return the JSON report. `display_names` overrides the names of external tables, by pipeline and table key."""
    edges = graph.compute_edges("pipeline")
    stages = compute_topological_levels(edges)
    stage_indexes = {name: number for number, names in enumerate(stages) for name in names}
    action_counts = Counter(map(attrgetter("flowgroup.pipeline"), graph.action_nodes))
    flowgroups = set(map(attrgetter("flowgroup.pipeline", "flowgroup.name"), graph.action_nodes))
    flowgroup_counts = Counter(pipeline for pipeline, _ in flowgroups)
    external_sources: dict[str, set[str]] = defaultdict(set)
    for key, dataset in graph.datasets.items():
        if dataset.writers:
            continue
        for node in dataset.readers:
            pipeline = node.flowgroup.pipeline
            names = [display_names.get((pipeline, key), read.name) for read in node.reads if read.dataset == key]
            external_sources[pipeline].update(names)
    external = sorted({name for names in external_sources.values() for name in names})
    return {
        "metadata": {
            "total_pipelines": len(edges),
            "total_external_sources": len(external),
            "total_stages": len(stages),
            "has_circular_dependencies": False,
            "total_warnings": len(warnings),
            "total_warning_occurrences": sum(warning["affected_count"] for warning in warnings),
        },
        "pipelines": {
            name: {
                "depends_on": sorted(edges[name]),
                "flowgroup_count": flowgroup_counts[name],
                "action_count": action_counts[name],
                "external_sources": sorted(external_sources[name]),
                "can_run_parallel": len(stages[stage_indexes[name]]) > 1,
                "stage": stage_indexes[name],
            }
            for name in sorted(edges)
        },
        "execution_stages": stages,
        "external_sources": external,
        "circular_dependencies": [],
        "warnings": warnings,
    }


def render_reports(graph: Graph, summary: Mapping[str, Any], formats: Collection[str]) -> dict[str, str]:
    """Return the text of each report in `formats`, by file name."""
    reports: dict[str, str] = {}
    if "json" in formats:
        reports["pipeline_dependencies.json"] = json.dumps(summary, indent=2, ensure_ascii=False) + "\n"
    if "text" in formats:
        reports["pipeline_dependencies.txt"] = _render_text_report(summary)
    if "dot" not in formats and "mermaid" not in formats:
        return reports
    levels: list[tuple[Level, Level]] = [("pipeline", "flowgroup"), ("flowgroup", "action")]
    for level, member in levels:
        sizes = Counter(
            group for group, _ in {(node.get_id(level), node.get_id(member)) for node in graph.action_nodes}
        )
        labels = {name: [name, f"({size} {member}s)"] for name, size in sizes.items()}
        name = f"{level}_dependencies"
        edges = graph.compute_edges(level)
        if "dot" in formats:
            reports[f"{name}.dot"] = diagrams.render_dot(name, edges, labels)
        if "mermaid" in formats:
            reports[f"{name}.mmd"] = diagrams.render_mermaid(edges, labels)
    return reports


def format_execution_order(summary: Mapping[str, Any]) -> list[str]:
    return [f"Stage {number}: {', '.join(names)}" for number, names in enumerate(summary["execution_stages"], 1)]


def _render_text_report(summary: Mapping[str, Any]) -> str:
    details: list[str] = []
    successors: dict[str, list[str]] = defaultdict(list)
    labels: dict[str, list[str]] = {}
    for name, pipeline in summary["pipelines"].items():
        labels[name] = [name, f"({pipeline['flowgroup_count']} flowgroups, {pipeline['action_count']} actions)"]
        details += [" ".join(labels[name]), f"  Depends on: {', '.join(pipeline['depends_on']) or 'nothing'}"]
        if pipeline["external_sources"]:
            details.append(f"  External sources: {', '.join(pipeline['external_sources'])}")
        for predecessor in pipeline["depends_on"]:
            successors[predecessor].append(name)
    sections = {
        "Summary": [
            f"{key.replace('_', ' ').capitalize()}: {summary['metadata']['total_' + key]}"
            for key in _SUMMARY_COUNT_KEYS
        ],
        "Execution order": format_execution_order(summary),
        "Pipelines": details,
        "External sources": summary["external_sources"],
        "Warnings": [
            f"{warning['code']} {warning['file_path']}:{warning['line']}: {warning['message']}"
            for warning in summary["warnings"]
        ],
        "Dependency tree": diagrams.render_tree(
            [name for names in summary["execution_stages"][:1] for name in names], successors, labels
        ),
    }
    return "\n".join("\n".join([title, "-" * len(title), *lines, ""]) for title, lines in sections.items() if lines)


_SUMMARY_COUNT_KEYS = ("pipelines", "stages", "external_sources", "warnings")

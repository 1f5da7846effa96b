"""The two SQL tasks that are cached on disk and run in worker processes. Each maps a string to a struct.

A long query often repeats a CTE, or has CTEs in common with other queries, so its blocks share their results too.
"""

from functools import cache

from msgspec import json
from msgspec.structs import replace

from ..sql_tasks import AnalysisRequest, QuerySummary, analyze_request, summarize_text
from ..types.results import QueryAnalysis, TableReference, TextDependencies
from .block_composition import BlockComposer
from .blocks import Block, merge_dependencies, split_blocks
from .instances import Instance, create_request_instance, create_text_instance
from .representatives import RepresentativeIndex
from .shared_results import SharedAnalysis, SharedSummary
from .text_shapes import TextShape

_MAX_ENTRY_COUNT = 5000
"""Limits the memory of `_BlockResults`."""


class _BlockResults:
    """The shared results of the blocks that this process has seen."""

    def __init__(self) -> None:
        self.summaries = RepresentativeIndex(SharedSummary)
        self.analyses = RepresentativeIndex(SharedAnalysis)
        self.shape_hashes: set[int] = set()

    def summarize_block(self, shape: TextShape) -> QuerySummary:
        instance = create_text_instance(shape)
        (representative,) = self.summaries.assign_representatives([instance], _summarize_instances)
        return representative.instantiate_result(instance)

    def analyze_block(self, request: AnalysisRequest, shape: TextShape) -> QueryAnalysis:
        instance = create_request_instance(request, shape)
        (representative,) = self.analyses.assign_representatives([instance], _analyze_instances)
        return representative.instantiate_result(instance)


_load_block_results = cache(_BlockResults)


def _get_block_results() -> _BlockResults:
    block_results = _load_block_results()
    if max(map(len, (block_results.summaries, block_results.analyses, block_results.shape_hashes))) > _MAX_ENTRY_COUNT:
        _load_block_results.cache_clear()
    return _load_block_results()


def _split_if_repetitive(text: str, task_name: str) -> list[Block]:
    """Return the blocks of `text` if most of it has shapes that the task has seen. New shapes are faster unsplit."""
    blocks = split_blocks(text)
    shape_hashes = _get_block_results().shape_hashes
    repeated_length = 0
    for block in blocks:
        shape_hash = hash((task_name, block.shape.key))
        if shape_hash in shape_hashes:
            repeated_length += len(block.shape.text)
        shape_hashes.add(shape_hash)
    return blocks if 2 * repeated_length > len(text) else []


def _summarize_instances(instances: list[Instance]) -> list[QuerySummary]:
    return [summarize_text(instance.shape.text) for instance in instances]


def _analyze_instances(instances: list[Instance]) -> list[QueryAnalysis]:
    return [analyze_request(instance.request) for instance in instances if instance.request]


def run_summary_task(text: str) -> QuerySummary:
    blocks = _split_if_repetitive(text, "summary")
    summary = summarize_blocks(blocks) if blocks else None
    return summary or summarize_text(text)


def encode_request(request: AnalysisRequest) -> str:
    return json.encode(request, enc_hook=str).decode()


def run_analysis_task(encoded_request: str) -> QueryAnalysis:
    """Analyze the result of `encode_request`."""
    request = json.decode(encoded_request, type=AnalysisRequest)
    blocks = _split_if_repetitive(request.text, "analysis") if request.mode == "query" else []
    analysis = analyze_blocks(request, blocks) if blocks else None
    return analysis or analyze_request(request)


def summarize_blocks(blocks: list[Block]) -> QuerySummary | None:
    """Return the summary of the query that consists of `blocks`, or None if that requires the whole text."""
    block_results = _get_block_results()
    summaries: list[QuerySummary] = []
    tables: list[TableReference] = []
    cte_names: set[str] = set()
    for block in blocks:
        summary = block_results.summarize_block(block.shape)
        if summary.syntax_error or summary.non_query_description:
            return None
        summaries.append(summary)
        for table in summary.tables:
            if table.name.lower() not in cte_names:
                tables.append(replace(table, span=block.shift_span(table.span)))
        cte_names.add(block.name)
    is_streaming = any(table.is_stream for table in tables)
    if not is_streaming and any(summary.is_streaming for summary in summaries):
        return None
    dependencies = merge_dependencies(blocks, [summary.text_dependencies for summary in summaries])
    return QuerySummary(tuple(tables), is_streaming, text_dependencies=dependencies)


def analyze_blocks(request: AnalysisRequest, blocks: list[Block]) -> QueryAnalysis | None:
    """Return the analysis of `request`, whose text consists of `blocks`, or None if that requires the whole text."""
    block_results = _get_block_results()
    composer = BlockComposer(request)
    dependencies: list[TextDependencies] = []
    for block in blocks:
        table_names = [table.name for table in block_results.summarize_block(block.shape).tables]
        analysis = block_results.analyze_block(composer.create_request(block, table_names), block.shape)
        if not composer.add_analysis(block, analysis):
            return None
        dependencies.append(analysis.text_dependencies)
    return replace(composer.result, text_dependencies=merge_dependencies(blocks, dependencies))

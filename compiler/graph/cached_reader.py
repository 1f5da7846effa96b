"""A SQL reader that stores its results in the project's cache, and computes large batches in parallel."""

from collections.abc import Iterable, Sequence

from ..analysis.sharing.tasks import run_analysis_task, run_summary_task
from ..analysis.sql import SqlReader
from ..analysis.sql_tasks import QuerySummary
from ..analysis.types.results import QueryAnalysis
from ..session.cache import DiskCache, decode_value
from ..session.queries import TaskResult
from ..session.session import CompilationSession

# The total key lengths that justify starting worker processes. Most of a request is schemas, which cost little.
_PARALLEL_TEXT_LENGTH = 100_000
_PARALLEL_REQUEST_LENGTH = 500_000


class CachedSqlReader(SqlReader):
    def __init__(self, cache: DiskCache) -> None:
        super().__init__()
        self._cache = cache
        self._text_length = 0

    def compute_summaries(self, texts: list[str]) -> Iterable[QuerySummary]:
        self._text_length += sum(map(len, texts))
        threshold = get_parallel_threshold(texts, _PARALLEL_TEXT_LENGTH)
        entries = self._cache.get_or_compute_batch("sql", _summarize_batch, texts, threshold)
        return [decode_value(entry.value, QuerySummary) for entry in entries]

    def compute_analyses(self, encoded_requests: list[str]) -> Iterable[QueryAnalysis]:
        # If the texts were too long to summarize in this process, it lacks their trees and would parse them.
        total_length = _PARALLEL_TEXT_LENGTH if self._text_length >= _PARALLEL_TEXT_LENGTH else _PARALLEL_REQUEST_LENGTH
        threshold = get_parallel_threshold(encoded_requests, total_length)
        entries = self._cache.get_or_compute_batch("types", _analyze_batch, encoded_requests, threshold)
        return [decode_value(entry.value, QueryAnalysis) for entry in entries]


def create_sql_reader(cache: DiskCache | None) -> SqlReader:
    return CachedSqlReader(cache) if cache else SqlReader()


def get_parallel_threshold(keys: list[str], total_length: int) -> int:
    """Return the number of keys of average length that together have `total_length`."""
    return max(2, total_length * len(keys) // (1 + sum(map(len, keys))))


def _summarize_batch(session: CompilationSession, texts: Sequence[str]) -> list[TaskResult[QuerySummary]]:
    return [session.queries.run_isolated(run_summary_task, text) for text in texts]


def _analyze_batch(session: CompilationSession, requests: Sequence[str]) -> list[TaskResult[QueryAnalysis]]:
    return [session.queries.run_isolated(run_analysis_task, request) for request in requests]

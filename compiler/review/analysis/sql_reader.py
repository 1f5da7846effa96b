"""The SQL reader of a review. A small batch runs in the SQL worker, and a large one in the session's workers."""

import functools
from collections.abc import Callable, Iterable
from typing import TypeVar

from ...analysis.sharing.tasks import run_analysis_task, run_summary_task
from ...analysis.sql_tasks import QuerySummary
from ...analysis.types.results import QueryAnalysis
from ...graph.cached_reader import CachedSqlReader
from ...session.cache import MIN_PARALLEL_KEY_COUNT
from ..model.sql_worker import run_in_sql_worker

T = TypeVar("T")


class ReviewSqlReader(CachedSqlReader):
    def compute_summaries(self, texts: list[str]) -> Iterable[QuerySummary]:
        if len(texts) >= MIN_PARALLEL_KEY_COUNT:
            return super().compute_summaries(texts)
        return [self._load_result(run_summary_task, text, QuerySummary) for text in texts]

    def compute_analyses(self, encoded_requests: list[str]) -> Iterable[QueryAnalysis]:
        if len(encoded_requests) >= MIN_PARALLEL_KEY_COUNT:
            return super().compute_analyses(encoded_requests)
        return [self._load_result(run_analysis_task, request, QueryAnalysis) for request in encoded_requests]

    def _load_result(self, task: Callable[[str], T], argument: str, value_type: type[T]) -> T:
        compute_result = functools.partial(run_in_sql_worker(task), argument)
        return self._cache.get_or_compute_entry(f"{task.__name__}:{argument}", compute_result, value_type).get_value()

"""Reads SQL. Templates repeat a query with different names and literals, so such queries share their results."""

import re
from collections.abc import Hashable, Iterable

from ...ir.values import Node
from .installation import require_interpreted_sqlglot
from .sharing.instances import Instance, create_request_instance, create_text_instance
from .sharing.representatives import RepresentativeIndex
from .sharing.shared_results import SharedAnalysis, SharedSummary
from .sharing.tasks import encode_request, run_analysis_task, run_summary_task
from .sharing.text_shapes import TextShape
from .sql_tasks import AnalysisRequest, QuerySummary
from .types.results import AnalysisError, QueryAnalysis

_NAME_SEPARATOR = re.compile(r"\s*\.\s*")


class TableName(Node, frozen=True):
    name: str
    """Without backticks."""
    start: int
    end: int
    """`text[start:end]` is the name as written."""
    is_streaming: bool
    is_written: bool
    """True for the target of INSERT, MERGE and similar statements."""


class Query:
    __slots__ = ("is_streaming", "non_query_description", "syntax_error", "table_names", "text")

    def __init__(self, shape: TextShape, representative: SharedSummary) -> None:
        summary = representative.summary
        self.text = shape.text
        self.is_streaming = summary.is_streaming
        self.non_query_description = summary.non_query_description
        self.syntax_error: AnalysisError | None = summary.syntax_error
        self.table_names: list[TableName] = []
        """Each reference to a table or view, in text order. References to CTEs are excluded."""
        for table in summary.tables:
            start, end = shape.translate_span(table.span, representative.instance.shape)
            name = _NAME_SEPARATOR.sub(".", shape.text[start:end]).replace("`", "")
            self.table_names.append(TableName(name, start, end, table.is_stream, table.is_written))

    def list_input_tables(self) -> list[TableName]:
        return [table for table in self.table_names if not table.is_written]


class SqlReader:
    """Memoizes summaries and analyses. A subclass can compute them in parallel, or load them from a cache."""

    def __init__(self) -> None:
        require_interpreted_sqlglot()
        self._shapes: dict[str, TextShape] = {}
        self._queries: dict[str, Query] = {}
        self._analyses: list[QueryAnalysis] = []
        self._analysis_indexes: dict[Hashable, int] = {}
        """The index in `_analyses` for each request. A key is slow to hash, so the results do not repeat it."""
        self._summary_representatives = RepresentativeIndex(SharedSummary)
        self._analysis_representatives = RepresentativeIndex(SharedAnalysis)

    def compute_summaries(self, texts: list[str]) -> Iterable[QuerySummary]:
        return map(run_summary_task, texts)

    def compute_analyses(self, encoded_requests: list[str]) -> Iterable[QueryAnalysis]:
        return map(run_analysis_task, encoded_requests)

    def read(self, text: str) -> Query:
        if text not in self._queries:
            self.read_all([text])
        return self._queries[text]

    def read_all(self, texts: Iterable[str]) -> None:
        shapes = [self._get_shape(text) for text in dict.fromkeys(texts) if text not in self._queries]
        instances = [create_text_instance(shape) for shape in shapes]
        representatives = self._summary_representatives.assign_representatives(instances, self._summarize_instances)
        for shape, representative in zip(shapes, representatives, strict=True):
            self._queries[shape.text] = Query(shape, representative)

    def analyze_all(self, requests: Iterable[AnalysisRequest], *, trace_lineage: bool = True) -> list[QueryAnalysis]:
        """Return what `sql_tasks.analyze_request` would for each request. Equal requests get the same object.

        Without `trace_lineage`, the results are those of `remove_lineage`, which are faster to share.
        """
        indexes: list[int] = []
        instances: list[Instance] = []
        new_indexes: dict[Hashable, int] = {}
        for request in requests:
            key = (trace_lineage, *_create_request_key(request))
            index = self._analysis_indexes.get(key)
            if index is None:
                index = new_indexes.setdefault(key, len(self._analyses) + len(instances))
                if len(new_indexes) > len(instances):
                    instances.append(create_request_instance(request, self._get_shape(request.text)))
            indexes.append(index)
        representatives = self._analysis_representatives.assign_representatives(instances, self._analyze_instances)
        for instance, representative in zip(instances, representatives, strict=True):
            source = representative if trace_lineage else representative.without_lineage
            self._analyses.append(source.instantiate_result(instance))
        self._analysis_indexes.update(new_indexes)
        return [self._analyses[index] for index in indexes]

    def analyze_request(self, request: AnalysisRequest, *, trace_lineage: bool = True) -> QueryAnalysis:
        return self.analyze_all([request], trace_lineage=trace_lineage)[0]

    def _get_shape(self, text: str) -> TextShape:
        if text not in self._shapes:
            self._shapes[text] = TextShape(text)
        return self._shapes[text]

    def _summarize_instances(self, instances: list[Instance]) -> Iterable[QuerySummary]:
        return self.compute_summaries([instance.shape.text for instance in instances])

    def _analyze_instances(self, instances: list[Instance]) -> Iterable[QueryAnalysis]:
        return self.compute_analyses([encode_request(instance.request) for instance in instances if instance.request])


def _create_request_key(request: AnalysisRequest) -> tuple[Hashable, ...]:
    return (request.text, request.mode, request.ansi, tuple(request.schemas.items()), tuple(request.functions.items()))


def read_query(text: str) -> Query:
    return SqlReader().read(text)

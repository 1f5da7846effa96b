"""`lhpc show`: computes one dataset from the samples."""

from msgspec.structs import replace

from ...ir.codes import Code
from ...ir.diagnostics import Failure, error
from ...ir.origin import Span
from ..planning.project import LocalProject
from ..planning.selection import Selection, UpstreamSelector
from ..requests import ShowRequest
from ..results import QueryResult, SampleSubstituted
from .base import ExecutionContext, ProjectOperation, create_path_mapping


class ShowOperation(ProjectOperation):
    def __init__(self, request: ShowRequest) -> None:
        self.project = LocalProject(replace(request.options, include_tests=True))
        self._request = request
        with self.locate_errors():
            key = self.project.resolve_dataset(request.dataset, Span(""), Code.UNKNOWN_DATASET)
            self._selection, self._sampled_keys = select_from_samples(self.project, [key])

    def compute_result(self, context: ExecutionContext) -> QueryResult:
        for key in self._sampled_keys:
            context.report_event(SampleSubstituted(key))
        self.project.write_modules(context.modules_directory, self._selection.list_pipelines())
        with self.locate_errors():
            computation = context.create_computation(self._selection)
            computation.paths = create_path_mapping(self._request)
            computation.cache = context.cache
            return computation.compute_datasets(self._selection.output_keys, self._request.limit)[0]


def select_from_samples(project: LocalProject, keys: list[str]) -> tuple[Selection, list[str]]:
    """Select what computes `keys` from the samples. Raise `Failure` if a sample is missing.

    If that fails, upstream tables that have their own sample are read from it. Their keys are returned too.
    """
    for key in keys:
        is_written = key in project.layout.tables_by_key or project.layout.is_view(key)
        if not is_written and not project.samples.has_sample(key):
            message = f"`{key}` has no sample, and the project does not write it"
            raise Failure(error(Code.MISSING_SAMPLE, message, Span(""), project.samples.format_missing_help(key)))
    selector = UpstreamSelector(project, keys)
    errors = selector.check_samples()
    sampled_keys: set[str] = set()
    if errors:
        written_keys = {table.key for table in selector.selection.tables if "/" not in table.key}
        for key in filter(project.samples.has_sample, written_keys):
            if UpstreamSelector(project, [key]).check_samples():
                sampled_keys.add(key)
    if sampled_keys:
        selector = UpstreamSelector(project, keys, sampled_keys)
        errors = selector.check_samples()
    if errors:
        raise Failure(*errors)
    return selector.selection, sorted(sampled_keys & selector.visited_keys)

"""The tables that each pipeline reads and writes. They are cached, so that a review need not link the whole project."""

from collections.abc import Collection
from hashlib import sha1

from msgspec.structs import replace

from ....ir.graph import Graph, make_table_key
from ....ir.program import Pipeline, Program
from ....ir.values import Node
from ...analysis.sql import SqlReader
from ...credentials.redaction import find_program_credentials
from ...driver.compilation import Compilation
from ...graph.build import link_actions
from ...graph.names import qualify_table_name
from ...session.cache import DiskCache
from ...session.serialization import encode_value
from ...session.session import CompilationSession

_CACHE_NAMESPACE = "pipeline"


class PipelineSummary(Node, frozen=True, array_like=True):
    writes: list[str]
    """The keys of tables."""
    reads: list[tuple[str, str]]
    """As written, and with the pipeline's default catalog and schema."""
    has_credentials: bool


def link_pipelines(program: Program, names: Collection[str], reader: SqlReader) -> Graph:
    """Return the graph of the pipelines `names` of `program`."""
    pipelines = {name: pipeline for name, pipeline in program.pipelines.items() if name in names}
    return link_actions(replace(program, pipelines=pipelines), reader, False)


def compute_pipeline_digest(pipeline: Pipeline) -> str:
    """The position of a flowgroup is omitted, because it changes when another one is inserted before it."""
    flowgroups = tuple(replace(flowgroup, file="", index=0) for flowgroup in pipeline.flowgroups)
    return sha1(encode_value(replace(pipeline, flowgroups=flowgroups))).hexdigest()


def load_baseline_summaries(
    old: Compilation, new_session: CompilationSession, reader: SqlReader, cache: DiskCache
) -> dict[str, PipelineSummary]:
    """Return the summary of each pipeline of `old`. Successive reviews have one baseline, so one entry has them all."""
    program = old.program  # This records the inputs of the program, so it must precede the key.
    options = old.session.options
    inputs = [options.env, options.pipeline_config, sorted(old.session.sources.input_digests.items())]

    def load_summaries() -> dict[str, PipelineSummary]:
        return _load_summaries(program, reader, new_session.open_cache("pipelines"))

    key = f"baseline:{sha1(encode_value(inputs)).hexdigest()}"
    return cache.get_or_compute_entry(key, load_summaries, dict[str, PipelineSummary]).get_value()


def _load_summaries(program: Program, reader: SqlReader, cache: DiskCache) -> dict[str, PipelineSummary]:
    """Only the pipelines that `cache` lacks are linked."""
    digests = {name: compute_pipeline_digest(pipeline) for name, pipeline in program.pipelines.items()}
    missing_names = {name for name, digest in digests.items() if not cache.has_entry(_CACHE_NAMESPACE, digest)}
    computed = compute_summaries(program, missing_names, reader)
    summaries: dict[str, PipelineSummary] = {}
    for name, digest in digests.items():
        result = cache.get_or_compute_entry(
            f"{_CACHE_NAMESPACE}:{digest}", lambda name=name: computed[name], PipelineSummary
        )
        summaries[name] = result.get_value()
    cache.save()
    return summaries


def compute_summaries(program: Program, names: set[str], reader: SqlReader) -> dict[str, PipelineSummary]:
    summaries: dict[str, PipelineSummary] = {}
    for name in names:
        credentials = find_program_credentials(
            Program(target=program.target, pipelines={name: program.pipelines[name]})
        )
        summaries[name] = PipelineSummary([], [], any(credentials))
    for step in link_pipelines(program, names, reader).action_nodes:
        pipeline = program.pipelines[step.flowgroup.pipeline]
        local_prefix = f"{pipeline.name}/"
        if not step.writes.startswith(local_prefix):
            summaries[pipeline.name].writes.append(step.writes)
        for read in step.reads:
            if not read.dataset.startswith(local_prefix):
                key = make_table_key(read.name)
                summaries[pipeline.name].reads.append((key, qualify_table_name(key, pipeline.settings)))
    return summaries

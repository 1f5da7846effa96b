"""Recovers the source text of external table names, with their tokens unresolved."""

import re
from collections.abc import Sequence

from ...ir.graph import Graph, make_table_key
from ...ir.origin import Span
from ..diagnostics.locations import expand_source_file
from ..frontend.loaders.environment import load_environment
from ..graph.reads import collect_declared_reads
from ..session.queries import TaskResult
from ..session.session import CompilationSession

_ESCAPE = re.compile(r"\\.")
_NAME_WITH_TOKEN = re.compile(r"(?<![\w.`])[\w.`]*+(?:(?:\$?\{\w+\}|\$<\w+>)[\w.`]*+)++")


def find_unresolved_table_names(session: CompilationSession, graph: Graph) -> dict[tuple[str, str], str]:
    """Return the unresolved name of each external table in `graph`, by pipeline and resolved table key."""
    files = {
        (step.flowgroup.pipeline, key): step.flowgroup.file
        for key, dataset in graph.datasets.items()
        if not dataset.writers
        for step in dataset.readers
    }
    distinct_files = sorted(set(files.values()))
    entries = session.cache.get_or_compute_batch("unresolved_names", _collect_name_batch, distinct_files)
    names_by_file = {
        file: entry.to_result(dict[str, str]).value or {} for file, entry in zip(distinct_files, entries, strict=True)
    }
    return {
        (pipeline, key): names_by_file[file][key]
        for (pipeline, key), file in files.items()
        if key in names_by_file[file]
    }


def _collect_name_batch(session: CompilationSession, files: Sequence[str]) -> list[TaskResult[dict[str, str]]]:
    unresolved_session = session.derive_for_environment(None)
    return [session.queries.run_isolated(_collect_file_names, session, unresolved_session, file) for file in files]


def _collect_file_names(
    session: CompilationSession, unresolved_session: CompilationSession, file: str
) -> dict[str, str]:
    texts: list[str] = []
    for flowgroup in expand_source_file(unresolved_session, file):
        texts += map(session.sources.read_text, flowgroup.modules)
        for action in flowgroup.actions:
            # Any field may contain a name: SQL, parameters, `depends_on`.
            texts.append(_ESCAPE.sub(" ", repr(action)))
            texts += [read.name for read in collect_declared_reads(action, False, make_table_key)]
    tokens = load_environment(session).tokens
    # A name contains no whitespace, and splitting is much faster than the regular expression.
    words = [word for word in " ".join(texts).split() if "{" in word or "<" in word]
    names = dict.fromkeys(_NAME_WITH_TOKEN.findall(" ".join(words)))
    return {make_table_key(tokens.expand_text(name, lambda: Span(file))): name.replace("`", "") for name in names}

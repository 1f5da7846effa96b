"""Reports a table that the project does not write, and whose name is close to one that it does."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from ...ir.codes import Code
from ...ir.diagnostics import Diagnostic, warning
from ...ir.graph import ActionNode, Dataset, Graph, Read
from ...ir.origin import NodeReference, Note
from ...ir.program import Program
from ...ir.support.fuzzy_match import find_closest_match
from .names import TableIndex

_TABLE_KEYS = ("catalog", "schema", "table")


class _SimilarName(NamedTuple):
    key: str
    part_index: int
    """The index of the part that differs, counted from the end: -1 is the last part."""


class _SimilarNameIndex:
    """Indexes names by all parts but one, which keeps each fuzzy search small."""

    def __init__(self, names: Iterable[tuple[list[str], str]]) -> None:
        self._candidates: dict[tuple[str | int, ...], dict[str, str]] = defaultdict(dict)
        for parts, key in names:
            for index, part in enumerate(parts):
                self._candidates[*parts[:index], len(part), *parts[index + 1 :]][part] = key

    def find_similar_name(self, parts: list[str]) -> _SimilarName | None:
        for index, part in reversed(list(enumerate(parts))):
            limit = _get_edit_limit(part)
            for length_difference in sorted(range(-limit, limit + 1), key=abs):
                candidates = self._candidates.get((*parts[:index], len(part) + length_difference, *parts[index + 1 :]))
                match = find_closest_match(part, candidates, limit) if candidates else None
                # Names that differ only in a number, such as `orders_2023` and `orders_2024`, are distinct tables.
                if candidates and match and _remove_numbers(match) != _remove_numbers(part):
                    return _SimilarName(candidates[match], index - len(parts))
        return None


def _get_edit_limit(part: str) -> int:
    if len(part) < 3:
        return 0
    return 1 if len(part) < 8 else 2


def _remove_numbers(name: str) -> str:
    return re.sub(r"_?v?\d+", "", name)


def check_tables(graph: Graph, program: Program) -> Iterator[Diagnostic]:
    declared = TableIndex(program.external_tables)
    undeclared_datasets = [
        dataset
        for key, dataset in graph.datasets.items()
        if not dataset.writers and not declared.find_key(key) and key not in declared.keys
    ]
    # A flowgroup that failed to compile can be the writer of any of them.
    if not undeclared_datasets or program.incomplete:
        return
    project_keys = [key for key, dataset in graph.datasets.items() if dataset.writers and dataset.kind != "test"]
    tables = [(key.split("."), key) for key in project_keys if "/" not in key]
    # A similar name differs in one part, so it has the last part or the last but one of the undeclared name.
    undeclared_parts = {part for dataset in undeclared_datasets for part in dataset.key.split(".")[-2:]}
    candidates = [(parts, key) for parts, key in tables if not undeclared_parts.isdisjoint(parts[-2:])]
    table_index = _SimilarNameIndex([*candidates, *((parts[1:], key) for parts, key in candidates)])

    @cache
    def get_local_keys() -> dict[str, list[str]]:
        keys_by_pipeline: dict[str, list[str]] = defaultdict(list)
        for key in project_keys:
            keys_by_pipeline[key.rpartition("/")[0]].append(key)
        return keys_by_pipeline

    @cache
    def get_view_index(pipeline: str) -> _SimilarNameIndex:
        return _SimilarNameIndex((key.rsplit("/", 1), key) for key in get_local_keys()[pipeline])

    # Lakeflow resolves an unqualified name in the pipeline's default schema, where it can be a table.
    unqualified_table_names = {parts[-1] for parts, _ in tables}
    for dataset in undeclared_datasets:
        is_qualified = "." in dataset.key
        if dataset.key in unqualified_table_names:
            continue
        similar = table_index.find_similar_name(dataset.key.split(".")) if is_qualified else None
        for node in dataset.readers:
            if not is_qualified:
                pipeline = node.flowgroup.pipeline
                similar = get_view_index(pipeline).find_similar_name([pipeline, dataset.key])
            if not similar or similar.key == node.writes:
                continue
            for read in node.reads:
                # The structural checks report an unqualified `source`.
                if read.dataset == dataset.key and (is_qualified or read.via == "sql"):
                    yield _create_diagnostic(node, read, graph.datasets[similar.key], similar.part_index)


def _create_diagnostic(node: ActionNode, read: Read, suggestion: Dataset, part_index: int) -> Diagnostic:
    location = node.get_read_location(read)
    if isinstance(location, NodeReference):
        if location.path[-1] == "table":
            location = node.get_reference("source", _TABLE_KEYS[part_index])
        location = location.narrow_to(read.name.split(".")[part_index].strip("` "))
    return warning(
        Code.MISSPELLED_TABLE_NAME,
        f"Nothing in the project writes `{read.name}`",
        location,
        f"Did you mean `{suggestion.name}`? If not, list it under `external_tables` in lhp.yaml.",
        Note(f"`{suggestion.name}` is written here", suggestion.writers[0].get_reference("name")),
    )

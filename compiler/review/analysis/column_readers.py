"""Finds the tables, expectations and Python actions that read a column."""

import functools
from collections.abc import Iterator

from ....ir.graph import ActionNode, ColumnId, find_reachable_nodes
from ....ir.transforms import QualityTransform
from ....ir.writes import MaterializedViewWrite
from ..model.changes import ColumnReaders
from ..model.setting_rules import matches_setting
from .project_version import ProjectVersion
from .sql_tasks import find_column_names


class ColumnReaderIndex:
    """Scans each reader once, however many columns of a wide table change."""

    def __init__(self, version: ProjectVersion) -> None:
        self._version = version
        self._get_selecting_columns = functools.cache(self._collect_selecting_columns)
        self._get_expectation_names = functools.cache(self._index_expectations)

    def find_readers(self, dataset_key: str, column_name: str) -> ColumnReaders:
        version = self._version
        graph = version.graph
        downstream_keys = graph.find_downstream(dataset_key)
        version.infer_schemas([dataset_key, *downstream_keys])
        origin = (dataset_key, column_name.lower())
        columns: set[ColumnId] = {origin, *find_reachable_nodes([origin], graph.get_column_outputs)}
        steps: list[str] = []
        # Every column of these datasets may depend on the column: it selects their rows, or Python reads it.
        dependent_keys: set[str] = set()
        for key, name in sorted(columns):
            for step in graph.datasets[key].readers:
                if (key, name) in self._get_selecting_columns(step.writes):
                    dependent_keys.add(step.writes)
                if version.get_code(step):
                    steps.append(step.get_id())
                    dependent_keys.add(step.writes)
                for rule_name in self._get_expectation_names(step).get(name, ()):
                    steps.append(f"{step.get_id()}: {rule_name}")
        reader_keys = {key for key, _ in columns} | dependent_keys | set(graph.find_downstream(*dependent_keys))
        tables = version.list_table_names([key for key in downstream_keys if key in reader_keys])
        return ColumnReaders(tuple(tables), tuple(dict.fromkeys(steps)))

    def _collect_selecting_columns(self, dataset_key: str) -> set[ColumnId]:
        """Return the join keys, filters and window keys of the dataset `dataset_key`."""
        schema = self._version.graph.datasets[dataset_key].schema
        indirect_sources = [source for field in schema.fields.values() for source in field.indirect_sources]
        return {*schema.row_sources, *indirect_sources}

    def _index_expectations(self, step: ActionNode) -> dict[str, list[str]]:
        """Map each lower-case column name to the expectations of `step` that use it."""
        rule_names: dict[str, list[str]] = {}
        for rule_name, expression in _list_expectations(self._version, step):
            for name in find_column_names(expression):
                rule_names.setdefault(name.lower(), []).append(rule_name)
        return rule_names


def _list_expectations(version: ProjectVersion, step: ActionNode) -> Iterator[tuple[str, str]]:
    """Yield the name and condition of each expectation of `step`."""
    if isinstance(step.action, MaterializedViewWrite):
        yield from ((rule.name, rule.expression) for rule in step.action.write_target.rules)
        return
    if isinstance(step.action, QualityTransform):
        yield from ((rule.name, rule.expression) for rule in step.action.rules)
        return
    for path, value in version.get_settings(step).items():
        if matches_setting(path, r"expect_all\w*\..*"):
            yield str(path[-1]), str(value)

"""The state of a comparison between two project versions."""

import functools
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from ....ir.graph import ActionNode
from ....ir.origin import KeyPath
from ....ir.writes import MaterializedViewWrite, TableWrite
from ..analysis.column_readers import ColumnReaderIndex
from ..analysis.dataset_signatures import DatasetSignatures
from ..analysis.project_version import ProjectVersion, get_output_kind, get_output_name, is_reset_allowed
from ..analysis.signatures import compute_digest
from ..model import risks
from ..model.changes import Finding, Redact, Rule, Summary
from ..model.differences import Difference, find_differences
from ..model.migrations import Migration, Pin, TableLoss
from ..model.setting_rules import OPERATIONAL_SETTINGS, TABLE_METADATA_SETTINGS, RuleTable, matches_setting, select_rule

T = TypeVar("T")


class Comparison:
    def __init__(self, old: ProjectVersion, new: ProjectVersion, redact: Redact) -> None:
        self.redact = redact
        self.old = old
        self.new = new
        self.old_signatures = DatasetSignatures(old)
        self.new_signatures = DatasetSignatures(new)
        self.old_column_readers = ColumnReaderIndex(old)
        self.findings: list[Finding] = []
        self.rated_settings: set[tuple[ActionNode, KeyPath]] = set()
        """Settings whose effect has been reported with a risk, and that must not also be reported as safe."""
        self.recreated_tables: set[str] = set()
        self.changed_steps: set[ActionNode] = set()
        """The steps of the new version that may produce different rows."""
        self.incompatible_tables: set[str] = set()
        """The datasets with a column change that is not safe."""
        self._get_definition_digest = functools.cache(self._compute_definition_digest)

    def pair_items(
        self, old_items: Iterable[T], new_items: Iterable[T], *key_functions: Callable[[ProjectVersion, T], Hashable]
    ) -> list[tuple[T | None, T | None]]:
        """Pair by the first key function, the remainder by the second, and so on. A falsy key matches nothing."""
        unpaired_old = list(old_items)
        unpaired_new = list(new_items)
        pairs: list[tuple[T | None, T | None]] = []
        for get_key in key_functions:
            if not (unpaired_old and unpaired_new):
                break
            candidates: dict[Hashable, list[T]] = {}
            for item in reversed(unpaired_old):
                candidates.setdefault(get_key(self.old, item), []).append(item)
            remaining: list[T] = []
            for item in unpaired_new:
                key = get_key(self.new, item)
                if key and candidates.get(key):
                    pairs.append((candidates[key].pop(), item))
                else:
                    remaining.append(item)
            unpaired_old = [item for items in candidates.values() for item in items]
            unpaired_new = remaining
        return [*pairs, *((item, None) for item in unpaired_old), *((None, item) for item in unpaired_new)]

    def is_unchanged(self, old_step: ActionNode, new_step: ActionNode) -> bool:
        return (
            old_step.action == new_step.action
            and self.old.get_code(old_step) == self.new.get_code(new_step)
            and self.old.get_retained_metadata(old_step) == self.new.get_retained_metadata(new_step)
        )

    def create_finding(
        self,
        rule: Rule,
        step: ActionNode,
        summary: Summary,
        words: Iterable[str] = (),
        path: KeyPath | None = (),
        *,
        flow_name: str = "",
        column_name: str = "",
        cause: ActionNode | None = None,
        removed: bool = False,
        is_self_contained: bool = True,
    ) -> Finding:
        """Return a finding on the output of `step`, or on one of its flows or columns.

        The location is `path` within `cause`, which defaults to `step`. If `path` is None, there is no location.
        Unless `summary` `is_self_contained`, the evidence is the new definition of each changed step upstream.
        """
        pipeline = step.flowgroup.pipeline
        kind = get_output_kind(step)
        name = get_output_name(step)
        if flow_name:
            kind = "flow"
            name = f"{pipeline}/{flow_name}"
        elif column_name:
            kind = "column"
            name = f"{name}.{column_name}"
        elif not isinstance(step.action, TableWrite):
            name = f"{pipeline}/{name}"
        location = None if path is None else (cause or step).get_reference(*path)
        rule = _adapt_refresh_rule(rule, step)
        finding = Finding(rule, kind, name, summary, pipeline, frozenset(words), location, removed, step.writes)
        if is_self_contained or rule.risk == "safe":
            return finding
        return finding._replace(evidence=(self._get_definition_digest(step.writes),))

    def _compute_definition_digest(self, dataset_key: str) -> str:
        """Digest the redacted settings of the writers of `dataset_key`, and of the changed steps upstream of it.

        Each column of a wide table can have a finding, so the settings themselves would be too large as evidence.
        """
        graph = self.new.graph
        steps = list(graph.datasets[dataset_key].writers)
        for key in graph.find_upstream(dataset_key):
            steps += [step for step in graph.datasets[key].writers if step in self.changed_steps]
        texts: list[str] = []
        for step in steps:
            for path, value in self.new.get_settings(step).items():
                if not matches_setting(path, OPERATIONAL_SETTINGS, TABLE_METADATA_SETTINGS):
                    texts += map(self.redact, Difference(path, None, value).format_evidence())
        return compute_digest(texts)

    def report_finding(
        self,
        rule: Rule,
        step: ActionNode,
        summary: Summary,
        words: Iterable[str] = (),
        path: KeyPath | None = (),
        *,
        flow_name: str = "",
        removed: bool = False,
        pin: Pin | None = None,
        migration: Migration | None = None,
    ) -> None:
        """Add a finding whose `summary` identifies the change completely."""
        finding = self.create_finding(rule, step, summary, words, path, flow_name=flow_name, removed=removed)
        self.findings.append(finding._replace(pin=pin, migration=migration))

    def report_difference(self, rule: Rule, step: ActionNode, difference: Difference, flow_name: str = "") -> None:
        summary = difference.create_summary(self.redact)
        finding = self.create_finding(rule, step, summary, difference.words, difference.path, flow_name=flow_name)
        migration = TableLoss((step.writes,)) if rule is risks.ORPHANED else None
        self.findings.append(finding._replace(evidence=difference.format_evidence(), migration=migration))

    def compare_settings(
        self,
        old_step: ActionNode,
        new_step: ActionNode,
        rules: RuleTable,
        is_selected: Callable[[KeyPath], bool] = lambda _: True,
        flow_name: str = "",
    ) -> None:
        old_settings = {("kind",): old_step.action.kind, **self.old.get_settings(old_step)}
        new_settings = {("kind",): new_step.action.kind, **self.new.get_settings(new_step)}
        for difference in find_differences(old_settings, new_settings):
            path = difference.path
            rule = select_rule(rules, difference)
            if _disables_change_feed(difference) and not isinstance(new_step.action, MaterializedViewWrite):
                rule = risks.BREAKS_READERS
            is_rated = (old_step, path) in self.rated_settings or (new_step, path) in self.rated_settings
            if is_selected(path) and not (is_rated and rule.risk == "safe"):
                self.report_difference(rule, new_step, difference, flow_name)


def is_target_setting(step: ActionNode, path: KeyPath) -> bool:
    """Return whether the setting `path` of a write belongs to its table or sink, as opposed to its flows."""
    if get_output_kind(step) == "sink":
        return path[0] in ("write_target", "code")
    return path[0] == "write_target" and not str(path[1]).endswith("_config")


def _disables_change_feed(difference: Difference) -> bool:
    is_change_feed = matches_setting(difference.path, r"table_properties\.delta\.enableChangeDataFeed")
    return is_change_feed and str(difference.old_value).lower() == "true"


def _adapt_refresh_rule(rule: Rule, step: ActionNode) -> Rule:
    """A full refresh does not empty a sink, and skips a table that forbids a reset."""
    if not rule.requires_full_refresh:
        return rule
    if get_output_kind(step) == "sink":
        return risks.SINK_REPLAYED
    if not is_reset_allowed(step):
        return rule._replace(
            advice=f"{rule.advice} With `pipelines.reset.allowed: false` a refresh may skip the table."
        )
    return rule

"""The immutable type of a flowgroup at each stage.

`SourceFlowgroup` -> `resolve_variables` -> `UntypedFlowgroup` -> `type_actions` -> `TypedFlowgroup` -> `Flowgroup`
"""

from collections.abc import Collection, Mapping
from typing import Self

import msgspec
from msgspec.structs import replace

from ...ir.documents.flowgroups import FlowgroupDocument
from ...ir.flowgroup import AnyAction, Flowgroup
from ...ir.origin import Note
from ...ir.support.credentials import is_credential_key
from ..frontend.syntax.tree import Mark, YamlList, YamlMap, get_mark
from .origin_map import OriginMap


class _YamlFlowgroup(msgspec.Struct, frozen=True, kw_only=True):
    """A stage at which the flowgroup is a YAML tree."""

    origins: OriginMap
    blueprint: str = ""
    parameters: Mapping[str, bool] = {}
    """The names that its blueprint or `for_each` declares, and whether a lone `%{name}` keeps the value's type."""

    @property
    def tree(self) -> YamlMap:
        return self.origins.tree

    def replace_tree(self, tree: YamlMap) -> Self:
        return replace(self, origins=replace(self.origins, tree=tree))

    def replace_actions(self, actions: YamlList) -> Self:
        tree = self.origins.tree
        if actions is tree.get("actions"):
            return self
        tree = tree.copy()
        tree["actions"] = actions
        return self.replace_tree(tree)


class SourceFlowgroup(_YamlFlowgroup, frozen=True, kw_only=True):
    """A flowgroup as its file or blueprint defines it. Even its name may contain variables."""

    expansion_failed: bool = False
    """Whether `repeat_flowgroup` reported an error for it. It keeps its index, and no further pass runs."""

    @property
    def variables(self) -> YamlMap:
        return self.tree.get_map("variables")

    def bind_variables(self, variables: YamlMap, parameters: Mapping[str, bool], *frames: Note) -> "SourceFlowgroup":
        """Return a copy with `variables` in place of its own, and with additional `parameters` and `frames`."""
        tree = self.tree.copy()
        # An invalid `variables` value is kept, so that `resolve_variables` reports it.
        if isinstance(tree.get("variables") or variables, YamlMap):
            tree.set_entry("variables", variables, get_mark(tree, "variables"))
        all_parameters = {**self.parameters, **parameters}
        origins = replace(
            self.origins, tree=tree, frames=(*frames, *self.origins.frames), is_parameterized=bool(all_parameters)
        )
        return replace(self, origins=origins, parameters=all_parameters)


class UntypedFlowgroup(_YamlFlowgroup, frozen=True, kw_only=True):
    """A flowgroup with decoded top-level keys, whose actions are still YAML."""

    header: FlowgroupDocument
    presets: tuple[str, ...] = ()
    preset_metadata: tuple[tuple[str, Mark], ...] = ()
    """The names of the metadata columns that its presets select."""
    dropped_test_sources: tuple[str, ...] = ()
    """The `source` of each data test that this build omits, formatted as a string."""
    has_secrets_or_escapes: bool = False
    """Set by `resolve_tokens`, so that `resolve_secrets` traverses only the trees that it changes."""
    has_missing_keys: bool = False
    """Whether a template or preset failed to load. A missing key is then not reported as a further error."""


class TypedFlowgroup(msgspec.Struct, frozen=True, kw_only=True):
    """A flowgroup whose actions are IR nodes. It has only the actions that the passes so far have accepted."""

    origins: OriginMap
    header: FlowgroupDocument
    actions: tuple[AnyAction, ...]
    has_all_actions: bool
    """False if an action, template or preset was omitted because of a reported error."""
    blueprint: str = ""
    parameters: Collection[str] = ()
    """The names that its blueprint or `for_each` declares."""
    presets: tuple[str, ...] = ()
    preset_metadata: tuple[tuple[str, Mark], ...] = ()
    dropped_test_sources: tuple[str, ...] = ()
    inline_expectations: Mapping[int, YamlList] = {}
    """The unparsed `expectations` of data quality transforms, by action index."""
    modules: tuple[str, ...] = ()
    """The Python files that its actions import. Set by `read_references`."""
    column_files: Mapping[int, str] = {}
    """The column file that `table_schema` references, by action index. Set by `read_references`."""

    def to_flowgroup(self) -> Flowgroup:
        return Flowgroup(
            pipeline=self.header.pipeline,
            name=self.header.flowgroup,
            actions=self.actions,
            file=self.origins.file,
            index=self.origins.index,
            job_name=self.header.job_name,
            blueprint=self.blueprint,
            parameters=self._collect_parameter_values(),
            template=self.header.use_template,
            presets=self.presets,
            modules=self.modules,
        )

    def _collect_parameter_values(self) -> dict[str, str]:
        values: dict[str, str] = {}
        if not self.parameters:
            return values
        variables = self.origins.tree.get_map("variables")
        for name in self.parameters:
            value = variables.get(name)
            if isinstance(value, str) and not is_credential_key(name):
                values[name] = str(value)
        return values


StagedFlowgroup = SourceFlowgroup | UntypedFlowgroup | TypedFlowgroup

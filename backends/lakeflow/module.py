"""Builds the Python module of one flowgroup, and provides the helpers that templates call."""

import builtins
import functools
import keyword
import os
import re
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import assert_never

from ...ir.action import Action
from ...ir.columns import Rule
from ...ir.data_tests import DataTest
from ...ir.flowgroup import AnyAction, Flowgroup
from ...ir.loads import Load
from ...ir.program import RUNTIME_PACKAGE, USER_PACKAGE, BuildTarget
from ...ir.sinks import SinkWrite
from ...ir.support.identifiers import quote_identifier
from ...ir.transforms import QualityTransform, Transform
from ...ir.user_code import get_imported_name
from ...ir.values import Parameters, Secret, Settings
from ...ir.writes import TableWrite
from .. import GENERATED_HEADER
from ..codegen.literals import PythonCode, format_comment, format_docstring, format_keyword_arguments, format_literal

TEMPLATE_DIRECTORY = os.path.join(os.path.dirname(__file__), "templates")
FUNCTIONS_IMPORT = "from pyspark.sql import functions as F"
EXPECTATION_DECORATORS = {"fail": "expect_all_or_fail", "drop": "expect_all_or_drop", "warn": "expect_all"}
GENERATED_NAMES = {"dp", "spark", "dbutils", "F", "T", "df", "columns", "partial", "cloudpickle", USER_PACKAGE}
GENERATED_NAMES |= {
    "PIPELINE_ID",
    "FLOWGROUP_ID",
    RUNTIME_PACKAGE,
    "Quarantine",
    "Window",
    "Column",
    "DataFrame",
    "StructField",
    "StructType",
}
RESERVED_NAMES = {
    *GENERATED_NAMES,
    *keyword.kwlist,
    *dir(builtins),
    "copyright",
    "credits",
    "exit",
    "help",
    "license",
    "quit",
    "_",
}
SECTIONS = ("Sources", "Transforms", "Data quality", "Targets", "Data tests")
TEMPLATE_IMPORTS = [
    "from lhpc.backends.codegen import lowering",
    "from lhpc.backends.codegen.literals import PythonCode, format_display_text, format_docstring",
    "from lhpc.backends.codegen.literals import format_function_body, format_keyword_arguments",
    "from lhpc.backends.codegen.literals import format_literal, format_query",
    "from lhpc.ir.support.identifiers import quote_identifier",
]


@functools.cache
def _compile_template(directories: tuple[str, ...], name: str, *parameters: str) -> Callable[..., str]:
    """Compile the template `name` to a function of a Mako context, `module`, `action` and `parameters`.

    A Mako def renders three times as fast as a page.
    """
    from mako.template import Template  # Slow to import.

    candidates = (os.path.join(directory, f"{name}.py.mako") for directory in directories)
    path = next(filter(os.path.exists, candidates))
    signature = ", ".join(["module", "action", *parameters])
    with open(path, encoding="utf-8") as file:
        source = f'<%def name="fragment({signature})">\n{file.read()}</%def>'
    template = Template(source, strict_undefined=True, enable_loop=False, default_filters=[], imports=TEMPLATE_IMPORTS)
    return template.module.render_fragment


@functools.cache
def _import_context_type() -> Callable[[object], object]:
    from mako.runtime import Context  # Slow to import.

    return Context


@functools.lru_cache(maxsize=256)
def _list_import_words(imports: frozenset[str]) -> frozenset[str]:
    return frozenset(" ".join(imports).replace(",", " ").split())


@functools.lru_cache(maxsize=256)
def _format_imports(imports: frozenset[str]) -> str:
    """Format `imports` as one block for libraries and one for the pipeline's own packages."""
    user_imports = sorted(line for line in imports if USER_PACKAGE in line or RUNTIME_PACKAGE in line)
    library_imports = sorted(imports.difference(user_imports), key=lambda line: (line.startswith("from"), line))
    return "\n\n".join("\n".join(lines) for lines in (library_imports, user_imports) if lines)


class ModuleBuilder:
    """Passed to templates as `module`, with `action`. Collects imports and setup statements during rendering."""

    template_directories: tuple[str, ...] = (TEMPLATE_DIRECTORY,)
    """The template search path. A subclass can prepend its own directory."""
    api_import = "from pyspark import pipelines as dp"
    fuses_expectations = True
    """Whether a materialized view takes over the rules of the transform that `find_fused_transform` returns."""

    def __init__(self, flowgroup: Flowgroup, target: BuildTarget) -> None:
        self.flowgroup = flowgroup
        self.target = target
        self.imports = {self.api_import}
        self.setup: dict[str, None] = {}
        self._fragments: list[str] = []
        """The output of the templates that are being rendered, outermost first."""
        self._context = _import_context_type()(SimpleNamespace(write=self._fragments.append))
        self._identifiers: dict[tuple[str, str], str] = {}
        self._used_identifiers: set[str] = set()
        for action in flowgroup.actions:
            imported_name = get_imported_name(action) if flowgroup.modules else None
            if imported_name:
                self._used_identifiers.add(imported_name.name)
            for column in action.metadata:
                self.imports.update(column.imports)
        self._used_identifiers.update(_list_import_words(frozenset(self.imports)))

    def render_module(self) -> str:
        flowgroup = self.flowgroup
        blocks: list[str] = []
        previous_section = None
        for section, action in _sort_actions(flowgroup):
            if section != previous_section:
                blocks.append(f"# --- {section} ---")
            blocks.append(self.render_template("test" if isinstance(action, DataTest) else action.kind, action))
            previous_section = section
        comment = format_comment(f"Flowgroup {flowgroup.name} of pipeline {flowgroup.pipeline}")
        preamble = [
            f"{GENERATED_HEADER}. Edit the YAML, not this file.\n{comment}",
            _format_imports(frozenset(self.imports)),
            "\n".join(self.setup),
            f"PIPELINE_ID = {format_literal(flowgroup.pipeline)}\nFLOWGROUP_ID = {format_literal(flowgroup.name)}",
        ]
        return "\n\n\n".join(["\n\n".join(filter(None, preamble)), *blocks]) + "\n"

    def render_template(self, name: str, action: Action, **values: object) -> str:
        fragments = self._fragments
        start_index = len(fragments)
        _compile_template(self.template_directories, name, *values)(self._context, self, action, *values.values())
        text = "".join(fragments[start_index:])
        del fragments[start_index:]
        return text.strip("\n")

    def require_imports(self, *imports: str) -> str:
        self.imports.update(imports)
        return ""

    def import_functions(self) -> str:
        """Import `pyspark.sql.functions` and return its alias."""
        self.imports.add(FUNCTIONS_IMPORT)
        return "F"

    def allocate_identifier(self, name: str, kind: str = "view") -> str:
        """Return a unique Python identifier for the dataset, flow or sink `name`, preferring `name` itself."""
        identifier = self._identifiers.get((kind, name))
        if identifier is None:
            identifier = (
                name if name.isidentifier() and name.isascii() else re.sub(r"\W|^(?=\d)", "_", name, flags=re.ASCII)
            )
            while identifier in RESERVED_NAMES or identifier in self._used_identifiers:
                identifier += "_"
            self._identifiers[kind, name] = identifier
            self._used_identifiers.add(identifier)
        return identifier

    def render_function_header(self, name: str, docstring: str, kind: str = "view") -> str:
        return f"def {self.allocate_identifier(name, kind)}():\n    {format_docstring(docstring)}"

    def get_name_argument(self, name: str) -> str | None:
        """Return the decorator's `name` argument, or `None` if the function itself can be called `name`."""
        return None if self.allocate_identifier(name) == name else quote_identifier(name)

    def render_view_header(
        self, action: Load | Transform, docstring: str, rules: Sequence[Rule] = (), **decorator_arguments: object
    ) -> str:
        """Render the decorators, signature and docstring of the temporary view of `action`."""
        name = self.get_name_argument(action.target)
        arguments = format_keyword_arguments(name=name, **decorator_arguments) if name or decorator_arguments else ""
        header = self.render_function_header(action.target, action.description or docstring)
        return f"@dp.temporary_view({arguments})\n{self.render_expectations(rules)}{header}"

    def render_expectations(self, rules: Sequence[Rule]) -> str:
        """Render one expectation decorator for each `on_violation` value in `rules`."""
        if not rules:
            return ""
        groups: dict[str, dict[str, str]] = {}
        for rule in rules:
            groups.setdefault(rule.on_violation, {})[rule.name] = rule.expression
        return "".join(
            f"@dp.{name}({format_literal(groups[on_violation])})\n"
            for on_violation, name in EXPECTATION_DECORATORS.items()
            if on_violation in groups
        )

    def render_reader(self, action: Action) -> str:
        return "spark.readStream" if action.is_streaming else "spark.read"

    def render_read(self, action: Action, source: str) -> str:
        return f"{self.render_reader(action)}.table({format_literal(quote_identifier(source))})"

    def render_options(self, options: Settings) -> str:
        return "".join([f".option({format_literal(key)}, {format_literal(value)})" for key, value in options.items()])

    def render_return(self, action: Action, dataframe: str = "df") -> str:
        """Render statements that add the metadata columns of `action` to `dataframe` and return it."""
        if not action.metadata:
            return f"return {dataframe}"
        method_calls = "".join(
            [f".withColumn({format_literal(column.name)}, {column.expression})" for column in action.metadata]
        )
        return ("" if dataframe == "df" else f"df = {dataframe}\n    ") + f"return df{method_calls}"

    def import_user_symbol(self, action: Action) -> str:
        """Import the user function or class that `action` refers to, and return its local name."""
        imported_name = get_imported_name(action)
        assert imported_name
        alias = (
            self.allocate_identifier(imported_name.name, "import")
            if imported_name.name in GENERATED_NAMES
            else imported_name.name
        )
        statement = f"from {USER_PACKAGE}.{self.get_module_name(imported_name.file)} import {imported_name.name}"
        if alias != imported_name.name:
            statement += f" as {alias}"
        self.require_imports(statement)
        return alias

    def import_serialized_symbol(self, action: Action) -> str:
        """Import the user code of `action`, and have it pickled by value: workers cannot import it."""
        self.require_imports("from pyspark import cloudpickle", f"import {USER_PACKAGE}")
        self.setup[f"cloudpickle.register_pickle_by_value({USER_PACKAGE})"] = None
        return self.import_user_symbol(action)

    def register_data_source(self, action: Action, format_name: str) -> PythonCode:
        """Register the class of `action` and return its format."""
        name = self.import_serialized_symbol(action)
        self.setup[f"spark.dataSource.register({name})"] = None
        return PythonCode(format_literal(format_name) if format_name else f"{name}.name()")

    def render_snapshot_source(self, file: str, function: str, parameters: Parameters) -> PythonCode:
        module = f"_snap_{self.get_module_name(file)}"
        self.require_imports(f"import {USER_PACKAGE}.{self.get_module_name(file)} as {module}")
        self.setup.update(dict.fromkeys(f"{module}.{name} = {name}" for name in ("spark", "dbutils")))
        if not parameters:
            return PythonCode(f"{module}.{function}")
        self.require_imports("from functools import partial")
        return PythonCode(f"partial({module}.{function}, {self.render_parameters(parameters)})")

    def render_parameters(self, parameters: Parameters) -> str:
        """Render `parameters` as the keyword arguments of a call."""
        if all(key.isidentifier() and key.isascii() and not keyword.iskeyword(key) for key in parameters):
            return ", ".join(f"{key}={format_literal(value)}" for key, value in parameters.items())
        return f"**{format_literal(parameters)}"

    def capture_secret(self, secret: Secret) -> str:
        """Read `secret` into a module-level variable and return its name. A serialized handler has no `dbutils`."""
        variable = self.allocate_identifier(f"_secret_{secret.scope}_{secret.key}", str(secret))
        self.setup[f"{variable} = {format_literal(secret)}"] = None
        return variable

    def get_module_name(self, path: str) -> str:
        return re.split(r"[/\\]", path)[-1].removesuffix(".py")


@functools.cache
def _get_section_index(action_type: type[AnyAction]) -> int:
    if issubclass(action_type, Load):
        return SECTIONS.index("Sources")
    if issubclass(action_type, QualityTransform):
        return SECTIONS.index("Data quality")
    if issubclass(action_type, Transform):
        return SECTIONS.index("Transforms")
    if issubclass(action_type, TableWrite | SinkWrite):
        return SECTIONS.index("Targets")
    if issubclass(action_type, DataTest):
        return SECTIONS.index("Data tests")
    assert_never(action_type)


def _sort_actions(flowgroup: Flowgroup) -> list[tuple[str, Action]]:
    """Sort the actions by section. Writes to one table are adjacent, and the write that creates it is first."""
    first_write_indexes: dict[str, int] = {}
    entries: list[tuple[tuple[int, int, bool, int], str, Action]] = []
    for index, action in enumerate(flowgroup.actions):
        section_index = _get_section_index(type(action))
        group_index = index
        uses_existing_table = False
        if isinstance(action, TableWrite):
            group_index = first_write_indexes.setdefault(action.write_target.name, index)
            uses_existing_table = not action.creates_table
        entries.append(((section_index, group_index, uses_existing_table, index), SECTIONS[section_index], action))
    return [(section, action) for _, section, action in sorted(entries)]

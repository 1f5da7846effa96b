"""Copies the reporting provider into each pipeline that has a test to report."""

import ast
import posixpath
from keyword import iskeyword

from msgspec.structs import replace

from ....backends.output_layout import GENERATED_HEADER
from ....ir.codes import Code
from ....ir.data_tests import DataTest
from ....ir.diagnostics import Failure, create_unknown_name_diagnostic, error
from ....ir.documents.config import TestReportingSettings
from ....ir.program import PROVIDER_PACKAGE, Program, TestReportingProvider
from ...frontend.loaders.config import get_config_span
from ...frontend.loaders.config_blocks import load_settings_file, require_file, resolve_config_block
from ...frontend.loaders.environment import resolve_tree
from ...frontend.loaders.module_names import defines_names_at_run_time, find_defined_names, find_star_imports
from ...frontend.loaders.python_files import load_module
from ...frontend.syntax.tree import to_builtin_data
from ...session.session import CompilationSession


def add_test_reporting(session: CompilationSession, program: Program) -> Program:
    if not (session.config.test_reporting and session.options.include_tests):
        return program
    settings = resolve_config_block(session, "test_reporting", TestReportingSettings, Code.INVALID_FEATURE_SETTING)
    spans = {key: get_config_span(session, "test_reporting", key) for key in settings.__struct_fields__}
    path = require_file(session, settings.module_path, spans["module_path"], Code.INVALID_TEST_REPORTING)
    module = posixpath.basename(path).removesuffix(".py")
    function = settings.function_name
    for name, key in ((module, "module_path"), (function, "function_name")):
        if not name.isidentifier() or iskeyword(name):
            message = f"Python cannot import `{name}`."
            raise Failure(
                error(Code.INVALID_TEST_REPORTING, message, spans[key], "Rename it, with letters, digits and `_` only.")
            )
    text, tree = load_module(session, path)
    has_unknown_names = defines_names_at_run_time(text, tree) or any(find_star_imports(tree))
    if function not in find_defined_names(tree) and not has_unknown_names:
        function_names = [node.name for node in tree.body if isinstance(node, ast.FunctionDef)]
        raise Failure(
            create_unknown_name_diagnostic(
                Code.INVALID_TEST_REPORTING,
                f"`{path}` defines no `{function}`.",
                spans["function_name"],
                function,
                function_names,
            )
        )
    config = {}
    if settings.config_file:
        file = require_file(session, settings.config_file, spans["config_file"], Code.INVALID_TEST_REPORTING)
        config = to_builtin_data(resolve_tree(session, load_settings_file(session, file, Code.INVALID_TEST_REPORTING)))

    reporting_pipelines = {
        flowgroup.pipeline for flowgroup, test in program.actions() if isinstance(test, DataTest) and test.test_id
    }
    if not reporting_pipelines and not program.incomplete:
        help = "Give each test that should be reported a `test_id`, or remove `test_reporting`."
        raise Failure(
            error(
                Code.INVALID_TEST_REPORTING,
                "No test has a `test_id`.",
                get_config_span(session, "test_reporting"),
                help,
            )
        )
    copies = {
        f"{PROVIDER_PACKAGE}/__init__.py": f"{GENERATED_HEADER}\n",
        f"{PROVIDER_PACKAGE}/{module}.py": f"{GENERATED_HEADER} from {ascii(path)[1:-1]}. Edit the original.\n{text}",
    }
    pipelines = dict(program.pipelines)
    for name in reporting_pipelines:
        sources = pipelines[name].module_sources | {f"{PROVIDER_PACKAGE}/{module}.py": path}
        pipelines[name] = replace(pipelines[name], modules=pipelines[name].modules | copies, module_sources=sources)
    return replace(program, pipelines=pipelines, reporting_provider=TestReportingProvider(module, function, config))

"""Checks the function of a Python action, and infers its output where it is plain DataFrame code."""

import ast
from collections.abc import Callable, Collection
from functools import partial

from msgspec.structs import replace

from ...ir.codes import Code
from ...ir.diagnostics import create_unknown_name_diagnostic, warning
from ...ir.graph import UNKNOWN_SCHEMA, ActionNode, Field, Read, Schema, UncheckedReason
from ...ir.loads import PythonLoad
from ...ir.origin import Note, Span
from ...ir.transforms import PythonTransform
from ..analysis.python_columns import UNKNOWN_FUNCTION
from ..analysis.python_functions import ColumnItem, FrameOperation, UserFunction
from ..analysis.sql_tasks import AnalysisMode
from . import schemas
from .column_checks import ColumnChecker
from .reads import get_module_text, get_python_span


def infer_python_schema(
    node: ActionNode, action: PythonLoad | PythonTransform, sources: list[Read], checker: ColumnChecker
) -> Schema:
    settings = action.source if isinstance(action, PythonLoad) else action
    text = get_module_text(checker.program.pipelines[node.flowgroup.pipeline].modules, settings.module_path)
    function = checker.find_function(text, settings.function_name)
    if function is None:
        return UNKNOWN_SCHEMA
    get_span = partial(get_python_span, settings.module_path, text)
    _check_call(node, function, settings.parameters, get_span, checker)
    operations = function.trace_operations() if len(sources) == 1 else None
    if operations is None:
        return UNKNOWN_SCHEMA
    schema = checker.read_schema(sources[0].dataset)

    def evaluate_item(item: ColumnItem, visible: Schema, mode: AnalysisMode) -> Schema:
        get_location = partial(get_span, item.node)
        return checker.evaluate_expression(node, item.sql, visible, sources[0].name, get_location, mode)

    # Spark resolves the condition of a filter against the columns that earlier operations removed, too.
    filter_schema = schema
    for operation in operations:
        if operation.kind == "filter":
            condition = evaluate_item(operation.items[0], filter_schema, "condition")
            schema = schemas.add_row_sources(schema, condition.fields.values())
        else:
            schema = _apply_operation(operation, schema, evaluate_item)
            filter_schema = schemas.add_fields(filter_schema, schema.fields.values())
            filter_schema = replace(filter_schema, is_open=filter_schema.is_open or schema.is_open)
    if any(UNKNOWN_FUNCTION in item.sql for operation in operations for item in operation.items):
        remedy = f"Set `output_schema` on the action `{node.get_id()}`."
        checker.unchecked_reasons[node] = UncheckedReason("a Python expression has an unknown type", remedy)
    return schema


def _check_call(
    node: ActionNode,
    function: UserFunction,
    parameter_keys: Collection[str],
    get_span: Callable[[ast.expr | ast.stmt], Span],
    checker: ColumnChecker,
) -> None:
    definition = function.definition
    arguments = ["df", "spark", "parameters"] if node.action.sources else ["spark", "parameters"]
    note = Note("the function is called here", node.get_reference("name"))
    if not function.accepts_positional_count(len(arguments)):
        signature = f"{definition.name}({', '.join(arguments)})"
        message = f"`{definition.name}` does not accept the {len(arguments)} arguments of the call `{signature}`"
        location = get_span(definition).narrow_to(definition.name)
        diagnostic = warning(
            Code.PYTHON_SIGNATURE_MISMATCH, message, location, f"Define it as `def {signature}`.", note
        )
        checker.diagnostics.append(replace(diagnostic, is_proven=True))
    elif len(function.parameter_names) >= len(arguments):
        for key, key_node in function.find_required_keys(function.parameter_names[len(arguments) - 1]):
            if key not in parameter_keys:
                message = f"`{definition.name}` reads the key `{key}`, which the action's `parameters` lack"
                location = get_span(key_node)
                help = "Add the key to `parameters`, or read it with `get`."
                diagnostic = create_unknown_name_diagnostic(
                    Code.MISSING_PARAMETER_KEY, message, location, key, parameter_keys, help, "warning"
                )
                checker.diagnostics.append(replace(diagnostic, notes=(note,), is_proven=True))


def _apply_operation(
    operation: FrameOperation, schema: Schema, evaluate_item: Callable[[ColumnItem, Schema, AnalysisMode], Schema]
) -> Schema:
    if operation.kind == "drop":
        return schemas.remove_fields(schema, [item.sql for item in operation.items])
    if operation.kind == "rename":
        item = operation.items[0]
        field = schemas.find_field(schema, item.sql.lower())
        # Spark ignores the renaming of a column that does not exist.
        if field is None:
            return schema
        is_certain = field.certain and item.sql.lower() in schema.fields
        return schemas.rename_field(schema, item.sql, replace(field, name=item.name, certain=is_certain))
    output = schema if operation.kind == "add" else schemas.select_fields(schema, [])
    visible = schema
    for item in operation.items:
        selected = evaluate_item(item, schema if item.sql.strip() == "*" else visible, "select_item")
        fields = list(selected.fields.values())
        if item.name:
            field = fields[0] if len(fields) == 1 else Field(item.name)
            fields = [replace(field, name=item.name, certain=True)]
        elif selected.is_open:
            output = replace(output, is_open=True, passthroughs=output.passthroughs + selected.passthroughs)
        output = schemas.add_fields(output, fields)
        # A later item can refer to the alias of an earlier one.
        new_fields = [field for field in fields if field.name.lower() not in visible.fields]
        if new_fields and not visible.is_open:
            visible = schemas.add_fields(visible, new_fields)
    return output

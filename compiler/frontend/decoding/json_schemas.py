"""Generates `schemas/*.json` from the IR types."""

import ast
import functools
import inspect
import itertools
import json
from typing import Any, cast

import msgspec

from ....ir.columns import ColumnFile
from ....ir.documents.blueprints import Blueprint, Instance
from ....ir.documents.config import Config
from ....ir.documents.flowgroups import (
    Expectation,
    FlowgroupDocument,
    FlowgroupList,
    Preset,
    RuleSettings,
    SchemaDefinition,
    Secrets,
    Template,
)
from ....ir.documents.pipeline_settings import PipelineSettings
from ....ir.documents.unit_tests import UnitTestFile
from ....ir.flowgroup import ACTION_KINDS, KIND_SELECTORS, get_selector_keys
from ....ir.values import Node, SecretInterpolation
from .legacy_keys import LEGACY_KEYS

Schema = dict[str, Any]
DIALECT = "https://json-schema.org/draft/2020-12/schema"
TOKEN_SCHEMA = {"type": "string", "pattern": r"^\$[{<]\w+[}>]$"}
DOCUMENT_DEFINITIONS = ("FlowgroupDocument", "FlowgroupList", "Instance", "Action")
"""The definitions in `flowgroup.json` that describe a file's structure, not the fields of an action."""


def build_editor_schemas() -> dict[str, Schema]:
    """Return the JSON schema of each file type, keyed by file name."""
    rules = {"type": "array", "items": make_reference(Expectation)}
    settings = make_reference(PipelineSettings)
    return {
        "lhp.json": build_json_schema(Config),
        "flowgroup.json": _build_flowgroup_schema(),
        "blueprint.json": build_json_schema(Blueprint),
        "template.json": build_json_schema(Template),
        "preset.json": build_json_schema(Preset),
        "columns.json": build_json_schema(ColumnFile),
        "schema_transform.json": build_json_schema(SchemaDefinition),
        "unit_tests.json": build_json_schema(UnitTestFile),
        "substitutions.json": build_schema_document(
            {
                "type": "object",
                "properties": {"secrets": make_reference(Secrets)},
                "additionalProperties": {"type": ["object", "null"]},
            },
            Secrets,
        ),
        "expectations.json": build_schema_document(
            {
                "anyOf": [
                    rules,
                    {"type": "object", "properties": {"expectations": rules}, "required": ["expectations"]},
                    {
                        "type": "object",
                        "additionalProperties": {"anyOf": [make_reference(RuleSettings), {"type": "null"}]},
                    },
                ]
            },
            Expectation,
            RuleSettings,
        ),
        "pipeline_config.json": build_schema_document(
            {
                "if": {"required": ["project_defaults"]},
                "then": {"properties": {"project_defaults": settings}},
                "else": settings,
            },
            PipelineSettings,
        ),
    }


def build_json_schema(kind: type) -> Schema:
    return build_schema_document(make_reference(kind), kind)


def make_reference(kind: type | str) -> Schema:
    return {"$ref": f"#/$defs/{kind if isinstance(kind, str) else kind.__name__}"}


def _build_flowgroup_schema() -> Schema:
    single = {
        "if": {"required": ["flowgroups"]},
        "then": make_reference(FlowgroupList),
        "else": make_reference(FlowgroupDocument),
    }
    root = {"if": {"required": ["use_blueprint"]}, "then": make_reference(Instance), "else": single}
    schema = build_schema_document(root, FlowgroupDocument, FlowgroupList, Instance, *ACTION_KINDS.values())
    definitions = schema["$defs"]
    definitions["Action"] = _build_kind_dispatch("")
    # A three-part `table` is split into `catalog`, `schema` and `table` before the action is decoded.
    delta_source = definitions["DeltaSource"]
    delta_source["if"] = {"properties": {"table": {"pattern": r"\..+\."}}}
    delta_source["else"] = {"required": delta_source["required"]}
    delta_source["required"] = ["table"]
    definitions["FlowgroupDocument"]["properties"]["actions"]["items"] = make_reference("Action")
    definitions["FlowgroupList"]["properties"]["flowgroups"]["items"] = definitions["FlowgroupDocument"] | {
        "required": ["flowgroup"]
    }
    return schema


def _build_kind_dispatch(tag: str) -> Schema:
    """Dispatch on the selector keys below `tag`, so that an editor reports the errors of only one action kind."""
    if tag in ACTION_KINDS:
        return make_reference(ACTION_KINDS[tag])
    path, default = KIND_SELECTORS[tag]
    tag_prefix = f"{tag}." if tag else ""
    values = sorted(
        {kind.removeprefix(tag_prefix).partition(".")[0] for kind in ACTION_KINDS if kind.startswith(tag_prefix)}
    )

    def nest_under_selector(schema: Schema, required: bool) -> Schema:
        for key in reversed(path):
            schema = {"properties": {key: schema}} | ({"required": [key]} if required else {})
        return schema

    branches = [
        {
            "if": nest_under_selector({"const": value}, value != default),
            "then": _build_kind_dispatch(tag_prefix + value),
        }
        for value in values
    ]
    return nest_under_selector({"enum": values}, default is None) | {"allOf": branches}


def build_schema_document(root: Schema, *node_classes: type) -> Schema:
    _, components = msgspec.json.schema_components(node_classes, schema_hook=lambda _: {"type": "object"})
    classes = {kind.__name__: kind for kind in _find_subclasses(Node) if kind.__module__.startswith("lhpc.ir")}
    definitions: Schema = {}
    pending = [kind.__name__ for kind in node_classes]
    classes |= {kind.__name__: kind for kind in node_classes}
    while pending:
        name = pending.pop(0)
        if name not in definitions:
            definitions[name] = _to_user_schema(components[name], classes[name])
            pending += [other for other in components if f'"#/$defs/{other}"' in json.dumps(definitions[name])]
    return {"$schema": DIALECT, **root, "$defs": definitions}


def _find_subclasses(kind: type[Node]) -> list[type[Node]]:
    subclasses: list[type[Node]] = []
    for child in kind.__subclasses__():
        subclasses.append(child)
        subclasses.extend(_find_subclasses(child))
    return subclasses


def _to_user_schema(definition: Schema, kind: type) -> Schema:
    """Add the selector keys and field descriptions of `kind` to `definition`, and remove its derived fields."""
    properties: Schema = {
        key: {"enum": sorted(values), "description": "Selects the action kind."}
        for key, values in get_selector_keys().get(kind, {}).items()
    }
    descriptions = {
        name: text for base in reversed(kind.__mro__) for name, text in read_field_descriptions(base).items()
    }
    for field in msgspec.structs.fields(kind):
        schema = definition["properties"][field.encode_name]
        if not schema.get("readOnly"):
            properties[field.encode_name] = _simplify_schema(schema)
            if field.name in descriptions:
                properties[field.encode_name]["description"] = descriptions[field.name]
    properties |= {key: {"deprecated": True} for key in LEGACY_KEYS.get(kind.__name__, ())}
    required = [key for key in definition.get("required", ()) if key in properties]
    allows_unknown_keys = getattr(kind, "keeps_unknown_keys", False)
    return definition | {"properties": properties, "required": required, "additionalProperties": allows_unknown_keys}


def _simplify_schema(schema: Any) -> Any:
    """Remove empty defaults, and `SecretInterpolation` alternatives, which users write as strings."""
    if isinstance(schema, list):
        secret_reference = make_reference(SecretInterpolation)
        return [_simplify_schema(item) for item in cast("list[object]", schema) if item != secret_reference]
    if not isinstance(schema, dict):
        return schema
    simplified: Schema = {
        key: _simplify_schema(value)
        for key, value in cast("Schema", schema).items()
        if key != "default" or value not in ("", None, [], {}, ())
    }
    if len(simplified.get("anyOf", ())) == 1:
        simplified |= simplified.pop("anyOf")[0]
    return simplified


@functools.cache
def read_field_descriptions(kind: type) -> dict[str, str]:
    """Return the docstring below each field that the class `kind` itself declares, keyed by field name."""
    descriptions: dict[str, str] = {}
    if not kind.__module__.startswith("lhpc."):
        return descriptions
    class_definition = ast.parse(inspect.getsource(kind)).body[0]
    for statements in itertools.pairwise(ast.iter_child_nodes(class_definition)):
        match statements:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(docstring))):
                descriptions[name] = " ".join(docstring.split())
            case _:
                pass
    return descriptions


def accept_structured_tokens(schema_text: str) -> str:
    """Return `schema_text` with a token, such as `${alerts}`, allowed in each field that is a list or a mapping."""
    schema: Schema = json.loads(schema_text)
    for name, definition in schema["$defs"].items():
        if name not in DOCUMENT_DEFINITIONS:
            properties = definition["properties"]
            definition["properties"] = {key: _add_token_branch(field) for key, field in properties.items()}
    return json.dumps(schema, indent=1) + "\n"


def _add_token_branch(field_schema: Schema) -> Schema:
    """Return `field_schema` with `TOKEN_SCHEMA` as an alternative, if it accepts a collection but no string."""
    annotations = {key: value for key, value in field_schema.items() if key in ("description", "default")}
    constraints = {key: value for key, value in field_schema.items() if key not in annotations}
    branches: list[Schema] = constraints.get("anyOf", [constraints])
    accepts_collection = any("$ref" in branch or branch.get("type") in ("array", "object") for branch in branches)
    accepts_string = any(branch.get("type") == "string" and "pattern" not in branch for branch in branches)
    if accepts_string or not accepts_collection:
        return field_schema
    return {"anyOf": [*branches, TOKEN_SCHEMA], **annotations}


def render_json_schemas() -> dict[str, str]:
    return {name: json.dumps(schema, indent=1) + "\n" for name, schema in build_editor_schemas().items()}

"""The records of the MCP tool `list`: what a new flowgroup or instance can refer to."""

import msgspec

from ...compiler import Compilation
from ...compiler.credentials.redaction import Redactor, create_redactor
from ...compiler.frontend.loaders.blueprints import load_blueprint
from ...compiler.frontend.loaders.discovery import list_substitution_files
from ...compiler.frontend.loaders.library import load_template
from ...compiler.inspection.definitions import list_blueprints, list_presets, list_templates
from ...compiler.inspection.substitutions import list_substitutions
from .records import Record

MAX_INSTANCE_FILES = 5


def create_definitions_record(compilation: Compilation) -> Record:
    """A blueprint or template with errors is listed without parameters."""
    session = compilation.session
    redactor = create_redactor(compilation)
    blueprints: list[Record] = []
    for summary in list_blueprints(compilation):
        record: Record = {"name": summary.name, "file": summary.file}
        if summary.parameters is not None:
            parameters = load_blueprint(session, summary.file).declared.parameters
            record["parameters"] = [_convert_parameter(redactor, entry.name, entry) for entry in parameters]
        record["instance_files"] = sorted(summary.flowgroups_by_instance_file)[:MAX_INSTANCE_FILES]
        blueprints.append(record)
    templates: list[Record] = []
    for summary in list_templates(compilation):
        record = {"name": summary.name, "file": summary.file}
        if summary.parameters is not None:
            parameters = load_template(session, summary.file)[0].parameters
            record["parameters"] = [_convert_parameter(redactor, entry.name, entry) for entry in parameters]
        templates.append(record)
    return {
        "environments": sorted(list_substitution_files(session)),
        "tokens": {token.name: token.text for token in list_substitutions(compilation).tokens or ()},
        "blueprints": blueprints,
        "templates": templates,
        "presets": [{"name": preset.name, "file": preset.file} for preset in list_presets(compilation)],
    }


def _convert_parameter(redactor: Redactor, name: str, parameter: msgspec.Struct) -> Record:
    """Return the keys that the declaration sets."""
    record = {key: value for key, value in msgspec.structs.asdict(parameter).items() if value}
    default = getattr(parameter, "default", None)
    if default is not None:
        record["default"] = redactor.redact_value(name, default)
    return record

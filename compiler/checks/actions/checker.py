"""Assertions that the checks of one action share."""

from keyword import iskeyword

from ....ir.codes import Code
from ....ir.diagnostics import error, format_names, warning
from ....ir.flowgroup import AnyAction
from ....ir.origin import KeyPath, NodeReference
from ....ir.values import Settings, Text
from ...session.session import CompilationSession


class ActionChecker:
    """Reports diagnostics for one action. `keys` and `parent_path` are YAML key paths that start at the action."""

    __slots__ = ("_reference", "action", "session")

    def __init__(self, session: CompilationSession, action: AnyAction, reference: NodeReference) -> None:
        self.session = session
        self.action = action
        self._reference = reference

    def get_reference(self, *keys: str | int) -> NodeReference:
        return self._reference.select_child(*keys)

    def report_error(self, message: str, keys: KeyPath, help: str, code: str = Code.INVALID_ACTION) -> None:
        self.session.diagnostics.report(error(code, message, self.get_reference(*keys), help))

    def report_warning(self, message: str, keys: KeyPath, help: str, code: str = Code.INEFFECTIVE_SETTING) -> None:
        self.session.diagnostics.report(warning(code, message, self.get_reference(*keys), help))

    def require_at_most_one(self, parent_path: KeyPath, code: str = Code.INVALID_ACTION, /, **values: object) -> None:
        set_keys = [key for key in values if values[key]]
        if len(set_keys) > 1:
            message = f"{format_names(set_keys)} cannot be used together."
            self.report_error(message, (*parent_path, set_keys[-1]), "Keep one.", code)

    def require_exactly_one(self, parent_path: KeyPath, code: str = Code.INVALID_ACTION, /, **values: object) -> None:
        if not any(values.values()):
            self.report_error(f"One of {format_names(values)} is required.", parent_path or ("name",), "Add one.", code)
        self.require_at_most_one(parent_path, code, **values)

    def warn_if_shadowed(self, parent_path: KeyPath, code: str | None, /, **values: object) -> None:
        """Report the second of two `values` if both are set. With a `code`, also require one of them."""
        first_key, second_key = values
        if all(values.values()):
            message = f"`{second_key}` has no effect when `{first_key}` is set."
            self.report_error(message, (*parent_path, second_key), "Keep one.", Code.SHADOWED_SETTING)
        elif code:
            self.require_exactly_one(parent_path, code, **values)

    def require_source_count(self, minimum: int, maximum: int | None, code: str = Code.INVALID_ACTION) -> None:
        count = len(self.action.sources)
        if minimum <= count <= (maximum or count):
            return
        bound = "exactly" if maximum else "at least"
        expected_count = "one source" if minimum == 1 else f"{minimum} sources"
        message = f"A `{self.action.kind}` action takes {bound} {expected_count}; got {count}."
        help = "Set `source`." if count < minimum else "Join them in a SQL transform, or add an action for each."
        self.report_error(message, ("source",) if count else ("name",), help, code)

    def require_qualified_table_name(self, name: Text, *keys: str) -> None:
        if self.session.options.env and isinstance(name, str) and not (name.count(".") == 2 and all(name.split("."))):
            self.report_error(f"`{name}` is not a three-part table name.", keys, "Write `catalog.schema.table`.")

    def require_values(self, settings: Settings, *keys: str) -> None:
        """Report each null in `settings`, a map whose values the API requires to be strings."""
        for key, value in settings.items():
            if value is None:
                message = f"`{key}` in `{keys[-1]}` must be a string, number or boolean; got null."
                self.report_error(message, (*keys, key), "Set a value, or remove the key.", Code.NULL_STRING_MAP_VALUE)

    def require_stream_mode(self, code: str = Code.STREAM_MODE_REQUIRED) -> None:
        if self.action.read_mode == "batch":
            message = f"`readMode` must be `stream` for this `{self.action.kind}` action; got `batch`."
            self.report_error(message, ("readMode",), "Remove `readMode`.", code)

    def require_identifier(self, name: str, *keys: str) -> None:
        if not name.isidentifier() or iskeyword(name):
            self.report_error(f"`{name}` is not a Python identifier.", keys, "Use the name that the module defines.")

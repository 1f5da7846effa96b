"""Builds trees from the events of PyYAML's C parser. Limits are enforced during parsing."""

from collections.abc import Callable
from sys import intern
from typing import Any

from msgspec.structs import replace
from yaml import MarkedYAMLError
from yaml._yaml import CParser  # pyright: ignore[reportMissingModuleSource]
from yaml.events import (
    AliasEvent,
    DocumentStartEvent,
    Event,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
)
from yaml.reader import ReaderError

from ....ir.codes import Code
from ....ir.diagnostics import Failure, error
from ....ir.origin import NodeReference, Note, Span
from ...session import limits
from ...session.session import CompilationSession
from ...session.sources import create_encoding_failure
from .tree import (
    BOOLEAN_LITERALS,
    Mark,
    Tree,
    UnquotedScalar,
    YamlList,
    YamlMap,
    YamlValue,
    attach_marks,
    convert_mark_to_span,
    create_map,
    get_value_span,
)
from .yaml_positions import PositionMap

NULL_LITERALS = {"", "~", "null", "Null", "NULL"}
KEYWORDS = NULL_LITERALS | {variant for word in BOOLEAN_LITERALS for variant in (word, word.upper(), word.capitalize())}
SUPPORTED_TAGS = {
    None,
    "!",
    *(f"tag:yaml.org,2002:{name}" for name in ["str", "int", "float", "bool", "null", "map", "seq", "timestamp"]),
}
DATA_TAGS = ("int", "float", "bool", "null")
# Text copied from a web page often contains these, and the parser's message does not identify them.
INVALID_TEXT_HINTS = {
    "\N{NO-BREAK SPACE}": "Replace the no-break space (U+00A0), on this line or the one above, with an ordinary one.",
    "```": "Remove the Markdown fence around the YAML.",
}
SYNTAX_ERROR_HINTS = {
    "tab": "Indent with spaces; YAML does not allow tabs.",
    "cannot start any token": "Indent with spaces, not tabs, and put quotes around a value that starts with % or @.",
    "mapping values": "Check the indentation, and put quotes around a value that contains `: `.",
    "escape": "Use single quotes, or double each backslash.",
}


def load_documents(session: CompilationSession, file: str, location: Span | NodeReference | None = None) -> list[Tree]:
    """Return the non-empty documents of `file`. `location` is reported if the file cannot be read."""
    try:
        return parse_documents(session, file, session.sources.read_bytes(file, location))
    except Failure as failure:
        diagnostic = failure.diagnostics[0]
        if diagnostic.code == f"LHP-{Code.INVALID_YAML}":
            error_lines = "".join(session.sources.read_lines(file)[: diagnostic.span.line][-2:])
            for invalid_text, help in INVALID_TEXT_HINTS.items():
                if invalid_text in error_lines:
                    raise Failure(replace(diagnostic, help=help)) from None
        raise


def load_document(
    session: CompilationSession,
    file: str,
    location: Span | NodeReference | None = None,
    code: str = Code.MULTIPLE_DOCUMENTS,
) -> Tree:
    """Return the only document of `file`, or an empty mapping if it has none."""
    documents = load_documents(session, file, location)
    if len(documents) > 1:
        message = f"`{file}` must contain one YAML document; got {len(documents)}."
        help = "Remove the `---`, or move what follows it to a separate file."
        raise Failure(error(code, message, get_value_span(documents[1]), help))
    return documents[0] if documents else create_map(Span(file))


def parse_documents(session: CompilationSession, file: str, content: bytes) -> list[Tree]:
    positions = PositionMap(content)
    try:
        return _TreeBuilder(session, file, positions.wrap_event_reader(CParser(content).get_event)).parse_documents()
    except ReaderError as exception:
        raise create_encoding_failure(file, content, exception.position) from None
    except MarkedYAMLError as exception:
        raise _create_syntax_failure(exception, file, positions) from None


def _create_syntax_failure(exception: MarkedYAMLError, file: str, positions: PositionMap) -> Failure:
    span = Span(file)
    if exception.problem_mark:
        mark = positions.convert_mark(exception.problem_mark)
        span = Span(file, mark.line + 1, mark.column + 1)
    notes: list[Note] = []
    if exception.context_mark:
        mark = positions.convert_mark(exception.context_mark)
        if mark.line + 1 != span.line:
            notes.append(Note(exception.context or "", Span(file, mark.line + 1, mark.column + 1)))
    problem = exception.problem or ""
    hints = (hint for substring, hint in SYNTAX_ERROR_HINTS.items() if substring in problem)
    help = next(hints, "Check the indentation and quotes here.")
    return Failure(error(Code.INVALID_YAML, f"Invalid YAML: {problem}.", span, help, *notes))


class _TreeBuilder:
    """Events are typed `Any`, because the hot path dispatches on their exact type instead of narrowing them."""

    def __init__(self, session: CompilationSession, file: str, read_event: Callable[[], Any]) -> None:
        self.session = session
        self.file = file
        self.read_event = read_event
        self.anchors: dict[str, YamlValue] = {}
        self.aliased_value_count = 0

    def parse_documents(self) -> list[Tree]:
        documents: list[Tree] = []
        for event in iter(self.read_event, None):
            if type(event) is DocumentStartEvent:
                root_event = self.read_event()
                value = self.parse_value(root_event, self.create_mark(root_event), 0)
                if isinstance(value, YamlMap | YamlList):
                    documents.append(value)
                elif value is not None:
                    message = "A YAML document must be a mapping or list; got a string."
                    raise self.create_failure(message, root_event, "Write `key: value`, with the space.")
        return documents

    def parse_value(self, event: Any, mark: Mark, depth: int) -> YamlValue:
        event_type: object = event.__class__
        if event_type is AliasEvent:
            return self.resolve_alias(event, depth)
        if depth > limits.MAX_NESTING_DEPTH:
            raise self.create_depth_failure(event)
        if event.tag not in SUPPORTED_TAGS:
            message = f"The tag `{event.tag}` is not supported."
            raise self.create_failure(message, event, "Remove it, or quote the value.")
        if event_type is MappingStartEvent:
            value = self.parse_mapping(mark, depth + 1)
        elif event_type is ScalarEvent:
            value = _parse_scalar(event)
        else:
            value = self.parse_sequence(mark, depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = value
        return value

    def parse_sequence(self, start: Mark, depth: int) -> YamlList:
        node = YamlList()
        node.start = start
        node.marks = []
        while (event := self.read_event()).__class__ is not SequenceEndEvent:
            mark = self.create_mark(event)
            node.marks.append(mark)
            node.append(self.parse_value(event, mark, depth))
        return node

    def parse_mapping(self, start: Mark, depth: int) -> YamlMap:
        node = YamlMap()
        node.start = start
        marks = node.marks = {}
        file = self.file
        read_event = self.read_event
        merged_maps: tuple[YamlMap, ...] = ()
        while (key_event := read_event()).__class__ is not MappingEndEvent:
            if key_event.__class__ is ScalarEvent and not key_event.anchor:
                # Every pass looks keys up, and a dictionary compares interned strings by identity.
                key = intern(key_event.value)
            else:
                key = self.parse_complex_key(key_event, depth)
            event = read_event()
            is_scalar = event.__class__ is ScalarEvent
            value = event.value if is_scalar else ""
            key_start = key_event.start_mark
            key_end = key_event.end_mark
            value_start = event.start_mark
            value_end = event.end_mark
            # The mark copies the positions, because retaining the events would triple the memory of a tree.
            mark = (
                file,
                key,
                key_start.line,
                key_start.column,
                key_end.line,
                key_end.column,
                value,
                value_start.line,
                value_start.column,
                value_end.line,
                value_end.column,
            )
            # Fast path: most values are scalars that can only be strings, and need no call.
            if not is_scalar or event.anchor or event.tag or value in KEYWORDS or (value < ":" and not event.style):
                value = self.parse_value(event, mark, depth)
            if key in marks:
                self.report_duplicate_key(key, marks[key], mark)
            elif key == "<<" and not key_event.style:
                merged_maps += self.get_merged_maps(value, key_event)
            else:
                node[key] = value
                marks[key] = mark
        for merged_map in merged_maps:
            for key in merged_map:
                if key not in marks:
                    node[key] = merged_map[key]
                    marks[key] = merged_map.marks[key]
        return node

    def get_merged_maps(self, value: YamlValue, key_event: Event) -> tuple[YamlMap, ...]:
        items = value if isinstance(value, YamlList) else [value]
        maps = tuple(item for item in items if isinstance(item, YamlMap))
        if len(maps) != len(items):
            message = "Only mappings can be merged with `<<`."
            raise self.create_failure(message, key_event, "Use an alias of a mapping.")
        return maps

    def parse_complex_key(self, event: Event, depth: int) -> str:
        key = self.parse_value(event, self.create_mark(event), depth)
        if not isinstance(key, str):
            help = "Put quotes around a value that starts with `{{` or `[`."
            raise self.create_failure("A YAML key must be a string; got a mapping, list or null.", event, help)
        return str(key)

    def report_duplicate_key(self, key: str, first_mark: Mark, second_mark: Mark) -> None:
        note = Note("first defined here", convert_mark_to_span(first_mark, on_key=True))
        span = convert_mark_to_span(second_mark, on_key=True)
        help = "Remove one, or merge the two values."
        self.session.diagnostics.report(error(Code.DUPLICATE_KEY, f"Duplicate key `{key}`.", span, help, note))

    def resolve_alias(self, event: Any, depth: int) -> YamlValue:
        if event.anchor not in self.anchors:
            help = "Define the anchor first, outside this value, or quote a value that starts with `*`."
            raise self.create_failure(f"The anchor `&{event.anchor}` is not defined before its alias.", event, help)
        pending = [(self.anchors[event.anchor], depth)]
        while pending:
            node, node_depth = pending.pop()
            self.aliased_value_count += 1 + (len(node) // 100 if isinstance(node, str) else 0)
            if node_depth > limits.MAX_NESTING_DEPTH:
                raise self.create_depth_failure(event)
            if self.aliased_value_count > limits.MAX_ALIASED_VALUES:
                message = f"The aliases in `{self.file}` expand to more than {limits.MAX_ALIASED_VALUES:,} values."
                raise Failure(limits.create_limit_error(message, self.get_span(event)))
            if isinstance(node, YamlMap | YamlList):
                children = node.values() if isinstance(node, YamlMap) else node
                pending += [(child, node_depth + 1) for child in children]
        return self.anchors[event.anchor]

    def create_mark(self, event: Any) -> Mark:
        """Return the mark of a value that has no key."""
        start = event.start_mark
        end = event.end_mark
        text = event.value if event.__class__ is ScalarEvent else ""
        return (self.file, None, 0, 0, 0, 0, text, start.line, start.column, end.line, end.column)

    def get_span(self, event: Event) -> Span:
        return convert_mark_to_span(self.create_mark(event))

    def create_depth_failure(self, event: Event) -> Failure:
        message = f"Values are nested more than {limits.MAX_NESTING_DEPTH} levels deep."
        return Failure(limits.create_limit_error(message, self.get_span(event)))

    def create_failure(self, message: str, event: Event, help: str) -> Failure:
        return Failure(error(Code.INVALID_YAML, message, self.get_span(event), help))


def _parse_scalar(event: Any) -> str | None:
    text: str = event.value
    # Every number starts with a character that sorts before the colon.
    if (text < ":" or text in KEYWORDS) and (event.implicit[0] or (event.tag or "").endswith(DATA_TAGS)):
        if text in NULL_LITERALS:
            return None
        if text in KEYWORDS or (text[0] in "+-.0123456789" and not text.strip("+-._:eE0123456789")):
            return UnquotedScalar(text)
    return text


def parse_inline_yaml(session: CompilationSession, text: str, span: Span) -> YamlValue:
    """Parse `text`, the YAML content of the string at `span`. Every entry gets the position `span`."""
    result = session.queries.run_isolated(parse_documents, session, span.file, text.encode())
    if result.diagnostics:
        diagnostic = result.diagnostics[0]
        raise Failure(error(diagnostic.code.removeprefix("LHP-"), diagnostic.message, span, diagnostic.help))
    return attach_marks(result.value[0], span) if result.value else create_map(span)

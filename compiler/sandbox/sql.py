"""Renames tables in SQL. It operates on tokens, so it supports fragments and f-string placeholders."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlglot import TokenType
from sqlglot.dialects.databricks import Databricks
from sqlglot.errors import TokenError
from sqlglot.tokenizer_core import Token

from ...backends.lakeflow.runtime.sandbox_names import SandboxNames
from ..analysis.sql import read_query

PLACEHOLDER_PREFIX = "lhpc_hole_"
"""The prefix of an identifier that replaces a value computed at run time."""

_BEFORE_READ = (" FROM", " JOIN", " USING", " TABLE", " STREAM", " STREAM (")
_NAME_IN_STRING = (" IDENTIFIER (", " TABLE_CHANGES (")


class TableReference(NamedTuple):
    """The range `text[start:end]` of a table name that must be renamed."""

    start: int
    end: int
    is_write: bool = False
    qualifier: bool = False
    """Whether the range is the unqualified name of a renamed table, used as a column qualifier."""


class Word(NamedTuple):
    """A keyword, a symbol, a string or a dotted name."""

    parts: list[Token]
    preceding_words: str
    """Up to seven preceding words, in upper case."""


def rename_sql(text: str, names: SandboxNames) -> str:
    for reference in reversed(find_table_references(text, names)):
        text = text[: reference.start] + rename_reference(text, reference, names) + text[reference.end :]
    return text


def rename_reference(text: str, reference: TableReference, names: SandboxNames) -> str:
    name = text[reference.start : reference.end]
    if reference.qualifier:
        return names.get_sandbox_name(name)
    return names.rename_write(name) if reference.is_write else names.rename_read(name)


def find_table_references(text: str, names: SandboxNames) -> list[TableReference]:
    words = list(_split_words(text))
    references = [reference for word in words if (reference := _match_table_reference(text, word, names))]
    query = read_query(text) if references else None
    if query is None or not query.table_names:
        return references
    # Only the parser can tell `alias.column` from `schema.table`.
    table_starts = {table.start for table in query.table_names}
    two_part_ranges = {(word.parts[0].start, word.parts[1].end + 1) for word in words if len(word.parts) == 2}
    references = [
        reference
        for reference in references
        if reference.is_write
        or reference.start in table_starts
        or (reference.start, reference.end) not in two_part_ranges
    ]
    table_offsets = table_starts | {reference.start for reference in references}
    other_words = [word.parts for word in words if word.parts[0].start not in table_offsets]
    unqualified_names = {
        names.normalize_name(text[reference.start : reference.end]).rpartition(".")[2] for reference in references
    }
    unqualified_names -= {parts[0].text.lower() for parts in other_words if len(parts) == 1}
    qualifiers = [
        parts[0]
        for parts in other_words
        if parts[0].text.lower() in unqualified_names and PLACEHOLDER_PREFIX not in parts[0].text
    ]
    return sorted(references + [TableReference(token.start, token.end + 1, qualifier=True) for token in qualifiers])


def _match_table_reference(text: str, word: Word, names: SandboxNames) -> TableReference | None:
    first = word.parts[0]
    start = first.start
    end = word.parts[-1].end + 1
    is_write = names.is_write_target(word.preceding_words, text[start:end])
    if first.token_type is TokenType.STRING:
        if not (is_write or word.preceding_words.endswith(_NAME_IN_STRING)):
            return None
        start += 1
        end -= 1
    elif not (text[start].isalnum() or text[start] in "_`"):
        return None
    if is_write:
        return TableReference(start, end, is_write=True)
    if PLACEHOLDER_PREFIX in text[start:end] and word.preceding_words.endswith(_BEFORE_READ + _NAME_IN_STRING):
        return TableReference(start, end)
    # A column may follow the table's name.
    ends = [end] + [part.end + 1 for part in word.parts[2:0:-1]]
    return next(
        (TableReference(start, end) for end in ends if names.normalize_name(text[start:end]) in names.tables), None
    )


class _Tokenizer(Databricks.Tokenizer):
    # By default, the rest of a command such as `OPTIMIZE` is tokenized as one string.
    COMMANDS = set[TokenType]()  # noqa: RUF012


def _split_words(text: str) -> Iterator[Word]:
    try:
        tokens = _Tokenizer(Databricks()).tokenize(text)
    except TokenError:
        return
    token_groups: list[list[Token]] = []
    after_dot = False
    for token in tokens:
        if token.token_type is not TokenType.DOT:
            if after_dot:
                token_groups[-1].append(token)
            else:
                token_groups.append([token])
        after_dot = token.token_type is TokenType.DOT and bool(token_groups)
    uppercase_words = [";"] + [text[group[0].start : group[-1].end + 1].upper() for group in token_groups]
    for index, group in enumerate(token_groups):
        yield Word(group, " ".join(["", *" ".join(uppercase_words[max(0, index - 6) : index + 1]).split()]))

"""The differences between two maps of settings, and their summaries."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, cast

from ....ir.origin import KeyPath
from ....ir.support.credentials import is_literal_credential, may_contain_credential
from .changes import Finding, Redact, Rule, Summary, describe_transition, find_changed_words, format_code, split_words
from .settings import FlatSettings, NameOrder, format_path, format_spark_value

_MAX_EXCERPT_LENGTH = 70
_CONTEXT_WORD_COUNT = 2


class Difference(NamedTuple):
    path: KeyPath
    old_value: object
    new_value: object

    @property
    def words(self) -> frozenset[str]:
        words = find_changed_words(self.old_value, self.new_value)
        if self.old_value is None or self.new_value is None:
            return words | split_words(self.path[-1])
        return words

    def format_evidence(self) -> tuple[str, ...]:
        """Return the path and both complete values. A value that its key marks as a credential is masked."""
        name = format_path(self.path)
        return name, _format_value(name, self.old_value), _format_value(name, self.new_value)

    def create_finding(self, rule: Rule, kind: str, name: str, redact: Redact) -> Finding:
        """Return the finding on the object `name`, whose setting differs."""
        return Finding(rule, kind, name, self.create_summary(redact), words=self.words, evidence=self.format_evidence())

    def create_summary(self, redact: Redact) -> Summary:
        """`redact` is applied before a long value is shortened, so that no part of a credential remains."""
        name, old_text, new_text = self.format_evidence()
        old_excerpt, new_excerpt = create_excerpts(redact(old_text), redact(new_text))
        if self.old_value is None:
            return Summary(f"Sets {format_code(name)} of", f"to {format_code(new_excerpt)}")
        if self.new_value is None:
            return Summary(f"Removes {format_code(name)} from", f", which was {format_code(old_excerpt)}")
        return Summary(f"Changes {format_code(name)} of", describe_transition(old_excerpt, new_excerpt))


def _format_value(name: str, value: object) -> str:
    if value is None:
        return ""
    if may_contain_credential(f"{name} {value}".encode(errors="replace")) and is_literal_credential(name, value):
        return "***"
    if isinstance(value, tuple):
        return f"[{', '.join(map(str, cast(tuple[object, ...], value)))}]"
    return format_spark_value(value)


def create_excerpts(old_text: str, new_text: str) -> tuple[str, str]:
    """Return each text on one line. If either is long, both are reduced to the words that differ."""
    old_words = old_text.split()
    new_words = new_text.split()
    start = 0
    trailing_count = 0
    if max(len(old_text), len(new_text)) > _MAX_EXCERPT_LENGTH:
        prefix_count = _count_common_prefix(old_words, new_words)
        suffix_count = _count_common_prefix(old_words[prefix_count:][::-1], new_words[prefix_count:][::-1])
        start = max(0, prefix_count - _CONTEXT_WORD_COUNT)
        trailing_count = max(0, suffix_count - _CONTEXT_WORD_COUNT)
    return _join_words(old_words, start, trailing_count), _join_words(new_words, start, trailing_count)


def _count_common_prefix(first: list[str], second: list[str]) -> int:
    count = 0
    while count < min(len(first), len(second)) and first[count] == second[count]:
        count += 1
    return count


def _join_words(words: list[str], start: int, trailing_count: int) -> str:
    text = " ".join(words[start : len(words) - trailing_count])
    if trailing_count or len(text) > 2 * _MAX_EXCERPT_LENGTH:
        text = f"{text[: 2 * _MAX_EXCERPT_LENGTH]} ..."
    if start:
        text = f"... {text}"
    return text or '""'


def list_changed_paths(old_files: Mapping[str, bytes], new_files: Mapping[str, bytes]) -> list[str]:
    """Return the sorted paths of the files that are added, removed or modified."""
    return sorted(path for path in {*old_files, *new_files} if old_files.get(path) != new_files.get(path))


def find_differences(old_settings: FlatSettings, new_settings: FlatSettings) -> Iterator[Difference]:
    for path in old_settings | new_settings:
        old_value = old_settings.get(path)
        new_value = new_settings.get(path)
        if isinstance(old_value, NameOrder) and isinstance(new_value, NameOrder):
            if not old_value.is_compatible(new_value):
                yield Difference(path, old_value.names, new_value.names)
        elif isinstance(old_value, NameOrder) or isinstance(new_value, NameOrder):
            continue
        elif repr(old_value) != repr(new_value):
            yield Difference(path, old_value, new_value)

"""Locates the edited source line that caused a finding."""

import difflib
import functools
import itertools
from collections.abc import Iterator

from ....ir.origin import Origin, Span
from ...driver.compilation import Compilation
from ..model.changes import Finding, SourceLine, split_words

_MAX_CANDIDATE_COUNT = 200
"""The most lines that are scored for one word or value. Without a limit, the search would be quadratic."""


class EditIndex:
    def __init__(self, old: Compilation, new: Compilation) -> None:
        self._old = old
        self._new = new
        self._get_words = functools.cache(_list_words)

    @functools.cached_property
    def _edited_lines(self) -> dict[tuple[str, bool], dict[int, SourceLine]]:
        """The added and removed lines other than comments, by file and `removed`, and then by line number."""
        old_digests = self._old.session.cache.collect_input_digests()
        new_digests = self._new.session.cache.collect_input_digests()
        edited_lines: dict[tuple[str, bool], dict[int, SourceLine]] = {}
        for file in sorted(old_digests | new_digests):
            if old_digests.get(file) == new_digests.get(file) or file.endswith("/"):
                continue
            old_lines = self._old.read_lines(file) if file in old_digests else []
            new_lines = self._new.read_lines(file) if file in new_digests else []
            for line in _diff_lines(file, old_lines, new_lines):
                if line.text and not line.text.startswith(("#", "--")):
                    edited_lines.setdefault((file, line.removed), {})[line.line] = line
        return edited_lines

    @functools.cached_property
    def _lines_by_word(self) -> dict[str, list[SourceLine]]:
        index: dict[str, list[SourceLine]] = {}
        for lines in self._edited_lines.values():
            for line in lines.values():
                for word in self._get_words(line.text):
                    index.setdefault(word, []).append(line)
        return index

    def locate_line(self, finding: Finding) -> SourceLine | None:
        """Return an edited line within the finding's value, or else the one that has the most changed words."""
        words = {word.lower() for word in finding.words if word.isalnum()}
        compilation = self._old if finding.removed else self._new
        origin = compilation.get_origin(finding.location) if finding.location else None
        spans = _list_spans(origin) if origin else []
        files = {finding.file, *(span.file for span in spans)}

        def score_line(line: SourceLine) -> tuple[int, bool, bool, bool]:
            value = line.text.partition(": ")[2].strip("\"'")
            word_score = len(words & self._get_words(line.text))
            if word_score and line.removed == finding.removed:
                word_score += 1
            return word_score, bool(value) and value in finding.summary.detail, line.file in files, bool(value)

        candidates = self._find_lines_with_words(words)
        lines_in_value = self._find_edited_lines(origin.span, finding.removed, candidates) if origin else []
        best_line = max(lines_in_value, key=score_line, default=None)
        if best_line and (not words or score_line(best_line)[0]):
            return best_line
        if not words:
            # An instance adds or removes a whole flowgroup, and it is the last frame of the expansion.
            for span in reversed(spans[1:]):
                line = self._edited_lines.get((span.file, finding.removed), {}).get(span.line)
                if line:
                    return line
        best_line = max(candidates, key=score_line, default=best_line)
        if best_line or origin is None:
            return best_line
        span = origin.span
        text = "".join(compilation.read_lines(span.file)[span.line - 1 : span.line])
        return SourceLine(span.file, span.line, text.strip(), finding.removed)

    def _find_lines_with_words(self, words: set[str]) -> list[SourceLine]:
        """Return the edited lines that have one of `words`. A frequent word is ignored if a rare one occurs."""
        groups = [self._lines_by_word[word] for word in sorted(words) if word in self._lines_by_word]
        small_groups = [lines for lines in groups if len(lines) <= _MAX_CANDIDATE_COUNT]
        return [line for lines in small_groups or groups for line in lines[:_MAX_CANDIDATE_COUNT]]

    def _find_edited_lines(self, span: Span, removed: bool, candidates: list[SourceLine]) -> list[SourceLine]:
        """Return the edited lines in `span`. In a long span, prefer those among `candidates`."""
        lines = self._edited_lines.get((span.file, removed), {})
        line_numbers = range(span.line, max(span.line, span.end_line) + 1)
        if len(line_numbers) > _MAX_CANDIDATE_COUNT:
            matches = [line for line in candidates if line.line in line_numbers and lines.get(line.line) is line]
            if matches:
                return matches
        return list(itertools.islice(filter(None, map(lines.get, line_numbers)), _MAX_CANDIDATE_COUNT))


def _list_words(text: str) -> frozenset[str]:
    return frozenset(filter(str.isalnum, split_words(text.lower())))


def _list_spans(origin: Origin) -> list[Span]:
    return [origin.span, *(frame.location for frame in origin.frames if isinstance(frame.location, Span))]


def _diff_lines(file: str, old_lines: list[str], new_lines: list[str]) -> Iterator[SourceLine]:
    for tag, old_start, old_end, new_start, new_end in difflib.SequenceMatcher(
        None, old_lines, new_lines
    ).get_opcodes():
        if tag != "equal":
            for index in range(new_start, new_end):
                yield SourceLine(file, index + 1, new_lines[index].strip())
            for index in range(old_start, old_end):
                yield SourceLine(file, index + 1, old_lines[index].strip(), removed=True)

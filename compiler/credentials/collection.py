"""Collects a project's credentials from its source files, for every environment, even if it does not compile.

A token, variable or parameter that is referenced in a credential's position is tainted: its values are credentials
whatever its name. Taint propagates through the references in those values.
"""

import fnmatch
import functools
import itertools
import os
import re
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple, cast

from ...ir.support.credentials import (
    REFERENCE,
    find_assigned_ranges,
    find_candidate_ranges,
    is_credential_key,
    is_literal,
    may_contain_credential,
)
from ..session.queries import TaskResult
from ..session.serialization import decode_value
from ..session.session import CompilationSession
from ..session.sources import YAML_SUFFIXES

_SOURCE_DIRECTORIES = ("substitutions", "pipelines", "templates", "presets", "blueprints", "config")
_BUCKET_COUNT = 32
"""Files are scanned and cached in buckets, because validating an entry for each file would be slower."""
_SECRET_REFERENCE = re.compile(r"\$[{<]secret:(?:[^{}<>]|[{<][^{}<>]*+[}>])*+[}>]|\{\{secrets/[^{}]*+\}\}")
_NAMED_REFERENCE = re.compile(r"(?:%[{<]|\{\{-?\s*+|<<\s*+)(?P<local>[\w.]++)|(?:\$<|\{)(?P<token>\w++)[}>]")
_COMPUTED_TOKEN = re.compile(r"\$\{(\w*+)(?:%\{\w++\}|\{\{[ \w]++\}\})(\w*+)\}")
"""Such as `${%{system}_login}`: it can be any token with that prefix and suffix."""


class _NamePattern(NamedTuple):
    is_token: bool
    """False for a variable or a parameter."""
    glob: str


def collect_source_credentials(session: CompilationSession, extra_files: Iterable[str] = ()) -> set[str]:
    """Return the credentials in the project's YAML files and in `extra_files`."""
    files = list_scanned_files(session) | set(extra_files)
    return _propagate_taint(session, files, _select_candidate_files(session, files - session.credential_free_files))


def list_scanned_files(session: CompilationSession) -> set[str]:
    files = {"lhp.yaml"}
    if session.options.pipeline_config:
        files.add(session.options.pipeline_config)
    for directory in _SOURCE_DIRECTORIES:
        files.update(session.queries.run_isolated(session.sources.list_yaml_files, directory).value or ())
    return files


class IncrementalCollector:
    """Collects the credentials of successive versions of a project, and scans only the files that have changed."""

    def __init__(self) -> None:
        self._digests: dict[str, bytes] = {}
        self._candidate_files: set[str] = set()

    def iterate_credentials(self, session: CompilationSession, files: Iterable[str]) -> Iterator[str]:
        """`files` must include each file that is new, or may have changed, since the last call."""
        unscanned_files: set[str] = set() if self._digests else list_scanned_files(session)
        for file in unscanned_files.union(files):
            digest = session.sources.compute_digest(file)
            if self._digests.get(file) != digest:
                self._digests[file] = digest
                self._candidate_files.discard(file)
                if _has_candidates(session, file):
                    self._candidate_files.add(file)
        yield from _propagate_taint(session, self._digests, self._candidate_files)


def _select_candidate_files(session: CompilationSession, files: Iterable[str]) -> list[str]:
    """Return those of `files` that have a candidate. The cache stores this selection, and never a credential."""
    buckets: dict[int, list[str]] = defaultdict(list)
    for file in sorted(files):
        buckets[zlib.crc32(os.fsencode(file)) % _BUCKET_COUNT].append(file)
    keys = ["\0".join(bucket) for bucket in buckets.values()]
    cache = session.open_cache("scan")
    entries = cache.get_or_compute_batch("candidates", _scan_buckets, keys)
    cache.save()
    candidate_files: list[str] = []
    for bucket, entry in zip(buckets.values(), entries, strict=True):
        candidate_files += itertools.compress(bucket, decode_value(entry.value, list[bool]))
    return candidate_files


def _scan_buckets(session: CompilationSession, keys: Sequence[str]) -> list[TaskResult[list[bool]]]:
    def scan_bucket(key: str) -> list[bool]:
        return [_has_candidates(session, file) for file in key.split("\0")]

    return [session.queries.run_isolated(scan_bucket, key) for key in keys]


def _has_candidates(session: CompilationSession, file: str) -> bool:
    content = session.sources.read_optional_bytes(file) or b""
    return may_contain_credential(content) and bool(_find_candidates(session, file))


def _find_candidates(session: CompilationSession, file: str) -> list[str]:
    """Return the values that `file` has in a credential's position, except for secret references."""
    text = _read_text(session, file)
    candidates = _slice_candidates(text)
    if not candidates:
        return []
    entries = _parse_entries(session, file)
    if entries is None:
        return [value for value in candidates if REFERENCE.search(value)]
    values: list[str] = []
    for keys, value in entries:
        values += [value] if keys and is_credential_key(keys[-1]) else _slice_candidates(value)
    return values


def _slice_candidates(text: str) -> list[str]:
    text = _SECRET_REFERENCE.sub("***", text)
    values = (text[start:end] for start, end in find_candidate_ranges(text))
    return [value for value in values if value.strip("*")]


def _propagate_taint(session: CompilationSession, files: Collection[str], candidate_files: Iterable[str]) -> set[str]:
    pending = [value for file in candidate_files for value in _find_candidates(session, file)]
    credentials: set[str] = set()
    tainted: set[_NamePattern] = set()
    index_definitions = functools.cache(functools.partial(_index_definitions, session))
    while pending:
        value = _SECRET_REFERENCE.sub("", pending.pop())
        if is_literal(value):
            credentials.add(value)
        for pattern in _find_references(value) - tainted:
            tainted.add(pattern)
            for file in _select_defining_files(session, files, pattern):
                definitions = index_definitions(file)
                names = fnmatch.filter(definitions, pattern.glob) if "*" in pattern.glob else [pattern.glob]
                for name in names:
                    pending += definitions.get(name, ())
    return credentials


def _find_references(value: str) -> set[_NamePattern]:
    patterns: set[_NamePattern] = set()
    for prefix, suffix in _COMPUTED_TOKEN.findall(value):
        if prefix or suffix:
            patterns.add(_NamePattern(True, f"{prefix}*{suffix}"))
    for local, token in _NAMED_REFERENCE.findall(_COMPUTED_TOKEN.sub("", value)):
        patterns.add(_NamePattern(bool(token), token or local.rpartition(".")[2]))
    return patterns


def _select_defining_files(session: CompilationSession, all_files: Iterable[str], pattern: _NamePattern) -> list[str]:
    files = [file for file in all_files if file.lower().endswith(YAML_SUFFIXES)]
    if pattern.is_token:
        return [file for file in files if file.startswith("substitutions/")]
    name = pattern.glob.encode()
    # Without its zero bytes, a name in UTF-16 reads as ASCII.
    return [file for file in files if name in (session.sources.read_optional_bytes(file) or b"").replace(b"\0", b"")]


def _index_definitions(session: CompilationSession, file: str) -> dict[str, list[str]]:
    """Return the values of the tokens, variables and parameters that `file` defines, by name."""
    entries = _parse_entries(session, file)
    if entries is None:
        entries = list(_scan_entries(_read_text(session, file)))
    definitions: dict[str, list[str]] = defaultdict(list)
    for keys, value in entries:
        if keys and "actions" not in keys:
            definitions[keys[-1]].append(value)
    return definitions


def _scan_entries(text: str) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield the keys and values of YAML that has a syntax error or a duplicate key."""
    keys: list[str] = []

    def record_key(key: str) -> bool:
        keys.append(key)
        return True

    for line in re.split(r"[\n{,](?=\s*+[\w.-]++:\s)", text):
        for start, end in find_assigned_ranges(line, record_key):
            yield (keys[-1],), line[start:end]


def _read_text(session: CompilationSession, file: str) -> str:
    return "\n".join(session.sources.read_lines(file))


def _parse_entries(session: CompilationSession, file: str) -> list[tuple[tuple[str, ...], str]] | None:
    """Return each scalar of `file` with the keys above it, or `None` if `file` is not valid YAML."""
    from ..frontend.syntax.yaml_loader import load_documents

    if not file.lower().endswith(YAML_SUFFIXES):
        return None
    result = session.queries.run_isolated(load_documents, session, file)
    return None if result.failed or result.diagnostics else list(_flatten_entries(result.value))


def _flatten_entries(node: object, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield each scalar in `node` with the keys above it. The key of a parameter's `default` is its `name`."""
    if isinstance(node, dict):
        mapping = cast(dict[object, object], node)
        for key, value in mapping.items():
            name = mapping.get("name", key) if key == "default" else key
            yield from _flatten_entries(value, (*keys, str(name)))
    elif isinstance(node, list | tuple):
        for item in cast(list[object], node):
            yield from _flatten_entries(item, keys)
    elif node is not None:
        yield keys, str(node)

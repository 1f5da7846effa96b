"""Reads `databricks.yml` and the files that it includes, following the rules of the Databricks CLI."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from ...backends.output_layout import RESOURCE_DIRECTORY
from ...ir.codes import Code
from ...ir.diagnostics import Failure, error
from ...ir.origin import Span
from ..frontend.syntax.tree import YamlList, YamlMap, create_map, get_key_span, get_value_span, merge_recursively
from ..frontend.syntax.yaml_loader import load_documents
from ..session.session import CompilationSession, memoize_query

# `environments` is the CLI's older name for `targets`. A bundle cannot use both.
TARGET_KEYS = ("targets", "environments")
_WILDCARD = re.compile(r"[*?\[]")


class BundleTarget(NamedTuple):
    settings: YamlMap
    """The target's blocks from all files, merged. A later list replaces an earlier one."""
    span: Span


class ResourceDeclaration(NamedTuple):
    resource_type: str
    """Such as `jobs` or `pipelines`."""
    key: str
    target: str | None
    """The target that the declaration is nested in, or None at the top level."""
    span: Span


class BundleDefinition(NamedTuple):
    file: str
    """`databricks.yml` or `databricks.yaml`."""
    include_patterns: list[str]
    documents: dict[str, YamlMap]
    """The root file, then each included file outside `resources/lhp/`, by path and in load order."""
    targets_key: str
    targets: dict[str, BundleTarget]

    def includes_path(self, path: str) -> bool:
        """Return whether an `include` pattern matches `path`, which need not exist."""
        return any(_matches_pattern(path, pattern) for pattern in self.include_patterns)

    def iterate_resources(self) -> Iterator[ResourceDeclaration]:
        """Yield the resources of `documents`, including those that a target declares or overrides."""
        for document in self.documents.values():
            yield from _iterate_resources(document, None)
            targets = get_mapping(document, self.targets_key)
            for name in targets:
                yield from _iterate_resources(get_mapping(targets, name), name)


@memoize_query
def load_bundle_definition(session: CompilationSession) -> BundleDefinition | None:
    """Return the project's bundle configuration, or None if it has none. Raise `Failure` if it is malformed."""
    file = session.find_bundle_file()
    if file is None:
        return None
    documents = {file: _load_mapping(session, file)}
    patterns = _get_include_patterns(documents[file])
    for pattern in patterns:
        for path in _find_included_files(session, pattern):
            if path not in documents:
                documents[path] = _load_mapping(session, path)
    targets_key = TARGET_KEYS[0]
    targets: dict[str, BundleTarget] = {}
    for document in documents.values():
        for key in TARGET_KEYS:
            if key in document:
                targets_key = key
                _add_targets(targets, get_mapping(document, key))
    return BundleDefinition(file, patterns, documents, targets_key, targets)


def get_mapping(parent: YamlMap, key: str) -> YamlMap:
    """Return `parent[key]`, or an empty mapping if it is missing or has another type."""
    value = parent.get(key)
    return value if isinstance(value, YamlMap) else create_map(parent.start)


def _load_mapping(session: CompilationSession, file: str) -> YamlMap:
    """Return the first YAML document of `file`: the CLI ignores any others."""
    documents = load_documents(session, file)
    if not documents:
        return create_map(Span(file))
    document = documents[0]
    if not isinstance(document, YamlMap):
        message = f"`{file}` is bundle configuration, so it must be a mapping; got a list."
        raise Failure(
            error(
                Code.INVALID_BUNDLE_CONFIG, message, Span(file), "Write `key: value` lines, or do not include the file."
            )
        )
    for key in TARGET_KEYS:
        if not isinstance(document.get(key), YamlMap | None):
            help = "Write each target as `NAME:`, with its settings indented below it."
            raise Failure(
                error(Code.INVALID_BUNDLE_CONFIG, f"`{key}` must be a mapping.", get_value_span(document, key), help)
            )
    return document


def _get_include_patterns(root: YamlMap) -> list[str]:
    patterns = root.get("include")
    if patterns is None:
        return []
    if not isinstance(patterns, YamlList) or not all(isinstance(pattern, str) for pattern in patterns):
        help = "Write each path or pattern as `- resources/*.yml`."
        raise Failure(
            error(
                Code.INVALID_BUNDLE_CONFIG,
                "`include` must be a list of strings.",
                get_value_span(root, "include"),
                help,
            )
        )
    return [posixpath.normpath(str(pattern)) for pattern in patterns]


def _matches_pattern(path: str, pattern: str) -> bool:
    """Match as Go's `filepath.Glob` does: no wildcard crosses a `/`, so `**` is the same as `*`."""
    path_parts = path.split("/")
    pattern_parts = pattern.replace("[^", "[!").split("/")
    return len(path_parts) == len(pattern_parts) and all(map(fnmatchcase, path_parts, pattern_parts))


def _find_included_files(session: CompilationSession, pattern: str) -> list[str]:
    """Return the existing files that match `pattern`, except for the build's own output."""
    if pattern.startswith(f"{RESOURCE_DIRECTORY}/"):
        return []
    wildcard = _WILDCARD.search(pattern)
    if wildcard is None:
        return [] if session.sources.read_optional_bytes(pattern) is None else [pattern]
    directory = posixpath.dirname(pattern[: wildcard.start()]) or "."
    return [path for path in session.sources.list_yaml_files(directory) if _matches_pattern(path, pattern)]


def _add_targets(targets: dict[str, BundleTarget], block: YamlMap) -> None:
    for name in block:
        settings = get_mapping(block, name)
        if name in targets:
            targets[name] = BundleTarget(merge_recursively(targets[name].settings, settings), targets[name].span)
        else:
            targets[name] = BundleTarget(settings, get_key_span(block, name))


def _iterate_resources(parent: YamlMap, target: str | None) -> Iterator[ResourceDeclaration]:
    resources = get_mapping(parent, "resources")
    for resource_type in resources:
        declarations = get_mapping(resources, resource_type)
        for key in declarations:
            yield ResourceDeclaration(resource_type, key, target, get_key_span(declarations, key))

"""Caches the SQL analyses of a review. Both versions share them, and so do queries that differ only in table names."""

import functools
import re
from collections import Counter
from collections.abc import Iterable
from typing import cast

from msgspec import json
from msgspec.structs import replace

from ...session.cache import DiskCache
from .query_results import DerivationRequest, InputTable, QueryDerivation, QuerySummary
from .sql_reader import ReviewSqlReader
from .sql_tasks import derive_query, summarize_query

_WORD = re.compile(r"\w+")
_PLAIN_NAME = re.compile(r"[\w.]+")
_PLACEHOLDER = re.compile(r"view_\d", re.IGNORECASE)


class QueryCache:
    def __init__(self, disk_cache: DiskCache) -> None:
        self.sql_reader = ReviewSqlReader(disk_cache)
        self._disk_cache = disk_cache
        self._get_summary = functools.cache(self._load_summary)
        self._get_derivation = functools.cache(self._load_derivation)
        self._depends_on_names = functools.cache(self._check_name_dependency)
        self._get_masked_query = functools.cache(self._mask_table_names)

    def summarize_query(self, sql: str, view_names: Iterable[str] = ()) -> QuerySummary:
        """Each of `view_names` is replaced with a placeholder, because a checkpoint does not depend on view names."""
        placeholders = {name.lower(): _format_placeholder(index) for index, name in enumerate(view_names)}
        return self._get_summary(_WORD.sub(lambda word: placeholders.get(word[0].lower(), word[0]), sql))

    def derive_query(self, sql: str, tables: list[InputTable]) -> QueryDerivation | None:
        """Return None if `sql` is not one query."""
        masked_sql, placeholders = self._get_masked_query(sql, tuple([table.key for table in tables]))
        masked_tables = [replace(table, key=placeholders.get(table.key, table.key)) for table in tables]
        masked_request = DerivationRequest(masked_sql, tuple(masked_tables))
        if placeholders and self._depends_on_names(masked_request):
            return self._get_derivation(DerivationRequest(sql, tuple(tables)))
        return self._get_derivation(masked_request)

    def _mask_table_names(self, sql: str, table_keys: tuple[str, ...]) -> tuple[str, dict[str, str]]:
        """Return `sql` with placeholders, and those by key. A name that can also be a qualifier or an alias is kept."""
        placeholders: dict[str, str] = {}
        if _PLACEHOLDER.search(sql):
            return sql, placeholders
        references = self.sql_reader.read(sql).table_names
        reference_counts = Counter(sql[reference.start : reference.end].lower() for reference in references)
        word_counts = Counter(_WORD.findall(sql.lower()))
        for index, key in enumerate(table_keys):
            if _PLAIN_NAME.fullmatch(key) and 0 < reference_counts[key] == word_counts[key.rpartition(".")[2]]:
                placeholders[key] = _format_placeholder(index)
        pieces: list[str] = []
        offset = 0
        for reference in references:
            name = sql[reference.start : reference.end]
            pieces += [sql[offset : reference.start], placeholders.get(name.lower(), name)]
            offset = reference.end
        return "".join(pieces) + sql[offset:], placeholders

    def _check_name_dependency(self, masked_request: DerivationRequest) -> bool:
        """Return whether the derivation contains a placeholder, as the text of a scalar subquery does."""
        return bool(_PLACEHOLDER.search(json.encode(self._get_derivation(masked_request)).decode()))

    def _load_summary(self, sql: str) -> QuerySummary:
        result = self._disk_cache.get_or_compute_entry(f"clauses:{sql}", lambda: summarize_query(sql), QuerySummary)
        return result.get_value()

    def _load_derivation(self, request: DerivationRequest) -> QueryDerivation | None:
        key = f"derivation:{json.encode(request, enc_hook=str).decode()}"
        value_type = cast("type[QueryDerivation | None]", QueryDerivation | None)
        return self._disk_cache.get_or_compute_entry(key, lambda: derive_query(request), value_type).get_value()


def _format_placeholder(index: int) -> str:
    return f"view_{index}"

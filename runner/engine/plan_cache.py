"""Keeps analysis results and computed tables between the commands of a session.

A key is a digest of a query plan, the session's settings, and the state of all samples. A plan names each table that
it reads by that table's key, so an edit changes the key of everything downstream. Project code always runs, because it
builds the plans.
"""

import hashlib
import os
from collections.abc import Generator
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple, cast
from unittest.mock import patch

from google.protobuf.message import Message
from pyspark.sql import SparkSession

from .plan_text import PlanText
from .session_monitor import SessionActivity, monitor_session

CACHED_ANALYSIS_METHODS = ("schema", "explain", "input_files", "ddl_parse")
MAX_UNUSED_COMMANDS = 20
MAX_HASHED_SAMPLE_BYTES = 1_000_000


class CachedTable(NamedTuple):
    view_name: str
    """A global temporary view, which all sessions of the Spark server share."""
    clock_columns: frozenset[str]
    """The columns that were not stored, because they hold the current time."""


@dataclass
class PlanCache:
    analysis_results: dict[str, object] = field(default_factory=dict[str, object])
    tables: dict[str, CachedTable] = field(default_factory=dict[str, CachedTable])
    clock_dependent_keys: set[str] = field(default_factory=set[str])
    """The datasets whose rows were found to depend on the current time."""
    _last_uses: dict[str, int] = field(default_factory=dict[str, int])
    _command_count: int = 0

    @contextmanager
    def attach_session(self, spark: SparkSession, samples_directory: Path) -> Generator["CachedSession"]:
        """Answer the analysis requests of `spark`, which must be a new session, from this cache."""
        self._command_count += 1
        client = cast(Any, spark).client
        analyze = client._analyze

        def analyze_with_cache(method: str, **arguments: object) -> object:
            key = session.compute_analysis_key(method, arguments)
            if key is None:
                return analyze(method, **arguments)
            if key not in self.analysis_results:
                self.analysis_results[key] = analyze(method, **arguments)
            # User code may modify a parsed schema. A DataFrame copies its own.
            return deepcopy(self.analysis_results[key]) if method == "ddl_parse" else self.analysis_results[key]

        with monitor_session(spark) as activity, patch.object(client, "_analyze", analyze_with_cache):
            session = CachedSession(self, spark, activity, _compute_input_digest(samples_directory))
            yield session

    def record_use(self, key: str) -> None:
        self._last_uses[key] = self._command_count

    def evict_unused_entries(self, spark: SparkSession) -> None:
        for key, last_use in list(self._last_uses.items()):
            if self._command_count - last_use >= MAX_UNUSED_COMMANDS:
                del self._last_uses[key]
                self.analysis_results.pop(key, None)
                if key in self.tables:
                    spark.catalog.dropGlobalTempView(self.tables.pop(key).view_name)


@dataclass
class CachedSession:
    """The Spark session of one command, and the state that its cache keys include."""

    cache: PlanCache
    spark: SparkSession
    activity: SessionActivity
    input_digest: str

    def compute_key(self, plan: PlanText) -> str | None:
        """Return `None` if the result of `plan` must not be cached."""
        return None if plan.is_volatile else self._compute_digest(plan.text)

    def compute_analysis_key(self, method: str, arguments: dict[str, object]) -> str | None:
        if method not in CACHED_ANALYSIS_METHODS:
            return None
        values = dict(arguments)
        plan = arguments.get("plan")
        if isinstance(plan, Message):
            values["plan"] = self.compute_key(PlanText(plan))
            if values["plan"] is None:
                return None
        return self._compute_digest(repr([method, values]))

    def _compute_digest(self, text: str) -> str | None:
        # A statement may have registered a function or view, whose definition is not part of a plan.
        if self.activity.has_executed_statement:
            return None
        state = repr([self.input_digest, sorted(self.activity.settings.items())])
        key = hashlib.sha256((state + text).encode()).hexdigest()
        self.cache.record_use(key)
        return key


def _compute_input_digest(samples_directory: Path) -> str:
    """Return a digest of the samples, and of the date, which Spark adds to a timestamp that has only a time."""
    digest = hashlib.sha256(datetime.now(UTC).date().isoformat().encode())
    for directory, _, names in sorted(os.walk(samples_directory, followlinks=True)):
        digest.update(os.fsencode(directory))
        for name in sorted(names):
            file = Path(directory, name)
            with suppress(OSError):
                status = file.stat()
                digest.update(repr([name, status.st_size, status.st_mtime_ns, status.st_ctime_ns]).encode())
                # Some file systems record times in whole seconds, which can hide an edit.
                if file.is_file() and status.st_size <= MAX_HASHED_SAMPLE_BYTES:
                    digest.update(file.read_bytes())
    return digest.hexdigest()

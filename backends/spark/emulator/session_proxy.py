"""The `spark` and `dbutils` objects that pipeline code receives. They read only samples and local tables."""

import itertools
import re
import secrets
import sys
from collections.abc import Callable, Generator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any, NamedTuple, NoReturn, Self, cast
from unittest.mock import patch

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.connect import functions as F
from pyspark.sql.connect.dataframe import DataFrame as ConnectDataFrame
from pyspark.sql.connect.plan import SQL, SubqueryAlias
from pyspark.sql.datasource import DataSource
from pyspark.sql.types import StructType

from .auto_loader import AutoLoader
from .catalog import Catalog
from .errors import LocalRunError
from .readers import convert_file_to_glob, escape_glob
from .samples import FILE_FORMATS, describe_delta_option
from .sql_rewriting import normalize_name, replace_tables, split_name
from .streams import create_data_frame, create_stream, get_logical_plan, open_file_stream

TableResolver = Callable[[str, bool], DataFrame]
"""Takes a table name and whether it is read as a stream."""
SAMPLE_HELP = "Add a sample for the load under samples/views/."
INPUT_ALIAS_PREFIX = f"_input_{secrets.token_hex(4)}_"
"""Random, so that no name or literal in a project contains it."""
# Spark registers each alias as a temporary view of the session, so concurrent queries must not share one.
_alias_numbers = itertools.count()


class SessionProxy:
    """Intercepts the methods of `SparkSession` that name an input, and delegates the others."""

    def __init__(self, catalog: Catalog, resolve_table: TableResolver) -> None:
        self.local_catalog = catalog
        self.temporary_views: dict[str, DataFrame] = {}
        self.generator_formats = {"rate", "rate-micro-batch"}
        """Formats that Spark reads directly: its own generators, and registered Python data sources."""
        self.dataSource = SimpleNamespace(register=self._register_data_source)
        self._resolve_table = resolve_table

    def __getattr__(self, name: str) -> Any:
        return getattr(self.local_catalog.spark, name)

    @property
    def read(self) -> "ReaderProxy":
        return ReaderProxy(self, is_stream=False)

    @property
    def readStream(self) -> "ReaderProxy":
        return ReaderProxy(self, is_stream=True)

    def table(self, name: str) -> DataFrame:
        return self.resolve_table(name, is_stream=False)

    def resolve_table(self, name: str, is_stream: bool) -> DataFrame:
        return self.temporary_views.get(normalize_name(name)) or self._resolve_table(name, is_stream)

    def sql(self, query: str, args: dict[str, Any] | list[Any] | None = None, **frames: DataFrame) -> DataFrame:
        views: list[SubqueryAlias] = []
        # `_metadata` is a hidden column, and does not propagate through a view unless it is selected.
        uses_metadata = bool(re.search(r"\b_metadata\.", query))

        def attach_view(name: str, is_stream: bool) -> str:
            parts = split_name(name)
            if name in frames:
                rows = frames[name]
            elif len(parts) == 2 and "/" in parts[1]:
                rows = ReaderProxy(self, is_stream).load(parts[1].strip("`"), parts[0])
            else:
                rows = self.resolve_table(name, is_stream)
            if uses_metadata and "_metadata" not in rows.columns:
                rows = rows.select("*", "_metadata")
            alias = f"{INPUT_ALIAS_PREFIX}{next(_alias_numbers)}"
            views.append(SubqueryAlias(get_logical_plan(rows), alias))
            return alias

        if frames:
            query = query.format(**{name: name for name in frames})
        query = replace_tables(query, attach_view)
        named = {name: F.lit(value) for name, value in args.items()} if isinstance(args, dict) else {}
        positional = [F.lit(value) for value in args] if isinstance(args, list) else []
        result = create_data_frame(self.local_catalog.spark, SQL(query, positional, named, views))
        return result.drop("_metadata") if uses_metadata else result

    def _register_data_source(self, source: type[DataSource]) -> str:
        self.generator_formats.add(source.name().lower())
        self.local_catalog.spark.dataSource.register(source)
        return source.name()


class ReaderProxy:
    """Replaces `DataFrameReader` and `DataStreamReader`."""

    def __init__(self, session: SessionProxy, is_stream: bool) -> None:
        self._session = session
        self._catalog = session.local_catalog
        self._is_stream = is_stream
        self._format = "delta"
        self._schema: StructType | str | None = None
        self._options: dict[str, Any] = {}

    def format(self, name: str) -> Self:
        self._format = name
        return self

    def schema(self, schema: StructType | str) -> Self:
        self._schema = schema
        return self

    def option(self, key: str, value: object) -> Self:
        return self.options(**{key: value})

    def options(self, **options: object) -> Self:
        self._options |= options
        return self

    def table(self, name: str) -> DataFrame:
        reason = describe_delta_option(self._options)
        if reason:
            raise LocalRunError(reason, SAMPLE_HELP)
        return self._session.resolve_table(name, self._is_stream)

    def load(
        self, path: Any = None, format: str = "", schema: StructType | str | None = None, **options: Any
    ) -> DataFrame:
        spark = self._catalog.spark
        format = format or self._format
        schema = schema or self._schema
        options = self._options | options
        if format.lower() in self._session.generator_formats:
            if self._is_stream:
                return create_stream(spark, f"{format} {path}", spark.readStream.load(path, format, schema, **options))
            return spark.read.load(path, format, schema, **options)
        if format.lower() not in (*FILE_FORMATS, "cloudfiles"):
            raise LocalRunError(f"A local run does not read the format `{format}`", SAMPLE_HELP)
        if self._catalog.test_inputs is not None:
            raise LocalRunError("A unit test does not read source files", "Add the view to the test's `given`.")

        options = {key.lower(): value for key, value in options.items()}
        path = options.pop("path", path)
        if "basepath" in options:
            options["basepath"] = self._catalog.paths.get_uri(
                self._catalog.samples.resolve_path(options["basepath"])[0]
            )
        if format.lower() == "cloudfiles":
            return AutoLoader(self._catalog, self._get_sample_glob(path), options, schema).open_stream()
        if self._is_stream:
            return open_file_stream(spark, self._get_sample_glob(path), format, schema, options)
        paths: list[str] = [path] if isinstance(path, str) else path
        return spark.read.load([self._get_sample_glob(source_path) for source_path in paths], format, schema, **options)

    def __getattr__(self, format: str) -> Callable[..., DataFrame]:
        """Return the shortcut method for a format, such as `csv`, `json` or `jdbc`."""

        def load_format(path: object = None, *_arguments: object, **options: Any) -> DataFrame:
            return self.load(path, format, **options)

        return load_format

    def _get_sample_glob(self, source_path: str) -> str:
        local_path, pattern = self._catalog.samples.resolve_path(source_path)
        uri = escape_glob(self._catalog.paths.get_uri(local_path))
        if pattern:
            return f"{uri}/{pattern}"
        return convert_file_to_glob(uri) if self._is_stream and local_path.is_file() else uri


class FileInfo(NamedTuple):
    path: str
    name: str
    size: int
    modificationTime: int

    def isDir(self) -> bool:
        return self.name.endswith("/")


class DbutilsProxy:
    """Replaces `dbutils`. The value of a secret is a fixed string built from its scope and key."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self.secrets = SimpleNamespace(get=self._get_secret)
        self.fs = SimpleNamespace(ls=self._list_directory)

    def __getattr__(self, name: str) -> NoReturn:
        raise LocalRunError(f"A local run has no `dbutils.{name}`", "Only `secrets.get` and `fs.ls` are emulated.")

    def _get_secret(self, scope: str, key: str) -> str:
        return f"secret-{scope}-{key}"

    def _list_directory(self, directory: str) -> list[FileInfo]:
        entries: list[FileInfo] = []
        for file in sorted(self._catalog.samples.resolve_path(directory)[0].iterdir()):
            name = f"{file.name}/" if file.is_dir() else file.name
            status = file.stat()
            entries.append(
                FileInfo(f"{directory.rstrip('/')}/{name}", name, status.st_size, int(status.st_mtime * 1000))
            )
        return entries


@contextmanager
def patch_spark_session(spark: SessionProxy, dbutils: DbutilsProxy) -> Generator[None]:
    """Give the proxies to code that looks up a session or `dbutils` itself, and disable DataFrame writers."""

    def reject_write(_rows: DataFrame) -> NoReturn:
        raise LocalRunError("A local run does not allow Python to write rows", "Return them, and add a write action.")

    def register_view(rows: DataFrame, name: str) -> None:
        spark.temporary_views[normalize_name(name)] = rows

    def get_session(*_arguments: object) -> SessionProxy:
        return spark

    def get_dbutils(*_arguments: object) -> DbutilsProxy:
        return dbutils

    runtime = SimpleNamespace(spark=spark, dbutils=dbutils, DBUtils=get_dbutils)
    sys.modules.update(dict.fromkeys(("databricks.sdk.runtime", "pyspark.dbutils"), cast(Any, runtime)))
    writers: dict[str, Any] = dict.fromkeys(("write", "writeStream", "writeTo", "mergeInto"), property(reject_write))
    with (
        patch.multiple(SparkSession, active=get_session, getActiveSession=get_session),
        patch.object(SparkSession.Builder, "getOrCreate", get_session),
        patch.multiple(ConnectDataFrame, sparkSession=spark, createOrReplaceTempView=register_view, **writers),
    ):
        yield

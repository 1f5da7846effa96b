"""Checks that a key which takes one identifier contains exactly one."""

import re

from ....ir.codes import Code
from ....ir.loads import DeltaSource
from ....ir.support.identifiers import split_identifier
from ....ir.values import Node, to_tuple
from ....ir.writes import Table
from .checker import ActionChecker

_QUOTED_OR_PARENTHESIZED = re.compile(r"`[^`]*`|\(.*\)")


def check_table_name_parts(checker: ActionChecker, table: Table | DeltaSource, parent_key: str) -> None:
    """Report a `catalog`, `schema` or `table` that is not one valid part of a table name."""
    for key, name in (("catalog", table.catalog), ("schema", table.schema), ("table", table.table)):
        if name.isidentifier():
            continue
        if "{" in name:
            continue  # An unresolved token is reported by the substitution pass.
        if len(split_identifier(name)) > 1:
            message = f"`{key}` must be one part of a table name; got `{name}`."
            checker.report_error(
                message,
                (parent_key, key),
                "Give `catalog`, `schema` and `table` one part each.",
                Code.INVALID_TABLE_NAME_PART,
            )
        elif isinstance(table, Table) and key == "schema" and " " in name and "`" not in name:
            help = "Put columns in `table_schema`, and the name of the schema here."
            checker.report_error(
                f"`schema` must be a schema name; got `{name}`.", (parent_key, key), help, Code.COLUMNS_IN_SCHEMA_NAME
            )
        elif isinstance(table, Table) and re.search(r"[./ ]", name):
            message = f"`{key}` is `{name}`, but Unity Catalog allows no dot, space or slash in a name."
            checker.report_error(
                message, (parent_key, key), "Replace the character with `_`.", Code.INVALID_TABLE_NAME_PART
            )


def check_column_lists(checker: ActionChecker, node: Node, parent_path: tuple[str, ...], *keys: str) -> None:
    """Report each item of `node`'s fields `keys` that joins several column names with commas."""
    for key in keys:
        names = getattr(node, key)
        if not names:
            continue
        for index, name in enumerate(to_tuple(names)):
            if "," in name and "," in _QUOTED_OR_PARENTHESIZED.sub("", name):
                message = f"Each item of `{key}` must be one column name; got `{name}`."
                help = "Write one list item for each column. Put a name that contains a comma in backticks."
                checker.report_error(message, (*parent_path, key, index), help, Code.MULTIPLE_NAMES_IN_COLUMN_ITEM)

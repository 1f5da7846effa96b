"""Checks that the installed build of sqlglot is one that the SQL dialect can extend."""

import os
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec

from ...ir.codes import Code
from ...ir.diagnostics import Failure, error
from ...ir.origin import Span


def require_interpreted_sqlglot() -> None:
    """Raise `Failure` if sqlglot is compiled: a Python class cannot inherit from its parser."""
    spec = find_spec("sqlglot")
    directory = os.path.dirname(spec.origin) if spec and spec.origin else ""
    if directory and os.path.exists(os.path.join(directory, f"parser{EXTENSION_SUFFIXES[0]}")):
        message = "SQL cannot be analyzed, because the package `sqlglotc` is installed beside lhpc."
        help = "Run `pip uninstall sqlglotc`, or install lhpc in a virtual environment of its own."
        raise Failure(error(Code.COMPILED_SQLGLOT, message, Span("lhp.yaml"), help))

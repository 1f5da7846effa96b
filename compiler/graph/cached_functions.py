"""Extracts the functions of Python actions from their modules, in parallel, and stores them in the project's cache.

Parsing a module takes milliseconds, and the graph reads only one function of it.
"""

from collections.abc import Sequence

from ...ir.loads import PythonLoad
from ...ir.program import Program
from ...ir.transforms import PythonTransform
from ..analysis.python_functions import FunctionLookup, extract_user_function, find_user_function
from ..session.cache import DiskCache
from ..session.queries import TaskResult
from ..session.serialization import decode_value
from ..session.session import CompilationSession
from .cached_reader import get_parallel_threshold
from .reads import get_module_text, get_python_entry_point

_PARALLEL_TEXT_LENGTH = 300_000
"""The total length of the modules that justifies starting worker processes."""


def create_function_lookup(cache: DiskCache, program: Program) -> FunctionLookup:
    """Return a lookup for the functions that the Python loads and transforms of `program` call."""
    names_by_module = _collect_function_names(program)
    # A key is a line of names and then the module, so that one task parses a module for all its functions.
    keys = [f"{' '.join(names)}\n{text}" for text, names in names_by_module.items()]
    threshold = get_parallel_threshold(keys, _PARALLEL_TEXT_LENGTH)
    entries = cache.get_or_compute_batch("functions", _extract_batch, keys, threshold)
    excerpts = {
        text: decode_value(entry.value, dict[str, str]) for text, entry in zip(names_by_module, entries, strict=True)
    }
    return lambda module_text, name: find_user_function(excerpts.get(module_text, {}).get(name, module_text), name)


def _collect_function_names(program: Program) -> dict[str, dict[str, None]]:
    """Return the distinct function names for the text of each module."""
    names_by_module: dict[str, dict[str, None]] = {}
    for pipeline in program.pipelines.values():
        if not pipeline.modules:
            continue
        for _, action in [*pipeline.find_actions(PythonLoad), *pipeline.find_actions(PythonTransform)]:
            entry_point = get_python_entry_point(action)
            assert entry_point, "both kinds of action call a function"
            text = get_module_text(pipeline.modules, entry_point.file)
            if entry_point.function.isidentifier():
                names_by_module.setdefault(text, {})[entry_point.function] = None
    return names_by_module


def _extract_batch(session: CompilationSession, keys: Sequence[str]) -> list[TaskResult[dict[str, str]]]:
    results: list[TaskResult[dict[str, str]]] = []
    for key in keys:
        names, _, text = key.partition("\n")
        results.append(TaskResult({name: extract_user_function(text, name) for name in names.split()}))
    return results

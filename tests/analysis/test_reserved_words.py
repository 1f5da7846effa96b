"""Generates the words that the analysis can treat specially. Queries that differ in one do not share a result."""

import ast
import inspect
import re
from pathlib import Path

from lhpc.compiler.analysis import types as analysis_package
from lhpc.compiler.analysis.sharing.text_shapes import RESERVED_WORDS_PATH
from lhpc.compiler.analysis.types.dialect.queries import LakeflowParser
from lhpc.compiler.analysis.types.dialect.tokens import LakeflowTokenizer
from lhpc.compiler.analysis.types.functions.catalog import load_functions
from lhpc.ir import data_types

WORD = re.compile(r"[A-Za-z_]\w*")
KEYWORD_PHRASE = re.compile(r"\w+|[A-Z_ ]+")


def list_sqlglot_keywords():
    """Return the tokenizer's keywords, and the upper-case strings that the parser compares with tokens."""
    phrases = list(LakeflowTokenizer.KEYWORDS)
    for parser_class in LakeflowParser.__mro__:
        if parser_class.__module__.startswith("sqlglot"):
            phrases += re.findall(r'"([A-Z][A-Z0-9_ ]*)"', Path(inspect.getfile(parser_class)).read_text("utf-8"))
    return phrases


def list_source_constants():
    """Return the string constants of the analysis that can be keywords, type names or implicit column names."""
    phrases = []
    for path in [Path(data_types.__file__), *Path(analysis_package.__file__).parent.rglob("*.py")]:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and KEYWORD_PHRASE.fullmatch(node.value):
                phrases.append(node.value)
    return phrases


def list_result_types():
    """Return the result types of built-in functions, which contain the names of struct fields."""
    results = []
    for function in load_functions().values():
        results.append(function.result)
        for overload in (*function.overloads, *function.legacy_overloads):
            results += [overload.result, *overload.result_by_kind.values()]
    return list(filter(None, results))


def test_reserved_words_are_complete(request):
    phrases = list_sqlglot_keywords() + list_source_constants() + list_result_types()
    words = set(WORD.findall(" ".join(phrases).lower()))
    if request.config.getoption("--refresh"):
        RESERVED_WORDS_PATH.write_text("".join(f"{word}\n" for word in sorted(words)), "utf-8")
    # A surplus word only prevents some sharing, so removing a constant does not require a refresh.
    assert words - set(RESERVED_WORDS_PATH.read_text("utf-8").split()) == set(), "run pytest --refresh"

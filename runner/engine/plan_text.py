"""The canonical text of a Spark Connect plan, and the properties that decide whether its result can be cached.

Function names are matched in every string of the plan, including SQL and literals. A false match only prevents caching.
"""

import itertools
import re
from collections import defaultdict
from functools import cached_property

from google.protobuf.message import Message

from ...backends.spark.emulator.session_proxy import INPUT_ALIAS_PREFIX
from ...backends.spark.emulator.sql_rewriting import CLOCK_FUNCTIONS

# The text format escapes line breaks in strings, so these match only fields.
PLAN_ID = re.compile(r"plan_id: (\d+)\n")
CALL_SITE = re.compile(r"\n *call_site: .*")
INPUT_ALIAS = re.compile(rf"{INPUT_ALIAS_PREFIX}(\d+)")
STRING_VALUE = re.compile(r'".*"')
ESCAPE_SEQUENCE = re.compile(r"\\(?:\d{3}|.)")
WORD = re.compile(r"\w+")
VOLATILE_WORDS = {
    *("rand", "randn", "random", "randstr", "uniform", "uuid", "shuffle", "tablesample", "aes_encrypt"),
    # Spark casts strings such as 'now' to the current time.
    *("current_time", "localtime", "now", "today", "tomorrow", "yesterday"),
    # These run code that is known only at run time.
    *("reflect", "try_reflect", "java_method", "identifier", "immediate"),
}
OPAQUE_FIELD = re.compile(
    r"(?:python_udf|python_udtf|scalar_scala_udf|java_udf|cached_remote_relation|compressed_operation) \{\n"
)
"""The parts of a plan that hold serialized code, or refer to state outside the plan."""
CONVERSION_FUNCTIONS = {"try_cast", "try_parse_json", "try_to_timestamp"}
"""Unlike other `try_` functions, these propagate an error in their argument."""


class PlanText:
    def __init__(self, plan: Message) -> None:
        """`text` is equal for two plans that differ only in their generated IDs and their Python call sites."""
        text = CALL_SITE.sub("", str(plan))
        text = _renumber_matches(PLAN_ID, "plan_id: {}\n", text)
        self.text = _renumber_matches(INPUT_ALIAS, INPUT_ALIAS_PREFIX + "{}", text)

    @cached_property
    def _words(self) -> set[str]:
        strings = " ".join(set(STRING_VALUE.findall(self.text)))
        return set(WORD.findall(ESCAPE_SEQUENCE.sub(" ", strings).lower()))

    @property
    def is_volatile(self) -> bool:
        """Whether the result can change while the inputs stay the same, other than through `CLOCK_FUNCTIONS`."""
        return not self._words.isdisjoint(VOLATILE_WORDS) or OPAQUE_FIELD.search(self.text) is not None

    @property
    def reads_clock(self) -> bool:
        return not self._words.isdisjoint(CLOCK_FUNCTIONS)

    @property
    def suppresses_errors(self) -> bool:
        return any(word.startswith("try_") for word in self._words - CONVERSION_FUNCTIONS)


def _renumber_matches(pattern: re.Pattern[str], template: str, text: str) -> str:
    """Replace each match of `pattern` with `template`, filled with the index of its group among the distinct ones."""
    indexes: dict[str, int] = defaultdict(itertools.count().__next__)
    return pattern.sub(lambda match: template.format(indexes[match[1]]), text)

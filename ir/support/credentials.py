"""The credential detector. Diagnostics and redaction both use it, and every search is linear in the text length."""

import functools
import re
from collections.abc import Callable, Iterator

Range = tuple[int, int]
"""The start and end offsets of a credential in a text."""

_LOWER_CASE_TABLE = bytes(range(256)).lower()
_PREFILTER_SUBSTRINGS = {
    "pass": ["passw", "passphrase"],
    "pwd": ["pwd"],
    "secret": ["secret"],
    "token": ["token"],
    "auth": ["authorization", "authparams"],
    "bearer": ["bearer"],
    "userinfo": ["userinfo"],
    "sig": ["sig=", "accesssignature"],
    "azuresas": ["azuresas"],
}
"""Grouped by a common substring, so that most texts are searched once for each group."""
_KEY_PREFIXES = ("api", "access", "account", "private", "private ", "subscription", "functions", "keystore", "sas")
_PREFILTER_KEY = re.compile("key(?:" + "|".join(f"(?<={prefix}key)" for prefix in _KEY_PREFIXES) + ")")

_WORD_BOUNDARY = re.compile(r"[\W_]+|(?<=[a-z0-9])(?=[A-Z])")
_CREDENTIAL_KEY = re.compile(
    r"(?:password|passwd|passphrase|\bpwd|secret|token|\bauthorization|\bshared ?access ?signature"
    r"|(?:api|access|account|private|secret|subscription|functions|keystore|sas) ?key|\bauth (?:user info|params))"
    r"(?: ?\d+| value)?$"
    # Hadoop appends the storage account to these keys.
    r"|\bazure (?:account key|account oauth2 client secret|sas(?! token provider)(?=.* core)) "
)
_NON_CREDENTIAL_KEY = re.compile(
    r"^(?:is|has|use|mask|hash|require)\b|\b(?:page|next|continuation|pagination|sync|null|start|end|max) ?token$"
)

REFERENCE = re.compile(r"[$%]\{[\w!%{]|[$%]<[\w:/.-]++>|\{\{[-\s\w]|\{\w*+\}|^\{\w++[\[.(]|<<\s*+\w++\s*+>>|^dbutils\.")
"""A token, variable, parameter, format field or secret lookup: text that is replaced by a value."""
_PLACEHOLDER = re.compile(r"(?i)true|false|none|null|[x*.]+|<[^<>]*>|%s|\?|bearer|basic|")

# These patterns are slow to compile and few commands need them, so they are compiled on first use.
# A match ends with the group that captures the credential.
_UNAMBIGUOUS_FORMS = [
    (("://", "@"), r"""://[^/\s:@"']{0,256}+:(?!\d++[?;])([^/\s"']{1,256})(?=@)"""),
    (("jdbc:oracle:",), r"""\bjdbc:oracle:\w{1,10}:[^/\s@:]{1,256}+/("[^"\n]{1,256}"|[^\s"']{1,256})(?=@)"""),
    (("/", "@"), r"""(?<![^\s"'=])\w{1,128}+/([^/\s@"']{1,256}+)(?=@(?://|\(|[a-z][\w.-]{0,256}+:\d))"""),
    (("sig=",), r"""(?:[?&]|&amp;|(?<![^"']))sig=([^\s"'&;]++)"""),
    (
        ("=",),
        r"""(?:[;?&]|\A)(?:password|pwd|(?:account|shared_?access|api|secret)[_-]?key|(?:client|access|auth)"""
        r"""[_-]?(?:secret|token)|oauth2secret|(?<=[;?&])token)=(\{[^}\n]{1,256}\}(?=;)|[^\s"'&;]++)""",
    ),
    ((" password=",), r"""\b(?:host|port|dbname|user)=[^\s,]{1,256}+ password=([^\s"']++)"""),
    (
        ("authorization",),
        r"""\bauthorization\\?["']?\s{0,9}[:=,]\s{0,9}\\?["']?(?:bearer|basic|token) ([^\s"'\\,]++)""",
    ),
    (("bearer ",), r"""(?<![^"'])bearer ([\w.~+/=-]{8,}+)(?![^"'\\])"""),
    (
        ("private key-----",),
        r"""-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----\s{0,99}+((?:[\w+/=]{16,}+(?:\s|\\n)*+)++[\w+/=]*+)""",
    ),
]
"""Each pattern with lowercase substrings that every text with a match contains."""
_QUOTED = r"""\\"(?P<escaped>[^"\\\n]*+)\\"|"(?P<double>(?:[^"\\\n]|\\.)*+)"|'(?P<single>(?:[^'\n]|'')*+)'"""
_KEY = r"(?<![\w.-])(?P<key>[\w.-]++)"
_ANY_ASSIGNMENT = rf"""{_KEY}(?:\\?["']\]?)?(?:[ \t]*+(?:=>|=(?!=)|:)|(?<=["']),|(?= '))\s*+"""
_ANY_VALUE = (
    rf"""{_QUOTED}|(?P<bare>(?<=:[ \t])[^\s,](?:[^\s,}}]|[,}}](?![\s,}}\]]|$)|[ \t]++(?![\s#}}]|$))*+"""
    r"""|(?<==)[^\s"';&,)]++)"""
)
_CODE_ASSIGNMENT = (
    rf"""(?:\.(?:option|set|config)\(\s*+["'](?P<option>[\w.-]++)["'],"""
    rf"""|{_KEY}(?:["']\]?)?[ \t]*+(?:: str )?(?:=(?!=)|(?<=["']):))\s*+"""
)
_SQL_ASSIGNMENT = rf"""(?:[(,]\s*+["'`]?|(?<![\w.-])(?=\w++\s*+=>)){_KEY}["'`]?\s*+(?:=>\s*+)?"""
_TYPE_NAMES = ("str", "string", "binary")


def may_contain_credential(content: bytes) -> bool:
    """A fast prefilter: false only if no function of this module can find a credential in `content`."""
    # This runs for every file and flowgroup, and a substring search is faster in `str` than in `bytes`.
    text = content.translate(_LOWER_CASE_TABLE, b"._-\0").decode("latin-1")
    # `@` ends the password of a URL, but not at the start of a line, where generated modules have decorators.
    if "@" in text and text.count("@") > text.count("\n@"):
        return True
    for common_substring, substrings in _PREFILTER_SUBSTRINGS.items():
        if common_substring in text and any(substring in text for substring in substrings):
            return True
    return _PREFILTER_KEY.search(text) is not None


@functools.lru_cache(maxsize=4096)
def is_credential_key(key: str) -> bool:
    """Whether `key` names a credential, in any of the usual cases: `clientSecret`, `api_key`, `ssl.key.password`."""
    words = _WORD_BOUNDARY.sub(" ", key[-200:]).strip().lower()
    return bool(_CREDENTIAL_KEY.search(words)) and not _NON_CREDENTIAL_KEY.search(words)


def is_literal(value: str) -> bool:
    """Whether `value` is neither a reference nor a placeholder such as `XXX` or `<password>`."""
    return not REFERENCE.search(value) and not _PLACEHOLDER.fullmatch(value.strip())


def find_setting_credentials(key: str, value: str) -> list[str]:
    """Return the literal credentials in the option or parameter `key: value`."""
    if is_credential_key(key) and is_literal(value):
        return [value]
    return find_python_credentials(value)


def find_text_credentials(text: str) -> list[str]:
    """Return the credentials whose form is unambiguous in any text: in URLs, connection strings, headers and PEM."""
    return [text[start:end] for start, end in _find_unambiguous_ranges(text) if is_literal(text[start:end])]


def find_python_credentials(code: str) -> list[str]:
    """Also return each string literal that `code` assigns to a credential key. JAAS and JSON have the same forms."""
    return [code[start:end] for start, end in find_python_ranges(code)]


def find_python_ranges(code: str) -> Iterator[Range]:
    return _find_code_ranges(code, _CODE_ASSIGNMENT)


def find_sql_credentials(sql: str) -> list[str]:
    """Also return `password => '...'` and `OPTIONS (password '...')`. A comparison with a column is no credential."""
    return [sql[start:end] for start, end in _find_code_ranges(sql, _SQL_ASSIGNMENT)]


def is_literal_credential(key: str, value: object) -> bool:
    return isinstance(value, str) and bool(find_setting_credentials(key, value))


def find_candidate_ranges(text: str) -> Iterator[Range]:
    """Yield every value in a credential's position, references included. This favors recall, for redaction."""
    yield from _find_unambiguous_ranges(text)
    yield from find_assigned_ranges(text, is_credential_key)


def find_assigned_ranges(text: str, matches_key: Callable[[str], bool]) -> Iterator[Range]:
    """Yield the values that YAML, JSON, Python, SQL or properties syntax assigns to a key accepted by `matches_key`."""
    return _find_value_ranges(text, _ANY_ASSIGNMENT, _ANY_VALUE, matches_key)


def find_literal_ranges(text: str) -> Iterator[Range]:
    """Yield the candidates that are literal values, and not the start of a YAML block or collection."""
    for start, end in find_candidate_ranges(text):
        value = text[start:end]
        if is_literal(value) and not re.fullmatch(r"[|>][-+]?|[\[{].*", value):
            yield start, end


def mask_ranges(text: str, ranges: list[Range], keep_columns: bool = False) -> str:
    """Replace each range by `***`, or with `keep_columns` each of its non-space characters by `*`."""
    fragments: list[str] = []
    offset = 0
    for start, end in sorted(ranges):
        if end <= offset:
            continue
        fragments.append(text[offset:start])
        if keep_columns:
            fragments.append(re.sub(r"\S", "*", text[max(start, offset) : end]))
        elif start >= offset:
            fragments.append("***")
        offset = end
    return "".join(fragments) + text[offset:]


def redact_text(text: str) -> str:
    """Mask the credentials that `text` alone reveals. The compiler's `Redactor` also knows a project's values."""
    return mask_ranges(text, list(find_literal_ranges(text)))


def _find_unambiguous_ranges(text: str) -> Iterator[Range]:
    lower_text = text.lower()
    patterns = [pattern for substrings, pattern in _UNAMBIGUOUS_FORMS if all(map(lower_text.__contains__, substrings))]
    if not patterns:
        return
    for match in re.finditer("|".join(patterns), text, re.IGNORECASE):
        yield match.span(match.lastindex or 0)


def _find_code_ranges(code: str, assignment: str) -> Iterator[Range]:
    for start, end in _find_unambiguous_ranges(code):
        if is_literal(code[start:end]):
            yield start, end
    for start, end in _find_value_ranges(code, assignment, _QUOTED, is_credential_key):
        value = code[start:end]
        # Code also maps such keys to column names, secret names and types.
        is_name = value.lower() in _TYPE_NAMES or (value.islower() and is_credential_key(value.rstrip("0123456789")))
        if is_literal(value) and not is_name:
            yield start, end


def _find_value_ranges(
    text: str, assignment_pattern: str, value_pattern: str, matches_key: Callable[[str], bool]
) -> Iterator[Range]:
    assignment = re.compile(assignment_pattern)
    value = re.compile(value_pattern)
    offset = 0
    while key_match := assignment.search(text, offset):
        offset = key_match.end()
        if matches_key(key_match[key_match.lastgroup or 0]) and (value_match := value.match(text, offset)):
            offset = value_match.end()
            yield value_match.span(value_match.lastgroup or 0)

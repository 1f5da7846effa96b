import random
import re

from lhpc.compiler.analysis.types.dialect.tokens import DIALECT, LakeflowTokenizer, tokenize_text
from sql_fixtures import read_queries
from sqlglot.errors import TokenError

INSERTIONS = [
    *("; -- a", "/* ' */", "/* /* */ */", "-- '\n", "ORDER /* a */ BY", 'GROUP BY"a"', "order\n by", "show", "begin"),
    *("@v1", "@", "'", "`", "`a``b`", "'a''b'", r"r'\'", r"'\''", "X'1F'", '"a"', "é", "a€b", "\u00a0", "\r\n"),
    *(" ${a} ", " x_${a}_y ", " 1_{a} ", "$", "{", ".5", "1.", "1e-5", "1e", "10L", "1.2.3", "<=>", "|>", "?::", "-"),
]


def list_tokens(tokenize, text):
    try:
        return [(token.token_type, token.text, token.start, token.end) for token in tokenize(text)]
    except TokenError:
        return None


def test_tokens_equal_those_of_sqlglot():
    generator = random.Random(0)
    queries = [query for query in read_queries("valid.sql") + read_queries("databricks.sql") if "/*+" not in query]
    for insertion in INSERTIONS * 8:
        pieces = re.findall(r"\w+|\W", generator.choice(queries))[:40]
        pieces.insert(generator.randrange(len(pieces)), insertion)
        text = "".join(pieces)
        assert list_tokens(tokenize_text, text) == list_tokens(LakeflowTokenizer(DIALECT).tokenize, text), text

"""A query whose table names are masked has the same signatures as one that is analyzed as written."""

import pytest
from lhpc.compiler import Options
from lhpc.compiler.review.analysis import query_cache
from lhpc.compiler.review.analysis.signatures import RowSignature, create_opaque_row, derive_column
from lhpc.compiler.review.analysis.sql_signatures import compute_query_signature
from lhpc.compiler.session.session import CompilationSession

ORDERS = RowSignature({}).add_columns(
    derive_column(name).assign_type("int").assign_name(name) for name in ("id", "amount", "orders", "view_0")
)
TABLES = {"orders": ORDERS, "main.sales.stores": create_opaque_row("stores")}
QUERIES = [
    "SELECT id, amount + 1 FROM STREAM(orders)",
    "SELECT * FROM ORDERS JOIN main.sales.stores USING (id)",
    "SELECT orders.id, stores.* EXCEPT (city) FROM orders, main.sales.stores",
    "SELECT orders FROM orders",
    "SELECT view_0 FROM orders",
    "SELECT (SELECT count(*) FROM orders) AS total, (SELECT max(id) FROM orders) FROM main.sales.stores",
    "WITH orders AS (SELECT id FROM orders) SELECT * FROM orders",
    "SELECT id FROM orders UNION ALL SELECT id FROM `orders` UNION ALL SELECT id FROM other",
    "SELECT city, hash(*) AS digest FROM main.sales.stores LATERAL VIEW unknown_function(tags) t",
    "DELETE FROM orders",
]


def create_cache(root):
    return query_cache.QueryCache(CompilationSession(Options(root=root)).cache)


@pytest.mark.parametrize("sql", QUERIES)
def test_masking_does_not_change_signatures(sql, tmp_path, monkeypatch):
    actual = compute_query_signature(sql, TABLES, create_cache(tmp_path))
    monkeypatch.setattr(query_cache.QueryCache, "_mask_table_names", lambda _, text, keys: (text, {}))
    assert actual == compute_query_signature(sql, TABLES, create_cache(tmp_path))


def test_derivation_is_shared_by_instances_and_stored_on_disk(tmp_path, monkeypatch):
    disk_cache = CompilationSession(Options(root=tmp_path)).cache
    expected = compute_query_signature("SELECT id + 1 AS id FROM a", {"a": ORDERS}, query_cache.QueryCache(disk_cache))
    disk_cache.save()
    monkeypatch.setattr(query_cache, "derive_query", lambda request: pytest.fail(f"{request} is not cached"))
    assert compute_query_signature("SELECT id + 1 AS id FROM b", {"b": ORDERS}, create_cache(tmp_path)) == expected

"""Reviews of changes to more columns or tables than the limits that keep a review linear."""

from unittest.mock import Mock

import pytest
from lhpc.compiler.review.analysis import project_version
from lhpc.compiler.review.model.settings import NameOrder

COLUMN_COUNT = 250
FLOWGROUP = """\
pipeline: wide
flowgroup: wide
actions:
  - name: write_wide
    type: write
    write_target:
      type: materialized_view
      catalog: main
      schema: gold
      table: wide
      sql: |
        SELECT
"""


def test_each_retyped_column_is_located_on_its_line(create_pair):
    pair = create_pair()
    columns = ",\n".join(f"          CAST(1 AS INT) AS c{index}" for index in range(COLUMN_COUNT))
    pair.edit_both("wide", None, f"{FLOWGROUP}{columns}\n")
    pair.edit_new("wide", "AS INT", "AS STRING")
    lines = {change.object: change.source.text for change in pair.create_review().changes if change.kind == "column"}
    assert len(lines) == COLUMN_COUNT
    for name, text in lines.items():
        assert text.rstrip(",") == f"CAST(1 AS STRING) AS {name.rpartition('.')[2]}"


def test_schemas_of_many_changed_tables_are_inferred_together(create_pair, monkeypatch):
    table_count = 40
    pair = create_pair()
    flowgroups = [FLOWGROUP.replace("wide", f"t{index}") + "          1 AS id\n" for index in range(table_count)]
    pair.edit_both("many", None, "---\n".join(flowgroups))
    pair.edit_new("many", "1 AS id", "'a' AS id")
    infer_columns = Mock(wraps=project_version.infer_columns)
    monkeypatch.setattr(project_version, "infer_columns", infer_columns)
    changes = pair.create_review().changes
    assert sum(change.count for change in changes if change.kind == "column") == table_count
    assert infer_columns.call_count < table_count


@pytest.mark.parametrize(
    ("new_names", "is_compatible"), [("abcd", True), ("ab", True), ("axc", True), ("xabc", False), ("ac", False)]
)
def test_positional_order_requires_equal_indexes(new_names, is_compatible):
    assert NameOrder(tuple("abc"), True).is_compatible(NameOrder(tuple(new_names), True)) is is_compatible

"""Everyday edits to the example project, none of which may be rated above `safe`."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.tools

EXAMPLE = Path(__file__).parents[2] / "examples/retail"
BLUEPRINT = "blueprints/shop_orders.yaml"
CUSTOMERS = "pipelines/customers/customers_history.yaml"
CONFIG = "config/pipeline_config.yaml"
DAILY_SALES = "sql/daily_sales.sql"
RULES = "expectations/orders.yaml"
SALES = "pipelines/sales/sales.yaml"
STREAM = "FROM stream(v_%{shop}_renamed)"
TEMPLATE = "templates/ingest_csv.yaml"
NEW_VIEW = """\
pipeline: retail_gold
flowgroup: top_skus
actions:
  - name: write_top_skus
    type: write
    write_target:
      type: materialized_view
      catalog: ${catalog}
      schema: gold
      table: top_skus
      sql: SELECT sku, sum(quantity) AS units FROM ${catalog}.silver.orders GROUP BY sku
"""
NEW_FEED = """\
pipeline: crm_bronze
flowgroup: leads
presets: [bronze]
use_template: ingest_csv
template_parameters: {table: leads, directory: crm/leads, columns: schemas/customer_changes.yaml}
"""
EDITS = {
    "add_tenant": [
        ("pipelines/shops/valley.yaml", None, "use_blueprint: shop_orders\nparameters: {shop: valley, country: DE}")
    ],
    "change_tenant_constant": [("pipelines/shops/meadow.yaml", "country: NL", "country: BE")],
    "add_materialized_view": [("pipelines/sales/top_skus.yaml", None, NEW_VIEW)],
    "add_feed": [("pipelines/customers/leads.yaml", None, NEW_FEED)],
    "add_view_column": [(DAILY_SALES, "AS revenue", "AS revenue, max(amount) AS largest")],
    "filter_view": [(DAILY_SALES, "GROUP BY", "WHERE amount > 0\nGROUP BY")],
    "regroup_view": [(DAILY_SALES, "shop, order_date", "shop, country, order_date")],
    "count_distinct_in_view": [(DAILY_SALES, "count(*)", "count(DISTINCT order_id)")],
    "reorder_view_columns": [(DAILY_SALES, "SELECT shop, order_date", "SELECT order_date, shop")],
    "change_view_join": [("sql/tier_sales.sql", "LEFT JOIN", "JOIN")],
    "change_view_default": [("sql/tier_sales.sql", "'none'", "'unknown'")],
    "add_sql_comment": [(DAILY_SALES, "SELECT", "-- One row for each shop and day.\nSELECT")],
    "change_keyword_case": [(DAILY_SALES, "GROUP BY", "group by"), (DAILY_SALES, "sum(", "SUM(")],
    "change_view_comment": [(SALES, "by shop and day", "by day and shop")],
    "cluster_view": [(SALES, "table: daily_sales", "table: daily_sales\n          cluster_columns: [shop]")],
    "tag_view": [(SALES, "table: daily_sales", "table: daily_sales\n          tags: {owner: finance}")],
    "rename_view_write": [(SALES, "write_daily_sales", "publish_daily_sales")],
    "rename_flowgroup": [(CUSTOMERS, "flowgroup: customers_history", "flowgroup: customer_versions")],
    "change_table_comment": [(CUSTOMERS, "Each customer", "Every customer")],
    "rename_load_view": [(CUSTOMERS, "v_customer_changes", "v_crm_changes")],
    "add_cdc_column": [(CUSTOMERS, "email, tier]", "email, tier, operation]")],
    "enable_change_feed": [
        (CUSTOMERS, "mode: cdc", "mode: cdc\n      table_properties: {delta.enableChangeDataFeed: true}")
    ],
    "guard_against_reset": [
        (CUSTOMERS, "mode: cdc", "mode: cdc\n      table_properties: {pipelines.reset.allowed: false}")
    ],
    "skip_change_commits": [
        (CUSTOMERS, "table: customer_changes", "table: customer_changes\n      options: {skipChangeCommits: true}")
    ],
    "filter_stream": [(BLUEPRINT, STREAM, f"{STREAM} WHERE sku IS NOT NULL")],
    "change_stream_expression": [(BLUEPRINT, "quantity * unit_price", "round(quantity * unit_price, 1)")],
    "normalize_stream_column": [(BLUEPRINT, " sku,", " upper(trim(sku)) AS sku,")],
    "add_stream_column": [
        (BLUEPRINT, " sku,", " sku, unit_price,"),
        ("schemas/orders.yaml", "columns:\n", "columns:\n  - {name: unit_price, type: 'DECIMAL(10,2)'}\n"),
        ("sql/archived_orders.sql", " sku,", " sku, CAST(NULL AS DECIMAL(10, 2)) AS unit_price,"),
    ],
    "alias_stream": [(BLUEPRINT, STREAM, f"{STREAM} AS orders"), (BLUEPRINT, " sku,", " orders.sku,")],
    "wrap_stream_in_cte": [
        (BLUEPRINT, "SELECT '%{shop}'", f"WITH orders AS (SELECT * {STREAM}) SELECT '%{{shop}}'"),
        (BLUEPRINT, f"  {STREAM}\n", "  FROM orders\n"),
    ],
    "rename_intermediate_view": [(BLUEPRINT, "_priced", "_valued")],
    "add_expectation": [(RULES, '"quantity > 0"', '"sku IS NOT NULL": {name: has_sku, action: warn}\n"quantity > 0"')],
    "tighten_expectation": [(RULES, "quantity > 0", "quantity BETWEEN 1 AND 999")],
    "relax_expectation": [(RULES, "action: fail", "action: warn")],
    "add_column_comment": [("schemas/orders.yaml", "sku, type: STRING", "sku, type: STRING, comment: The article.")],
    "limit_trigger_size": [(TEMPLATE, "header: true", "header: true\n        cloudFiles.maxFilesPerTrigger: 100")],
    "change_preset_property": [("presets/bronze.yaml", "layer: bronze", "layer: raw")],
    "add_metadata_column": [
        ("lhp.yaml", "  columns:\n", "  columns:\n    _day: {expression: F.current_date(), applies_to: [view]}\n"),
        ("presets/bronze.yaml", "[_ingested_at,", "[_day, _ingested_at,"),
    ],
    "change_on_call_address": [("substitutions/prod.yaml", "data-on-call@", "platform@")],
    "add_pipeline_tag": [(CONFIG, "product: retail", "product: retail\n    team: data")],
    "add_alert": [("substitutions/prod.yaml", "[on-update-failure]", "[on-update-failure, on-flow-failure]")],
    "enable_photon": [(CONFIG, "serverless: true", "serverless: true\n  photon: true")],
}


@pytest.mark.parametrize("name", EDITS)
def test_edit_is_safe(name, create_pair):
    pair = create_pair(EXAMPLE)
    for edit in EDITS[name]:
        pair.edit_new(*edit)
    review = pair.create_review()
    assert [change.summary for change in review.changes if change.risk != "safe"] == []
    assert review.changes or not review.changed_file_count


def test_retired_tenant_is_deleted_from_the_shared_table(create_pair):
    pair = create_pair(EXAMPLE)
    pair.edit_new("pipelines/shops/meadow.yaml", None, None)
    steps = pair.create_review().build_runbook()
    (step,) = [step for step in steps if "DELETE" in "".join(step.commands)]
    assert step.commands == ["DELETE FROM retail_prod.silver.orders WHERE shop = 'meadow' AND country = 'NL';"]
    assert "matching rows from `f_archived_orders`" in step.discards

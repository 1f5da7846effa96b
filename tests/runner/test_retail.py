"""The example project, compared with totals that plain Python computes from its samples."""

import csv
from collections import Counter
from decimal import Decimal

import pytest

pytestmark = pytest.mark.spark
LANDING = "samples/Volumes/retail_dev/landing/files"
SALES_QUERY = "SELECT shop, order_date, orders, revenue FROM retail_dev.gold.daily_sales"
HEADER = "OrderNo,CustomerNo,Article,Day,Qty,Price\n"
NEW_FILE = {f"{LANDING}/meadow/orders/2025-03-03.csv": HEADER + "103,1,KETTLE,2025-03-03,2,40.00\n"}


def compute_expected_sales(root):
    order_counts = Counter()
    revenues = Counter()
    for row in csv.DictReader((root / "samples/tables/retail_dev.archive.orders.csv").read_text().splitlines()):
        order_counts[row["shop"], row["order_date"]] += 1
        revenues[row["shop"], row["order_date"]] += Decimal(row["amount"])
    for file in (root / LANDING).glob("*/orders/*.csv"):
        shop = file.parts[-3]
        for row in csv.DictReader(file.read_text().splitlines(), delimiter=";" if shop == "summit" else ","):
            if int(row["Qty"]) > 0:
                order_counts[shop, row["Day"]] += 1
                revenues[shop, row["Day"]] += int(row["Qty"]) * Decimal(row["Price"])
    return sorted(((*key, order_counts[key], revenues[key]) for key in order_counts), key=repr)


def get_cells_after(result, label):
    return next(line.partition(label)[2].split() for line in result.stdout.splitlines() if label in line)


def test_second_run_reads_only_the_new_file(warm_project, retail_directory):
    first = warm_project.copy_from(retail_directory).run_pipelines()
    assert get_cells_after(first, "retail_dev.silver.orders") == ["10", "+10"]
    expected_summary = ["drop", "3", "8", "1", "retail_silver/v_harbour_checked", "(1)"]
    assert get_cells_after(first, "positive_quantity") == expected_summary
    tiers = warm_project.run_command(
        "query", "--format", "csv", "SELECT * FROM retail_dev.gold.tier_sales ORDER BY tier"
    )
    assert tiers.stdout == "tier,orders,revenue\nbasic,5,105.00\nnone,1,4.50\nplus,4,102.50\n"

    second = warm_project.write_files(NEW_FILE).run_pipelines()
    assert get_cells_after(second, "retail_dev.silver.orders") == ["11", "+1"]
    assert get_cells_after(second, "retail_dev.bronze.harbour_orders") == ["5"]
    assert warm_project.query_rows(SALES_QUERY) == compute_expected_sales(warm_project.root)
    assert warm_project.show_rows("retail_dev.gold.daily_sales") == compute_expected_sales(warm_project.root)
    assert list(warm_project.root.parent.iterdir()) == [warm_project.root]


def test_table_is_recreated_when_its_sources_change(warm_project, retail_directory):
    warm_project.copy_from(retail_directory).run_pipelines()
    warm_project.write_files(
        {
            "pipelines/shops/alpine.yaml": "use_blueprint: shop_orders\nparameters: {shop: alpine, country: CH}\n",
            f"{LANDING}/alpine/orders/a.csv": HEADER + "1,1,X,2025-03-03,1,2\n",
        }
    )
    warm_project.run_pipelines("--select", "alpine_bronze meadow_bronze", "--full-refresh")
    assert "retail_dev.silver.orders was recreated" in warm_project.run_pipelines("--select", "retail_silver+").stderr
    assert warm_project.query_rows(SALES_QUERY) == compute_expected_sales(warm_project.root)


def test_remote_server_produces_the_same_rows(spark_server, cold_project, retail_directory, tmp_path):
    alias = tmp_path / "alias"
    alias.symlink_to(cold_project.root)
    spark_server.wait_until_ready()
    remote = ["--remote", spark_server.address, "--remote-root", f"file://{alias}"]
    cold_project.copy_from(retail_directory).run_pipelines(*remote)
    expected_sales = compute_expected_sales(cold_project.root)
    assert cold_project.query_rows(SALES_QUERY, *remote) == expected_sales
    assert cold_project.show_rows("retail_dev.gold.daily_sales", *remote) == expected_sales
    rejected = cold_project.run_pipelines("--remote", f"{spark_server.address}0", exit_code=1)
    assert "LHP-IO-140" in rejected.stderr and "Invalid authentication token" in rejected.stderr
    assert spark_server.address.rpartition("=")[2] not in rejected.stderr
    assert "No Spark session" in cold_project.run_command("spark", "status").stdout

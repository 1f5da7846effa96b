"""The explorer in headless Chromium, opened from its file."""

import json
import os
import shutil

import pytest

pytestmark = pytest.mark.browser
FLAGS = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
ENTER = "\ue007"
TAB = "\ue004"
LEFT = "\ue012"
RIGHT = "\ue014"
DOWN = "\ue015"
MARKUP = "</script><img src=x onerror=alert(1)> <b>bold</b> &amp; <!-- $style é🙂"


@pytest.fixture(scope="module")
def driver():
    webdriver = pytest.importorskip("selenium.webdriver", reason="needs selenium, from the `dev` extra")
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    driver_path = shutil.which("chromedriver")
    if not (browser and driver_path):
        pytest.skip("needs chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in [*FLAGS.split(), "disable-sync", "window-size=1360,900", *(["no-sandbox"] if as_root else [])]:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver_path)) as driver:
        yield driver


class Page:
    def __init__(self, driver):
        self.driver = driver

    def get_texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((element) => element.textContent)"
        return self.driver.execute_script(script, selector)

    def wait_for_text(self, text, selector="h1"):
        from selenium.webdriver.support.wait import WebDriverWait

        wait = WebDriverWait(self.driver, 30, 0.05)
        wait.until(lambda _: text in self.get_texts(selector), f"{selector} never read {text!r}")

    def click(self, region, text):
        self.driver.find_element("css selector", region).find_element("partial link text", text).click()

    def press_keys(self, *keys):
        for key in keys:
            self.driver.switch_to.active_element.send_keys(key)

    def select_tab(self, name):
        self.click(".tabs", name)
        self.wait_for_text(name.lower(), '.tabs [aria-current="true"]')


@pytest.fixture
def open_explorer(driver, run):
    def open_page(root, name):
        result = run(root, "docs", "--include-tests")
        assert result.exit_code == 0, result.output
        driver.get(result.output.split()[-1])
        page = Page(driver)
        page.wait_for_text(name)
        return page

    yield open_page
    assert driver.get_log("browser") == []
    assert driver.execute_script("return performance.getEntriesByType('resource')") == []


def create_view_yaml(table, sql, **settings):
    target = {"type": "materialized_view", "catalog": "c", "schema": "s", "table": table, "sql": sql, **settings}
    action = {"name": "w", "type": "write", "write_target": target}
    return json.dumps({"pipeline": "p", "flowgroup": table, "actions": [action]}, ensure_ascii=False)


def test_search_select_and_follow_lineage(open_explorer, example):
    page = open_explorer(example, "retail")
    page.click("#graph", "retail_silver")
    page.wait_for_text("retail_silver")
    page.press_keys("/", "DAILY gold")
    page.click("#results", "daily_sales")
    page.wait_for_text("retail_dev.gold.daily_sales")
    assert {"harbour_orders", "orders"} < set(page.get_texts("#graph b"))
    assert "tier_sales" not in page.get_texts("#graph b")
    page.click("#graph", "harbour_orders")
    page.wait_for_text("retail_dev.bronze.harbour_orders")
    page.click("#details", "OrderNo")
    page.wait_for_text("retail_dev.bronze.harbour_orders.OrderNo")
    assert "order_id" in page.get_texts("#graph b")
    page.select_tab("Lineage")
    page.click("#details", "silver.orders.order_id")
    page.wait_for_text("retail_dev.silver.orders.order_id")
    page.select_tab("Expectations")
    assert page.get_texts("#details .drop")
    page.select_tab("Source")
    assert "blueprints/shop_orders.yaml" in page.get_texts("summary")
    page.select_tab("Code")
    page.wait_for_text("def", "pre .key")
    page.driver.back()
    page.wait_for_text("source", '.tabs [aria-current="true"]')


def test_column_lineage_marks_presumed_and_indirect_columns(open_explorer, project):
    views = {"copy": "SELECT * FROM c.s.raw", "filtered": "SELECT 1 AS flag FROM c.s.raw WHERE id > 0"}
    page = open_explorer(
        project({f"pipelines/{name}.yaml": create_view_yaml(name, sql) for name, sql in views.items()}), "example"
    )
    page.driver.execute_script("location.hash = 'table=c.s.raw&column=id&tab=lineage'")
    page.wait_for_text("c.s.raw.id")
    assert page.get_texts(".sides td:first-child") == ["c.s.copy.id (presumed)", "c.s.filtered.flag (indirect)"]


def test_lineage_tab_reports_stop_at_python_transform(open_explorer, project):
    flowgroup = """\
        pipeline: p
        flowgroup: scores
        actions:
          - {name: load, type: load, source: {type: sql, sql: SELECT id FROM c.s.a}, target: v_a}
          - name: score
            type: transform
            transform_type: python
            source: v_a
            module_path: score.py
            function_name: score
            target: v_scored
        """
    files = {
        "score.py": "import models\n\ndef score(df, spark, parameters):\n    return models.apply(df)\n",
        "pipelines/scores.yaml": flowgroup
        + "  - {name: w, type: write, source: v_scored, write_target: "
        + "{type: materialized_view, catalog: c, schema: s, table: scores}}",
        "pipelines/a.yaml": create_view_yaml("a", "SELECT 1 AS id"),
    }
    page = open_explorer(project(files), "example")
    page.driver.execute_script("location.hash = 'table=c.s.a&column=id&tab=lineage'")
    page.wait_for_text("c.s.a.id")
    (message,) = page.get_texts(".stop")
    assert message.startswith("Lineage stops at v_scored: ")


def test_link_to_unknown_table_shows_not_found(open_explorer, example):
    page = open_explorer(example, "retail")
    page.driver.execute_script("location.hash = 'table=c.s.removed'")
    page.wait_for_text("Not found")
    assert '"c.s.removed"' in page.get_texts("#details .note")[0]


def test_back_restores_scroll_offset(open_explorer, project):
    views = [create_view_yaml(f"t{index}", "SELECT 1 AS x") for index in range(60)]
    page = open_explorer(project({"pipelines/all.yaml": "\n---\n".join(views)}), "example")
    page.click("#details", "p")
    page.wait_for_text("p")
    page.driver.execute_script("details.scrollTop = 300; location.hash = 'table=c.s.t1'")
    page.wait_for_text("c.s.t1")
    page.driver.back()
    page.wait_for_text("p")
    assert page.driver.execute_script("return details.scrollTop") == 300


def test_tabs_fit_narrow_viewport(open_explorer, example):
    page = open_explorer(example, "retail")
    metrics = {"width": 400, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    try:
        page.driver.execute_script("location.hash = 'table=retail_dev.silver.orders&tab=code'")
        page.wait_for_text("def", "pre .key")
        assert page.driver.execute_script("return [document.body.scrollWidth, details.scrollWidth <= 400]") == [
            400,
            True,
        ]
    finally:
        page.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_long_names_wrap_in_cards_and_tables(open_explorer, project):
    name = "customer_lifetime_value_by_acquisition_channel_and_region_with_returns_v2"
    page = open_explorer(project({"pipelines/a.yaml": create_view_yaml(name, f"SELECT 1 AS {name}")}), "example")
    metrics = {"width": 400, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    try:
        page.driver.execute_script(f"location.hash = 'table=c.s.{name}'")
        page.wait_for_text(f"c.s.{name}")
        script = """return [...document.querySelectorAll("#graph .card, #graph b, #details")].map((element) =>
            element.scrollWidth <= element.clientWidth + 1 &&
            (element.id === "details" || element.scrollHeight <= element.clientHeight + 1))"""
        assert page.driver.execute_script(script) == [True, True, True]
        type_edge = page.driver.execute_script("return document.querySelector('td code').getBoundingClientRect().right")
        assert type_edge <= 400
    finally:
        page.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_keyboard_navigation_reaches_graph_tabs_and_results(open_explorer, project):
    views = {"a": "SELECT 1 AS x", "b": "SELECT x FROM c.s.a", "b2": "SELECT x AS y FROM c.s.b"}
    page = open_explorer(
        project({f"pipelines/{name}.yaml": create_view_yaml(name, sql) for name, sql in views.items()}), "example"
    )
    page.press_keys("/", "s.b", ENTER)
    page.wait_for_text("c.s.b")
    page.press_keys(LEFT, ENTER)
    page.wait_for_text("c.s.a")
    page.press_keys(RIGHT, RIGHT, ENTER)
    page.wait_for_text("c.s.b2")
    page.press_keys(TAB, TAB, TAB, ENTER)
    page.wait_for_text("lineage", '.tabs [aria-current="true"]')
    assert page.get_texts(".sides td") == ["c.s.b", "1", "c.s.a", "2"]
    page.press_keys(TAB, ENTER)
    page.wait_for_text("expectations", '.tabs [aria-current="true"]')
    page.press_keys("/", "s.b", DOWN, DOWN, ENTER)
    page.wait_for_text("c.s.b2")
    assert page.get_texts(":focus b") == ["b2"]


def test_markup_is_escaped(open_explorer, project):
    column = "<img src=x>#&=%"
    text = create_view_yaml("__proto__", f"SELECT 1 AS `{column}`", description=MARKUP)
    page = open_explorer(project({"lhp.yaml": "name: <i>shop</i>", "pipelines/a.yaml": text}), "<i>shop</i>")
    page.press_keys("/", "onerror", ENTER)
    page.wait_for_text(MARKUP, ".description")
    page.click("#details", column)
    page.wait_for_text(f"c.s.__proto__.{column}")
    page.select_tab("Source")
    page.wait_for_text(text, "pre")
    assert page.get_texts("img, i, #details b") == []


def test_large_graph_is_truncated_but_keeps_upstream_tables(open_explorer, project):
    views = [
        create_view_yaml("root", "SELECT 1 AS x"),
        create_view_yaml("raw", "SELECT x FROM c.s.root"),
        create_view_yaml("hub", "SELECT x FROM c.s.raw"),
    ]
    views += [create_view_yaml(f"t{index}", "SELECT x FROM c.s.hub") for index in range(4000)]
    page = open_explorer(project({"pipelines/all.yaml": "\n---\n".join(views)}), "example")
    page.press_keys("/", "hub", ENTER)
    page.wait_for_text("Lineage of c.s.hub: 150 of 4,003 drawn", "#caption")
    assert {"root", "raw"} < set(page.get_texts("#graph b"))
    page.select_tab("Lineage")
    assert len(page.get_texts(".sides a")) == 4002
    page.press_keys("/", "t39")
    page.wait_for_text("111 results, the first 100 shown", "#count")
    page.press_keys("99", ENTER)
    page.wait_for_text("c.s.t3999")
    assert sorted(page.get_texts("#graph b")) == ["hub", "raw", "root", "t3999"]

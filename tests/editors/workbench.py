"""Starts code-server with the packaged extension, and drives it in headless Chromium."""

import contextlib
import json
import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver import ActionChains, Keys

TIMEOUT_SECONDS = int(os.environ.get("WORKBENCH_TIMEOUT_SECONDS", 240))
BROWSER_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--window-size=1360,900",
]
SETTINGS = {
    "lhpc.path": str(Path(sys.executable).with_name("lhpc")),
    "telemetry.telemetryLevel": "off",
    "update.mode": "none",
    "extensions.autoCheckUpdates": False,
    "extensions.autoUpdate": False,
    "chat.disableAIFeatures": True,
    "json.schemaDownload.enable": False,
    "remote.autoForwardPorts": False,
    "workbench.reduceMotion": "on",
    "editor.cursorBlinking": "solid",
    "git.enabled": False,
    "files.autoSave": "off",
    "editor.minimap.enabled": False,
    "editor.quickSuggestions": {"other": "off", "comments": "off", "strings": "off"},
    "security.workspace.trust.enabled": False,
    "window.autoDetectColorScheme": True,
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
}


def wait_until(condition, description):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        # The workbench replaces elements and frames at any time.
        with contextlib.suppress(WebDriverException):
            result = condition()
            if result:
                return result
        time.sleep(0.2)
    raise TimeoutError(f"Timed out after {TIMEOUT_SECONDS} s waiting for {description}")


@contextlib.contextmanager
def start_code_server(directory, extension_package, password, settings):
    """Yield the URL of a server on the loopback interface, whose state is in `directory`."""
    settings_file = directory / "data" / "User" / "settings.json"
    settings_file.parent.mkdir(parents=True)
    settings_file.write_text(json.dumps(SETTINGS | settings))
    environment = os.environ | {
        # code-server runs the first `node` on PATH, and needs the version that was installed beside it.
        "PATH": os.pathsep.join([str(Path(shutil.which("code-server")).parent), os.environ["PATH"]]),
        "EXTENSIONS_GALLERY": "{}",
        "PASSWORD": password,
        "XDG_CONFIG_HOME": str(directory),
        "XDG_DATA_HOME": str(directory),
    }
    command = ["code-server", "--disable-telemetry", "--disable-update-check", f"--user-data-dir={directory / 'data'}"]
    command.append(f"--extensions-dir={directory / 'extensions'}")
    subprocess.run([*command, "--install-extension", extension_package], env=environment, check=True)
    log_file = directory / "server.log"
    with log_file.open("w") as log:
        process = subprocess.Popen(
            [*command, "--bind-addr=127.0.0.1:0", "--disable-proxy"],
            env=environment,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        yield wait_until(lambda: re.search(r"http://127\.0\.0\.1:\d+", log_file.read_text()), "code-server")[0]
    finally:
        os.killpg(process.pid, signal.SIGTERM)
        process.wait()


@contextlib.contextmanager
def open_workbench(directory, extension_package, root, settings):
    password = secrets.token_hex()
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in BROWSER_FLAGS:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    service = webdriver.ChromeService(shutil.which("chromedriver"))
    server = start_code_server(directory, extension_package, password, settings)
    with server as url, webdriver.Chrome(options, service) as driver:
        driver.get(f"{url}/?folder={root}")
        workbench = Workbench(driver, root)
        workbench.find_element("[name=password]").send_keys(password, Keys.ENTER)
        try:
            yield workbench
        finally:
            driver.save_screenshot(directory / "last.png")


class Workbench:
    def __init__(self, driver, root):
        self.driver = driver
        self.root = root

    def query_element(self, selector, text=""):
        script = """
            return [...document.querySelectorAll(arguments[0])].find((element) =>
                (element.closest("select") ?? element).checkVisibility() &&
                element.textContent.replaceAll("\u00a0", " ").includes(arguments[1]))"""
        return self.driver.execute_script(script, selector, text)

    def find_element(self, selector, text=""):
        return wait_until(lambda: self.query_element(selector, text), f"{selector} with the text {text!r}")

    def click_element(self, selector, text=""):
        def try_click():
            element = self.query_element(selector, text)
            if element:
                element.click()
            return element

        wait_until(try_click, f"a click on {selector} with the text {text!r}")

    def wait_for_removal(self, selector, text=""):
        wait_until(lambda: not self.query_element(selector, text), f"the removal of {selector} with the text {text!r}")

    def press_keys(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def press_control(self, key):
        ActionChains(self.driver).key_down(Keys.CONTROL).send_keys(key).key_up(Keys.CONTROL).perform()

    def replace_input(self, text):
        """Insert `text` in one event, because a quick pick searches again after each key."""
        self.press_control("a")
        self.driver.execute_cdp_cmd("Input.insertText", {"text": text})

    def pick_item(self, query, label):
        """Type `query` into the open quick pick, and accept the item `label`."""
        self.find_element(".quick-input-box input")
        self.replace_input(query)
        self.find_element(".quick-input-list .monaco-list-row.focused", label)
        self.press_keys(Keys.ENTER)

    def answer_prompt(self, title, answer):
        self.find_element(".quick-input-title", title)
        self.press_control("a")
        self.press_keys(answer or Keys.DELETE, Keys.ENTER)

    def run_command(self, title):
        self.click_element(".command-center-center")
        self.pick_item(f">{title}", title)

    def open_file(self, file, text):
        """Open `file` in the first editor group, with the cursor before the first occurrence of `text` on disk."""
        before = (self.root / file).read_text().partition(text)[0].split("\n")
        first_tab = self.query_element(".tab.active")
        if first_tab:
            first_tab.click()
        self.click_element(".command-center-center")
        self.pick_item(f"{self.root / file}:{len(before)}:{len(before[-1]) + 1}", Path(file).name)
        self.find_element(f'.monaco-editor.focused[data-uri$="{file}"]')
        self.find_element(".statusbar-item", f"Ln {len(before)}, Col {len(before[-1]) + 1}")

    def wait_for_editor_text(self, file, text):
        self.find_element(f'.monaco-editor[data-uri$="{file}"] .view-line', text)

    @contextlib.contextmanager
    def enter_webview(self):
        def try_switch():
            self.driver.switch_to.default_content()
            for selector in ("iframe.webview.ready", "#active-frame"):
                self.driver.switch_to.frame(self.driver.find_element("css selector", selector))
            return self.query_element("#graph")

        try:
            wait_until(try_switch, "the webview")
            yield
        finally:
            self.driver.switch_to.default_content()

    def set_color_scheme(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        self.find_element(".monaco-workbench.vs-dark" if scheme == "dark" else ".monaco-workbench.vs")

"""Headless browsers, and the few things that a reader does with the results page."""
import os
import shutil

import pytest

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--disable-dev-shm-usage"]
DESKTOP, PHONE = 1200, 320
BACKSPACE, ENTER = "\ue003", "\ue007"


def start_chromium(folder):
    """Skips the test where Chromium, its driver or Selenium is absent."""
    chromium, chromedriver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and chromedriver):
        pytest.skip("chromium and chromedriver are not on PATH; .ci/packages/browser lists them")
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    # Chromium cannot start its sandbox as root.
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    for flag in [*FLAGS, *as_root, f"--user-data-dir={folder}"]:
        options.add_argument(flag)
    options.accept_insecure_certs = True
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=webdriver.chrome.service.Service(chromedriver), options=options)


class Page:
    """Each action returns once the page has finished loading what the action asked for."""

    def __init__(self, driver):
        self.driver = driver
        self.expected_failures = []

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def wait(self, condition):
        from selenium.webdriver.support.wait import WebDriverWait
        return WebDriverWait(self.driver, 60, poll_frequency=0.03).until(lambda _: condition())

    def value(self, selector):
        return self.find(selector).get_property("value")

    def settle(self):
        self.wait(lambda: self.run("""
            const name = location.hash.slice(2).split("?")[0] || "Experiments";
            return document.querySelector("h1")?.textContent === name
                && !document.querySelector("[aria-busy]")"""))

    def open(self, daemon, name=""):
        self.driver.get(f"{daemon.url}/#/{name}")
        self.settle()

    def open_file(self, path):
        self.driver.get(path.as_uri())
        self.wait(lambda: self.texts("#results"))

    def hurry(self):
        """Until the page is next loaded, its long waits are over in a moment."""
        self.run("""window.realSetTimeout = setTimeout.bind(window);
            window.setTimeout = (work, wait) => realSetTimeout(work, wait / 100)""")

    def reload(self):
        self.driver.refresh()
        self.settle()

    def emulate(self, width=DESKTOP, scheme="light", height=900):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        return self.run("""return [...document.querySelectorAll(arguments[0])]
            .map(element => element.innerText ?? element.textContent)""", selector)

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def rows(self, selector):
        """The cells of the body of a table, shown or not."""
        return self.run("""return [...document.querySelectorAll(arguments[0] + " tbody tr")]
            .map(row => [...row.cells].map(cell => cell.textContent))""", selector)

    def press(self, label):
        xpath = f"//*[self::button or self::summary or self::a][contains(., '{label}')]"
        self.driver.find_element("xpath", xpath).click()
        self.settle()

    def enter(self, selector, text):
        """Replaces what a field holds, and presses Enter."""
        field = self.find(selector)
        field.clear()
        field.send_keys(text + ENTER)
        self.settle()

    def choose_file(self, path):
        self.find("input[type=file]").send_keys(str(path))
        self.settle()

    def key(self, keys):
        """Types at whatever has the focus, and returns what has it afterwards."""
        from selenium.webdriver import ActionChains
        ActionChains(self.driver).send_keys(keys.replace("\n", ENTER)).perform()
        self.settle()
        return self.driver.switch_to.active_element

    def boxes(self, selector):
        """Each element's text, and its left, top, right and bottom."""
        return self.run("""return [...document.querySelectorAll(arguments[0])].map((element) => {
            const { left, top, right, bottom } = element.getBoundingClientRect();
            return [element.textContent, left, top, right, bottom];
        })""", selector)

    def complaints(self):
        """What the console has said since the last call: script errors, violations of the content
        security policy, and failed requests other than those expected."""
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["level"] in ("WARNING", "SEVERE")
                and not (entry["source"] == "network"
                         and any(sign in entry["message"] for sign in self.expected_failures))]

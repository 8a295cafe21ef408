"""Headless Firefox for Selenium. Debian has no geckodriver, so this speaks Firefox's own protocol,
Marionette, whose commands are WebDriver's."""
import contextlib
import json
import shutil
import socket
import subprocess

import pytest

from support.browser import DESKTOP, Page
from support.cli import eventually

PREFERENCES = {"marionette.port": 0, "network.proxy.type": 1, "network.proxy.http": "127.0.0.1",
               "network.proxy.http_port": 9, "network.proxy.ssl": "127.0.0.1",
               "network.proxy.ssl_port": 9}  # so that nothing but loopback is reached
COMMANDS = {"newSession": "NewSession", "get": "Navigate", "refresh": "Refresh",
            "getCurrentUrl": "GetCurrentURL", "getTitle": "GetTitle",
            "w3cExecuteScript": "ExecuteScript", "findElement": "FindElement",
            "clickElement": "ElementClick", "clearElement": "ElementClear",
            "sendKeysToElement": "ElementSendKeys", "getElementProperty": "GetElementProperty",
            "w3cGetActiveElement": "GetActiveElement", "actions": "PerformActions",
            "setWindowRect": "SetWindowRect"}


class Marionette:
    """A command executor for Selenium. Each message is JSON, after its length and a colon."""

    def __init__(self, stream):
        self.stream = stream
        self.receive()

    def receive(self):
        length = b""
        while (byte := self.stream.read(1)) not in (b":", b""):
            length += byte
        return json.loads(self.stream.read(int(length)))

    def execute(self, command, parameters):
        is_start = command == "newSession"
        message = json.dumps([0, 0, f"WebDriver:{COMMANDS[command]}",
                              {} if is_start else parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert error is None, error
        return {"value": result if is_start else (result or {}).get("value")}


@contextlib.contextmanager
def start_firefox(profile):
    """Skips the test where Firefox or Selenium is absent."""
    if not shutil.which("firefox-esr"):
        pytest.skip("firefox-esr is not on PATH; .ci/packages/browser lists it")
    webdriver = pytest.importorskip("selenium.webdriver")
    (profile / "user.js").write_text("".join(
        f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
        for name, value in PREFERENCES.items()))
    port_file = profile / "MarionetteActivePort"
    with subprocess.Popen(["firefox-esr", "--headless", "--marionette", "--profile", profile],
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: port_file.exists() and port_file.read_text())
            with socket.create_connection(("127.0.0.1", int(port_file.read_text())), 120) as link:
                yield webdriver.Remote(
                    Marionette(link.makefile("rwb")), options=webdriver.FirefoxOptions(),
                    file_detector=webdriver.remote.file_detector.UselessFileDetector())
        finally:
            process.terminate()


class FirefoxPage(Page):
    def emulate(self, width=DESKTOP):
        self.driver.set_window_rect(width=width, height=900)

    def complaints(self):
        """Marionette has no console. A script's error shows as a card that is not drawn."""
        return []

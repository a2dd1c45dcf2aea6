"""Chromium, and a running `libcensus serve`."""

import http.client
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

from harness import wait_until


class Browser:
    def __init__(self, home):
        from selenium import webdriver
        from selenium.webdriver.chrome.service import Service

        options = webdriver.ChromeOptions()
        for option in "headless no-sandbox disable-gpu disable-background-networking".split():
            options.add_argument(f"--{option}")
        options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        options.add_argument(f"--user-data-dir={home}")
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        self.driver = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)

    def resize(self, width):
        metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def open(self, address):
        self.driver.get("about:blank")
        self.driver.get(address)
        self.settle()

    def evaluate(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def settle(self):
        self.driver.execute_async_script("setTimeout(arguments[0], 20)")
        wait_until(lambda: not self.texts(".state"))

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((it) => it.textContent)"
        return self.driver.execute_script(script, selector)

    def column(self, table, number):
        return self.texts(f"#{table} tbody td:nth-child({number})")

    def press(self, selector, text):
        """By the keyboard."""
        place = self.texts(selector).index(text)
        self.driver.find_elements("css selector", selector)[place].send_keys("\n")
        self.settle()

    def type(self, selector, text):
        self.find(selector).clear()
        self.find(selector).send_keys(text)
        self.settle()

    def errors(self):
        return [entry["message"] for entry in self.driver.get_log("browser")]


@contextmanager
def serving(site, *options, database=None):
    """Gives the address that it prints."""
    environment = site.plain_env | {"LIBCENSUS_DB": database or site.address}
    command = [site.prefix / "bin/libcensus", "serve", "--port=0", *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment, cwd=site.dir, **pipes) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()
        assert server.wait(10) == 0, server.stderr.read()


def request(address, path="/", query="", method="GET", has_token=True, **headers):
    """The status and the body."""
    parts = urlsplit(address)
    connection = http.client.HTTPConnection(parts.hostname, parts.port, timeout=60)
    arguments = "&".join(filter(None, [query, has_token and parts.query]))
    names = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request(method, f"{path}?{arguments}", headers=names)
    with connection.getresponse() as response:
        return response.status, response.read().decode()

"""Makes a page with `opinfo report`, and uses it as a reader would."""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import urldefrag

from playwright.sync_api import Locator, Page
from results import Results

# Selects the op names at the start of a grid's rows.
GRID_OPS = "table.grid:not(.mixed) th[scope=row]"


class Report:
    """The HTML report in a browser tab. `page` is Playwright's handle on that tab."""

    def __init__(self, page: Page, directory: Path) -> None:
        self.page = page
        self._directory = directory

    def open(self, runs: list[Results], address: str = "") -> int:
        """Opens the page of some runs at the address after `#`, and returns its size in bytes."""
        directory = Path(tempfile.mkdtemp(dir=self._directory))
        files = [directory / f"{number}.json" for number in range(len(runs))]
        for file, run in zip(files, runs, strict=True):
            file.write_text(json.dumps(run))
        command = [os.environ["TEST_OPINFO_COMMAND"], "report", "--format", "html"]
        html = subprocess.check_output([*command, *files])
        path = directory / "index.html"
        path.write_bytes(html)
        self.page.goto(path.as_uri() + (f"#{address}" if address else ""))
        return len(html)

    def visit(self, address: str) -> None:
        """Changes the address after `#`, as a reader does in the address bar."""
        self.page.evaluate("address => { location.hash = address; }", address)

    def back(self) -> None:
        """Presses Back, which must not leave the page."""
        file = urldefrag(self.page.url).url
        self.page.go_back()
        assert urldefrag(self.page.url).url == file

    def resize(self, width: int, height: int) -> None:
        self.page.set_viewport_size({"width": width, "height": height})

    def click(self, selector: str, start: str = "") -> None:
        """Clicks the first element of a selector whose text begins with `start`."""
        self.page.locator(selector, has_text=re.compile(f"^{re.escape(start)}")).first.click()

    def press(self, *keys: str) -> None:
        for key in keys:
            self.page.keyboard.press(key)

    def search(self, query: str) -> None:
        self.page.fill("#search", query)

    def locate(self, selector: str) -> Locator:
        """The elements of a selector, once the page has handled the events that are pending."""
        self.wait_until_drawn()
        return self.page.locator(selector)

    def evaluate(self, script: str) -> Any:
        self.wait_until_drawn()
        return self.page.evaluate(script)

    def texts(self, selector: str) -> list[str]:
        """The text of each visible element of a selector, with single spaces between its words."""
        texts = self.locate(selector).filter(visible=True).all_inner_texts()
        return [" ".join(text.split()) for text in texts]

    def text(self, selector: str) -> str:
        return " ".join(self.texts(selector))

    def wait_until_drawn(self) -> None:
        # A folded section is filled by its `toggle` event, which comes in a later task.
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")


def assert_contains(text: str, *parts: str) -> None:
    for part in parts:
        assert part in text, f"expected {part!r} in: {text}"

"""Starts Chromium once, and gives each test a tab of its own."""

import os
from collections.abc import Iterator
from pathlib import Path

import pytest
from playwright.sync_api import Browser, sync_playwright
from report import Report


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    chromium = os.environ.get("TEST_CHROMIUM")
    if not chromium:
        pytest.skip("main.rs sets these tests up: run `cargo test -p opinfo-cli --test page`")
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        yield browser
        browser.close()


@pytest.fixture
def report(browser: Browser, tmp_path: Path) -> Iterator[Report]:
    """Fails the test if a script throws or the browser logs anything, such as a blocked request."""
    with browser.new_context(viewport={"width": 1200, "height": 800}) as context:
        # Only a browser that is stuck takes this long, even on a busy machine.
        context.set_default_timeout(120_000)
        page = context.new_page()
        complaints: list[str] = []
        page.on("pageerror", lambda error: complaints.append(str(error.stack)))
        page.on("console", lambda message: complaints.append(message.text))
        report = Report(page, tmp_path)
        yield report
        report.wait_until_drawn()
        assert complaints == []

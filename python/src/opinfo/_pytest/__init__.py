"""The pytest plugin, which makes a test of each op that a test file binds.

Each test runs `opinfo run` on its one trial, with `_test_worker.py` as the worker. So no kernel
runs in pytest's own process, except under `--pdb`.
"""

import os
import uuid
from collections.abc import Generator
from pathlib import Path

import pytest

from .._test_files import backends_of
from .items import BackendCollector, OpItem

_RUN = pytest.StashKey[str]()
_REPORT = "opinfo_report"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("opinfo")
    group.addoption(
        "--opinfo-bless",
        action="store_const",
        const="claims",
        help="make the claims files say which dtypes work",
    )
    group.addoption(
        "--opinfo-bless-all",
        dest="opinfo_bless",
        action="store_const",
        const="all",
        help="also record every defect as known",
    )


def pytest_configure(config: pytest.Config) -> None:
    # All workers of xdist share one run, and so one result file.
    of_xdist = getattr(config, "workerinput", {}).get("testrunuid")
    config.stash[_RUN] = of_xdist or uuid.uuid4().hex


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, object, None]:
    outcome = yield
    report = outcome.get_result()  # type: ignore[attr-defined]
    if isinstance(collector, pytest.Module) and report.passed:
        run = collector.config.stash[_RUN]
        report.result.extend(
            BackendCollector.from_parent(collector, name=backend.name, backend=backend, run=run)
            for backend in backends_of(collector.obj)
        )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Two files whose backends share a name are two suites, so each gets a folder of reports."""
    collectors = {item.backend for item in items if isinstance(item, OpItem)}
    for collector in collectors:
        if sum(other.name == collector.name for other in collectors) > 1:
            stem = Path(collector.nodeid.partition("::")[0]).with_suffix("")
            collector.out_dir /= "-".join(stem.parts)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, object, None]:
    outcome = yield
    if isinstance(item, OpItem):
        # A report takes its attributes along from a worker of xdist.
        page = str(item.backend.out_dir / "index.html")
        setattr(outcome.get_result(), _REPORT, page)  # type: ignore[attr-defined]


def pytest_terminal_summary(terminalreporter: "pytest.TerminalReporter") -> None:
    reports = (report for kind in terminalreporter.stats.values() for report in kind)
    for page in sorted({getattr(report, _REPORT, "") for report in reports}):
        if os.path.isfile(page):
            terminalreporter.write_line(f"opinfo's report: {os.path.relpath(page)}")

"""Measures opinfo's speed beside its baselines, and prints the table of docs/internals/speed.md."""

import argparse
import os
import platform
import re
import sys
import tomllib
from collections.abc import Iterable
from pathlib import Path

import programs
from rows import ROWS, Row
from timing import CORES, ROOT, BenchError, measure, require


def circumstances() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    locked = tomllib.loads((ROOT / "Cargo.lock").read_text())["package"]
    versions = {package["name"]: package["version"] for package in locked}
    ask = "import platform, torch; print(torch.__version__, 'on Python', platform.python_version())"
    software = [
        f"Linux {platform.release().partition('-')[0]}",
        " ".join(measure(["rustc", "--version"]).printed.split()[:2]),
        f"opinfo {versions['opinfo']}",
        f"candle {versions['candle-core']}",
        f"PyTorch {measure([programs.python(), '-c', ask]).printed.strip()}",
    ]
    processor = model[1] if model else platform.machine()
    return f"Two cores of {processor}, {memory / 2**30:.0f} GiB; {', '.join(software)}."


def print_row(cells: Iterable[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    names = parser.parse_args().rows or list(ROWS)
    if unknown := [name for name in names if name not in ROWS]:
        parser.error(f"there is no row {unknown[0]!r}: choose from {', '.join(ROWS)}")
    require(len(CORES) == 2, "the benchmark needs two cores")
    print(f"{circumstances()}\n")
    print_row(Row._fields)
    print("|---" * len(Row._fields) + "|", flush=True)
    # Each row is printed at once, so that a later failure loses no figure.
    for name in names:
        print_row(ROWS[name]())


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"error: {error}")

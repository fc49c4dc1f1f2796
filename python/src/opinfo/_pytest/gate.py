"""Runs `opinfo run` on one trial of a test file, and reads how it ended."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from .._command import find_command

_GATE_FAILED = 101


@dataclass
class Ending:
    outcome: Literal["passed", "failed", "skipped", "error"]
    message: str
    """Why the trial did not pass."""
    summary: str
    """What else the run printed, such as the trial's grid and what blessing changed."""


@dataclass
class Gate:
    """The gate of one backend in one test file."""

    path: Path
    module_name: str
    backend: str
    directory: Path
    """Where pytest was started."""

    @property
    def claims(self) -> Path:
        given = os.environ.get("OPINFO_CLAIMS")
        return self.directory / given if given else self.path.with_suffix(f".{self.backend}.toml")

    def run(self, trial: str, run: str, variables: Mapping[str, str]) -> Ending:
        """`run` is the ID under which the trials of one session are joined."""
        environment = {
            **os.environ,
            **variables,
            "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
            "OPINFO_PYTEST_RUN": run,
            "OPINFO_PYTEST_FILE": os.path.relpath(self.path, self.directory),
        }
        flags = ["--claims", os.path.relpath(self.claims, self.directory), "--format", "json"]
        worker = [sys.executable, "-c", "from opinfo._test_worker import main; main()"]
        arguments = [str(self.path), self.module_name, self.backend]
        done = subprocess.run(
            [find_command(), "run", *flags, "--exact", trial, "--", *worker, *arguments],
            cwd=self.directory,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        printed = done.stderr.strip()
        if done.returncode not in (0, _GATE_FAILED):
            return Ending("error", printed or f"opinfo ended with the status {done.returncode}", "")
        events = [json.loads(line) for line in done.stdout.split("\n") if line.startswith("{")]
        ending = [event for event in events if event.get("name") == trial][-1:]
        event = ending[0] if ending else {"event": "ignored"}
        if event["event"] == "failed":
            message = event["stdout"].removeprefix('Error: "').removesuffix('"\n')
            return Ending("failed", message, printed)
        if done.returncode == _GATE_FAILED:
            return Ending("failed", printed, "")
        if event["event"] == "ignored":
            return Ending("skipped", event.get("message") or printed.partition("\n")[0], printed)
        return Ending("passed", "", printed)

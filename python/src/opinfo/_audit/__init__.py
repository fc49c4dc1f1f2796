"""`opinfo.audit`, which watches each op of a PyTorch program.

`watcher.py` sees the calls, and `places.py` says where each is made. Then `origins.py` and
`recovery.py` follow the dtypes, `ranges.py` the values, and `kernels.py` has the results judged.
What they find is left in a directory, from which the `opinfo` command makes the report.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from .._command import find_command
from .._errors import AdapterError
from .settings import Settings

File = str | os.PathLike[str] | None


class audit:
    """Audits the PyTorch code in a `with` block, as `opinfo audit` does a whole program.

    At its end the block raises `AssertionError` with the report, if there are findings. Otherwise
    it prints the report. Either way `report` then has it as a dict.

    Args:
        references: a function for each custom op, by the op or its name, such as "lib::op".
        against: the result file of another backend or device, in which to look up each call.
        device: the device of those results, if they have several.
        json: a file that gets the report as JSON.
        html: a file that gets it as a page.
        save: a directory that gets each wrong call, as a sample for a gate.
        all: judge every distinct call, however much time and memory that takes.
        raises: with `False`, findings are only printed.

    >>> import torch
    >>> with audit(raises=False) as found:
    ...     large = torch.full([3], 300.0).half() ** 2
    >>> found.report["findings"][0]["cause"], found.report["findings"][0]["value"]
    ('overflow', 90000.0)
    """

    def __init__(
        self,
        *,
        references: Mapping[Any, Callable[..., Any]] | None = None,
        against: File = None,
        device: str | None = None,
        json: File = None,
        html: File = None,
        save: File = None,
        all: bool = False,
        raises: bool = True,
    ) -> None:
        self.report: dict[str, Any] = {}
        self._raises = raises
        files = {"against": against, "json": json, "html": html}
        self._options = [
            f"--{name}={Path(path).absolute()}" for name, path in files.items() if path
        ]
        self._options += [f"--device={device}"] if device else []
        saved = str(Path(save).absolute()) if save else None
        self._settings = Settings(find_command(), references, saved, all, against is not None)

    def __enter__(self) -> "audit":
        from .watcher import Watcher

        self._directory = tempfile.TemporaryDirectory()
        self._watcher = Watcher(self._settings, Path(self._directory.name))
        self._watcher.start()
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        __tracebackhide__ = True
        with self._directory as directory:
            self._watcher.stop()
            command = [self._settings.command, "audit", f"--recorded={directory}", *self._options]
            done = subprocess.run(command, capture_output=True, encoding="utf-8")
        self.report = json.loads(done.stdout or "{}")
        if failure is None and done.returncode == 1 and self._raises:
            raise AssertionError(f"the audit has findings\n\n{done.stderr.rstrip()}")
        if failure is None and done.returncode not in (0, 1):
            raise AdapterError(done.stderr.rstrip())
        print(done.stderr, end="", file=sys.stderr)

"""Starts the audit of a whole process, once the program has imported PyTorch.

It is not imported any earlier, since the program may first set variables that PyTorch reads.
"""

import atexit
import json
import sys
from pathlib import Path
from types import TracebackType

from .imports import after_import
from .settings import Settings


def audit_this_process(directory: str) -> None:
    def start() -> None:
        from .watcher import Watcher

        settings = Settings(**json.loads(Path(directory, "settings").read_bytes()))
        watcher = Watcher(settings, Path(directory))
        watcher.start()
        atexit.register(watcher.stop)
        _hide_our_frames()

    after_import("torch", start)


def _hide_our_frames() -> None:
    """Lets a program that fails show the traceback that it would have without the audit."""
    show, ours = sys.excepthook, str(Path(__file__).parent)

    def show_own(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        kept, is_inside = trace, False
        while kept and (following := kept.tb_next):
            file = following.tb_frame.f_code.co_filename
            is_inside = file.startswith(ours) or (is_inside and file.endswith("_ops.py"))
            if is_inside:
                kept.tb_next = following.tb_next
            else:
                kept = following
        show(kind, error, trace)

    sys.excepthook = show_own

"""Helpers for the description of its ops and devices that a worker sends to opinfo."""

import inspect
from collections.abc import Iterable
from pathlib import Path
from typing import Any

DTypes = str | Iterable[object]
"""Dtypes, as names that opinfo knows (`bf16`, `float32`, `floats`) or as the library's objects."""


def dtype_names(dtypes: DTypes) -> list[str]:
    listed = dtypes if isinstance(dtypes, Iterable) and not isinstance(dtypes, str) else [dtypes]
    return [getattr(dtype, "__name__", None) or str(dtype) for dtype in listed]


def without_none(**keys: object) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value is not None}


def caller_location() -> str:
    """The nearest `file:line` on the stack that is outside this package."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    if frame is None:
        return ""
    path = Path(frame.f_code.co_filename)
    if path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    return f"{path}:{frame.f_lineno}"


def importing_file() -> str:
    """The file whose top-level code is running now."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return "" if frame is None else frame.f_code.co_filename

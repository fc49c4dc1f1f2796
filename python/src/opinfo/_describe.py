"""Helpers for the description of its ops and devices that a worker sends to opinfo."""

import inspect
import linecache
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

_CALLERS = 3

DTypes = str | Iterable[object]
"""Dtypes, as names that opinfo knows (`bf16`, `float32`, `floats`) or as the library's objects."""


def dtype_names(dtypes: DTypes) -> list[str]:
    listed = dtypes if isinstance(dtypes, Iterable) and not isinstance(dtypes, str) else [dtypes]
    return [getattr(dtype, "__name__", None) or str(dtype) for dtype in listed]


def without_none(**keys: object) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value is not None}


def caller_location(naming: str | None = None) -> str:
    """The nearest `file:line` on the stack that is outside this package.

    Ops are often bound in a loop over a table. So if that line lacks the word `naming`, this looks
    for it in the lines before, and then in those of the callers.
    """
    frames, frame = [], inspect.currentframe()
    while frame is not None:
        if frame.f_globals.get("__package__") != __package__:
            frames.append((frame.f_code.co_filename, frame.f_lineno))
        frame = frame.f_back
    if not frames:
        return ""
    named = (_line_naming(naming, *frame) for frame in frames[:_CALLERS] if naming)
    file, line = next(filter(None, named), frames[0])
    path = Path(file)
    if path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    return f"{path}:{line}"


def _line_naming(name: str, file: str, line: int) -> tuple[str, int] | None:
    """The last line up to this one in which the name is a word of a string, and no code."""
    word = re.compile(rf"""(?:["']|(?<![,=:]) ){re.escape(name)}(?:["']| \w|$)""")
    lines = linecache.getlines(file)
    if line <= len(lines) and lines[line - 1].rstrip().endswith("("):
        # The call goes on, and its first argument may be the name.
        lines = [*lines[: line - 1], "".join(lines[line - 1 : line + 1])]
    numbers = range(min(line, len(lines)), 0, -1)
    found = (n for n in numbers if name in lines[n - 1] and word.search(lines[n - 1]))
    return next(((file, number) for number in found), None)


def importing_file() -> str:
    """The file whose top-level code is running now."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return "" if frame is None else frame.f_code.co_filename

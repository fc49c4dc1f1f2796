"""Tells what an exception means: a refused call, or a mistake in the user's adapter."""

import re
import traceback
from pathlib import Path

MAX_MESSAGE_LENGTH = 4096

_PACKAGE = Path(__file__).parent
# Python raises TypeError for a call with the wrong arguments, and libraries raise it to refuse a
# dtype. Only the text tells the two apart. These are the wordings of CPython and of PyTorch.
_WRONG_ARGUMENTS = re.compile(
    r"object is not callable"
    r"|\(\):? (got an unexpected keyword|got multiple values|missing |takes "
    r"|received an invalid combination of arguments|argument .* must be )"
)
_ADDRESS = re.compile(r"(?<= at 0x)[0-9a-fA-F]{6,}")


class AdapterError(Exception):
    """A mistake in a binding or a backend. It ends the run, and never counts as a refusal.

    >>> def pad(input, before, after, mode, value):
    ...     if mode not in ("constant", "reflect", "replicate"):
    ...         raise AdapterError(f"this binding does not know the mode {mode}")
    """


def is_mistake_in_kernel(error: Exception) -> bool:
    """Whether an exception from a kernel shows a bug in the adapter, rather than a refusal."""
    if isinstance(error, TypeError):
        return _WRONG_ARGUMENTS.search(str(error)) is not None
    return isinstance(error, (AdapterError, NameError, AttributeError, ImportError, SyntaxError))


def is_mistake_in_open(error: Exception) -> bool:
    """Whether an exception from `Backend.open` shows a bug, rather than an absent device.

    More exceptions count here than in a kernel, where a library may raise them to refuse a call.
    """
    is_bug = isinstance(error, (LookupError, TypeError, ArithmeticError))
    return is_bug or is_mistake_in_kernel(error)


def describe_mistake(error: Exception) -> str:
    """The message of an `AdapterError`, or else a traceback without this package's frames."""
    if isinstance(error, AdapterError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    outside = [frame for frame in frames if _PACKAGE not in Path(frame.filename).parents]
    lines = [*traceback.format_list(outside or frames), *traceback.format_exception_only(error)]
    return "it raised an exception\n" + "".join(lines)[-MAX_MESSAGE_LENGTH:].rstrip()


def stable_message(error: Exception) -> str:
    """The exception's type and text, without memory addresses, which differ between runs."""
    name, text = type(error).__name__, str(error)[:MAX_MESSAGE_LENGTH]
    if " at 0x" in text:
        text = _ADDRESS.sub("...", text)
    return f"{name}: {text}" if text else name


def raise_location(error: Exception) -> str:
    """The `file:line` that raised the exception, without directories, which differ by machine."""
    innermost = traceback.extract_tb(error.__traceback__)[-1]
    return f"{Path(innermost.filename).name}:{innermost.lineno}"

"""What an exception says: that a call is refused, or that the library or its adapter is broken."""

import re
import traceback
from pathlib import Path

LONGEST_MESSAGE = 4096

_PACKAGE = Path(__file__).parent
_MISTAKES = (NameError, AttributeError, ImportError, SyntaxError)
# Libraries refuse dtypes with TypeError too, so only the text tells a call that is misspelled.
_MISFITTING_CALL = re.compile(
    r"object is not callable"
    r"|\(\):? (got an unexpected keyword|got multiple values|missing |takes "
    r"|received an invalid combination of arguments|argument .* must be )"
)
_ADDRESS = re.compile(r"(?<= at 0x)[0-9a-fA-F]{6,}")


class AdapterError(Exception):
    """A mistake in a binding or a backend. It ends the run, and is never a refusal.

    >>> def pad(input, before, after, mode, value):
    ...     if mode not in ("constant", "reflect", "replicate"):
    ...         raise AdapterError(f"this binding does not know the mode {mode}")
    """


def is_mistake(error: Exception) -> bool:
    if isinstance(error, TypeError):
        return _MISFITTING_CALL.search(str(error)) is not None
    return isinstance(error, (AdapterError, *_MISTAKES))


def is_slip(error: Exception) -> bool:
    """Whether code went wrong where no call was made that a library could refuse."""
    return is_mistake(error) or isinstance(error, (LookupError, TypeError, ArithmeticError))


def explain(error: Exception) -> str:
    """The traceback of a mistake, without the frames of this package."""
    if isinstance(error, AdapterError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    outside = [frame for frame in frames if Path(frame.filename).parent != _PACKAGE]
    lines = [*traceback.format_list(outside or frames), *traceback.format_exception_only(error)]
    return "it raised an exception\n" + "".join(lines)[-LONGEST_MESSAGE:].rstrip()


def message(error: Exception) -> str:
    """The exception in words that are the same in every run."""
    name, text = type(error).__name__, str(error)[:LONGEST_MESSAGE]
    if " at 0x" in text:
        text = _ADDRESS.sub("...", text)
    return f"{name}: {text}" if text else name


def location(error: Exception) -> str:
    """Where it was raised, without the directories that differ between machines."""
    innermost = traceback.extract_tb(error.__traceback__)[-1]
    return f"{Path(innermost.filename).name}:{innermost.lineno}"

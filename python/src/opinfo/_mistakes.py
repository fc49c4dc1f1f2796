"""Words the errors of a declaration. They are raised at the user's own line."""

import difflib
from collections.abc import Iterable

from ._dtypes import BY_SPELLING, NAMES


def unknown(what: str, given: object, valid: Iterable[str]) -> str:
    """Says that a name is not among the valid ones, and which of them is nearest."""
    names = list(valid)
    if not names:
        return f"there is no {what} {given!r}, nor any other"
    nearest = difflib.get_close_matches(str(given), names, 1, 0.0)[0]
    return f"unknown {what} {given!r}. Did you mean {nearest!r}? Choose from: {', '.join(names)}"


def check_name(what: str, given: object, valid: Iterable[str]) -> None:
    names = list(valid)
    if given not in names:
        raise ValueError(unknown(what, given, names))


def dtype_name(dtype: object) -> str:
    """opinfo's name for one dtype, which is given by a name or as a library's object."""
    spelling = (getattr(dtype, "__name__", None) or str(dtype)).rpartition(".")[2]
    name = BY_SPELLING.get(spelling, spelling)
    if name not in NAMES:
        raise ValueError(unknown("dtype", spelling, NAMES if len(spelling) < 7 else BY_SPELLING))
    return name


def is_typo_of(name: str, other: str) -> bool:
    """Whether a name is another with one letter left out, added or moved."""
    short, long = sorted((name, other), key=len)
    is_cut = any(long[:at] + long[at + 1 :] == short for at in range(1, len(long) - 1))
    return name != other and len(long) > 4 and (is_cut or sorted(name) == sorted(other))

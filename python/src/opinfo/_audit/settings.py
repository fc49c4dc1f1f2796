"""What the user asks of an audit."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple


class Settings(NamedTuple):
    command: str
    """The path of the `opinfo` command."""
    references: str | Mapping[Any, Callable[..., Any]] | None
    """The references of custom ops, or the path of a file that has them."""
    save: str | None
    all: bool
    records_calls: bool
    """Whether the calls are to be looked up in another backend's results."""

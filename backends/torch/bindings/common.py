"""What the families of bindings share."""

from collections.abc import Callable
from typing import Any

import torch

from opinfo import Torch

Function = Callable[..., Any]


def since(major: int, minor: int) -> bool:
    """Whether this PyTorch is at least that release. Older ones lack some of the calls."""
    return tuple(map(int, torch.__version__.split(".")[:2])) >= (major, minor)


def bind_each(
    backend: Torch, module: object, names: str, call: Callable[[Function], Function]
) -> None:
    """Binds the module's function of each name to the op of that name, through `call`."""
    for name in names.split():
        backend.bind(name, call(getattr(module, name)))


def unary(function: Function) -> Function:
    return lambda input: function(input)


def binary(function: Function) -> Function:
    return lambda input, other: function(input, other)

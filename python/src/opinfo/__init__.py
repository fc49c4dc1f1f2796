"""Checks whether kernels give right answers in each dtype, with no tolerance to choose.

`check(kernel, reference, *args)` judges one call in your own process, and `with audit():`
watches every op of some PyTorch code.

To go further, create a backend (`NumPy`, `Torch`, `Jax`, or your own subclass of `Backend`), and
`bind` each kernel to an op. In a test file, pytest then runs each op as a test. Any other program
calls `serve`, which makes it a worker, and is started with `opinfo run -- python worker.py`.

>>> import numpy as np
>>> import opinfo
>>> kernels = opinfo.NumPy("kernels", "1.0")
>>> @kernels.bind("flip")
... def flip(input, axes):
...     return np.flip(input, axes)
>>> kernels.serve()  # doctest: +SKIP

Names that start with `_` are private. opinfo's docs/stability.md says which names will last.
"""

import importlib as _importlib
import importlib.util as _util
import typing as _typing

from . import _process
from ._audit import audit
from ._backend import Backend
from ._check import check
from ._claims import Claim, Tolerance
from ._constraint import Constraint
from ._device import Device, Hardware
from ._errors import AdapterError
from ._interface import Dimension, Operand, Output
from ._limit import Limit
from ._op import Op, Sample
from ._tensor import Broadcast, HostTensor, Narrow, Permute, Reversed, Select, Spread, View
from ._values import Values
from ._workaround import Skip, Workaround

_process.begin_loading()

if _typing.TYPE_CHECKING:
    from ._jax import Jax as Jax
    from ._numpy import NumPy as NumPy
    from ._torch import Torch as Torch
else:
    _LAZY_BACKENDS = ("Jax", "NumPy", "Torch")

    def __dir__():
        """Lists a backend only if its library is installed, because `help` loads every name."""
        return [*globals(), *(name for name in _LAZY_BACKENDS if _util.find_spec(name.lower()))]

    def __getattr__(name):
        """Imports a library only when its backend is asked for."""
        if name not in _LAZY_BACKENDS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(_importlib.import_module(f"._{name.lower()}", __name__), name)


__all__ = [
    "AdapterError",
    "Backend",
    "Broadcast",
    "Claim",
    "Constraint",
    "Device",
    "Dimension",
    "Hardware",
    "HostTensor",
    "Limit",
    "Narrow",
    "Op",
    "Operand",
    "Output",
    "Permute",
    "Reversed",
    "Sample",
    "Select",
    "Skip",
    "Spread",
    "Tolerance",
    "Values",
    "View",
    "Workaround",
    "audit",
    "check",
]

"""Makes a Python program a worker: a process that runs your kernels for `opinfo run`.

Create a backend (`NumPy`, `Torch`, or your own subclass of `Backend`), `bind` each kernel to an op,
and call `serve`. Then start the program with `opinfo run -- python worker.py`.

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
from ._backend import Backend
from ._claims import Claim, Tolerance
from ._device import Device, Hardware
from ._errors import AdapterError
from ._limit import Limit
from ._op import Op, Operand, Sample
from ._tensor import Broadcast, HostTensor, Narrow, Permute, Reversed, Select, Spread, View

_process.begin_loading()

if _typing.TYPE_CHECKING:
    from ._numpy import NumPy as NumPy
    from ._torch import Torch as Torch
else:
    _LAZY_BACKENDS = ("NumPy", "Torch")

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
    "Device",
    "Hardware",
    "HostTensor",
    "Limit",
    "Narrow",
    "Op",
    "Operand",
    "Permute",
    "Reversed",
    "Sample",
    "Select",
    "Spread",
    "Tolerance",
    "View",
]

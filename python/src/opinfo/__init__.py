"""Makes a Python program a worker of `opinfo run`.

Make a backend (`NumPy`, `Torch`, or a `Backend` of your own), `bind` kernels to ops, and `serve`.

>>> import numpy as np
>>> import opinfo
>>> kernels = opinfo.NumPy("kernels", "1.0")
>>> @kernels.bind("flip")
... def flip(input, axes):
...     return np.flip(input, axes)
>>> kernels.serve()  # doctest: +SKIP

Names that start with `_` may change at any time. The others keep working in every later release.
"""

import importlib as _importlib
import importlib.util as _util
import typing as _typing

from ._backend import Backend
from ._claims import Claim, Tolerance
from ._device import Device, Hardware
from ._failure import AdapterError
from ._limit import Limit
from ._op import Op, Operand, Sample
from ._tensor import Broadcast, HostTensor, Narrow, Permute, Select, View

if _typing.TYPE_CHECKING:
    from ._numpy import NumPy as NumPy
    from ._torch import Torch as Torch
else:
    _LAZY = ("NumPy", "Torch")

    def __dir__():
        """Lists a backend only where its library is installed, since `help` loads all it finds."""
        return [*globals(), *(name for name in _LAZY if _util.find_spec(name.lower()))]

    def __getattr__(name):
        """Imports a library only when its backend is asked for."""
        if name not in _LAZY:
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
    "Sample",
    "Select",
    "Tolerance",
    "View",
]

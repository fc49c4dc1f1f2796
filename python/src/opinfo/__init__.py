"""Makes a Python program a worker of `opinfo run`.

Make a backend (`NumPy`, `Torch`, or a `Backend` of your own), `bind` kernels to ops, and `serve`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._backend import Backend
from ._claims import Claim, Tolerance
from ._device import Device, Hardware
from ._failure import AdapterError
from ._limit import Limit
from ._op import Op, Operand, Sample
from ._tensor import Broadcast, HostTensor, Narrow, Permute, Select, View

if TYPE_CHECKING:
    from ._numpy import NumPy as NumPy
    from ._torch import Torch as Torch
else:

    def __getattr__(name):
        """Imports a library only when its backend is asked for."""
        if name not in ("NumPy", "Torch"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"._{name.lower()}", __name__), name)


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

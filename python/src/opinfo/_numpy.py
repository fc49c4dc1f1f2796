"""The backend for kernels over NumPy arrays."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ._backend import Backend
from ._conventions import Conventions
from ._describe import dtype_names
from ._device import Device
from ._dtypes import EXTRA, ITEM_SIZES, TABLE
from ._errors import AdapterError
from ._memory import spread_memory
from ._numpy_arrays import DTYPES, Array, from_array, numpy_dtype, to_array
from ._tensor import Broadcast, HostTensor, Narrow, Permute, Reversed, Select, Spread, View


class NumPy(Backend[Array]):
    """A backend whose kernels take and return NumPy arrays.

    `extra_dtypes` supplies dtypes that NumPy lacks, as in `{"bf16": ml_dtypes.bfloat16}`. Each
    device that does not list its dtypes is measured in them.

    >>> kernels = NumPy("kernels", "1.0", conventions={"halves": "away_from_zero"})
    >>> @kernels.bind("sum")
    ... def total(input, axes, keepdim):
    ...     return input.sum(tuple(axes), keepdims=keepdim)
    """

    preset = "numpy"

    def __init__(
        self,
        name: str,
        version: str,
        *,
        devices: Iterable[str | Device] = ("cpu",),
        conventions: Conventions | None = None,
        other_dtypes: Iterable[str] = (),
        extra_dtypes: Mapping[str, DTypeLike] | None = None,
    ) -> None:
        super().__init__(
            name, version, devices=devices, conventions=conventions, other_dtypes=other_dtypes
        )
        extra = {name: np.dtype(dtype) for name, dtype in (extra_dtypes or {}).items()}
        for name, dtype in extra.items():
            if name not in TABLE or ITEM_SIZES.get(name, 1) != dtype.itemsize:
                raise ValueError(f"opinfo has no dtype {name!r} of {dtype.itemsize} bytes")
        listed = [name for name in extra if name in EXTRA]
        self.devices = [
            replace(device, extra_dtypes=[*dtype_names(device.extra_dtypes), *listed])
            if device.dtypes is None
            else device
            for device in self.devices
        ]
        self._dtypes = {**DTYPES, **extra}
        self._names = {dtype: name for name, dtype in self._dtypes.items()}

    def upload(self, tensor: HostTensor, device: Any) -> Array:
        return to_array(tensor, self._dtypes)

    def download(self, tensor: Array) -> HostTensor:
        if not isinstance(tensor, (np.ndarray, np.generic)):
            raise AdapterError(f"it returned a {type(tensor).__name__}, and not a NumPy array")
        return from_array(tensor, self._names)

    def dtype(self, name: str) -> np.dtype[Any]:
        return numpy_dtype(name, self._dtypes)

    def _keeps_as_bytes(self, dtype: str) -> bool:
        return dtype not in self._dtypes

    def view(self, tensor: Array, view: View) -> Array | None:
        match view:
            case Permute(axes):
                return tensor.transpose(axes)
            case Narrow(axis, start, length):
                return tensor[(*[slice(None)] * axis, slice(start, start + length))]
            case Select(axis, at):
                # Without the ellipsis, indexing a vector would copy the element, and give no view.
                index: tuple[Any, ...] = (*[slice(None)] * axis, at, ...)
                return np.asarray(tensor[index])
            case Broadcast(shape):
                return np.broadcast_to(tensor, shape)
            case Reversed(axis):
                return np.flip(np.flip(tensor, axis).copy(), axis)
            case Spread():
                if found := spread_memory(tensor.shape, tensor.itemsize, view):
                    strides = [stride * tensor.itemsize for stride in found[1]]
                    spread: Array = np.ndarray(tensor.shape, tensor.dtype, found[0], 0, strides)
                    spread[...] = tensor
                    return spread
                return None

    def survived(self, device: Any) -> bool:
        return True

    def shares_memory(self, first: Array, second: Array) -> bool:
        return bool(np.may_share_memory(first, second))

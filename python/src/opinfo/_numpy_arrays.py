"""Converts between `HostTensor` and NumPy arrays, for the NumPy backend and for references."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._tensor import ITEM_SIZES, HostTensor

Array = NDArray[Any]
DTypeTable = Mapping[str, np.dtype[Any]]

_NATIVE = "u8 u16 u32 u64 i8 i16 i32 i64 f16 f32 f64 c64 c128"
DTYPES: DTypeTable = {
    "bool": np.dtype(bool),
    **{name: np.dtype(f"<{name[0]}{ITEM_SIZES[name]}") for name in _NATIVE.split()},
}
_NAMES = {dtype: name for name, dtype in DTYPES.items()}


def to_array(tensor: HostTensor, dtypes: DTypeTable = DTYPES) -> Array:
    dtype = numpy_dtype(tensor.dtype, dtypes)
    return np.frombuffer(tensor.data, dtype).reshape(tensor.shape).copy()


def from_array(result: object, names: Mapping[np.dtype[Any], str] = _NAMES) -> HostTensor:
    array = np.asarray(result)
    if array.dtype not in names:
        raise TypeError(f"opinfo has no dtype for NumPy's {array.dtype}")
    return HostTensor(names[array.dtype], array.shape, array.tobytes())


def numpy_dtype(name: str, dtypes: DTypeTable) -> np.dtype[Any]:
    if name not in dtypes:
        raise TypeError(f"NumPy has no {name}")
    return dtypes[name]

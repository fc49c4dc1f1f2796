"""Converts between `HostTensor` and NumPy arrays, for the NumPy backend and for references."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._dtypes import ITEM_SIZES, TABLE
from ._packed import packed, unpacked
from ._tensor import HostTensor

Array = NDArray[Any]
DTypeTable = Mapping[str, np.dtype[Any]]

DTYPES: DTypeTable = {name: np.dtype(row.spelling) for name, row in TABLE.items() if row.in_numpy}
_NAMES = {dtype: name for name, dtype in DTYPES.items()}


def to_array(tensor: HostTensor, dtypes: DTypeTable = DTYPES) -> Array:
    dtype = numpy_dtype(tensor.dtype, dtypes)
    data = tensor.data if tensor.dtype in ITEM_SIZES else unpacked(tensor)
    return np.frombuffer(data, dtype).reshape(tensor.shape).copy()


def from_array(result: object, names: Mapping[np.dtype[Any], str] = _NAMES) -> HostTensor:
    array = np.asarray(result)
    if array.dtype not in names:
        raise TypeError(f"opinfo has no dtype for NumPy's {array.dtype}")
    name, data = names[array.dtype], array.tobytes()
    return HostTensor(name, array.shape, data if name in ITEM_SIZES else packed(name, data))


def numpy_dtype(name: str, dtypes: DTypeTable) -> np.dtype[Any]:
    if name not in dtypes:
        raise TypeError(f"NumPy has no {name}")
    return dtypes[name]

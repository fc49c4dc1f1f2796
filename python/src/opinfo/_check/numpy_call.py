"""A checked call on NumPy's arrays, or on any that NumPy can read."""

from typing import Any

import numpy as np

from .._dtypes import BY_SPELLING
from .._measure.numpy_runs import NumPyRuns
from .._numpy_arrays import Array
from .call import CheckedCall


class NumPyCall(CheckedCall):
    def is_tensor(self, item: Any) -> bool:
        return hasattr(item, "__array__") and not isinstance(item, (type, np.generic))

    def as_tensor(self, result: Any) -> Array:
        return np.asarray(result)

    def copy(self, tensor: Any) -> Array:
        return np.asarray(tensor).copy("K")

    def dtype_of(self, tensor: Array) -> str:
        if tensor.dtype.name not in BY_SPELLING:
            raise TypeError(f"opinfo has no dtype for NumPy's {tensor.dtype}")
        return BY_SPELLING[tensor.dtype.name]

    def memory_of(self, tensor: Any) -> tuple[Any, memoryview]:
        array = np.asarray(tensor)
        array = np.ascontiguousarray(array, array.dtype.newbyteorder("="))
        return array, array.reshape(-1).view(np.uint8).data

    def has_same_bits(self, first: Any, second: Array) -> bool:
        return np.asarray(first).tobytes() == second.tobytes()

    def has_nan(self, tensor: Array) -> bool:
        return bool(np.isnan(tensor).any())

    def distance(self, tensor: Array, answer: Array) -> float:
        return float(np.nan_to_num(abs(tensor.astype(complex) - answer), nan=1e30).sum())

    def is_in(self, output: Array, operand: int) -> bool:
        return bool(np.may_share_memory(output, self.operands[operand]))

    def make_runs(self, wide: list[bool], results: list[Any]) -> NumPyRuns:
        return NumPyRuns(self.call_reference, self.before, wide)

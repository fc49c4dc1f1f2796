"""Goes on after a call that fails because of its dtypes, as if the casts had been made."""

import contextlib
import re
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from .._measure.torch_wide import replaced, tensors_in
from .._torch import NAMES
from .call import is_plain
from .findings import Findings, first_line, is_float
from .origins import Origins
from .places import Places
from .strays import Strays

# A cast also copies, which may cure an error that has nothing to do with dtypes.
_SPEAKS_OF_DTYPES = re.compile(r"half|float|double|type|precision", re.IGNORECASE)
_OUT_OF_MEMORY = "out of memory"


class Recovery:
    def __init__(
        self, places: Places, origins: Origins, strays: Strays, findings: Findings
    ) -> None:
        self._places = places
        self._origins = origins
        self._strays = strays
        self._findings = findings

    def retry(
        self,
        function: Callable[..., Any],
        name: str,
        arguments: tuple[Sequence[Any], dict[str, Any]],
        written: list[Tensor],
        error: Exception,
    ) -> tuple[Any] | None:
        """The result of the call with other dtypes, or `None` if dtypes are not why it failed."""
        given = [*arguments[0], *arguments[1].values()]
        floats = [tensor for tensor in tensors_in(given) if is_float(tensor.dtype)]
        is_about_dtypes = _SPEAKS_OF_DTYPES.search(str(error)) and _OUT_OF_MEMORY not in str(error)
        if not is_about_dtypes or not all(map(is_plain, floats)):
            return None
        dtypes = {tensor.dtype for tensor in floats}
        expected, refusal = None, error
        if len(dtypes) > 1:
            expected = self.expected_among(dtypes)
            try:
                result = _call_in(expected, function, arguments, written)
            except Exception as second:
                refusal = second
            else:
                self.add_strays(name, floats, expected, first_line(error))
                return (result,)

        dtypes |= {item for item in given if isinstance(item, torch.dtype) and is_float(item)}
        narrow = min(dtypes, key=_by_size, default=torch.float32)
        if narrow.itemsize >= 4:
            return None
        with contextlib.suppress(Exception):
            result = _call_in(torch.float32, function, arguments, written)
            if expected and first_line(refusal) != first_line(error):
                self.add_strays(name, floats, expected, first_line(error))
            device = floats[0].device.type if floats else str(arguments[1].get("device") or "cpu")
            details = {"dtype": NAMES[narrow], "device": device, "message": first_line(refusal)}
            site = self._places.site(name)
            self._findings.add((name, narrow, device), [site], {"cause": "refused", **details})
            return (_each_tensor(result, lambda t: _cast_back(t, narrow, written)),)
        return None

    def expected_among(self, dtypes: set[torch.dtype]) -> torch.dtype:
        intended = self._places.intended_dtype()
        if intended in dtypes and not self._origins.has_seen_autocast:
            return intended
        return min(dtypes, key=_by_size)

    def add_strays(
        self, name: str, floats: list[Tensor], expected: torch.dtype, message: str
    ) -> None:
        site = self._places.site(name)
        for tensor in floats:
            if tensor.dtype is not expected:
                self._strays.add(self._origins.of_operand(tensor, site), expected, site, message)


def _call_in(
    dtype: torch.dtype,
    function: Callable[..., Any],
    arguments: tuple[Sequence[Any], dict[str, Any]],
    written: list[Tensor],
) -> Any:
    """Makes the call with every float in this dtype. A written operand keeps its own."""
    casts: dict[int, Tensor] = {}

    def cast(tensor: Tensor) -> Tensor:
        return casts.setdefault(id(tensor), tensor.to(dtype)) if is_float(tensor.dtype) else tensor

    def of_argument(item: Any) -> Any:
        return dtype if isinstance(item, torch.dtype) and is_float(item) else replaced(item, cast)

    args, kwargs = arguments
    result = function(*map(of_argument, args), **{k: of_argument(v) for k, v in kwargs.items()})
    originals = {id(casts.get(id(tensor), tensor)): tensor for tensor in written}
    for tensor in written:
        if (copy := casts.get(id(tensor), tensor)) is not tensor:
            tensor.copy_(copy)
    return _each_tensor(result, lambda tensor: originals.get(id(tensor), tensor))


def _cast_back(tensor: Tensor, dtype: torch.dtype, written: list[Tensor]) -> Tensor:
    is_own = tensor.dtype is torch.float32 and not any(tensor is other for other in written)
    return tensor.to(dtype) if is_own else tensor


def _each_tensor(result: Any, change: Callable[[Tensor], Tensor]) -> Any:
    """PyTorch's named tuples, such as that of `linalg.svd`, are made from one sequence."""
    if isinstance(result, tuple):
        return type(result)([_each_tensor(item, change) for item in result])
    return replaced(result, change)


def _by_size(dtype: torch.dtype) -> tuple[int, str]:
    return dtype.itemsize, str(dtype)

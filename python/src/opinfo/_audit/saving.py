"""Writes a failing call in words, and as a file that `Sample.load` reads."""

import itertools
import json
import math
import re
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from .._torch import NAMES
from .call import Call
from .standard import StandardCall

# A larger operand is saved as the range of its values.
_MOST_VALUES = 1 << 20


def in_words(call: Call) -> list[str]:
    def of_item(item: Any) -> str:
        if isinstance(item, Tensor):
            strides = "" if item.is_contiguous() else f" with strides {list(item.stride())}"
            return f"{NAMES[item.dtype]} {list(item.shape)}{strides}"
        return (
            f"[{', '.join(map(of_item, item))}]" if isinstance(item, (list, tuple)) else str(item)
        )

    return [f"{name}: {of_item(item)}" for name, item in _named(call).items() if item is not None]


def save(directory: Path, call: Call, standard: StandardCall | None, dtype: str) -> str:
    """Returns the path of a new file. It never replaces one."""
    if standard:
        op, operands = standard.op, standard.tensors
        attrs = {name: value for name, value in standard.attrs.items() if name != "to"}
    else:
        op, named = call.traits.name, _named(call)
        operands = {name: item for name, item in named.items() if isinstance(item, Tensor)}
        attrs = {name: item for name, item in named.items() if _is_attribute(item)}
    described = [_operand(name, tensor, dtype) for name, tensor in operands.items()]
    directory.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        name = f"{re.sub('[^A-Za-z0-9_]+', '-', op)}-{dtype}-{number}"
        sample = {"name": name, "op": op, "dtype": dtype, "attrs": attrs, "operands": described}
        try:
            with (directory / f"{name}.json").open("x", encoding="utf-8") as file:
                json.dump(sample, file, separators=(",", ":"))
        except FileExistsError:
            continue
        break
    return str(directory / f"{name}.json")


def _named(call: Call) -> dict[str, Any]:
    args, kwargs = call.arguments(lambda _, before: before)
    names = (argument.name for argument in call.func._schema.arguments)
    return {**dict(zip(names, args, strict=False)), **kwargs}


def _is_attribute(item: Any) -> bool:
    if isinstance(item, (list, tuple)):
        return all(isinstance(entry, int) for entry in item)
    return isinstance(item, str) or (isinstance(item, (int, float)) and math.isfinite(item))


def _operand(name: str, tensor: Tensor, dtype: str) -> dict[str, Any]:
    operand: dict[str, Any] = {"name": name, "shape": list(tensor.shape)}
    values = (tensor.real if tensor.is_complex() else tensor).detach().cpu().flatten()
    is_index = not tensor.is_floating_point() and NAMES[tensor.dtype] != dtype
    if is_index and tensor.dtype is torch.bool:
        operand["mask"] = True
    elif is_index and (not values.numel() or values.min() >= 0):
        operand["below"] = int(values.max()) + 1 if values.numel() else 1
    if len(values) <= _MOST_VALUES:
        numbers = values.double().tolist()
        operand["values"] = [number if math.isfinite(number) else str(number) for number in numbers]
    elif len(operand) == 2:
        operand["within"] = [float(end) for end in values.float().nan_to_num(0, 0, 0).aminmax()]
    return operand

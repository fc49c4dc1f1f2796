"""Runs the calls that arrive on stdin in PyTorch, until stdin ends."""

import warnings
from typing import Any

import torch
from torch import Tensor
from torch_ops import KERNELS, Arguments
from wire import Blob, receive, send

DTYPES = {
    "bool": torch.bool,
    "u8": torch.uint8,
    "u16": torch.uint16,
    "u32": torch.uint32,
    "u64": torch.uint64,
    "i8": torch.int8,
    "i16": torch.int16,
    "i32": torch.int32,
    "i64": torch.int64,
    "f8e4m3": torch.float8_e4m3fn,
    "f8e5m2": torch.float8_e5m2,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
}
NAMES = {dtype: name for name, dtype in DTYPES.items()}

# PyTorch refuses with these. Any other exception is a slip of this program, and ends it.
REFUSALS = (RuntimeError, ValueError, IndexError)


def upload(blob: Blob) -> Tensor:
    if not blob.data:
        return torch.empty(blob.shape, dtype=DTYPES[blob.dtype])
    flat = torch.frombuffer(bytearray(blob.data), dtype=DTYPES[blob.dtype])
    # A copy has the alignment of PyTorch's allocator, as users' tensors do.
    return flat.reshape(blob.shape).clone()


def download(tensor: Tensor) -> Blob:
    dense = torch.empty(tensor.numel(), dtype=tensor.dtype)
    dense.view(tensor.shape).copy_(tensor.detach())
    return Blob(NAMES[tensor.dtype], tuple(tensor.shape), dense.view(torch.uint8).numpy().tobytes())


def viewed(storage: Tensor, view: dict[str, Any] | None) -> Tensor:
    match view:
        case None:
            return storage
        case {"permute": {"axes": axes}}:
            return storage.permute(axes)
        case {"narrow": {"axis": axis, "start": start, "len": length}}:
            return storage.narrow(axis, start, length)
        case {"select": {"axis": axis, "index": index}}:
            return storage.select(axis, index)
        case {"broadcast": {"shape": shape}}:
            return storage.expand(shape)
    raise LookupError(f"unknown view {view}")


def attribute(tagged: dict[str, Any], dtype: torch.dtype) -> object:
    """A scalar takes the kind of the data, since a Python float would promote integers."""
    [(kind, value)] = tagged.items()
    if kind == "float" and not dtype.is_floating_point:
        return bool(value) if dtype == torch.bool else int(value)
    return DTYPES[value] if kind == "dtype" else value


def run(call: dict[str, Any], blobs: list[Blob]) -> tuple[object, list[Blob]]:
    dtype = DTYPES[call["dtype"]]
    values = {name: attribute(value, dtype) for name, value in call["attrs"]}
    storages = [upload(blob) for blob in blobs]
    for operand, storage in zip(call["operands"], storages, strict=False):
        storage.requires_grad_(operand["wants_gradient"])
        values[operand["name"]] = viewed(storage, operand["view"])
    leaves = [storage for storage in storages if storage.requires_grad]

    kernel, arguments, stage = KERNELS[call["op"]], Arguments(values, dtype), "forward"
    try:
        result = kernel(arguments)
        outputs: list[Tensor | None] = [result] if isinstance(result, Tensor) else list(result)
        if leaves:
            stage, first, upstream = "backward", outputs[0], storages[-1]
            assert first is not None
            outputs = list(torch.autograd.grad(first, leaves, upstream, allow_unused=True))
    except REFUSALS as error:
        return {"refused": {"stage": stage, "message": str(error)}}, []
    if arguments.unread:
        return {"unread": sorted(arguments.unread)}, []
    present = [download(output) for output in outputs if output is not None]
    return {"returned": [output is not None for output in outputs]}, present


def main() -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    send(sorted(KERNELS), [])
    while message := receive():
        send(*run(*message))


if __name__ == "__main__":
    main()

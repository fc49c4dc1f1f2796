"""The backend for kernels over PyTorch's tensors."""

import ctypes
import re
import sys
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor

from ._backend import Backend
from ._conventions import Conventions
from ._device import Device, Hardware
from ._dtypes import ITEM_SIZES, TABLE, Format
from ._errors import AdapterError, raise_location
from ._measure.runs import Function, ReferenceRuns
from ._memory import spread_memory
from ._tensor import Broadcast, HostTensor, Narrow, Permute, Select, Spread, View

# Older releases of PyTorch lack some of these dtypes.
DTYPES: dict[str, torch.dtype] = {
    name: getattr(torch, row.spelling)
    for name, row in TABLE.items()
    if name in ITEM_SIZES and hasattr(torch, row.spelling)
}
NAMES = {dtype: name for name, dtype in DTYPES.items()}

_CPU = torch.device("cpu")
# The process's memory, from address 1 on. Slicing this is several times as fast as a call through
# `ctypes`, and unlike `Tensor.numpy` it needs no NumPy and works in every dtype.
_MEMORY = memoryview((ctypes.c_char * sys.maxsize).from_address(1)).cast("B")
# PyTorch raises RuntimeError both to refuse a call and when it breaks, so only the text tells.
_INTERNAL_ASSERT = re.compile(r'INTERNAL ASSERT FAILED at "?(?:[^"]*[/\\])?([^"/\\]+)"?(:\d+)')
# These CUDA errors would be crashes on the CPU. A device-side assert is not among them, because
# that is how a CUDA kernel refuses an index that is out of range.
_DEVICE_FAULT = re.compile(
    r"illegal memory access|misaligned address|illegal instruction|unspecified launch failure"
)


class Torch(Backend[Tensor]):
    """A backend whose kernels and references take and return PyTorch's tensors.

    Devices have PyTorch's names. Unless `autograd` is False, gradients are checked as well. They
    count as refused if the kernel's result is not part of the autograd graph.

    >>> kernels = Torch("kernels", "1.0", devices=["cpu", Device("cuda", optional=True)])
    >>> @kernels.bind("silu")
    ... def silu(x):
    ...     return x * torch.sigmoid(x)
    """

    preset = "pytorch"
    autograd_takes_views = True

    def __init__(
        self,
        name: str,
        version: str,
        *,
        devices: Iterable[str | Device] = ("cpu",),
        conventions: Conventions | None = None,
        other_dtypes: Iterable[str] = (),
        autograd: bool = True,
    ) -> None:
        super().__init__(
            name, version, devices=devices, conventions=conventions, other_dtypes=other_dtypes
        )
        self.autograd = autograd

    def open(self, device: str) -> torch.device:
        try:
            opened = torch.device(device)
        except RuntimeError as error:
            raise AdapterError(f"PyTorch has no device {device!r}: {error}") from None
        module = torch.backends.mps if opened.type == "mps" else getattr(torch, opened.type, None)
        if opened.type != "cpu" and not (module and module.is_available()):
            raise RuntimeError(f"PyTorch {torch.__version__} finds no {opened.type} device")
        # What falls back to the CPU does not work on the device. PyTorch warns of that only once.
        warnings.filterwarnings("error", message=".*will fall back to run on the CPU")
        if opened.type not in ("cpu", "cuda"):
            torch.set_warn_always(True)
        # Starts the driver, which would otherwise count against the first sample's time limit.
        torch.ones(1, device=opened).cpu()
        return opened

    def hardware(self, device: torch.device) -> Hardware | None:
        if device.type != "cuda":
            return None
        driver = f"ROCm {torch.version.hip}" if torch.version.hip else f"CUDA {torch.version.cuda}"
        return Hardware(torch.cuda.get_device_name(device), driver)

    def dtype(self, name: str) -> torch.dtype:
        if name not in DTYPES:
            raise TypeError(f"PyTorch {torch.__version__} has no {name}")
        return DTYPES[name]

    def _keeps_as_bytes(self, dtype: str) -> bool:
        return True

    def upload(self, tensor: HostTensor, device: torch.device) -> Tensor:
        # Copying into PyTorch's own allocation gives the alignment that users' tensors have.
        # `size=` is faster than a positional argument, since it fits the first overload.
        host = torch.empty(size=tensor.shape, dtype=self.dtype(tensor.dtype), device=_CPU)
        data = tensor.data
        if len(data) != host.numel() * ITEM_SIZES[tensor.dtype]:
            raise AdapterError(f"{len(data)} bytes do not fill a tensor of {tensor.shape}")
        if data:
            start = host.data_ptr() - 1
            _MEMORY[start : start + len(data)] = data
        return host if device == _CPU else host.to(device)

    def download(self, tensor: Tensor) -> HostTensor:
        values = values_in_memory(tensor)
        if values is None and not isinstance(tensor, Tensor):
            raise AdapterError(f"it returned a {type(tensor).__name__}, and not a torch.Tensor")
        name, shape = NAMES.get(tensor.dtype), tuple(tensor.shape)
        if name is None:
            raise TypeError(f"opinfo has no dtype for {tensor.dtype}")
        if values is None:
            dense = tensor.detach() if tensor.layout is torch.strided else tensor.to_dense()
            tensor = torch.empty(size=shape, dtype=tensor.dtype, device=_CPU).copy_(dense)
            start = tensor.data_ptr() - 1
            values = _MEMORY[start : start + tensor.numel() * ITEM_SIZES[name]]
        return HostTensor(name, shape, values.tobytes())

    def _holds(self, tensor: Tensor, expected: HostTensor) -> bool:
        values = values_in_memory(tensor)
        if values is None:
            return super()._holds(tensor, expected)
        # `startswith` compares the bytes at once, where `==` would take them one by one.
        return (
            tensor.shape == expected.shape
            and NAMES.get(tensor.dtype) == expected.dtype
            and expected.data.startswith(values)
        )

    def view(self, tensor: Tensor, view: View) -> Tensor | None:
        match view:
            case Permute(axes):
                return tensor.permute(axes)
            case Narrow(axis, start, length):
                return tensor.narrow(axis, start, length)
            case Select(axis, index):
                return tensor.select(axis, index)
            case Broadcast(shape):
                return tensor.expand(shape)
            case Spread():
                # A GPU would have to give all of those gigabytes.
                found = tensor.is_cpu and spread_memory(tensor.shape, tensor.element_size(), view)
                if not found:
                    return None
                flat = torch.frombuffer(found[0], dtype=tensor.dtype)
                return flat.as_strided(tensor.shape, found[1]).copy_(tensor)
        # PyTorch has no negative strides.
        return None

    def shares_memory(self, first: Tensor, second: Tensor) -> bool:
        if first.layout is not torch.strided or second.layout is not torch.strided:
            return False
        storage = second.untyped_storage()
        return 0 <= first.data_ptr() - storage.data_ptr() < storage.nbytes() and first.numel() > 0

    def track(self, tensor: Tensor) -> Tensor:
        return tensor.requires_grad_()

    def differentiate(
        self, output: Tensor, upstream: Tensor, tracked: Sequence[Tensor]
    ) -> Sequence[Tensor | None]:
        return torch.autograd.grad(output, tracked, upstream, allow_unused=True)

    def panic_location(self, error: Exception) -> str | None:
        text = str(error)
        if "INTERNAL ASSERT FAILED" in text:
            match = _INTERNAL_ASSERT.search(text)
            return match[1] + match[2] if match else raise_location(error)
        if "CUDA" in text and _DEVICE_FAULT.search(text):
            return raise_location(error)
        return super().panic_location(error)

    def survived(self, device: torch.device) -> bool:
        # After a device-side assert or a fault, every CUDA call of the process fails.
        if device.type == "cuda":
            try:
                torch.cuda.synchronize(device)
            except RuntimeError:
                return False
        return device.type == "cpu" or super().survived(device)

    def to_reference(self, tensor: HostTensor) -> Tensor:
        return self.upload(tensor, _CPU)

    def from_reference(self, result: Any) -> HostTensor:
        if isinstance(result, Tensor):
            return self.download(result)
        return super().from_reference(result)

    def _measures_references(self) -> bool:
        # Before 2.1, PyTorch forgets what is noted on a storage.
        return type(self).to_reference is Torch.to_reference and torch.__version__ >= "2.1"

    def _reference_runs(
        self,
        function: Function,
        operands: Sequence[Tensor],
        wide: Sequence[bool],
        steps: Format,
        differentiated: Sequence[int],
        upstream: Tensor | None,
    ) -> ReferenceRuns:
        from ._measure.torch_runs import Gradients, TorchRuns

        gradients = None if upstream is None else Gradients(differentiated, [upstream])
        return TorchRuns(function, operands, wide, steps, gradients)


def values_in_memory(tensor: Tensor) -> memoryview | None:
    """The memory that holds a tensor's values in row-major order. It lasts only as the tensor does.

    There is none for a lazy conjugate or negation, and PyTorch's lazy zeros have the address 0.
    """
    if (
        type(tensor) is Tensor
        and tensor.is_cpu
        and tensor.layout is torch.strided
        and tensor.is_contiguous()
        and not (tensor.is_conj() or tensor.is_neg())
        and (address := tensor.data_ptr())
    ):
        return _MEMORY[address - 1 : address - 1 + tensor.numel() * tensor.element_size()]
    return None


def host_memory(tensor: Tensor) -> tuple[Tensor, memoryview]:
    """A dense tensor's bytes in row-major order, and the tensor that they last as long as."""
    if (memory := values_in_memory(tensor := tensor.detach())) is None:
        tensor = torch.empty(tensor.shape, dtype=tensor.dtype, device="cpu").copy_(tensor)
        memory = values_in_memory(tensor)
    return tensor, memory or memoryview(b"")

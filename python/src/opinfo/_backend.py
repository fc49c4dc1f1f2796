"""A library as opinfo sees it: its tensors, its devices and its bindings."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, NoReturn, TypeVar, overload

from . import _failure
from ._binding import Binding, Kernel, Options, check_options
from ._describe import caller
from ._device import Device, Hardware
from ._op import Op
from ._serve import serve
from ._tensor import HostTensor, View

if TYPE_CHECKING:
    from typing_extensions import Unpack

Tensor = TypeVar("Tensor")
Bound = TypeVar("Bound", bound=Kernel)


class Backend(ABC, Generic[Tensor]):
    """Subclass it for a library whose tensors are neither NumPy's nor PyTorch's.

    `conventions` holds the library's choices where correct libraries differ, such as
    `{"remainder": "dividend"}`; the defaults are PyTorch's. `other_dtypes` names those of the
    library that opinfo lacks, which reports list as not covered.

    >>> from array import array
    >>> class Lists(Backend):
    ...     def upload(self, tensor, device):
    ...         if tensor.dtype != "f64":
    ...             raise TypeError(f"a list cannot hold {tensor.dtype}")
    ...         return {"shape": tensor.shape, "values": list(array("d", tensor.data))}
    ...
    ...     def download(self, tensor):
    ...         return HostTensor("f64", tensor["shape"], array("d", tensor["values"]).tobytes())
    >>> lists = Lists("lists", "1.0")
    >>> tensor = {"shape": (2,), "values": [1.0, 2.0]}
    >>> lists.upload(lists.download(tensor), "cpu") == tensor
    True
    """

    autograd = False
    """Whether `track` and `differentiate` work. Every differentiable op then has backward cells."""

    def __init__(
        self,
        name: str,
        version: str,
        *,
        devices: Iterable[str | Device] = ("cpu",),
        conventions: Mapping[str, str | bool | None] | None = None,
        other_dtypes: Iterable[str] = (),
    ) -> None:
        self.name = name
        self.version = version
        listed = [devices] if isinstance(devices, str) else devices
        self.devices = [Device(item) if isinstance(item, str) else item for item in listed]
        self.conventions = dict(conventions or {})
        self.other_dtypes = list(other_dtypes)
        self._bindings: dict[str, Binding] = {}
        self._source = caller()

    @overload
    def bind(self, op: str | Op, kernel: Bound, /, **options: Unpack[Options]) -> Bound: ...

    @overload
    def bind(self, op: str | Op, /, **options: Unpack[Options]) -> Callable[[Bound], Bound]: ...

    def bind(
        self, op: str | Op, kernel: Kernel | None = None, /, **options: Unpack[Options]
    ) -> Kernel:
        """Binds a kernel to the standard op of this name, or to an `Op`. Without one, decorates.

        The kernel gets the operands and attributes that its parameters name. Other parameters
        without a default get the remaining operands in order. It returns a tensor or several, and
        refuses a call by raising.

        Args:
            dtypes: claims these on every device. Leave it out to claim in the claims file.
            claims: claims for one device, for gradients or for mixed dtypes.
            variant: names a second implementation, which gets cells of its own.
            limits: what the kernel has no way to be asked.
            tolerances: bounds that replace the derived ones.
            samples: cases to add to those of the op.
            backward: a kernel that replaces autograd. It also takes `upstream`, and returns the
                gradients of the operands, in order or as a dict by name.

        >>> from opinfo import Limit, NumPy
        >>> kernels = NumPy("kernels", "1.0")
        >>> @kernels.bind("cumsum", limits=[Limit.last_axis("axis")])
        ... def cumsum(x):
        ...     return x.cumsum(-1)
        """
        check_options(options)
        source = caller()

        def register(kernel: Kernel) -> Kernel:
            binding = Binding(op, kernel, options, source)
            if earlier := self._bindings.get(binding.name):
                raise ValueError(
                    f"{binding.name} is bound at {earlier.source} already: name a `variant`"
                )
            self._bindings[binding.name] = binding
            return kernel

        return register if kernel is None else register(kernel)

    def serve(self) -> NoReturn:
        """Answers `opinfo run` on stdin and stdout, and then exits."""
        serve(self)

    @abstractmethod
    def upload(self, tensor: HostTensor, device: Any) -> Tensor:
        """Copies the bytes to the device, never through a cast. Raises to refuse a dtype."""

    @abstractmethod
    def download(self, tensor: Tensor) -> HostTensor:
        """Reads a tensor back, in the dtype that it has."""

    def open(self, device: str) -> Any:
        """What `upload` and kernels get as `device`.

        An exception such as `RuntimeError` or `OSError` says that it is absent. One that tells of a
        slip, such as `KeyError` or `TypeError`, ends the run.
        """
        return device

    def hardware(self, device: Any) -> Hardware | None:
        """What the opened device really is."""
        return None

    def supports(self, device: Any) -> Mapping[str, bool]:
        """The library's own word on which dtypes the device supports, to be checked."""
        return {}

    def dtype(self, name: str) -> Any:
        """What kernels get for opinfo's dtype of this name. Raises if the library lacks it."""
        return name

    def view(self, tensor: Tensor, view: View) -> Tensor | None:
        """A view that shares the tensor's storage, or None if the library has no such view.

        Later releases may ask for other kinds of view, so return None for those you do not know.
        """
        return None

    def track(self, tensor: Tensor) -> Tensor:
        """Makes an uploaded tensor one whose gradient can be asked for."""
        raise _failure.AdapterError("the backend has `autograd`, but no `track`")

    def differentiate(
        self, output: Tensor, upstream: Tensor, tracked: Sequence[Tensor]
    ) -> Sequence[Tensor | None]:
        """The gradient of each tracked tensor, when `upstream` reaches `output`."""
        raise _failure.AdapterError("the backend has `autograd`, but no `differentiate`")

    def panic_location(self, error: Exception) -> str | None:
        """Where the library broke, if the exception is no orderly refusal."""
        is_bare_assertion = isinstance(error, AssertionError) and not error.args
        is_panic = is_bare_assertion or isinstance(error, (RecursionError, SystemError))
        return _failure.location(error) if is_panic else None

    def survived(self, device: Any) -> bool:
        """Whether the device still works after an exception. If not, the worker is replaced."""
        return True

    def to_reference(self, tensor: HostTensor) -> Any:
        """What the reference of an `Op` gets for an operand. By default, a NumPy array."""
        from ._numpy import to_array

        return to_array(tensor)

    def from_reference(self, result: Any) -> HostTensor:
        """Reads what the reference of an `Op` returned."""
        from ._numpy import from_array

        return from_array(result)

"""The base class of backends, which says how to move tensors and holds the bound kernels."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, NoReturn, TypeVar, overload

from . import _errors
from ._binding import Binding, Kernel, Options, check_options
from ._conventions import Conventions, as_rules
from ._describe import caller_location
from ._device import Device, Hardware
from ._op import Op
from ._serve import serve
from ._tensor import HostTensor, View

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._dtypes import Format
    from ._measure.runs import Function, ReferenceRuns

Tensor = TypeVar("Tensor")
BoundKernel = TypeVar("BoundKernel", bound=Kernel)

ALL_BACKENDS: list[Backend[Any]] = []
"""Every backend of this process, among which the pytest plugin looks for tests."""


class Backend(ABC, Generic[Tensor]):
    """A library under test. Subclass this if its tensors are neither NumPy's nor PyTorch's.

    A subclass needs only `upload` and `download`.

    `conventions` states the library's choices where correct libraries differ: a rule such as
    `{"remainder": "dividend"}`, the name of a preset such as `"array_api"`, or a list of those. A
    rule with the key `ops`, `devices` or `dtypes` holds only there. `other_dtypes` names the
    library's dtypes that opinfo does not have, so that reports can list them as not covered.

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

    preset = "none"
    """The preset that `conventions` starts from, unless it names another."""

    autograd = False
    """Set this if `vjp` works, or else `track` and `differentiate`. Gradients are then checked as
    well."""

    autograd_takes_views = False
    """Set this if `differentiate` hands `upstream` to the library's kernels as it is. It then gets
    strided ones too, as a hand-written backward kernel does."""

    def __init__(
        self,
        name: str,
        version: str,
        *,
        devices: Iterable[str | Device] = ("cpu",),
        conventions: Conventions | None = None,
        other_dtypes: Iterable[str] = (),
    ) -> None:
        self.name = name
        self.version = version
        listed = [devices] if isinstance(devices, str) else devices
        self.devices = [Device(item) if isinstance(item, str) else item for item in listed]
        self.conventions = conventions or {}
        # A faulty rule is reported here, at the line that states it.
        as_rules(self.preset, self.conventions)
        self.other_dtypes = list(other_dtypes)
        self._can_tell_survival = False
        self._bindings: dict[str, Binding] = {}
        self._source = caller_location()
        ALL_BACKENDS.append(self)

    @overload
    def bind(
        self, op: str | Op, kernel: BoundKernel, /, **options: Unpack[Options]
    ) -> BoundKernel: ...

    @overload
    def bind(
        self, op: str | Op, /, **options: Unpack[Options]
    ) -> Callable[[BoundKernel], BoundKernel]: ...

    def bind(
        self, op: str | Op, kernel: Kernel | None = None, /, **options: Unpack[Options]
    ) -> Kernel:
        """Binds a kernel to the standard op of this name, or to an `Op` of your own.

        Without `kernel`, this returns a decorator.

        A parameter of the kernel gets the operand or attribute of the same name. Other parameters
        without a default get the remaining operands in order. The kernel returns one tensor or
        several, and refuses a call by raising an exception.

        Args:
            dtypes: the dtypes that work on every device. Leave this out to use the claims file.
            claims: claims for one device, for gradients or for mixed dtypes.
            variant: the name of a second implementation of the op, which is measured separately.
            writes: "inplace" for a kernel that writes its result over its first operand, or "out"
                for one that writes it into one more operand, `out`. What it returns is ignored.
            limits: calls that the kernel's API cannot express.
            constraints: shapes and attributes that the kernel needs, and refuses calls without.
            workarounds: casts and switches by which the op works in further dtypes.
            skips: dtypes that are not run.
            few_shapes: the kernel compiles anew for each shape, so it gets only about twenty.
            tolerances: error bounds that replace those that opinfo derives.
            samples: calls to make besides the op's own samples.
            backward: a kernel that replaces autograd. It also takes `upstream`, and returns the
                gradients of the operands, in order or as a dict by name.
            supports: the library's own answer to "do you support this call?". It takes what the
                kernel takes and returns a bool, which opinfo checks against what is measured.

        >>> from opinfo import Limit, NumPy
        >>> kernels = NumPy("kernels", "1.0")
        >>> @kernels.bind("cumsum", limits=[Limit.last_axis("axis")])
        ... def cumsum(x):
        ...     return x.cumsum(-1)
        """
        check_options(options)
        source = caller_location(naming=op if isinstance(op, str) else None)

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
        """Answers the requests of `opinfo run` on stdin and stdout, and then exits the program."""
        serve(self)

    @abstractmethod
    def upload(self, tensor: HostTensor, device: Any) -> Tensor:
        """Copies a tensor's bytes to the device. Raises an exception to refuse its dtype.

        Do not convert from another dtype here, or a faulty cast would be blamed on every op.
        """

    @abstractmethod
    def download(self, tensor: Tensor) -> HostTensor:
        """Copies a tensor's bytes back, without changing its dtype."""

    def _keeps_as_bytes(self, dtype: str) -> bool:
        """Whether a packed dtype or a block format is uploaded as the u8 bytes of its rows."""
        return False

    def _holds(self, tensor: Tensor, expected: HostTensor) -> bool:
        """Whether a download of the tensor would give `expected`."""
        now = self.download(tensor)
        return (now.data, now.shape, now.dtype) == (expected.data, expected.shape, expected.dtype)

    def open(self, device: str) -> Any:
        """Opens a device by name, and returns the object that `upload` and kernels get as `device`.

        Raise an exception such as `RuntimeError` or `OSError` if the device is absent. An exception
        that suggests a bug, such as `KeyError` or `TypeError`, ends the run.
        """
        return device

    def hardware(self, device: Any) -> Hardware | None:
        """Describes the hardware behind an opened device, for the reports."""
        return None

    def supports(self, device: Any) -> Mapping[str, bool]:
        """Which dtypes the library says the device supports. opinfo checks that statement."""
        return {}

    def dtype(self, name: str) -> Any:
        """The library's dtype for one of opinfo's names. Raises if the library has none."""
        return name

    def view(self, tensor: Tensor, view: View) -> Tensor | None:
        """A view that shares the tensor's storage, or None if the library has no such view.

        Later releases may ask for other kinds of view, so return None for those you do not know.
        """
        return None

    def shares_memory(self, first: Tensor, second: Tensor) -> bool:
        """Whether a write to one tensor could change the other.

        A result must not share memory with an operand, unless the op may return a view. A library
        whose tensors cannot be written needs no answer.
        """
        return False

    def vjp(
        self, function: Callable[..., Tensor], operands: Sequence[Tensor], upstream: Tensor
    ) -> Sequence[Tensor | None]:
        """The gradient of each operand of `function(*operands)`, given `upstream` as that of its
        result.

        Write this for a library that differentiates functions, as JAX and MLX do. For one that
        records a tape, write `track` and `differentiate`, which the default uses.
        """
        tracked = [self.track(operand) for operand in operands]
        return self.differentiate(function(*tracked), upstream, tracked)

    def _run(self, key: Hashable, compute: Callable[..., Any], tensors: Sequence[Any]) -> Any:
        """Calls `compute(*tensors)`. Calls with the same key differ only in their tensors."""
        return compute(*tensors)

    def track(self, tensor: Tensor) -> Tensor:
        """Marks an uploaded tensor as one whose gradient will be needed, and returns it."""
        raise _errors.AdapterError("the backend has `autograd`, but no `vjp` and no `track`")

    def differentiate(
        self, output: Tensor, upstream: Tensor, tracked: Sequence[Tensor]
    ) -> Sequence[Tensor | None]:
        """The gradient of each tracked tensor, given `upstream` as the gradient of `output`."""
        raise _errors.AdapterError("the backend has `autograd`, but no `differentiate`")

    def panic_location(self, error: Exception) -> str | None:
        """The `file:line` where the library broke, or None if the exception is an orderly refusal.

        A call whose exception has such a location gets the status `panicked`.
        """
        is_bare_assertion = isinstance(error, AssertionError) and not error.args
        is_panic = is_bare_assertion or isinstance(error, (RecursionError, SystemError))
        return _errors.raise_location(error) if is_panic else None

    def survived(self, device: Any) -> bool:
        """Whether the device still works after an exception. If not, the worker is replaced.

        The default copies a small tensor to the device and back. The answer counts only if it was
        yes when the device had just been opened.
        """
        try:
            self.download(self.upload(HostTensor("f32", (1,), bytes(4)), device))
        except Exception:
            return False
        return True

    def to_reference(self, tensor: HostTensor) -> Any:
        """Converts an operand for the reference of an `Op`. The default is a NumPy array."""
        # NumPy is imported late, so that a backend without references does not need it.
        from ._numpy_arrays import to_array

        return to_array(tensor)

    def from_reference(self, result: Any) -> HostTensor:
        """Converts a result of the reference of an `Op`."""
        from ._numpy_arrays import from_array

        return from_array(result)

    def _measures_references(self) -> bool:
        """Whether `_reference_runs` takes the tensors of `to_reference`."""
        return type(self).to_reference is Backend.to_reference

    def _reference_runs(
        self,
        function: Function,
        operands: Sequence[Any],
        wide: Sequence[bool],
        steps: Format,
        differentiated: Sequence[int],
        upstream: Any,
    ) -> ReferenceRuns:
        from ._measure.numpy_runs import NumPyRuns
        from ._measure.runs import NoGradientError

        if upstream is not None:
            raise NoGradientError
        return NumPyRuns(function, operands, wide)

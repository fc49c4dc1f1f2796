"""Answers a `call` request by running a kernel, or a `reference` request."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from . import _errors, _frame
from ._arguments import UserFunction
from ._binding import Binding
from ._dtypes import INTEGERS
from ._errors import AdapterError
from ._frame import Header, Response
from ._tensor import Broadcast, HostTensor, Narrow, Permute, Select, View

if TYPE_CHECKING:
    from ._backend import Backend

# A workaround's switch arrives as an attribute whose name has this prefix.
_SWITCH_PREFIX = "workaround."


class KernelCall:
    """One call of a kernel: it uploads the inputs, makes views, runs the kernel and downloads.

    `stage` is the current step, which is reported if an exception is raised. Most kernels take only
    microseconds on a sample, so the forward path avoids needless calls and objects.
    """

    __slots__ = ("backend", "binding", "device", "header", "inputs", "stage")

    def __init__(
        self, backend: Backend[Any], device: Any, binding: Binding, header: Header
    ) -> None:
        self.backend = backend
        self.device = device
        self.binding = binding
        self.header = header
        self.inputs: list[Header] = header["inputs"]
        self.stage = "upload"

    def run(self, body: bytes) -> Response:
        try:
            return self._run_stages(body)
        except Exception as error:
            if _errors.is_mistake_in_kernel(error):
                raise
            return _frame.without_body(self._describe_failure(error))

    def _describe_failure(self, error: Exception) -> Header:
        response: Header = {"stage": self.stage, "message": _errors.stable_message(error)}
        if location := self.backend.panic_location(error):
            response.update(type="panicked", location=location)
        else:
            response["type"] = "refused"
        # opinfo replaces a worker that says it is "spent".
        response["spent"] = not self.backend.survived(self.device)
        return response

    def _run_stages(self, body: bytes) -> Response:
        backend, device, inputs = self.backend, self.device, self.inputs
        upstream, backward = self.header.get("upstream"), self.binding.backward
        sent = _frame.decode_tensors([*inputs, upstream] if upstream else inputs, body)
        # An operand may be a view. Its storage is the whole tensor that was uploaded.
        storages = [backend.upload(tensor, device) for tensor in sent]
        if upstream and backward is None:
            self._track(storages)

        operands = {}
        for index, entry in enumerate(inputs):
            operand = storages[index]
            if described := entry.get("view"):
                self.stage = "view"
                view = _parse_view(described)
                operand = None if view is None else backend.view(operand, view)
                if operand is None:
                    return _frame.without_body({"type": "no_such_view"})
            operands[entry["name"]] = operand

        if not upstream:
            results = self._forward(operands)
        elif backward is None:
            results = self._differentiate(operands, storages)
        else:
            results = self._backward(backward, operands, storages[-1])

        self.stage = "download"
        outputs = [None if result is None else backend.download(result) for result in results]
        response = _frame.encode_outputs(outputs, of_views=bool(upstream and backward))
        for index, tensor in enumerate(sent):
            storage = storages[index]
            if not backend._holds(storage, tensor) and not self._is_as_uploaded(storage, tensor):
                name = inputs[index]["name"] if index < len(inputs) else "upstream"
                return _frame.without_body({"type": "changed_input", "name": name})
        return response

    def _track(self, storages: list[Any]) -> None:
        if not self.backend.autograd:
            raise AdapterError("it has no backward kernel, and the backend has no autograd")
        self.stage = "backward"
        for index, entry in enumerate(self.inputs):
            if entry.get("gradient"):
                storages[index] = self.backend.track(storages[index])

    def _forward(self, operands: dict[str, Any]) -> Sequence[Any]:
        self.stage = "forward"
        return _result_tensors(
            self.binding.forward, self._invoke(self.binding.forward, operands, {})
        )

    def _differentiate(self, operands: dict[str, Any], storages: list[Any]) -> Sequence[Any]:
        output, tracked = self._forward(operands)[0], self._select_tracked(storages)
        self.stage = "backward"
        gradients = self.backend.differentiate(output, storages[-1], tracked)
        _check_count("the backend's `differentiate`", gradients, len(tracked))
        return gradients

    def _backward(
        self, kernel: UserFunction, operands: dict[str, Any], upstream: Any
    ) -> Sequence[Any]:
        self.stage = "backward"
        gradients = self._invoke(kernel, operands, {"upstream": upstream})
        if isinstance(gradients, Mapping):
            for name, gradient in gradients.items():
                if name not in operands and gradient is not None:
                    raise AdapterError(
                        f"{kernel.label} gave a gradient of `{name}`, not an operand"
                    )
            gradients = [gradients.get(name) for name in operands]
        elif not isinstance(gradients, (tuple, list)):
            gradients = [gradients]
        _check_count(kernel.label, gradients, len(operands))
        return self._select_tracked(gradients)

    def _select_tracked(self, items: Sequence[Any]) -> list[Any]:
        """Takes one item for each input, and keeps those whose input needs a gradient."""
        pairs = zip(self.inputs, items, strict=False)
        return [item for entry, item in pairs if entry.get("gradient")]

    def _invoke(
        self, kernel: UserFunction, operands: dict[str, Any], by_name: dict[str, Any]
    ) -> Any:
        """Calls a kernel. The attributes and the context are added to `by_name` first."""
        dtype, switches = self.header["dtype"], []
        for name, value in self.header["attrs"].items():
            if name.startswith(_SWITCH_PREFIX):
                switches.append(name.removeprefix(_SWITCH_PREFIX))
            elif type(value) is float and dtype in INTEGERS and value.is_integer():
                # In most libraries, a float scalar would promote an integer tensor to floats.
                by_name[name] = int(value)
            elif type(value) is float and dtype == "bool":
                by_name[name] = bool(value)
            else:
                by_name[name] = value
        if switches:
            by_name["switches"] = frozenset(switches)
        plan = kernel.plan(tuple(operands), tuple(by_name))
        if self.binding.op_name == "cast" and "to" in by_name:
            by_name["to"] = self.backend.dtype(by_name["to"])
        for name in plan.context:
            if name == "dtype":
                by_name[name] = self.backend.dtype(dtype)
            else:
                by_name[name] = self.device if name == "device" else frozenset()
        return kernel.call(plan, operands | by_name if by_name else operands)

    def _is_as_uploaded(self, storage: Any, sent: HostTensor) -> bool:
        """An upload may itself alter a tensor, say from bool to u8, which is no kernel's doing."""
        download = self.backend.download
        return download(storage) == download(self.backend.upload(sent, self.device))


def compute_reference(
    backend: Backend[Any], binding: Binding, header: Header, body: bytes
) -> Response:
    reference, inputs, attrs = binding.reference, header["inputs"], header["attrs"]
    if binding.custom_op is None or reference is None:
        raise AdapterError("it has no reference")
    operands = {
        entry["name"]: backend.to_reference(binding.custom_op._for_reference(entry["name"], tensor))
        for entry, tensor in zip(inputs, _frame.decode_tensors(inputs, body), strict=True)
    }
    attrs = {name: value for name, value in attrs.items() if not name.startswith(_SWITCH_PREFIX)}
    plan = reference.plan(tuple(operands), tuple(attrs))
    if plan.context:
        raise AdapterError(
            f"its reference cannot take `{plan.context[0]}`: it is one for all cells"
        )
    results = _result_tensors(reference, reference.call(plan, operands | attrs))
    return _frame.encode_outputs([backend.from_reference(result) for result in results])


def _result_tensors(function: UserFunction, result: Any) -> Sequence[Any]:
    is_many = isinstance(result, (tuple, list))
    if result is None or (is_many and (not result or any(item is None for item in result))):
        raise AdapterError(f"{function.label} must return a tensor or several, not {result!r}")
    return result if is_many else (result,)


def _check_count(source: str, gradients: Sequence[Any], operands: int) -> None:
    if len(gradients) != operands:
        raise AdapterError(
            f"{source} must return a gradient or None for each operand: "
            f"{operands}, not {len(gradients)}"
        )


def _parse_view(described: Header) -> View | None:
    """Returns None for a kind of view that this package does not know."""
    match described["kind"]:
        case "permute":
            return Permute(described["axes"])
        case "narrow":
            return Narrow(described["axis"], described["start"], described["len"])
        case "select":
            return Select(described["axis"], described["index"])
        case "broadcast":
            return Broadcast(described["shape"])
    return None

"""Runs one call of a kernel, or of a reference."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from . import _failure, _frame
from ._binding import Binding
from ._callee import Callee
from ._failure import AdapterError
from ._frame import Answer, Header
from ._tensor import Broadcast, HostTensor, Narrow, Permute, Select, View

if TYPE_CHECKING:
    from ._backend import Backend

_SWITCH = "workaround."


class Call:
    """One call under way. `stage` is the step that an exception belongs to.

    Most kernels take microseconds on a sample, so a forward call makes few calls and objects here.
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

    def run(self, body: bytes) -> Answer:
        try:
            return self._answer(body)
        except Exception as error:
            if _failure.is_mistake(error):
                raise
            return _frame.plain(self._failed(error))

    def _failed(self, error: Exception) -> Header:
        answer: Header = {"stage": self.stage, "message": _failure.message(error)}
        if location := self.backend.panic_location(error):
            answer.update(type="panicked", location=location)
        else:
            answer["type"] = "refused"
        answer["spent"] = not self.backend.survived(self.device)
        return answer

    def _answer(self, body: bytes) -> Answer:
        backend, device, inputs = self.backend, self.device, self.inputs
        upstream, backward = self.header.get("upstream"), self.binding.backward
        sent = _frame.split([*inputs, upstream] if upstream else inputs, body)
        storages = [backend.upload(tensor, device) for tensor in sent]
        if upstream and backward is None:
            self._track(storages)

        self.stage = "view"
        operands = {}
        for place, entry in enumerate(inputs):
            operand = storages[place]
            if listed := entry.get("view"):
                view = _view(listed)
                operand = None if view is None else backend.view(operand, view)
                if operand is None:
                    return _frame.plain({"type": "no_such_view"})
            operands[entry["name"]] = operand

        if not upstream:
            results = self._forward(operands)
        elif backward is None:
            results = self._differentiate(operands, storages)
        else:
            results = self._backward(backward, operands, storages[-1])

        self.stage = "download"
        outputs = [None if result is None else backend.download(result) for result in results]
        answer = _frame.returned(outputs, bool(upstream and backward))
        for place, tensor in enumerate(sent):
            if self._has_changed(tensor, storages[place]):
                name = inputs[place]["name"] if place < len(inputs) else "upstream"
                return _frame.plain({"type": "changed_input", "name": name})
        return answer

    def _track(self, storages: list[Any]) -> None:
        if not self.backend.autograd:
            raise AdapterError("it has no backward kernel, and the backend has no autograd")
        self.stage = "backward"
        for place, entry in enumerate(self.inputs):
            if entry.get("gradient"):
                storages[place] = self.backend.track(storages[place])

    def _forward(self, operands: dict[str, Any]) -> Sequence[Any]:
        self.stage = "forward"
        return _tensors(self.binding.forward, self._invoke(self.binding.forward, operands, {}))

    def _differentiate(self, operands: dict[str, Any], storages: list[Any]) -> Sequence[Any]:
        output, tracked = self._forward(operands)[0], self._wanted(storages)
        self.stage = "backward"
        gradients = self.backend.differentiate(output, storages[-1], tracked)
        _check_count("the backend's `differentiate`", gradients, len(tracked))
        return gradients

    def _backward(self, kernel: Callee, operands: dict[str, Any], upstream: Any) -> Sequence[Any]:
        self.stage = "backward"
        gradients = self._invoke(kernel, operands, {"upstream": upstream})
        if isinstance(gradients, Mapping):
            for name, gradient in gradients.items():
                if name not in operands and gradient is not None:
                    raise AdapterError(f"{kernel.role} gave a gradient of `{name}`, not an operand")
            gradients = [gradients.get(name) for name in operands]
        elif not isinstance(gradients, (tuple, list)):
            gradients = [gradients]
        _check_count(kernel.role, gradients, len(operands))
        return self._wanted(gradients)

    def _wanted(self, items: Sequence[Any]) -> list[Any]:
        """Of one item for each input, those of the inputs whose gradient is asked for."""
        pairs = zip(self.inputs, items, strict=False)
        return [item for entry, item in pairs if entry.get("gradient")]

    def _invoke(self, kernel: Callee, operands: dict[str, Any], by_name: dict[str, Any]) -> Any:
        dtype, switches = self.header["dtype"], []
        for name, value in self.header["attrs"].items():
            if name.startswith(_SWITCH):
                switches.append(name.removeprefix(_SWITCH))
            elif type(value) is float and dtype[0] in "iu" and value.is_integer():
                # A float beside integers would promote them, in most libraries.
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
        return kernel(plan, operands | by_name)

    def _has_changed(self, sent: HostTensor, storage: Any) -> bool:
        download = self.backend.download
        now = download(storage)
        if now.data == sent.data and now.shape == sent.shape and now.dtype == sent.dtype:
            return False
        # A library that alters a tensor as it uploads it, say bool to u8, has changed no input.
        return now != download(self.backend.upload(sent, self.device))


def compute_reference(
    backend: Backend[Any], binding: Binding, header: Header, body: bytes
) -> Answer:
    reference, inputs, attrs = binding.reference, header["inputs"], header["attrs"]
    if binding.own is None or reference is None:
        raise AdapterError("it has no reference")
    operands = {
        entry["name"]: backend.to_reference(binding.own._for_reference(entry["name"], tensor))
        for entry, tensor in zip(inputs, _frame.split(inputs, body), strict=True)
    }
    attrs = {name: value for name, value in attrs.items() if not name.startswith(_SWITCH)}
    plan = reference.plan(tuple(operands), tuple(attrs))
    if plan.context:
        raise AdapterError(
            f"its reference cannot take `{plan.context[0]}`: it is one for all cells"
        )
    results = _tensors(reference, reference(plan, operands | attrs))
    return _frame.returned([backend.from_reference(result) for result in results])


def _tensors(callee: Callee, result: Any) -> Sequence[Any]:
    is_many = isinstance(result, (tuple, list))
    if result is None or (is_many and (not result or any(item is None for item in result))):
        raise AdapterError(f"{callee.role} must return a tensor or several, not {result!r}")
    return result if is_many else (result,)


def _check_count(source: str, gradients: Sequence[Any], operands: int) -> None:
    if len(gradients) != operands:
        raise AdapterError(
            f"{source} must return a gradient or None for each operand: "
            f"{operands}, not {len(gradients)}"
        )


def _view(listed: Header) -> View | None:
    match listed["kind"]:
        case "permute":
            return Permute(listed["axes"])
        case "narrow":
            return Narrow(listed["axis"], listed["start"], listed["len"])
        case "select":
            return Select(listed["axis"], listed["index"])
        case "broadcast":
            return Broadcast(listed["shape"])
    return None

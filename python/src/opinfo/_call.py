"""Answers a `call` request by running a kernel."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from . import _errors, _frame, _memory
from ._arguments import UserFunction, result_tensors
from ._binding import SWITCH_PREFIX, Binding
from ._dtypes import INTEGERS, ITEM_SIZES
from ._errors import AdapterError
from ._frame import Header, Response
from ._packed import as_row_bytes
from ._tensor import Broadcast, HostTensor, Narrow, Permute, Reversed, Select, Spread, View

if TYPE_CHECKING:
    from ._backend import Backend


class KernelCall:
    """One call of a kernel: it uploads the inputs, makes views, runs the kernel and downloads.

    `stage` is the current step, which is reported if an exception is raised. Most kernels take only
    microseconds on a sample, so the forward path avoids needless calls and objects.
    """

    __slots__ = ("backend", "binding", "device", "header", "inputs", "stage", "written")

    def __init__(
        self, backend: Backend[Any], device: Any, binding: Binding, header: Header
    ) -> None:
        self.backend = backend
        self.device = device
        self.binding = binding
        self.header = header
        self.inputs: list[Header] = header["inputs"]
        self.stage = "upload"
        # For the index of each input that the kernel writes, its view.
        self.written: dict[int, View | None] = {}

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
        backend = self.backend
        response["spent"] = backend._can_tell_survival and not backend.survived(self.device)
        return response

    def upload_operands(self, body: bytes) -> dict[str, Any] | None:
        """What the kernel would get, by name. None if the library lacks one of the views."""
        return self._prepare(body)[2]

    def results_of(self, body: bytes) -> Sequence[Any] | None:
        """Runs the call as far as its results, and lets any exception through."""
        sent, storages, operands = self._prepare(body)
        return None if operands is None else self._compute(sent, storages, operands)

    def _entries(self) -> list[Header]:
        upstream = self.header.get("upstream")
        return [*self.inputs, {**upstream, "name": "upstream"}] if upstream else self.inputs

    def _prepare(self, body: bytes) -> tuple[list[HostTensor], list[Any], dict[str, Any] | None]:
        """The tensors that were sent, their storages, and the operands, which may be views."""
        backend, entries, upstream = self.backend, self._entries(), self.header.get("upstream")
        sent = _frame.decode_tensors(entries, body)
        for index, tensor in enumerate(sent):
            if self._is_sent_as_bytes(tensor.dtype):
                if entries[index].get("view"):
                    return sent, [], None
                sent[index] = as_row_bytes(tensor)
        storages = [backend.upload(tensor, self.device) for tensor in sent]
        if (
            upstream
            and upstream.get("view")
            and not (self.binding.backward or backend.autograd_takes_views)
        ):
            return sent, storages, None
        return sent, storages, self._operands(entries, sent, storages)

    def _is_sent_as_bytes(self, dtype: str) -> bool:
        """An op that computes in a packed dtype would take its bytes for numbers. So only codes
        are sent as bytes, and the library refuses the rest."""
        return (
            dtype not in ITEM_SIZES
            and (dtype != self.header["dtype"] or self.binding.op_name == "scaled_matmul")
            and self.backend._keeps_as_bytes(dtype)
        )

    def _compute(
        self, sent: list[HostTensor], storages: list[Any], operands: dict[str, Any]
    ) -> Sequence[Any]:
        if "upstream" not in self.header:
            return self._run(self._forward, operands)
        if (backward := self.binding.backward) is not None:
            return self._run(
                lambda given: self._backward(backward, given.pop("upstream"), given), operands
            )
        stored = {entry["name"]: storages[index] for index, entry in enumerate(self.inputs)}
        stored["upstream"] = operands["upstream"]
        return self._run(lambda given: self._differentiate(sent, given), stored)

    def _run(
        self, compute: Callable[[dict[str, Any]], Sequence[Any]], tensors: dict[str, Any]
    ) -> Sequence[Any]:
        """Has the backend run a computation, which it may compile."""
        self.stage = "forward"
        names, header = tuple(tensors), self.header
        wanted = tuple(bool(entry.get("gradient")) for entry in self.inputs)
        key = (header.get("op"), header["dtype"], repr(header["attrs"]), names, wanted)
        results: Sequence[Any] = self.backend._run(
            key, lambda *given: compute(dict(zip(names, given, strict=True))), [*tensors.values()]
        )
        return results

    def _run_stages(self, body: bytes) -> Response:
        backend, upstream, backward = (
            self.backend,
            self.header.get("upstream"),
            self.binding.backward,
        )
        if repeat := self.header.get("repeat"):
            return self._run_repeated(_frame.decode_tensors(self.inputs, body), repeat)
        sent, storages, operands = self._prepare(body)
        if operands is None:
            return _frame.without_body({"type": "no_such_view"})
        if self.header.get("asks_support") and (supports := self.binding.supports):
            answer = bytes([bool(self._invoke(supports, operands, {}))])
            return _frame.encode_outputs([HostTensor("bool", (), answer)])
        results = self._compute(sent, storages, operands)

        self.stage = "download"
        outputs = [None if result is None else backend.download(result) for result in results]
        response = _frame.encode_outputs(outputs, of_views=bool(upstream and backward))
        for index, tensor in enumerate(sent):
            if not self._is_intact(storages[index], tensor, index):
                name = self._entries()[index]["name"]
                return _frame.without_body({"type": "changed_input", "name": name})
        match self.header.get("apart_from"):
            case "operands":
                for name, operand in operands.items():
                    for result in results:
                        if backend.shares_memory(result, operand):
                            return _frame.without_body({"type": "shared_memory", "name": name})
            case "next_call" if not self._outlast_next_call(results, outputs, sent):
                return _frame.without_body({"type": "shared_memory"})
        return response

    def _run_repeated(self, sent: list[HostTensor], repeat: Header) -> Response:
        """Makes no second copy of the operands, and so does not check that they are unchanged."""
        operands = {}
        for entry, tensor in zip(self.inputs, sent, strict=True):
            times = repeat["times"] if entry["name"] in repeat["inputs"] else 1
            operands[entry["name"]] = self.backend.upload(
                _memory.repeated(tensor, times), self.device
            )
        results = self._run(self._forward, operands)
        operands.clear()
        self.stage = "download"
        kept = [_memory.rows(self.backend.download(result), repeat["rows"]) for result in results]
        return _frame.encode_outputs(kept, of_views=False)

    def _operands(
        self, entries: list[Header], sent: list[HostTensor], storages: list[Any]
    ) -> dict[str, Any] | None:
        """What the kernel gets, by name. None if the library lacks one of the views."""
        operands = {}
        for index, entry in enumerate(entries):
            operand, view = storages[index], None
            if described := entry.get("view"):
                if entry.get("overlaps"):
                    operand = storages[[bool(e.get("written")) for e in entries].index(True)]
                self.stage = "view"
                view = _parse_view(described)
                operand = None if view is None else self.backend.view(operand, view)
                if operand is None:
                    return None
            if entry.get("written"):
                self.written[index] = view
                if view is None and sent[index].data and sent[index].dtype in ITEM_SIZES:
                    operand = self._guard(index, sent, storages)
            operands[entry["name"]] = operand
        return operands

    def _guard(self, index: int, sent: list[HostTensor], storages: list[Any]) -> Any:
        """Gives a written input guard elements, if the library has views. Returns the operand."""
        tensor, view = _memory.guarded(sent[index])
        storage = self.backend.upload(tensor, self.device)
        operand = self.backend.view(storage, view)
        if operand is None:
            return storages[index]
        sent[index], storages[index], self.written[index] = tensor, storage, view
        return operand

    def _is_intact(self, storage: Any, sent: HostTensor, index: int) -> bool:
        """Whether a storage is as it was uploaded, wherever the kernel must not write."""
        backend = self.backend
        if index not in self.written:
            if backend._holds(storage, sent):
                return True
            return backend.download(storage) == self._as_uploaded(sent)
        view = self.written[index]
        if view is None:
            return True
        now = _memory.outside(backend.download(storage), view)
        return now == _memory.outside(sent, view) or now == _memory.outside(
            self._as_uploaded(sent), view
        )

    def _outlast_next_call(
        self, results: Sequence[Any], outputs: Sequence[HostTensor | None], sent: list[HostTensor]
    ) -> bool:
        """Calls the kernel again with other values. Says whether that leaves the results alone."""
        backend = self.backend
        tensors = (backend.upload(_memory.reversed_floats(tensor), self.device) for tensor in sent)
        operands = {entry["name"]: next(tensors) for entry in self.inputs}
        later = self._run(self._forward, operands)
        self.stage = "download"
        # A lazy device computes only what is read.
        for result in later:
            backend.download(result)
        return all(
            backend.download(result) == output
            and not any(backend.shares_memory(other, result) for other in later)
            for result, output in zip(results, outputs, strict=True)
        )

    def _forward(self, operands: dict[str, Any]) -> Sequence[Any]:
        self.stage = "forward"
        returned = self._invoke(self.binding.forward, operands, {})
        kernel = self.binding.forward
        outputs = result_tensors(kernel, returned) if self.binding.returns else ()
        if not self.written:
            return outputs
        written = [operands[self.inputs[index]["name"]] for index in self.written]
        # An in-place kernel may also return its operand, as PyTorch's do.
        return [*(item for item in outputs if not any(item is own for own in written)), *written]

    def _differentiate(self, sent: list[HostTensor], storages: dict[str, Any]) -> Sequence[Any]:
        """The gradients of the storages, whose views are taken inside the differentiated
        function."""
        if not self.backend.autograd:
            raise AdapterError("it has no backward kernel, and the backend has no autograd")
        upstream, wanted = storages.pop("upstream"), self._select_tracked([*storages])

        def function(*tracked: Any) -> Any:
            given = storages | dict(zip(wanted, tracked, strict=True))
            outputs = self._forward(self._operands(self.inputs, [*sent], [*given.values()]) or {})
            self.stage = "backward"
            return outputs[self.header.get("output", 0)]

        self.stage = "backward"
        gradients = self.backend.vjp(function, [storages[name] for name in wanted], upstream)
        _check_count("the backend's autograd", gradients, len(wanted))
        return gradients

    def _backward(
        self, kernel: UserFunction, upstream: Any, operands: dict[str, Any]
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
            if name.startswith(SWITCH_PREFIX):
                switches.append(name.removeprefix(SWITCH_PREFIX))
            elif self.binding.keeps_scalars:
                by_name[name] = value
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
        # The bytes of codes have no dtype of their own, so the kernel gets opinfo's name for them.
        to = None if self.binding.custom_op else by_name.get("to")
        if to and (self.binding.op_name == "cast" or not self._is_sent_as_bytes(to)):
            by_name["to"] = self.backend.dtype(to)
        for name in plan.context:
            if name == "dtype":
                by_name[name] = self.backend.dtype(dtype)
            else:
                by_name[name] = self.device if name == "device" else frozenset()
        return kernel.call(plan, operands | by_name if by_name else operands)

    def _as_uploaded(self, sent: HostTensor) -> HostTensor:
        """An upload may itself alter a tensor, say from bool to u8, which is no kernel's doing."""
        return self.backend.download(self.backend.upload(sent, self.device))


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
        case "spread":
            return Spread(described["axis"], described["stride"])
        case "reversed":
            return Reversed(described["axis"])
    return None

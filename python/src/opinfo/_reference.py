"""Answers the requests that run no kernel: for a reference, its bound, or an operand's values."""

from __future__ import annotations

import random
import struct
import sys
from array import array
from collections.abc import Sequence
from math import prod
from typing import TYPE_CHECKING, Any

from . import _frame
from ._arguments import UserFunction, result_tensors
from ._binding import SWITCH_PREFIX, Binding
from ._errors import AdapterError
from ._frame import Header, Response
from ._measure.noise import Round
from ._measure.runs import NoGradientError
from ._op import Op
from ._tensor import HostTensor
from ._values import Values

if TYPE_CHECKING:
    from ._backend import Backend

_IN_F64: Header = {
    "round": 0,
    "steps": "f64",
    "sums": "f64",
    "tf32": False,
    "function_error": 0,
    "wide": [],
}


class ReferenceCall:
    """One `reference` or `measure` request."""

    def __init__(
        self, backend: Backend[Any], binding: Binding, header: Header, body: bytes
    ) -> None:
        if binding.custom_op is None or binding.reference is None:
            raise AdapterError("it has no reference")
        self.backend, self.header = backend, header
        self.op, self.reference = binding.custom_op, binding.reference
        inputs, upstream = header["inputs"], header.get("upstream")
        tensors = _frame.decode_tensors([*inputs, upstream] if upstream else inputs, body)
        self.upstream = backend.to_reference(tensors.pop()) if upstream else None
        self.names = [entry["name"] for entry in inputs]
        self.operands = [
            backend.to_reference(self.op._for_reference(name, tensor))
            for name, tensor in zip(self.names, tensors, strict=True)
        ]
        attrs = header["attrs"].items()
        self.attrs = {name: value for name, value in attrs if not name.startswith(SWITCH_PREFIX)}

    def respond(self) -> Response:
        is_measured = self.header["type"] == "measure"
        if not self.backend._measures_references():
            return self._encode(self._evaluate(self.operands))
        noise = self.header["noise"] if is_measured else _IN_F64
        settings, inputs = Round.read(noise), self.header["inputs"]
        wide = [name in noise["wide"] for name in self.names]
        wanted = [index for index, entry in enumerate(inputs) if entry.get("gradient")]
        try:
            runs = self.backend._reference_runs(
                self._evaluate, self.operands, wide, settings.steps, wanted, self.upstream
            )
            runs.compute_answers()
        except Exception as error:
            if self.upstream is None:
                raise
            # opinfo then takes differences of the results, which shows any mistake of the
            # reference.
            message = "" if isinstance(error, NoGradientError) else str(error)
            return _frame.without_body({"type": "refused", "message": message})
        due = slice(runs.result_count) if self.upstream is None else slice(-len(wanted), None)
        if settings.number:
            return self._encode(runs.changes(settings)[due])
        work = HostTensor("u64", (), struct.pack("<Q", runs.work))
        return self._encode(runs.answers[due], [work] if is_measured else [])

    def _encode(self, results: Sequence[Any], after: Sequence[HostTensor] = ()) -> Response:
        return _frame.encode_outputs([*map(self.backend.from_reference, results), *after])

    def _evaluate(self, tensors: Sequence[Any]) -> Sequence[Any]:
        """The op's outputs, and then the new values of the operands that it writes."""
        reference, operands = self.reference, dict(zip(self.names, tensors, strict=True))
        written = self.op._written()
        outputs = len(self.op._outputs)
        # A reference that returns what a kernel puts in a destination need not take that operand.
        taken = reference.parameter_names()
        destinations = [name for name in written if self.op._operands[name].access == "write"]
        left_out = [name for name in destinations if taken and name not in taken]
        if len(taken) >= len(operands) + len(self.attrs):
            left_out = []
        plan = reference.plan(tuple(n for n in operands if n not in left_out), tuple(self.attrs))
        if plan.context:
            raise AdapterError(
                f"its reference cannot take `{plan.context[0]}`: it is one for all cells"
            )
        returned = reference.call(plan, operands | self.attrs)
        results = [] if written and returned is None else result_tensors(reference, returned)
        in_place = [operands[name] for name in written]
        own = [result for result in results if not any(result is tensor for tensor in in_place)]
        if written and len(own) == outputs and len(results) != outputs + len(written):
            return [*own, *in_place]
        return results


def draw(backend: Backend[Any], op: Op | None, header: Header) -> Response:
    wanted = header["wanted"]
    name, shape, seed = wanted["operand"], tuple(wanted["shape"]), wanted["seed"]
    source = op._operands[name]._drawn if op and name in op._operands else None
    if source is None:
        raise AdapterError(f"it does not draw an operand {name}")
    known, rng = header["attrs"] | wanted["lengths"], random.Random(seed)
    if isinstance(source, Values):
        data = array("q", source._drawn(rng, shape, known)).tobytes()
        return _frame.encode_outputs([HostTensor("i64", shape, data)])

    _seed_libraries(seed)
    known |= {"shape": shape, "rng": rng}
    function = UserFunction(source, f"the generator of {name}", implied=known)
    values = function.call(function.plan((), tuple(known)), known)
    if not hasattr(values, "shape"):
        flat = _flattened(values)
        is_whole = all(isinstance(value, int) for value in flat)
        data = array("q" if is_whole else "d", flat).tobytes()
        tensor = HostTensor("i64" if is_whole else "f64", (len(flat),), data)
    else:
        tensor = backend.from_reference(values)
    if tensor.shape not in (shape, (prod(shape),)):
        raise AdapterError(f"{function.label} gave the shape {tensor.shape}, where {shape} is due")
    return _frame.encode_outputs([HostTensor(tensor.dtype, shape, tensor.data)])


def _seed_libraries(seed: int) -> None:
    """Makes a generator repeat its values, whichever random numbers it uses."""
    random.seed(seed)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


def _flattened(values: Any) -> list[Any]:
    if isinstance(values, (int, float)):
        return [values]
    return [
        value
        for item in values
        for value in _flattened(getattr(item, "tolist", lambda i=item: i)())
    ]

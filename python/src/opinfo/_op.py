"""Ops that the user defines, with their samples."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from ._describe import without_none
from ._dtypes import TABLE
from ._tensor import HostTensor

Reference = Callable[..., Any]


@dataclass(frozen=True)
class Operand:
    """An operand of a sample. By default it has the cell's dtype and seeded values from -4 to 4.

    >>> operands = {"rows": Operand([5], below=9), "weights": Operand([5], within=(0, 1))}
    """

    shape: Sequence[int]
    _: KW_ONLY
    within: tuple[float, float] | None = None
    """The values stay in this range, in every family of samples."""
    values: Sequence[float] | None = None
    """The operand has these values in row-major order, rounded to the cell's dtype."""
    below: int | None = None
    """The operand holds indices below this bound, in the backend's index dtype."""
    mask: bool = False
    """The operand holds zeros and ones, in the backend's mask dtype."""

    def _describe(self, name: str) -> dict[str, Any]:
        return without_none(
            name=name,
            shape=list(self.shape),
            within=self.within,
            values=None if self.values is None else [_json_number(value) for value in self.values],
            below=self.below,
            mask=self.mask or None,
        )


def _json_number(value: float) -> float | str:
    """JSON has no NaN or infinity, so those are sent as text."""
    return float(value) if math.isfinite(value) else str(float(value))


@dataclass(frozen=True)
class Sample:
    """The operands and attributes of one call.

    Give the axes different lengths, so that a kernel that confuses two axes is caught.

    >>> rows = Sample("rows", {"input": [3, 7], "weight": [7]}, {"eps": 1e-5})
    >>> short = Sample("short", {"input": [3, 7], "weight": [6]}, {"eps": 1e-5}, family="invalid")
    """

    name: str
    """It may have letters, digits and `-_.+`."""
    operands: Mapping[str, Sequence[int] | Operand]
    """The shape of each operand, or an `Operand` that says more."""
    attrs: Mapping[str, bool | int | float | str | Sequence[int]] = field(default_factory=dict)
    """The arguments that are not tensors."""
    _: KW_ONLY
    family: str = "basic"
    """The group of samples that this one belongs to. A kernel must refuse an `invalid` sample."""

    def _describe(self) -> dict[str, Any]:
        operands = [
            (operand if isinstance(operand, Operand) else Operand(operand))._describe(name)
            for name, operand in self.operands.items()
        ]
        attrs = dict(self.attrs)
        return {"name": self.name, "family": self.family, "operands": operands, "attrs": attrs}


class Op:
    """An op of your own.

    `reference` computes the right answer. It gets the same arguments as the kernel, but with the
    tensors in f64 on the CPU. Indices and masks keep their dtypes, and with `exact_integers` so do
    integer and bool data. Without a reference, a kernel that runs is graded `unchecked`.

    `derive` names the families of samples that opinfo makes from the `basic` ones. It may have
    `exact`, `shape`, `range` and `special`.

    `roles` groups the operands that may have another float dtype than the rest, such as f32
    parameters with bf16 input.

    >>> rows = Sample("rows", {"input": [3, 7], "gain": [7]})
    >>> scale = Op("scale", [rows], lambda input, gain: input * gain, roles={"params": ["gain"]})
    >>> cube = Op.unary("cube", lambda x: x**3)
    >>> peak = Op.reduction("peak", lambda x, axis, keepdim: abs(x).max(axis, keepdims=keepdim))
    """

    def __init__(
        self,
        name: str,
        samples: Iterable[Sample],
        reference: Reference | None = None,
        *,
        derive: Iterable[str] = (),
        roles: Mapping[str, Sequence[str]] | None = None,
        exact_integers: bool = False,
    ) -> None:
        self.name = name
        self.samples = list(samples)
        self.reference = reference
        self._kind = "custom"
        self._derive = list(derive)
        self._roles = dict(roles or {})
        self._exact_integers = exact_integers

    @staticmethod
    def unary(name: str, reference: Reference) -> Op:
        """An elementwise op on `input`. It gets every family of samples."""
        return _of_kind("unary", name, reference)

    @staticmethod
    def binary(name: str, reference: Reference) -> Op:
        """An elementwise op on `input` and `other`, which broadcast. It gets every family."""
        return _of_kind("binary", name, reference)

    @staticmethod
    def reduction(name: str, reference: Reference) -> Op:
        """An op that reduces `input` along `axis`, and takes `keepdim`. It gets every family."""
        return _of_kind("reduction", name, reference)

    @staticmethod
    def rowwise(name: str, reference: Reference) -> Op:
        """An op that maps each row of `input` along `axis` to a new row. It gets every family."""
        return _of_kind("rowwise", name, reference)

    def _for_reference(self, name: str, tensor: HostTensor) -> HostTensor:
        """Widens integer data to f64. Float data arrives as f64 already."""
        code = TABLE[tensor.dtype].array_code
        if self._exact_integers or code is None or self._is_index_or_mask(name):
            return tensor
        values = array(code, tensor.data)
        return HostTensor("f64", tensor.shape, array("d", values).tobytes())

    def _is_index_or_mask(self, name: str) -> bool:
        operands = (sample.operands.get(name) for sample in self.samples)
        return any(
            isinstance(operand, Operand) and (operand.mask or operand.below is not None)
            for operand in operands
        )

    def _describe(self) -> dict[str, Any]:
        if self._kind != "custom":
            return {"kind": self._kind}
        has_reference = self.reference is not None
        return {
            "kind": self._kind,
            "reference": has_reference,
            "derive": self._derive,
            "roles": self._roles,
        }


def _of_kind(kind: str, name: str, reference: Reference) -> Op:
    op = Op(name, (), reference)
    op._kind = kind
    return op

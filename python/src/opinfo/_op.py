"""Ops of the user's own."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from ._describe import present
from ._tensor import HostTensor

Reference = Callable[..., Any]

_INTEGER_CODES = dict(
    zip(["bool", "u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64"], "BBHIQbhiq", strict=True)
)


@dataclass(frozen=True)
class Operand:
    """An operand of a sample. By default it has the cell's dtype and seeded values from -4 to 4.

    >>> operands = {"rows": Operand([5], below=9), "weights": Operand([5], within=(0, 1))}
    """

    shape: Sequence[int]
    _: KW_ONLY
    within: tuple[float, float] | None = None
    """Its values stay in this range, in every family."""
    values: Sequence[float] | None = None
    """It has these row-major values, rounded to the cell's dtype."""
    below: int | None = None
    """It holds indices below this bound, in the backend's index dtype."""
    mask: bool = False
    """It holds zeros and ones, in the backend's mask dtype."""

    def _describe(self, name: str) -> dict[str, Any]:
        return present(
            name=name,
            shape=list(self.shape),
            within=self.within,
            values=None if self.values is None else [_number(value) for value in self.values],
            below=self.below,
            mask=self.mask or None,
        )


def _number(value: float) -> float | str:
    return float(value) if math.isfinite(value) else str(float(value))


@dataclass(frozen=True)
class Sample:
    """The shapes and attributes of one call. Give its axes different lengths.

    >>> rows = Sample("rows", {"input": [3, 7], "weight": [7]}, {"eps": 1e-5})
    >>> short = Sample("short", {"input": [3, 7], "weight": [6]}, {"eps": 1e-5}, family="invalid")
    """

    name: str
    """Letters, digits and `-_.+`."""
    operands: Mapping[str, Sequence[int] | Operand]
    """Each operand's shape, or more about it."""
    attrs: Mapping[str, bool | int | float | str | Sequence[int]] = field(default_factory=dict)
    """Everything that is not a tensor."""
    _: KW_ONLY
    family: str = "basic"
    """An `invalid` sample must be refused."""

    def _describe(self) -> dict[str, Any]:
        operands = [
            (operand if isinstance(operand, Operand) else Operand(operand))._describe(name)
            for name, operand in self.operands.items()
        ]
        attrs = dict(self.attrs)
        return {"name": self.name, "family": self.family, "operands": operands, "attrs": attrs}


class Op:
    """An op of your own.

    Its reference is called as its kernel is, on whole f64 tensors on the CPU, and returns the
    right answer. Without one, cells that run are `unchecked`. Indices and masks keep their dtypes,
    and with `exact_integers` so does the data of an integer or bool cell.

    `derive` names the families, of `exact`, `shape`, `range` and `special`, to make from the
    `basic` samples. Each of `roles` names operands that can have a float dtype of their own.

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
        """An elementwise op on `input`, with every family of samples."""
        return _of_kind("unary", name, reference)

    @staticmethod
    def binary(name: str, reference: Reference) -> Op:
        """An elementwise op on `input` and `other`, which broadcast, with every family."""
        return _of_kind("binary", name, reference)

    @staticmethod
    def reduction(name: str, reference: Reference) -> Op:
        """An op that reduces `input` along `axis`, which `keepdim` keeps, with every family."""
        return _of_kind("reduction", name, reference)

    @staticmethod
    def rowwise(name: str, reference: Reference) -> Op:
        """An op that maps each row of `input` along `axis` to one as long, with every family."""
        return _of_kind("rowwise", name, reference)

    def _for_reference(self, name: str, tensor: HostTensor) -> HostTensor:
        if self._exact_integers or tensor.dtype not in _INTEGER_CODES or self._is_discrete(name):
            return tensor
        values = array(_INTEGER_CODES[tensor.dtype], tensor.data)
        return HostTensor("f64", tensor.shape, array("d", values).tobytes())

    def _is_discrete(self, name: str) -> bool:
        operands = (sample.operands.get(name) for sample in self.samples)
        return any(isinstance(o, Operand) and (o.mask or o.below is not None) for o in operands)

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

"""Ops that the user defines, with their samples."""

from __future__ import annotations

import json
import math
import os
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any

from ._dtypes import TABLE
from ._interface import Dimension, Operand, Output, names_in
from ._mistakes import check_name, is_typo_of, unknown
from ._tensor import HostTensor
from ._values import Values

Reference = Callable[..., Any]
Attrs = Mapping[str, bool | int | float | str | Sequence[int]]


@dataclass(frozen=True)
class Sample:
    """The operands and attributes of one call.

    Give the axes different lengths, so that a kernel that confuses two axes is caught. For an op
    that names its dimensions, `lengths` is enough.

    >>> rows = Sample("rows", {"input": [3, 7], "weight": [7]}, {"eps": 1e-5})
    >>> short = Sample("short", {"input": [3, 7], "weight": [6]}, {"eps": 1e-5}, family="invalid")
    >>> llama = Sample("llama", lengths={"tokens": 16, "hidden": 4096})
    """

    name: str
    """It may have letters, digits and `-_.+`."""
    operands: Mapping[str, Sequence[int] | Operand] = field(default_factory=dict)
    """The shape of each operand, or an `Operand` that says more."""
    attrs: Attrs = field(default_factory=dict)
    """The arguments that are not tensors."""
    _: KW_ONLY
    lengths: Mapping[str, int] = field(default_factory=dict)
    """The lengths of some dimensions. The others get small ones."""
    family: str = "basic"
    """The group of samples that this one belongs to. A kernel must refuse an `invalid` sample."""

    def __post_init__(self) -> None:
        _check_attrs(self.attrs)

    @staticmethod
    def load(path: str | os.PathLike[str], /) -> Sample:
        """Reads a call that `opinfo audit --save` wrote."""
        try:
            saved = json.loads(Path(path).read_bytes())
            operands = {item.pop("name"): _saved_operand(**item) for item in saved["operands"]}
            return Sample(saved["name"], operands, saved["attrs"])
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise ValueError(
                f"{path} is no saved sample: {type(error).__name__}: {error}"
            ) from None

    def _describe(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "family": self.family,
            "operands": [
                _operand(item)._describe_in_sample(n) for n, item in self.operands.items()
            ],
            "attrs": dict(self.attrs),
            "lengths": dict(self.lengths),
        }


class Op:
    """An op of your own.

    Name the axes of its `operands`, and opinfo derives every family of samples. An op may instead,
    or also, list `samples`.

    `reference` computes the right answer, and opinfo measures its error bounds. It gets the same
    arguments as the kernel, but with the tensors in f64 on the CPU. Indices, masks and integers of
    a fixed dtype keep their dtypes, and with `exact_integers` so do all integers. It returns the
    outputs, and then the new values of the written operands, unless it writes those in place.
    Without a reference, a kernel that runs is graded `unchecked`.

    Args:
        operands: the axes of each operand, or an `Operand` that says more.
        outputs: the same for each tensor that the kernel returns. By default they have the cell's
            dtype and the reference's shapes, and an op that writes an operand has none.
        dimensions: a `Dimension`, or a list of lengths, for each name that needs one.
        attrs: the arguments that are not tensors. A sample may set others.
        finite: no operand ever holds NaN or an infinity.
        derive: the families that opinfo makes from the `basic` samples of an op without `operands`.
            They may be `exact`, `shape`, `range` and `special`.
        roles: groups of operands that may have another float dtype than the rest, such as f32
            parameters with bf16 input.

    >>> operands = {"input": "tokens, hidden", "gain": "hidden"}
    >>> scale = Op("scale", reference=lambda input, gain: input * gain, operands=operands)
    >>> cube = Op.unary("cube", lambda x: x**3)
    >>> peak = Op.reduction("peak", lambda x, axis, keepdim: abs(x).max(axis, keepdims=keepdim))
    """

    def __init__(
        self,
        name: str,
        samples: Iterable[Sample] = (),
        reference: Reference | None = None,
        *,
        operands: Mapping[str, str | Operand] | None = None,
        outputs: str | Output | Iterable[str | Output] = (),
        dimensions: Mapping[str, Dimension | Iterable[int]] | None = None,
        attrs: Attrs | None = None,
        finite: bool = False,
        derive: Iterable[str] = (),
        roles: Mapping[str, Sequence[str]] | None = None,
        exact_integers: bool = False,
    ) -> None:
        if callable(samples):
            raise TypeError("the second argument lists samples: pass the function as `reference=`")
        self.name = name
        self.samples = list(samples)
        self.reference = reference
        self._kind = "custom"
        self._operands = {name: _operand(item) for name, item in (operands or {}).items()}
        listed = [outputs] if isinstance(outputs, (str, Output)) else outputs
        self._outputs = [Output(item) if isinstance(item, str) else item for item in listed]
        self._attrs = dict(attrs or {})
        self._dimensions = self._all_dimensions(dimensions or {})
        self._finite = finite
        self._derive = list(derive)
        self._roles = dict(roles or {})
        self._exact_integers = exact_integers
        if finite and not operands:
            raise ValueError(
                "`finite` is for an op with `operands`. Without, do not derive `special`"
            )
        _check_attrs(self._attrs)
        self._check_names()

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

    def _attr_names(self) -> list[str]:
        return [*self._attrs, *(name for sample in self.samples for name in sample.attrs)]

    def _all_dimensions(
        self, given: Mapping[str, Dimension | Iterable[int]]
    ) -> dict[str, Dimension]:
        """A dimension for each name in the operands' axes that is no attribute."""
        for name, operand in self._operands.items():
            if not isinstance(operand.shape, str):
                raise TypeError(f'name the axes of {name}, as in "tokens, hidden"')
        named = (name for operand in self._operands.values() for name in names_in(operand.shape))
        uses = Counter(name for name in named if name not in self._attr_names())
        for name in given:
            check_name("dimension", name, uses)
        for name in [name for name, count in uses.items() if count == 1 and name not in given][
            ::-1
        ]:
            if others := [other for other in uses if is_typo_of(name, other)]:
                raise ValueError(
                    f"only one axis has the dimension {name!r}. Did you mean {others[0]!r}? "
                    "If not, list it in `dimensions`"
                )
        chosen = {name: given.get(name, ()) for name in uses}
        return {
            name: item if isinstance(item, Dimension) else Dimension(lengths=_lengths(item))
            for name, item in chosen.items()
        }

    def _check_names(self) -> None:
        dimensions, attrs = self._dimensions, self._attr_names()
        for operand in self._operands.values():
            if isinstance(operand.below, str):
                check_name("dimension", operand.below, dimensions)
            for name in operand.values._names() if isinstance(operand.values, Values) else ():
                check_name("dimension", name, [*dimensions, *attrs])
        for output in self._outputs:
            output._describe(self._operands)
            for name in names_in(output.shape):
                check_name("dimension", name, [*dimensions, *attrs])
        for limit in (dimension.at_most for dimension in dimensions.values() if dimension.at_most):
            check_name("dimension", limit, dimensions)
        for sample in self.samples:
            for name in sample.lengths:
                check_name("dimension", name, dimensions)
            for name in sample.operands if self._operands else ():
                check_name("operand", name, self._operands)
            for name in sample.attrs if self._attrs else ():
                if name not in self._attrs and any(is_typo_of(name, own) for own in self._attrs):
                    raise ValueError(unknown("attribute", name, self._attrs))

    def _written(self) -> list[str]:
        return [name for name, operand in self._operands.items() if operand.access != "read"]

    def _for_reference(self, name: str, tensor: HostTensor) -> HostTensor:
        """Widens integer data to f64. Float data arrives as f64 already."""
        code = TABLE[tensor.dtype].array_code
        operands = [self._operands.get(name), *(s.operands.get(name) for s in self.samples)]
        is_exact = any(isinstance(operand, Operand) and operand._is_exact for operand in operands)
        if self._exact_integers or code is None or is_exact:
            return tensor
        values = array(code, tensor.data)
        return HostTensor("f64", tensor.shape, array("d", values).tobytes())

    def _describe(self) -> dict[str, Any]:
        if self._kind != "custom":
            return {"kind": self._kind}
        return {
            "kind": self._kind,
            "dimensions": [item._describe(name) for name, item in self._dimensions.items()],
            "operands": [
                item._describe(name, self._finite) for name, item in self._operands.items()
            ],
            "outputs": [output._describe(self._operands) for output in self._outputs],
            "attrs": self._attrs,
            "derive": self._derive,
            "roles": self._roles,
        }


def _of_kind(kind: str, name: str, reference: Reference) -> Op:
    op = Op(name, (), reference)
    op._kind = kind
    return op


def _operand(item: Sequence[int] | str | Operand) -> Operand:
    return item if isinstance(item, Operand) else Operand(item)


def _saved_operand(values: list[float | str] | None = None, **rest: Any) -> Operand:
    return Operand(values=None if values is None else [*map(float, values)], **rest)


def _lengths(given: Iterable[int] | int) -> Iterable[int]:
    return [given] if isinstance(given, int) else given


def _check_attrs(attrs: Attrs) -> None:
    for name, value in attrs.items():
        is_list = isinstance(value, (list, tuple)) and all(isinstance(item, int) for item in value)
        is_number = isinstance(value, (int, float)) and math.isfinite(value)
        if not (is_list or is_number or isinstance(value, str)):
            raise TypeError(
                f"the attribute {name} is {value!r}, and must be a bool, a finite number, a string "
                "or a list of integers. Bind any other argument with `functools.partial`"
            )

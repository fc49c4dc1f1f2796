"""What an op takes and gives: its dimensions, operands and outputs."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from ._describe import without_none
from ._dtypes import INTEGERS
from ._mistakes import check_name, dtype_name
from ._values import Values

Generator = Callable[..., Any]

_BYTE_RANGES = {"u8": (0, 255), "i8": (-128, 127), "u4": (0, 15), "i4": (-8, 7)}


@dataclass(frozen=True)
class Dimension:
    """A length that axes share by name. A name that an `Op` does not list has these defaults.

    `role` says what the op does along it: nothing (`batch`), applies other parameters (`channel`),
    mixes neighbours (`spatial`), or adds or compares (`reduced`). Only a `reduced` one gets `long`
    samples.

    >>> dimensions = {"head": Dimension(lengths=[64, 128]), "queries": Dimension(at_most="keys")}
    """

    role: Literal["batch", "channel", "reduced", "spatial"] = "reduced"
    _: KW_ONLY
    lengths: Iterable[int] = ()
    """The op is defined only for these lengths."""
    at_least: int = 1
    """With 0, the op gets empty tensors too."""
    at_most: str | None = None
    """The dimension that this one never exceeds."""
    multiple_of: int = 1

    def __post_init__(self) -> None:
        check_name("role", self.role, ("batch", "channel", "reduced", "spatial"))
        object.__setattr__(self, "lengths", tuple(self.lengths))
        if not isinstance(self.at_most, str | None):
            raise TypeError(
                f"`at_most` names a dimension: write `lengths=range(1, {self.at_most} + 1)`"
            )
        for keyword, least in (("at_least", 0), ("multiple_of", 1)):
            if not isinstance(value := getattr(self, keyword), int) or value < least:
                raise ValueError(
                    f"`{keyword}` is {value!r}, and must be an integer from {least} on"
                )

    def _describe(self, name: str) -> dict[str, Any]:
        return without_none(
            name=name,
            role=self.role,
            at_least=self.at_least,
            at_most=self.at_most,
            multiple_of=self.multiple_of,
            one_of=self.lengths,
        )


@dataclass(frozen=True)
class Operand:
    """A tensor that a kernel gets. By default it has the cell's dtype, and values from -4 to 4.

    In an `Op`, its shape names dimensions, as `"tokens, 2 * hidden"` does. In a `Sample` it is a
    list of lengths.

    >>> scales = Operand("rows, depth / 32", dtype="f32", within=(0.5, 2))
    >>> operands = {"rows": Operand([5], below=9), "weights": Operand([5], within=(0, 1))}
    """

    shape: Sequence[int] | str
    _: KW_ONLY
    dtype: object = None
    """It has this dtype in every cell. Integers of 4 or 8 bits then take every value. In a block
    format, the last axis has whole blocks, and the reference gets the decoded values."""
    within: tuple[float, float] | None = None
    """The values stay in this range, in every family of samples."""
    values: Sequence[float] | Values | Generator | None = None
    """In a `Sample`, these values in row-major order. In an `Op`, `Values` or a function that
    returns them. That may take `shape`, `rng` (a `random.Random`), and dimensions and attributes by
    name."""
    below: int | str | None = None
    """It holds indices below this number or dimension, by default in the backend's index dtype."""
    mask: bool = False
    """It holds zeros and ones, by default in the backend's mask dtype."""
    access: Literal["read", "write", "read_write"] = "read"
    """The kernel only reads it, fills it as a destination, or updates it in place."""
    finite: bool = False
    """It never holds NaN or an infinity."""
    optional: bool = False
    """A call may lack it."""
    constant: bool = False
    """It has no gradient."""

    def __post_init__(self) -> None:
        check_name("access", self.access, ("read", "write", "read_write"))
        if self.dtype is not None:
            object.__setattr__(self, "dtype", dtype_name(self.dtype))
        is_drawn = isinstance(self.values, Values) or callable(self.values)
        if not isinstance(self.shape, str):
            has_more = self.access != "read" or self.finite or self.optional or self.constant
            if has_more or is_drawn or isinstance(self.below, str):
                raise ValueError("that is for an operand of an `Op`, whose shape names dimensions")
            return
        if self.values is not None and not is_drawn:
            raise ValueError("a list of `values` needs a fixed shape: give it in a `Sample`")
        given = [self.within, self.values, self.below, self.mask or None]
        if len(given) - given.count(None) > 1:
            raise ValueError("give at most one of `within`, `values`, `below` and `mask`")

    @property
    def _is_exact(self) -> bool:
        """Whether a reference gets its integers as they are, and not as f64."""
        is_index = self.below is not None or isinstance(self.values, Values)
        return is_index or self.mask or self.dtype is not None

    @property
    def _drawn(self) -> Values | Generator | None:
        """What draws its values, if the worker does that."""
        if isinstance(self.values, Values) or callable(self.values):
            return self.values
        if isinstance(self.below, int):
            return Values._uniform(0, self.below - 1)
        is_data = self.below is None and not self.mask and self.access != "write"
        limits = self.within or _BYTE_RANGES.get(str(self.dtype))
        if is_data and limits and self.dtype in INTEGERS:
            return Values._uniform(math.ceil(limits[0]), math.floor(limits[1]))
        return None

    def _describe(self, name: str, finite: bool) -> dict[str, Any]:
        drawn = self._drawn
        return without_none(
            name=name,
            axes=self.shape,
            dtype=self.dtype,
            access=self.access,
            within=None if drawn else self.within,
            indices_into=None if drawn else self.below,
            mask=self.mask,
            drawn=drawn and ("indices" if isinstance(drawn, Values) else "data"),
            finite=self.finite or finite,
            optional=self.optional,
            constant=self.constant,
        )

    def _describe_in_sample(self, name: str) -> dict[str, Any]:
        if isinstance(self.shape, str):
            raise ValueError(f"in a `Sample`, the shape of {name} is a list of lengths")
        values: Any = self.values
        return without_none(
            name=name,
            shape=list(self.shape),
            dtype=self.dtype,
            within=self.within,
            values=None if values is None else [_json_number(value) for value in values],
            below=self.below,
            mask=self.mask or None,
        )


def _json_number(value: float) -> float | str:
    """JSON has no NaN or infinity, so those are sent as text."""
    return float(value) if math.isfinite(value) else str(float(value))


@dataclass(frozen=True)
class Output:
    """A tensor that a kernel returns. Without a shape, it has that of the reference's result.

    >>> outputs = ["tokens, k", Output("tokens, k", dtype="i32", points_into=("scores", -1))]
    """

    shape: str | None = None
    _: KW_ONLY
    dtype: object = None
    """It has this dtype in every cell."""
    points_into: tuple[str, int] | None = None
    """It holds distinct indices into this operand along this axis. Among ties, any is right."""
    within_one_step: bool = False
    """The next value of its dtype passes too, since a quantizer may round either way."""

    def __post_init__(self) -> None:
        if self.dtype is not None:
            object.__setattr__(self, "dtype", dtype_name(self.dtype))

    def _describe(self, operands: dict[str, Operand]) -> dict[str, Any]:
        points_into = None
        if self.points_into:
            name, axis = self.points_into
            check_name("operand", name, operands)
            axes = str(operands[name].shape)
            rank = axes.count(",") + 1
            if not -rank <= axis < rank or (axis < 0 and ".." in axes):
                raise ValueError(f"{name} has the axes {axes!r}, so {axis} names none of them")
            points_into = {"operand": name, "axis": axis % rank}
        return without_none(
            axes=self.shape,
            dtype=self.dtype,
            points_into=points_into,
            within_one_step=self.within_one_step,
        )


def names_in(axes: object) -> list[str]:
    """The dimensions and attributes that a list of axes names."""
    return re.findall(r"[A-Za-z_]\w*", axes) if isinstance(axes, str) else []

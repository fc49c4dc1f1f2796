"""Claims and tolerances that are written in the code, as options of `Backend.bind`."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from ._describe import DTypes, caller_location, dtype_names, without_none


@dataclass(frozen=True)
class Claim:
    """Claims that a kernel works in these dtypes. The claims file is the other way to say so.

    >>> claims = [
    ...     Claim(["bf16", "f32"]),
    ...     Claim(["f32"], backward=True),
    ...     Claim(["bf16"], device="cuda", mixed={"params": ["f32"]}),
    ... ]
    """

    dtypes: DTypes
    _: KW_ONLY
    device: str | None = None
    """The default is every device of the backend."""
    backward: bool = False
    """Claims the gradients, and not the forward pass."""
    mixed: Mapping[str, DTypes] | None = None
    """Claims each of `dtypes` with each dtype of a role, as in `{"params": ["f32"]}`."""
    _source: str = field(default_factory=caller_location, init=False, repr=False, compare=False)

    def _describe(self, devices: list[str]) -> list[dict[str, Any]]:
        claim = {
            "pass": "backward" if self.backward else "forward",
            "dtypes": dtype_names(self.dtypes),
            "with": {role: dtype_names(dtypes) for role, dtypes in (self.mixed or {}).items()},
            "source": self._source,
        }
        return [{"device": name, **claim} for name in ([self.device] if self.device else devices)]


@dataclass(frozen=True)
class Tolerance:
    """Replaces the error bound that opinfo derives, in some dtypes.

    An element passes if it is within any one of `ulps`, `relative` and `absolute`.

    >>> tolerances = [Tolerance("bf16", ulps=4), Tolerance("f32", relative=1e-5, absolute=1e-6)]
    """

    dtypes: DTypes
    _: KW_ONLY
    ulps: int = 0
    relative: float = 0.0
    absolute: float = 0.0
    device: str | None = None
    """The default is every device of the backend."""

    def _describe(self) -> dict[str, Any]:
        return without_none(
            device=self.device,
            dtypes=dtype_names(self.dtypes),
            ulps=self.ulps,
            relative=self.relative,
            absolute=self.absolute,
        )

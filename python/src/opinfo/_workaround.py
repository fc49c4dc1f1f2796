"""Workarounds, by which an op works in a dtype that its kernel lacks, and skips."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from ._describe import DTypes, caller_location, dtype_names, without_none
from ._mistakes import dtype_name


@dataclass(frozen=True)
class Workaround:
    """The op works in `dtypes` through a `cast`. opinfo runs it with and without the workaround.

    Without `cast` it is a switch: while it is on, its name is among the kernel's `switches`.

    >>> through_f32 = Workaround("via-f32", ["f64"], "no f64 kernel", cast="f32", accept_loss=True)
    """

    name: str
    dtypes: DTypes
    reason: str
    _: KW_ONLY
    cast: object = None
    accept_loss: bool = False
    """Allows results that are less exact than the dtype could be."""
    roles: Sequence[str] | None = None
    """Casts only these roles. `input` means the other data."""
    targets: DTypes | None = None
    """For the op `cast`, covers only these target dtypes."""
    device: str | None = None
    """The default is every device of the backend."""
    _source: str = field(default_factory=caller_location, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.cast is not None:
            object.__setattr__(self, "cast", dtype_name(self.cast))

    def _describe(self) -> dict[str, Any]:
        return without_none(
            device=self.device,
            name=self.name,
            reason=self.reason,
            dtypes=dtype_names(self.dtypes),
            cast=self.cast,
            accept_loss=self.accept_loss,
            roles=self.roles,
            targets=None if self.targets is None else dtype_names(self.targets),
            source=self._source,
        )


@dataclass(frozen=True)
class Skip:
    """The cells of these dtypes are not run, and their claims are not checked.

    >>> skips = [Skip("ints", "takes the driver down", device="cuda")]
    """

    dtypes: DTypes
    reason: str
    _: KW_ONLY
    device: str | None = None
    """The default is every device of the backend."""
    _source: str = field(default_factory=caller_location, init=False, repr=False, compare=False)

    def _describe(self) -> dict[str, Any]:
        dtypes, source = dtype_names(self.dtypes), self._source
        return without_none(device=self.device, dtypes=dtypes, reason=self.reason, source=source)

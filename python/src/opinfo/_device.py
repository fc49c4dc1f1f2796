"""A backend's devices: the settings of each, and the hardware behind it."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from ._describe import DTypes, dtype_names, without_none


@dataclass(frozen=True)
class Device:
    """A device of a backend, with the settings under which opinfo measures it.

    >>> cuda = Device("cuda", optional=True, workers=2, sample_limit=60, tf32=True)
    """

    name: str
    _: KW_ONLY
    optional: bool = False
    """The device may be absent even under `OPINFO_REQUIRE=all`."""
    workers: int | None = None
    """The most workers at once. The default is one for each core."""
    exclusive: bool = False
    """Admits one worker at a time, across all runs on this machine."""
    start_limit: float | None = None
    """Seconds for a worker to start and open the device."""
    sample_limit: float | None = None
    """Seconds for one call, after which its cell is `hung`. Leave room for compiling a kernel."""
    largest_sample: int | None = None
    """Leaves out samples whose operands hold more elements."""
    quick: bool = False
    """Runs the `basic` samples, and only a few of each other family."""
    in_full: Sequence[str] = ()
    """With `quick`, these families still run in full."""
    few_shapes: bool | None = None
    """Every kernel is compiled anew for each shape, so each op gets few, and all its patterns of
    values."""
    dtypes: DTypes | None = None
    """Measures only these dtypes."""
    extra_dtypes: DTypes = ()
    """Also measures these newer dtypes and block formats, such as `f4e2m1` and `q4_0`."""
    families: Sequence[str] | None = None
    """Runs only these families of samples."""
    tf32: bool = False
    """Matrix products and convolutions round their f32 factors to TF32."""
    accumulator: str | None = None
    """Sums are accumulated in this dtype, and not in f32."""
    function_error: Mapping[str, float] | None = None
    """The error of functions such as `exp` in each dtype: relative for results above 1, and
    absolute below. A key may be a group, as in `{"floats": 1e-6, "f16": 1e-2}`."""
    flushes_operands: bool = False
    """Subnormal operands may be read as zero."""

    def _describe(self) -> dict[str, Any]:
        return without_none(
            name=self.name,
            optional=self.optional,
            workers=self.workers,
            exclusive=self.exclusive,
            start_limit=self.start_limit,
            sample_limit=self.sample_limit,
            largest_sample=self.largest_sample,
            quick=self.quick,
            in_full=self.in_full,
            few_shapes=self.few_shapes,
            dtypes=None if self.dtypes is None else dtype_names(self.dtypes),
            extra_dtypes=dtype_names(self.extra_dtypes) or None,
            families=self.families,
            precision=without_none(
                tf32=self.tf32,
                accumulator=self.accumulator,
                function_error=None if self.function_error is None else dict(self.function_error),
                flushes_operands=self.flushes_operands,
            ),
        )


@dataclass(frozen=True)
class Hardware:
    """The hardware and driver behind an opened device, which the reports show.

    >>> lavapipe = Hardware("llvmpipe", "Mesa 25.0", software=True)
    """

    adapter: str
    driver: str
    _: KW_ONLY
    software: bool = False
    """Whether the device is emulated on the CPU."""

    def _describe(self) -> dict[str, Any]:
        return {"adapter": self.adapter, "driver": self.driver, "software": self.software}

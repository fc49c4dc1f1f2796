"""A device of a backend, and how it may be used."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

from ._describe import DTypes, dtype_names, present


@dataclass(frozen=True)
class Device:
    """A device that claims may name, with the limits under which it is probed."""

    name: str
    _: KW_ONLY
    optional: bool = False
    """`OPINFO_REQUIRE=all` lets it be absent."""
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
    dtypes: DTypes | None = None
    """Probes only these."""
    families: Sequence[str] | None = None
    """Runs only these."""
    tf32: bool = False
    """Matrix products and convolutions round their f32 factors to TF32."""
    accumulator: str | None = None
    """Sums are accumulated in this dtype, and not in f32."""
    function_error: float | None = None
    """Transcendentals are approximate, by this much: relative above 1, absolute below."""
    function_error_f16: float | None = None
    """The same, for f16 alone."""
    function_error_f32: float | None = None
    """The same, for f32 alone."""
    flushes_operands: bool = False
    """Subnormal operands may be read as zero."""

    def _describe(self) -> dict[str, Any]:
        return present(
            name=self.name,
            optional=self.optional,
            workers=self.workers,
            exclusive=self.exclusive,
            start_limit=self.start_limit,
            sample_limit=self.sample_limit,
            largest_sample=self.largest_sample,
            quick=self.quick,
            dtypes=None if self.dtypes is None else dtype_names(self.dtypes),
            families=self.families,
            precision=present(
                tf32=self.tf32,
                accumulator=self.accumulator,
                function_error=self.function_error,
                function_error_f16=self.function_error_f16,
                function_error_f32=self.function_error_f32,
                flushes_operands=self.flushes_operands,
            ),
        )


class Hardware(NamedTuple):
    """What an opened device really is, for the reports."""

    adapter: str
    driver: str
    software: bool = False
    """Whether it is emulated on the CPU."""

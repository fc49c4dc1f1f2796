"""One op of one backend: what is said of it, and what runs it."""

from collections.abc import Callable, Sequence
from typing import Any, TypedDict

from ._callee import Callee
from ._claims import Claim, Tolerance
from ._describe import DTypes, present
from ._limit import Limit
from ._op import Op, Sample

Kernel = Callable[..., Any]


class Options(TypedDict, total=False):
    """The keywords of `Backend.bind`."""

    dtypes: DTypes
    claims: Sequence[Claim]
    variant: str
    limits: Sequence[Limit]
    tolerances: Sequence[Tolerance]
    samples: Sequence[Sample]
    backward: Kernel


class Binding:
    def __init__(self, op: str | Op, kernel: Kernel, options: Options, source: str) -> None:
        self.op_name = op.name if isinstance(op, Op) else op
        variant = options.get("variant")
        self.name = f"{self.op_name}.{variant}" if variant else self.op_name
        self.source = source
        self.own = op if isinstance(op, Op) else None
        self._options = options
        self._claims = [*options.get("claims", ())]
        if "dtypes" in options:
            self._claims.insert(0, Claim(options["dtypes"]))

        implied = {attr for limit in options.get("limits", ()) if (attr := limit._implied_attr())}
        backward, reference = options.get("backward"), self.own and self.own.reference
        self.forward = Callee(kernel, "its kernel", implied)
        self.backward = Callee(backward, "its backward kernel", implied) if backward else None
        self.reference = Callee(reference, "its reference", implied) if reference else None

    def describe(self, devices: list[str]) -> dict[str, Any]:
        options = self._options
        samples = [*(self.own.samples if self.own else ()), *options.get("samples", ())]
        return present(
            name=self.op_name,
            variant=options.get("variant"),
            source=self.source,
            backward=self.backward is not None,
            limits=[limit._description for limit in options.get("limits", ())],
            tolerances=[tolerance._describe() for tolerance in options.get("tolerances", ())],
            claims=[entry for claim in self._claims for entry in claim._describe(devices)],
            samples=[sample._describe() for sample in samples],
            **(self.own._describe() if self.own else {}),
        )


def check_options(options: Options) -> None:
    known = Options.__annotations__
    for name in options:
        if name not in known:
            raise TypeError(f"bind() has no keyword {name!r}: it takes {', '.join(known)}")

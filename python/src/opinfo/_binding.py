"""A kernel that is bound to an op, together with the options of `Backend.bind`."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, TypedDict

from ._arguments import UserFunction
from ._claims import Claim, Tolerance
from ._describe import DTypes, without_none
from ._limit import Limit
from ._op import Op, Sample

Kernel = Callable[..., Any]


class Options(TypedDict, total=False):
    """The keywords of `Backend.bind`."""

    dtypes: DTypes
    claims: Sequence[Claim]
    variant: str
    writes: Literal["inplace", "out"]
    limits: Sequence[Limit]
    tolerances: Sequence[Tolerance]
    samples: Sequence[Sample]
    backward: Kernel


class Binding:
    """`name` is the op's name with its variant, and `source` the `file:line` of the binding."""

    def __init__(self, op: str | Op, kernel: Kernel, options: Options, source: str) -> None:
        self.op_name = op.name if isinstance(op, Op) else op
        self.writes = options.get("writes")
        self.name = ".".join(filter(None, [self.op_name, options.get("variant"), self.writes]))
        self.source = source
        self.custom_op = op if isinstance(op, Op) else None
        self._options = options
        self._claims = [*options.get("claims", ())]
        if "dtypes" in options:
            self._claims.insert(0, Claim(options["dtypes"]))

        implied = {attr for limit in options.get("limits", ()) if (attr := limit._implied_attr())}
        backward, reference = options.get("backward"), self.custom_op and self.custom_op.reference
        self.forward = UserFunction(kernel, "its kernel", implied)
        self.backward = UserFunction(backward, "its backward kernel", implied) if backward else None
        self.reference = UserFunction(reference, "its reference", implied) if reference else None

    def describe(self, devices: list[str]) -> dict[str, Any]:
        """The op's entry in the worker's description."""
        options = self._options
        samples = [*(self.custom_op.samples if self.custom_op else ()), *options.get("samples", ())]
        return without_none(
            name=self.op_name,
            variant=options.get("variant"),
            writes=self.writes,
            takes=self.forward.parameter_names(),
            source=self.source,
            backward=self.backward is not None,
            limits=[limit._description for limit in options.get("limits", ())],
            tolerances=[tolerance._describe() for tolerance in options.get("tolerances", ())],
            claims=[entry for claim in self._claims for entry in claim._describe(devices)],
            samples=[sample._describe() for sample in samples],
            **(self.custom_op._describe() if self.custom_op else {}),
        )


def check_options(options: Options) -> None:
    known = Options.__annotations__
    for name in options:
        if name not in known:
            raise TypeError(f"bind() has no keyword {name!r}: it takes {', '.join(known)}")
    if options.get("writes", "out") not in ("inplace", "out"):
        raise ValueError(f"`writes` is 'inplace' or 'out', not {options['writes']!r}")

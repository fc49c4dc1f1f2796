"""A kernel that is bound to an op, together with the options of `Backend.bind`."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, TypedDict

from ._arguments import UserFunction
from ._claims import Claim, Tolerance
from ._constraint import Constraint
from ._describe import DTypes, importing_file, without_none
from ._limit import Limit
from ._mistakes import check_name, unknown
from ._op import Op, Sample
from ._workaround import Skip, Workaround

Kernel = Callable[..., Any]

# A workaround's switch arrives as an attribute whose name has this prefix.
SWITCH_PREFIX = "workaround."


class Options(TypedDict, total=False):
    """The keywords of `Backend.bind`."""

    dtypes: DTypes
    claims: Sequence[Claim]
    variant: str
    writes: Literal["inplace", "out"]
    limits: Sequence[Limit]
    constraints: Sequence[Constraint]
    workarounds: Sequence[Workaround]
    skips: Sequence[Skip]
    few_shapes: bool
    tolerances: Sequence[Tolerance]
    samples: Sequence[Sample]
    backward: Kernel
    supports: Kernel


class Binding:
    """`name` is the op's name with its variant, and `source` the `file:line` of the binding."""

    def __init__(self, op: str | Op, kernel: Kernel, options: Options, source: str) -> None:
        self.op_name = op.name if isinstance(op, Op) else op
        self.writes = options.get("writes")
        self.name = ".".join(filter(None, [self.op_name, options.get("variant"), self.writes]))
        self.source = source
        self.module_file = importing_file()
        self.custom_op = own = op if isinstance(op, Op) else None
        self.keeps_scalars = bool(own and own._operands)
        """Whether a float attribute stays a float beside integer tensors."""
        self.returns = not self.writes and not (own and own._written() and not own._outputs)
        """Whether what the kernel returns counts."""
        self._options = options
        self._claims = [*options.get("claims", ())]
        if "dtypes" in options:
            self._claims.insert(0, Claim(options["dtypes"]))

        implied = {attr for limit in options.get("limits", ()) if (attr := limit._implied_attr())}
        # Most kernels can tell the dtype of their codes from the tensor.
        implied |= set() if own else {"codes"}
        backward, reference = options.get("backward"), self.custom_op and self.custom_op.reference
        self.forward = UserFunction(kernel, "its kernel", implied)
        self.backward = UserFunction(backward, "its backward kernel", implied) if backward else None
        supports = options.get("supports")
        self.supports = UserFunction(supports, "its `supports`", implied) if supports else None
        self.reference = UserFunction(reference, "its reference", implied) if reference else None

    def describe(self, devices: list[str], is_measured: bool) -> dict[str, Any]:
        """The op's entry in the worker's description."""
        options = self._options

        def on_devices(items: Sequence[Constraint | Workaround | Skip]) -> list[dict[str, Any]]:
            entries = [item._describe() for item in items]
            return [
                {**entry, "device": name}
                for entry in entries
                for name in ([entry["device"]] if "device" in entry else devices)
            ]

        samples = [*(self.custom_op.samples if self.custom_op else ()), *options.get("samples", ())]
        return without_none(
            name=self.op_name,
            variant=options.get("variant"),
            writes=self.writes,
            takes=self.forward.parameter_names(),
            source=self.source,
            backward=self.backward is not None,
            supports=self.supports is not None,
            reference=self.reference is not None and ("measured" if is_measured else True),
            few_shapes=options.get("few_shapes"),
            constraints=on_devices(options.get("constraints", ())),
            workarounds=on_devices(options.get("workarounds", ())),
            skips=on_devices(options.get("skips", ())),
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
            raise TypeError(f"bind() has an {unknown('keyword', name, known)}")
    check_name("value of `writes`", options.get("writes", "out"), ("inplace", "out"))

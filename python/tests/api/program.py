"""A program that follows the manual, and so must keep working.

A change that forces an edit here needs an upgrade step in CHANGELOG.md.
`API_PART` chooses the backend.
"""

import os
from typing import Any

import numpy as np

import opinfo
from opinfo import (
    AdapterError,
    Backend,
    Broadcast,
    Claim,
    Constraint,
    Device,
    Dimension,
    Hardware,
    HostTensor,
    Limit,
    Narrow,
    Op,
    Operand,
    Output,
    Permute,
    Sample,
    Select,
    Skip,
    Tolerance,
    Values,
    View,
    Workaround,
)

SIM = Device(
    name="api-python-sim",
    optional=True,
    workers=1,
    exclusive=True,
    start_limit=120,
    sample_limit=60,
    largest_sample=10_000,
    quick=True,
    in_full=["layout"],
    dtypes=["f32", "f64"],
    families=["basic", "layout", "special", "invalid"],
    tf32=True,
    accumulator="f32",
    function_error={"floats": 1e-6},
    flushes_operands=True,
)
CPU = Device("cpu", dtypes=["f32", "f64"], families=["basic", "layout"])
BOTH = ["f32", "f64"]


class Arrays(Backend[Any]):
    """It has every optional method. Its one op is `neg`, which is all that its autograd knows."""

    autograd = True
    autograd_takes_views = False

    def open(self, device: str) -> int:
        if device != "cpu":
            raise AdapterError(f"there is no {device}")
        return 7

    def hardware(self, device: int) -> Hardware:
        return Hardware(adapter=f"card {device}", driver="driver 3", software=True)

    def supports(self, device: int) -> dict[str, bool]:
        return {"f32": True}

    def dtype(self, name: str) -> type:
        return {"f32": np.float32, "f64": np.float64}[name]

    def upload(self, tensor: HostTensor, device: int) -> Any:
        return np.frombuffer(tensor.data, self.dtype(tensor.dtype)).reshape(tensor.shape)

    def download(self, tensor: Any) -> HostTensor:
        name = f"f{8 * tensor.itemsize}"
        return HostTensor(dtype=name, shape=tensor.shape, data=tensor.tobytes())

    def view(self, tensor: Any, view: View) -> Any:
        self._viewed = view
        match view:
            case Permute(axes=axes):
                return tensor.transpose(axes)
            case Narrow(axis=axis, start=start, len=length):
                return tensor[(*[slice(None)] * axis, slice(start, start + length))]
            case Select(axis=axis, index=index):
                return tensor[(*[slice(None)] * axis, index, ...)]
            case Broadcast(shape=shape):
                return np.broadcast_to(tensor, shape)
        return None

    def shares_memory(self, first: Any, second: Any) -> bool:
        return bool(np.may_share_memory(first, second))

    def track(self, tensor: Any) -> Any:
        self._viewed = None
        return tensor

    def differentiate(self, output: Any, upstream: Any, tracked: Any) -> list[Any]:
        [storage] = tracked
        places = np.arange(storage.size).reshape(storage.shape)
        places = self.view(places, self._viewed) if self._viewed else places
        gradient = np.bincount(places.ravel(), -upstream.ravel(), storage.size)
        return [gradient.astype(storage.dtype).reshape(storage.shape)]

    def panic_location(self, error: Exception) -> str | None:
        return super().panic_location(error)

    def survived(self, device: int) -> bool:
        return True

    def to_reference(self, tensor: HostTensor) -> Any:
        return super().to_reference(tensor)

    def from_reference(self, result: Any) -> HostTensor:
        return super().from_reference(result)


def own_backend() -> Backend[Any]:
    arrays = Arrays(
        name="own", version="1", devices=[CPU], conventions={"indices": "i32"}, other_dtypes=["f4"]
    )
    assert (arrays.name, arrays.version, arrays.devices) == ("own", "1", [CPU])
    assert (arrays.conventions, arrays.other_dtypes) == ({"indices": "i32"}, ["f4"])
    claims = [Claim(BOTH), Claim(BOTH, backward=True)]
    arrays.bind(Op.unary("neg_of_mine", np.negative), lambda x: np.asarray(-x), claims=claims)
    return arrays


def torch_backend() -> Backend[Any]:
    kernels = opinfo.Torch(
        name="torch", version="1", devices=[CPU], conventions={}, other_dtypes=[], autograd=True
    )
    kernels.bind("neg", lambda x: -x, claims=[Claim(BOTH), Claim(BOTH, backward=True)])
    kernels.bind("neg", lambda x: x.neg_(), dtypes=BOTH, writes="inplace")
    bind_named(kernels)
    return kernels


# No kernel here needs these, so a gate would call them outdated. They only have to be accepted.
UNNEEDED = [
    Constraint.multiple(operand="x", axis=1, of=4).named_in_refusal(),
    Constraint.length("x", 0, least=1, most=10**6).only(dtypes="f32", device="cpu"),
    Constraint.rank("x", 2, 2),
    Constraint.power_of_two("x", axis=1),
    Constraint.contiguous("total"),
    Constraint.non_empty("x"),
    Constraint.attr_multiple(attr="groups", of=2),
    Constraint.attr_within("groups", 1, 2),
    Workaround("via-f32", "f16", "no kernel", cast="f32", accept_loss=True),
]


def bind_named(kernels: Backend[Any]) -> None:
    def picked(x: Any, total: Any, rows: Any, **others: Any) -> Any:
        total += x[rows].sum(0)
        return x.topk(1, 0)

    structured = {
        "order": Values.permutation(length="n"),
        "table": Values.block_table(blocks="n * width"),
        "starts": Values.offsets(total="n"),
        "sizes": Values.lengths(most=4),
        "labels": Values.targets(classes="width", ignored=-1),
        "signs": lambda n, rng: [rng.choice([-1, 1]) for _ in range(n)],
    }
    op = Op(
        "named",
        reference=picked,
        operands={
            "x": Operand("n, width", finite=True, constant=True),
            "total": Operand("width", access="read_write"),
            "rows": Operand("picks", below="n", dtype="i32"),
            "unused": Operand("width", optional=True),
            **{name: Operand("n", values=values) for name, values in structured.items()},
        },
        outputs=[Output(within_one_step=True), Output("1, width", points_into=("x", 0))],
        dimensions={
            "n": Dimension(role="reduced", at_least=2, multiple_of=2),
            "picks": Dimension("batch", at_most="n"),
            "width": Dimension("channel", lengths=[4, 8]),
        },
        samples=[Sample("tall", lengths={"n": 10})],
        attrs={"scale": 0.1},
        finite=True,
    )
    skips = [Skip("f64", reason="to show a skip")]
    kernels.bind(
        op, picked, dtypes="f32", constraints=[], workarounds=[], skips=skips, few_shapes=True
    )

    opinfo.check(np.exp, np.exp, np.ones(3), gradients=False)


def numpy_backend() -> Backend[Any]:
    kernels = opinfo.NumPy(
        name="numpy",
        version="1",
        devices=[SIM],
        conventions={},
        other_dtypes=["longdouble"],
        extra_dtypes={"bf16": "V2"},
    )
    kernels.bind(
        "neg",
        lambda x: -x * 0.99,
        variant="rough",
        claims=[Claim(dtypes=BOTH, device=SIM.name), Claim(BOTH, backward=True)],
        tolerances=[Tolerance(dtypes=BOTH, ulps=4, relative=0.1, absolute=1e-3, device=SIM.name)],
        samples=[Sample("mine", {"input": [2, 11]})],
        backward=lambda x, upstream: -upstream,
    )
    for op in [
        Op.unary(name="twice", reference=lambda x: x + x),
        Op.binary(name="second", reference=lambda x, y: np.broadcast_arrays(x, y)[1].copy()),
        Op.reduction(name="top", reference=lambda x, axis, keepdim: x.max(axis, keepdims=keepdim)),
        Op.rowwise(name="reversed", reference=lambda x, axis: np.flip(x, axis)),
    ]:
        limits = [Limit.same_shapes()] if op.name == "second" else []
        kernels.bind(op, op.reference, dtypes=BOTH, limits=limits)
    bind_described(kernels)
    bind_limited(kernels)
    return kernels


def bind_described(kernels: Backend[Any]) -> None:
    operands = {
        "input": Operand(shape=[3, 5]),
        "gain": Operand([5], within=(1, 2)),
        "bias": Operand([2], values=[0.5, 4]),
        "rows": Operand([4], below=3),
        "valid": Operand([4], mask=True),
    }
    op = Op(
        name="described",
        samples=[Sample(name="all", operands=operands, attrs={"mode": "sum"}, family="basic")],
        reference=lambda input, **rest: input,
        derive=["special"],
        roles={"params": ["gain"]},
        exact_integers=True,
    )
    assert len(op.samples) == 1

    @kernels.bind(op, dtypes=BOTH, claims=[Claim(BOTH, mixed={"params": BOTH})])
    def described(input: Any, gain: Any, bias: Any, rows: Any, valid: Any, mode: str) -> Any:
        if gain.itemsize < 4:
            raise TypeError(f"the gain cannot be {gain.dtype}")
        assert gain.min() >= 1 and set(bias) <= {0.5, 4} and rows.max() < 3
        assert valid.dtype == bool and mode == "sum"
        return input


def bind_limited(kernels: Backend[Any]) -> None:
    attrs = {"groups": 2, "mode": "max", "stride": [2, 3], "axes": [0, 1], "eps": 0.1, "axis": 0}
    affine = {"weight": [5], "bias": [5]}
    samples = [
        Sample("wide", {"input": [3, 9], **affine, "extra": [5]}, attrs),
        Sample("deep", {"input": [2, 3, 4], **affine}, attrs),
        Sample("empty", {"input": [0, 3], **affine}, attrs),
        Sample("bare", {"input": [2, 3]}, attrs),
        Sample("unbiased", {"input": [2, 3], "weight": [5]}, attrs),
        Sample("defined", {"input": [4, 3], **affine}, attrs, family="invalid"),
    ]
    limits = [
        Limit.fixed(attr="groups", value=1),
        Limit.one_of(attr="mode", values=["sum", "mean"]),
        Limit.uniform(attr="stride"),
        Limit.single_axis(attr="axes"),
        Limit.last_axis(attr="axis"),
        Limit.single_precision(attr="eps"),
        Limit.rank(operand="input", least=2, most=2),
        Limit.longest_axis(length=6),
        Limit.non_empty(operand="input"),
        Limit.outputs(count=1),
        Limit.always(operand="weight"),
        Limit.together(first="weight", second="bias"),
        Limit.without(operand="extra"),
        Limit.defines(sample="defined"),
    ]

    @kernels.bind(Op("limited", samples, lambda input, **rest: input), dtypes=BOTH, limits=limits)
    def limited(input: Any, weight: Any, bias: Any, eps: float, **rest: Any) -> Any:
        assert rest == {"mode": "sum", "stride": [2, 2], "axes": [0]}
        assert input.ndim == 2 and input.size and max(input.shape) <= 6
        assert float(np.float32(eps)) == eps
        return input


def jax_backend() -> Backend[Any]:
    class Recording(opinfo.Jax):
        def vjp(self, function: Any, operands: Any, upstream: Any) -> Any:
            assert len(operands) == 1
            return super().vjp(function, operands, upstream)

    kernels = Recording("kernels", "1.0", devices=[CPU], jit=False)
    kernels.bind("neg", lambda x: -x, claims=[Claim(BOTH), Claim(BOTH, backward=True)])
    return kernels


PARTS = {"own": own_backend, "numpy": numpy_backend, "torch": torch_backend, "jax": jax_backend}
PARTS[os.environ["API_PART"]]().serve()

"""Declares each kernel as an op. opinfo makes the samples, and pytest has a test for each op."""

import kernels
import references

import opinfo
from opinfo import Device, Dimension, Op, Operand, Output, Sample, Values

DTYPES = ["f16", "bf16", "f32"]
devices = [Device("cpu", dtypes=DTYPES), Device("cuda", dtypes=DTYPES, optional=True, workers=8)]
fused = opinfo.Torch("fused", "1.0", devices=devices)
MODELS = [Sample(f"hidden-{hidden}", lengths={"hidden": hidden}) for hidden in (4096, 5120)]
MODEL_HEADS = [
    Sample(f"heads-{heads}", lengths={"heads": heads, "head": 128}) for heads in (32, 40)
]

add_rms_norm = Op(
    "add_rms_norm",
    MODELS,
    references.add_rms_norm,
    operands={
        "x": Operand("tokens, hidden", access="read_write"),
        "residual": Operand("tokens, hidden", access="read_write"),
        "weight": "hidden",
    },
    attrs={"eps": 1e-6},
)
fused.bind(add_rms_norm, kernels.add_rms_norm)

silu_and_mul = Op(
    "silu_and_mul",
    MODELS,
    references.silu_and_mul,
    operands={"out": Operand("tokens, hidden", access="write"), "x": "tokens, 2 * hidden"},
    dimensions={"tokens": range(1, 18)},  # The interpreter takes milliseconds for each row.
)
fused.bind(silu_and_mul, kernels.silu_and_mul, few_shapes=True)

rotary = Op(
    "rotary",
    MODEL_HEADS,
    references.rotary,
    operands={"positions": Operand("tokens", below=8192), "x": "tokens, heads, head"},
    dimensions={"head": Dimension(multiple_of=2)},
    attrs={"base": 500000.0},
)
fused.bind(rotary, kernels.rotary)

flash_attention = Op(
    "flash_attention",
    [Sample(f"heads-{4 * n}", lengths={"kv_heads": n, "group": 4, "head": 128}) for n in (8, 10)],
    references.flash_attention,
    operands={
        "q": "kv_heads * group, queries, head",
        "k": "kv_heads, keys, head",
        "v": "kv_heads, keys, head",
    },
    dimensions={"queries": Dimension(at_most="keys"), "head": [16, 64, 128]},
    finite=True,
)
fused.bind(flash_attention, kernels.flash_attention)

paged_attention = Op(
    "paged_attention",
    MODEL_HEADS,
    references.paged_attention,
    operands={
        "q": "sequences, heads, head",
        **dict.fromkeys(["k", "v"], "blocks, page, heads, head"),
        "table": Operand("sequences, pages", values=Values.block_table("blocks"), dtype="i32"),
        "lengths": Operand("sequences", values=Values.lengths("pages * page"), dtype="i32"),
    },
    dimensions={"page": [4, 16], "pages": range(1, 66)},
    finite=True,
)
fused.bind(paged_attention, kernels.paged_attention)

quantize_f8 = Op(
    "quantize_f8",
    MODELS,
    references.quantize_f8,
    operands={"x": Operand("tokens, hidden", finite=True)},
    outputs=[Output(dtype="f8e4m3", within_one_step=True), Output("tokens, 1", dtype="f32")],
)
fused.bind(quantize_f8, kernels.quantize_f8)

scaled_matmul = Op(
    "scaled_matmul",
    MODELS,
    references.scaled_matmul,
    operands={
        "a": Operand("tokens, hidden", dtype="f8e4m3"),
        "b": Operand("features, hidden", dtype="f8e4m3"),
        "a_scale": Operand("tokens", dtype="f32", within=(0.01, 0.5)),
        "b_scale": Operand("features", dtype="f32", within=(0.01, 0.5)),
        "bias": "features",
    },
)
fused.bind(scaled_matmul, kernels.scaled_matmul)

int4_matmul = Op(
    "int4_matmul",
    MODELS,
    references.int4_matmul,
    operands={
        "x": "tokens, hidden",
        "packed": Operand("features, hidden / 2", dtype="u8"),
        "scales": Operand("features, hidden / 32", within=(0.001, 0.05)),
    },
)
fused.bind(int4_matmul, kernels.int4_matmul)

route = Op(
    "route",
    reference=references.route,
    operands={"logits": Operand("tokens, experts", finite=True)},
    outputs=[Output(dtype="f32"), Output("tokens, k", dtype="i32", points_into=("logits", -1))],
    dimensions={"experts": Dimension(at_least=4)},
    attrs={"k": 4},
)
fused.bind(route, kernels.route)

linear_cross_entropy = Op(
    "linear_cross_entropy",
    MODELS,
    references.linear_cross_entropy,
    operands={
        "x": Operand("tokens, hidden", finite=True),
        "weight": Operand("classes, hidden", within=(-0.05, 0.05)),
        "targets": Operand("tokens", values=Values.targets("classes", ignored=-100)),
    },
)
fused.bind(linear_cross_entropy, kernels.linear_cross_entropy)

if __name__ == "__main__":
    fused.serve()

"""The ops, dtypes and shapes on which opinfo is compared with PyTorch alone."""

OPS = """abs neg sqrt exp log sin cos tanh erf floor ceil round relu gelu silu sigmoid
    add sub mul div maximum minimum eq lt where sum mean amax argmax cumsum softmax log_softmax sort
    matmul linear conv1d conv2d max_pool2d avg_pool2d batch_norm instance_norm layer_norm group_norm
    embedding gather index_select cast cat""".split()  # noqa: SIM905

DTYPES = ["bool", "u8", "i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64", "c64", "c128"]

MODEL_SIZED: dict[str, tuple[dict[str, list[int]], dict[str, float]]] = {
    "matmul": ({"input": [128, 4096], "other": [4096, 2048]}, {}),
    "softmax": ({"input": [256, 32000]}, {"axis": 1}),
    "rms_norm": ({"input": [2048, 4096], "weight": [4096]}, {"eps": 1e-5, "axis": 1}),
}
"""For each op, the shapes of a sample's operands, and its attributes."""

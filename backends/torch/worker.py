"""PyTorch as a worker of opinfo."""

import os
import warnings

# opinfo comes first, because it makes the import of PyTorch quicker.
from opinfo import Device, Torch  # isort: skip

import torch

from bindings import bind_all

# PyTorch keeps u4 as plain bytes, which only its packed product takes.
EXTRA = ["f8e4m3fnuz", "f8e5m2fnuz", "f8e8m0", "u4"]
DEVICES = [
    Device("cpu", extra_dtypes=EXTRA),
    # Each worker holds a context on the card.
    Device("cuda", optional=True, workers=8, start_limit=120, sample_limit=60, extra_dtypes=EXTRA),
    # It compiles a graph for each shape, and keeps them all.
    Device("mps", optional=True, workers=1, sample_limit=60, few_shapes=True),
]
CONVOLUTIONS = ["conv1d", "conv2d", "conv3d", "conv_transpose1d", "conv_transpose2d"]
PRODUCTS = ["matmul", "linear", "addmm", "grouped_matmul", "linear_cross_entropy", *CONVOLUTIONS]
CONVENTIONS: list[dict[str, object]] = [
    {"counts_from_end": True},
    {"ops": ["all", "any"], "dtypes": "u8", "result": "u8"},
    {"ops": "square", "dtypes": "bool", "result": "i64"},
    {"devices": "cpu", "division_by_zero": "refused"},
    # By default cuDNN takes f32 as TF32, and may choose Winograd's method or an FFT.
    {"devices": "cuda", "ops": CONVOLUTIONS, "tf32": True, "assumes_finite": True},
    {"devices": "cuda", "ops": CONVOLUTIONS, "dtypes": "f32", "scale_error": 2**-9},
    {"devices": "cuda", "ops": CONVOLUTIONS, "dtypes": "f64", "scale_error": 2**-45},
    # By default cuBLAS may round the partial sums of a 16-bit product. This allows four roundings.
    {"devices": "cuda", "ops": PRODUCTS, "dtypes": "f16", "scale_error": 2**-9},
    {"devices": "cuda", "ops": PRODUCTS, "dtypes": "bf16", "scale_error": 2**-6},
    # Metal's specification allows these. PyTorch compiles its own kernels without fast math.
    {"devices": "mps", "flushes_operands": True, "division_ulps": 2.5},
]
OTHER_DTYPES = "complex32 quint4x2 quint2x4"


def torch_backend() -> Torch:
    backend = Torch(
        "torch",
        torch.__version__.partition("+")[0],
        devices=DEVICES,
        conventions=CONVENTIONS,
        other_dtypes=[name for name in OTHER_DTYPES.split() if hasattr(torch, name)],
    )
    bind_all(backend)
    # A warning is printed once in each process, so it would land on a different call in each run.
    warnings.simplefilter("ignore")
    return backend


if __name__ == "__main__":
    try:
        torch_backend().serve()
    except SystemExit as end:
        if end.code != 0:
            raise
        # Unloading PyTorch takes as long as thousands of calls, and opinfo waits for it.
        os._exit(0)

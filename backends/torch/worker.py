"""PyTorch as a worker of opinfo."""

import os
import warnings

# opinfo comes first, because it makes the import of PyTorch quicker.
from opinfo import Device, Torch  # isort: skip

import torch

from bindings import bind_all

DEVICES = [
    Device("cpu"),
    # By default cuDNN convolves f32 in TF32. Each worker holds a context on the card.
    Device("cuda", optional=True, workers=2, start_limit=120, sample_limit=60, tf32=True),
    # Most kernels are compiled at their first call with each shape.
    Device("mps", optional=True, workers=1, sample_limit=60),
]
OTHER_DTYPES = """complex32 float8_e4m3fnuz float8_e5m2fnuz float8_e8m0fnu float4_e2m1fn_x2
    qint8 qint32 quint8 quint4x2 quint2x4"""


def torch_backend() -> Torch:
    backend = Torch(
        "torch",
        torch.__version__.partition("+")[0],
        devices=DEVICES,
        conventions={"division_by_zero": "refused", "counts_from_end": True},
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

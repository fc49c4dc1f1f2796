"""PyTorch as a worker of opinfo."""

import os
import warnings

# opinfo comes first, because it makes the import of PyTorch quicker.
from opinfo import Device, Torch  # isort: skip

import torch

from bindings import bind_all
from opinfo._torch_conventions import OF_OWN_KERNELS

# PyTorch keeps u4 as plain bytes, which only its packed product takes.
EXTRA = ["f8e4m3fnuz", "f8e5m2fnuz", "f8e8m0", "u4"]
DEVICES = [
    Device("cpu", extra_dtypes=EXTRA),
    # Each worker holds a context on the card.
    Device("cuda", optional=True, workers=8, start_limit=120, sample_limit=60, extra_dtypes=EXTRA),
    # It compiles a graph for each shape, and keeps them all.
    Device("mps", optional=True, workers=1, sample_limit=60, few_shapes=True),
]
OTHER_DTYPES = "complex32 quint4x2 quint2x4"


def torch_backend() -> Torch:
    backend = Torch(
        "torch",
        torch.__version__.partition("+")[0],
        devices=DEVICES,
        conventions=OF_OWN_KERNELS,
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

"""NumPy, with the dtypes of ml_dtypes, as a worker of opinfo."""

import warnings

import ml_dtypes
import numpy as np

from numpy_bindings import bind_all
from opinfo import NumPy

EXTRA_DTYPES = {
    "bf16": ml_dtypes.bfloat16,
    "f8e4m3": ml_dtypes.float8_e4m3fn,
    "f8e5m2": ml_dtypes.float8_e5m2,
    "f8e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "f8e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
    "f8e8m0": ml_dtypes.float8_e8m0fnu,
    "f6e2m3": ml_dtypes.float6_e2m3fn,
    "f6e3m2": ml_dtypes.float6_e3m2fn,
    "f4e2m1": ml_dtypes.float4_e2m1fn,
    "i4": ml_dtypes.int4,
    "u4": ml_dtypes.uint4,
}


def numpy_backend() -> NumPy:
    backend = NumPy(
        "numpy",
        np.__version__,
        conventions=[
            {"counts_from_end": True},
            {"ops": ["sort", "argsort"], "nan_in_sort": "last"},
        ],
        extra_dtypes=EXTRA_DTYPES,
        other_dtypes=["longdouble", "clongdouble"],
    )
    bind_all(backend)
    # A warning is printed once in each process, so it would land on a different call in each run.
    warnings.simplefilter("ignore")
    return backend


if __name__ == "__main__":
    numpy_backend().serve()

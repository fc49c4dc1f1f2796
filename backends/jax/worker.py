"""JAX as a worker of opinfo."""

import warnings

import jax

from jax_bindings import bind_all
from opinfo import Device, Jax

EXTRA = ["f8e4m3fnuz", "f8e5m2fnuz", "f8e8m0", "f4e2m1", "i4", "u4"]
DEVICES = [
    Device("cpu", extra_dtypes=EXTRA),
    # By default XLA multiplies f32 matrices in TF32. Each worker holds a context on the card.
    Device("cuda", optional=True, workers=8, start_limit=120, sample_limit=60, tf32=True),
]
OTHER_DTYPES = "int2 uint2 float8_e3m4 float8_e4m3 float8_e4m3b11fnuz"


def jax_backend() -> Jax:
    backend = Jax(
        "jax",
        jax.__version__,
        devices=DEVICES,
        conventions=[
            {"float_to_int_saturates": True},
            {"ops": ["sort", "argsort"], "nan_in_sort": "greatest"},
        ],
        other_dtypes=OTHER_DTYPES.split(),
    )
    bind_all(backend)
    # A warning is printed once in each process, so it would land on a different call in each run.
    warnings.simplefilter("ignore")
    return backend


if __name__ == "__main__":
    jax_backend().serve()

"""`src/own_op.rs` as a Python worker."""

import os

import numpy as np
from numpy.typing import NDArray
from opinfo import NumPy, Op, Sample

Floats = NDArray[np.floating]


def swiglu(gate: Floats, up: Floats) -> Floats:
    if gate.dtype not in (np.float32, np.float64):
        raise TypeError(f"swiglu does not take {gate.dtype}")
    result: Floats = gate / (1 + np.exp(-gate)) * up
    return result


shape = [int(os.environ["BENCH_SIDE"])] * 2
op = Op("swiglu", [Sample("square", {"gate": shape, "up": shape})], swiglu)
kernels = NumPy("own", "1.0")
kernels.bind(op, swiglu, dtypes=["f32", "f64"])
kernels.serve()

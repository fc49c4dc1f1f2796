"""A worker that adds the model-sized samples to three standard ops, unless given `--without`."""

import sys

import opinfo

from model_sized_kernels import KERNELS
from scope import MODEL_SIZED

kernels = opinfo.Torch("kernels", "1.0", autograd=False)
for op, (shapes, attrs) in MODEL_SIZED.items():
    samples = [] if "--without" in sys.argv else [opinfo.Sample("model", shapes, attrs)]
    kernels.bind(op, KERNELS[op], dtypes=["f32"], samples=samples)
kernels.serve()

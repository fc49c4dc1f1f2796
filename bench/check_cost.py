"""Prints, as JSON, what `opinfo.check` costs beside one f64 run of the reference.

With a number as its argument, it prints the peak memory of one check with that many rows instead.
"""

import json
import resource
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import opinfo
import torch
import torch.nn.functional as F
from torch import Tensor

REPEATS = 5


def rms_norm(x: Tensor, weight: Tensor) -> Tensor:
    return x * torch.rsqrt(x.square().mean(-1, keepdim=True) + 1e-6) * weight


def attention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return torch.softmax(q @ k.mT * q.shape[-1] ** -0.5, -1) @ v


# Each function is its own kernel, in bf16. It then rounds every step, so that its bound must be
# measured.
CALLS: dict[str, tuple[Callable[..., Tensor], list[list[int]]]] = {
    "rms_norm": (rms_norm, [[2048, 4096], [4096]]),
    "swiglu": (lambda gate, up: F.silu(gate) * up, [[1024, 8192]] * 2),
    "softmax": (lambda x: x.exp() / x.exp().sum(-1, keepdim=True), [[256, 32000]]),
    "attention": (attention, [[8, 1024, 128]] * 3),
    "matmul": (torch.matmul, [[128, 4096], [4096, 2048]]),
}


def seconds(function: Callable[..., Any], *arguments: Any) -> float:
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def check(function: Callable[..., Tensor], result: Tensor, *operands: Tensor) -> None:
    """The kernel's own time is left out."""
    opinfo.check(lambda *_: result, function, *operands)


def ratio(function: Callable[..., Tensor], shapes: list[list[int]]) -> float:
    operands = [torch.randn(shape).bfloat16() for shape in shapes]
    wide, result = [operand.double() for operand in operands], function(*operands)
    pairs = [
        (seconds(check, function, result, *operands), seconds(function, *wide))
        for _ in range(REPEATS)
    ]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    return float(ours / theirs)


def peak_bytes(rows: int) -> int:
    """What this process and the judge's hold at their peaks, above what this one held before."""
    x, weight = torch.randn(rows, 4096, dtype=torch.bfloat16), torch.randn(4096).bfloat16()
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    opinfo.check(rms_norm, rms_norm, x, weight)
    peaks = (resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return 1024 * (sum(peak.ru_maxrss for peak in peaks) - before)


torch.manual_seed(0)
if sys.argv[1:]:
    print(peak_bytes(int(sys.argv[1])))
else:
    print(json.dumps({name: ratio(*call) for name, call in CALLS.items()}))

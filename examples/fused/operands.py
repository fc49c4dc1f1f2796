"""Makes the arguments of each kernel as a model of some hidden size has them."""

from typing import Any

import torch
from torch import Tensor

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
TOKENS, HEAD, PAGE = 40, 128, 16
NAMES = (
    "add_rms_norm",
    "silu_and_mul",
    "rotary",
    "flash_attention",
    "paged_attention",
    "quantize_f8",
    "scaled_matmul",
    "int4_matmul",
    "route",
    "linear_cross_entropy",
)


def arguments(name: str, hidden: int, dtype: torch.dtype) -> list[Any]:
    def normal(*shape: int, scale: float = 1.0, dtype: torch.dtype = dtype) -> Tensor:
        return (torch.randn(shape) * scale).to(dtype)

    heads, f8 = hidden // HEAD, torch.float8_e4m3fn
    made: list[Any]
    match name:
        case "add_rms_norm":
            # The first layer's activations are this small, so that `eps` matters there.
            rows = torch.logspace(-2.5, 1, TOKENS)[:, None]
            x, residual = ((torch.randn(TOKENS, hidden) * rows).to(dtype) for _ in range(2))
            made = [x, residual, 1 + normal(hidden, scale=0.1), 1e-5]
        case "silu_and_mul":
            made = [torch.zeros(8, hidden, dtype=dtype), normal(8, 2 * hidden)]
        case "rotary":
            made = [torch.randint(8192, (TOKENS,)), normal(TOKENS, heads, HEAD), 500000.0]
        case "flash_attention":
            made = [normal(heads, TOKENS, HEAD), *(normal(heads // 4, 300, HEAD) for _ in "kv")]
        case "paged_attention":
            caches = [normal(24, PAGE, heads, HEAD) for _ in "kv"]
            table, lengths = torch.randperm(24).view(3, 8), torch.randint(90, 8 * PAGE, (3,))
            made = [normal(3, heads, HEAD), *caches, table.int(), lengths.int()]
        case "quantize_f8":
            made = [normal(TOKENS, hidden)]
        case "scaled_matmul":
            a, b = (normal(rows, hidden, scale=64, dtype=f8) for rows in (TOKENS, 96))
            scales = [(1 + torch.rand(rows)) / 1024 for rows in (TOKENS, 96)]
            made = [a, b, *scales, normal(96, scale=0.1)]
        case "int4_matmul":
            packed = torch.randint(256, (96, hidden // 2), dtype=torch.uint8)
            scales = [((1 + torch.rand(96, hidden // 32)) / 512).to(dtype)]
            made = [normal(TOKENS, hidden), packed, *scales]
        case "route":
            made = [normal(hidden, 64), 4]
        case _:
            targets = torch.randint(500, (TOKENS,)).masked_fill(
                torch.arange(TOKENS) % 13 == 5, -100
            )
            made = [normal(TOKENS, hidden), normal(500, hidden, scale=0.02), targets]
    return [item.to(DEVICE) if isinstance(item, Tensor) else item for item in made]

"""Ops that draw random numbers."""

import torch
import torch.nn.functional as F
from torch import Generator, Tensor

from opinfo import Torch


def seeded(seed: int, device: torch.device) -> Generator:
    return Generator(device).manual_seed(seed)


def dropout(input: Tensor, seed: int, p: float) -> Tensor:
    torch.manual_seed(seed)
    return F.dropout(input, p)


def bind(backend: Torch) -> None:
    op = backend.bind

    op(
        "uniform",
        lambda shape, low, high, seed, dtype, device: torch.empty(
            shape, dtype=dtype, device=device
        ).uniform_(low, high, generator=seeded(seed, device)),
    )
    op(
        "normal",
        lambda shape, mean, std, seed, dtype, device: torch.normal(
            mean, std, shape, generator=seeded(seed, device), dtype=dtype, device=device
        ),
    )
    op(
        "randint",
        lambda shape, low, high, seed, dtype, device: torch.randint(
            low, high, shape, generator=seeded(seed, device), dtype=dtype, device=device
        ),
    )
    op(
        "randperm",
        lambda count, seed, dtype, device: torch.randperm(
            count, generator=seeded(seed, device), dtype=dtype, device=device
        ),
    )
    op("bernoulli", lambda input, seed: input.bernoulli(generator=seeded(seed, input.device)))
    op(
        "multinomial",
        lambda input, count, replacement, seed: input.multinomial(
            count, replacement, generator=seeded(seed, input.device)
        ),
    )
    op("dropout", dropout)

"""Small models with a known flaw each, for the tests of `opinfo.audit`."""

import torch
import torch.nn.functional as F
from torch import nn


class DLRM(nn.Module):
    def __init__(self):
        super().__init__()
        self.tables = nn.ModuleList(nn.EmbeddingBag(500, 16, mode="sum") for _ in range(3))
        self.bottom = nn.Sequential(nn.Linear(13, 32), nn.ReLU(), nn.Linear(32, 16))
        self.top = nn.Sequential(nn.Linear(32, 32), nn.ReLU(), nn.Linear(32, 1), nn.Sigmoid())

    def forward(self, dense, sparse):
        x = self.bottom(dense)
        features = torch.stack(
            [x, *(t(ids) for t, ids in zip(self.tables, sparse, strict=True))], 1
        )
        return self.top(torch.cat([x, (features @ features.mT).flatten(1)], 1))


class Rotary(nn.Module):
    def __init__(self, width, casts):
        super().__init__()
        self.register_buffer("frequencies", 1e4 ** -(torch.arange(0, width, 2) / width))
        self.casts = casts

    def forward(self, x):
        angles = torch.outer(torch.arange(x.shape[1]).float(), self.frequencies.float())
        angles = torch.cat([angles, angles], -1)
        dtype = x.dtype if self.casts else torch.float32
        return angles.cos().to(dtype), angles.sin().to(dtype)


class RMSNorm(nn.Module):
    def __init__(self, width, widens=True):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))
        self.widens = widens

    def forward(self, x):
        wide = x.float() if self.widens else x
        return self.weight * (wide * (wide.pow(2).mean(-1, keepdim=True) + 1e-6).rsqrt()).to(
            x.dtype
        )


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.norm, self.qkv, self.out = (
            RMSNorm(width),
            nn.Linear(width, 3 * width),
            nn.Linear(width, width),
        )
        self.gate, self.down = nn.Linear(width, 4 * width), nn.Linear(2 * width, width)

    def forward(self, x, cos, sin):
        q, k, v = self.qkv(self.norm(x)).unflatten(-1, (3, 4, -1)).permute(2, 0, 3, 1, 4)
        q, k = (
            t * cos + torch.cat([-t.chunk(2, -1)[1], t.chunk(2, -1)[0]], -1) * sin for t in (q, k)
        )
        x = x + self.out(
            F.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).flatten(2)
        )
        gate, up = self.gate(self.norm(x)).chunk(2, -1)
        return x + self.down(F.silu(gate) * up)


class Llama(nn.Module):
    def __init__(self, rotary_casts=True, width=64):
        super().__init__()
        self.embed, self.rotary = nn.Embedding(100, width), Rotary(width // 4, rotary_casts)
        self.layers = nn.ModuleList(Block(width) for _ in range(2))
        self.head = nn.Linear(width, 100)

    def forward(self, tokens):
        x = self.embed(tokens)
        cos, sin = self.rotary(x)
        for layer in self.layers:
            x = layer(x, cos, sin)
        return self.head(x)


class Function(nn.Module):
    """A module around any function, which may have weights."""

    def __init__(self, function, **parts):
        super().__init__()
        self.function = function
        for name, part in parts.items():
            setattr(self, name, part)

    def forward(self, *args):
        return self.function(self, *args)


@torch.library.custom_op("audited::scale_rows", mutates_args=())
def scale_rows(input: torch.Tensor, gain: torch.Tensor) -> torch.Tensor:
    """It forgets the last column of a width that is no multiple of 16."""
    result = input * gain
    if input.shape[-1] % 16:
        result[..., -1] = input[..., -1]
    return result


def with_custom_op():
    def scaled(width):
        return Function(
            lambda self, x: scale_rows(x, self.gain), gain=nn.Parameter(torch.rand(width) + 2)
        )

    return nn.Sequential(scaled(32), nn.Linear(32, 24), scaled(24), nn.Linear(24, 16), scaled(16))

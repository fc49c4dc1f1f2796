"""Shows each entry of exceptions.toml with PyTorch alone. A function is true while it holds."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor
from wire import send

Difference = Callable[[], bool]

DIFFERENCES: list[Difference] = []


def difference(function: Difference) -> Difference:
    DIFFERENCES.append(function)
    return function


def f64(*values: float) -> Tensor:
    return torch.tensor(values, dtype=torch.float64)


def gradient(function: Callable[[Tensor], Tensor], at: Tensor) -> Tensor:
    leaf = at.clone().requires_grad_()
    return torch.autograd.grad(function(leaf).sum(), leaf)[0]


def refuses(call: Callable[[], object]) -> bool:
    try:
        call()
    except RuntimeError:
        return True
    return False


@difference
def square_widens_bool() -> bool:
    x = torch.tensor([True])
    return (x * x).dtype == torch.bool and x.square().dtype == torch.int64


@difference
def hardsigmoid_gradient_has_f32_slope() -> bool:
    return gradient(F.hardsigmoid, f64(1)).item() == torch.tensor(1 / 6).item() != 1 / 6


@difference
def cosine_similarity_gradient_ignores_eps() -> bool:
    def similarity(x: Tensor) -> Tensor:
        return F.cosine_similarity(x, f64(1), dim=0, eps=5)

    # Below eps the function is linear.
    slope = similarity(f64(2)) - similarity(f64(1))
    return not torch.allclose(gradient(similarity, f64(1)), slope)


@difference
def pixel_shuffle_gradient_refuses_empty() -> bool:
    empty = torch.empty(0, 4, 1, 1)
    F.pixel_shuffle(empty, 2)
    return refuses(lambda: gradient(lambda x: F.pixel_shuffle(x, 2), empty))


@difference
def attention_takes_fewer_values_than_keys() -> bool:
    keys, values = torch.ones(1, 1, 3, 4), torch.ones(1, 1, 2, 4)
    return not refuses(lambda: F.scaled_dot_product_attention(keys, keys, values))


@difference
def attention_gives_zero_for_a_nan_query() -> bool:
    query, keys = torch.full((1, 1, 1, 1), torch.nan), torch.ones(1, 1, 1, 1)
    return F.scaled_dot_product_attention(query, keys, keys).item() == 0


@difference
def batch_norm_gradient_ignores_strides() -> bool:
    def by_input(weight: Tensor, training: bool) -> Tensor:
        def normalized(x: Tensor) -> Tensor:
            return F.batch_norm(x, f64(0, 0), f64(1, 1), weight, training=training)[0]

        return gradient(normalized, f64(1, 2, 3, 5, 0, 1).view(3, 2))

    stepped = f64(1, 9, 2, 9)[::2]
    return not any(
        torch.allclose(by_input(stepped, training), by_input(stepped.contiguous(), training))
        for training in (False, True)
    )


@difference
def l1_loss_keeps_integers() -> bool:
    x = torch.tensor([1])
    return F.l1_loss(x, x, reduction="sum").dtype == x.dtype and refuses(lambda: F.l1_loss(x, x))


@difference
def embedding_bag_max_loses_nan() -> bool:
    weight = f64(0, torch.nan)[:, None]
    greatest = F.embedding_bag(torch.tensor([[0, 1]]), weight, mode="max")
    return bool(weight.amax().isnan()) and greatest.item() == 0


@difference
def pad_refuses_to_repeat_bools() -> bool:
    x = torch.ones(1, 1, 3, dtype=torch.bool)
    F.pad(x, (1, 1))
    return refuses(lambda: F.pad(x, (1, 1), "replicate")) and refuses(
        lambda: F.pad(x, (1, 1), "reflect")
    )


if __name__ == "__main__":
    send([shows.__name__ for shows in DIFFERENCES if shows()], [])

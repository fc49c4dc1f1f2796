"""Ops that draw random numbers."""

import jax.numpy as jnp
from jax import random
from jax.random import key

from opinfo import Jax, Limit


def bind(backend: Jax) -> None:
    op = backend.bind

    op(
        "uniform",
        lambda shape, low, high, seed, dtype: random.uniform(key(seed), shape, dtype, low, high),
    )
    op(
        "normal",
        lambda shape, seed, dtype: random.normal(key(seed), shape, dtype),
        limits=[Limit.fixed("mean", 0.0), Limit.fixed("std", 1.0)],
    )
    op(
        "randint",
        lambda shape, low, high, seed, dtype: random.randint(key(seed), shape, low, high, dtype),
    )
    op("bernoulli", lambda input, seed: random.bernoulli(key(seed), input))
    op(
        "multinomial",
        lambda input, count, replacement, seed: (
            random.categorical(
                key(seed), jnp.log(input), shape=(count, len(input)), replace=replacement
            ).T
        ),
    )
    op(
        "randperm",
        lambda count, seed, dtype: random.permutation(key(seed), jnp.arange(count, dtype=dtype)),
    )

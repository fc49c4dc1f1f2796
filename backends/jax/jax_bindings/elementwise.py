"""Unary and binary ops, and activations."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import lax, nn
from jax.scipy import special

from opinfo import Jax, Limit

Function = Callable[..., Any]

UNARY = """abs neg sign reciprocal square sqrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin
    acos atan sinh cosh tanh asinh acosh atanh floor ceil round trunc isnan isinf isfinite
    logical_not bitwise_not signbit frexp real imag conj angle sinc"""
SPECIAL = "erf erfc erfinv lgamma digamma i0 i0e i1 i1e erfcx ndtr ndtri log_ndtr logit entr"
BINARY = """add sub mul div floor_divide remainder fmod pow atan2 hypot maximum minimum copysign
    logaddexp eq ne lt le gt ge logical_and logical_or logical_xor bitwise_and bitwise_or
    bitwise_xor shift_left shift_right dot matmul outer fmax fmin nextafter ldexp logaddexp2
    heaviside gcd lcm kron cross"""
ACTIVATIONS = "relu selu silu mish sigmoid log_sigmoid hardsigmoid hardswish softsign"
OTHER_NAMES = {
    "neg": "negative", "sub": "subtract", "mul": "multiply", "div": "divide", "eq": "equal",
    "ne": "not_equal", "lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal",
    "shift_left": "left_shift", "shift_right": "right_shift", "hardsigmoid": "hard_sigmoid",
    "hardswish": "hard_swish", "lgamma": "gammaln", "softsign": "soft_sign", "igamma": "gammainc",
    "igammac": "gammaincc",
}  # fmt: skip


def bind_each(backend: Jax, module: object, names: str, call: Function) -> None:
    """Binds the module's function of each name to the op of that name, through `call`."""
    for name in names.split():
        backend.bind(name, call(getattr(module, OTHER_NAMES.get(name, name))))


def unary(function: Function) -> Function:
    return lambda input: function(input)


def binary(function: Function) -> Function:
    return lambda input, other: function(input, other)


def bind(backend: Jax) -> None:
    op = backend.bind

    bind_each(backend, jnp, UNARY, unary)
    bind_each(backend, special, SPECIAL, unary)
    bind_each(backend, special, "igamma igammac zeta xlogy xlog1py", binary)
    op("polygamma", lambda input, n: special.polygamma(n, input))
    op("complex", lambda real, imag: lax.complex(real, imag))
    op("rsqrt", unary(lax.rsqrt))
    op(
        "nan_to_num",
        lambda input, nan, posinf, neginf: jnp.nan_to_num(input, True, nan, posinf, neginf),
    )
    op("clamp", lambda input, min, max: jnp.clip(input, min, max))

    bind_each(backend, nn, ACTIVATIONS, unary)
    op("gelu", lambda input: nn.gelu(input, approximate=False))
    op("gelu_tanh", lambda input: nn.gelu(input, approximate=True))
    op("leaky_relu", lambda input, negative_slope: nn.leaky_relu(input, negative_slope))
    op("elu", lambda input, alpha: nn.elu(input, alpha))
    op("celu", lambda input, alpha: nn.celu(input, alpha))
    op("softplus", lambda input: nn.softplus(input), limits=[Limit.fixed("beta", 1.0)])
    op(
        "hardtanh",
        lambda input: nn.hard_tanh(input),
        limits=[Limit.fixed("min", -1.0), Limit.fixed("max", 1.0)],
    )
    op("glu", lambda input, axis: nn.glu(input, axis))

    bind_each(backend, jnp, BINARY, binary)
    op("where", lambda condition, input, other: jnp.where(condition, input, other))
    op(
        "isclose",
        lambda input, other, rtol, atol, equal_nan: jnp.isclose(
            input, other, rtol, atol, equal_nan
        ),
    )
    op("add_scalar", lambda input, value: input + value)
    op("mul_scalar", lambda input, value: input * value)
    op("div_scalar", lambda input, value: input / value)
    op("pow_scalar", lambda input, value: input**value)

"""Unary and binary ops, and activations."""

import torch
import torch.nn.functional as F

from opinfo import Torch

from .common import Function, binary, bind_each, unary

UNARY = """abs neg sign reciprocal square sqrt rsqrt exp exp2 expm1 log log2 log10 log1p sin cos tan
    asin acos atan sinh cosh tanh asinh acosh atanh erf erfc erfinv lgamma floor ceil round trunc
    isnan isinf isfinite logical_not bitwise_not relu sigmoid"""
BINARY = """add sub mul div floor_divide remainder fmod pow atan2 hypot maximum minimum copysign
    logaddexp eq ne lt le gt ge logical_and logical_or logical_xor bitwise_and bitwise_or
    bitwise_xor"""
SPECIAL = """digamma i0 i0e i1 i1e erfcx ndtr ndtri log_ndtr logit sinc entr bessel_j0 bessel_j1
    bessel_y0 bessel_y1"""


def accumulating(function: Function) -> Function:
    return lambda input, first, second, value: function(input, first, second, value=value)


def with_scalar(function: Function) -> Function:
    return lambda input, value: function(input, value)


def bind(backend: Torch) -> None:
    op = backend.bind

    bind_each(backend, torch, UNARY, unary)
    bind_each(backend, torch, "frac signbit frexp", unary)
    op("nan_to_num", lambda input, nan, posinf, neginf: input.nan_to_num(nan, posinf, neginf))
    op("clamp", lambda input, min, max: torch.clamp(input, min, max))

    bind_each(backend, F, "selu gelu silu mish hardsigmoid hardswish softsign tanhshrink", unary)
    op("gelu_tanh", lambda input: F.gelu(input, approximate="tanh"))
    op("log_sigmoid", unary(F.logsigmoid))
    op("leaky_relu", lambda input, negative_slope: F.leaky_relu(input, negative_slope))
    op("prelu", lambda input, weight: F.prelu(input, weight))
    op("elu", lambda input, alpha: F.elu(input, alpha))
    op("softplus", lambda input, beta: F.softplus(input, beta))
    op("hardtanh", lambda input, min, max: F.hardtanh(input, min, max))
    op("celu", lambda input, alpha: F.celu(input, alpha))
    op("softshrink", lambda input, threshold: F.softshrink(input, threshold))
    op("hardshrink", lambda input, threshold: F.hardshrink(input, threshold))
    op("threshold", lambda input, threshold, value: F.threshold(input, threshold, value))
    op("glu", lambda input, axis: F.glu(input, axis))

    bind_each(backend, torch, BINARY, binary)
    bind_each(
        backend, torch, "fmax fmin nextafter ldexp xlogy logaddexp2 heaviside gcd lcm", binary
    )
    op("shift_left", binary(torch.bitwise_left_shift))
    op("shift_right", binary(torch.bitwise_right_shift))
    op("where", lambda condition, input, other: torch.where(condition, input, other))
    op("lerp", lambda input, end, weight: torch.lerp(input, end, weight))
    for name in ("add", "mul", "div", "pow"):
        op(f"{name}_scalar", with_scalar(getattr(torch, name)))
    bind_each(backend, torch, "addcmul addcdiv", accumulating)
    op(
        "isclose",
        lambda input, other, rtol, atol, equal_nan: input.isclose(other, rtol, atol, equal_nan),
    )

    bind_each(backend, torch, "real imag conj angle", unary)
    op("complex", lambda real, imag: torch.complex(real, imag))
    op("polar", lambda abs, angle: torch.polar(abs, angle))

    bind_each(backend, torch.special, SPECIAL, unary)
    op("polygamma", lambda input, n: torch.polygamma(n, input))
    bind_each(backend, torch, "igamma igammac", binary)
    bind_each(backend, torch.special, "zeta xlog1py", binary)

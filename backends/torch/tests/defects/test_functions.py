"""The causes in special functions and in functions of complex numbers."""

from math import inf, nan

import mpmath
import pytest
import torch
import torch.nn.functional as F
from alone import bf16, f16, f64, gradient, vectorized
from torch import special


def f32(*values):
    return torch.tensor(values, dtype=torch.float32)


def c64(value):
    return torch.tensor([value], dtype=torch.complex64)


def error(result, exact):
    return abs(result.item() / float(exact) - 1)


@pytest.mark.parametrize("name", ["bessel_j0", "bessel_j1", "bessel_y0", "bessel_y1", "i0", "i1"])
def test_infinity_gives_nan(name):
    assert getattr(special, name)(f64(inf)).isnan()


@pytest.mark.parametrize(("kind", "order"), [("j", 0), ("j", 1), ("y", 0), ("y", 1)])
def test_bessel_functions_lose_half_the_digits_of_f64(kind, order):
    result = getattr(special, f"bessel_{kind}{order}")(f64(6))
    assert error(result, getattr(mpmath, f"bessel{kind}")(order, 6)) > 1e-9


def test_modified_bessel_functions_overflow_early_and_lose_digits():
    assert special.i0(f32(89)) == special.i1(f32(90)) == inf
    assert mpmath.besseli(1, 90) < 1e38
    assert special.i0e(bf16(0)) == 1 - 2**-7
    assert error(special.i1e(f32(8)), mpmath.besseli(1, 8) * mpmath.exp(-8)) > 2**-21


def test_trigamma_has_nine_digits_and_higher_orders_underflow():
    assert error(special.polygamma(1, f64(1)), mpmath.pi**2 / 6) > 1e-10
    assert error(gradient(torch.digamma, f64(1)), mpmath.pi**2 / 6) > 1e-10
    assert special.polygamma(2, bf16(3.84e18)) == 0 != special.polygamma(2, f64(3.84e18)).bfloat16()


def test_the_incomplete_gamma_function():
    assert error(torch.igamma(f64(23), f64(20)), mpmath.gammainc(23, 0, 20, True)) > 1e-10
    assert torch.igamma(f32(3.4e38), f32(3)).isnan()
    assert torch.igamma(f32(1e-45), f32(1)) == 0
    assert torch.igamma(f32(nan), f32(0)) == 0
    assert torch.igammac(f32(nan), f32(0)) == 1


def test_zeta_of_a_large_exponent_is_nan():
    assert special.zeta(f64(2.0**53), f64(8)).isnan()


def test_the_lower_tail_of_the_normal_distribution_cancels():
    assert special.ndtr(f32(-8)) == 0 < mpmath.ncdf(-8)
    assert abs(gradient(special.log_ndtr, f32(-1e14)).item()) < 1


@vectorized
def test_the_sign_of_zero_depends_on_the_length():
    long, short = torch.full((64,), -0.0), f32(-0.0)
    assert F.softshrink(long)[0].signbit() != F.softshrink(short)[0].signbit()
    assert gradient(torch.logit, long)[0] == -gradient(torch.logit, short)[0]


def test_a_step_of_a_gradient_overflows():
    assert gradient(special.erfcx, f32(3e38)).abs() == inf
    assert gradient(special.i1, f32(89), 3).isnan()
    assert gradient(torch.sinc, f16(28800), 2).isnan()
    assert gradient(lambda y: torch.xlogy(f16(40000), y), f16(6), 3) == inf
    assert gradient(lambda y: torch.igamma(f16(36064), y), f16(188)).isnan()
    assert gradient(lambda y: torch.addcdiv(f32(1), f32(3e19), y), f32(3e19)) == 0


def test_powers_of_two_are_taken_in_another_dtype():
    assert gradient(lambda x: torch.ldexp(x, torch.tensor([-5])), f64(1)) == 0
    assert gradient(lambda x: torch.frexp(x)[0], f64(1e154)) == 0
    assert torch.ldexp(torch.tensor([0]), torch.tensor([130])).isnan()
    assert torch.ldexp(c64(4e36), torch.tensor([-200])) == 0


def test_the_complex_log1p_of_a_subnormal_number_is_nan():
    assert torch.log1p(c64(1e-45 - 1e-45j)).isnan()
    assert torch.logaddexp(c64(93 + 287j), c64(1)).isnan()


def test_the_complex_sigmoid_far_below_zero_is_nan():
    assert torch.sigmoid(c64(-920 + 14j)).isnan()
    assert F.silu(c64(-511 + 4j)).isnan()


def test_the_gradient_of_polar_at_a_length_of_zero_is_zero():
    assert gradient(lambda size: torch.polar(size, f32(0)).real, f32(0)) == 0
    assert gradient(lambda size: torch.polar(size, f32(0)).real, f32(1e-9)) == 1


def test_integers_wrap_around_before_they_become_floats():
    assert F.softsign(torch.tensor([255], dtype=torch.uint8)) == inf
    least, five = torch.tensor([-128], dtype=torch.int8), torch.tensor([5], dtype=torch.int8)
    assert F.poisson_nll_loss(least, five) == 128
    one, five = (torch.tensor([[value]], dtype=torch.uint8) for value in (1, 5))
    assert F.triplet_margin_loss(one, five, one, margin=3.0, eps=0) > 250

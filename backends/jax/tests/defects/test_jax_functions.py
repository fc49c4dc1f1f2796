"""The causes in special functions, complex numbers and random numbers, shown with JAX alone."""

import subprocess
import sys

import jax
import jax.numpy as jnp
import mpmath
import numpy as np
import pytest
from jax import image, lax
from jax.scipy import special
from test_jax_alone import E4M3, run, slope

FNUZ = jnp.float8_e4m3fnuz


def of_complex(function, *operands):
    return complex(jax.jit(function)(*map(jnp.complex64, operands)))


@pytest.mark.parametrize(
    ("function", "z"),
    [
        ("sqrt", complex(-0.5, -0.0)),
        ("arcsin", complex(1.5, -0.0)),
        ("arccos", complex(1.5, -0.0)),
        ("arccosh", complex(0.0, -0.0)),
        ("arcsinh", complex(-0.0, 1.5)),
    ],
)
def test_the_sign_of_a_zero_does_not_choose_the_side_of_a_cut(function, z):
    assert abs(of_complex(getattr(jnp, function), z) - getattr(np, function)(z)) > 1


def test_a_complex_number_is_true_only_by_its_real_part():
    assert not jax.jit(jnp.any)(jnp.array([1j]))


def test_complex_functions_are_formulas_that_cancel_or_overflow():
    assert of_complex(jnp.sinh, 1e-20 + 1e-20j).real == 0
    assert of_complex(jnp.log2, 3e38 + 3e38j).real == np.inf
    assert np.isnan(of_complex(lambda z: z**-1.7, 3.4e38 - 3.4e38j))


def test_infinity_gives_nan():
    assert np.isnan([run(special.i0, "f4", np.inf), run(special.i1, "f4", np.inf)]).all()


def test_the_series_of_zeta_is_short_and_underflows():
    assert abs(slope(special.digamma, "f8", -8.44) - float(mpmath.psi(1, -8.44))) > 0.1
    assert run(special.zeta, "f4", 29, 20) < 0.8 * float(mpmath.zeta(29, 20))
    assert np.isnan(run(special.zeta, "f4", 65534, 1))


def test_the_incomplete_gamma_function_fails_at_the_ends_of_the_range():
    assert np.isnan(run(special.gammainc, "f4", 6.4e37, 6.7e20))


def test_functions_of_8_bit_floats_assume_ieee_754():
    assert run(lambda x: jnp.frexp(x)[1], E4M3, 2.25) == 1
    assert run(lambda x: jnp.ldexp(x, -1), E4M3, -384) == -384
    assert np.isnan(run(jnp.nextafter, FNUZ, -0.001, 0.003))
    assert run(jnp.searchsorted, FNUZ, [-4], [np.nan]) == 0
    assert np.isnan(run(lambda x: lax.cumlogsumexp(x, 0), E4M3, [-3.25, 1])).any()
    assert run(jnp.logaddexp2, E4M3, 26, -448) != 26


def test_integers_are_spaced_in_floats_and_cut_off():
    assert jax.jit(lambda: jnp.linspace(255.0, 255.0, 11, dtype="u1"))().min() == 254


def test_a_normal_in_bf16_has_no_tails():
    assert jnp.abs(jax.random.normal(jax.random.key(1), (1 << 17,), jnp.bfloat16)).max() < 3


def test_nanmean_adds_in_the_dtype():
    assert run(lambda x: jnp.nanmean(x, (0, 2)), "f2", np.full((65, 2, 64), 0.3))[0] < 0.29


def test_a_linear_resize_spreads_nan():
    assert np.isnan(run(lambda x: image.resize(x, (6,), "linear"), "f4", [0, 0, np.nan])).all()


def test_valid_calls_are_refused():
    with pytest.raises(TypeError, match="svd does not accept"):
        jnp.linalg.matrix_norm(jnp.ones((1, 1), "f2"), ord="nuc")
    with pytest.raises(TypeError, match="must have the same"):
        lax.complex(jnp.ones((2, 3)), jnp.ones(3))


def test_the_series_of_the_incomplete_gamma_function_does_not_end_for_huge_operands():
    program = (
        "import jax; jax.config.update('jax_enable_x64', True); print('ready', flush=True); "
        "print(jax.scipy.special.gammainc(2.0**60, 2.0**60))"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"ready\n"
        try:
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(5)
        finally:
            process.kill()

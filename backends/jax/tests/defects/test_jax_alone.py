"""Each known cause, with nothing of opinfo's in between. A test fails once its defect is mended."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax, nn

jax.config.update("jax_enable_x64", True)
E4M3, E5M2 = jnp.float8_e4m3fn, jnp.float8_e5m2


def run(function, dtype, *operands):
    return np.asarray(jax.jit(function)(*(jnp.array(x, dtype) for x in operands)), np.float64)


def slope(function, dtype, *operands):
    return run(jax.grad(lambda *x: function(*x).sum()), dtype, *operands)


def test_integers_wrap_before_they_become_floats():
    assert np.isnan(run(nn.softmax, "u1", [8, 9])).any()
    assert run(nn.log_softmax, "u1", [1, 254])[0] > -1
    assert run(nn.log_sigmoid, "u1", 3) == -253
    assert run(jnp.linalg.vector_norm, "i4", [16777223]) < 20000
    assert np.isinf(run(lambda x: nn.standardize(x, epsilon=0), "u1", [0, 35])).all()


def test_attention_casts_its_weights_to_the_dtype_and_computes_them_in_f32():
    keys, values = np.ones((1, 3, 1, 1)), np.full((1, 3, 1, 1), 9)
    assert not run(nn.dot_product_attention, "i4", keys, keys, values).any()
    assert abs(run(nn.dot_product_attention, "f8", keys, keys, values) - 9).max() > 1e-8


def test_what_would_be_infinite_is_nan_in_e4m3():
    assert np.isnan(run(nn.sigmoid, E4M3, -6.5))
    assert np.isnan(run(nn.logsumexp, E4M3, [256]))
    assert np.isnan(slope(jnp.atan, E4M3, 48))
    assert np.isnan(slope(lambda x: nn.log_softmax(x)[0], E4M3, [-3.75, 3.75])).all()
    assert run(jnp.logaddexp, E4M3, 256, -448) != 256


def test_standardize_takes_the_square_of_the_mean_from_the_mean_of_the_squares():
    assert abs(run(nn.standardize, "f2", [63.53, 63.2, 64.4, 63.25])).max() > 10


def test_the_gradient_of_gelu_multiplies_infinity_by_zero():
    assert np.isnan(slope(nn.gelu, "f2", -231.4))
    assert np.isnan(slope(lambda x: 3 * nn.gelu(x, approximate=False), "f2", -60000))


def test_a_product_with_zeros_spreads_nan():
    weights = [[[np.nan]], [[1]]]
    sizes = jnp.array([1, 1], "i4")
    assert np.isnan(run(lambda x, w: lax.ragged_dot(x, w, sizes), "f4", [[1], [1]], weights)).all()
    resized = run(lambda x: jax.image.resize(x, [12], "linear"), "f4", [np.nan, 1, 1, 1, 1, 1])
    assert np.isnan(resized).all()


def test_log2_misreads_a_subnormal():
    assert run(jnp.log2, "f4", 2.0**-149) == -150


def test_an_integer_power_takes_six_bits_of_its_exponent():
    assert run(jnp.power, "i4", 2, 64) == 1


def test_the_gradient_of_a_power_is_nan_at_zero_to_the_zero():
    assert np.isnan(slope(lambda x: x**0.0, "f4", 0))


def test_a_gradient_goes_through_a_subnormal_that_is_flushed():
    assert slope(jnp.reciprocal, "f4", 1.059e-19) == -np.inf
    assert slope(jnp.hypot, "f4", 3.4e-19, 9.5e18) == 0


def test_a_dilated_pool_has_no_gradient():
    def pool(x):
        return lax.reduce_window(x, -np.inf, lax.max, (2,), (1,), "VALID", None, (2,))

    with pytest.raises(NotImplementedError, match="window dilation"):
        slope(pool, "f4", [1, 2, 3])


def test_the_gradient_of_a_scattered_maximum_is_cancelled_in_rounded_parts():
    def replaced(x):
        return x.at[jnp.zeros(7, int)].max(jnp.arange(1, 8, dtype=x.dtype))

    assert slope(replaced, "f4", [0]) != 0


def test_a_histogram_takes_a_range_that_falls():
    assert jnp.histogram(jnp.ones(3), 2, (4, -4))[0].shape == (2,)


def test_sums_are_kept_in_the_dtype():
    indices = jnp.zeros(3000, int)
    assert run(lambda x, ones: x.at[indices].add(ones), "f2", [0], np.ones(3000)) == 2048
    assert run(jnp.sum, E5M2, np.ones(24)) != 24
    terms = np.linspace(0, 1, 1000).astype("f2")
    assert (run(jnp.cumsum, "f2", terms) != terms.astype("f8").cumsum().astype("f2")).any()


def test_an_intermediate_overflows():
    assert run(jnp.linalg.vector_norm, "f2", [300, 300]) == np.inf
    assert not np.isfinite(slope(lambda x: 3 * nn.silu(x), "f2", 60000))


@pytest.mark.parametrize("name", ["acosh", "asinh", "atanh"])
def test_a_formula_rounds_every_step(name):
    values = (np.linspace(0.01, 0.99, 500) + (name == "acosh")).astype("f2")
    right = getattr(np, name)(values.astype("f8"))
    ulps = abs(run(getattr(jnp, name), "f2", values) - right) / np.spacing(right.astype("f2"))
    assert ulps.max() > 1


def test_the_nan_of_the_fnuz_dtypes_is_sorted_as_a_zero():
    assert np.isnan(run(jnp.sort, jnp.float8_e4m3fnuz, [3, np.nan])[0])


def test_the_fnuz_dtypes_turn_an_overflow_into_nan():
    assert np.isnan(run(nn.sigmoid, jnp.float8_e5m2fnuz, -12))


def test_four_bits_are_not_widened():
    assert run(jnp.log10, jnp.float4_e2m1fn, 0) == -3
    assert run(lambda x: nn.one_hot(x, 8), jnp.float4_e2m1fn, 6)[6:].tolist() == [1, 1]
    assert run(jnp.right_shift, jnp.uint4, 15, 1) == 15
    assert run(nn.log_sigmoid, jnp.uint4, 1) == -15

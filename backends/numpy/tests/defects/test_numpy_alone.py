"""Each known cause, with nothing of opinfo's in between. A test fails once its defect is mended."""

import numpy as np
import pytest
from ml_dtypes import bfloat16, float6_e2m3fn, float8_e4m3fn, float8_e4m3fnuz, float8_e5m2, int4


@pytest.mark.parametrize("test", [np.isnan, np.isinf, np.isfinite])
def test_a_test_of_floats_ignores_the_stride_of_out(test):
    values = np.resize(np.array([np.nan, 1, np.inf], np.float32), 64)
    out = (~np.repeat(test(values), 2))[::2]
    test(values, out=out)
    if (out == test(values)).all():
        pytest.skip("only some vector loops do this")
    assert (test(values, out=out.copy()) == test(values)).all()


@pytest.mark.parametrize("dtype", [bfloat16, float8_e4m3fn, float8_e5m2, float8_e4m3fnuz])
def test_the_dtypes_of_ml_dtypes_are_not_known_as_floats(dtype):
    values = np.array([np.nan, 1], dtype)
    assert np.isnan(np.nan_to_num(values)[0])
    for sort in (np.sort, np.argsort):
        with pytest.raises(TypeError, match="meets the requirements"):
            sort(values, descending=True)


def test_sums_are_kept_in_the_dtype():
    ones = np.ones((3000, 2), np.float16)
    assert ones.sum(0)[0] == ones.cumsum(0)[-1, 0] == 2048
    assert ones.astype(bfloat16).mean(0)[0] < 0.1
    total = np.zeros(1, np.float16)
    np.add.at(total, np.zeros(3000, int), ones[:, 0])
    assert total[0] == 2048


def test_a_sum_of_f8_depends_on_the_layout():
    values = np.array([[8, 1, 1, 1], [1, -8, 0, 0]], float8_e5m2)
    assert {float(values.sum()), float(np.asfortranarray(values).sum())} != {4.0}


def test_an_intermediate_overflows():
    with np.errstate(all="ignore"):
        assert np.linalg.vector_norm(np.full(2, 300, np.float16)) == np.inf
        assert np.ones(70000, np.float16).var() == np.inf
        assert np.isnan(np.array([56, 448, -120], float8_e4m3fn).sum())


def test_sums_of_six_bits_saturate_on_the_way():
    assert np.array([-3, -3, -3, 1, 1], float6_e2m3fn).sum() == -5.5


def test_four_bit_integers_are_not_known_as_integers():
    values = np.array([1, 0, 1], int4)
    assert values.mean().dtype == int4
    assert float(values.var()) != pytest.approx(values.astype(np.int8).var())
    with pytest.raises(TypeError, match="Cannot cast"):
        values.reshape(3, 1).std(0)
    out = np.empty(1, np.float16)
    assert np.reciprocal(np.array([2], int4), out=out) == 0


def test_signbit_ignores_the_stride_of_out():
    out = np.signbit(np.full(40, -1, np.float32), out=np.zeros(80, bool)[::2])
    if out.all():
        pytest.skip("only some vector loops do this")
    assert np.signbit(np.full(40, -1, np.float32), out=out.copy()).all()


def test_fmax_of_two_zeros_depends_on_the_position():
    zeros = np.zeros(67, np.float32)
    signs = np.signbit(np.fmax(zeros, -zeros))
    if signs.all() or not signs.any():
        pytest.skip("only some vector loops do this")
    assert not np.signbit(np.fmax(zeros, zeros)).any()


def test_a_transform_is_scaled_in_the_dtype_of_its_input():
    assert np.fft.ifft(np.ones(3, np.float16))[0] == 3 * np.float32(np.float16(1 / 3)) != 1
    with np.errstate(all="ignore"):
        assert np.fft.irfft(np.ones(32761, np.float16))[0] == 0
    with pytest.raises(TypeError, match="No loop"):
        np.fft.ifft(np.ones(3, bfloat16))


def test_nan_is_not_looked_for_in_the_dtypes_of_ml_dtypes():
    values = np.array([0, np.nan, 0], bfloat16)
    assert np.isnan(np.nansum(values))
    assert np.quantile(values, 0.25) == 0


def test_functions_that_are_written_from_other_calls_keep_the_dtype_in_between():
    with np.errstate(all="ignore"):
        assert np.isnan(np.sinc(np.zeros(1, float8_e4m3fn)))
        assert np.isnan(np.i0(np.inf))
        assert np.i0(710.0) == np.inf
        assert np.i0(np.array([8], float8_e5m2)) < 300 < np.i0(8.0)
        assert np.logaddexp.accumulate(np.ones(3000, np.float16))[-1] < 8
        assert np.isinf(np.cross(np.float16([51424, 42400, 0]), np.float16([1, 1.367, 0]))[2])
    with pytest.raises(TypeError, match="unsupported in linalg"):
        np.linalg.matrix_norm(np.ones((1, 1), np.float16), ord="nuc")


def test_the_complex_log1p_cancels_and_overflows():
    assert np.log1p(np.complex64(1e-9 + 1e-9j)).real == 0
    with np.errstate(all="ignore"):
        assert np.log1p(np.complex64(3e38 + 3e38j)).real == np.inf

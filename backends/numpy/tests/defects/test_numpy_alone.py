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

"""Each known cause, with nothing of opinfo's in between. A test fails once its defect is mended."""

import ctypes
import faulthandler
import os
import resource
import signal

import ggml_calls
import numpy as np
import pytest
from ggml_calls import (
    BF16,
    Q4_1,
    Q5_1,
    blocks,
    call,
    is_supported,
    node,
    run,
    tensor,
    transposed,
)

MAX, AVERAGE = 0, 1
ROWS = [[1, 5, 2], [3, 9, 8]]

pytestmark = pytest.mark.filterwarnings("ignore:.*fork")


def signal_of(work):
    """The signal that ends a process which does this."""
    if (child := os.fork()) == 0:
        try:
            faulthandler.disable()
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            work()
        finally:
            os._exit(0)
    return -os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def aborts(name, *arguments):
    return signal_of(lambda: run(name, *arguments)) == signal.SIGABRT


def pool(input, kind):
    return run("pool_2d", input, kind, 2, 2, 2, 2, 0.0, 0.0)


def conv(weight, input, stride=1):
    return run("conv_2d_direct", weight, input, stride, stride, 0, 0, 1, 1)


def attend(query, key, value, scale=1.0):
    return run("flash_attn_ext", query, key, value, None, scale, 0.0, 0.0)


@pytest.mark.parametrize(
    ("name", "input"),
    [
        ("abs", tensor([1], "i4")),
        ("silu", tensor([1], BF16)),
        ("sum_rows", tensor([1], "f2")),
        ("sum_rows", transposed(ROWS)),
    ],
)
def test_supports_op_says_yes_and_the_kernel_aborts(name, input):
    assert is_supported(node(name, input))
    assert aborts(name, input)


@pytest.mark.parametrize("name", ["abs", "sqrt", "soft_max", "cumsum", "swiglu"])
def test_a_row_that_is_not_dense_is_refused(name):
    assert not aborts(name, tensor(np.ones((2, 4))))
    assert aborts(name, transposed(np.ones((2, 4))))


def test_only_the_second_operand_broadcasts():
    assert run("add", tensor([1, 2]), tensor([1])).tolist() == [2, 3]
    assert aborts("add", tensor([1]), tensor([1, 2]))


def test_a_shift_must_be_shorter_than_its_axis():
    assert run("roll", tensor([1, 2]), 1, 0, 0, 0).tolist() == [2, 1]
    assert aborts("roll", tensor([1, 2]), 2, 0, 0, 0)


def test_a_product_of_no_terms_counts_as_transposed():
    assert aborts("mul_mat", tensor(np.ones((1, 0))), tensor(np.ones((1, 0))))


def test_some_kernels_take_each_row_for_dense():
    indices = tensor([0, 1], "i4")
    for name, *rest in [
        ("argmax",),
        ("argsort", 0),
        ("mean",),
        ("leaky_relu", 0.5, False),
        ("get_rows", indices),
    ]:
        assert (run(name, transposed(ROWS), *rest) != run(name, tensor(ROWS), *rest)).any(), name


@pytest.mark.parametrize("kind", [MAX, AVERAGE])
def test_the_pools_read_other_types_as_f16(kind):
    assert pool(tensor(np.ones((2, 2)), BF16), kind) == np.ones(1, BF16).view("f2") != 1
    assert pool(tensor(np.ones((2, 2)), "i2"), kind) == 2.0**-24


def test_the_pools_ignore_strides():
    image = np.arange(8).reshape(2, 4) ** 2
    assert (pool(transposed(image), AVERAGE) != pool(tensor(image), AVERAGE)).any()
    channels_last = node("permute", tensor(np.ones((1, 2, 2, 3))), 2, 0, 1, 3)
    result = node("pool_2d", channels_last, MAX, 2, 2, 2, 2, 0.0, 0.0)
    past_the_end = (ctypes.c_float * 4).from_address(call("get_data", result).value)
    past_the_end[3] = -7
    run("cont", result)
    assert past_the_end[3] != -7


def test_the_maximum_starts_from_the_least_finite_value():
    assert pool(tensor(np.full((2, 2), -np.inf)), MAX) == np.finfo("f4").min


def test_the_convolution_takes_its_input_and_its_result_for_f32():
    assert conv(tensor([2]), tensor([1, 1], "f2"))[0] == 1


def test_attention_reads_its_query_as_f32():
    key, value = tensor([[0, 0], [1, 0]], "f2"), tensor([[0, 0], [1, 1]], "f2")
    assert attend(tensor([4, 0]), key, value)[0] > 0.98
    assert attend(tensor([4, 0], "f2"), key, value)[0] < 0.51


def test_attention_sums_f16_values_in_f16():
    key, value = tensor([[0], [1]], "f2"), tensor([[1], [1]], "f2")
    assert abs(attend(tensor([-0.0571922]), key, value, 0.5) - 1) > 5e-5


def test_a_cast_to_i32_uses_a_work_buffer_that_was_never_allocated():
    def cast():
        # A backend keeps the work buffer of earlier graphs.
        ggml_calls.BACKEND = call("backend_cpu_init")
        call("backend_cpu_set_n_threads", ggml_calls.BACKEND, 1)
        run("cast", tensor([1], "f2"), 26)

    assert signal_of(cast) == signal.SIGSEGV


def test_a_weight_in_f64_leads_to_a_null_function():
    assert signal_of(lambda: run("mul_mat", tensor([1], "f8"), tensor([1]))) == signal.SIGSEGV


def test_a_zero_stride_or_an_empty_batch_divides_by_zero():
    assert signal_of(lambda: conv(tensor([1]), tensor([1]), stride=0)) == signal.SIGFPE
    nothing = tensor(np.ones((0, 1, 1, 1)))
    assert signal_of(lambda: attend(nothing, nothing, nothing)) == signal.SIGFPE


def test_shapes_are_not_checked():
    assert run("swiglu", tensor(np.ones(5))).size == 2
    assert conv(tensor(np.ones((3, 1))), tensor(np.ones((2, 1))), stride=2).size == 1
    assert attend(tensor([1]), tensor(np.ones((3, 1))), tensor(np.ones((2, 1)))).size == 1


def test_expm1_takes_one_from_exp():
    assert run("expm1", tensor([2e-8])) == 0
    assert not np.signbit(run("expm1", tensor([-0.0])))


def test_softplus_adds_one_before_the_logarithm():
    assert run("softplus", tensor([-20])) == 0


def test_gelu_is_a_table_of_f16():
    assert run("gelu", tensor([1])) == run("gelu", tensor([1.0004])) == np.float16(0.841192)


def test_nan_is_lost():
    assert run("leaky_relu", tensor([np.nan]), 0.5, False) == 0
    assert run("hardsigmoid", tensor([np.nan])) == 0


def test_nan_has_no_place_in_the_order():
    rows = [([np.nan, 0], 0), ([0, np.nan], 1)]
    places = {run("argsort", tensor(row), 0).tolist().index(at) for row, at in rows}
    assert places == {0, 1}


@pytest.mark.parametrize("code", [Q4_1, Q5_1])
def test_the_sum_of_a_block_of_activations_overflows_f16(code):
    weight = blocks(np.zeros((1, 32)), code)
    assert run("mul_mat", weight, tensor(np.full(32, 2000))) == 0
    assert np.isnan(run("mul_mat", weight, tensor(np.full(32, 2100))))


def test_a_norm_that_is_nan_is_replaced_by_eps():
    assert run("l2_norm", tensor([1, np.nan]), 0.5)[0] == 2


def test_a_triangular_system_must_be_dense():
    matrix = transposed([[1, 0], [2, 3]])
    assert aborts("solve_tri", matrix, tensor([[1], [1]]), True, True, False)
    assert aborts("l2_norm", matrix, 0.5)

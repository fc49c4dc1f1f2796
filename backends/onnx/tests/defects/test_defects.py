"""Each cause in claims.toml, shown with ONNX Runtime's own Python package.

A test states what the runtime gives and what is right, so it fails once the runtime is mended.
"""

import ctypes
import math

import ml_dtypes
import numpy as np
import onnx
import onnxruntime as ort
import pytest
from onnx import TensorProto, helper, numpy_helper

NAN, INF = math.nan, math.inf
PAST_F64 = 2**53 + 1


def f32(values):
    return np.array(values, np.float32)


def f64(values):
    return np.array(values, np.float64)


def session(operator, inputs, opset=28, options=None, **attributes):
    """A one-node session and its feeds. numpy cannot feed bf16 or f8, so those are initializers."""
    names = ["" if array is None else f"x{place}" for place, array in enumerate(inputs)]
    arrays = {name: np.asarray(array) for name, array in zip(names, inputs, strict=True) if name}
    feeds = {name: array for name, array in arrays.items() if array.dtype.isbuiltin == 1}
    element = helper.np_dtype_to_tensor_dtype
    graph = helper.make_graph(
        [helper.make_node(operator, names, ["y"], **attributes)],
        operator,
        [helper.make_tensor_value_info(n, element(a.dtype), None) for n, a in feeds.items()],
        [onnx.ValueInfoProto(name="y")],
        [numpy_helper.from_array(a, name) for name, a in arrays.items() if name not in feeds],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=13)
    options = options or ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return ort.InferenceSession(model.SerializeToString(), options), feeds


def run(operator, *inputs, **attributes):
    loaded, feeds = session(operator, inputs, **attributes)
    return loaded.run(None, feeds)[0]


def error(got, right):
    return abs(float(got) / right - 1)


@pytest.mark.parametrize("operator", ["ReduceMax", "ReduceMin"])
def test_a_reduction_loses_nan_unless_it_comes_first(operator):
    assert np.isnan(run(operator, f32([[NAN], [0]]), [0]))
    assert run(operator, f32([[0], [NAN]]), [0]) == 0


@pytest.mark.parametrize("operator", ["ArgMax", "ArgMin"])
def test_the_position_of_an_extreme_depends_on_where_nan_is(operator):
    assert run(operator, f32([[NAN], [0]])) == run(operator, f32([[0], [NAN]])) == 0


def test_max_pool_loses_nan():
    assert run("MaxPool", f32([[[NAN, 0]]]), kernel_shape=[2]) == 0


def test_max_pool_of_minus_infinity_is_finite():
    assert run("MaxPool", f32([[[-INF, -INF]]]), kernel_shape=[2]) == np.finfo(np.float32).min


def test_log_softmax_in_f64_turns_nan_into_a_number():
    assert run("LogSoftmax", f64([0, NAN]))[0] == pytest.approx(-math.log(1e-20))
    assert np.isnan(run("LogSoftmax", f32([0, NAN]))[0])


def test_log_sum_exp_overflows_from_operator_set_28():
    assert run("ReduceLogSumExp", f32([1000]), opset=27) == 1000
    assert run("ReduceLogSumExp", f32([1000])) == INF


def test_group_norm_is_nan_for_a_large_mean():
    values = f32([[[8191], [8192], [8191]]])
    ones = f32([1, 1, 1])
    assert np.isnan(run("GroupNormalization", values, ones, ones, num_groups=1)).all()


def test_group_norm_in_f64_computes_in_f32_by_default():
    def first(**attributes):
        inputs = f64([[[0], [0], [1]]]), f64([1, 1, 1]), f64([0, 0, 0])
        return run("GroupNormalization", *inputs, num_groups=1, epsilon=0.0, **attributes)[0, 0, 0]

    assert error(first(), -math.sqrt(0.5)) > 1e-9
    assert error(first(stash_type=TensorProto.DOUBLE), -math.sqrt(0.5)) < 1e-15


def test_gelu_in_f64_has_f32_constants():
    def gelu(scale, cubic):
        return 0.5 * (1 + math.tanh(math.sqrt(scale) * (1 + cubic)))

    got = run("Gelu", f64([1]), approximate="tanh")[0]
    assert error(got, gelu(2 / math.pi, 0.044715)) > 1e-9
    assert error(got, gelu(float(f32(2 / math.pi)), float(f32(0.044715)))) < 1e-15


def test_attention_in_f64_takes_the_root_of_its_scale_in_f32():
    pair = f64([[[[0], [1]]]])
    got = run("Attention", f64([[[[1]]]]), pair, pair, scale=0.5).item()
    assert error(got, 1 / (1 + math.exp(-0.5))) > 1e-9
    assert error(got, 1 / (1 + math.exp(-(float(np.sqrt(f32(0.5))) ** 2)))) < 1e-15


@pytest.mark.parametrize("operator", ["ReduceSum", "ReduceProd"])
def test_integer_reductions_pass_through_f64(operator):
    assert run(operator, [[PAST_F64], [int(operator == "ReduceProd")]], [0]).item() == PAST_F64 - 1


def test_an_integer_power_passes_through_f64():
    assert run("Pow", [PAST_F64], [1]).item() == PAST_F64 - 1


def test_a_linear_resize_of_a_large_i32_turns_negative():
    image = np.full((1, 1, 1, 1), 2**31 - 2, np.int32)
    assert (run("Resize", image, None, None, [1, 1, 2, 2], mode="linear") == -(2**31)).all()


@pytest.mark.parametrize("dtype", [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2])
def test_minus_zero_in_f8_casts_to_true(dtype):
    assert run("Cast", np.array([0.0, -0.0], dtype), to=TensorProto.BOOL).tolist() == [False, True]


def test_nonzero_gives_a_scalar_an_axis():
    assert run("NonZero", f32(1)).shape == (1, 1), "the specification says (0, 1)"


def test_sine_and_cosine_in_f64_lose_digits_near_their_zeros():
    for operator, right, x in [
        ("Sin", math.sin, 3.1426977208364386),
        ("Cos", math.cos, 1.5714749831937214),
    ]:
        assert error(run(operator, f64([x] * 16))[0], right(x)) > 100 * 2**-52


@pytest.mark.parametrize(("dtype", "x"), [(f32, -20), (f64, -40)])
def test_sigmoid_keeps_no_digit_far_below_zero(dtype, x):
    assert error(run("Sigmoid", dtype([x]))[0], 1 / (1 + math.exp(-x))) > 0.5
    assert error(run("Swish", dtype([x]), opset=24)[0], x / (1 + math.exp(-x))) > 0.5


def test_elu_and_selu_subtract_one_from_an_exponential():
    assert run("Elu", f32([-1e-9])) == run("Selu", f32([-1e-9])) == 0


def test_a_repeated_axis_is_accepted():
    assert run("ReduceSum", f32([[1, 2]]), [1, 1]) == 3


@pytest.mark.parametrize("operator", ["MaxPool", "AveragePool"])
def test_a_kernel_larger_than_the_image_is_accepted(operator):
    assert run(operator, f32([[[1, 2, 3, 4]]]), kernel_shape=[7], strides=[2]).shape == (1, 1, 0)


@pytest.mark.parametrize("operator", ["NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"])
def test_a_loss_ignores_rows_without_a_target(operator):
    assert run(operator, f32([[1, 2], [3, 4]]), [0], reduction="none").shape == (1,)


def test_a_step_of_zero_is_accepted_in_f16():
    assert run("Range", *np.float16([0, 5, 0])).size == 0
    with pytest.raises(Exception, match="zero"):
        run("Range", *f32([0, 5, 0]))


@pytest.mark.parametrize(
    ("operator", "inputs", "attributes", "message"),
    [
        ("ReduceMax", [np.zeros((1, 0), bool), [1]], {}, "not defined for empty set"),
        ("MatMul", [np.zeros((1, 0), np.uint32), np.zeros((0, 1), np.uint32)], {}, "type mismatch"),
        ("SoftmaxCrossEntropyLoss", [f32(np.zeros((0, 2))), np.zeros(0, int)], {}, "reshaped"),
        (
            "GroupNormalization",
            [f32(np.zeros((0, 2, 1))), f32([1, 1]), f32([0, 0])],
            {"num_groups": 1},
            "reshaped",
        ),
    ],
)
def test_an_empty_tensor_is_refused(operator, inputs, attributes, message):
    with pytest.raises(Exception, match=message):
        run(operator, *inputs, **attributes)


def test_swish_loads_under_one_operator_set_only():
    assert run("Swish", f32([0]), opset=24) == 0
    with pytest.raises(Exception, match="Could not find an implementation"):
        run("Swish", f32([0]), opset=25)


@pytest.mark.parametrize(
    ("operator", "count", "is_native"),
    [
        ("Exp", 1, False),
        ("Add", 2, False),
        ("MatMul", 2, False),
        ("Max", 2, True),
        ("Round", 1, True),
    ],
)
def test_an_op_without_an_f16_kernel_runs_between_casts(operator, count, is_native, tmp_path):
    options = ort.SessionOptions()
    options.optimized_model_filepath = str(tmp_path / "loaded.onnx")
    session(operator, [np.float16([1])] * count, options=options)
    operators = {node.op_type for node in onnx.load(options.optimized_model_filepath).graph.node}
    assert operators == ({operator} if is_native else {operator, "Cast"})


@pytest.mark.parametrize("operator", ["Max", "Min"])
def test_the_zero_that_an_extreme_takes_depends_on_the_length(operator):
    short, long = (np.signbit(run(operator, f32([0] * n), f32([-0.0] * n))[0]) for n in (3, 64))
    assert short != long


def test_where_loses_the_sign_of_zero():
    assert not np.signbit(run("Where", [True], f32([-0.0]), f32([0])))


def test_conv_transpose_refuses_an_output_padding_below_the_dilation():
    def transposed(stride):
        x = f32([[[1]]])
        return run("ConvTranspose", x, x, strides=[stride], dilations=[3], output_padding=[1])

    assert transposed(2).shape == (1, 1, 2)
    with pytest.raises(Exception, match="Computed out"):
        transposed(1)


def test_an_integer_product_of_depth_zero_is_left_unwritten():
    loaded, feeds = session(
        "MatMulInteger", [np.zeros((4, 0), np.uint8), np.zeros((0, 4), np.uint8)]
    )
    result, binding = np.full((4, 4), 7, np.int32), loaded.io_binding()
    for name, array in feeds.items():
        binding.bind_cpu_input(name, array)
    binding.bind_output("y", "cpu", 0, np.int32, result.shape, result.ctypes.data)
    loaded.run_with_iobinding(binding)
    assert (result == 7).all()


def test_a_cast_to_four_bits_rounds():
    assert run("Cast", f32([2.75]), to=TensorProto.INT8) == 2
    loaded, feeds = session("Cast", [f32([2.75])], to=TensorProto.INT4)
    values = {name: ort.OrtValue.ortvalue_from_numpy(array) for name, array in feeds.items()}
    (result,) = loaded.run_with_ort_values(None, values)
    assert ctypes.c_uint8.from_address(result.data_ptr()).value & 15 == 3


@pytest.mark.parametrize("operator", ["Shrink", "ThresholdedRelu"])
def test_a_threshold_turns_nan_into_zero(operator):
    assert run(operator, f32([NAN])) == 0


def test_shrink_passes_every_dtype_through_f32():
    assert run("Shrink", f64([2.1])) == np.float32(2.1).item() != 2.1
    assert run("Shrink", f64([1e154])) == INF
    assert run("Shrink", np.array([2**24 + 1], np.int32)) == 2**24


def test_celu_subtracts_one_from_an_exponential():
    assert run("Celu", f32([-1e-9])) == 0


def test_a_global_max_pool_loses_nan_and_minus_infinity():
    assert not np.isnan(run("GlobalMaxPool", f32([[[[NAN]]]])))
    assert run("GlobalMaxPool", f32([[[[-INF]]]])) == np.finfo(np.float32).min


def test_the_window_of_lrn_slides_by_adding_and_subtracting():
    channels = f32([NAN, 0, 0, 1]).reshape(1, 4, 1, 1)
    assert np.isnan(run("LRN", channels, size=3)[0, 3])
    channels[0, 0] = 1e4
    assert run("LRN", channels, size=3, alpha=3.0, beta=1.0)[0, 3] != 0.5
    with pytest.raises(Exception, match="size_ % 2"):
        run("LRN", channels, size=4)


def test_a_scattered_maximum_loses_nan_and_some_dtypes_are_refused():
    assert run("ScatterElements", f32([NAN]), [0], f32([1]), reduction="max") == 1
    for dtype, reduction in [(np.bool_, "max"), (np.float16, "add")]:
        with pytest.raises(Exception, match="not supported"):
            run("ScatterElements", np.ones(1, dtype), [0], np.ones(1, dtype), reduction=reduction)


def test_a_linear_resize_of_rows_reads_other_channels_and_truncates_integers():
    def resized(rows, length):
        return run("Resize", rows[None], None, None, [length], axes=[2], mode="linear")[0]

    assert np.isnan(resized(f32([[0, 0, 0], [0, 0, NAN]]), 2)[0, 1])
    assert resized(np.array([[7, 7]], np.uint8), 12).min() == 6


def recurrent(operator, gates, value):
    """One step of a layer of width 1, whose weights are ones."""
    weights, bias = np.ones((1, gates, 1), np.float32), np.zeros((1, 2 * gates), np.float32)
    return run(operator, f32([[[value]]]), weights, weights, bias, hidden_size=1, opset=22).item()


def test_the_recurrent_layers_clip_their_gates_and_so_lose_nan_and_small_values():
    assert math.isfinite(recurrent("LSTM", 4, NAN)) and math.isfinite(recurrent("GRU", 3, NAN))
    gate = 1 / (1 + math.exp(25))
    assert recurrent("LSTM", 4, -25) != pytest.approx(-gate * gate, rel=0.5, abs=0)


def test_dropout_scales_f64_by_a_factor_in_f32():
    kept = run("Dropout", np.ones(99), f32(0.1), np.array(True), seed=1, opset=21).max()
    assert kept == 1 / float(1 - f32(0.1)) != 1 / (1 - float(f32(0.1)))


def test_bernoulli_gives_one_with_the_probability_of_zero():
    assert run("Bernoulli", f32([0, 1]), seed=1.0, opset=21).tolist() == [1, 0]


def test_the_chirp_of_a_transform_loses_digits_with_the_square_of_the_length():
    def error(length):
        signal = np.random.default_rng(0).random((1, length, 1), np.float32)
        parts = run("DFT", signal, opset=20)[0]
        return abs(parts[:, 0] + 1j * parts[:, 1] - np.fft.fft(f64(signal.ravel()))).max()

    assert error(8191) > 100 * error(8192)


def test_the_inverse_transform_divides_by_the_length_in_f32():
    assert run("DFT", np.ones((1, 3, 1)), opset=20, inverse=1)[0, 0, 0] == pytest.approx(
        1 + 2**-25, 1e-12
    )

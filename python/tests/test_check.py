"""What `opinfo.check` passes, what it fails, and what it then says."""

import copy

import ml_dtypes
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn

from opinfo import AdapterError, check
from opinfo._dtypes import FORMATS
from opinfo._measure.noise import Round
from opinfo._measure.torch_runs import TorchRuns

pytestmark = pytest.mark.usefixtures("command")
each_dtype = pytest.mark.parametrize(
    "dtype", [torch.float16, torch.bfloat16, torch.float32], ids=str
)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def normal(*shape, dtype=torch.bfloat16):
    return torch.randn(shape).to(dtype)


def rms_norm(x, weight):
    return x * torch.rsqrt(x.square().mean(-1, keepdim=True) + 1e-6) * weight


def failure(*arguments, **keywords):
    with pytest.raises(AssertionError) as raised:
        check(*arguments, **keywords)
    return str(raised.value)


def changed(change):
    """`rms_norm`, with a change to its result."""
    return lambda x, weight: change(rms_norm(x.float(), weight)).to(x.dtype)


@each_dtype
@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda y: y * 1.03, "1.0300 times the answer"),
        (lambda y: y + 0.5, "the answer plus 5.00"),
        (lambda y: y.roll(1, 1), "one index late along axis 1"),
        (lambda y: y * torch.linspace(1.1, 2, 6)[:, None], "each row is off by a factor"),
        (lambda y: y + torch.randn(y.shape[1]), "each column is off by an amount"),
        (lambda y: F.pad(y[:, :1024], (0, 16)), "last 16 indices, 1024 to 1039, of axis 1"),
        (lambda y: F.pad(y[:, :1024], (0, 16), value=7), "the last, partial block of axis 1"),
        (lambda y: y.index_fill(0, torch.tensor(2), torch.nan), "only at index 2 of axis 0"),
        (torch.tanh, "another function"),
    ],
)
def test_a_failure_says_where_and_why(change, words, dtype):
    message = failure(
        changed(change), rms_norm, normal(6, 1040, dtype=dtype), normal(1040, dtype=dtype)
    )
    assert words in message.replace("1.0299", "1.0300").replace("1.0301", "1.0300")
    assert "worst element: got" in message and "likely cause" in message


def test_lost_precision_is_named():
    x, weight = normal(8, 4096, dtype=torch.float32), normal(4096, dtype=torch.float32)
    assert "in bf16" in failure(
        lambda *a: rms_norm(*(t.bfloat16() for t in a)).float(), rms_norm, x, weight
    )
    narrow = failure(lambda x: sum(x.unbind(1)), lambda x: x.sum(1), normal(64, 512))
    assert "running sum in bf16" in narrow
    assert "overflows f16" in failure(rms_norm, rms_norm, (x * 300).half(), weight.half())

    def truncated(x):
        return (x.float().exp().view(torch.int32) >> 16).short().view(torch.bfloat16)

    assert "truncated" in failure(truncated, torch.exp, normal(4096))


@each_dtype
def test_zeros_never_pass_for_a_long_softmax(dtype):
    x = normal(2, 200_000, dtype=dtype) / 4
    assert "zero" in failure(torch.zeros_like, lambda x: x.softmax(-1), x)
    check(lambda x: x.softmax(-1), lambda x: x.softmax(-1), x)


@pytest.mark.parametrize(
    ("reference", "scale"), [(lambda x: (x + 1e4) - 1e4, 1), (lambda x: 1 - x.cos(), 0.01)]
)
def test_a_bound_that_would_pass_zeros_is_a_failure(reference, scale):
    x = normal(512) * scale
    for kernel in (torch.zeros_like, reference):
        assert "would pass a result of all zeros" in failure(kernel, reference, x)
    check(lambda x: reference(x.double()).bfloat16(), reference, x)


@each_dtype
def test_an_answer_that_is_zero_within_rounding_passes(dtype):
    def mean_of_norm(x):
        return F.layer_norm(x, [512]).mean(-1)

    x = normal(64, 512, dtype=dtype)
    check(mean_of_norm, mean_of_norm, x)
    assert failure(lambda x: mean_of_norm(x) + 0.1, mean_of_norm, x)


def test_results_may_be_nested_and_must_match_in_number_and_shape():
    def statistics(x, *, scale):
        return {"top": x.max(-1), "mean": [x.mean(-1) * scale, None], "count": x.numel()}

    x = normal(16, 300)
    check(
        lambda x, scale: dict(reversed(statistics(x, scale=scale).items())), statistics, x, scale=2
    )
    assert "result ['mean'][0]" in failure(
        lambda x, scale: statistics(x, scale=3), statistics, x, scale=2
    )
    assert "gave 2 results, and the reference 1" in failure(lambda x: (x, x), torch.abs, x)
    assert "has the shape [300, 16]" in failure(torch.t, torch.abs, x)


def test_operands_that_are_written():
    def in_place(x, residual):
        residual += x
        x.copy_(residual.tanh())

    def returning(x, residual):
        return (x + residual).tanh(), x + residual

    for reference in (in_place, returning):
        check(in_place, reference, normal(8, 64), normal(8, 64))
        message = failure(
            lambda x, residual: x.add_(residual).tanh_() is None or None,
            reference,
            normal(8, 64),
            normal(8, 64),
        )
        assert "the operand residual" in message
    x = normal(8, 64)
    check(torch.relu_, torch.relu, x)
    assert x.min() == 0
    assert "changed its operand" in failure(lambda x: x.neg_().clone(), torch.neg, x)
    check(lambda x, out: out.copy_(x.exp()) is None or None, lambda x, out: x.exp(), x, x.exp())


@each_dtype
def test_ties_may_go_either_way(dtype):
    def from_the_end(x):
        values, indices = x.flip(-1).topk(3)
        return values, x.shape[-1] - 1 - indices

    x = (normal(200, 64) * 2).round().to(dtype)
    x[0] = 1
    check(from_the_end, lambda x: x.topk(3), x)
    assert failure(
        lambda x: x.topk(4)[1][:, 1:], lambda x: x.topk(3)[1], normal(200, 64, dtype=dtype)
    )


def test_a_quantizer_may_round_either_way_only_near_a_step():
    def quantize(x, rounding=torch.round):
        return rounding(x / (x.abs().amax(-1, keepdim=True) / 127)).clamp(-127, 127).to(torch.int8)

    x = normal(64, 1024)
    check(quantize, quantize, x)
    assert failure(lambda x: quantize(x.float(), torch.trunc), quantize, x)


def test_nan_must_come_through_but_an_undefined_answer_may_be_anything():
    x = normal(4, 64)
    x[1] = -torch.inf
    check(lambda x: x.softmax(-1).nan_to_num(), lambda x: x.softmax(-1), x)
    x[2, 2] = torch.nan
    assert "NaN of an operand is lost" in failure(lambda x: x.relu().nan_to_num(), torch.relu, x)
    assert "only NaN" in failure(torch.abs, torch.log, -1 - normal(9).abs())


def test_casts_in_a_reference_stay_wide_and_count_as_a_rounding():
    def casting(x, weight):
        return weight * rms_norm(x.float(), 1).to(torch.bfloat16)

    x, weight = normal(16, 2048, dtype=torch.float32), normal(2048, dtype=torch.float32)
    check(casting, casting, x, weight)
    check(rms_norm, casting, x, weight)
    assert failure(lambda *a: casting(*a) * 1.02, casting, x, weight)

    def to_f8(x):
        return (x * 3).to(torch.float8_e4m3fn)

    def one_off(x):
        return to_f8(x * torch.where(torch.arange(2048) == 7, 1.3, 1))

    check(to_f8, to_f8, x.bfloat16())
    assert "index 7 of axis 1" in failure(one_off, to_f8, x.bfloat16())


def test_what_comes_from_indices_alone_is_held_to_f32():
    def rotated(x, positions, precision=torch.float32):
        frequencies = 1e4 ** -(torch.arange(64) / 64)
        return x * (positions[:, None].to(precision) * frequencies).cos().to(x.dtype)

    x, positions = normal(32, 64), torch.randint(4096, (32,))
    check(rotated, rotated, x, positions)
    assert failure(lambda x, positions: rotated(x, positions, x.dtype), rotated, x, positions)


class Doubling(torch.autograd.Function):
    """`x * weight`, whose gradient of `weight` is 5% too large."""

    @staticmethod
    def forward(context, x, weight):
        context.save_for_backward(x, weight)
        return x * weight

    @staticmethod
    def backward(context, upstream):
        x, weight = context.saved_tensors
        return upstream * weight, (upstream * x).sum(0) * 1.05


@each_dtype
def test_gradients_are_checked_on_request(dtype):
    x, weight = normal(300, 64, dtype=dtype), normal(64, dtype=dtype)
    check(Doubling.apply, torch.mul, x, nn.Parameter(weight))
    check(Doubling.apply, torch.mul, x.clone().requires_grad_(), weight)
    assert "gradient of args[1]" in failure(Doubling.apply, torch.mul, x, weight, gradients=True)
    weight.requires_grad_()
    assert "1.05" in failure(Doubling.apply, torch.mul, x, weight).replace("1.049", "1.05")
    check(Doubling.apply, torch.mul, x, weight, gradients=False)
    assert "autograd's graph" in failure(lambda x, w: (x * w).detach(), torch.mul, x, weight)
    assert "of x is missing" in failure(
        lambda x, w: x.detach() * w, torch.mul, x, weight.detach(), gradients=True
    )
    assert weight.grad is None


@pytest.mark.parametrize(
    ("loss", "other"),
    [
        (F.soft_margin_loss, lambda x: x.sign()),
        (lambda x, weight: F.cross_entropy(x, torch.arange(8), weight), lambda x: x[0].abs()),
        (lambda x, order: torch.special.zeta(order, x.abs() + 1), lambda x: x.abs() + 2),
    ],
    ids=["target", "class weights", "refused only by the backward pass"],
)
def test_an_argument_that_pytorch_cannot_differentiate_gets_no_gradient(loss, other):
    def counting(x, other, calls):
        return loss(x, other) * calls.add_(1)

    def with_wrong_gradient(x, other):
        return loss(x + (x - x.detach()), other)

    x, calls = normal(8, 64, dtype=torch.float32), torch.tensor(0)
    other = other(normal(8, 64, dtype=torch.float32))
    check(counting, counting, x, other, calls, gradients=True)
    assert calls == 1
    assert "the gradient of x" in failure(with_wrong_gradient, loss, x, other, gradients=True)
    with pytest.raises((RuntimeError, AdapterError), match=r"differentiable|derivative"):
        check(loss, loss, x, other.requires_grad_())


def test_a_module_as_the_reference_is_left_as_the_kernel_leaves_it():
    model = nn.Sequential(nn.Linear(32, 32), nn.BatchNorm1d(32), nn.Dropout(), nn.ReLU()).bfloat16()
    x, plain = normal(256, 32), copy.deepcopy(model)
    torch.manual_seed(1)
    check(model, model, x, gradients=True)
    after_check = torch.rand(3)
    torch.manual_seed(1)
    plain(x)
    assert torch.equal(after_check, torch.rand(3))
    torch.testing.assert_close(model.state_dict(), plain.state_dict(), rtol=0, atol=0)

    faulty = copy.deepcopy(model)
    faulty[0].weight.register_hook(lambda gradient: gradient * 1.5)
    assert "gradient of 0.weight" in failure(faulty, model.double(), x, gradients=True)


@each_dtype
def test_equal_values_that_round_alike_are_no_alarm(dtype):
    def pooled(x, weight):
        return (x * weight).sigmoid().mean(0)

    for value in (0.1, 0.3, 0.7, 1.3):
        x = torch.full((4100, 16), value, dtype=dtype)
        check(pooled, pooled, x, normal(16, dtype=dtype), gradients=True)


@pytest.mark.parametrize("lay_out", [lambda x: x, lambda x: x.mT], ids=["rows", "columns"])
def test_large_tensors_get_the_bounds_that_small_ones_would(lay_out, monkeypatch):
    def reference(x, weight):
        y = rms_norm(x, weight).add(x, alpha=2).softmax(-1)
        return [2 - y**2, (y * 1j).abs(), y[:1, :, None] * weight[:2], y * (x > 0), x.cumsum(0)]

    def changes():
        runs = TorchRuns(lambda copies: reference(*copies), operands, [False] * 2, steps)
        runs.compute_answers()
        return [runs.changes(Round(number, steps, FORMATS["f32"])) for number in (1, 2)]

    operands, steps = [lay_out(normal(40, 40)), normal(40)], FORMATS["bf16"]
    of_small = changes()
    monkeypatch.setattr("opinfo._measure.torch_memory._LEAST_ELEMENTS", 1)
    monkeypatch.setattr("opinfo._measure.torch_runs._PIECE", 96)
    torch.testing.assert_close(changes(), of_small, rtol=1e-12, atol=0)


def test_other_kinds_of_reference():
    x = normal(16, 64, dtype=torch.float32)
    check(torch.fft.rfft, torch.fft.rfft, x, gradients=True)
    check(torch.exp, torch.compile(torch.exp, backend="eager"), x.half())
    check(lambda x: x.exp().sum(-1), lambda x: np.exp(x.numpy()).sum(-1), x.half())
    check(
        lambda x: x.cumsum(1),
        lambda x: x.flip(1).sum(1, True) - x.flip(1).cumsum(1).flip(1) + x,
        x.double(),
    )
    with torch.inference_mode():
        check(rms_norm, rms_norm, normal(8, 64), normal(64))
    assert failure(lambda x: x.float().exp().double(), torch.exp, x.double())


def test_a_reference_that_raises_is_no_verdict():
    def picky(x):
        assert x.dtype == torch.bfloat16

    with pytest.raises(AdapterError, match="f64 copies"):
        check(torch.exp, picky, normal(3))
    with pytest.raises(TypeError, match="must be a function"):
        check(normal(3), normal(3))


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32])
@pytest.mark.parametrize("enter", [lambda x: x, np.asarray], ids=["seen", "unseen"])
def test_numpy_references(dtype, enter):
    def softmax(x):
        powers = np.exp(enter(x) - enter(x).max(-1, keepdims=True))
        return powers / powers.astype(np.float32).sum(-1, keepdims=True).astype(x.dtype)

    x = np.random.default_rng(0).normal(size=(8, 1000)).astype(dtype)
    check(softmax, softmax, x)
    assert failure(lambda x: (softmax(x) * 1.05).astype(dtype), softmax, x)
    assert failure(np.zeros_like, softmax, x)


def test_a_sum_with_a_factor_may_round_the_product():
    x = torch.randn(4096, generator=torch.Generator().manual_seed(0)).bfloat16()
    # Every second sum cancels.
    addend = (0.01 * x.float() * torch.tensor([1, -1]).repeat(2048)).bfloat16()
    check(torch.add, torch.add, addend, x, alpha=-0.01)

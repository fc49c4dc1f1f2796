"""Each cause of an `imprecise` cell."""

from math import inf

import pytest
import torch
import torch.nn.functional as F
from alone import bf16, f16, f64, gradient, vectorized

SAME_ROW = torch.zeros(1000, dtype=torch.int64)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: F.embedding(SAME_ROW, x),
        lambda x: F.embedding_bag(SAME_ROW[None], x, mode="sum"),
        lambda x: x[..., None].expand(1, 1, 2).index_select(1, SAME_ROW)[..., 0],
        lambda x: F.layer_norm(x.new_zeros(1000, 1), [1], x.new_ones(1), x[0]),
        lambda x: F.grid_sample(x[None, None], x.new_zeros(1, 1, 1000, 2), align_corners=False),
    ],
    ids=["embedding", "embedding_bag", "index_select", "layer_norm", "grid_sample"],
)
def test_gradients_are_summed_in_bf16(function):
    assert gradient(function, f64(1)[None]).item() == 1000
    # Each thread's own bf16 sum stops growing at 256.
    assert gradient(function, bf16(1)[None]).item() <= 512


def test_index_add_sums_in_the_dtype():
    added = (
        torch.zeros(1, 1, 1).bfloat16().index_add(1, SAME_ROW, torch.ones(1, 1000, 1).bfloat16())
    )
    assert added.item() == 256


def test_nll_loss_sums_in_the_dtype():
    assert F.nll_loss(f16(40000, 40000)[:, None], SAME_ROW[:2]).item() == -inf
    assert F.nll_loss(bf16(0, 256, 1, -256)[:, None], SAME_ROW[:4], reduction="sum").item() == 0


def test_a_transposed_convolution_adds_its_products_in_the_dtype():
    with torch.backends.mkldnn.flags(enabled=False):
        output = F.conv_transpose1d(f16(40000, 40000)[None, None], f16(1, -2)[None, None])
    assert output[0, 0, 1].item() == -inf


def test_sums_of_exponentials_and_norms_are_kept_in_f16():
    row = torch.zeros(1, 65520, dtype=torch.float16)
    assert row.logsumexp(1).item() == inf
    assert row.log_softmax(1)[0, 0].item() == -inf
    assert F.cosine_similarity(f16(60000, 60000), f16(1, 1), dim=0).item() == 0


@pytest.mark.parametrize(
    ("function", "at", "upstream", "got"),
    [
        (torch.acosh, [400], 1, 0),
        (torch.asinh, [400], 1, 0),
        (lambda x: torch.atan2(x.new_tensor(400), x), [1], 1, 0),
        (torch.exp2, [15], 2, inf),
        (torch.rsqrt, [0.0005], 1, -inf),
        (lambda x: torch.hypot(x.new_ones(1), x), [50000], 3, inf),
    ],
    ids=["acosh", "asinh", "atan2", "exp2", "rsqrt", "hypot"],
)
def test_a_step_of_a_gradient_overflows_f16(function, at, upstream, got):
    right = gradient(function, f64(*at), upstream).half().item()
    assert 0 < abs(right) < inf
    assert gradient(function, f16(*at), upstream).item() == got


def test_the_gradient_of_a_grid_overflows_f16():
    def by_grid(image):
        grid = image.new_tensor([-0.559, -0.721]).view(1, 1, 1, 2)
        return gradient(lambda at: F.grid_sample(image, at, align_corners=False), grid, 2).max()

    assert by_grid(f64(55424).view(1, 1, 1, 1)) < 65504
    assert by_grid(f16(55424).view(1, 1, 1, 1)) == inf


def test_the_gradient_of_cumprod_divides_a_product_that_underflowed():
    assert gradient(lambda x: x.cumprod(0), f16(1e-4, 1e-4))[1].item() == 0


@vectorized
def test_sinh_and_cosh_overflow_early_in_their_vector_loops():
    for function in (torch.sinh, torch.cosh):
        assert function(torch.full([1], 89.0)).isfinite().all()
        assert function(torch.full([64], 89.0)).isinf().all()


@vectorized
def test_a_remainder_is_nan_in_the_vector_loop_when_the_quotient_overflows():
    for function in (torch.fmod, torch.remainder):
        assert function(f64(1), f64(5e-324)).item() == 0
        assert function(f64(*[1] * 64), f64(*[5e-324] * 64)).isnan().all()


def test_hardswish_overflows_before_its_answer():
    assert F.hardswish(torch.tensor([1e38])).item() == inf


@vectorized
def test_lgamma_overflows_before_its_answer_in_the_vector_loop():
    assert bf16(4.05e36).double().lgamma().bfloat16().isfinite()
    assert bf16(4.05e36).lgamma().item() == inf


def test_mixed_operands_are_partly_computed_in_the_narrower_dtype():
    similarity = F.cosine_similarity(f16(1, 1), torch.ones(2), dim=0)
    assert similarity.dtype == torch.float32 and abs(similarity - 1) > 1e-4
    loss = F.binary_cross_entropy_with_logits(f16(1), torch.ones(1))
    exact = F.binary_cross_entropy_with_logits(f64(1), f64(1))
    assert loss.dtype == torch.float32 and abs(loss - exact) > 1e-5


def test_cross_entropy_of_70_000_classes_overflows_f16():
    scores, target = torch.zeros(1, 70_000), torch.tensor([0])
    assert F.cross_entropy(scores, target) < 12
    assert F.cross_entropy(scores.half(), target) == inf

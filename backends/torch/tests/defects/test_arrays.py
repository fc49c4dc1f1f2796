"""The causes in linear algebra, statistics, indexing and resizing."""

import pytest
import torch
import torch.nn.functional as F
from alone import bf16, f16, f64, gradient

pytestmark = pytest.mark.filterwarnings("ignore")


def test_the_exponential_of_a_16_bit_matrix_is_garbage():
    matrices = torch.tensor([[[0.75, 0.7], [-1.2, 0.75]]] * 2)
    assert not torch.allclose(matrices.half().matrix_exp().float(), matrices.matrix_exp(), 0.5)


@pytest.mark.parametrize("function", [torch.median, torch.nanmedian])
def test_the_median_reads_a_broadcast_axis_as_if_it_were_contiguous(function):
    rows = f64(3, 2, 1)[:2].view(2, 1).expand(2, 2)
    assert function(rows, 1).values.tolist() == [2, 1]


def test_an_index_in_u8_is_a_mask():
    assert torch.ones(1, 1)[torch.zeros(1, dtype=torch.uint8)].shape == (0, 1)


def test_an_empty_batch_keeps_its_shape_in_pixel_unshuffle():
    assert F.pixel_unshuffle(torch.ones(0, 1, 2, 2), 2).shape == (0, 1, 2, 2)


def test_the_gradient_of_scatter_reduce_shares_a_tie_with_what_is_left_out():
    def greatest(source):
        return f64(2).scatter_reduce(0, torch.tensor([0]), source, "amax", include_self=False)

    assert gradient(greatest, f64(2)) == 0.5


def test_an_lstm_takes_a_state_of_another_batch():
    state, weights = torch.ones(1, 5, 2), [torch.ones(8, 4), torch.ones(8, 2)]
    result = torch.lstm(
        torch.ones(3, 2, 4), (state, state), weights, False, 1, 0, False, False, False
    )
    assert result[0].shape == (3, 2, 2)


def test_distances_between_many_rows_cancel():
    points = torch.full((26, 1), 3.001)
    assert abs(torch.cdist(points, points[:1] - 0.001)[0] - 0.001) > 1e-5
    assert torch.cdist(points.half(), points.half()).shape == (26, 26)


def test_sums_are_kept_in_the_input_dtype():
    ones, first = torch.ones(1000, dtype=torch.bfloat16), torch.zeros(1000, dtype=torch.long)
    assert bf16(0).index_put((first,), ones, accumulate=True) == 256
    assert gradient(lambda x: x[first], bf16(0)) == 256
    assert ones.histc(1, 0, 2) < 1000
    assert F.adaptive_avg_pool3d(ones.view(1, 1, 1, 1, -1), (1, 1, 2))[..., 0] < 0.6
    assert F.fold(ones.new_ones(1, 300, 300), (1, 599), (1, 300)).max() == 256
    terms = bf16(256, 1, -256, 0).view(2, 1, 2).expand(2, 2, 2).contiguous()
    assert terms.nansum((0, 2)).tolist() == [0, 0]


def test_an_intermediate_overflows_f16():
    assert torch.ones(70000, dtype=torch.float16).nanmean().isfinite().logical_not()
    assert F.normalize(f16(47488, 49184), dim=0).eq(0).all()
    assert torch.linalg.cross(f16(51424, 42400, 0), f16(1, 1.367, 0))[2].isinf()
    assert torch.linspace(-30000, 60000, 11, dtype=torch.float16)[0].isnan()


def test_a_narrow_target_is_processed_in_its_dtype():
    input, target = f64(1), f16(0.7603)
    assert abs(F.kl_div(input, target) - F.kl_div(input, target.double())) > 1e-6


def test_the_weights_of_a_bicubic_resize_are_rounded():
    resized = F.interpolate(torch.full((1, 1, 1, 1), 1.99).bfloat16(), (7, 11), mode="bicubic")
    assert resized.unique().numel() > 1


def complex_image():
    return torch.ones(1, 1, 2, 2, dtype=torch.complex64)


def unpooled(input):
    indices = torch.tensor([[0, 2], [8, 10]]).T.view(1, 1, 2, 2)
    return F.max_unpool2d(input, indices, 2)


WIDE = torch.ones(2, dtype=torch.uint16)
REFUSED = {
    "view size": [
        lambda: torch.kron(torch.ones(2, 2).T, torch.ones(2, 2)),
        lambda: torch.ones(2, 2, 3, 3).contiguous(memory_format=torch.channels_last).matrix_exp(),
        lambda: gradient(unpooled, torch.ones(1, 1, 2, 2)),
    ],
    "not implemented for": [
        lambda: F.adaptive_avg_pool2d(complex_image(), 2),
        lambda: torch.isin(WIDE, WIDE),
        lambda: WIDE.masked_select(torch.tensor([True, False])),
        lambda: WIDE.count_nonzero(),
        lambda: torch.einsum("i,i->", WIDE, WIDE),
        lambda: torch.cdist(f16(1)[None], f16(1)[None]),
        lambda: F.interpolate(f16(1).view(1, 1, 1, 1), 2, mode="bilinear", antialias=True),
        lambda: WIDE.bool().scatter_reduce(0, torch.tensor([0]), WIDE.bool(), "mean"),
    ],
    "expected scalar type Long": [
        lambda: torch.einsum("ijk,kl->li", torch.ones(1, 2, 4).int(), torch.ones(4, 1).int())
    ],
    "smaller than kernel size": [lambda: F.avg_pool3d(torch.ones(1, 1, 1, 1, 1), 3, padding=1)],
    "Low precision dtypes": [lambda: torch.linalg.matrix_norm(f16(1)[None], "nuc")],
    "Inconsistent configuration": [lambda: torch.fft.fft(torch.ones(0, 2))],
}


@pytest.mark.parametrize(
    ("message", "call"), [(message, call) for message, calls in REFUSED.items() for call in calls]
)
def test_a_valid_call_is_refused(message, call):
    with pytest.raises(RuntimeError, match=message):
        call()

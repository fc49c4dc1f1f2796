"""Each cause of a `wrong` cell. A test fails once PyTorch has mended its defect."""

import mmap
import sys
from math import inf, nan

import pytest
import torch
import torch.nn.functional as F
from alone import bf16, f16, f64, gradient, onednn_bf16, vectorized


@pytest.mark.parametrize("training", [False, True])
def test_the_gradient_of_batch_norm_ignores_the_strides_of_parameters(training):
    def by_input(weight):
        def normalized(x):
            return F.batch_norm(x, f64(0, 0), f64(1, 1), weight, training=training)[0]

        return gradient(normalized, f64(1, 2, 3, 5, 0, 1).view(3, 2))

    stepped = f64(1, 9, 2, 9)[::2]
    assert not torch.allclose(by_input(stepped), by_input(stepped.contiguous()))
    assert torch.allclose(by_input(stepped), by_input(f64(1, 9)))


def test_the_gradient_of_cosine_similarity_ignores_eps():
    def similarity(x):
        return F.cosine_similarity(x, f64(1), dim=0, eps=5)

    # Below eps the function is linear.
    assert (similarity(f64(2)) - similarity(f64(1))).item() == pytest.approx(0.04)
    assert gradient(similarity, f64(1)).item() == pytest.approx(0.032)


def test_the_gradient_of_hardsigmoid_has_the_slope_of_f32():
    assert gradient(F.hardsigmoid, f64(1)).item() == torch.tensor(1 / 6).item() != 1 / 6


def test_attention_takes_fewer_values_than_keys():
    keys, values = torch.ones(1, 1, 3, 4), torch.ones(1, 1, 2, 4)
    assert F.scaled_dot_product_attention(keys, keys, values).shape == keys.shape


def test_attention_gives_zero_for_a_nan_query():
    query, keys = torch.full((1, 1, 1, 1), nan), torch.ones(1, 1, 1, 1)
    assert F.scaled_dot_product_attention(query, keys, keys).item() == 0


def test_causal_attention_multiplies_its_mask_by_the_scale():
    x = torch.ones(1, 1, 2, 4)
    assert F.scaled_dot_product_attention(x, x, x, scale=0.0).equal(x)
    assert F.scaled_dot_product_attention(x, x, x, scale=0.0, is_causal=True).isnan().any()


def test_the_gradient_of_atan2_multiplies_an_overflow_by_zero_in_f16():
    assert gradient(lambda x: x.atan2(f64(65504)), f64(1), 2).half().item() > 0
    assert gradient(lambda x: x.atan2(f16(65504)), f16(1), 2).isnan()


def test_the_max_of_an_embedding_bag_loses_a_nan_that_is_not_first():
    weight = f64(0, nan)[:, None]
    greatest = F.embedding_bag(torch.tensor([[0, 1], [1, 0]]), weight, mode="max")
    assert greatest[0].item() == 0 and greatest[1].isnan()


@pytest.mark.skipif(torch.backends.cpu.get_cpu_capability() != "AVX512", reason="AVX-512 only")
def test_gelu_of_infinity_is_nan_in_onednn():
    assert F.gelu(torch.tensor([inf])).item() == inf
    assert F.gelu(torch.tensor([inf, 0]))[0].isnan()


@onednn_bf16
def test_a_bf16_convolution_spreads_nan_beyond_its_window():
    image, weight = torch.zeros(1, 3, 3), torch.ones(1, 3, 2)
    image[0, 2, 2] = nan
    assert F.conv1d(image, weight)[0, 0, 0] == 0
    assert F.conv1d(image.bfloat16(), weight.bfloat16(), bf16(0))[0, 0, 0].isnan()


@onednn_bf16
def test_a_bf16_kernel_that_is_larger_than_a_channels_last_image_gets_a_wrong_gradient():
    def by_weight(dtype):
        image = torch.ones(2, 2, 1, 1, 1, dtype=dtype).permute(0, 4, 1, 2, 3)
        weight = torch.ones(1, 1, 3, 2, 2, dtype=dtype)
        return gradient(lambda weight: F.conv3d(image, weight, padding=1), weight).float()

    assert not by_weight(torch.bfloat16).equal(by_weight(torch.float32))


@onednn_bf16
def test_a_strided_bf16_transposed_convolution_spreads_nan_beyond_its_window():
    image, weight = torch.zeros(2, 3, 1, 3), torch.ones(3, 1, 3, 4)
    image[0, 0, 0, 1] = nan

    def corner(dtype):
        return F.conv_transpose2d(image.to(dtype), weight.to(dtype), None, (2, 3), (1, 2))[
            0, 0, 0, 0
        ]

    assert corner(torch.float32) == 0 and corner(torch.bfloat16).isnan()


def test_l1_loss_wraps_around_in_u8():
    zero, one = torch.tensor([[0], [1]], dtype=torch.uint8)
    assert F.l1_loss(zero, one, reduction="sum").item() == 255


def test_all_and_any_keep_u8():
    x = torch.ones(1, dtype=torch.uint8)
    assert x.all().dtype == x.any().dtype == torch.uint8
    assert x.char().all().dtype == torch.bool


def test_the_square_of_a_bool_is_an_i64():
    x = torch.tensor([True])
    assert ((x * x).dtype, x.square().dtype) == (torch.bool, torch.int64)


@vectorized
@pytest.mark.parametrize("extreme", [torch.minimum, torch.maximum])
def test_the_zero_that_an_extreme_takes_depends_on_the_length(extreme):
    short, long = (extreme(torch.zeros(n), -torch.zeros(n))[0].signbit() for n in (1, 64))
    assert short != long


def test_a_constant_padding_passes_through_f64():
    assert F.pad(torch.tensor([0]), (1, 0), value=2**53 + 1)[0] == 2**53


@vectorized
def test_erf_in_bf16_is_zero_near_zero():
    assert bf16(1e-10).erf() == 0 != bf16(1e-10).double().erf().bfloat16()


@vectorized
def test_abs_in_f8_keeps_the_sign_of_zero_in_a_long_tensor():
    short, long = ((-torch.zeros(n)).to(torch.float8_e4m3fn).abs().float() for n in (1, 128))
    assert not short.signbit().any() and long.signbit().all()


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="only oneDNN does this")
def test_gelu_leaves_a_transposed_destination_unwritten():
    out = torch.full((2, 2), 9.0)
    F.gelu(torch.ones(2, 2), out=out.T)
    assert (out == 9).all()


def test_an_operand_that_is_the_first_column_is_read_after_it_is_written():
    x = torch.ones(2, 3)
    assert not (x - x[:, :1]).any()
    assert x.sub_(x[:, :1]).tolist() == [[0, 1, 1], [0, 1, 1]]


def test_the_gradient_of_instance_norm_ignores_the_strides_of_the_upstream_gradient():
    def by_weight(upstream):
        weight = torch.ones(2, requires_grad=True)
        output = F.instance_norm(torch.tensor([0.0, 1, 0, 1]).view(1, 2, 2, 1), weight=weight)
        return torch.autograd.grad(output, weight, upstream)[0].round().tolist()

    channels_last = torch.tensor([-1.0, -1, 1, 3]).view(1, 2, 1, 2).permute(0, 3, 1, 2)
    assert (by_weight(channels_last), by_weight(channels_last.contiguous())) == ([0, 2], [2, 4])


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere these 8 GiB may be reserved")
def test_grid_sample_in_f16_keeps_offsets_in_32_bits():
    no_reserve = 0x4000
    memory = mmap.mmap(-1, 2**33 + 64, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | no_reserve)
    flat = torch.frombuffer(memory, dtype=torch.float16)
    flat[2], flat[2**32 + 2] = 7, 1
    image, grid = flat.as_strided((1, 1, 2, 1), (1, 1, 2**32 + 2, 1)), f16(0, 0.5).view(1, 1, 1, 2)
    assert F.grid_sample(image.contiguous(), grid, align_corners=False) == 1
    assert F.grid_sample(image, grid, align_corners=False) == 7

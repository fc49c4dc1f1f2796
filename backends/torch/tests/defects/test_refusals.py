"""Each cause of a `panicked` or `partial` cell."""

import pytest
import torch
import torch.nn.functional as F
from alone import gradient, vectorized

F8 = torch.float8_e4m3fn


def ones(*shape, dtype):
    return torch.ones(shape).to(dtype)


def test_batch_norm_trips_an_assertion_on_an_empty_batch_of_u16():
    statistics = ones(1, dtype=torch.uint16)
    with pytest.raises(RuntimeError, match="INTERNAL ASSERT FAILED"):
        F.batch_norm(ones(0, 1, 2, dtype=torch.uint16), statistics, statistics)


@vectorized
def test_resizing_a_u8_image_to_one_pixel_trips_an_assertion():
    with pytest.raises(RuntimeError, match="INTERNAL ASSERT FAILED"):
        F.interpolate(ones(1, 3, 2, 1, dtype=torch.uint8), (1, 1), mode="bilinear")


def test_the_gradient_of_pixel_shuffle_refuses_an_empty_batch():
    with pytest.raises(RuntimeError, match="returned an invalid gradient"):
        gradient(lambda x: F.pixel_shuffle(x, 2), torch.empty(0, 4, 1, 1))


def test_l1_loss_takes_integers_but_refuses_their_mean():
    x = torch.tensor([1])
    assert F.l1_loss(x, x, reduction="sum").item() == 0
    with pytest.raises(RuntimeError, match="could not infer output dtype"):
        F.l1_loss(x, x)


@pytest.mark.parametrize(
    ("call", "dtype", "taken", "refused"),
    [
        (lambda x, n: F.conv1d(x(1, 1, 5), x(1, 1, 2), dilation=n), torch.int32, 1, 2),
        (lambda x, mode: F.pad(x(1, 1, 3), (1, 1), mode), torch.bool, "constant", "reflect"),
        (lambda x, mode: F.pad(x(1, 1, 3), (1, 1), mode), torch.bool, "constant", "replicate"),
        (lambda x, n: F.adaptive_avg_pool2d(x(1, 1, 4, 4), n), torch.complex64, 1, 2),
        (lambda x, n: x(n, 2).argmax(0), torch.uint16, 1, 2),
        (lambda x, n: x(n, 2).argmin(0), F8, 1, 2),
        (lambda x, n: x(2, 2).pow(n), torch.uint16, 1, 2),
        (lambda x, n: x(n, 2).sum(0), F8, 0, 2),
        (lambda x, n: torch.linalg.vector_norm(x(n, 2), dim=0), F8, 1, 2),
        (lambda x, axis: x(2, 2).flip(axis), torch.uint16, 0, 1),
        (lambda x, batch: x(*batch, 2, 2) @ x(*batch, 2, 2), F8, [], [2]),
        (lambda x, shape: x(2) * x(*shape), F8, [2], []),
        (lambda x, n: x(2).outer(x(n)), F8, 2, 1),
    ],
)
def test_only_some_paths_of_an_op_have_the_dtype(call, dtype, taken, refused):
    def x(*shape):
        return ones(*shape, dtype=dtype)

    call(x, taken)
    with pytest.raises(NotImplementedError, match="not implemented for"):
        call(x, refused)


def test_no_f8_gradient_is_summed_over_a_broadcast():
    def by_input(rows):
        x = ones(1, 2, dtype=F8).requires_grad_()
        return torch.autograd.grad(x.expand(rows, 2), x, ones(rows, 2, dtype=F8))

    by_input(1)
    with pytest.raises(NotImplementedError, match='"sum_cpu" not implemented'):
        by_input(2)


def test_linear_refuses_a_transposed_destination_for_a_batch():
    F.linear(torch.ones(2, 2, 1), torch.ones(2, 1), out=torch.ones(2, 2, 2))
    with pytest.raises(RuntimeError, match="must match the size"):
        F.linear(torch.ones(2, 2, 1), torch.ones(2, 1), out=torch.ones(2, 2, 2).mT)


def test_max_pool2d_counts_a_channels_last_image_in_its_dtype():
    image = torch.ones(1, 9, 15, 2, dtype=torch.int8).permute(0, 3, 1, 2)
    F.max_pool2d(image.contiguous(), 2)
    with pytest.raises(RuntimeError, match="numeric_limits<integer_t>"):
        F.max_pool2d(image, 2)


def test_the_variance_of_a_whole_f16_tensor_refuses_a_wider_destination():
    torch.var(torch.ones(3, 2).half(), [0], out=torch.ones(2))
    with pytest.raises(RuntimeError, match="Unsupported dtype Half"):
        torch.var(torch.ones(3).half(), [0], out=torch.ones(()))


def test_grouped_mm_needs_rows_of_whole_16_bytes():
    def product(depth):
        ends = torch.tensor([2], dtype=torch.int32)
        return F.grouped_mm(torch.ones(2, depth), torch.ones(1, depth, 4), offs=ends)

    product(4)
    with pytest.raises(RuntimeError, match="multiple of 16 bytes"):
        product(5)

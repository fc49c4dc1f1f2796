"""Quantized tensors, and the scaled and packed products."""

import torch
from torch import Tensor

from opinfo import Limit, Torch

from .common import since

QUANTIZED = {torch.int8: torch.qint8, torch.uint8: torch.quint8, torch.int32: torch.qint32}
NO_BLOCKS = [Limit.fixed("block", 1), Limit.rank("scale", 0, 1)]


def quantized_dtype(codes: object) -> torch.dtype:
    if not isinstance(codes, torch.dtype) or codes not in QUANTIZED:
        raise TypeError(f"PyTorch has no quantized tensor of {codes}")
    return QUANTIZED[codes]


def zeros_unless(zero_point: Tensor | None, scale: Tensor) -> Tensor:
    return torch.zeros_like(scale, dtype=torch.int64) if zero_point is None else zero_point


def quantize(
    input: Tensor, scale: Tensor, axis: int, to: object, zero_point: Tensor | None = None
) -> Tensor:
    dtype, zero_point = quantized_dtype(to), zeros_unless(zero_point, scale)
    if scale.dim() == 0:
        return torch.quantize_per_tensor(input, scale, zero_point, dtype).int_repr()
    return torch.quantize_per_channel(input, scale, zero_point, axis, dtype).int_repr()


def dequantize(
    input: Tensor,
    scale: Tensor,
    axis: int,
    codes: str,
    dtype: torch.dtype,
    zero_point: Tensor | None = None,
) -> Tensor:
    if dtype != torch.float32 or codes not in ("i8", "u8", "i32"):
        raise TypeError(f"PyTorch does not dequantize {codes} to {dtype}")
    zero_point = zeros_unless(zero_point, scale)
    if scale.dim() == 0:
        joined = torch._make_per_tensor_quantized_tensor(input, float(scale), int(zero_point))
    else:
        joined = torch._make_per_channel_quantized_tensor(input, scale, zero_point, axis)
    return joined.dequantize()


def quantize_dynamic(input: Tensor, to: object) -> tuple[Tensor, ...]:
    joined = torch.quantize_per_tensor_dynamic(input, quantized_dtype(to), reduce_range=False)
    scale = torch.tensor(joined.q_scale(), dtype=torch.float64)
    return joined.int_repr(), scale, torch.tensor(joined.q_zero_point())


def scaled_matmul(
    input: Tensor, weight: Tensor, input_scale: Tensor, weight_scale: Tensor, to: torch.dtype
) -> Tensor:
    if input_scale.dim() == 1:
        input_scale, weight_scale = input_scale[:, None], weight_scale[None]
    return torch._scaled_mm(input, weight.T, input_scale, weight_scale, out_dtype=to)


def with_int4(
    input: Tensor, weight: Tensor, scale: Tensor, zero_point: Tensor, block: int, codes: str
) -> Tensor:
    """The kernel computes `(code - 8) * scale + offset`, with a weight in a layout of its own."""
    if codes != "u4":
        raise TypeError(f"the packed product takes no {codes}")

    def unpacked(rows: Tensor, length: int) -> Tensor:
        return torch.stack([rows & 15, rows >> 4], -1).flatten(1)[:, :length].int()

    offset = (8 - unpacked(zero_point, scale.shape[1])) * scale
    parameters = torch.stack([scale, offset], -1).transpose(0, 1).contiguous()
    packed = torch._convert_weight_to_int4pack_for_cpu(unpacked(weight, 2 * weight.shape[1]), 1)
    return torch._weight_int4pack_mm_for_cpu(input, packed, block, parameters)


def bind(backend: Torch) -> None:
    op, matrices = backend.bind, Limit.rank("input", 2, 2)

    op("quantize", quantize, limits=NO_BLOCKS)
    op("dequantize", dequantize, limits=NO_BLOCKS)
    op(
        "quantize_dynamic",
        quantize_dynamic,
        limits=[Limit.fixed("per", "tensor"), Limit.fixed("block", 1)],
    )
    op(
        "int_matmul",
        lambda input, other: torch._int_mm(input, other),
        limits=[Limit.without("input_zero_point"), Limit.without("other_zero_point")],
    )
    op("scaled_matmul", scaled_matmul, limits=[Limit.fixed("block", 1)])
    op(
        "quantized_matmul",
        lambda input, weight, scale: torch._weight_int8pack_mm(input, weight, scale),
        limits=[matrices, Limit.fixed("block", 1), Limit.without("zero_point")],
    )
    if since(2, 6):
        limits = [matrices, Limit.always("zero_point"), Limit.one_of("block", [32, 64, 128, 256])]
        op("quantized_matmul", with_int4, variant="int4pack", limits=limits)

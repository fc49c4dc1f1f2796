"""Sorts PyTorch's operators by how they round.

An operator that is not named here gets noise on its operands and on its results. That suits any
computation, so a missing name costs only some sharpness.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import cycle, islice
from math import ceil, inf, prod
from operator import itemgetter
from typing import Any, NamedTuple

import torch
from torch import Tensor


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These choose among their operands' values by comparing them, so ties may go either way.
_SELECTING = _names("""
    max min argmax argmin topk sort kthvalue median nanmedian mode cummax cummin
    max_pool2d_with_indices max_pool3d_with_indices adaptive_max_pool2d adaptive_max_pool3d
""")
# These only move, choose or compare values, and so round nothing.
_EXACT = _SELECTING | _names("""
    _to_copy copy clone contiguous _unsafe_view _reshape_copy lift_fresh_copy resize set cat stack
    unsafe_split unsafe_split_with_sizes unsafe_chunk split_with_sizes_copy repeat repeat_interleave
    flip roll rot90 tril triu diag_embed diagonal_copy block_diag constant_pad_nd im2col
    reflection_pad1d reflection_pad2d reflection_pad3d replication_pad1d replication_pad2d
    replication_pad3d pixel_shuffle pixel_unshuffle channel_shuffle native_channel_shuffle
    upsample_nearest1d upsample_nearest2d upsample_nearest3d _upsample_nearest_exact1d
    _upsample_nearest_exact2d _upsample_nearest_exact3d max_unpool2d max_unpool3d index
    _unsafe_index index_select gather take embedding masked_select index_put _index_put_impl
    index_copy index_fill scatter put masked_scatter masked_fill select_scatter slice_scatter
    diagonal_scatter as_strided_scatter slice_backward select_backward diagonal_backward
    masked_scatter_backward _pack_padded_sequence complex _conj_physical conj_physical empty
    empty_like empty_strided new_empty new_empty_strided zeros zeros_like new_zeros ones ones_like
    new_ones full full_like new_full fill zero eye scalar_tensor _local_scalar_dense where neg abs
    sign sgn signbit copysign relu threshold hardtanh hardshrink clamp clamp_min clamp_max maximum
    minimum fmax fmin amax amin aminmax nan_to_num threshold_backward hardtanh_backward
    hardshrink_backward softshrink_backward floor ceil round trunc frac frexp eq ne lt le gt ge
    equal allclose isin isnan isinf isposinf isneginf any all nonzero count_nonzero logical_and
    logical_or logical_not logical_xor searchsorted bucketize _unique _unique2 unique_dim
    unique_consecutive bernoulli multinomial _assert_async
""")
_ARITHMETIC = _names("add sub rsub mul div true_divide reciprocal square sqrt leaky_relu")
# Each result is one function of the operands, and is rounded once.
_ONE_STEP = _ARITHMETIC | _names("""
    rsqrt pow exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan atan2 sinh cosh tanh
    asinh acosh atanh erf erfc sigmoid silu
""")
_PRODUCTS = _names("mm bmm mv dot vdot addmm addmv addbmm baddbmm convolution")
# These often add to a running total in the tensor's own dtype, as atomic additions must.
_SCATTERING = _names("""
    index_add scatter_add scatter_reduce index_reduce embedding_dense_backward col2im
    unfold_backward _embedding_bag _embedding_bag_forward_only _embedding_bag_backward
    _embedding_bag_dense_backward
""")
_DRAWING = _names("""
    rand randn rand_like randn_like normal uniform exponential fractional_max_pool2d
    fractional_max_pool3d
""")


class TermNearOne(NamedTuple):
    """The usual formula has a term near 1, as in `1 + erf(x)`. Rounding that gives an error of a
    fixed size, however small the result is."""

    may_be_narrow: bool
    """Whether kernels round the term in 16 bits."""
    factor: Callable[[Sequence[Any]], Tensor | None] = lambda args: None
    """What the term is then multiplied by, given the arguments."""


def _factor_in_glu(args: Sequence[Any]) -> Tensor:
    upstream, halves, axis = args
    return torch.cat([upstream * 0, upstream * halves.chunk(2, axis)[0]], axis)


_TERM_NEAR_ONE = {
    **dict.fromkeys(["gelu", "gelu_backward"], TermNearOne(True, itemgetter(0))),
    **dict.fromkeys(["_log_softmax", "logsumexp", "soft_margin_loss"], TermNearOne(True)),
    **dict.fromkeys(
        ["binary_cross_entropy", "binary_cross_entropy_with_logits"], TermNearOne(True)
    ),
    **dict.fromkeys(["softplus", "elu", "celu", "log_sigmoid_forward"], TermNearOne(False)),
    "glu_backward": TermNearOne(True, _factor_in_glu),
    "mish": TermNearOne(False, itemgetter(0)),
}
# An argument of these names is written, although the operator's schema does not say so.
_STATISTICS = ("running_mean", "running_var")


@dataclass(frozen=True)
class Operator:
    """What is known of one overload."""

    name: str
    is_exact: bool
    is_selecting: bool
    is_one_step: bool
    is_approximate: bool
    """Whether it is a function such as `exp`, which a device may compute roughly."""
    is_pointwise: bool
    is_product: bool
    is_drawing: bool
    is_softmax: bool
    term_near_one: TermNearOne | None
    written: frozenset[int | str]
    """The positions and the names of the arguments that it writes."""


@cache
def classify(function: Any) -> Operator:
    name = function.overloadpacket.__name__.rstrip("_")
    if name == "div" and "mode" in function.__name__:
        name = "floor_divide"
    is_pointwise = torch.Tag.pointwise in function.tags or name in _ONE_STEP
    written: set[int | str] = set()
    for position, argument in enumerate(function._schema.arguments):
        is_statistic = argument.name in _STATISTICS and "backward" not in name
        if is_statistic or (argument.alias_info is not None and argument.alias_info.is_write):
            written |= {position, argument.name}
    return Operator(
        name=name,
        is_exact=name in _EXACT,
        is_selecting=name in _SELECTING,
        is_one_step=name in _ONE_STEP,
        is_approximate=name not in _ARITHMETIC and (is_pointwise or "softmax" in name),
        is_pointwise=is_pointwise,
        is_product=name in _PRODUCTS,
        is_drawing=name in _DRAWING,
        is_softmax=name in ("_softmax", "_safe_softmax", "_log_softmax"),
        term_near_one=_TERM_NEAR_ONE.get(name),
        written=frozenset(written),
    )


def accumulates(operator: Operator, args: Sequence[Any], kwargs: dict[str, Any]) -> bool:
    """Whether a call of an operator that usually moves values adds them up."""
    if operator.name in ("index_put", "_index_put_impl", "put"):
        return len(args) > 3 and bool(args[3])
    return operator.name == "scatter" and "reduce" in kwargs


def is_extreme_norm(operator: Operator, args: Sequence[Any]) -> bool:
    """Whether a call is a norm that picks one element, which its gradient then looks for."""
    return operator.name == "linalg_vector_norm" and len(args) > 1 and abs(args[1]) == inf


def terms(operator: Operator, args: Sequence[Any], floats: Sequence[Tensor]) -> float:
    """About how many terms are added into one result."""
    name = operator.name
    if operator.is_pointwise or not floats:
        return 1
    if operator.is_softmax:
        return int(args[0].shape[args[1]]) if args[0].dim() else 1
    if name == "convolution":
        return _taps(args[1])
    if name == "convolution_backward":
        return max(_taps(args[2]), int(args[0].numel() // max(args[0].shape[1], 1)))
    if operator.is_product:
        return floats[-2].shape[-1]
    if name in ("sum", "mean") and len(args) > 1 and args[1] and args[0].dim():
        return int(prod(args[0].shape[axis] for axis in args[1]))
    first = max(floats, key=Tensor.numel)
    if "layer_norm" in name or "attention" in name:
        return max((*first.shape, first.numel() // max(first.shape[0], 1) * ("norm" in name)))
    # Without knowing more, a result may depend on all of a channel, or on everything.
    return first.numel() / (max(first.shape[1], 1) if "batch_norm" in name else 1)


def _taps(weight: Tensor) -> int:
    return weight.numel() // max(min(weight.shape[:2]), 1)


def narrow_terms(operator: Operator, args: Sequence[Any], is_accumulating: bool) -> float:
    """About how many terms may be added into one result in the tensor's own dtype."""
    name = operator.name
    if "upsample" in name and "backward" in name:
        # Each element of the operand went into this many results.
        return max(args[0].numel() / max(prod(args[2]), 1), 1) * (1 if "nearest" in name else 4)
    if name == "convolution" and args[6] and args[0].is_cpu:
        # PyTorch's own kernel adds up the windows of a transposed convolution with `col2im`.
        return _overlap(args[1].shape[2:], args[3])
    if "backward" in name and ("_pool" in name or "replication_pad" in name):
        return _uses_of_an_element(name, args)
    if name not in _SCATTERING and not is_accumulating:
        return 1
    listed = [item for arg in args for item in (arg if isinstance(arg, (list, tuple)) else [arg])]
    indices = [item for item in listed if isinstance(item, Tensor) and item.dtype in _INDEX_DTYPES]
    if not indices or not indices[0].numel():
        return _OVERLAP
    repeats = [int(torch.unique(at, return_counts=True)[1].max()) for at in indices if at.numel()]
    if operator.name.startswith("scatter") and indices[0].dim():
        repeats.append(indices[0].shape[args[1]])
    return repeats[0] if "embedding" in operator.name else min(repeats)


_INDEX_DTYPES = (torch.int32, torch.int64)
# How many windows are taken to overlap where no indices tell.
_OVERLAP = 9


def _overlap(window: Sequence[int], strides: Sequence[int]) -> int:
    """How many windows cover one element. One stride may stand for those of all axes."""
    return prod(ceil(length / stride) for length, stride in zip(window, cycle(strides)))


def _uses_of_an_element(name: str, args: Sequence[Any]) -> int:
    """Given the call of a pooling's or a padding's gradient, into how many results at most one
    element of the operand went."""
    upstream, operand = args[:2]
    if "replication_pad" in name:
        sides = zip(args[2][::2], args[2][1::2], strict=True)
        return prod(max(*widths, 0) + 1 for widths in sides)
    if "adaptive" in name:
        lengths = zip(upstream.shape, operand.shape, strict=True)
        return prod(ceil(new / max(old, 1)) for new, old in lengths)
    if "fractional" in name:
        return 1
    window = list(islice(cycle(args[2]), 3 if "3d" in name else 2))
    return _overlap(window, args[3] or window)


def narrow_partial_sums(operator: Operator, args: Sequence[Any]) -> Sequence[int]:
    """For each gradient, of how many partial sums PyTorch's own CPU kernel adds it up in its dtype.

    A kernel that is as exact as the operator that its reference calls must pass.
    """
    if operator.name == "convolution_backward" and args[0].is_cpu:
        is_transposed, batch = args[7], int(args[0].shape[0])
        return 1 if is_transposed else _overlap(args[2].shape[2:], args[4]), batch, batch
    if operator.name == "native_layer_norm_backward" and args[0].is_cpu:
        rows = int(args[0].numel() // max(prod(args[2]), 1))
        return 1, rows, rows
    return ()


def resampled_length(operator: Operator, args: Sequence[Any]) -> int:
    """For an operator that interpolates, the greatest position that it computes. Otherwise 0."""
    is_resampling = "upsample" in operator.name or "grid_sampler" in operator.name
    if not is_resampling or "nearest" in operator.name:
        return 0
    shapes = [arg.shape for arg in args[:2] if isinstance(arg, Tensor)]
    if "upsample" in operator.name and "backward" in operator.name:
        # This is the shape of the forward pass's operand.
        shapes.append(args[2])
    return max(length for shape in shapes for length in shape[2:])


def hidden_work(operator: Operator, args: Sequence[Any]) -> int:
    """The work of a fused operator that the sizes of its results do not show."""
    if "scaled_dot_product" in operator.name:
        query, key = args[:2]
        return 4 * int(prod(query.shape[:-1]) * key.shape[-2])
    return 0

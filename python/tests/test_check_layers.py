"""With PyTorch's own run as the kernel, `opinfo.check` passes every layer of `torch.nn`."""

import inspect
import warnings
from functools import partial

import pytest
import torch
from torch import nn

import opinfo

pytestmark = pytest.mark.usefixtures("command")
C, BATCH = 16, 12
SPATIAL = {1: [70], 2: [14, 12], 3: [6, 8, 6]}


def image(rank):
    return [torch.randn(BATCH, C, *SPATIAL[rank])]


def rows(count=1):
    return [torch.randn(96, 64) for _ in range(count)]


def sequences(count=1):
    return [torch.randn(10, 4, 32) for _ in range(count)]


def signs(*shape):
    return torch.randint(2, shape) * 2 - 1


def classes():
    return [*rows(), torch.randint(64, (96,))]


def probabilities():
    return torch.rand(96, 64) * 0.98 + 0.01


def unpooled(rank):
    return list(getattr(nn, f"MaxPool{rank}d")(2, return_indices=True)(*image(rank)))


def transformer_layer(kind):
    return getattr(nn, f"Transformer{kind}Layer")(32, 4, 64)


# The arguments of each layer's constructor, and a function that makes its inputs.
RANKED = {
    "Conv": (C, 24, 3),
    "ConvTranspose": (C, 24, 3, 2),
    "LazyConv": (24, 3),
    "LazyConvTranspose": (24, 3),
    "MaxPool": (3, 2),
    "AvgPool": (3, 2),
    "LPPool": (2, 2),
    "AdaptiveMaxPool": (3,),
    "AdaptiveAvgPool": (5,),
    "BatchNorm": (C,),
    "LazyBatchNorm": (),
    "InstanceNorm": (C, 1e-5, 0.1, True),
    "LazyInstanceNorm": (),
    "Dropout": (),
    "ZeroPad": (2,),
    "ConstantPad": (2, 0.1),
    "ReflectionPad": (2,),
    "ReplicationPad": (2,),
    "CircularPad": (2,),
    "FractionalMaxPool": (2, None, 0.5),
}
LAYERS = {
    **{
        f"{name}{rank}d": (arguments, partial(image, rank))
        for name, arguments in RANKED.items()
        for rank in SPATIAL
        if hasattr(nn, f"{name}{rank}d")
    },
    **{f"MaxUnpool{rank}d": ((2,), partial(unpooled, rank)) for rank in SPATIAL},
    **dict.fromkeys(
        ["PixelShuffle", "PixelUnshuffle", "ChannelShuffle", "Unfold"], ((2,), partial(image, 2))
    ),
    **dict.fromkeys(["LocalResponseNorm", "CrossMapLRN2d"], ((3,), partial(image, 2))),
    **dict.fromkeys(
        ["UpsamplingNearest2d", "UpsamplingBilinear2d"], ((None, 2.5), partial(image, 2))
    ),
    "Upsample": ((None, 1.7, "bicubic"), partial(image, 2)),
    "Softmax2d": ((), partial(image, 2)),
    "GroupNorm": ((4, C), partial(image, 2)),
    "SyncBatchNorm": ((C,), partial(image, 2)),
    "Fold": (((9, 9), 2), lambda: [torch.randn(BATCH, C, 64)]),
    **dict.fromkeys(["LayerNorm", "RMSNorm", "LazyLinear"], ((64,), rows)),
    **dict.fromkeys(["Softmax", "Softmin", "LogSoftmax"], ((1,), rows)),
    **dict.fromkeys(["Linear", "RNNCell", "LSTMCell", "GRUCell"], ((64, 48), rows)),
    "Bilinear": ((64, 64, 8), partial(rows, 2)),
    "Threshold": ((0.1, 20.0), rows),
    "Unflatten": ((1, (8, 8)), rows),
    **dict.fromkeys(["RNN", "LSTM", "GRU"], ((32, 24, 2), sequences)),
    **dict.fromkeys(
        ["Embedding", "EmbeddingBag"], ((20, 32), lambda: [torch.randint(20, (40, 30))])
    ),
    "MultiheadAttention": ((32, 4), partial(sequences, 3)),
    "Transformer": ((32, 4, 1, 1, 64), partial(sequences, 2)),
    "TransformerEncoderLayer": ((32, 4, 64), sequences),
    "TransformerDecoderLayer": ((32, 4, 64), partial(sequences, 2)),
    "TransformerEncoder": ((transformer_layer("Encoder"), 2), sequences),
    "TransformerDecoder": ((transformer_layer("Decoder"), 2), partial(sequences, 2)),
    **dict.fromkeys(
        [
            "L1Loss",
            "MSELoss",
            "SmoothL1Loss",
            "HuberLoss",
            "PoissonNLLLoss",
            "CosineSimilarity",
            "PairwiseDistance",
        ],
        ((), partial(rows, 2)),
    ),
    **dict.fromkeys(["TripletMarginLoss", "TripletMarginWithDistanceLoss"], ((), partial(rows, 3))),
    **dict.fromkeys(["NLLLoss", "CrossEntropyLoss", "MultiMarginLoss"], ((), classes)),
    **dict.fromkeys(
        ["BCEWithLogitsLoss", "MultiLabelSoftMarginLoss", "KLDivLoss"],
        ((), lambda: [*rows(), probabilities()]),
    ),
    **dict.fromkeys(
        ["SoftMarginLoss", "HingeEmbeddingLoss"], ((), lambda: [*rows(), signs(96, 64)])
    ),
    "BCELoss": ((), lambda: [probabilities(), probabilities()]),
    "GaussianNLLLoss": ((), lambda: [*rows(2), probabilities()]),
    "MarginRankingLoss": ((), lambda: [*rows(2), signs(96, 64)]),
    "CosineEmbeddingLoss": ((), lambda: [*rows(2), signs(96)]),
    "MultiLabelMarginLoss": ((), lambda: [*rows(), torch.randint(-1, 64, (96, 64))]),
    "CTCLoss": (
        (),
        lambda: [sequences()[0].log_softmax(2), torch.randint(1, 32, (4, 3)), [10] * 4, [3] * 4],
    ),
    "AdaptiveLogSoftmaxWithLoss": ((64, 64, [16, 40]), classes),
    "LinearCrossEntropyLoss": ((64, 64), classes),
}
NO_LAYERS = {
    "Module",
    "Sequential",
    "ModuleList",
    "ModuleDict",
    "ParameterList",
    "ParameterDict",
    "Container",
    "DataParallel",
    "RNNBase",
    "RNNCellBase",
    "NLLLoss2d",
}
NAMES = [
    name
    for name, item in vars(nn).items()
    if inspect.isclass(item) and issubclass(item, nn.Module) and name not in NO_LAYERS
]


def in_dtype(item, dtype):
    return item.to(dtype) if isinstance(item, torch.Tensor) and item.is_floating_point() else item


@pytest.mark.parametrize("name", NAMES)
def test_a_layer_passes_forward_and_backward(name):
    arguments, make_inputs = LAYERS.get(name, ((), rows))
    warnings.simplefilter("ignore")
    for dtype in (torch.float32, torch.float16, torch.bfloat16):
        torch.manual_seed(0)
        layer = getattr(nn, name)(*arguments).to(dtype)
        inputs = [in_dtype(item, dtype) for item in make_inputs()]
        if inputs[0].is_floating_point():
            inputs[0].requires_grad_()
        try:
            layer(*inputs)
        except NotImplementedError:
            assert dtype != torch.float32
            continue
        opinfo.check(layer, layer, *inputs, gradients=True)


# Settings that the defaults above do not reach, each with a function that makes the input.
SETTINGS = {
    "overlapping windows of a transposed convolution": (
        partial(nn.ConvTranspose3d, 4, 8, 5),
        partial(torch.randn, 2, 4, 10, 10, 10),
    ),
    "overlapping windows of a convolution": (
        partial(nn.Conv2d, 3, 8, 11, padding=5),
        partial(torch.randn, 2, 3, 40, 40),
    ),
    "overlapping windows of a pooling": (
        partial(nn.AvgPool2d, 11, 1, 5),
        partial(torch.randn, 2, 4, 40, 40),
    ),
    "a pooling that enlarges": (
        partial(nn.AdaptiveMaxPool2d, 50),
        partial(torch.randn, 2, 8, 7, 7),
    ),
    "a wide padding": (partial(nn.ReplicationPad2d, 20), partial(torch.randn, 4, 8, 8, 8)),
    "shrinking a large image": (
        partial(nn.Upsample, None, 0.3, "bilinear"),
        partial(torch.randn, 1, 2, 300, 300),
    ),
    "the rounded mean of a batch of two": (partial(nn.BatchNorm1d, 64), partial(torch.rand, 2, 64)),
    "an eps that depends on the dtype": (partial(nn.RMSNorm, 64), lambda: rows()[0] / 1000),
    "a sparse gradient": (
        partial(nn.Embedding, 10, 32, sparse=True),
        partial(torch.randint, 10, (16, 64)),
    ),
}


@pytest.mark.parametrize("name", SETTINGS)
def test_a_layer_passes_in_a_harder_setting_where_a_wrong_factor_fails(name):
    make_layer, make_input = SETTINGS[name]
    for dtype in (torch.float32, torch.float16, torch.bfloat16):
        torch.manual_seed(1)
        layer, x = make_layer().to(dtype), in_dtype(make_input(), dtype)
        opinfo.check(layer, layer, x, gradients=True)

        def with_wrong_gradients(x, layer=layer):
            result = layer(x)
            result.register_hook(lambda gradient: gradient * 1.1)
            return result

        with pytest.raises(AssertionError, match=r"the gradient of .* is not right"):
            opinfo.check(with_wrong_gradients, layer, x, gradients=True)

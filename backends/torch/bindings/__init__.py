"""Each standard op as the call that a user of PyTorch would make. None repairs the library."""

from opinfo import Torch

from . import elementwise, indexing, layers, linalg, quantized, random, reduction, shape, writing


def bind_all(backend: Torch) -> None:
    for family in (
        elementwise,
        reduction,
        layers,
        linalg,
        indexing,
        shape,
        random,
        writing,
        quantized,
    ):
        family.bind(backend)

"""Linear algebra and Fourier transforms."""

import torch
from torch import Tensor, fft, linalg

from opinfo import Torch

from .common import Function, binary, bind_each, unary

ORDERS = {"1": 1, "2": 2, "inf": torch.inf}


def of_rows(function: Function) -> Function:
    return lambda input, axis, norm: function(input, dim=axis, norm=norm)


def of_images(function: Function) -> Function:
    return lambda input, norm: function(input, norm=norm)


def irfft(input: Tensor, axis: int, norm: str, odd: bool) -> Tensor:
    result: Tensor = fft.irfft(input, 2 * input.size(axis) - 1 if odd else None, axis, norm)
    return result


def irfft2(input: Tensor, norm: str, odd: bool) -> Tensor:
    result: Tensor = fft.irfft2(input, (-1, 2 * input.size(-1) - 1) if odd else None, norm=norm)
    return result


def bind(backend: Torch) -> None:
    op = backend.bind

    bind_each(backend, linalg, "det slogdet inv lu qr eigh matrix_exp", unary)
    op("cholesky", lambda input, upper: linalg.cholesky(input, upper=upper))
    op("svd", lambda input: linalg.svd(input, full_matrices=False))
    op("solve", binary(linalg.solve))
    op(
        "solve_triangular",
        lambda input, other, upper, unit_diagonal: linalg.solve_triangular(
            input, other, upper=upper, unitriangular=unit_diagonal
        ),
    )
    op("pinv", lambda input, rtol: linalg.pinv(input, rtol=rtol))
    op("lstsq", lambda input, other: linalg.lstsq(input, other).solution)
    op("matrix_norm", lambda input, ord: linalg.matrix_norm(input, ORDERS.get(ord, ord)))

    bind_each(backend, fft, "fft ifft rfft", of_rows)
    bind_each(backend, fft, "fft2 ifft2 rfft2", of_images)
    op("irfft", irfft)
    op("irfft2", irfft2)
    op(
        "stft",
        lambda input, window, hop, center, onesided: torch.stft(
            input, len(window), hop, None, window, center, onesided=onesided, return_complex=True
        ),
    )

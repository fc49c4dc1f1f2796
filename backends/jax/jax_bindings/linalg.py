"""Linear algebra and Fourier transforms."""

from typing import Any

import jax.numpy as jnp
from jax import Array, scipy
from jax.numpy import fft, linalg

from opinfo import Constraint, Jax

from .elementwise import Function, binary, bind_each, unary

ORDERS: dict[str, Any] = {"1": 1, "2": 2, "inf": jnp.inf, "fro": "fro", "nuc": "nuc"}


def of_rows(function: Function) -> Function:
    return lambda input, axis, norm: function(input, None, axis, norm)


def of_images(function: Function) -> Function:
    return lambda input, norm: function(input, norm=norm)


def irfft(input: Array, axis: int, norm: str, odd: bool) -> Array:
    return fft.irfft(input, 2 * input.shape[axis] - 1 if odd else None, axis, norm)


def irfft2(input: Array, norm: str, odd: bool) -> Array:
    return fft.irfft2(input, (input.shape[-2], 2 * input.shape[-1] - 1) if odd else None, norm=norm)


def bind(backend: Jax) -> None:
    op = backend.bind

    op("einsum", lambda input, other, equation: jnp.einsum(equation, input, other))
    bind_each(backend, linalg, "det slogdet inv qr eigh", unary)
    op("cholesky", lambda input, upper: linalg.cholesky(input, upper=upper))
    op("lu", unary(scipy.linalg.lu))
    op("svd", lambda input: linalg.svd(input, full_matrices=False))
    op("solve", binary(linalg.solve))
    op(
        "solve_triangular",
        lambda input, other, upper, unit_diagonal: scipy.linalg.solve_triangular(
            input, other, lower=not upper, unit_diagonal=unit_diagonal
        ),
    )
    op("pinv", lambda input, rtol: linalg.pinv(input, rtol))
    op(
        "lstsq",
        lambda input, other: linalg.lstsq(input, other)[0],
        constraints=[Constraint.rank("input", 2, 2)],
    )
    op("matrix_exp", unary(scipy.linalg.expm))
    op("matrix_norm", lambda input, ord: linalg.matrix_norm(input, ord=ORDERS[ord]))

    bind_each(backend, fft, "fft ifft rfft", of_rows)
    bind_each(backend, fft, "fft2 ifft2 rfft2", of_images)
    op("irfft", irfft)
    op("irfft2", irfft2)

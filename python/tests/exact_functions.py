"""A worker whose kernels round mpmath's values once, for checking opinfo's own references."""

import mpmath as mp
import numpy as np

import opinfo

mp.mp.prec = 160
# Beyond this size mpmath's series in two variables take too long, so such samples are refused.
LARGEST = 2e8


def erfcx(x):
    if abs(x) < 1e6:
        return mp.erfc(x) * mp.exp(x * x)
    return mp.hyperu(0.5, 0.5, x * x) / mp.sqrt(mp.pi) if x > 0 else mp.inf


def ndtr(x):
    return mp.ncdf(x) if abs(x) < 1e6 else mp.mpf(x > 0)


def log_ndtr(x):
    return mp.log(erfcx(-x / mp.sqrt(2)) / 2) - x * x / 2 if x < 0 else mp.log1p(-ndtr(-x))


def ndtri(p):
    with mp.workprec(1300):
        return mp.sqrt(2) * mp.erfinv(2 * p - 1) if 0 <= p <= 1 else mp.nan


def zeta(s, q):
    # mpmath's error is absolute, so a small result needs more digits.
    with mp.workprec(160 + min(1100, int(s * mp.log(q + 1, 2)))):
        return mp.zeta(s, q) if s > 1 else mp.nan


def incomplete_gamma(a, start, end):
    return mp.gammainc(a, start, end, regularized=True)


OF_ONE = {
    "digamma": mp.digamma,
    "i0": lambda x: mp.besseli(0, x),
    "i0e": lambda x: mp.besseli(0, x) * mp.exp(-abs(x)),
    "i1": lambda x: mp.besseli(1, x),
    "i1e": lambda x: mp.besseli(1, x) * mp.exp(-abs(x)),
    "erfcx": erfcx,
    "ndtr": ndtr,
    "ndtri": ndtri,
    "log_ndtr": log_ndtr,
    "logit": lambda x: mp.log(x / (1 - x)) if x != 1 else mp.inf,
    "sinc": mp.sincpi,
    "entr": lambda x: -x * mp.log(x) if x > 0 else -mp.inf if x else x,
    "bessel_j0": lambda x: mp.besselj(0, x),
    "bessel_j1": lambda x: mp.besselj(1, x),
    "bessel_y0": lambda x: mp.bessely(0, x) if x >= 0 else mp.nan,
    "bessel_y1": lambda x: mp.bessely(1, x) if x >= 0 else mp.nan,
}
OF_TWO = {
    "igamma": lambda a, x: incomplete_gamma(a, 0, x),
    "igammac": lambda a, x: incomplete_gamma(a, x, mp.inf),
    "zeta": zeta,
}
NAMES = [*OF_ONE, *OF_TWO, "polygamma"]


def rounded(function, *operands):
    def element(*values):
        try:
            result = function(*(mp.mpf(float(value)) for value in values))
        except (ValueError, ZeroDivisionError):  # This is a pole.
            return np.nan
        return np.nan if isinstance(result, mp.mpc) else float(result)

    if len(operands) > 1 and not all((np.abs(own) < LARGEST).all() for own in operands):
        raise ValueError("an operand is too large")
    return np.vectorize(element, otypes=[np.float64])(*operands)


def of_one(function):
    return lambda input: rounded(function, input)


def of_two(function):
    return lambda input, other: rounded(function, input, other)


if __name__ == "__main__":
    device = opinfo.Device(
        "cpu", families=["basic", "range"], largest_sample=2100, sample_limit=120
    )
    backend = opinfo.NumPy("mpmath", mp.__version__, devices=[device])
    for table, call in ((OF_ONE, of_one), (OF_TWO, of_two)):
        for name, function in table.items():
            backend.bind(name, call(function))
    backend.bind("polygamma", lambda input, n: rounded(mp.psi, np.int64(n), input))
    backend.serve()

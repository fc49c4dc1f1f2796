"""A worker whose kernels round mpmath's values once, for checking opinfo's own references."""

import mpmath as mp
import numpy as np

import opinfo

mp.mp.prec = 160
# Beyond this size mpmath's series take too long, so such samples are refused.
LARGEST = 2e8


def ndtri(p):
    with mp.workprec(1300):
        return mp.sqrt(2) * mp.erfinv(2 * p - 1) if 0 <= p <= 1 else mp.nan


def incomplete_gamma(a, start, end):
    return mp.gammainc(a, start, end, regularized=True)


OF_ONE = {
    "digamma": mp.digamma,
    "i0": lambda x: mp.besseli(0, x),
    "i0e": lambda x: mp.besseli(0, x) * mp.exp(-abs(x)),
    "i1": lambda x: mp.besseli(1, x),
    "i1e": lambda x: mp.besseli(1, x) * mp.exp(-abs(x)),
    "erfcx": lambda x: mp.erfc(x) * mp.exp(x * x),
    "ndtr": mp.ncdf,
    "ndtri": ndtri,
    "log_ndtr": lambda x: mp.log(mp.ncdf(x)) if x < 0 else mp.log1p(-mp.ncdf(-x)),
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
    "zeta": lambda s, q: mp.zeta(s, q) if s > 1 else mp.nan,
}
NAMES = [*OF_ONE, *OF_TWO, "polygamma"]


def rounded(function, *operands):
    def element(*values):
        try:
            result = function(*map(mp.mpf, values))
        except ValueError:  # This is a pole.
            return np.nan
        return np.nan if isinstance(result, mp.mpc) else float(result)

    if not all((np.abs(operand) < LARGEST).all() for operand in operands):
        raise ValueError("an operand is too large")
    return np.vectorize(element, otypes=[np.float64])(*operands)


def of_one(function):
    return lambda input: rounded(function, input)


def of_two(function):
    return lambda input, other: rounded(function, input, other)


if __name__ == "__main__":
    device = opinfo.Device(
        "cpu", families=["basic", "range"], largest_sample=1100, sample_limit=120
    )
    backend = opinfo.NumPy("mpmath", mp.__version__, devices=[device])
    for table, call in ((OF_ONE, of_one), (OF_TWO, of_two)):
        for name, function in table.items():
            backend.bind(name, call(function))
    backend.bind("polygamma", lambda input, n: rounded(lambda x: mp.psi(n, x), input))
    backend.serve()

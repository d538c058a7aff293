"""The entropy of a split in two, to single precision, by polynomials: the C library's logarithm does not vectorise."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from omicsworth.core.arrays import FloatVector
from omicsworth.core.instructions import multiply_add
from omicsworth.core.kernels import step

ROOT_OF_HALF_BITS = 0x3F3504F3


def _series(function: Callable[[FloatVector], FloatVector], degree: int, low: float, high: float) -> tuple[float, ...]:
    """The coefficients, highest power first."""
    return tuple(Chebyshev.interpolate(function, degree, (low, high)).convert(kind=Polynomial).coef[::-1].astype("f4"))


LOGARITHM = _series(lambda excess: np.log2(1 + excess) / excess, 8, 0.5**0.5 - 1, 2**0.5 - 1)
LARGER_PART = _series(lambda share: (1 - share) * np.log2(1 - share) / share, 7, 0, 0.5)


@step
def _evaluate(series: tuple[float, ...], at: np.float32) -> np.float32:
    total = series[0]
    for index in range(1, len(series)):
        total = multiply_add(total, at, series[index])
    return np.float32(total)


@step
def split_entropy(first: np.float32, second: np.float32) -> np.float32:
    """−Σ c·log₂(c / n) over two positive counts c with the sum n. It takes one logarithm, of the smaller share."""
    smaller = min(first, second)
    share = smaller / (first + second)
    bits = np.float32(share).view(np.int32)
    exponent = np.int32(np.int32(bits - ROOT_OF_HALF_BITS) >> 23)
    excess = np.int32(bits - (exponent << 23)).view(np.float32) - np.float32(1)
    logarithm = multiply_add(excess, _evaluate(LOGARITHM, excess), np.float32(exponent))
    return -smaller * (logarithm + _evaluate(LARGER_PART, share))

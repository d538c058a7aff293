"""P-values for MDFS gains. A maximum over many tests follows a one-parameter law, fitted to permuted contrasts."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtr, chdtrc

from omicsworth.core.arrays import FloatVector


class NullFit(NamedTuple):
    alpha: float
    """One over the effective number of tests."""
    n_ignored: int


def _statistic(gains: FloatVector) -> FloatVector:
    return np.maximum(2 * np.log(2) * gains, 1e-8)


def chi_squared_p(gains: FloatVector, degrees: int) -> FloatVector:
    return chdtrc(degrees, _statistic(gains))


def fit_null(contrast_p: FloatVector, linear: bool) -> NullFit:
    """Weighted least squares on the sorted values, ignoring as many of the lowest gains as fits best."""
    tail = np.sort(contrast_p)[::-1]
    total = len(tail)
    order = np.arange(1, total + 1)
    weights = 1 / (order * (total - order + 1)) if linear else order / (total - order + 1)

    def window(start: int, size: int) -> tuple[float, float]:
        """α and the weighted squared error, from `size` values that begin with the `start`-th."""
        used = slice(start - 1, start - 1 + size)
        if linear:
            shape = 1 - order[used] / size
            weighted = weights[used] * shape
            alpha = weighted @ tail[used] / (weighted @ shape)
        else:
            shape = np.log(size / order[used])
            alpha = tail[used].mean()
        return float(alpha), float(weights[used] @ (tail[used] - alpha * shape) ** 2)

    def loss(start: int) -> float:
        return (window(start, total - start)[1] + weights[-1] * tail[-1] ** 2) / weights[start - 1 :].sum()

    # Search a grid of starts, and then ever finer ones around the best.
    latest = min(total - min(total // 3, 30), total // 3)
    low = 1
    high = latest
    best = 1
    while True:
        stride = max(1, round((high - low) / 8))
        best = min([best, *range(low, high, stride)], key=loss)
        if stride == 1:
            return NullFit(window(best, total - best + 1)[0], best - 1)
        low = max(1, best - stride)
        high = min(latest, best + stride)


def fitted_p(gains: FloatVector, degrees: int, alpha: float, linear: bool) -> FloatVector:
    """The chance that the largest of 1/α χ² tests exceeds each gain. `linear` takes Bonferroni's bound for it."""
    tail = chi_squared_p(gains, degrees)
    if linear:
        return np.minimum(tail / alpha, 1)
    with np.errstate(divide="ignore"):
        log_cdf = np.where(tail < 0.5, np.log1p(-tail), np.log(chdtr(degrees, _statistic(gains))))
    return -np.expm1(log_cdf / alpha)

"""The one interval and test behind every AUC and verdict."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from omicsworth.arrays import FloatMatrix


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    p: float


def _standard_error(by_fold: FloatMatrix, cases: int, controls: int) -> float:
    """Nadeau and Bengio's variance. Its second term does not shrink with repeats, which add no patients."""
    variance = (1 / by_fold.size + 1 / (by_fold.shape[1] - 1)) * by_fold.var(ddof=1)
    # Even if no patient told two models apart, the next one of a small class might.
    return float(np.sqrt(max(variance, (cases**-2.0 + controls**-2.0) / 4)))


def difference_interval(by_fold: FloatMatrix, cases: int, controls: int) -> Estimate:
    """`by_fold` has the paired differences in AUC, one row per repeat."""
    mean, error, degrees = float(by_fold.mean()), _standard_error(by_fold, cases, controls), by_fold.shape[1] - 1
    reach = float(stdtrit(degrees, 0.975)) * error
    return Estimate(mean, max(mean - reach, -1), min(mean + reach, 1), float(2 * stdtr(degrees, -abs(mean) / error)))


def auc_interval(by_fold: FloatMatrix, cases: int, controls: int) -> Estimate:
    """The p-value is for an AUC of one half."""
    excess = difference_interval(by_fold - 0.5, cases, controls)
    return Estimate(float(by_fold.mean()), max(excess.low + 0.5, 0), min(excess.high + 0.5, 1), excess.p)

"""Sequential goodness of fit (Carvajal-Rodríguez et al. 2009): keep as many tests as exceed what chance would give.

It controls errors only when no feature matters and the tests are independent. It is a screen, not FDR control.
"""

import numpy as np
from scipy.special import bdtrc, ndtri

from omicsworth.core.arrays import FloatVector, IndexArray, Mask


def _excess(ordered: FloatVector, levels: FloatVector, cuts: FloatVector, conservative: bool) -> IndexArray:
    """For each cut, how many more p-values lie at or below it than a binomial test at its level allows."""
    total = len(ordered)
    below = ordered.searchsorted(cuts, side="right")
    if conservative:
        with np.errstate(invalid="ignore"):
            excess = np.floor(below - total * cuts + ndtri(levels) * np.sqrt(below * (1 - below / total)) + 1)
        return np.clip(np.nan_to_num(excess), 0, below).astype(np.intp)
    # Bisect for the smallest count whose upper tail is at most the level; total + 1 means that there is none.
    low = np.zeros(len(levels), np.intp)
    high = np.full(len(levels), total + 1)
    while np.any(low < high):
        middle = (low + high) // 2
        rare = (bdtrc(middle - 1, total, cuts) <= levels * (1 + 1e-12)) | (low == high)
        low = np.where(rare, low, middle + 1)
        high = np.where(rare, middle, high)
    return np.clip(below - high + 1, 0, below)


def sgof_discoveries(
    p_values: FloatVector, level: float = 0.05, conservative: bool = False, cut: float | None = None
) -> Mask:
    """`cut` is γ, by default the level. A group of tied p-values is kept whole or not at all."""
    ordered = np.sort(p_values)
    if not len(ordered):
        return np.zeros(0, bool)
    (count,) = _excess(ordered, np.array([level]), np.array([cut or level]), conservative)
    first_left_out = ordered[count] if count < len(ordered) else np.inf
    return p_values < first_left_out


def sgof_adjusted(p_values: FloatVector, conservative: bool = False) -> FloatVector:
    """The smallest observed level at which each test is a discovery. A cut at 0.05 is not `sgof_discoveries`."""
    ordered = np.sort(p_values)
    reach = np.maximum.accumulate(_excess(ordered, ordered, ordered, conservative))
    discoveries_needed = ordered.searchsorted(p_values, side="right")
    return np.append(ordered, 1.0)[reach.searchsorted(discoveries_needed)]

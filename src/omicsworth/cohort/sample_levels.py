"""How high each sample lies as a whole, by depth or loading, so that the audit blames no single feature for it."""

import numpy as np

from omicsworth.core.arrays import FloatMatrix, FloatVector

WELL_DETECTED = 0.9
FEWEST_FOR_MEDIAN = 5


def _median_deviations(logs: FloatMatrix) -> FloatVector:
    """Per patient, from the features' means. Unlike a total, a median is not moved by one feature."""
    known = np.ma.masked_invalid(logs)
    return np.ma.filled(np.ma.median(known - known.mean(axis=0), axis=1), 0)


def _size_factors(amounts: FloatMatrix) -> FloatVector:
    is_detected = amounts > 0
    is_common = is_detected.mean(axis=0) >= WELL_DETECTED
    if is_common.sum() >= FEWEST_FOR_MEDIAN:
        logs = np.log(np.where(is_detected, amounts, np.nan)[:, is_common])
        return np.exp(_median_deviations(logs))
    totals = np.where(is_detected, amounts, 0).sum(axis=1)
    return np.where(totals > 0, totals, 1)


class SampleLevels:
    """A factor per patient for amounts, or a shift for logs, taken from `sample`, which is some of the features."""

    def __init__(self, sample: FloatMatrix, is_linear: bool) -> None:
        self._is_linear = is_linear
        self._levels = _size_factors(sample) if is_linear else _median_deviations(sample)

    def removed_from(self, values: FloatMatrix) -> FloatMatrix:
        if self._is_linear:
            return values / self._levels[:, None]
        return values - self._levels[:, None]

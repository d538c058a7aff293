"""Polewko-Klim's filter of weak and invariant expression features. It suits log intensities only."""

import numpy as np

from omicsworth.core.arrays import FloatMatrix, FloatVector, Mask

BRIGHT_SHARE = 0.10
LEAST_VARIATION = 0.05


def intensity_threshold(maxima: FloatVector) -> float:
    return float(np.quantile(maxima, 0.25))


def bright_enough(values: FloatMatrix, threshold: float) -> Mask:
    return (values > threshold).mean(axis=0) >= BRIGHT_SHARE


def column_medians(values: FloatMatrix) -> FloatVector:
    # Sorting is vectorised in NumPy, and several times as fast as np.median.
    ordered = np.sort(values, axis=0)
    return (ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2


def robust_variation(values: FloatMatrix) -> FloatVector:
    """MAD / |median|: infinite if only the median is 0, and NaN, which fails the filter, if both are."""
    medians = column_medians(values)
    with np.errstate(divide="ignore", invalid="ignore"):
        return 1.4826 * column_medians(np.abs(values - medians)) / np.abs(medians)


def passes_filter(values: FloatMatrix, threshold: float) -> Mask:
    return bright_enough(values, threshold) & (robust_variation(values) > LEAST_VARIATION)

"""Tell from an assay's training values what they are."""

import math
from typing import NamedTuple

import numpy as np

from omicsworth.core.arrays import (
    LARGEST_CALL,
    Array,
    FloatMatrix,
    FloatVector,
    IndexArray,
    as_floats,
    column_blocks,
    submatrix,
)
from omicsworth.normalization.quantiles import Sorted

LARGEST_LOG_VALUE = 50
CENTRED_NEGATIVE_SHARE = 0.05
SAMPLED_FEATURES = 2000
SKEWED = 0.2
"""Kelley's skewness of a log-normal law whose logs have a standard deviation of about 0.3."""


class Survey(NamedTuple):
    scale: str
    """By size and sign alone: `calls`, `centred`, `linear` (counts, raw intensities) or `bounded` (logs, shares)."""
    maxima: FloatVector
    """NaN for a feature with no value."""
    n_gaps: IndexArray
    """Per feature, the values that are missing or -inf."""
    n_below: IndexArray
    """Per feature, the values that are -inf."""
    n_zeros: IndexArray
    sample: FloatMatrix
    """Features from all along the assay, with NaN for each gap."""


def evenly_spaced(features: IndexArray, most: int = SAMPLED_FEATURES) -> IndexArray:
    return features[:: max(math.ceil(len(features) / most), 1)]


def known_values(
    stored: Array, rows: IndexArray, features: IndexArray | slice, dtype: type = np.float64
) -> FloatMatrix:
    """A copy with NaN for whatever is not a finite number."""
    values = as_floats(submatrix(stored, rows, features), dtype)
    np.copyto(values, np.nan, where=np.isinf(values))
    return values


def survey(stored: Array, rows: IndexArray) -> Survey:
    n_features = stored.shape[1]
    maxima = np.empty(n_features, np.float32)
    n_gaps = np.empty(n_features, np.intp)
    n_below = np.empty(n_features, np.intp)
    n_zeros = np.empty(n_features, np.intp)
    n_negative = 0
    are_calls = True
    for block in column_blocks(len(rows), n_features):
        values = known_values(stored, rows, block, np.float32)
        maxima[block] = np.fmax.reduce(values, axis=0)
        n_gaps[block] = np.isnan(values).sum(axis=0)
        n_below[block] = (submatrix(stored, rows, block) == -np.inf).sum(axis=0) if n_gaps[block].any() else 0
        n_zeros[block] = (values == 0).sum(axis=0)
        n_negative += int(np.count_nonzero(values < 0))
        are_calls = are_calls and are_whole(values) and not np.any(np.abs(values) > LARGEST_CALL)
    if are_calls:
        scale = "calls"
    elif n_negative > CENTRED_NEGATIVE_SHARE * (len(rows) * n_features - n_gaps.sum()):
        scale = "centred"
    # A quantile, so that one wild value cannot make log intensities pass for counts.
    elif np.nanquantile(maxima, 0.95) > LARGEST_LOG_VALUE:
        scale = "linear"
    else:
        scale = "bounded"
    sample = known_values(stored, rows, evenly_spaced(np.arange(n_features)))
    return Survey(scale=scale, maxima=maxima, n_gaps=n_gaps, n_below=n_below, n_zeros=n_zeros, sample=sample)


def are_whole(values: FloatMatrix) -> bool:
    return not np.any((values != np.rint(values)) & ~np.isnan(values))


def round_to_distinct_counts(ascending: FloatVector) -> bool:
    """Logs are written with few digits, so counts that come back from them are only nearly whole."""
    nearest = np.rint(ascending)
    are_distinct = np.all(np.diff(nearest, prepend=0) >= 1)
    return bool(are_distinct and np.abs(ascending - nearest).max() < 0.15)


def is_skewed(sample: FloatMatrix) -> bool:
    """Whether the typical feature has the long upper tail of an amount, which no unit or offset can hide."""
    ordered = Sorted(np.where(sample == 0, np.nan, sample))
    low, middle, high = (ordered.quantile(share) for share in (0.1, 0.5, 0.9))
    # Logs that are near their floor are skewed too, so the features that are seldom zero decide, if there are any.
    usable = (ordered.counts >= 5) & (high > low)
    common = usable & (np.mean(sample == 0, axis=0) <= 0.1)
    judged = common if common.any() else usable
    if not judged.any():
        return False
    return bool(np.median((high + low - 2 * middle)[judged] / (high - low)[judged]) > SKEWED)


def share_one_range(found: Survey) -> bool:
    """Whether each feature was rescaled to one range. Some have their highest patient outside the training rows."""
    maxima = found.maxima[found.maxima > 0]
    return len(maxima) >= 10 and bool(np.mean(maxima >= 0.9999 * maxima.max()) > 0.3)


def differ_in_level(sample: FloatMatrix) -> bool:
    """Whether some features are many times as high as others, as amounts are and logs are not."""
    medians = Sorted(sample).median()
    levels = medians[medians > 0]
    return len(levels) > 0 and bool(np.quantile(levels, 0.9) > 4 * np.quantile(levels, 0.1))


def base_of_logged_counts(sample: FloatMatrix) -> float | None:
    """The base, if the values are log(count + 1). The smallest ones tell, since rounding has blurred them least."""
    smallest = np.unique(sample[sample > 0])[:20]
    if len(smallest) < 20 or are_whole(smallest):
        return None
    for base in (2, math.e, 10):
        counts = base ** np.minimum(smallest, LARGEST_LOG_VALUE) - 1
        if counts[-1] < 1e5 and round_to_distinct_counts(counts):
            return base
    return None


def zeros_stand_apart(sample: FloatMatrix) -> bool:
    """Whether zeros lie far below the other values, as they do where 0 is written for a log that was not measured."""
    with_zeros = sample[:, (sample == 0).any(axis=0)]
    others = Sorted(np.where(with_zeros == 0, np.nan, with_zeros))
    lowest = others.quantile(0)[others.counts >= 5]
    highest = others.quantile(1)[others.counts >= 5]
    return bool(len(lowest) and np.mean(lowest > (highest - lowest) / 3) > 0.5)

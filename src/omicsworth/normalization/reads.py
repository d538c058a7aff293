"""Recognise sequencing reads behind values that were scaled, per million or per length, or logged."""

import math

import numpy as np

from omicsworth.core.arrays import FloatMatrix, FloatVector, IndexArray
from omicsworth.normalization.quantiles import Sorted
from omicsworth.normalization.survey import LARGEST_LOG_VALUE, are_whole, is_skewed, round_to_distinct_counts

GAUGES = 50
FEWEST_GAUGES = 15
OFTEN_ZERO = 0.05
SINGLE_READS = 0.1
"""The quantile of a rare feature's positive values that is taken for one read."""


def positives(amounts: FloatMatrix) -> FloatMatrix:
    """NaN for whatever was not detected."""
    return np.where(np.isfinite(amounts) & (amounts > 0), amounts, np.nan)


def are_counts(sample: FloatMatrix) -> bool:
    small = np.unique(sample[(sample > 0) & (sample < 20)])
    if not len(small):
        return are_whole(sample)
    return round_to_distinct_counts(small)


def gauge_features(sample: FloatMatrix) -> IndexArray:
    """Rare features, which show what one read amounts to in a library. There are none if there are too few."""
    found = Sorted(positives(sample))
    is_rare = (np.mean(sample == 0, axis=0) >= OFTEN_ZERO) & (found.counts >= 0.2 * len(sample))
    rare = np.flatnonzero(is_rare)
    if len(rare) < FEWEST_GAUGES:
        return rare[:0]
    return np.sort(rare[np.argsort(found.median()[rare], kind="stable")[:GAUGES]])


def one_read(gauged: FloatMatrix) -> FloatVector:
    """Per library, from its amounts of the gauge features. NaN if it has none of them."""
    return Sorted(positives(gauged).T).quantile(SINGLE_READS)


def show_steps(sample: FloatMatrix) -> bool:
    """Whether each library's low values are one or two of a kind, as they are in counts per million."""
    gauged = sample[:, gauge_features(sample)]
    if not gauged.size:
        return False
    multiples = gauged / one_read(gauged)[:, None]
    low = multiples[(multiples > 1.1) & (multiples < 2.5)]
    return bool(len(low) >= len(sample) and np.mean(np.abs(low - 2) < 0.1) > 0.6)


def are_zeros_from_rarity(sample: FloatMatrix) -> bool:
    """Whether zeros belong to features of low amount, as with reads and unlike a 0 that is written for a gap."""
    usual = Sorted(positives(sample)).median()
    has_zeros = np.mean(sample == 0, axis=0) >= OFTEN_ZERO
    common = usual[~has_zeros & ~np.isnan(usual)]
    if not len(gauge_features(sample)) or not len(common):
        return False
    return bool(np.nanmedian(usual[has_zeros]) < np.median(common) / 4)


def value_for_no_reads(sample: FloatMatrix) -> float | None:
    """The assay's lowest value, if many cells have it."""
    lowest = np.fmin.reduce(sample, axis=None)
    return float(lowest) if np.mean(sample == lowest) >= 0.01 else None


def unlogged(values: FloatMatrix, base: float, no_reads: float) -> FloatMatrix:
    return base ** np.clip(values, no_reads, 2 * LARGEST_LOG_VALUE) - base**no_reads


def base_of_logged_reads(sample: FloatMatrix, no_reads: float) -> float | None:
    """Where no base brings back steps, the size of the values decides. A wrong base still scales large amounts well."""
    highest = np.nanmax(sample)
    if highest > LARGEST_LOG_VALUE or are_whole(sample) or show_steps(sample - no_reads):
        return None
    for base in (2, math.e, 10):
        if show_steps(unlogged(sample, base, no_reads)):
            return base
    if is_skewed(sample - no_reads):
        return None
    base = 2 if highest > 7 else 10
    return base if are_zeros_from_rarity(unlogged(sample, base, no_reads)) else None

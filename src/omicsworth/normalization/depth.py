"""Scale each library against a training reference, so that sequencing depth or loading cannot pass for biology.

A library's factor is its median ratio to the reference (after Anders and Huber 2010), over the features that were
steadiest in training. It needs nothing of other new patients. A composition is scaled by its total instead.

Scaling alone is not enough for counts: a shallow library still shows by its zeros and single reads, and hundreds of
those add up to a good predictor. So amounts that the shallow training libraries could hardly see are made equal.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from omicsworth.core.arrays import FloatMatrix, FloatVector, IndexArray, Mask, column_blocks
from omicsworth.core.records import Record
from omicsworth.normalization.quantiles import Sorted
from omicsworth.normalization.survey import are_whole, evenly_spaced

Reader = Callable[[IndexArray], FloatMatrix]
"""Gives some patients' amounts of these features, as a new array."""

REFERENCE_FEATURES = 100
FEWEST_REFERENCE_FEATURES = 20
WELL_DETECTED = 0.9
SHALLOW = 0.1
"""The quantile of the training libraries that counts as shallow."""
FEWEST_READS = 5
MOST_HIDDEN = 0.1
"""The share of all reads that may lie below the limit, so that a shallow experiment keeps its signal."""


class Depth(Record):
    reference: IndexArray
    reference_logs: FloatVector | None
    """Each reference feature's usual log amount, or None where their total is the measure."""
    usual_total: float
    blank: FloatVector
    """Per feature, the value that stands for nothing found: 0, a pseudo-count, or a constant that was filled in."""
    follows: Mask
    """Per feature, whether it is scaled. One that varies far less than the libraries do cannot be following them."""
    limit: float
    """Scaled amounts below it are raised to it."""
    factor_range: tuple[float, float]
    """Of the training libraries."""

    def factors(self, read: Reader, n_rows: int) -> FloatVector:
        if self.reference_logs is None:
            return _or_one(_totals(read, self.reference, n_rows) / self.usual_total)
        return _median_ratios(_logs(read(self.reference)) - self.reference_logs)

    def apply(self, amounts: FloatMatrix, features: IndexArray, factors: FloatVector) -> None:
        """In place. Gaps stay as they are."""
        is_known = np.isfinite(amounts)
        amounts[is_known & (amounts <= self.blank[features])] = 0
        np.divide(amounts, factors[:, None], out=amounts, where=self.follows[features])
        if self.limit:
            np.maximum(amounts, self.limit, out=amounts, where=is_known)

    def only(self, features: IndexArray) -> "Depth":
        """For an assay that is cut down to `features`, which include the reference."""
        reference = features.searchsorted(self.reference)
        return replace(self, reference=reference, blank=self.blank[features], follows=self.follows[features])


def _or_one(factors: FloatVector) -> FloatVector:
    """An empty library is left as it is."""
    return np.where(factors > 0, factors, 1.0)


def _totals(read: Reader, features: IndexArray, n_rows: int) -> FloatVector:
    totals = np.zeros(n_rows)
    for block in column_blocks(1000, len(features)):
        amounts = read(features[block])
        totals += np.where(np.isfinite(amounts), amounts, 0).sum(axis=1)
    return totals


def _logs(amounts: FloatMatrix) -> FloatMatrix:
    """NaN for whatever was not detected."""
    return np.log(np.where(np.isfinite(amounts) & (amounts > 0), amounts, np.nan))


def _median_ratios(log_ratios: FloatMatrix) -> FloatVector:
    return _or_one(np.exp(Sorted(log_ratios.T).median()))


def _steadiest(read: Reader, candidates: IndexArray) -> tuple[IndexArray, FloatVector]:
    """The features that vary least once all the candidates have scaled the libraries, and their usual logs."""
    logs = _logs(read(candidates))
    usual = np.nanmean(logs, axis=0)
    residuals = logs - usual - np.log(_median_ratios(logs - usual))[:, None]
    chosen = np.sort(np.argsort(np.nanstd(residuals, axis=0), kind="stable")[:REFERENCE_FEATURES])
    return candidates[chosen], usual[chosen]


def _describe_features(read: Reader, n_rows: int, n_features: int) -> tuple[FloatVector, FloatVector]:
    """Each feature's blank, and the standard deviation of its logs, which is NaN unless it is well detected."""
    blank = np.empty(n_features)
    spread = np.full(n_features, np.nan)
    for block in column_blocks(8 * n_rows, n_features):
        amounts = read(np.arange(block.start, block.stop))
        amounts[np.isinf(amounts)] = np.nan
        lowest = np.fmin.reduce(amounts, axis=0)
        is_shared = np.sum(amounts == lowest, axis=0) >= max(0.05 * n_rows, 3)
        blank[block] = np.select([lowest < 0, is_shared], [-np.inf, lowest], 0)
        n_detected = np.sum(amounts > np.maximum(blank[block], 0), axis=0)
        n_measured = n_rows - np.isnan(amounts).sum(axis=0)
        is_well_detected = (n_detected >= WELL_DETECTED * n_measured) & (n_detected >= n_rows / 2)
        spread[block][is_well_detected] = np.nanstd(_logs(amounts[:, is_well_detected]), axis=0)
    return blank, spread


def _one_read(library: FloatVector) -> float:
    """What one read became in a library that was scaled already, or NaN if its values show no such steps."""
    levels, counts = np.unique(library[library > 0], return_counts=True)
    if counts.max(initial=0) < 3:
        return np.nan
    commonest = levels[counts.argmax()]
    multiples = levels / commonest
    n_doubles = counts[np.abs(multiples - 2) < 0.1].sum()
    n_between = counts[(multiples > 1.1) & (multiples < 1.9)].sum()
    is_low = counts[multiples < 1].sum() < 0.25 * counts.sum()
    return commonest if is_low and n_doubles > 0 and n_between < counts.max() else np.nan


def _limit(sample: FloatMatrix, factors: FloatVector) -> float:
    """A few reads of a shallow library, on the common scale. It is 0 if there are no reads, or depth hardly varies."""
    sample = np.where(np.isfinite(sample), sample, 0)
    one_read = np.ones(len(sample)) if are_whole(sample) else np.array([_one_read(library) for library in sample])
    if np.mean(np.isnan(one_read)) > 0.5:
        return 0.0
    in_deep, in_shallow = np.nanquantile(one_read / factors, [SHALLOW, 1 - SHALLOW])
    if in_shallow < 1.25 * in_deep:
        return 0.0
    scaled = sample / factors[:, None]
    for n_reads in range(FEWEST_READS, 0, -1):
        if scaled[scaled <= n_reads * in_shallow].sum() <= MOST_HIDDEN * scaled.sum():
            return float(n_reads * in_shallow)
    return 0.0


def fit_depth(read: Reader, n_rows: int, n_features: int, by_total: bool) -> Depth:
    everything = np.arange(n_features)
    blank, spread = _describe_features(read, n_rows, n_features)
    candidates = evenly_spaced(np.flatnonzero(spread > 0))
    if by_total or len(candidates) < FEWEST_REFERENCE_FEATURES:
        reference: IndexArray = everything
        reference_logs = None
        totals = _or_one(_totals(read, everything, n_rows))
        usual_total = float(np.median(totals))
        factors = totals / usual_total
    else:
        reference, reference_logs = _steadiest(read, candidates)
        usual_total = 1.0
        factors = _median_ratios(_logs(read(reference)) - reference_logs)
    return Depth(
        reference=reference,
        reference_logs=reference_logs,
        usual_total=usual_total,
        blank=blank,
        follows=~(spread < np.log(factors).std() / 2),
        limit=_limit(read(evenly_spaced(everything)), factors),
        factor_range=(float(factors.min()), float(factors.max())),
    )

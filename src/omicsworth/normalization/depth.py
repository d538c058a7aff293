"""Scale each library against a training reference, so that sequencing depth or loading cannot pass for biology.

A library's factor is its median ratio to the reference (after Anders and Huber 2010), over the features that were
steadiest in training. It needs nothing of other new patients. A composition is scaled by its total instead.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from omicsworth.core.arrays import FloatMatrix, FloatVector, IndexArray, Mask, column_blocks
from omicsworth.core.records import Record
from omicsworth.normalization.quantiles import Sorted
from omicsworth.normalization.reads import positives
from omicsworth.normalization.survey import evenly_spaced

Reader = Callable[[IndexArray], FloatMatrix]
"""Gives some patients' amounts of these features, as a new array."""

REFERENCE_FEATURES = 100
FEWEST_REFERENCE_FEATURES = 20
WELL_DETECTED = 0.9


class Depth(Record):
    reference: IndexArray
    reference_logs: FloatVector | None
    """Each reference feature's usual log amount, or None where their total is the measure."""
    usual_total: float
    blank: FloatVector
    """Per feature, the value that stands for nothing found: 0, a pseudo-count, or a constant that was filled in."""
    follows: Mask
    """Per feature, whether it is scaled. One that varies far less than the libraries do cannot be following them."""
    factor_range: tuple[float, float]
    """Of the training libraries."""
    largest_scatter: float
    """Of a training library's log ratios to the reference."""

    def factors(self, read: Reader, n_rows: int) -> FloatVector:
        if self.reference_logs is None:
            return _or_one(_totals(read, self.reference, n_rows) / self.usual_total)
        return _median_ratios(_logs(read(self.reference)) - self.reference_logs)

    def apply(self, amounts: FloatMatrix, features: IndexArray, factors: FloatVector) -> None:
        """In place. Gaps stay as they are."""
        is_known = np.isfinite(amounts)
        amounts[is_known & (amounts <= self.blank[features])] = 0
        np.divide(amounts, factors[:, None], out=amounts, where=self.follows[features])

    def are_unlike_training(self, read: Reader) -> Mask:
        """Scaling would hide that a library is in another unit, or logged. A composition is the same in any unit."""
        logs = _logs(read(self.reference))
        if self.reference_logs is None:
            return np.zeros(len(logs), bool)
        log_ratios = logs - self.reference_logs
        factors = _median_ratios(log_ratios)
        is_far = (factors < self.factor_range[0] / 10) | (factors > self.factor_range[1] * 10)
        return is_far | (_scatter(log_ratios) > 1.5 * self.largest_scatter)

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
    return np.log(positives(amounts))


def _scatter(log_ratios: FloatMatrix) -> FloatVector:
    ordered = Sorted(log_ratios.T)
    return ordered.quantile(0.9) - ordered.quantile(0.1)


def weakest(depths: FloatVector) -> float:
    """Nearly the lowest. Libraries that have all but failed must not make the others as poor as they are."""
    usual = np.nanmedian(depths)
    working = depths[depths > usual / 100]
    return float(max(np.quantile(working, 0.02), usual / 20))


def _median_ratios(log_ratios: FloatMatrix) -> FloatVector:
    return _or_one(np.exp(Sorted(log_ratios.T).median()))


def _steadiest(read: Reader, candidates: IndexArray) -> tuple[IndexArray, FloatVector]:
    """The features that vary least once all the candidates have scaled the libraries, and their usual logs."""
    logs = _logs(read(candidates))
    # A feature near a detection limit looks steady only because its low values are missing.
    n_detected = np.isfinite(logs).sum(axis=0)
    enough = min(np.median(n_detected), np.sort(n_detected)[-FEWEST_REFERENCE_FEATURES])
    candidates = candidates[n_detected >= enough]
    logs = logs[:, n_detected >= enough]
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
        largest_scatter = np.inf
    else:
        reference, reference_logs = _steadiest(read, candidates)
        usual_total = 1.0
        log_ratios = _logs(read(reference)) - reference_logs
        factors = _median_ratios(log_ratios)
        largest_scatter = float(np.nanmax(_scatter(log_ratios)))
    return Depth(
        reference=reference,
        reference_logs=reference_logs,
        usual_total=usual_total,
        blank=blank,
        follows=~(spread < np.log(factors).std() / 2),
        largest_scatter=largest_scatter,
        factor_range=(float(factors.min()), float(factors.max())),
    )

"""Give strong samples the gaps that a weak training sample would have had, so that gaps do not show the loading.

The chance that an amount is detected is taken to be logistic in its log, with a midpoint per feature and one steepness
for the assay. A hard limit is the steepest case. Gaps that have nothing to do with loading are the flattest, and then
nothing is added.
"""

from dataclasses import replace

import numpy as np

from omicsworth.core.arrays import FloatMatrix, FloatVector, IndexArray, Mask, column_blocks
from omicsworth.core.records import Record
from omicsworth.core.seeds import derive_seed
from omicsworth.normalization.depth import Reader, weakest
from omicsworth.normalization.reads import positives
from omicsworth.normalization.survey import evenly_spaced

STEEPNESSES = (*np.geomspace(0.25, 12, 25), 1000)


class Detection(Record):
    steepness: float
    weak_factor: float
    midpoints: FloatVector
    """For each feature with gaps, the log of the unscaled amount that is detected half of the time."""
    streams: IndexArray
    """Their places in the training assay."""

    def would_be_missed(self, scaled: FloatMatrix, columns: IndexArray, factors: FloatVector) -> Mask:
        """`columns` are positions among the features with gaps."""
        # Jobs that drop nothing need not wait for Numba.
        from omicsworth.normalization.dropping import uniforms

        above = np.log(positives(scaled)) - self.midpoints[columns]
        as_loaded = self._log_chance(above + np.log(factors)[:, None])
        if_weak = self._log_chance(above + np.log(self.weak_factor))
        seeds = np.array([derive_seed(f"{factor:.5e}") for factor in factors], np.uint64)
        return np.log(uniforms(seeds, self.streams[columns].astype(np.uint64))) > if_weak - as_loaded

    def _log_chance(self, above_midpoint: FloatMatrix) -> FloatMatrix:
        return -np.logaddexp(0, -self.steepness * np.nan_to_num(above_midpoint))

    def only(self, kept: Mask) -> "Detection":
        return replace(self, midpoints=self.midpoints[kept], streams=self.streams[kept])


def _odds_of_missing(logs: FloatMatrix, steepness: float) -> FloatMatrix:
    """Of each detected value, relative to its feature's lowest. They are 0 for gaps."""
    return np.nan_to_num(np.exp(-steepness * (logs - np.fmin.reduce(logs, axis=0))))


def _steepness(logs: FloatMatrix, log_factors: FloatVector) -> float:
    """A detected value stands for as many missed ones as its odds, which must lie in samples as weak as the gaps."""
    is_gap = np.isnan(logs)
    gap_shares = is_gap.mean(axis=0)
    trust = gap_shares * (1 - gap_shares)
    of_gaps = log_factors @ is_gap / is_gap.sum(axis=0)
    previous = 0.0
    for steepness in STEEPNESSES:
        odds = _odds_of_missing(logs, steepness)
        if trust @ (log_factors @ odds / odds.sum(axis=0) - of_gaps) <= 0:
            return previous
        previous = steepness
    return previous


def _follow_loading(n_gaps: IndexArray, log_factors: FloatVector) -> bool:
    """Whether weak samples have more gaps than chance explains."""
    covariance = np.mean((n_gaps - n_gaps.mean()) * log_factors)
    standard_error = n_gaps.std() * log_factors.std() / np.sqrt(len(n_gaps))
    return bool(standard_error > 0 and covariance < -2.5 * standard_error)


def fit_detection(read: Reader, features: IndexArray, factors: FloatVector) -> Detection | None:
    """`read` gives amounts that are not scaled. Each of `features` has gaps."""
    sample = np.log(positives(read(evenly_spaced(features))))
    if not _follow_loading(np.isnan(sample).sum(axis=1), np.log(factors)):
        return None
    steepness = _steepness(sample[:, np.isfinite(sample).any(axis=0)], np.log(factors))
    if not steepness:
        return None
    midpoints = np.empty(len(features))
    for block in column_blocks(len(factors), len(features)):
        logs = np.log(positives(read(features[block])))
        # The odds of a feature's detected values add up to its number of gaps.
        lowest_odds = np.isnan(logs).sum(axis=0) / np.maximum(_odds_of_missing(logs, steepness).sum(axis=0), 1)
        midpoints[block] = np.fmin.reduce(logs, axis=0) + np.log(lowest_odds) / steepness
    return Detection(steepness=steepness, weak_factor=weakest(factors), midpoints=midpoints, streams=features)

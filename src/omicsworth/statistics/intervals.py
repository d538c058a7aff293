"""The one interval and test behind every cross-validated AUC and verdict.

No unbiased variance of cross-validation exists. DeLong's misses that the models change with the training patients,
and the variance between folds has too few degrees of freedom. Ours is a weighted sum of the two, whose weights were
the most powerful that held their level in simulation; docs/validation.md has the search and its confirmation.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from omicsworth.core.arrays import Array, FloatMatrix, FloatVector, IndexArray
from omicsworth.outcomes.folds import splits_of
from omicsworth.outcomes.outcome import Outcome

PATIENT_WEIGHT = 1.25
FOLD_WEIGHT = 0.75
LASTING_SHARE = 0.8
"""The part of the variance that no number of repeats removes, since they add no patients."""
FLOOR = 2.0
"""Over the square of the smaller class. Even if no patient told two models apart, the next one might."""


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    p: float


class Evidence(NamedTuple):
    """One model's cross-validation, with a row per repeat."""

    outcome: Outcome
    groups: IndexArray
    by_fold: FloatMatrix
    shares: FloatMatrix
    """Each patient's DeLong component within the test fold."""


def evidence_of(outcome: Outcome, groups: IndexArray, scores: Array, folds: IndexArray) -> Evidence:
    """`scores` and `folds` have one row per repeat. Patients are compared only within their test fold."""
    shares = np.empty(folds.shape)
    by_fold = np.empty((len(folds), folds.max() + 1))
    for repeat, fold_of in enumerate(folds):
        for fold, split in enumerate(splits_of(fold_of)):
            held = outcome.take(split.held)
            shares[repeat, split.held] = held.pair_shares(scores[repeat, split.held])
            by_fold[repeat, fold] = held.mean_share(shares[repeat, split.held])
    return Evidence(outcome=outcome, groups=groups, by_fold=by_fold, shares=shares)


def _t_interval(
    value: float, variance: float, outcome: Outcome, groups: IndexArray, null: float, lowest: float
) -> Estimate:
    fewest = min(outcome.counts().values())
    error = float(np.sqrt(variance + FLOOR / fewest**2))
    degrees = outcome.most_folds(groups) - 1
    reach = float(stdtrit(degrees, 0.975)) * error
    p_value = float(2 * stdtr(degrees, -abs(value - null) / error))
    return Estimate(value=value, low=max(value - reach, lowest), high=min(value + reach, 1), p=p_value)


def _cross_validated(evidence: Evidence, null: float, lowest: float) -> Estimate:
    outcome, groups, by_fold, shares = evidence
    n_repeats, n_folds = by_fold.shape
    of_patients = np.mean([outcome.variance(repeat, groups) for repeat in shares])
    of_folds = by_fold.var(ddof=1) / n_folds
    left_after_repeats = LASTING_SHARE + (1 - LASTING_SHARE) / n_repeats
    variance = (PATIENT_WEIGHT * of_patients + FOLD_WEIGHT * of_folds) * left_after_repeats
    return _t_interval(float(by_fold.mean()), variance, outcome, groups, null, lowest)


def auc_interval(evidence: Evidence) -> Estimate:
    """The p-value is for an AUC of one half."""
    return _cross_validated(evidence, null=0.5, lowest=0)


def difference_interval(model: Evidence, baseline: Evidence) -> Estimate:
    paired = model._replace(by_fold=model.by_fold - baseline.by_fold, shares=model.shares - baseline.shares)
    return _cross_validated(paired, null=0, lowest=-1)


def external_auc_interval(outcome: Outcome, groups: IndexArray, scores: FloatVector) -> Estimate:
    """For a frozen model on other patients, where no folds add to the variance."""
    shares = outcome.pair_shares(scores)
    variance = outcome.variance(shares, groups)
    return _t_interval(outcome.mean_share(shares), variance, outcome, groups, null=0.5, lowest=0)


def expected_half_width(outcome: Outcome, groups: IndexArray, auc: float = 0.75) -> float:
    """Of the interval of a cross-validated AUC, before any model is fitted."""
    variance = (PATIENT_WEIGHT + FOLD_WEIGHT) * LASTING_SHARE * outcome.expected_variance(auc)
    return -_t_interval(0, variance, outcome, groups, null=0, lowest=-1).low

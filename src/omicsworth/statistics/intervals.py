"""The one interval and test behind every cross-validated AUC and verdict.

No unbiased variance of cross-validation exists. DeLong's misses that the models change with the training patients,
and the variance between folds has too few degrees of freedom. Ours is a weighted sum of the two, whose weights were
the most powerful that held their level in simulation; docs/validation.md has the search and its confirmation.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from omicsworth.core.arrays import FloatMatrix, FloatVector, IndexArray, Labels
from omicsworth.outcomes.binary import most_folds, splits_of
from omicsworth.statistics import delong

PATIENT_WEIGHT, FOLD_WEIGHT = 1.25, 0.75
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

    labels: Labels
    groups: IndexArray
    by_fold: FloatMatrix
    shares: FloatMatrix
    """Each patient's DeLong component within the test fold."""


def evidence_of(labels: Labels, groups: IndexArray, scores: FloatMatrix, folds: IndexArray) -> Evidence:
    shares, by_fold = np.empty(scores.shape), np.empty((len(folds), folds.max() + 1))
    for repeat, own_folds in enumerate(folds):
        for fold, (_, held) in enumerate(splits_of(own_folds)):
            shares[repeat, held] = own = delong.components(labels[held], scores[repeat, held])
            by_fold[repeat, fold] = own[labels[held] == 1].mean()
    return Evidence(labels, groups, by_fold, shares)


def _t_interval(
    value: float, variance: float, labels: Labels, groups: IndexArray, null: float, lowest: float
) -> Estimate:
    error, degrees = float(np.sqrt(variance + FLOOR / np.bincount(labels).min() ** 2)), most_folds(labels, groups) - 1
    reach = float(stdtrit(degrees, 0.975)) * error
    return Estimate(
        value, max(value - reach, lowest), min(value + reach, 1), float(2 * stdtr(degrees, -abs(value - null) / error))
    )


def _cross_validated(evidence: Evidence, null: float, lowest: float) -> Estimate:
    labels, groups, by_fold, shares = evidence
    n_repeats, n_folds = by_fold.shape
    of_patients, of_folds = (
        np.mean([delong.variance(labels, own, groups) for own in shares]),
        by_fold.var(ddof=1) / n_folds,
    )
    variance = (PATIENT_WEIGHT * of_patients + FOLD_WEIGHT * of_folds) * (
        LASTING_SHARE + (1 - LASTING_SHARE) / n_repeats
    )
    return _t_interval(float(by_fold.mean()), variance, labels, groups, null, lowest)


def auc_interval(evidence: Evidence) -> Estimate:
    """The p-value is for an AUC of one half."""
    return _cross_validated(evidence, null=0.5, lowest=0)


def difference_interval(model: Evidence, baseline: Evidence) -> Estimate:
    paired = model._replace(by_fold=model.by_fold - baseline.by_fold, shares=model.shares - baseline.shares)
    return _cross_validated(paired, null=0, lowest=-1)


def external_auc_interval(labels: Labels, groups: IndexArray, scores: FloatVector) -> Estimate:
    """For a frozen model on other patients, where DeLong's variance is all there is."""
    shares = delong.components(labels, scores)
    return _t_interval(
        float(shares[labels == 1].mean()), delong.variance(labels, shares, groups), labels, groups, 0.5, 0
    )


def expected_half_width(labels: Labels, groups: IndexArray, auc: float = 0.75) -> float:
    """Before any model is fitted, from Hanley and McNeil's variance."""
    controls, cases = np.bincount(labels)
    spread = (
        auc * (1 - auc) + (cases - 1) * (auc / (2 - auc) - auc**2) + (controls - 1) * (2 * auc**2 / (1 + auc) - auc**2)
    )
    variance = (PATIENT_WEIGHT + FOLD_WEIGHT) * LASTING_SHARE * spread / (cases * controls)
    return -_t_interval(0, variance, labels, groups, 0, -1).low

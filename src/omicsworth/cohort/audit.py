"""Look in the clinical data for what could make a result too good to be true."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc

from omicsworth.cohort.findings import Finding
from omicsworth.cohort.task_data import TaskData
from omicsworth.core.arrays import Array, FloatVector
from omicsworth.normalization.encoding import is_wild
from omicsworth.outcomes.outcome import Outcome
from omicsworth.study.fields import CLINICAL

PROXY_AUC = 0.9
LEVEL = 0.01
MOST_LEVELS = 60


def association_p(categories: Array, strata: Array) -> float:
    """Pearson's χ² test of independence. Categories too small for it are pooled."""
    _, stratum, stratum_sizes = np.unique(strata, return_inverse=True, return_counts=True)
    if len(stratum_sizes) < 2:
        return 1.0
    shares = stratum_sizes / len(strata)
    _, category, sizes = np.unique(categories, return_inverse=True, return_counts=True)
    pooled = np.where(sizes[category] * shares.min() < 2, 0, category + 1)
    observed = np.zeros((pooled.max() + 1, len(shares)))
    np.add.at(observed, (pooled, stratum), 1)
    observed = observed[observed.any(axis=1)]
    if len(observed) < 2:
        return 1.0
    expected = np.outer(observed.sum(axis=1), shares)
    degrees = (len(observed) - 1) * (len(shares) - 1)
    return float(chdtrc(degrees, np.sum((observed - expected) ** 2 / expected)))


def separation(values: FloatVector, outcome: Outcome) -> float:
    """The AUC of one variable, in its better direction, among the patients who have it."""
    is_known = ~np.isnan(values)
    known = outcome.take(is_known)
    if min(known.counts().values()) < 3:
        return 0.5
    auc = known.concordance(np.nan_to_num(values[is_known]))
    return max(auc, 1 - auc)


def _separation_by_level(values: FloatVector, outcome: Outcome) -> float:
    """Each patient is scored by the outcome of the others who have the same value."""
    is_known = ~np.isnan(values)
    known = outcome.take(is_known)
    _, level, sizes = np.unique(values[is_known], return_inverse=True, return_counts=True)
    if len(sizes) >= MOST_LEVELS or min(known.counts().values()) < 3:
        return 0.5
    of_others = np.bincount(level, known.strata)[level] - known.strata
    return known.concordance((of_others + known.strata.mean()) / sizes[level])


def audit_predictors(task: TaskData) -> Iterator[Finding]:
    for predictor, values in zip(task.predictors, task.clinical.T, strict=True):
        known = values[~np.isnan(values)]
        alone = _separation_by_level(values, task.outcome)
        if predictor.type != "nominal" or len(np.unique(known)) == 2:
            alone = max(alone, separation(values, task.outcome))
        if alone >= PROXY_AUC:
            yield Finding(
                fact=f"{predictor.name} alone gives an AUC of {alone:.2f}.",
                advice="If it is the outcome in disguise, or was measured after it, add it to the task's "
                "`exclude_predictors`.",
                modality=CLINICAL,
            )
        p_value = association_p(np.isnan(values), task.outcome.strata)
        if p_value < LEVEL / len(task.predictors):
            fact = f"Whether {predictor.name} is missing is tied to the outcome (p = {p_value:.1g})."
            yield Finding(fact=fact, modality=CLINICAL)
        if len(known) and not predictor.levels and is_wild(known).any():
            farthest = known[np.abs(known - np.median(known)).argmax()]
            yield Finding(
                fact=f"{predictor.name} has a value of {farthest:g}, far from its median of {np.median(known):g}.",
                advice="The models pull it in. If it is a typing error, correct it.",
                modality=CLINICAL,
            )


def audit_batches(task: TaskData) -> Iterator[Finding]:
    p_value = association_p(np.array(task.batches), task.outcome.strata)
    if p_value < LEVEL:
        yield Finding(
            fact=f"The batch is tied to the outcome (p = {p_value:.1g}), so an assay can look useful by recognising "
            "the batch.",
            advice="Set `group` to the batch column to test on batches that the models have not seen.",
        )

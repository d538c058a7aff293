"""Signs that a result could be too good to be true. They are reported, and change no model."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import chdtrc

from omicsworth.cohort.task_data import Predictor
from omicsworth.core.arrays import Array, FloatMatrix, FloatVector, Labels
from omicsworth.outcomes.binary import Binary

PROXY_AUC = 0.9
LEVEL = 0.01


def association_p(categories: Array, labels: Labels) -> float:
    """Pearson's χ² test of independence. Categories too small for it are pooled."""
    _, category, sizes = np.unique(categories, return_inverse=True, return_counts=True)
    prevalence = labels.mean()
    if not 0 < prevalence < 1:
        return 1.0
    category = np.where(sizes[category] * min(prevalence, 1 - prevalence) < 2, 0, category + 1)
    sizes, cases = np.bincount(category), np.bincount(category, labels)
    sizes, cases = sizes[sizes > 0], cases[sizes > 0]
    statistic = np.sum((cases - sizes * prevalence) ** 2 / (sizes * prevalence * (1 - prevalence)))
    return float(chdtrc(len(sizes) - 1, statistic)) if len(sizes) > 1 else 1.0


def _separation(values: FloatVector, labels: Labels, nominal: bool) -> float:
    """The AUC of one predictor where it is known. A category is scored by its other patients' event rate."""
    values, labels = values[~np.isnan(values)], labels[~np.isnan(values)]
    if min(labels.sum(), len(labels) - labels.sum()) < 3:
        return 0.5
    _, level, sizes = np.unique(values, return_inverse=True, return_counts=True)
    by_rate = (
        Binary.of(labels).concordance((np.bincount(level, labels)[level] - labels + labels.mean()) / sizes[level])
        if len(sizes) < 60
        else 0.5
    )
    by_order = Binary.of(labels).concordance(values) if len(sizes) == 2 or not nominal else 0.5
    return max(by_rate, by_order, 1 - by_order)


def audit(
    labels: Labels, predictors: Sequence[Predictor], clinical: FloatMatrix, batches: Sequence[str],
    missing_shares: Mapping[str, FloatVector],
) -> list[str]:  # fmt: skip
    """`missing_shares` gives, per assay, each patient's share of missing values."""
    warnings, level = [], LEVEL / max(len(predictors), 1)
    for predictor, values in zip(predictors, clinical.T, strict=True):
        if (alone := _separation(values, labels, predictor.type == "nominal")) >= PROXY_AUC:
            warnings.append(
                f"{predictor.name} alone gives an AUC of {alone:.2f}. If it is the outcome in disguise, or was "
                "measured after it, add it to the task's `exclude_predictors`."
            )
        if (p_value := association_p(np.isnan(values), labels)) < level:
            warnings.append(f"Whether {predictor.name} is missing is tied to the outcome (p = {p_value:.1g}).")
    if any(batches) and (p_value := association_p(np.array(batches), labels)) < LEVEL:
        warnings.append(
            f"The batch is tied to the outcome (p = {p_value:.1g}), so an assay can look useful by recognising the "
            "batch. Set `group` to the batch column to test on batches that the models have not seen."
        )
    for name, shares in missing_shares.items():
        if (p_value := association_p(shares > np.median(shares), labels)) < LEVEL:
            warnings.append(f"How many values of {name} a patient lacks is tied to the outcome (p = {p_value:.1g}).")
    return warnings

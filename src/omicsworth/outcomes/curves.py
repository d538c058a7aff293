"""ROC, calibration and decision curves of two classes. Probabilities have one row per repeat."""

from typing import NamedTuple

import numpy as np

from omicsworth.core.arrays import FloatMatrix, FloatVector, Labels
from omicsworth.outcomes.calibration import fit_sigmoid, sigmoid

FALSE_POSITIVE_RATES = np.linspace(0, 1, 101)
THRESHOLDS = np.arange(1, 50) / 50


def roc_curve(labels: Labels, weights: FloatVector, probabilities: FloatMatrix) -> FloatVector:
    """The sensitivity at each of FALSE_POSITIVE_RATES, as a mean over the repeats."""
    curves = []
    for repeat in probabilities:
        level = np.unique(-repeat, return_inverse=True)[1]
        hits = np.append(0, np.bincount(level, weights * labels).cumsum())
        alarms = np.append(0, np.bincount(level, weights * (1 - labels)).cumsum())
        curves.append(np.interp(FALSE_POSITIVE_RATES, alarms / alarms[-1], hits / hits[-1]))
    return np.mean(curves, axis=0)


def calibration_curve(
    labels: Labels, weights: FloatVector, probabilities: FloatMatrix
) -> tuple[FloatVector, FloatVector]:
    """The mean predicted and the observed risk, in up to ten groups of at least 30 patients."""
    pooled = probabilities.ravel()
    pooled_labels = np.tile(labels, len(probabilities))
    pooled_weights = np.tile(weights, len(probabilities))
    n_groups = int(np.clip(len(labels) // 30, 2, 10))
    edges = np.quantile(pooled, np.linspace(0, 1, n_groups + 1)[1:-1])
    group = np.unique(edges.searchsorted(pooled), return_inverse=True)[1]
    sizes = np.bincount(group, pooled_weights)
    predicted = np.bincount(group, pooled_weights * pooled) / sizes
    observed = np.bincount(group, pooled_weights * pooled_labels) / sizes
    return predicted, observed


class CalibrationFit(NamedTuple):
    slope: float
    intercept: float
    """With the slope held at 1: calibration in the large."""
    brier: float


def calibration_fit(labels: Labels, weights: FloatVector, probabilities: FloatMatrix) -> CalibrationFit:
    from scipy.optimize import brentq  # A slow import, which the fold jobs need not pay for.

    pooled = np.clip(probabilities.ravel(), 1e-9, 1 - 1e-9)
    pooled_labels = np.tile(labels, len(probabilities))
    pooled_weights = np.tile(weights, len(probabilities))
    log_odds = np.log(pooled / (1 - pooled))

    def excess_risk(shift: float) -> float:
        return float(pooled_weights @ (sigmoid(log_odds + shift) - pooled_labels))

    is_separated = log_odds[pooled_labels == 1].min() >= log_odds[pooled_labels == 0].max()
    return CalibrationFit(
        slope=np.nan if is_separated else fit_sigmoid(log_odds, pooled_labels, pooled_weights)[0],
        intercept=brentq(excess_risk, -40, 40),
        brier=float(np.average((pooled - pooled_labels) ** 2, weights=pooled_weights)),
    )


def net_benefit(labels: Labels, weights: FloatVector, probabilities: FloatMatrix) -> FloatVector:
    """Vickers and Elkin's net benefit of treating those whose risk reaches each of THRESHOLDS."""
    benefits = []
    for threshold in THRESHOLDS:
        gain = np.where(labels == 1, 1, -threshold / (1 - threshold))
        benefits.append(np.mean((probabilities >= threshold) * gain * weights) / weights.mean())
    return np.array(benefits)

"""ROC, calibration and decision curves. Probabilities have one row per repeat, and results are means over repeats."""

from typing import NamedTuple

import numpy as np

from omicsworth.core.arrays import FloatMatrix, FloatVector, Labels
from omicsworth.outcomes.binary import fit_sigmoid, sigmoid

FALSE_POSITIVE_RATES = np.linspace(0, 1, 101)
THRESHOLDS = np.arange(1, 50) / 50


def roc_curve(labels: Labels, probabilities: FloatMatrix) -> FloatVector:
    """The sensitivity at each of FALSE_POSITIVE_RATES."""
    curves = []
    for own in probabilities:
        level = np.unique(-own, return_inverse=True)[1]
        hits, alarms = (np.append(0, np.bincount(level, weights).cumsum()) for weights in (labels, 1 - labels))
        curves.append(np.interp(FALSE_POSITIVE_RATES, alarms / alarms[-1], hits / hits[-1]))
    return np.mean(curves, axis=0)


def calibration_curve(labels: Labels, probabilities: FloatMatrix) -> tuple[FloatVector, FloatVector]:
    """The mean predicted and the observed risk, in up to ten groups of at least 30 patients."""
    pooled, outcomes = probabilities.ravel(), np.tile(labels, len(probabilities))
    edges = np.quantile(pooled, np.linspace(0, 1, int(np.clip(len(labels) // 30, 2, 10)) + 1)[1:-1])
    group = np.unique(edges.searchsorted(pooled), return_inverse=True)[1]
    return np.bincount(group, pooled) / np.bincount(group), np.bincount(group, outcomes) / np.bincount(group)


class CalibrationFit(NamedTuple):
    slope: float
    intercept: float
    """With the slope held at 1: calibration in the large."""
    brier: float


def calibration_fit(labels: Labels, probabilities: FloatMatrix) -> CalibrationFit:
    pooled, outcomes = np.clip(probabilities.ravel(), 1e-9, 1 - 1e-9), np.tile(labels, len(probabilities))
    log_odds, low, high = np.log(pooled / (1 - pooled)), -40.0, 40.0
    while high - low > 1e-9:
        middle = (low + high) / 2
        low, high = (middle, high) if sigmoid(log_odds + middle).mean() < labels.mean() else (low, middle)
    separated = log_odds[outcomes == 1].min() >= log_odds[outcomes == 0].max()
    slope = np.nan if separated else fit_sigmoid(log_odds, outcomes)[0]
    return CalibrationFit(slope, low, float(np.mean((pooled - outcomes) ** 2)))


def net_benefit(labels: Labels, probabilities: FloatMatrix) -> FloatVector:
    """Vickers and Elkin's net benefit of treating those whose risk reaches each of THRESHOLDS."""
    return np.array(
        [np.mean((probabilities >= own) * np.where(labels == 1, 1, -own / (1 - own))) for own in THRESHOLDS]
    )

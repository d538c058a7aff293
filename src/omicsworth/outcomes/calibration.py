"""Turn a model's scores into probabilities and classes, using scores of training rows that it was not fitted on."""

import numpy as np

from omicsworth.core.arrays import Array, FloatVector, Labels, Mask
from omicsworth.core.records import Record


def sigmoid(log_odds: Array) -> Array:
    return np.exp(-np.logaddexp(0, -log_odds))


class Rescaling(Record):
    slope: float
    intercept: float
    to_probability: bool = False

    def apply(self, scores: FloatVector) -> FloatVector:
        line = self.slope * scores + self.intercept
        return sigmoid(line) if self.to_probability else line


UNCHANGED = Rescaling(1.0, 0.0)


class Calibration(Record):
    sigmoid: Rescaling
    cutoff: float

    def probability(self, scores: FloatVector) -> FloatVector:
        return self.sigmoid.apply(scores)

    def predicted(self, scores: FloatVector) -> Mask:
        return scores > self.cutoff


def standardising(scores: FloatVector) -> Rescaling:
    spread = float(scores.std())
    if spread <= 1e-12 * max(abs(scores.mean()), 1):
        return Rescaling(0.0, 0.0)
    return Rescaling(1 / spread, -float(scores.mean()) / spread)


def fit_sigmoid(scores: FloatVector, targets: Array, weights: FloatVector) -> tuple[float, float]:
    """The slope and intercept of a weighted logistic regression on one column, by damped Newton steps."""
    inputs = np.vstack([scores, np.ones(len(scores))])
    coefficients = np.zeros(2)
    for _ in range(100):
        fitted = sigmoid(coefficients @ inputs)
        hessian = (inputs * fitted * (1 - fitted) * weights) @ inputs.T + 1e-9 * np.eye(2)
        step = np.linalg.solve(hessian, inputs @ (weights * (targets - fitted)))
        size = float(np.abs(step @ inputs).mean())
        coefficients += step / max(size / 2, 1)
        if size < 1e-8:
            break
    return float(coefficients[0]), float(coefficients[1])


def platt_scaling(scores: FloatVector, labels: Labels, weights: FloatVector) -> Rescaling:
    """A non-decreasing sigmoid. Platt's softened labels keep it finite when the scores separate the classes."""
    cases = labels == 1
    targets = np.where(cases, (cases.sum() + 1) / (cases.sum() + 2), 1 / (np.sum(~cases) + 2))
    standard = standardising(scores)
    slope, intercept = fit_sigmoid(standard.apply(scores), targets, weights)
    if slope <= 0:
        slope = 0.0
        intercept = float(np.log(weights[cases].sum() / weights[~cases].sum()))
    return Rescaling(slope * standard.slope, slope * standard.intercept + intercept, to_probability=True)


def mcc_from_counts(true_positives: Array, false_positives: Array, cases: float, controls: float) -> Array:
    called = true_positives + false_positives
    # Sums of weights can leave a rounding error where nobody is left uncalled.
    uncalled = np.round(cases + controls - called, 9)
    spread = np.sqrt(called * uncalled * cases * controls)
    return (true_positives * controls - false_positives * cases) / np.where(spread > 0, spread, np.inf)


def mcc_cutoff(scores: FloatVector, labels: Labels, weights: FloatVector, neutral: float = 0.5) -> float:
    """The midpoint between two scores with the highest MCC; among equals, the nearest to `neutral`, then the lower."""
    levels, level_of = np.unique(scores, return_inverse=True)
    if len(levels) < 2:
        return neutral
    cases_at = np.bincount(level_of, weights * labels)
    controls_at = np.bincount(level_of, weights * (1 - labels))
    quality = mcc_from_counts(
        true_positives=cases_at.sum() - cases_at.cumsum()[:-1],
        false_positives=controls_at.sum() - controls_at.cumsum()[:-1],
        cases=cases_at.sum(),
        controls=controls_at.sum(),
    )
    midpoints = (levels[:-1] + levels[1:]) / 2
    best = midpoints[quality >= quality.max() - 1e-12]
    return float(best[np.abs(best - neutral).round(12).argmin()])


def calibrate(inner: FloatVector, oob: FloatVector | None, labels: Labels, weights: FloatVector) -> Calibration:
    """A forest keeps the papers' cut-off on its out-of-bag votes."""
    curve = platt_scaling(inner, labels, weights)
    if oob is not None:
        return Calibration(curve, mcc_cutoff(oob, labels, weights))
    if curve.slope:
        return Calibration(curve, mcc_cutoff(inner, labels, weights, neutral=-curve.intercept / curve.slope))
    # Scores that tell nothing all get the commoner class.
    beside_the_scores = float(inner.mean()) - np.sign(curve.intercept or -1)
    return Calibration(curve, mcc_cutoff(inner, labels, weights, neutral=beside_the_scores))

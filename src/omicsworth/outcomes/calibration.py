"""Turn a model's scores into probabilities and classes, using scores of training rows that it was not fitted on."""

import numpy as np

from omicsworth.core.arrays import FloatVector, Labels, Mask
from omicsworth.core.records import Record
from omicsworth.outcomes.binary import fit_sigmoid, mcc_from_counts, sigmoid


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


def platt_scaling(scores: FloatVector, labels: Labels) -> Rescaling:
    """A non-decreasing sigmoid. Platt's softened labels keep it finite when the scores separate the classes."""
    cases, standard = int(labels.sum()), standardising(scores)
    targets = np.where(labels == 1, (cases + 1) / (cases + 2), 1 / (len(labels) - cases + 2))
    slope, intercept = fit_sigmoid(standard.apply(scores), targets)
    if slope <= 0:
        slope, intercept = 0.0, float(np.log(cases / (len(labels) - cases)))
    return Rescaling(slope * standard.slope, slope * standard.intercept + intercept, to_probability=True)


def mcc_cutoff(scores: FloatVector, labels: Labels, neutral: float = 0.5) -> float:
    """The midpoint between two scores with the highest MCC; among equals, the nearest to `neutral`, then the lower."""
    levels, level_of = np.unique(scores, return_inverse=True)
    if len(levels) < 2:
        return neutral
    cases, controls = float(labels.sum()), float(len(labels) - labels.sum())
    cases_above = cases - np.bincount(level_of, labels).cumsum()[:-1]
    controls_above = controls - np.bincount(level_of, 1 - labels).cumsum()[:-1]
    quality, midpoints = mcc_from_counts(cases_above, controls_above, cases, controls), (levels[:-1] + levels[1:]) / 2
    best = midpoints[quality >= quality.max() - 1e-12]
    return float(best[np.abs(best - neutral).round(12).argmin()])


def calibrate(inner: FloatVector, labels: Labels, oob: FloatVector | None) -> Calibration:
    """A forest keeps the papers' cut-off on its out-of-bag votes."""
    curve = platt_scaling(inner, labels)
    if oob is not None:
        return Calibration(curve, mcc_cutoff(oob, labels))
    # Scores that tell nothing all get the commoner class.
    even_odds = -curve.intercept / curve.slope if curve.slope else float(inner.mean()) - np.sign(curve.intercept or -1)
    return Calibration(curve, mcc_cutoff(inner, labels, even_odds))

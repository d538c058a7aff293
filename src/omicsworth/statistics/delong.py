"""DeLong's variance of an AUC or of a difference of two, for scores from models that are fixed."""

import numpy as np
from scipy.special import ndtr

from omicsworth.arrays import FloatMatrix, FloatVector, IndexArray, Labels
from omicsworth.outcome import placements


def components(labels: Labels, scores: FloatVector) -> FloatVector:
    """Each patient's share of concordant pairs. The mean over either class is the AUC."""
    shares, cases = np.empty(len(labels)), labels == 1
    shares[cases], shares[~cases] = (
        placements(scores[cases], scores[~cases]),
        1 - placements(scores[~cases], scores[cases]),
    )
    return shares


def repeated_components(labels: Labels, scores: FloatMatrix, folds: IndexArray) -> FloatVector:
    """Components within each test fold, averaged over the repeats, which are not further patients."""
    shares = np.empty(scores.shape)
    for own_shares, own_scores, own_folds in zip(shares, scores, folds, strict=True):
        for fold in np.unique(own_folds):
            own_shares[own_folds == fold] = components(labels[own_folds == fold], own_scores[own_folds == fold])
    return shares.mean(axis=0)


def variance(labels: Labels, shares: FloatVector) -> float:
    """`shares` are one model's components, or the difference of two models'."""
    return float(sum(shares[labels == label].var(ddof=1) / np.sum(labels == label) for label in (0, 1)))


def delong_p(labels: Labels, differences: FloatVector) -> float:
    mean, spread = differences[labels == 1].mean(), np.sqrt(variance(labels, differences))
    return float(2 * ndtr(-abs(mean) / spread)) if spread > 1e-14 else float(abs(mean) < 1e-14)

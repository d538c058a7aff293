"""DeLong's variance of an AUC or of a difference of two, for scores from models that are fixed."""

import numpy as np
from scipy.special import ndtr

from omicsworth.core.arrays import FloatVector, IndexArray, Labels
from omicsworth.outcomes.binary import placements


def components(labels: Labels, scores: FloatVector) -> FloatVector:
    """Each patient's share of concordant pairs. The mean over either class is the AUC."""
    shares, cases = np.empty(len(labels)), labels == 1
    shares[cases], shares[~cases] = (
        placements(scores[cases], scores[~cases]),
        1 - placements(scores[~cases], scores[cases]),
    )
    return shares


def variance(labels: Labels, shares: FloatVector, groups: IndexArray | None = None) -> float:
    """`shares` are one model's components, or the difference of two models'. Patients of a group count as one draw."""
    groups, influence = np.arange(len(labels)) if groups is None else groups, np.empty(len(labels))
    for members in (labels == 0, labels == 1):
        draws = np.count_nonzero(np.bincount(groups[members]))
        influence[members] = (shares[members] - shares[members].mean()) / members.sum() * np.sqrt(draws / (draws - 1))
    return float(np.square(np.bincount(groups, influence)).sum())


def delong_p(labels: Labels, differences: FloatVector) -> float:
    mean, spread = differences[labels == 1].mean(), np.sqrt(variance(labels, differences))
    return float(2 * ndtr(-abs(mean) / spread)) if spread > 1e-14 else float(abs(mean) < 1e-14)

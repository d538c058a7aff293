"""The papers' own tests. They treat tasks or repeats that share patients as independent, so they are liberal."""

import numpy as np
from scipy.special import bdtrc, chdtrc, ndtr, stdtr

from omicsworth.core.arrays import FloatVector
from omicsworth.outcomes.outcome import Outcome

PERMUTATIONS = 100_000
ENUMERATED_UP_TO = 20


def delong_p(outcome: Outcome, differences: FloatVector) -> float:
    """Two-sided, from the difference of two fixed models' `Outcome.pair_shares`."""
    mean = outcome.mean_share(differences)
    error = np.sqrt(outcome.variance(differences))
    if error <= 1e-14:
        return 1.0 if abs(mean) < 1e-14 else 0.0
    return float(2 * ndtr(-abs(mean) / error))


def paired_permutation_p(differences: FloatVector, seed: int) -> float:
    """Two-sided, by flipping signs: all ways for few tasks, and at random otherwise."""
    observed = abs(differences.sum()) - 1e-12 * len(differences)
    if len(differences) <= ENUMERATED_UP_TO:
        sums = np.zeros(1)
        for difference in differences:
            sums = np.concatenate([sums + difference, sums - difference])
        return float(np.mean(np.abs(sums) >= observed))
    flips = 2 * np.random.default_rng(seed).integers(0, 2, (PERMUTATIONS, len(differences)), np.int8) - 1
    return float((np.sum(np.abs(flips @ differences) >= observed) + 1) / (PERMUTATIONS + 1))


def proportions_p(first: int, second: int, total: int) -> float:
    """The χ² test of two counts out of `total` each, without Yates' correction."""
    spread = (first + second) * (2 * total - first - second)
    if spread == 0:
        return 1.0
    return float(chdtrc(1, 2 * total * (first - second) ** 2 / spread))


def sign_test_p(improved: int, total: int) -> float:
    """The chance of `improved` or more heads in `total` tosses of a fair coin."""
    return float(bdtrc(improved - 1, total, 0.5))


def paired_t_p(differences: FloatVector) -> float:
    if len(differences) < 2:
        return np.nan
    error = differences.std(ddof=1) / np.sqrt(len(differences))
    if error == 0:
        return 0.0 if differences.any() else 1.0
    return float(2 * stdtr(len(differences) - 1, -abs(differences.mean()) / error))

"""Boruta (Kursa and Rudnicki 2010): keep the features that keep beating shuffled copies of themselves in a forest."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, bdtrc

from omicsworth.core.arrays import FloatMatrix, FloatVector, IndexArray, Labels, Mask
from omicsworth.core.matrix import Matrix
from omicsworth.learners.importance import importance_z
from omicsworth.outcomes.outcome import Outcome
from omicsworth.selection.subsets import Subsets, single_set

REJECTED = -1
TENTATIVE = 0
CONFIRMED = 1
FEWEST_SHADOWS = 5


class Decisions(NamedTuple):
    decision: IndexArray
    history: FloatMatrix
    """Each iteration's importances, NaN once a feature is rejected."""
    shadow_maxima: FloatVector

    def rough_fix(self) -> IndexArray:
        """Settle each tentative feature by whether its median importance beats the median best shadow."""
        beats = np.median(self.history, axis=0) > np.median(self.shadow_maxima)
        settled = np.where(beats, CONFIRMED, REJECTED)
        return np.where(self.decision == TENTATIVE, settled, self.decision)


def decide(
    measure: Callable[[Mask], tuple[FloatVector, float]], n_features: int, level: float, max_runs: int
) -> Decisions:
    """`measure` gives the importances of the features that are not rejected, and the largest shadow's."""
    decision = np.full(n_features, TENTATIVE)
    hits = np.zeros(n_features, int)
    history = []
    shadow_maxima = []
    for run in range(1, max_runs):
        importances = np.full(n_features, np.nan)
        active = decision != REJECTED
        importances[active], best_shadow = measure(active)
        history.append(importances)
        shadow_maxima.append(best_shadow)
        hits += importances > best_shadow
        undecided = decision == TENTATIVE
        # One-sided binomial tests of the hits, with Bonferroni's correction.
        decision[undecided & (n_features * bdtrc(hits - 1, run, 0.5) < level)] = CONFIRMED
        decision[undecided & (n_features * bdtr(hits, run, 0.5) < level)] = REJECTED
        if not np.any(decision == TENTATIVE):
            break
    return Decisions(decision, np.array(history), np.array(shadow_maxima))


@dataclass(frozen=True)
class BorutaSelector:
    trees: int = 500
    level: float = 0.01
    max_runs: int = 100
    rough_fix: bool = False

    def run(self, values: FloatMatrix, labels: Labels, seed: int) -> IndexArray:
        """Each column's decision."""
        rng = np.random.default_rng(seed)

        def measure(active: Mask) -> tuple[FloatVector, float]:
            real = shadows = values.T[active]
            while len(shadows) < FEWEST_SHADOWS:
                shadows = np.concatenate([shadows, shadows])
            pooled = np.concatenate([real, rng.permuted(shadows, axis=1)]).T
            scores = importance_z(pooled, labels, int(rng.integers(2**63)), self.trees)
            return scores[: len(real)], scores[len(real) :].max()

        decisions = decide(measure, values.shape[1], self.level, self.max_runs)
        return decisions.rough_fix() if self.rough_fix else decisions.decision

    def select(self, matrix: Matrix, rows: IndexArray, outcome: Outcome, seed: int) -> Subsets:
        """The confirmed variables. With none, the tentative ones, or else all, so that a baseline always exists."""
        decision = self.run(matrix.take_variables(matrix.columns)[rows], outcome.labels, seed)
        chosen = np.unique(matrix.variable)[decision == decision.max()]
        subsets = single_set(np.flatnonzero(np.isin(matrix.variable, chosen)), matrix.n_columns)
        return replace(subsets, n_discovered=int(np.sum(decision == CONFIRMED)))

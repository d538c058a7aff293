"""The logistic loss of scores that are log-odds, in the form that compiled solvers take."""

from typing import NamedTuple

import numpy as np

from omicsworth.core.arrays import Array, Labels
from omicsworth.core.kernels import allocating_step, compiled_methods


@compiled_methods
class DiagonalExpansion(NamedTuple):
    """The negative gradient and the Hessian's diagonal, of a loss with one term for each patient."""

    residuals: Array
    curvature: Array

    @allocating_step
    def hessian_times(self, change: Array) -> Array:
        return self.curvature * change


@compiled_methods
class LogisticLoss(NamedTuple):
    labels: Array

    @staticmethod
    def of(labels: Labels) -> "LogisticLoss":
        return LogisticLoss(labels.astype(np.float64))

    @property
    def has_intercept(self) -> bool:
        return True

    @allocating_step
    def value_at(self, scores: Array) -> float:
        total = 0.0
        for row, score in enumerate(scores):
            total += max(score, 0.0) + np.log1p(np.exp(-abs(score))) - self.labels[row] * score
        return total

    @allocating_step
    def expansion_at(self, scores: Array) -> DiagonalExpansion:
        fitted = 1 / (1 + np.exp(-scores))
        return DiagonalExpansion(residuals=self.labels - fitted, curvature=fitted * (1 - fitted) + 1e-12)

"""Near some scores a loss is a weighted least-squares problem, and that is all that the lasso needs to know of it."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from omicsworth.core.arrays import Array, FloatMatrix, FloatVector
from omicsworth.outcomes.outcome import Outcome

LEAST_CURVATURE = 1e-9
Precision = type[np.floating[Any]]


class LeastSquares(Protocol):
    """A change w of the weights changes the loss by about Σ (curvature·z²/2 − residual·z), with z = w @ centred."""

    @property
    def curvature(self) -> FloatVector: ...

    @property
    def residual(self) -> FloatVector: ...

    def centre(self, columns: FloatMatrix, precision: Precision) -> FloatMatrix:
        """`columns` has one row per column, and so has the result."""

    def score_step(self, change: FloatVector, columns: FloatMatrix, centred: FloatMatrix) -> FloatVector:
        """How the scores move with this change of the weights."""


class LassoLoss(Protocol):
    """A convex function of the training rows' scores."""

    @property
    def null_score(self) -> float: ...

    def value_at(self, scores: Array) -> float: ...

    def gradient_at(self, scores: Array) -> Array: ...

    def least_squares_at(self, scores: Array) -> LeastSquares: ...


class InterceptLeastSquares(NamedTuple):
    """The intercept takes its best step first. Columns are then centred under the curvature, so that it can rest."""

    curvature: FloatVector
    residual: FloatVector
    intercept_step: float

    def centre(self, columns: FloatMatrix, precision: Precision) -> FloatMatrix:
        curvature = self.curvature.astype(precision)
        return columns - (columns @ curvature / curvature.sum())[:, None]

    def score_step(self, change: FloatVector, columns: FloatMatrix, centred: FloatMatrix) -> FloatVector:
        return change @ centred + self.intercept_step


class SummedLoss(NamedTuple):
    """The loss of an outcome that has one term for each patient, and an intercept."""

    outcome: Outcome

    @property
    def null_score(self) -> float:
        return self.outcome.null_score

    def value_at(self, scores: Array) -> float:
        return float(self.outcome.loss(scores))

    def gradient_at(self, scores: Array) -> Array:
        return self.outcome.derivatives(scores)[0]

    def least_squares_at(self, scores: Array) -> InterceptLeastSquares:
        gradient, curvature = self.outcome.derivatives(scores)
        curvature = np.maximum(curvature, LEAST_CURVATURE)
        intercept_step = -gradient.sum() / curvature.sum()
        residual = -gradient - intercept_step * curvature
        return InterceptLeastSquares(curvature=curvature, residual=residual, intercept_step=intercept_step)

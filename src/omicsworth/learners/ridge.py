"""Logistic regression with an L2 penalty and a free intercept: minimise Σ log-loss + ‖w‖² / (2C).

The rows are rotated once to their principal axes, of which there are at most as many as rows. The Hessian is nearly
diagonal there, so a Newton step takes a few conjugate-gradient products, and each C starts from the one before.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from omicsworth.core.arrays import Array, FloatMatrix, FloatVector, IndexArray, Labels
from omicsworth.core.kernels import kernel
from omicsworth.learners.base import Design, Fit, Learner, Trial, linear_fit
from omicsworth.outcomes.folds import Split
from omicsworth.outcomes.outcome import Outcome

MOST_NEWTON_STEPS = 100


@kernel
def _log_loss(scores: Array, labels: Array) -> float:
    total = 0.0
    for score, label in zip(scores, labels):  # noqa: B905 (Numba's zip has no `strict`)
        total += max(score, 0.0) + np.log1p(np.exp(-abs(score))) - label * score
    return total


@kernel
def _newton_step(axes: Array, lengths: Array, curvature: Array, penalties: Array, gradient: Array) -> Array:
    """Solve Hessian · step = gradient by conjugate gradients, well enough for Newton's method to keep its pace."""
    diagonal = lengths * curvature.mean() + penalties
    step = np.zeros(len(gradient))
    residual = gradient.copy()
    direction = residual / diagonal
    size = first_size = residual @ direction
    for _ in range(2 * len(gradient)):
        if size <= 1e-3 * first_size:
            break
        image = axes @ (curvature * (direction @ axes)) + penalties * direction
        length = size / (direction @ image)
        step += length * direction
        residual -= length * image
        previous = size
        size = residual @ (residual / diagonal)
        direction = residual / diagonal + size / previous * direction
    return step


@kernel
def _ridge_path(axes: Array, labels: Array, offset: Array, costs: Array) -> Array:
    """`axes` has orthogonal rows, of which the last is all ones, for the intercept."""
    path = np.empty((len(costs), len(axes)))
    weights = np.zeros(len(axes))
    scores = offset.copy()
    lengths = (axes * axes).sum(axis=1)
    for index, cost in enumerate(costs):
        penalties = np.full(len(axes), 1 / cost)
        penalties[-1] = 0
        loss = _log_loss(scores, labels) + penalties @ weights**2 / 2
        promised = np.inf
        for _ in range(MOST_NEWTON_STEPS):
            fitted = 1 / (1 + np.exp(-scores))
            gradient = axes @ (labels - fitted) - penalties * weights
            step = _newton_step(axes, lengths, fitted * (1 - fitted) + 1e-12, penalties, gradient)
            score_step = step @ axes
            promised = step @ gradient
            length = 1.0
            while True:
                new_scores = scores + length * score_step
                new_weights = weights + length * step
                new_loss = _log_loss(new_scores, labels) + penalties @ new_weights**2 / 2
                if new_loss <= loss * (1 + 1e-13) or length < 1e-20:
                    break
                length /= 2
            weights = new_weights
            scores = new_scores
            loss = new_loss
            if promised <= 1e-7 * loss:
                break
        # The loss of separable classes can be so near 0 that rounding is all that is left of it.
        if not promised <= 1e-7 * loss + 1e-9:
            raise FloatingPointError("Ridge regression did not converge.")
        path[index] = weights
    return path


class Axes:
    """The principal axes of some training rows, and where every row of the fold lies on them."""

    def __init__(self, inputs: FloatMatrix, train: IndexArray, dual: bool) -> None:
        """`inputs` is the fold's Gram matrix if `dual`, and otherwise its values."""
        if dual:
            inputs = inputs.take(train, axis=1)
            inputs -= inputs.mean(axis=1, keepdims=True)
        self.dual = dual
        self._inputs = inputs - inputs[train].mean(axis=0, dtype=np.float64)
        training = self._inputs[train]
        squares, vectors = np.linalg.eigh(training if dual else training.T @ training)
        above_rounding = squares > 1e-11 * max(squares.max(initial=0), 1.0)
        vectors = vectors[:, above_rounding]
        self.squares = squares[above_rounding]
        """The training rows' sum of squares along each axis."""
        self.coordinates = np.ones((len(self.squares) + 1, len(train)))
        """One row per axis and then a row of ones, with one column per training row."""
        if dual:
            self._rotation = vectors / np.sqrt(self.squares)
            self.coordinates[:-1] = (vectors * np.sqrt(self.squares)).T
        else:
            self._rotation = vectors
            self.coordinates[:-1] = (training @ vectors).T

    @staticmethod
    def of(design: Design, train: IndexArray) -> "Axes":
        dual = len(design.columns) > len(train)
        return Axes(design.gram if dual else design.matrix.take(design.columns), train, dual)

    def path(
        self, labels: Labels, costs: Sequence[float] | FloatVector, offset: FloatVector | None = None
    ) -> FloatMatrix:
        """Per C, the weights on the axes and then the mean score. `offset` is a fixed part of the log-odds."""
        offset = np.zeros(len(labels)) if offset is None else np.ascontiguousarray(offset)
        return _ridge_path(self.coordinates, labels.astype(np.float64), offset, np.array(costs, np.float64))

    def coefficients(self, solutions: Array) -> Array:
        """Turn weights on the axes into coefficients of the training rows if `dual`, or else of the columns."""
        coefficients = solutions[..., :-1] @ self._rotation.T
        return coefficients - coefficients.mean(axis=-1, keepdims=True) if self.dual else coefficients

    def centred_scores(self, solutions: Array) -> Array:
        """The scores of every row of the fold, less the training rows' mean score."""
        return self.coefficients(solutions) @ self._inputs.T

    def weights(self, design: Design, solution: FloatVector) -> FloatVector:
        """The weights of the design's columns."""
        coefficients = self.coefficients(solution)
        return design.combine_rows(coefficients) if self.dual else coefficients


@dataclass(frozen=True)
class RidgeLearner(Learner):
    """A Gaussian prior of variance v on the weights is the penalty with C = v."""

    variances: Sequence[float]
    subset_sizes: Sequence[int] | None = None

    def trial(self, design: Design, split: Split, outcome: Outcome, seed: int) -> Trial:
        axes = Axes.of(design, split.train)
        return Trial(axes.centred_scores(axes.path(outcome.labels, self.variances))[:, split.held])

    def fit(self, design: Design, outcome: Outcome, setting: int, seed: int) -> Fit:
        axes = Axes.of(design, np.arange(len(outcome)))
        solution = axes.path(outcome.labels, self.variances[: setting + 1])[-1]
        return linear_fit(design, axes.weights(design, solution), solution[-1], f"variance={self.variances[setting]:g}")

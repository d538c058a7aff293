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


@kernel
def log_loss(scores: Array, labels: Array) -> float:
    total = 0.0
    for score, label in zip(scores, labels):  # noqa: B905 (Numba's zip has no `strict`)
        total += max(score, 0.0) + np.log1p(np.exp(-abs(score))) - label * score
    return total


@kernel
def _newton_step(axes: Array, lengths: Array, curvature: Array, penalties: Array, gradient: Array) -> Array:
    """Solve Hessian · step = gradient, well enough for Newton's method to keep its pace."""
    diagonal = lengths * curvature.mean() + penalties
    step, residual = np.zeros(len(gradient)), gradient.copy()
    direction = residual / diagonal
    size = first_size = residual @ direction
    for _ in range(2 * len(gradient)):
        if size <= 1e-3 * first_size:
            break
        image = axes @ (curvature * (direction @ axes)) + penalties * direction
        length = size / (direction @ image)
        step += length * direction
        residual -= length * image
        previous, size = size, residual @ (residual / diagonal)
        direction = residual / diagonal + size / previous * direction
    return step


@kernel
def _ridge_path(axes: Array, labels: Array, offset: Array, costs: Array) -> Array:
    """`axes` has orthogonal rows, of which the last is all ones, for the intercept."""
    path, weights, scores = np.empty((len(costs), len(axes))), np.zeros(len(axes)), offset.copy()
    lengths = (axes * axes).sum(axis=1)
    for index, cost in enumerate(costs):
        penalties = np.full(len(axes), 1 / cost)
        penalties[-1] = 0
        loss = log_loss(scores, labels) + penalties @ weights**2 / 2
        for _ in range(100):
            fitted = 1 / (1 + np.exp(-scores))
            gradient = axes @ (labels - fitted) - penalties * weights
            step = _newton_step(axes, lengths, fitted * (1 - fitted) + 1e-12, penalties, gradient)
            moved, promised, length = step @ axes, step @ gradient, 1.0
            while True:
                trial = log_loss(scores + length * moved, labels) + penalties @ (weights + length * step) ** 2 / 2
                if trial <= loss * (1 + 1e-13) or length < 1e-8:
                    break
                length /= 2
            weights, scores, loss = weights + length * step, scores + length * moved, trial
            if promised <= 1e-7 * loss:
                break
        path[index] = weights
    return path


class Axes:
    """The principal axes of some training rows, and where every row of the fold lies on them."""

    def __init__(self, inputs: FloatMatrix, train: IndexArray, dual: bool) -> None:
        """`inputs` is the fold's Gram matrix if `dual`, and otherwise its values."""
        if dual:
            inputs = inputs.take(train, axis=1)
            inputs -= inputs.mean(axis=1, keepdims=True)
        self.dual, self._inputs = dual, inputs - inputs[train].mean(axis=0, dtype=np.float64)
        own = self._inputs[train]
        squares, vectors = np.linalg.eigh(own if dual else own.T @ own)
        real = squares > 1e-11 * max(squares.max(initial=0), 1.0)
        self.squares, vectors = squares[real], vectors[:, real]
        self._rotation = vectors / np.sqrt(self.squares) if dual else vectors
        self.coordinates = np.ones((len(self.squares) + 1, len(train)))
        self.coordinates[:-1] = (vectors * np.sqrt(self.squares) if dual else own @ vectors).T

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
        """On the training rows if `dual`, and otherwise on the columns."""
        coefficients = solutions[..., :-1] @ self._rotation.T
        return coefficients - coefficients.mean(axis=-1, keepdims=True) if self.dual else coefficients

    def centred_scores(self, solutions: Array) -> Array:
        """Of every row of the fold, less the training mean."""
        return self.coefficients(solutions) @ self._inputs.T

    def weights(self, design: Design, solution: FloatVector) -> FloatVector:
        return design.combine_rows(self.coefficients(solution)) if self.dual else self.coefficients(solution)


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

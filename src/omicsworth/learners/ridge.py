"""Linear models with an L2 penalty: minimise loss + ‖w‖² / (2C), with a free intercept if the loss has one.

The rows are rotated once to their principal axes, of which there are at most as many as rows. The Hessian is nearly
diagonal there, so a Newton step takes a few conjugate-gradient products, and each C starts from the one before.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from omicsworth.core.arrays import Array, FloatMatrix, FloatVector, IndexArray
from omicsworth.core.kernels import allocating_step, generic_kernel
from omicsworth.learners.base import Design, Fit, Learner, Trial, linear_fit
from omicsworth.outcomes.folds import Split
from omicsworth.outcomes.logistic_loss import LogisticLoss
from omicsworth.outcomes.outcome import Outcome

MOST_NEWTON_STEPS = 100


class Expansion(Protocol):
    """A loss's first two derivatives at some scores."""

    @property
    def residuals(self) -> Array:
        """The negative gradient."""

    @property
    def curvature(self) -> Array:
        """Its mean is about that of the Hessian's diagonal."""

    def hessian_times(self, change: Array) -> Array: ...


class RidgeLoss(Protocol):
    """A convex function of the training rows' scores, as a named tuple with `compiled_methods`."""

    @property
    def has_intercept(self) -> bool: ...

    def value_at(self, scores: Array) -> float: ...

    def expansion_at(self, scores: Array) -> Expansion: ...


@allocating_step
def _newton_step(axes: Array, lengths: Array, expansion: Expansion, penalties: Array, gradient: Array) -> Array:
    """Solve Hessian · step = gradient by conjugate gradients, well enough for Newton's method to keep its pace."""
    diagonal = lengths * expansion.curvature.mean() + penalties
    step = np.zeros(len(gradient))
    residual = gradient.copy()
    direction = residual / diagonal
    size = first_size = residual @ direction
    for _ in range(2 * len(gradient)):
        if size <= 1e-3 * first_size:
            break
        image = axes @ expansion.hessian_times(direction @ axes) + penalties * direction
        length = size / (direction @ image)
        step += length * direction
        residual -= length * image
        previous = size
        size = residual @ (residual / diagonal)
        direction = residual / diagonal + size / previous * direction
    return step


@allocating_step
def _squared_lengths(axes: Array) -> Array:
    lengths = np.zeros(len(axes))
    for axis in range(len(axes)):
        for coordinate in axes[axis]:
            lengths[axis] += coordinate * coordinate
    return lengths


@generic_kernel
def _ridge_path(loss: RidgeLoss, axes: Array, penalised: Array, offset: Array, costs: Array) -> Array:
    """`axes` has orthogonal rows. `penalised` is 1 for each, or 0 for an intercept's row of ones."""
    path = np.empty((len(costs), len(axes)))
    weights = np.zeros(len(axes))
    scores = offset.copy()
    lengths = _squared_lengths(axes)
    for index, cost in enumerate(costs):
        penalties = penalised / cost
        objective = loss.value_at(scores) + penalties @ weights**2 / 2
        promised = np.inf
        for _ in range(MOST_NEWTON_STEPS):
            expansion = loss.expansion_at(scores)
            gradient = axes @ expansion.residuals - penalties * weights
            step = _newton_step(axes, lengths, expansion, penalties, gradient)
            score_step = step @ axes
            promised = step @ gradient
            length = 1.0
            while True:
                new_scores = scores + length * score_step
                new_weights = weights + length * step
                new_objective = loss.value_at(new_scores) + penalties @ new_weights**2 / 2
                if new_objective <= objective * (1 + 1e-13) or length < 1e-20:
                    break
                length /= 2
            weights = new_weights
            scores = new_scores
            objective = new_objective
            if promised <= 1e-7 * objective:
                break
        # The loss of separable classes can be so near 0 that rounding is all that is left of it.
        if not promised <= 1e-7 * objective + 1e-9:
            raise FloatingPointError("Ridge regression did not converge.")
        for axis, weight in enumerate(weights):
            path[index, axis] = weight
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
        self, loss: RidgeLoss, costs: Sequence[float] | FloatVector, offset: FloatVector | None = None
    ) -> FloatMatrix:
        """Per C, the weights on the axes and then the mean score. `offset` is a fixed part of the scores."""
        offset = np.zeros(self.coordinates.shape[1]) if offset is None else np.ascontiguousarray(offset)
        penalised = np.ones(len(self.coordinates))
        penalised[-1] = 0
        fitted = slice(None) if loss.has_intercept else slice(-1)
        path = np.zeros((len(costs), len(self.coordinates)))
        path[:, fitted] = _ridge_path(loss, self.coordinates[fitted], penalised[fitted], offset, np.array(costs, float))
        return path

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
        path = axes.path(LogisticLoss.of(outcome.labels), self.variances)
        return Trial(axes.centred_scores(path)[:, split.held])

    def fit(self, design: Design, outcome: Outcome, setting: int, seed: int) -> Fit:
        axes = Axes.of(design, np.arange(len(outcome)))
        solution = axes.path(LogisticLoss.of(outcome.labels), self.variances[: setting + 1])[-1]
        return linear_fit(design, axes.weights(design, solution), solution[-1], f"variance={self.variances[setting]:g}")

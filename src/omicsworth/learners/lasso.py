"""Logistic regression with an L1 penalty and a free intercept: minimise Σ log-loss + ‖w‖₁ / C.

Each C starts from the one before. Proximal Newton steps, by coordinate descent, run on a working set of columns, which
grows by those that most violate the optimality conditions until none does.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from omicsworth.core.arrays import Array, FloatMatrix, FloatVector, IndexArray, Labels, submatrix
from omicsworth.core.kernels import summing_kernel
from omicsworth.learners.base import Design, Fit, Learner, Trial, linear_fit
from omicsworth.learners.ridge import log_loss
from omicsworth.outcomes.folds import Split
from omicsworth.outcomes.outcome import Outcome

MOST_SWEEPS = 300


@summing_kernel
def _descend(
    columns: Array, curvature: Array, residual: Array, weights: Array, penalty: float, tolerance: float
) -> None:
    """Coordinate descent on the quadratic model. The columns are centred under `curvature`, so the intercept rests."""
    stiffness = np.zeros(len(columns))
    for index in range(len(columns)):
        for row in range(len(residual)):
            stiffness[index] += curvature[row] * columns[index, row] * columns[index, row]
    visit_all, first_progress = True, 0.0
    for sweep in range(MOST_SWEEPS):
        progress = 0.0
        for index in range(len(columns)):
            if stiffness[index] <= 1e-20 or not (visit_all or weights[index] != 0):
                continue
            column, slope = columns[index], np.float32(0)
            for row in range(len(residual)):
                slope += column[row] * residual[row]
            pull = slope + stiffness[index] * weights[index]
            change = np.sign(pull) * max(abs(pull) - penalty, 0.0) / stiffness[index] - weights[index]
            if change != 0:
                weights[index] += change
                progress += stiffness[index] * change * change
                for row in range(len(residual)):
                    residual[row] -= np.float32(change) * curvature[row] * column[row]
        first_progress = progress if sweep == 0 else first_progress
        settled = progress <= max(tolerance, 1e-3 * first_progress)
        if settled and visit_all:
            break
        visit_all = settled or sweep % 8 == 7


def _solve_working_set(
    columns: FloatMatrix, labels: FloatVector, weights: FloatVector, scores: FloatVector, penalty: float
) -> tuple[FloatVector, FloatVector]:
    """New weights and training scores. `columns` has one row per working column."""
    loss = log_loss(scores, labels) + penalty * np.abs(weights).sum()
    for _ in range(50):
        fitted = (1 + np.tanh(scores / 2)) / 2
        curvature, residual = np.maximum(fitted * (1 - fitted), 1e-9), labels - fitted
        shift, single = residual.sum() / curvature.sum(), curvature.astype(np.float32)
        centred = columns - (columns @ single / single.sum())[:, None]
        target = weights.copy()
        _descend(centred, single, (residual - shift * curvature).astype(np.float32), target, penalty, 1e-9 * loss)
        moved, length = (target - weights).astype(np.float32) @ centred + shift, 1.0
        while True:
            stepped = weights + length * (target - weights)
            trial = log_loss(scores + length * moved, labels) + penalty * np.abs(stepped).sum()
            if trial <= loss or length < 1e-4:
                break
            length /= 2
        weights, scores, gain, loss = stepped, scores + length * moved, loss - trial, trial
        if gain <= 1e-5 * loss:
            break
    return weights, scores


def lasso_path(
    design: Design, train: IndexArray, labels: Labels, costs: Sequence[float]
) -> tuple[FloatMatrix, FloatVector]:
    """The weights for each C, and the mean training score."""
    path, mean_scores = np.zeros((len(costs), len(design.columns))), np.zeros(len(costs))
    weights, targets = np.zeros(len(design.columns)), labels.astype(np.float64)
    scores, residual = (
        np.full(len(train), math.log(targets.mean() / (1 - targets.mean()))),
        np.zeros(design.matrix.n_rows, np.float32),
    )
    for index, cost in enumerate(costs):
        for growth in range(30):
            residual[train] = targets - (1 + np.tanh(scores / 2)) / 2
            excess = np.where(weights == 0, np.abs(design.combine_rows(residual)) * cost - 1, 0)
            violators = np.flatnonzero(excess > 0.01)
            if not len(violators) and (growth > 0 or not weights.any()):
                break
            entering = violators[np.argsort(-excess[violators], kind="stable")[: max(len(train) // 2, 50)]]
            working = np.union1d(np.flatnonzero(weights), entering)
            columns = submatrix(design.matrix.take(design.columns[working]), train).T
            weights[working], scores = _solve_working_set(columns, targets, weights[working], scores, 1 / cost)
        path[index], mean_scores[index] = weights, scores.mean()
    return path, mean_scores


@dataclass(frozen=True)
class LassoLearner(Learner):
    """A Laplace prior of variance v on the weights is the penalty with C = √(v/2)."""

    variances: Sequence[float]
    subset_sizes: Sequence[int] | None = None

    @property
    def costs(self) -> list[float]:
        return [math.sqrt(variance / 2) for variance in self.variances]

    def trial(self, design: Design, split: Split, outcome: Outcome, seed: int) -> Trial:
        path, _ = lasso_path(design, split.train, outcome.labels, self.costs)
        used = path.any(axis=0)
        scores = path[:, used] @ design.matrix.take(design.columns[used]).T
        return Trial(scores[:, split.held] - scores[:, split.train].mean(axis=1, keepdims=True))

    def fit(self, design: Design, outcome: Outcome, setting: int, seed: int) -> Fit:
        path, mean_scores = lasso_path(design, np.arange(len(outcome)), outcome.labels, self.costs[: setting + 1])
        return linear_fit(design, path[-1], mean_scores[-1], f"variance={self.variances[setting]:g}")

"""Logistic regression with an L1 penalty and a free intercept: minimise Σ log-loss + ‖w‖₁ / C.

Each C starts from the one before. Proximal Newton steps run on a working set of columns, which grows by those that most
violate the optimality conditions, until all columns meet them. A step's quadratic model is minimised by coordinate
descent. That crawls on correlated columns under a weak penalty, and then an exact active-set method takes over.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from omicsworth.core.arrays import Array, FloatMatrix, FloatVector, IndexArray, submatrix
from omicsworth.core.kernels import summing_kernel
from omicsworth.errors import InputError
from omicsworth.learners.base import Design, Fit, Learner, Trial, linear_fit
from omicsworth.outcomes.folds import Split
from omicsworth.outcomes.outcome import Outcome

TOLERANCE = 0.01
"""How far a column's slope may be from what optimality demands, as a share of the penalty."""
MOST_SWEEPS = 300
MOST_NEWTON_STEPS = 50
DESCENT_ROUNDS = 10
MOST_ROUNDS = 200

ModelMinimiser = Callable[[FloatMatrix, FloatVector, FloatVector, FloatVector, float, float], tuple[Array, Array]]
"""From the columns, curvature, residual, weights, penalty and loss to the best weights and the change in the scores."""


@summing_kernel
def _descend(
    columns: Array, curvature: Array, residual: Array, weights: Array, penalty: float, tolerance: float
) -> None:
    """Coordinate descent on the quadratic model. The columns are centred under `curvature`, so the intercept rests."""
    stiffness = np.zeros(len(columns))
    for index in range(len(columns)):
        for row in range(len(residual)):
            stiffness[index] += curvature[row] * columns[index, row] * columns[index, row]
    visit_all = True
    first_progress = 0.0
    for sweep in range(MOST_SWEEPS):
        progress = 0.0
        for index in range(len(columns)):
            if stiffness[index] <= 1e-20 or not (visit_all or weights[index] != 0):
                continue
            column = columns[index]
            slope = np.float32(0)
            for row in range(len(residual)):
                slope += column[row] * residual[row]
            pull = slope + stiffness[index] * weights[index]
            change = np.sign(pull) * max(abs(pull) - penalty, 0.0) / stiffness[index] - weights[index]
            if change != 0:
                weights[index] += change
                progress += stiffness[index] * change * change
                for row in range(len(residual)):
                    residual[row] -= np.float32(change) * curvature[row] * column[row]
        if sweep == 0:
            first_progress = progress
        settled = progress <= max(tolerance, 1e-3 * first_progress)
        if settled and visit_all:
            break
        visit_all = settled or sweep % 8 == 7


def _by_descent(
    columns: FloatMatrix, curvature: FloatVector, residual: FloatVector, start: FloatVector, penalty: float, loss: float
) -> tuple[Array, Array]:
    """Minimise the quadratic model roughly, in single precision."""
    single = curvature.astype(np.float32)
    centred = columns - (columns @ single / single.sum())[:, None]
    weights = start.copy()
    _descend(centred, single, residual.astype(np.float32), weights, penalty, 1e-9 * loss)
    return weights, (weights - start).astype(np.float32) @ centred


def _by_active_set(
    columns: FloatMatrix, curvature: FloatVector, residual: FloatVector, start: FloatVector, penalty: float, loss: float
) -> tuple[Array, Array]:
    """Minimise the quadratic model exactly. While the weights keep their signs, that is one linear system."""
    centred = columns - (columns @ curvature / curvature.sum())[:, None]
    scaled = centred * np.sqrt(curvature)
    hessian = scaled @ scaled.T
    # Columns may depend on each other. Damping shortens the step but does not move the point at which steps end.
    hessian[np.diag_indices_from(hessian)] *= 1 + 1e-10
    hessian[np.diag_indices_from(hessian)] += 1e-30
    slopes = centred @ residual
    weights = start.copy()
    signs = np.sign(weights)
    for _ in range(10 * len(weights)):
        active = np.flatnonzero(signs)
        if len(active):
            rows = hessian[active]
            step = lapack.dposv(rows[:, active], slopes[active] - penalty * signs[active])[1]
            shrinking = step * signs[active] < 0
            to_zero = np.divide(-weights[active], step, out=np.full(len(step), np.inf), where=shrinking)
            length = min(to_zero.min(), 1)
            weights[active] += length * step
            slopes -= length * step @ rows
            if length < 1:
                leaving = active[to_zero.argmin()]
                weights[leaving] = signs[leaving] = 0
                continue
        pulls = np.where(signs == 0, np.abs(slopes), 0)
        entering = pulls.argmax()
        if pulls[entering] <= penalty * (1 + TOLERANCE / 10):
            break
        signs[entering] = np.sign(slopes[entering])
    return weights, (weights - start) @ centred


def _solve_working_set(
    columns: FloatMatrix,
    outcome: Outcome,
    weights: FloatVector,
    scores: FloatVector,
    penalty: float,
    minimise_model: ModelMinimiser,
) -> tuple[FloatVector, FloatVector]:
    """Better weights and their training scores. `columns` has one row per working column."""

    def objective(weights: FloatVector, scores: FloatVector) -> float:
        return float(outcome.loss(scores) + penalty * np.abs(weights).sum())

    loss = objective(weights, scores)
    for _ in range(MOST_NEWTON_STEPS):
        gradient, curvature = outcome.derivatives(scores)
        curvature = np.maximum(curvature, 1e-9)
        intercept_step = -gradient.sum() / curvature.sum()
        residual = -gradient - intercept_step * curvature
        target, score_step = minimise_model(columns, curvature, residual, weights, penalty, loss)
        score_step = score_step + intercept_step
        length = 1.0
        while True:
            new_weights = weights + length * (target - weights)
            new_scores = scores + length * score_step
            new_loss = objective(new_weights, new_scores)
            if new_loss <= loss * (1 + 1e-13) or length < 1e-4:
                break
            length /= 2
        gain = loss - new_loss
        weights = new_weights
        scores = new_scores
        loss = new_loss
        if gain <= 1e-5 * loss:
            break
    return weights, scores


def _violations(
    design: Design, train: IndexArray, outcome: Outcome, weights: FloatVector, scores: FloatVector, cost: float
) -> FloatVector:
    """How far each column is from optimal. C times its slope should be its weight's sign, or within ±1 if that is 0."""
    gradient = outcome.derivatives(scores)[0]
    residual = np.zeros(design.matrix.n_rows)
    # Centred, so that a column's offset does not count.
    residual[train] = gradient.mean() - gradient
    slopes = design.combine_rows(residual) * cost
    violations = np.abs(slopes) - 1
    used = np.flatnonzero(weights)
    violations[used] = np.abs(slopes[used] - np.sign(weights[used]))
    return violations


def _solve(
    design: Design, train: IndexArray, outcome: Outcome, start: FloatVector, scores: FloatVector, cost: float
) -> tuple[FloatVector, FloatVector]:
    """The weights for one C and their training scores, from other weights and theirs."""
    weights = start.copy()
    minimise_model: ModelMinimiser = _by_descent
    for finished_rounds in range(MOST_ROUNDS):
        violations = _violations(design, train, outcome, weights, scores, cost)
        violators = np.flatnonzero(violations > TOLERANCE)
        if not len(violators) and (finished_rounds or not weights.any()):
            return weights, scores
        outsiders = violators[weights[violators] == 0]
        descent_has_stalled = finished_rounds >= DESCENT_ROUNDS or (finished_rounds and not len(outsiders))
        if descent_has_stalled:
            minimise_model = _by_active_set
        worst_first = outsiders[np.argsort(-violations[outsiders], kind="stable")]
        working = np.union1d(np.flatnonzero(weights), worst_first[: max(len(train) // 2, 50)])
        columns = submatrix(design.matrix.take(design.columns[working]), train).T
        weights[working], scores = _solve_working_set(
            columns, outcome, weights[working], scores, 1 / cost, minimise_model
        )
    raise InputError(f"The lasso with variance {2 * cost**2:g} cannot be solved accurately. Use smaller variances.")


def lasso_path(
    design: Design, train: IndexArray, outcome: Outcome, costs: Sequence[float]
) -> tuple[FloatMatrix, FloatVector]:
    """The weights for each C, and the mean training score."""
    path = np.zeros((len(costs), len(design.columns)))
    mean_scores = np.zeros(len(costs))
    weights: FloatVector = np.zeros(len(design.columns))
    scores: FloatVector = np.full(len(train), outcome.null_score)
    for index, cost in enumerate(costs):
        weights, scores = _solve(design, train, outcome, weights, scores, cost)
        path[index] = weights
        mean_scores[index] = scores.mean()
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
        path, _ = lasso_path(design, split.train, outcome, self.costs)
        used = path.any(axis=0)
        scores = path[:, used] @ design.matrix.take(design.columns[used]).T
        return Trial(scores[:, split.held] - scores[:, split.train].mean(axis=1, keepdims=True))

    def fit(self, design: Design, outcome: Outcome, setting: int, seed: int) -> Fit:
        path, mean_scores = lasso_path(design, np.arange(len(outcome)), outcome, self.costs[: setting + 1])
        return linear_fit(design, path[-1], mean_scores[-1], f"variance={self.variances[setting]:g}")

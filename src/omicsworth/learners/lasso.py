"""Linear models with an L1 penalty: minimise loss + ‖w‖₁ / C, with a free intercept if the loss has one.

Each C starts from the one before. Proximal Newton steps run on a working set of columns, which grows by those that most
violate the optimality conditions, until all columns meet them. A step's quadratic model is minimised by coordinate
descent. That crawls on correlated columns under a weak penalty, and then an exact active-set method takes over.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import lapack

from omicsworth.core.arrays import Array, FloatMatrix, FloatVector, IndexArray, submatrix
from omicsworth.core.kernels import summing_kernel
from omicsworth.errors import InputError
from omicsworth.learners.base import Design, Fit, Learner, Trial, linear_fit
from omicsworth.outcomes.folds import Split
from omicsworth.outcomes.least_squares import LassoLoss, LeastSquares, SummedLoss
from omicsworth.outcomes.outcome import Outcome

TOLERANCE = 0.01
"""How far a column's slope may be from what optimality demands, as a share of the penalty."""
MOST_SWEEPS = 300
MOST_NEWTON_STEPS = 50
DESCENT_ROUNDS = 10
MOST_ROUNDS = 200

ModelMinimiser = Callable[[LeastSquares, FloatMatrix, FloatVector, float, float], tuple[Array, Array]]
"""From the model, columns, weights, penalty and objective to the best weights and the change in the scores."""


@summing_kernel
def _descend(
    columns: Array, curvature: Array, residual: Array, weights: Array, penalty: float, tolerance: float
) -> None:
    """Coordinate descent on the quadratic model. The columns are centred, so the intercept rests."""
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
    model: LeastSquares, columns: FloatMatrix, start: FloatVector, penalty: float, objective: float
) -> tuple[Array, Array]:
    """Minimise the quadratic model roughly, in single precision."""
    centred = model.centre(columns, np.float32)
    curvature = model.curvature.astype(np.float32)
    weights = start.copy()
    _descend(centred, curvature, model.residual.astype(np.float32), weights, penalty, 1e-9 * objective)
    return weights, model.score_step((weights - start).astype(np.float32), columns, centred)


def _by_active_set(
    model: LeastSquares, columns: FloatMatrix, start: FloatVector, penalty: float, objective: float, tolerance: float
) -> tuple[Array, Array]:
    """Minimise the quadratic model exactly. While the weights keep their signs, that is one linear system."""
    centred = model.centre(columns, np.float64)
    scaled = centred * np.sqrt(model.curvature)
    hessian = scaled @ scaled.T
    # Columns may depend on each other. Damping shortens the step but does not move the point at which steps end.
    hessian[np.diag_indices_from(hessian)] *= 1 + 1e-10
    hessian[np.diag_indices_from(hessian)] += 1e-30
    slopes = centred @ model.residual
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
        if pulls[entering] <= penalty * (1 + tolerance / 10):
            break
        signs[entering] = np.sign(slopes[entering])
    return weights, model.score_step(weights - start, columns, centred)


def _solve_working_set(
    columns: FloatMatrix,
    loss: LassoLoss,
    weights: FloatVector,
    scores: FloatVector,
    penalty: float,
    minimise_model: ModelMinimiser,
) -> tuple[FloatVector, FloatVector]:
    """Better weights and their training scores. `columns` has one row per working column."""

    def objective_at(weights: FloatVector, scores: FloatVector) -> float:
        return float(loss.value_at(scores) + penalty * np.abs(weights).sum())

    objective = objective_at(weights, scores)
    for _ in range(MOST_NEWTON_STEPS):
        target, score_step = minimise_model(loss.least_squares_at(scores), columns, weights, penalty, objective)
        length = 1.0
        while True:
            new_weights = weights + length * (target - weights)
            new_scores = scores + length * score_step
            new_objective = objective_at(new_weights, new_scores)
            if new_objective <= objective * (1 + 1e-13) or length < 1e-4:
                break
            length /= 2
        gain = objective - new_objective
        weights = new_weights
        scores = new_scores
        objective = new_objective
        if gain <= 1e-5 * objective:
            break
    return weights, scores


class LassoSolver:
    """The lasso on some training rows. It starts without weights, and moves from each solution to the next."""

    def __init__(self, design: Design, train: IndexArray, loss: LassoLoss) -> None:
        self._design = design
        self._train = train
        self._loss = loss
        self.weights: FloatVector = np.zeros(len(design.columns))
        self.scores: FloatVector = np.full(len(train), loss.null_score)
        """Of the training rows."""
        self.slopes = self._current_slopes()
        """How fast the loss falls with each column's weight."""

    def solve(self, cost: float, tolerance: float = TOLERANCE) -> None:
        """Move to the solution for this C, or raise FloatingPointError."""
        minimise_model: ModelMinimiser = _by_descent
        for finished_rounds in range(MOST_ROUNDS):
            used = np.flatnonzero(self.weights != 0)
            violations = self._violations(used, cost)
            violators = np.flatnonzero(violations > tolerance)
            if not len(violators) and (finished_rounds or not len(used)):
                return
            outsiders = violators[self.weights[violators] == 0]
            descent_has_stalled = finished_rounds >= DESCENT_ROUNDS or (finished_rounds and not len(outsiders))
            if descent_has_stalled:
                minimise_model = partial(_by_active_set, tolerance=tolerance)
            worst_first = outsiders[np.argsort(-violations[outsiders], kind="stable")]
            working = np.union1d(used, worst_first[: max(len(self._train) // 2, 50)])
            self._improve(working, cost, minimise_model)
        raise FloatingPointError("The lasso did not converge.")

    def _improve(self, working: IndexArray, cost: float, minimise_model: ModelMinimiser) -> None:
        values = self._design.matrix.take(self._design.columns[working])
        columns = submatrix(values, self._train).T
        self.weights[working], self.scores = _solve_working_set(
            columns, self._loss, self.weights[working], self.scores, 1 / cost, minimise_model
        )
        self.slopes = self._current_slopes()

    def _current_slopes(self) -> FloatVector:
        gradient = self._loss.gradient_at(self.scores)
        residual = np.zeros(self._design.matrix.n_rows)
        # Centred, so that a column's offset does not count.
        residual[self._train] = gradient.mean() - gradient
        return self._design.combine_rows(residual)

    def _violations(self, used: IndexArray, cost: float) -> FloatVector:
        """How far each column is from optimal. C times its slope should be its weight's sign, or within ±1 at 0."""
        slopes = self.slopes * cost
        violations = np.abs(slopes) - 1
        violations[used] = np.abs(slopes[used] - np.sign(self.weights[used]))
        return violations


def lasso_path(
    design: Design, train: IndexArray, outcome: Outcome, costs: Sequence[float]
) -> tuple[FloatMatrix, FloatVector]:
    """The weights for each C, and the mean training score."""
    path = np.zeros((len(costs), len(design.columns)))
    mean_scores = np.zeros(len(costs))
    solver = LassoSolver(design, train, SummedLoss(outcome))
    for index, cost in enumerate(costs):
        try:
            solver.solve(cost)
        except FloatingPointError:
            message = f"The lasso with variance {2 * cost**2:g} cannot be solved accurately. Use smaller variances."
            raise InputError(message) from None
        path[index] = solver.weights
        mean_scores[index] = solver.scores.mean()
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

"""Solve the soft-margin SVM's dual on a kernel matrix, along a rising path of C.

With signed coefficients a: maximise tᵀa − aᵀKa/2, where Σa = 0 and each t·a lies in [0, C]. Sequential minimal
optimisation (Fan, Chen and Lin 2005), started from the previous C, is fastest for most problems. It crawls when C is
large and the classes overlap in few dimensions. There an interior-point method takes over, whose work depends on the
kernel's rank and hardly on C.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import lapack

from omicsworth.core.arrays import Array, FloatMatrix, FloatVector
from omicsworth.core.kernels import summing_kernel
from omicsworth.core.threads import shared_property
from omicsworth.learners.lapack import thin_factor

TOLERANCE = 1e-3
FAR = 1e100


@summing_kernel
def _position(values: Array, wanted: float) -> int:
    found = len(values)
    for index in range(len(values)):
        found = min(found, index if values[index] == wanted else len(values))
    return found


@summing_kernel
def _pair_steps(gram: Array, low: Array, high: Array, coefficients: Array, slopes: Array, budget: int) -> float:
    """Improve two coefficients at a time, keeping `slopes` at t − Ka. Returns the intercept, or FAR if over budget."""
    n_rows, diagonal = len(slopes), np.diag(gram).copy()
    cannot_rise, cannot_fall = np.where(coefficients < high, 0.0, FAR), np.where(coefficients > low, 0.0, FAR)
    merits = slopes - cannot_rise
    top = merits.max()
    for _ in range(budget):
        rising = _position(merits, top)
        row, own_diagonal, best, bottom = gram[rising], diagonal[rising], 0.0, FAR
        for index in range(n_rows):
            slope = slopes[index] + cannot_fall[index]
            gap = max(top - slope, 0.0)
            merits[index] = gap * gap / max(own_diagonal + diagonal[index] - 2 * row[index], 1e-12)
            best = merits[index] if merits[index] > best else best
            bottom = slope if slope < bottom else bottom
        if top - bottom < TOLERANCE:
            free = (cannot_rise == 0) & (cannot_fall == 0)
            return slopes[free].mean() if free.any() else (top + bottom) / 2
        falling = _position(merits, best)
        other = gram[falling]
        up, down = high[rising] - coefficients[rising], coefficients[falling] - low[falling]
        length = min(
            (top - slopes[falling]) / max(own_diagonal + diagonal[falling] - 2 * row[falling], 1e-12), up, down
        )
        coefficients[rising] = high[rising] if length == up else coefficients[rising] + length
        coefficients[falling] = low[falling] if length == down else coefficients[falling] - length
        for index in (rising, falling):
            cannot_rise[index] = 0.0 if coefficients[index] < high[index] else FAR
            cannot_fall[index] = 0.0 if coefficients[index] > low[index] else FAR
        top = -FAR
        for index in range(n_rows):
            slopes[index] -= length * (row[index] - other[index])
            merits[index] = slopes[index] - cannot_rise[index]
            top = merits[index] if merits[index] > top else top
    return FAR


class HingeProblem:
    """`rank` is an upper limit on the kernel's rank, which tells how soon the interior-point method pays."""

    def __init__(self, gram: FloatMatrix, targets: FloatVector, rank: int | None = None) -> None:
        self.gram, self.targets = np.ascontiguousarray(gram), targets
        self.budget = 10 * len(targets) + 2_000_000 // len(targets) + min(rank or len(targets), len(targets)) ** 2 // 2

    def path(self, costs: Sequence[float]) -> tuple[FloatMatrix, FloatVector]:
        """The coefficients and the intercept for each C."""
        solutions = [self.solve(costs[0])]
        for cost in costs[1:]:
            solutions.append(self.solve(cost, solutions[-1][0]))
        return np.array([own for own, _ in solutions]), np.array([intercept for _, intercept in solutions])

    def solve(self, cost: float, start: FloatVector | None = None) -> tuple[FloatVector, float]:
        """`start` must sum to 0 and lie within the bounds."""
        coefficients: FloatVector = np.zeros(len(self.targets))
        slopes = self.targets.copy()
        if start is not None and start.any():
            fitted = self.gram @ start
            stretch = min(float(self.targets @ start) / max(float(start @ fitted), 1e-300), cost / np.abs(start).max())
            coefficients, slopes = stretch * start, slopes - stretch * fitted
            coefficients = np.where(np.abs(coefficients) > cost * (1 - 1e-12), cost * self.targets, coefficients)
        bounds = np.minimum(cost * self.targets, 0), np.maximum(cost * self.targets, 0)
        intercept = _pair_steps(self.gram, *bounds, coefficients, slopes, self.budget)
        if intercept != FAR:
            return coefficients, intercept
        # A larger C is harder still, so only a start that is already the answer is worth a look.
        self.budget = len(self.targets)
        return _interior_point(self.factor, self.targets, cost)

    @shared_property
    def factor(self) -> FloatMatrix:
        return thin_factor(self.gram)


def _interior_point(factor: FloatMatrix, targets: FloatVector, cost: float) -> tuple[FloatVector, float]:
    """Mehrotra's predictor-corrector. Each step solves one system in the primal weights and the intercept."""
    n_rows, rank = factor.shape
    centre = factor.mean(axis=0)
    signed = np.column_stack([factor - centre, np.ones(n_rows)]) * targets[:, None]
    ridge = np.append(np.ones(rank), 0.0)
    # Rows 0 and 1: each multiplier and its room below C. Their partners: the margin's surplus and the hinge loss.
    weights, duals, slacks = np.zeros(rank + 1), np.full((2, n_rows), cost / 2), np.ones((2, n_rows))
    for _ in range(80):
        imbalance = duals[0] @ signed - ridge * weights
        shortfall = 1 - signed @ weights - slacks[1] + slacks[0]
        gap = float(np.vdot(duals, slacks))
        if gap < 1e-8 * duals[0].sum() and np.abs(shortfall).max() < 1e-6:
            break
        softness = 1 / (slacks / duals).sum(axis=0)
        scaled = signed * np.sqrt(softness)[:, None]
        triangle, failed = lapack.dpotrf(scaled.T @ scaled + np.diag(ridge))
        if failed:
            break
        wanted = -duals * slacks
        for corrector in (False, True):
            pull = shortfall + wanted[0] / duals[0] - wanted[1] / duals[1]
            weight_step = lapack.dpotrs(triangle, imbalance + (softness * pull) @ signed)[0]
            dual_step = softness * (pull - signed @ weight_step) * np.array([[1.0], [-1.0]])
            slack_step = (wanted - slacks * dual_step) / duals
            length = 1 / max(-(dual_step / duals).min(), -(slack_step / slacks).min(), 0.995)
            if not corrector:
                reached = np.vdot(duals + min(length, 1) * dual_step, slacks + min(length, 1) * slack_step)
                wanted = wanted + (reached / gap) ** 3 * gap / (2 * n_rows) - dual_step * slack_step
        weights, duals, slacks = (
            now + 0.995 * length * change
            for now, change in ((weights, weight_step), (duals, dual_step), (slacks, slack_step))
        )
    coefficients = duals[0] * targets
    return coefficients, float(weights[-1] - centre @ (coefficients @ factor))

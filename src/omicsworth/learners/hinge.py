"""Solve the soft-margin SVM's dual on a kernel matrix, along a rising path of C.

With signed coefficients a: maximise tᵀa − aᵀKa/2, where Σa = 0 and each t·a lies in [0, C]. Sequential minimal
optimisation (SMO; Fan, Chen and Lin 2005), started from the previous C, is fastest for most problems. It crawls when C
is large and the classes overlap in few dimensions. There an interior-point method takes over. No answer is returned
until its duality gap has been checked on the kernel itself.
"""

from collections.abc import Sequence

import numpy as np

from omicsworth.core.arrays import Array, FloatMatrix, FloatVector
from omicsworth.core.kernels import kernel, summing_kernel
from omicsworth.core.threads import shared_property
from omicsworth.errors import InputError
from omicsworth.learners.interior_point import interior_points
from omicsworth.learners.lapack import thin_factor

TOLERANCE = 1e-3
"""How far a margin may be from where the optimality conditions put it. This is libsvm's default."""
GAP_TOLERANCE = 1e-6
FINISHING_STEPS_PER_ROW = 2000
FAR = 1e100
"""Stands for infinity, which a summing kernel may not meet."""


@summing_kernel
def _position(values: Array, wanted: float) -> int:
    found = len(values)
    for index in range(len(values)):
        found = min(found, index if values[index] == wanted else len(values))
    return found


@summing_kernel
def _pair_steps(gram: Array, low: Array, high: Array, coefficients: Array, slopes: Array, budget: int) -> float:
    """Improve two coefficients at a time, keeping `slopes` at t − Ka. Returns the intercept, or FAR if over budget."""
    n_rows = len(slopes)
    diagonal = np.diag(gram).copy()
    cannot_rise = np.where(coefficients < high, 0.0, FAR)
    cannot_fall = np.where(coefficients > low, 0.0, FAR)
    merits = slopes - cannot_rise
    top = merits.max()
    for _ in range(budget):
        # The coefficient with the steepest slope rises. Its partner is the one with which the objective gains most.
        rising = _position(merits, top)
        rising_row = gram[rising]
        rising_diagonal = diagonal[rising]
        best = 0.0
        bottom = FAR
        for index in range(n_rows):
            slope = slopes[index] + cannot_fall[index]
            gap = max(top - slope, 0.0)
            merits[index] = gap * gap / max(rising_diagonal + diagonal[index] - 2 * rising_row[index], 1e-12)
            best = merits[index] if merits[index] > best else best
            bottom = slope if slope < bottom else bottom
        if top - bottom < TOLERANCE:
            free = (cannot_rise == 0) & (cannot_fall == 0)
            return slopes[free].mean() if free.any() else (top + bottom) / 2
        falling = _position(merits, best)
        falling_row = gram[falling]

        room_above = high[rising] - coefficients[rising]
        room_below = coefficients[falling] - low[falling]
        curvature = max(rising_diagonal + diagonal[falling] - 2 * rising_row[falling], 1e-12)
        length = min((top - slopes[falling]) / curvature, room_above, room_below)
        coefficients[rising] = high[rising] if length == room_above else coefficients[rising] + length
        coefficients[falling] = low[falling] if length == room_below else coefficients[falling] - length
        for index in (rising, falling):
            cannot_rise[index] = 0.0 if coefficients[index] < high[index] else FAR
            cannot_fall[index] = 0.0 if coefficients[index] > low[index] else FAR

        top = -FAR
        for index in range(n_rows):
            slopes[index] -= length * (rising_row[index] - falling_row[index])
            merits[index] = slopes[index] - cannot_rise[index]
            top = merits[index] if merits[index] > top else top
    return FAR


@kernel
def _is_optimal(gram: Array, targets: Array, cost: float, coefficients: Array, intercept: float) -> bool:
    """Whether Σa is 0 and the duality gap is closed, when each margin is allowed TOLERANCE."""
    gap = 0.0
    total = 0.0
    balance = 0.0
    fitted = np.zeros(len(targets))
    for support in np.flatnonzero(coefficients):
        for column in range(len(targets)):
            fitted[column] += coefficients[support] * gram[support, column]
    for row in range(len(targets)):
        multiplier = targets[row] * coefficients[row]
        surplus = targets[row] * (fitted[row] + intercept) - 1
        gap += multiplier * max(surplus - TOLERANCE, 0.0) + (cost - multiplier) * max(-surplus - TOLERANCE, 0.0)
        total += multiplier
        balance += coefficients[row]
    return gap + abs(balance) <= GAP_TOLERANCE * total


class HingeProblem:
    """`rank` is an upper limit on the kernel's rank, which tells how soon the interior-point method pays."""

    def __init__(self, gram: FloatMatrix, targets: FloatVector, rank: int | None = None) -> None:
        if not np.isfinite(gram.trace()):
            raise FloatingPointError("The SVM's kernel has a value that is not a finite number.")
        self.gram = np.ascontiguousarray(gram)
        self.targets = targets
        n_rows = len(targets)
        rank = min(rank or n_rows, n_rows)
        self.budget = 10 * n_rows + 2_000_000 // n_rows + rank**2 // 2
        """The number of SMO steps that cost about as much as the interior-point method."""

    @shared_property
    def factor(self) -> FloatMatrix:
        return thin_factor(self.gram)

    def path(self, costs: Sequence[float]) -> tuple[FloatMatrix, FloatVector]:
        """The coefficients and the intercept for each C."""
        path = np.empty((len(costs), len(self.targets)))
        intercepts = np.empty(len(costs))
        coefficients = None
        for index, cost in enumerate(costs):
            coefficients, intercepts[index] = self.solve(cost, coefficients)
            path[index] = coefficients
        return path, intercepts

    def solve(self, cost: float, start: FloatVector | None = None) -> tuple[FloatVector, float]:
        """The coefficients and the intercept. `start` is the answer to a similar problem with the same targets."""
        cost = float(cost)
        coefficients, slopes = self._stretched(start, cost)
        intercept = self._improve(cost, coefficients, slopes, self.budget)
        if self._accepts(cost, coefficients, intercept):
            return coefficients, intercept

        # A larger C is harder still, so only a start that is already the answer is worth a look.
        self.budget = len(self.targets)
        for coefficients, intercept in interior_points(self.factor, self.targets, cost):
            if self._accepts(cost, coefficients, intercept):
                return coefficients, intercept

        # The factor lacks the kernel's last digits, which a huge C magnifies. SMO reads the kernel itself.
        slopes = self.targets - self.gram @ coefficients
        intercept = self._improve(cost, coefficients, slopes, FINISHING_STEPS_PER_ROW * len(self.targets))
        if self._accepts(cost, coefficients, intercept):
            return coefficients, intercept
        raise InputError(
            f"The SVM with C={cost:g} cannot be solved accurately on a kernel with values up to "
            f"{self.gram.diagonal().max():.2g}. Scale the features, or use a smaller C."
        )

    def _stretched(self, start: FloatVector | None, cost: float) -> tuple[FloatVector, FloatVector]:
        """The best multiple of `start` within the bounds, and the objective's slopes there."""
        if start is None or not start.any():
            return np.zeros(len(self.targets)), self.targets.copy()
        fitted = self.gram @ start
        best_stretch = float(self.targets @ start) / max(float(start @ fitted), 1e-300)
        stretch = min(best_stretch, cost / np.abs(start).max())
        coefficients = stretch * start
        at_bound = np.abs(coefficients) > cost * (1 - 1e-12)
        return np.where(at_bound, cost * self.targets, coefficients), self.targets - stretch * fitted

    def _improve(self, cost: float, coefficients: FloatVector, slopes: FloatVector, budget: int) -> float:
        low = np.minimum(cost * self.targets, 0)
        high = np.maximum(cost * self.targets, 0)
        return _pair_steps(self.gram, low, high, coefficients, slopes, budget)

    def _accepts(self, cost: float, coefficients: FloatVector, intercept: float) -> bool:
        # Written so that an intercept of NaN fails too.
        return abs(intercept) < FAR and _is_optimal(self.gram, self.targets, cost, coefficients, intercept)

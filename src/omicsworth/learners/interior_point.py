"""Mehrotra's predictor-corrector for the soft-margin SVM, on a factor F of the kernel K = FFᵀ.

Each step solves one linear system in the primal weights and the intercept, so its work depends on the kernel's rank
and hardly on C.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from omicsworth.core.arrays import FloatMatrix, FloatVector

MOST_STEPS = 200
TOWARDS_BOUNDARY = 0.995
"""The share of the way to the nearest bound that a step may go."""
OPPOSITE = np.array([[1.0], [-1.0]])


class _Point(NamedTuple):
    """An iterate, or a step from one. `duals` and `slacks` have one column per patient."""

    weights: FloatVector
    """The primal weights, and then the intercept."""
    duals: FloatMatrix
    """The multipliers, and their room below C."""
    slacks: FloatMatrix
    """The margins' surplus over 1, and the hinge losses. At the optimum, `duals * slacks` is 0."""

    @property
    def gap(self) -> float:
        return float(np.vdot(self.duals, self.slacks))

    def moved(self, step: "_Point", length: float) -> "_Point":
        return _Point(*(now + length * change for now, change in zip(self, step, strict=True)))

    def longest_move(self, step: "_Point") -> float:
        """The length at which a dual or a slack reaches 0, or a little over 1 if that is further."""
        fastest_fall = max(-(step.duals / self.duals).min(), -(step.slacks / self.slacks).min())
        return 1 / max(fastest_fall, TOWARDS_BOUNDARY)


class _NewtonSystem:
    """The optimality conditions, linearised at `point`. `signed` holds each patient's row times its target."""

    def __init__(self, signed: FloatMatrix, point: _Point) -> None:
        self.signed = signed
        self.point = point
        self.ridge = np.append(np.ones(len(point.weights) - 1), 0.0)
        self.imbalance = point.duals[0] @ signed - self.ridge * point.weights
        self.shortfall = 1 - signed @ point.weights - point.slacks[1] + point.slacks[0]
        self.softness = 1 / (point.slacks / point.duals).sum(axis=0)

    def triangle(self) -> FloatMatrix:
        """R such that RᵀR is the system's matrix."""
        scaled = self.signed * np.sqrt(self.softness)[:, None]
        triangle, failed = lapack.dpotrf(scaled.T @ scaled + np.diag(self.ridge))
        if failed:
            # Slower, but it does not square the condition number.
            return np.linalg.qr(np.vstack([scaled, np.diag(self.ridge)])).R
        return triangle

    def step(self, triangle: FloatMatrix, wanted: FloatMatrix, refinements: int) -> _Point:
        """The step that changes `duals * slacks` by `wanted` and meets the other conditions."""
        duals = self.point.duals
        pull = self.shortfall + wanted[0] / duals[0] - wanted[1] / duals[1]
        weight_step = np.zeros(len(self.ridge))
        multiplier_step = self.softness * pull
        # With a large C the weights are a tiny difference of huge multipliers, and one solution leaves too few digits.
        for _ in range(1 + refinements):
            residual = self.imbalance + multiplier_step @ self.signed - self.ridge * weight_step
            correction = lapack.dpotrs(triangle, residual)[0]
            weight_step += correction
            multiplier_step -= self.softness * (self.signed @ correction)
        dual_step = multiplier_step * OPPOSITE
        return _Point(weight_step, dual_step, (wanted - self.point.slacks * dual_step) / duals)


def _next_point(system: _NewtonSystem) -> _Point:
    point = system.point
    triangle = system.triangle()
    products = point.duals * point.slacks
    predictor = system.step(triangle, -products, refinements=0)
    reached = point.moved(predictor, min(point.longest_move(predictor), 1))
    centring = (reached.gap / point.gap) ** 3 * point.gap / products.size
    corrector = system.step(triangle, centring - products - predictor.duals * predictor.slacks, refinements=2)
    return point.moved(corrector, TOWARDS_BOUNDARY * point.longest_move(corrector))


def interior_points(factor: FloatMatrix, targets: FloatVector, cost: float) -> Iterator[tuple[FloatVector, float]]:
    """Ever closer answers, as signed coefficients and an intercept. The caller judges which is close enough."""
    n_rows, rank = factor.shape
    centre = factor.mean(axis=0)
    signed = np.column_stack([factor - centre, np.ones(n_rows)]) * targets[:, None]
    point = _Point(weights=np.zeros(rank + 1), duals=np.full((2, n_rows), cost / 2), slacks=np.ones((2, n_rows)))
    for _ in range(MOST_STEPS):
        system = _NewtonSystem(signed, point)
        relative_gap = point.gap / point.duals[0].sum()
        if relative_gap < 1e-8 and np.abs(system.shortfall).max() < 1e-6:
            coefficients = point.duals[0] * targets
            yield coefficients, float(point.weights[-1] - centre @ (coefficients @ factor))
        if relative_gap < 1e-18:
            return
        point = _next_point(system)

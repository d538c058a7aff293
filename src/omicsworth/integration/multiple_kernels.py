"""Find the mixture μ of kernels whose SVM has the lowest dual optimum J(μ) (Lanckriet et al. 2004).

Closed-form updates of μ alternate with the SVM. They crawl when the kernels are much alike, as those of wide assays
are. Cutting planes then finish: J is convex, and any SVM's coefficients give a plane that lies below it.
"""

from typing import NamedTuple

import numpy as np

from omicsworth.core.arrays import Array, FloatVector
from omicsworth.learners.hinge import HingeProblem

MOST_UPDATES = 50
MOST_PLANES = 1000


class MixedSvm(NamedTuple):
    """The SVM on one mixture of the kernels."""

    mixture: FloatVector
    coefficients: FloatVector
    intercept: float
    squared_norms: FloatVector
    """aᵀKa for each kernel."""
    plane: FloatVector
    """The dual objective of these coefficients on each kernel alone. For every μ, J(μ) ≥ μ · plane."""
    optimum: float
    """J of this mixture."""


def _mixed_svm(
    kernels: Array, targets: FloatVector, cost: float, mixture: FloatVector, start: FloatVector | None
) -> MixedSvm:
    coefficients, intercept = HingeProblem(np.tensordot(mixture, kernels, 1), targets).solve(cost, start)
    squared_norms = np.maximum(kernels @ coefficients @ coefficients, 0)
    plane = targets @ coefficients - squared_norms / 2
    return MixedSvm(
        mixture=mixture,
        coefficients=coefficients,
        intercept=intercept,
        squared_norms=squared_norms,
        plane=plane,
        optimum=float(mixture @ plane),
    )


def _lowest_point(planes: Array) -> tuple[FloatVector, float]:
    """The mixture at which the highest of the planes is lowest, and that height."""
    # A slow import that most problems never need. `milp` calls the same solver as `linprog`, with less overhead.
    from scipy.optimize import milp

    n_planes, n_kernels = planes.shape
    # The unknowns are the mixture and then the height. The mixture sums to 1, and no plane is above the height.
    height = np.append(np.zeros(n_kernels), 1)
    rows = np.vstack([1 - height, np.column_stack([planes, -np.ones(n_planes)])])
    lower = np.append(1, np.full(n_planes, -np.inf))
    upper = np.append(1, np.zeros(n_planes))
    found = milp(height, constraints=(rows, lower, upper), options={"presolve": False})
    return np.maximum(found.x[:-1], 0), found.fun


def _by_cutting_planes(kernels: Array, targets: FloatVector, cost: float, tried: list[MixedSvm]) -> MixedSvm:
    for _ in range(MOST_PLANES):
        best = min(tried, key=lambda svm: svm.optimum)
        mixture, lower_bound = _lowest_point(np.array([svm.plane for svm in tried]) / best.optimum)
        if lower_bound > 1 - 1e-5:
            return best
        tried = [*tried, _mixed_svm(kernels, targets, cost, mixture, best.coefficients)]
    raise RuntimeError(f"Multiple kernel learning with C={cost:g} did not converge.")


def best_mixture(kernels: Array, targets: FloatVector, cost: float) -> MixedSvm:
    """A mixture whose J is proven to be within 0.1% of the lowest."""
    tried = [_mixed_svm(kernels, targets, cost, np.full(len(kernels), 1 / len(kernels)), None)]
    for _ in range(MOST_UPDATES):
        svm = tried[-1]
        norms = svm.mixture * np.sqrt(svm.squared_norms)
        updated = norms / norms.sum() if norms.sum() > 0 else svm.mixture
        if np.abs(updated - svm.mixture).max() < 1e-4:
            if svm.plane.min() >= (1 - 1e-3) * svm.optimum:
                return svm
            break
        tried.append(_mixed_svm(kernels, targets, cost, updated, svm.coefficients))
    return _by_cutting_planes(kernels, targets, cost, tried)

"""Solve (K + λI)a = b for many λ at the cost of less than one decomposition.

K = QTQᵀ with T tridiagonal, and with b along Q's first column, which makes this Lanczos's method. So the reduction can
stop as soon as what is left of K adds no more than rounding error. That is early if K has low rank or is well
conditioned, as the kernels of few and of very many features are.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import lapack

from omicsworth.core.arrays import FloatMatrix, FloatVector
from omicsworth.learners.lapack import tridiagonal_steps

ROUNDING = np.finfo(np.float64).eps


def solve_shifted(gram: FloatMatrix, right_side: FloatVector, shifts: Sequence[float]) -> FloatMatrix:
    """One row per shift. There are at least two patients."""
    packed = np.empty((len(gram) + 1, len(gram) + 1), order="F")
    # With b as a border around K, the first reflector turns b onto the first axis.
    packed[0] = 0
    packed[1:, 0] = right_side
    packed[1:, 1:] = gram.T
    solutions = np.zeros((len(shifts), len(gram)))
    for scales, beside in tridiagonal_steps(packed):
        size = len(scales) - 1
        diagonal = packed.diagonal()[1 : size + 1]
        rotated = beside[0] * np.eye(size, 1)
        # The smallest shift is the last to converge, so it tells soonest that more steps are needed.
        for index in np.argsort(shifts):
            solution = lapack.dgtsv(beside[1:-1], diagonal + shifts[index], beside[1:-1], rotated)[3][:, 0]
            solutions[index, :size] = solution
            residual = abs(beside[-1] * solution[-1])
            if residual > ROUNDING * diagonal.max() * np.linalg.norm(solution):
                break
        else:
            break
    return lapack.dormqr("L", "N", packed[1:, :size], scales[:size], solutions.T, len(shifts))[0].T

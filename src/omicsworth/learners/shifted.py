"""Solve (K + λI)a = b for many λ at the cost of one decomposition."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import lapack

from omicsworth.arrays import Array, FloatMatrix
from omicsworth.learners.lapack import tridiagonal_form


def solve_shifted(gram: FloatMatrix, right_sides: FloatMatrix, shifts: Sequence[float]) -> Array:
    """Indexed by shift, row and right side. K = QTQᵀ with T tridiagonal costs a third of an eigendecomposition."""
    n_rows = len(gram)
    reflectors, scales, diagonal, beside = tridiagonal_form(gram)

    def rotate(vectors: FloatMatrix, transpose: str) -> FloatMatrix:
        return np.vstack(
            [vectors[:1], lapack.dormqr("L", transpose, reflectors, scales, vectors[1:], vectors.shape[1])[0]]
        )

    rotated = rotate(right_sides, "T")
    solutions = [lapack.dgtsv(beside, diagonal + shift, beside, rotated)[3] for shift in shifts]
    return rotate(np.hstack(solutions), "N").reshape(n_rows, len(shifts), -1).transpose(1, 0, 2)

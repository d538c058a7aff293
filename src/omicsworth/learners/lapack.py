"""The LAPACK decompositions that NumPy lacks. SciPy's wrappers of them keep the GIL, so threads would take turns."""

import ctypes

import numpy as np
from numba.extending import get_cython_function_address

from omicsworth.arrays import Array, FloatMatrix, FloatVector


def _call(routine: str, *arguments: Array | int) -> None:
    """On the lower triangle. Fortran takes every argument by address, and the status last."""
    arrays = [np.array(own, np.intc) if isinstance(own, int) else own for own in (*arguments, 0)]
    signature = ctypes.CFUNCTYPE(None, ctypes.c_char_p, *[ctypes.c_void_p] * len(arrays))
    address = get_cython_function_address("scipy.linalg.cython_lapack", routine)
    signature(address)(b"L", *(own.ctypes.data for own in arrays))


def tridiagonal_form(symmetric: FloatMatrix) -> tuple[FloatMatrix, FloatVector, FloatVector, FloatVector]:
    """QTQᵀ, as Q's reflectors and their scales, then T's diagonal and the entries beside it."""
    size, packed = len(symmetric), np.array(symmetric.T, np.float64, order="F")
    diagonal, beside, scales = np.empty(size), np.empty(size - 1), np.empty(size - 1)
    _call("dsytrd", size, packed, size, diagonal, beside, scales, np.empty(64 * size), 64 * size)
    return np.asfortranarray(packed[1:, :-1]), scales, diagonal, beside


def thin_factor(gram: FloatMatrix) -> FloatMatrix:
    """F with FFᵀ = K, and as few columns as K's rank."""
    size, triangle = len(gram), np.array(gram.T, np.float64, order="F")
    order, rank, tolerance = np.empty(size, np.intc), np.zeros(1, np.intc), 1e-11 * triangle.diagonal().max()
    _call("dpstrf", size, triangle, size, order, rank, np.array(tolerance), np.empty(2 * size))
    return np.tril(triangle[:, : rank[0]])[np.argsort(order)]

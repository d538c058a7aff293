"""The LAPACK decompositions that NumPy lacks. SciPy's wrappers of them keep the GIL, so threads would take turns."""

import ctypes
from collections.abc import Iterator

import numpy as np
from numba.extending import get_cython_function_address

from omicsworth.core.arrays import Array, FloatMatrix, FloatVector

PANEL = 32


def _call(library: str, routine: str, *arguments: Array | int | float | bytes) -> None:
    """Fortran takes every argument by address."""
    arrays = [np.asarray(argument, np.intc if isinstance(argument, int) else None) for argument in arguments]
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", routine)
    ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(arrays))(address)(*(array.ctypes.data for array in arrays))


def tridiagonal_steps(packed: FloatMatrix) -> Iterator[tuple[FloatVector, FloatVector]]:
    """Reduce a symmetric matrix with contiguous columns to QTQᵀ in place, a few columns at a time.

    Each step gives the scales of Q's reflectors and the entries beside T's diagonal, for the columns that are done.
    `packed` then has T's diagonal, and the reflectors below it.
    """
    size = len(packed)
    scales = np.zeros(size)
    beside = np.zeros(size)
    work = np.empty((size, PANEL), order="F")
    for start in range(0, size, PANEL):
        end = min(start + PANEL, size)
        corner = packed[start:, start:]
        width = end - start
        _call("lapack", "dlatrd", b"L", len(corner), width, corner, size, beside[start:], scales[start:], work, size)
        yield scales[:end], beside[:end]
        update = -1.0, corner[width:], size, work[width:], size, 1.0, corner[width:, width:], size
        _call("blas", "dsyr2k", b"L", b"N", size - end, width, *update)


def thin_factor(gram: FloatMatrix) -> FloatMatrix:
    """F with FFᵀ = K, and as few columns as K's rank."""
    size = len(gram)
    triangle = np.array(gram.T, np.float64, order="F")
    order = np.empty(size, np.intc)
    rank = np.zeros(1, np.intc)
    # Just above rounding: features on a small scale beside one on a large scale must not be lost.
    tolerance = 1e-14 * triangle.diagonal().max()
    _call("lapack", "dpstrf", b"L", size, triangle, size, order, rank, tolerance, np.empty(2 * size), 0)
    return np.tril(triangle[:, : rank[0]])[np.argsort(order)]

"""Names for the arrays that pass between layers. Matrices have one row per patient."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
FloatVector: TypeAlias = NDArray[np.floating[Any]]
FloatMatrix: TypeAlias = NDArray[np.floating[Any]]
IndexArray: TypeAlias = NDArray[np.integer[Any]]
Integer: TypeAlias = Any
"""In a kernel, Python's and NumPy's integers are one type."""
Mask: TypeAlias = NDArray[np.bool_]
Labels: TypeAlias = NDArray[np.integer[Any]]
RankMatrix: TypeAlias = NDArray[np.uint16]

BLOCK_CELLS = 1_000_000
LARGEST_CALL = 9
"""Whole numbers up to this are taken for calls, and not for counts."""
MISSING_CALL = -128


def column_blocks(n_rows: int, n_columns: int) -> list[slice]:
    """Slices of the columns, each small enough that a float64 copy stays in the processor's cache."""
    width = max(BLOCK_CELLS // max(n_rows, 1), 1)
    return [slice(start, min(start + width, n_columns)) for start in range(0, n_columns, width)]


def submatrix(values: Array, rows: IndexArray, columns: IndexArray | slice = slice(None)) -> Array:
    """`values[rows][:, columns]` with contiguous columns, the layout that every kernel reads."""
    return values.T[columns].take(rows, axis=1).T


def joined_columns(parts: list[Array]) -> Array:
    """Side by side, with contiguous columns. A single part is not copied."""
    return parts[0] if len(parts) == 1 else np.concatenate([part.T for part in parts]).T


def as_floats(stored: Array, dtype: type[np.floating[Any]]) -> FloatMatrix:
    """A copy of stored values as floats, with NaN for a missing call."""
    values = stored.astype(dtype)
    if stored.dtype == np.int8:
        values[stored == MISSING_CALL] = np.nan
    return values

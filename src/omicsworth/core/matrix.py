"""Normalized rows, read by columns, so that a matrix of 900,000 features never has to exist in floats."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from threading import Event

import numpy as np

from omicsworth.core.arrays import (
    Array,
    FloatMatrix,
    FloatVector,
    IndexArray,
    Mask,
    RankMatrix,
    column_blocks,
    joined_columns,
    submatrix,
)
from omicsworth.core.threads import map_threads, shared_property

GRAM_PARTS = 4
GRAM_WIDTH = 2048
"""Columns per product: enough that adding up the results costs little beside it."""
EIGHTH = np.float32(1 / 8)


class Matrix:
    """One modality's normalized values in float32, with contiguous columns.

    `variable` gives the stored feature that each column came from. Columns are always asked for in rising order.
    """

    def __init__(self, n_rows: int, variable: IndexArray, read: Callable[[IndexArray], FloatMatrix]) -> None:
        self.n_rows = n_rows
        self.n_columns = len(variable)
        self.variable = variable
        self._read = read

    @staticmethod
    def of(values: FloatMatrix) -> "Matrix":
        columns = np.ascontiguousarray(values.T, np.float32)
        return Matrix(len(values), np.arange(len(columns)), lambda chosen: columns[chosen].T)

    @property
    def columns(self) -> IndexArray:
        return np.arange(self.n_columns)

    @property
    def parts(self) -> Sequence["Matrix"]:
        return [self]

    def split_columns(self, columns: IndexArray) -> list[IndexArray]:
        """The same columns as positions in each of `parts`."""
        return [columns]

    @shared_property
    def _held(self) -> Array:
        """One column per row. Genotypes and mutations scale to whole eighths, which are held as one byte each."""
        blocks = column_blocks(8 * self.n_rows, self.n_columns)
        eighths = np.empty((self.n_columns, self.n_rows), np.int8)
        inexact = Event()

        def read(block: slice) -> FloatMatrix:
            return self._read(np.arange(block.start, block.stop)).T

        def try_eighths(block: slice) -> None:
            if not inexact.is_set():
                scaled = read(block).astype(np.float32) / EIGHTH
                eighths[block] = scaled.clip(-64, 64)
                if not np.array_equal(eighths[block], scaled):
                    inexact.set()

        map_threads(try_eighths, blocks)
        if not inexact.is_set():
            return eighths
        floats = np.empty(eighths.shape, np.float32)
        map_threads(lambda block: np.copyto(floats[block], read(block)), blocks)
        return floats

    @property
    def _unit(self) -> float:
        return float(EIGHTH) if self._held.dtype == np.int8 else 1.0

    def take(self, columns: IndexArray) -> FloatMatrix:
        """The values for linear and kernel models, in which a category is a set of 0/1 columns."""
        held = self._held if len(columns) == self.n_columns else self._held[columns]
        if held.dtype == np.int8:
            return (held * EIGHTH).T
        return held.T

    def take_variables(self, columns: IndexArray) -> FloatMatrix:
        """One column for each variable among `columns`, as forests and the clinical kernel take them."""
        return self.take(columns)

    def blocks(self, columns: IndexArray) -> list[IndexArray]:
        return [columns[block] for block in column_blocks(self.n_rows, len(columns))]

    def combine_rows(self, coefficients: FloatVector, columns: IndexArray) -> FloatVector:
        """Xᵀa, with one coefficient for each row."""
        from omicsworth.core.products import column_products  # Normalizing alone need not import Numba.

        held = self._held
        scaled = coefficients.astype(np.float64) * self._unit
        blocks = column_blocks(self.n_rows // 16, len(columns))
        return np.concatenate([[], *map_threads(lambda block: column_products(held, columns[block], scaled), blocks)])

    def gram_of(self, columns: IndexArray) -> FloatMatrix:
        """The rows' inner products, in float64. The order of the sum is fixed, whatever the number of threads."""
        # A block's sums of products of eighths stay below 2²⁴, so single precision is exact, and twice as fast.
        held = self._held
        precision = np.float32 if self._held.dtype == np.int8 else np.float64

        def summed(starts: range) -> FloatMatrix:
            total = np.zeros((self.n_rows, self.n_rows))
            for start in starts:
                values: Array = held[columns[start : start + GRAM_WIDTH]].astype(precision)
                total += values.T @ values
            return total

        starts = range(0, len(columns), GRAM_WIDTH)
        n_parts = max(min(len(starts), GRAM_PARTS), 1)
        parts = [starts[part::GRAM_PARTS] for part in range(n_parts)]
        first, *others = map_threads(summed, parts)
        return sum(others, first) * self._unit**2

    @shared_property
    def gram(self) -> FloatMatrix:
        return self.gram_of(self.columns)

    @shared_property
    def ranks(self) -> RankMatrix:
        from omicsworth.core.ranks import variable_ranks  # Normalizing alone need not import Numba.

        return variable_ranks(self.take, self.columns, self.columns, np.arange(self.n_rows))


class ClinicalMatrix(Matrix):
    """Clinical values in both encodings. `nominal` marks the variables whose codes have no order."""

    def __init__(self, expanded: FloatMatrix, variable: IndexArray, coded: FloatMatrix, nominal: Mask) -> None:
        super().__init__(len(expanded), variable, lambda columns: expanded[:, columns])
        self._coded = coded.astype(np.float32)
        self.nominal = nominal

    def take_variables(self, columns: IndexArray) -> FloatMatrix:
        return np.asfortranarray(self._coded[:, np.unique(self.variable[columns])])


class Concatenation(Matrix):
    """Several modalities side by side. Nothing is copied until columns are asked for."""

    def __init__(self, parts: Sequence[Matrix]) -> None:
        self._parts = parts
        self.starts = np.cumsum([0, *(part.n_columns for part in parts)])
        firsts = np.cumsum([0, *(part.variable.max(initial=-1) + 1 for part in parts)])
        variable = np.concatenate([part.variable + first for part, first in zip(parts, firsts, strict=False)])
        super().__init__(parts[0].n_rows, variable, self.take)

    @property
    def parts(self) -> Sequence[Matrix]:
        return self._parts

    def split_columns(self, columns: IndexArray) -> list[IndexArray]:
        pieces = np.split(columns, columns.searchsorted(self.starts[1:-1]))
        return [piece - start for piece, start in zip(pieces, self.starts, strict=False)]

    def _pieces(self, columns: IndexArray) -> list[tuple[Matrix, IndexArray]]:
        """The parts that have some of `columns`, each with its positions. Without columns, the first part."""
        pairs = list(zip(self.parts, self.split_columns(columns), strict=True))
        return [(part, piece) for part, piece in pairs if len(piece)] or pairs[:1]

    def take(self, columns: IndexArray) -> FloatMatrix:
        return joined_columns([part.take(piece) for part, piece in self._pieces(columns)])

    def take_variables(self, columns: IndexArray) -> FloatMatrix:
        return joined_columns([part.take_variables(piece) for part, piece in self._pieces(columns)])

    def combine_rows(self, coefficients: FloatVector, columns: IndexArray) -> FloatVector:
        return np.concatenate([part.combine_rows(coefficients, piece) for part, piece in self._pieces(columns)])

    def gram_of(self, columns: IndexArray) -> FloatMatrix:
        first, *others = (
            part.gram if len(piece) == part.n_columns else part.gram_of(piece) for part, piece in self._pieces(columns)
        )
        return sum(others, first)


@dataclass(frozen=True)
class RowsView:
    """Some rows and columns of a matrix, copied only when `view[:, block]` asks for them."""

    matrix: Matrix
    rows: IndexArray
    columns: IndexArray

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: tuple[slice, slice]) -> FloatMatrix:
        return submatrix(self.matrix.take(self.columns[index[1]]), self.rows[index[0]])


def side_by_side(parts: Sequence[Matrix]) -> Matrix:
    return parts[0] if len(parts) == 1 else Concatenation(parts)

"""Normalized rows, read by columns, so that a matrix of 900,000 features never has to exist in floats."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from omicsworth.arrays import FloatMatrix, IndexArray, Mask, RankMatrix, column_blocks
from omicsworth.threads import map_threads

HELD_CELLS = 100_000_000
GRAM_PARTS = 4


class Matrix:
    """One modality's normalized values in float32, with contiguous columns.

    `variable` gives the stored feature that each column came from. Columns are always asked for in rising order.
    """

    def __init__(self, n_rows: int, variable: IndexArray, read: Callable[[IndexArray], FloatMatrix]) -> None:
        self.n_rows, self.n_columns, self.variable, self._read = n_rows, len(variable), variable, read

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

    @cached_property
    def _held(self) -> FloatMatrix | None:
        return self._assemble(self.columns) if self.n_rows * self.n_columns <= HELD_CELLS else None

    def _assemble(self, columns: IndexArray) -> FloatMatrix:
        values = np.empty((self.n_rows, len(columns)), np.float32, order="F")

        def fill(block: slice) -> None:
            values[:, block] = self._read(columns[block])

        map_threads(fill, column_blocks(8 * self.n_rows, len(columns)))
        return values

    def take(self, columns: IndexArray) -> FloatMatrix:
        """The values for linear and kernel models, in which a category is a set of 0/1 columns."""
        if self._held is None:
            return self._assemble(columns)
        return self._held if len(columns) == self.n_columns else self._held.T[columns].T

    def take_variables(self, columns: IndexArray) -> FloatMatrix:
        """One column for each variable among `columns`, as forests and the clinical kernel take them."""
        return self.take(columns)

    def blocks(self, columns: IndexArray) -> list[IndexArray]:
        return [columns[block] for block in column_blocks(self.n_rows, len(columns))]

    def gram_of(self, columns: IndexArray) -> FloatMatrix:
        """The rows' inner products, in float64. The order of the sum is fixed, whatever the number of threads."""

        def summed(blocks: list[IndexArray]) -> FloatMatrix:
            total = np.zeros((self.n_rows, self.n_rows))
            for block in blocks:
                values = self.take(block).astype(np.float64)
                total += values @ values.T
            return total

        blocks = self.blocks(columns)
        first, *others = map_threads(
            summed, [blocks[part::GRAM_PARTS] for part in range(min(len(blocks), GRAM_PARTS) or 1)]
        )
        return sum(others, first)

    @cached_property
    def gram(self) -> FloatMatrix:
        return self.gram_of(self.columns)

    @cached_property
    def ranks(self) -> RankMatrix:
        from omicsworth.ranks import dense_ranks  # Normalizing alone should not pay for importing Numba.

        ranks = np.empty((self.n_rows, self.n_columns), np.uint16, order="F")
        for block in self.blocks(self.columns):
            ranks[:, block[0] : block[-1] + 1] = dense_ranks(self.take(block))
        return ranks


class ClinicalMatrix(Matrix):
    """Clinical values in both encodings. `nominal` marks the variables whose codes have no order."""

    def __init__(self, expanded: FloatMatrix, variable: IndexArray, coded: FloatMatrix, nominal: Mask) -> None:
        super().__init__(len(expanded), variable, lambda columns: expanded[:, columns])
        self._coded, self.nominal = coded.astype(np.float32), nominal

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

    def take(self, columns: IndexArray) -> FloatMatrix:
        pairs = zip(self.parts, self.split_columns(columns), strict=True)
        return np.concatenate([part.take(own).T for part, own in pairs]).T

    def take_variables(self, columns: IndexArray) -> FloatMatrix:
        pairs = zip(self.parts, self.split_columns(columns), strict=True)
        return np.concatenate([part.take_variables(own).T for part, own in pairs]).T

    @cached_property
    def gram(self) -> FloatMatrix:
        return sum((part.gram for part in self.parts[1:]), self.parts[0].gram)


def side_by_side(parts: Sequence[Matrix]) -> Matrix:
    return parts[0] if len(parts) == 1 else Concatenation(parts)

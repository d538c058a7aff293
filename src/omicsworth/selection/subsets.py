"""What every selector returns: nested sets of columns, of which the learner's inner loop picks one."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from omicsworth.core.arrays import IndexArray
from omicsworth.core.matrix import Matrix
from omicsworth.core.records import Record
from omicsworth.outcomes.outcome import Outcome

UNCOUNTED = -1


class Subsets(Record):
    """`entry[j]` is the first set that holds column j, or `len(sizes)` if none does.

    `sizes` rise, and are the same in every fold; a set is smaller when too few features qualify.
    """

    sizes: IndexArray
    entry: IndexArray
    n_discovered: int = UNCOUNTED
    n_uncorrelated: int = UNCOUNTED

    def columns(self, index: int) -> IndexArray:
        return np.flatnonzero(self.entry <= index)

    def nearest(self, size: int) -> int:
        """The set whose size is closest to `size`, by their ratio."""
        return int(np.abs(np.log(np.maximum(self.sizes, 1) / max(size, 1))).argmin())


class Selector(Protocol):
    def select(self, matrix: Matrix, rows: IndexArray, outcome: Outcome, seed: int) -> Subsets:
        """Choose among the columns, looking only at `rows`, whose outcome is `outcome`."""


def best_first(ranked: IndexArray, sizes: Sequence[int], n_columns: int) -> Subsets:
    """The sets formed by the first `sizes` columns of a ranking."""
    entry = np.full(n_columns, len(sizes), np.int16)
    entry[ranked] = np.searchsorted(sizes, np.arange(len(ranked)), side="right")
    return Subsets(np.array(sizes), entry)


def single_set(columns: IndexArray, n_columns: int) -> Subsets:
    return best_first(columns, [n_columns], n_columns)


class KeepAll:
    def select(self, matrix: Matrix, rows: IndexArray, outcome: Outcome, seed: int) -> Subsets:
        return single_set(matrix.columns, matrix.n_columns)

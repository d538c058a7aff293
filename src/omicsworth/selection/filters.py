"""Polewko-Klim's selection: test each feature, keep the SGoF discoveries, remove redundancy and take the top m."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from omicsworth.core.arrays import FloatVector, IndexArray, Labels, Mask, RankMatrix
from omicsworth.core.matrix import Matrix
from omicsworth.outcomes.outcome import Outcome
from omicsworth.selection.mdfs import MdfsTest
from omicsworth.selection.redundancy import prune_correlated
from omicsworth.selection.sgof import sgof_discoveries
from omicsworth.selection.subsets import UNCOUNTED, Subsets, best_first
from omicsworth.selection.utest import u_test


@dataclass(frozen=True)
class Filter:
    sizes: Sequence[int] = (100,)
    screen: str = "binomial"
    correlation: float = 0.7
    redundancy: str = "kept"
    count_uncorrelated: bool = False

    def test(self, ranks: RankMatrix, rows: IndexArray, labels: Labels, seed: int) -> tuple[FloatVector, FloatVector]:
        """Each column's statistic, larger for stronger evidence, and its p-value."""
        raise NotImplementedError

    def select(self, matrix: Matrix, rows: IndexArray, outcome: Outcome, seed: int) -> Subsets:
        statistics, p_values = self.test(matrix.ranks, rows, outcome.labels, seed)
        found = np.flatnonzero(self.passes_screen(p_values))
        ranked = found[np.lexsort((-statistics[found], p_values[found]))]
        # Counting means pruning past the top m, which only the outer fold's table needs.
        counting = self.count_uncorrelated and len(rows) == matrix.n_rows
        kept = self.prune(matrix, rows, ranked, len(ranked) if counting else max(self.sizes))
        subsets = best_first(kept, self.sizes, matrix.n_columns)
        return replace(subsets, n_discovered=len(found), n_uncorrelated=len(kept) if counting else UNCOUNTED)

    def passes_screen(self, p_values: FloatVector) -> Mask:
        if self.screen == "none":
            return p_values < 1
        return sgof_discoveries(p_values, 0.05, conservative=self.screen != "binomial")

    def prune(self, matrix: Matrix, rows: IndexArray, ranked: IndexArray, keep: int) -> IndexArray:
        return prune_correlated(
            matrix.ranks, rows, ranked, self.correlation, keep, against_any=self.redundancy == "any"
        )


class UTestFilter(Filter):
    def test(self, ranks: RankMatrix, rows: IndexArray, labels: Labels, seed: int) -> tuple[FloatVector, FloatVector]:
        return u_test(ranks, rows, labels)


class MdfsFilter(Filter):
    def __init__(self, **options: Any) -> None:
        super().__init__(**{name: options.pop(name) for name in Filter.__dataclass_fields__ if name in options})
        self.mdfs = MdfsTest(**options)

    def test(self, ranks: RankMatrix, rows: IndexArray, labels: Labels, seed: int) -> tuple[FloatVector, FloatVector]:
        return self.mdfs.run(ranks, rows, labels, seed)


class PairFilter(MdfsFilter):
    def __init__(self, **options: Any) -> None:
        super().__init__(dimensions=2, **options)

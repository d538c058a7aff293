"""Breiman's random forest with the classification defaults of R's randomForest: hard votes from fully grown trees."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from omicsworth.core.arrays import Array, FloatMatrix, FloatVector, Labels, RankMatrix, submatrix
from omicsworth.core.ranks import dense_ranks, variable_ranks
from omicsworth.core.records import Scorer
from omicsworth.core.threads import map_threads, shares
from omicsworth.learners.base import Design, Fit, Learner, Trial
from omicsworth.learners.gini import Gini
from omicsworth.learners.splitting import SplitRule
from omicsworth.learners.trees import count_oob_votes, count_votes, grow_trees, place_thresholds
from omicsworth.outcomes.folds import Split
from omicsworth.outcomes.outcome import Outcome

Result = TypeVar("Result")


class Forest(Scorer):
    """The nodes of all trees, laid out as the module `trees` describes. `sizes` are the trees' numbers of nodes."""

    column: Array
    threshold: Array
    child: Array
    sizes: Array

    def score(self, values: FloatMatrix) -> FloatVector:
        """The trees' mean vote. With two classes, that is the fraction of them that vote for class 1."""
        votes = count_votes(by_column(values), self.column, self.threshold, self.child, self.sizes)
        return votes / len(self.sizes)

    def by_trees(self, work: Callable[..., Result], seed: int) -> list[Result]:
        """Call a kernel on the nodes and each share of the trees' starts and seeds. `seed` is the forest's."""
        starts = np.cumsum(self.sizes) - self.sizes
        seeds = tree_seeds(seed, len(self.sizes))
        nodes = self.column, self.threshold, self.child
        return map_threads(lambda share: work(*nodes, starts[share], seeds[share]), shares(len(seeds)))

    def oob(self, values: FloatMatrix, seed: int, default: float) -> FloatVector:
        """Each training row's mean vote among the trees that did not see it, or `default` if there are none."""
        votes, voters = np.sum(self.by_trees(partial(count_oob_votes, by_column(values)), seed), axis=0)
        return np.where(voters > 0, votes / np.maximum(voters, 1), default)


class GrownForest(NamedTuple):
    forest: Forest
    oob: FloatVector


def by_column(values: FloatMatrix) -> Array:
    """The transpose, in the one type and layout that the kernels are compiled for."""
    return np.require(values.T, np.float32, ["C", "W"])


def tree_seeds(seed: int, trees: int) -> Array:
    return np.random.SeedSequence(seed).generate_state(trees, np.uint64)


def default_mtry(n_columns: int, factor: float = 1.0) -> int:
    return min(max(int(factor * math.sqrt(n_columns)), 1), n_columns)


class Sapling(NamedTuple):
    """A forest as `grow_trees` leaves it, without thresholds."""

    column: Array
    gap: Array
    child: Array
    sizes: Array

    @staticmethod
    def grown(ranks: RankMatrix, rule: SplitRule, seed: int, trees: int, mtry: int = 0) -> "Sapling":
        """Each node tries `mtry` columns; 0 means floor(√p)."""
        top_ranks = ranks.max(axis=0)
        seeds = tree_seeds(seed, trees)
        grow = partial(grow_trees, rule, ranks.T, top_ranks, mtry or default_mtry(ranks.shape[1]))
        parts = map_threads(lambda share: grow(seeds[share]), shares(trees))
        return Sapling(*map(np.concatenate, zip(*parts, strict=True)))

    def forest(self, values: FloatMatrix) -> Forest:
        threshold = place_thresholds(by_column(values), self.column, self.gap, self.child)
        return Forest(column=self.column, threshold=threshold, child=self.child, sizes=self.sizes)


def grow_forest(values: FloatMatrix, labels: Labels, seed: int, trees: int = 500, mtry: int = 0) -> GrownForest:
    values = by_column(values).T
    forest = Sapling.grown(dense_ranks(values), Gini.of(labels), seed, trees, mtry).forest(values)
    return GrownForest(forest, forest.oob(values, seed, labels.mean()))


@dataclass(frozen=True)
class ForestLearner(Learner):
    """`mtry` are multiples of √p. The outer fold picks one by out-of-bag error; inner folds use the middle one."""

    trees: int = 500
    mtry: Sequence[float] = (1.0,)
    subset_sizes: Sequence[int] | None = None

    def trial(self, design: Design, split: Split, outcome: Outcome, seed: int) -> Trial:
        ranks = variable_ranks(design.matrix.take_variables, design.columns, design.positions, split.train)
        mtry = default_mtry(ranks.shape[1], sorted(self.mtry)[len(self.mtry) // 2])
        grown, scores = self._grow(design, ranks, split, outcome.labels, seed, mtry)
        return Trial(scores[None], grown.oob)

    def fit(self, design: Design, outcome: Outcome, setting: int, seed: int) -> Fit:
        split = Split(np.arange(len(outcome)), np.arange(0))
        ranks = variable_ranks(design.matrix.take_variables, design.columns, design.positions, split.train)
        choices = sorted({default_mtry(ranks.shape[1], factor) for factor in self.mtry})
        grown = {mtry: self._grow(design, ranks, split, outcome.labels, seed, mtry)[0] for mtry in choices}
        best = min(choices, key=lambda mtry: np.count_nonzero((grown[mtry].oob > 0.5) != outcome.labels))
        return Fit(grown[best].forest, f"mtry={best}", oob=grown[best].oob)

    def _grow(
        self, design: Design, ranks: RankMatrix, split: Split, labels: Labels, seed: int, mtry: int
    ) -> tuple[GrownForest, FloatVector]:
        """The forest and its scores of the held rows. Values are read only of the variables that it splits on."""
        sapling = Sapling.grown(ranks, Gini.of(labels), seed, self.trees, mtry)
        used = np.bincount(sapling.column, minlength=design.positions[-1] + 1) > 0
        values = design.matrix.take_variables(design.columns[used[design.positions]])
        training = submatrix(values, split.train)
        renumbered = (np.cumsum(used) - 1).astype(np.uint32)[sapling.column]
        forest = sapling._replace(column=renumbered).forest(training)
        grown = GrownForest(replace(forest, column=sapling.column), forest.oob(training, seed, labels.mean()))
        return grown, forest.score(submatrix(values, split.held))

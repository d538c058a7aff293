"""Breiman's random forest with the classification defaults of R's randomForest: hard votes from fully grown trees."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from omicsworth.arrays import Array, FloatMatrix, FloatVector, Labels, submatrix
from omicsworth.learners.base import Design, Fit, Learner, Trial
from omicsworth.learners.trees import count_votes, grow_trees
from omicsworth.outcome import Split
from omicsworth.ranks import dense_ranks
from omicsworth.records import Scorer
from omicsworth.threads import map_threads, shares


class Forest(Scorer):
    """The trees' node arrays, one tree after the other; `trees` describes them."""

    column: Array
    threshold: Array
    child: Array
    sizes: Array

    def score(self, values: FloatMatrix) -> FloatVector:
        """The fraction of trees that vote for class 1."""
        votes = count_votes(by_column(values), self.column, self.threshold, self.child, self.sizes)
        return votes / len(self.sizes)


class GrownForest(NamedTuple):
    forest: Forest
    oob: FloatVector
    """Each training row's vote among the trees that did not see it, or the prevalence if there are none."""


def by_column(values: FloatMatrix) -> Array:
    return np.require(values.T, np.float32, ["C", "W"])


def tree_seeds(seed: int, trees: int) -> Array:
    return np.random.SeedSequence(seed).generate_state(trees, np.uint64)


def default_mtry(n_columns: int, factor: float = 1.0) -> int:
    return min(max(int(factor * math.sqrt(n_columns)), 1), n_columns)


def grow_forest(values: FloatMatrix, labels: Labels, seed: int, trees: int = 500, mtry: int = 0) -> GrownForest:
    """Each node tries `mtry` columns; 0 means floor(√p)."""
    columns = by_column(values)
    column_ranks = dense_ranks(columns.T).T
    top_ranks, classes, seeds = column_ranks.max(axis=1), labels.astype(np.int8), tree_seeds(seed, trees)
    mtry = mtry or default_mtry(len(columns))
    parts = map_threads(
        lambda share: grow_trees(columns, column_ranks, top_ranks, classes, mtry, seeds[share.start : share.stop]),
        shares(trees),
    )
    *nodes, votes, voters = zip(*parts, strict=True)
    n_voters = np.sum(voters, axis=0)
    oob = np.where(n_voters > 0, np.sum(votes, axis=0) / np.maximum(n_voters, 1), labels.mean())
    return GrownForest(Forest(*map(np.concatenate, nodes)), oob)


@dataclass(frozen=True)
class ForestLearner(Learner):
    """`mtry` are multiples of √p. The outer fold picks one by out-of-bag error; inner folds use the middle one."""

    trees: int = 500
    mtry: Sequence[float] = (1.0,)
    subset_sizes: Sequence[int] | None = None
    by_variable = True
    votes = True

    def trial(self, design: Design, split: Split, labels: Labels, seed: int) -> Trial:
        values = design.matrix.take_variables(design.columns)
        mtry = default_mtry(values.shape[1], sorted(self.mtry)[len(self.mtry) // 2])
        grown = grow_forest(submatrix(values, split.train), labels, seed, self.trees, mtry)
        return Trial(grown.forest.score(submatrix(values, split.held))[None], grown.oob)

    def fit(self, design: Design, labels: Labels, setting: int, seed: int) -> Fit:
        values = design.matrix.take_variables(design.columns)
        choices = sorted({default_mtry(values.shape[1], factor) for factor in self.mtry})
        grown = {mtry: grow_forest(values, labels, seed, self.trees, mtry) for mtry in choices}
        best = min(choices, key=lambda mtry: np.count_nonzero((grown[mtry].oob > 0.5) != labels))
        return Fit(grown[best].forest, f"mtry={best}", oob=grown[best].oob)

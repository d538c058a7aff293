"""Cut each column into a few bins, at equal or at random quantiles, for MDFS."""

import numpy as np

from omicsworth.core.arrays import Array, IndexArray, RankMatrix
from omicsworth.core.kernels import kernel

MOST_LEVELS = 5


def default_range(n_rows: int, dimensions: int, divisions: int) -> float:
    """The widest spread of bin sizes that still leaves about three rows in the smallest cell."""
    smallest = (3 / n_rows) ** (1 / dimensions)
    return float(np.clip((1 - smallest * (divisions + 1)) / (1 + smallest * (divisions - 1)), 0, 1))


def draw_cuts(n_rows: int, n_columns: int, divisions: int, spread: float, rng: np.random.Generator) -> IndexArray:
    """For each column, the positions among its sorted values of its thresholds."""
    widths = rng.uniform(1 - spread, 1 + spread, (n_columns, divisions + 1))
    steps = np.floor(n_rows * widths / widths.sum(axis=1, keepdims=True) + 0.5)[:, :-1]
    return np.minimum(steps.cumsum(axis=1), n_rows - 1).astype(np.int64)


def discretise(ranks: RankMatrix, rows: IndexArray, cuts: IndexArray, own_levels: bool) -> tuple[Array, IndexArray]:
    """The bins, one row per *column* of `ranks`, and each column's number of distinct values.

    A value's bin is the number of thresholds that it exceeds, so a threshold at the maximum separates nothing. With
    `own_levels` such a threshold moves below the maximum, and a column of at most MOST_LEVELS values is not cut.
    """
    return _discretise(np.ascontiguousarray(ranks.T), rows.astype(np.int64), cuts, own_levels)


@kernel
def _discretise(ranks: Array, rows: Array, cuts: Array, own_levels: bool) -> tuple[Array, Array]:
    bins = np.empty((len(ranks), len(rows)), np.uint8)
    n_levels = np.empty(len(ranks), np.int64)
    below = np.empty(ranks.shape[1] + 1, np.int32)
    bin_of = np.empty(ranks.shape[1], np.uint8)
    for column in range(len(ranks)):
        column_ranks = ranks[column]
        below[:] = 0
        for row in rows:
            below[column_ranks[np.uint64(row)] + np.uint64(1)] += 1
        # Turn the counts into the number of rows below each rank, and give each distinct value a bin.
        levels = 0
        total = 0
        below_top = 0
        for rank in range(len(bin_of)):
            count = below[rank + 1]
            bin_of[rank] = levels
            below[rank] = total
            below_top = total if count > 0 else below_top
            levels += count > 0
            total += count
        n_levels[column] = levels
        if not own_levels or levels > MOST_LEVELS:
            bin_of[:] = 0
            for cut in cuts[column]:
                position = min(cut, below_top - 1) if own_levels else cut
                for rank in range(len(bin_of)):
                    bin_of[rank] += below[rank] > position
        for position, row in enumerate(rows):
            bins[column, position] = bin_of[column_ranks[np.uint64(row)]]
    return bins, n_levels

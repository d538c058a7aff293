"""Remove features that repeat a better one."""

import numpy as np

from omicsworth.core.arrays import Array, IndexArray, RankMatrix
from omicsworth.core.kernels import kernel

BLOCK = 192


@kernel
def _unit_midranks(ranks: Array, rows: Array, columns: Array) -> Array:
    """Mid-ranks among `rows`, centred and of length 1, so that an inner product is Spearman's correlation."""
    units = np.empty((len(columns), len(rows)), np.float32)
    counts = np.zeros(ranks.shape[1], np.int64)
    midranks = np.empty(ranks.shape[1], np.int64)
    for index, column in enumerate(columns):
        column_ranks = ranks[column]
        for row in rows:
            counts[column_ranks[np.uint64(row)]] += 1
        below = 0
        squares = 0
        for rank in range(len(counts)):
            midranks[rank] = 2 * below + counts[rank] - len(rows)
            squares += counts[rank] * midranks[rank] * midranks[rank]
            below += counts[rank]
            counts[rank] = 0
        scale = 1 / np.sqrt(max(squares, 1))
        for position, row in enumerate(rows):
            units[index, position] = midranks[column_ranks[np.uint64(row)]] * scale
    return units


@kernel
def _strike_within(close: Array, alive: Array, against_any: bool) -> None:
    """Clear `alive` for each column that is close to a better one in the same block."""
    for better in range(len(alive)):
        if alive[better] or against_any:
            for worse in range(better + 1, len(alive)):
                alive[worse] &= not close[better, worse]


def prune_correlated(
    ranks: RankMatrix, rows: IndexArray, ranked: IndexArray, limit: float, keep: int, against_any: bool = False
) -> IndexArray:
    """Walk `ranked` from best to worst, keeping up to `keep` columns whose |Spearman| with better ones is ≤ `limit`.

    The better ones are those kept so far or, with `against_any`, all of them.
    """
    by_column = np.ascontiguousarray(ranks.T)
    kept = [ranked[:0]]
    # Tied calls can give a correlation of exactly `limit`, which rounding must not push over it.
    limit += 1e-6
    better = np.empty((len(ranked), len(rows)), np.float32)
    n_better = 0
    for start in range(0, len(ranked), BLOCK):
        columns = ranked[start : start + BLOCK]
        units = _unit_midranks(by_column, rows.astype(np.int64), columns.astype(np.int64))
        alive = np.abs(units @ better[:n_better].T).max(axis=1, initial=0) <= limit
        _strike_within(np.abs(units @ units.T) > limit, alive, against_any)
        kept.append(columns[alive])
        added = units if against_any else units[alive]
        better[n_better : n_better + len(added)] = added
        n_better += len(added)
        if sum(map(len, kept)) >= keep:
            break
    return np.concatenate(kept)[:keep]

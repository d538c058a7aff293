"""Rank each column once. The forest, the U-test, MDFS and Spearman's correlation then never sort."""

from collections.abc import Callable

import numpy as np

from omicsworth.core.arrays import Array, FloatMatrix, IndexArray, RankMatrix, column_blocks, submatrix
from omicsworth.core.kernels import kernel
from omicsworth.core.threads import map_threads

MOST_ROWS = 65_535


def dense_ranks(values: FloatMatrix) -> RankMatrix:
    """For each value, the number of distinct smaller values in its column, compared in single precision."""
    n_rows, n_columns = values.shape
    if n_rows > MOST_ROWS:
        raise ValueError(f"{n_rows:,} rows are more than the limit of {MOST_ROWS:,}.")
    ranks = np.empty((n_columns, n_rows), np.uint16)

    def rank_block(block: slice) -> None:
        # Adding zero turns -0.0 into 0.0, which has other bits.
        columns = np.add(values[:, block].T, np.float32(0), dtype=np.float32, order="C")
        keys = _sort_keys(columns.view(np.int32))
        keys.sort(axis=1)
        _number_sorted(keys, ranks[block])

    map_threads(rank_block, column_blocks(8 * n_rows, n_columns))
    return ranks.T


def variable_ranks(
    take: Callable[[IndexArray], FloatMatrix], columns: IndexArray, position: IndexArray, rows: IndexArray
) -> RankMatrix:
    """The ranks of `take(columns)[rows]`, read a block at a time. `position` gives each column's place in that."""
    ranks = np.empty((len(rows), position.max(initial=-1) + 1), np.uint16, order="F")

    def rank_block(block: slice) -> None:
        in_block = columns[position.searchsorted(block.start) : position.searchsorted(block.stop)]
        ranks[:, block] = dense_ranks(submatrix(take(in_block), rows))

    map_threads(rank_block, column_blocks(*ranks.shape))
    return ranks


@kernel
def _sort_keys(bits: Array) -> Array:
    """Integers that sort as the floats do and carry their row, since NumPy sorts far faster than it argsorts."""
    keys = np.empty(bits.shape, np.int64)
    for column in range(bits.shape[0]):
        for row in range(bits.shape[1]):
            word = np.int64(bits[column, row])
            keys[column, row] = ((word ^ ((word >> 31) & 0x7FFFFFFF)) << 16) | row
    return keys


@kernel
def _number_sorted(keys: Array, ranks: Array) -> None:
    """Write the rank of each sorted key to the row that it carries."""
    for column in range(keys.shape[0]):
        rank = 0
        previous = keys[column, 0] >> 16
        for key in keys[column]:
            rank += (key >> 16) != previous
            previous = key >> 16
            ranks[column, np.uint16(key)] = rank

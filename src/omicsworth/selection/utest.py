"""The two-sided Mann-Whitney U-test of every column, with the conventions of R's `wilcox.test`."""

from functools import cache

import numpy as np
from scipy.special import ndtr

from omicsworth.core.arrays import Array, FloatVector, IndexArray, Labels, RankMatrix
from omicsworth.core.kernels import kernel

EXACT_BELOW = 50


@kernel
def _rank_sums(ranks: Array, rows: Array, labels: Array) -> tuple[Array, Array]:
    """Per column: U, the number of pairs in which the case is larger, and Σ(t³ − t) over its groups of ties."""
    pairs = np.empty(len(ranks))
    ties = np.empty(len(ranks))
    counts = np.zeros(ranks.shape[1], np.int64)
    # One addition counts the rows in the low 32 bits and the cases in the high ones.
    weights = 1 + (labels.astype(np.int64) << 32)
    for column in range(len(ranks)):
        column_ranks = ranks[column]
        for position in range(len(rows)):
            counts[column_ranks[np.uint64(rows[position])]] += weights[position]
        controls_below = 0
        doubled_pairs = 0
        tied = 0
        for rank in range(len(counts)):
            size = counts[rank] & 0xFFFFFFFF
            cases = counts[rank] >> 32
            doubled_pairs += cases * (2 * controls_below + size - cases)
            controls_below += size - cases
            tied += size * size * size - size
            counts[rank] = 0
        pairs[column] = doubled_pairs / 2
        ties[column] = tied
    return pairs, ties


@cache
def _exact_cdf(n_cases: int, n_controls: int) -> FloatVector:
    """P(U ≤ u) without ties, by counting the sets of ranks that the cases could have."""
    n_rows = n_cases + n_controls
    ways = np.zeros((n_cases + 1, n_rows * n_cases + 1))
    ways[0, 0] = 1
    for rank in range(1, n_rows + 1):
        ways[1:, rank:] += ways[:-1, :-rank].copy()
    counts = ways[n_cases, n_cases * (n_cases + 1) // 2 :]
    return np.cumsum(counts) / counts.sum()


def u_test(ranks: RankMatrix, rows: IndexArray, labels: Labels) -> tuple[FloatVector, FloatVector]:
    """The distance of U from its null mean, and the p-value, which is 1 for a constant column."""
    n_rows = len(rows)
    n_cases = int(labels.sum())
    n_pairs = n_cases * (n_rows - n_cases)
    pairs, ties = _rank_sums(np.ascontiguousarray(ranks.T), rows.astype(np.int64), labels.astype(np.int8))
    distance = np.abs(pairs - n_pairs / 2)
    variance = n_pairs / 12 * (n_rows + 1 - ties / (n_rows * (n_rows - 1)))
    p_values = 2 * ndtr(-np.maximum(distance - 0.5, 0) / np.sqrt(np.maximum(variance, 1e-12)))
    if max(n_cases, n_rows - n_cases) < EXACT_BELOW:
        lower_tail = np.rint(n_pairs / 2 - distance[ties == 0]).astype(np.intp)
        p_values[ties == 0] = np.minimum(2 * _exact_cdf(n_cases, n_rows - n_cases)[lower_tail], 1)
    return distance, p_values

"""Grow trees by a split rule on bootstrap samples, and send rows down them.

A tree is three arrays over its nodes. A row at a node moves to `child[node]` if its value in `column[node]` is at most
`threshold[node]`, and to the node after that otherwise. A leaf has `child` 0, and its `threshold` is its vote.
Growing reads only ranks, and notes the two rows between which each split falls. Values are needed afterwards, and only
of the columns that were chosen, so a wide matrix never has to exist in floats.
"""

import numpy as np

from omicsworth.core.arrays import Array, Integer
from omicsworth.core.kernels import generic_kernel, kernel, step
from omicsworth.learners.splitting import (
    SplitRule,
    Workspace,
    best_split,
    highest_left_rank,
    make_workspace,
    random_below,
)


@step
def draw_sample(state: Array, counts: Array) -> None:
    """How often each row is in a bootstrap sample. It is the first use of a tree's seed, so it can be replayed."""
    counts[:] = 0
    for _ in range(len(counts)):
        counts[random_below(state, len(counts))] += 1


@step
def _partition(ranks: Array, rows: Array, weights: Array, limit: int, spare: Array) -> tuple[Integer, int]:
    """Move the rows ranked up to `limit` to the front. Returns their number and the gap's two rows, 16 bits each."""
    n_left = np.uint64(0)
    n_right = np.uint64(0)
    below = 0
    above = 1 << 32
    for position in range(len(rows)):
        row = rows[position]
        weight = weights[position]
        goes_left = ranks[row] <= limit
        key: Integer = np.int64(ranks[row]) << 16 | np.int64(row)
        below = max(below, key if goes_left else 0)
        above = min(above, 1 << 32 if goes_left else key)
        # Written to both sides and counted on one, so that there is no branch to guess.
        rows[n_left] = row
        weights[n_left] = weight
        spare[0, n_right], spare[1, n_right] = row, weight
        n_left += np.uint64(goes_left)
        n_right += np.uint64(not goes_left)
    for position in range(n_right):
        rows[n_left + position] = spare[0, position]
        weights[n_left + position] = spare[1, position]
    return np.int64(n_left), (below & 0xFFFF) << 16 | above & 0xFFFF


@step
def _midpoint(below: float, above: float) -> np.float32:
    middle = np.float32((np.float64(below) + np.float64(above)) / 2)
    return middle if middle < above else np.float32(below)


@step
def _set_span(spans: Array, node: int, start: Integer, end: Integer, weight: Integer) -> None:
    spans[node, 0] = start
    spans[node, 1] = end
    spans[node, 2] = weight


@step
def _grow(
    rule: SplitRule,
    ranks: Array,
    top_ranks: Array,
    mtry: int,
    sample: Array,
    spans: Array,
    spare: Array,
    work: Workspace,
    column: Array,
    gap: Array,
    child: Array,
) -> int:
    """Split nodes in the order of their creation. `spans` holds each node's part of `sample` and its weight."""
    node = 0
    n_nodes = 1
    while node < n_nodes:
        start = spans[node, 0]
        end = spans[node, 1]
        total = spans[node, 2]
        rows = sample[0, start:end]
        weights = sample[1, start:end]
        chosen = 0
        left_weight = 0
        full_total = rule.weigh_node(rows, weights, total, work)
        if full_total:
            chosen, left_weight = best_split(rule, ranks, top_ranks, rows, weights, full_total, mtry, work)
        if left_weight == 0:
            column[node] = 0
            child[node] = 0
            gap[node] = rule.leaf_vote(rows, weights, total, work)
        else:
            limit = highest_left_rank(ranks[chosen], rows, weights, left_weight, work)
            n_left, gap[node] = _partition(ranks[chosen], rows, weights, limit, spare)
            column[node] = chosen
            child[node] = n_nodes
            _set_span(spans, n_nodes, start, start + n_left, left_weight)
            _set_span(spans, n_nodes + 1, start + n_left, end, total - left_weight)
            n_nodes += 2
        node += 1
    return n_nodes


@step
def find_votes(
    values: Array, column: Array, threshold: Array, child: Array, rows: Array, nodes: Array, votes: Array
) -> None:
    """Set one tree's vote for each of `rows`, which is overwritten. `nodes` holds where each row starts.

    All rows take one step at a time, so the processor overlaps their memory reads and has no branch to guess.
    """
    moving = np.uint64(len(rows))
    while moving:
        still_moving = np.uint64(0)
        for position in range(moving):
            row = rows[position]
            node = nodes[position]
            votes[row] = threshold[node]  # The last to be written is the leaf's.
            rows[still_moving] = row
            nodes[still_moving] = child[node] + np.uint32(values[column[node], row] > threshold[node])
            still_moving += np.uint64(child[node] != 0)
        moving = still_moving


@generic_kernel
def grow_trees(
    rule: SplitRule, ranks: Array, top_ranks: Array, mtry: int, seeds: Array
) -> tuple[Array, Array, Array, Array]:
    """One tree per seed, from a matrix with one *column* per row: the nodes' column, gap and child, and the sizes."""
    n_columns, n_rows = ranks.shape
    room = 2 * n_rows * len(seeds)
    column = np.empty(room, np.uint32)
    gap = np.empty(room, np.uint32)
    child = np.empty(room, np.uint32)
    sizes = np.empty(len(seeds), np.int64)
    work = make_workspace(rule.unit_weights, n_columns, np.int64(max(top_ranks)))
    counts = np.empty(n_rows, np.uint32)
    spans = np.empty((2 * n_rows, 3), np.int64)
    sample = np.empty((2, n_rows), rule.unit_weights.dtype)
    spare = np.empty((2, n_rows), rule.unit_weights.dtype)
    used = 0
    for tree, seed in enumerate(seeds):
        work.random_state[0] = seed
        for index in range(n_columns):
            work.columns[index] = index
        draw_sample(work.random_state, counts)
        n_in = 0
        total = 0
        for row in range(n_rows):
            weight = counts[row] * np.int64(rule.unit_weights[row])
            sample[0, n_in], sample[1, n_in] = row, weight
            n_in += weight != 0
            total += weight
        _set_span(spans, 0, 0, n_in, total)
        sizes[tree] = _grow(
            rule, ranks, top_ranks, mtry, sample, spans, spare, work, column[used:], gap[used:], child[used:]
        )
        used += sizes[tree]
    return column[:used], gap[:used], child[:used], sizes


@kernel
def place_thresholds(values: Array, column: Array, gap: Array, child: Array) -> Array:
    """Halfway across each gap. A leaf's gap is its vote."""
    threshold = np.empty(len(gap), np.float32)
    for node, rows in enumerate(gap):
        ends = rows * np.uint32(child[node] != 0)  # A leaf's vote is no pair of rows.
        middle = _midpoint(values[column[node], ends >> 16], values[column[node], ends & 0xFFFF])
        threshold[node] = middle if child[node] else np.float32(rows)
    return threshold


@kernel
def count_oob_votes(
    values: Array, column: Array, threshold: Array, child: Array, starts: Array, seeds: Array
) -> tuple[Array, Array]:
    """Each training row's votes among the trees that did not see it, and the number of those trees."""
    n_rows = values.shape[1]
    state = np.zeros(1, np.uint64)
    votes = np.zeros(n_rows, np.int64)
    voters = np.zeros(n_rows, np.int64)
    tree_votes = np.zeros(n_rows, np.float32)
    counts = np.empty(n_rows, np.uint32)
    left_out = np.empty(n_rows, np.uint32)
    nodes = np.empty(n_rows, np.uint32)
    for tree, start in enumerate(starts):
        state[0] = seeds[tree]
        n_out = 0
        draw_sample(state, counts)
        for row in range(n_rows):
            left_out[n_out] = row
            nodes[row] = 0
            n_out += counts[row] == 0
            voters[row] += counts[row] == 0
        find_votes(values, column[start:], threshold[start:], child[start:], left_out[:n_out], nodes, tree_votes)
        for row in range(n_rows):
            votes[row] += np.int32(tree_votes[row]) * (counts[row] == 0)
    return votes, voters


@kernel
def count_votes(values: Array, column: Array, threshold: Array, child: Array, sizes: Array) -> Array:
    """For each row, the sum of the trees' votes."""
    n_rows = values.shape[1]
    votes = np.zeros(n_rows, np.int64)
    tree_votes = np.empty(n_rows, np.float32)
    rows = np.empty(n_rows, np.uint32)
    nodes = np.empty(n_rows, np.uint32)
    start = 0
    for size in sizes:
        for row in range(n_rows):
            rows[row] = row
            nodes[row] = 0
        find_votes(values, column[start:], threshold[start:], child[start:], rows, nodes, tree_votes)
        for row in range(n_rows):
            votes[row] += np.int32(tree_votes[row])
        start += size
    return votes

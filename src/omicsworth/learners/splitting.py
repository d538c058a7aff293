"""The exact best split of one tree node, found without sorting.

A row's bootstrap count is packed with its label in one integer, its *weight*: the count in the low 16 bits, and again
in the next 16 bits if the row is a case or had the event. A split rule may keep more above those. One addition then
keeps all totals. A candidate split is the summed weight of the rows that it sends left. A large node marks its ranks in
a bit set, where counting the lower marks gives each row its place in the order. A small node compares all its pairs of
rows in vector registers. Neither branches. Candidates from several columns are scored together, in one vectorised loop.

Indices are unsigned where it matters, since Numba checks each signed one for a negative value.
"""

from typing import NamedTuple, Protocol

import numpy as np

from omicsworth.core.arrays import Array, Integer
from omicsworth.core.instructions import LANES, count_bits, prefetch, sum_weights_not_above
from omicsworth.core.kernels import allocating_step, step

SMALL_NODE = 3 * LANES
"""The most rows for which comparing all pairs is the faster way."""
BATCH = 96
"""How many candidates are gathered before they are scored."""
CACHED_CELLS = 2_000_000
"""A matrix of more ranks than this does not stay in the processor's cache."""
LOOK_AHEAD = 6
STRIDE = np.uint64(0x9E3779B97F4A7C15)
ONE = np.uint64(1)


class Workspace(NamedTuple):
    """Buffers that are allocated once for all the nodes of many trees."""

    columns: Array
    keys: Array
    weight_at_rank: Array
    marks: Array
    marks_before: Array
    left_weights: Array
    gains: Array
    gain_bits: Array
    batch_ends: Array
    random_state: Array


class SplitRule(Protocol):
    """What one kind of tree splits by and keeps in its leaves, as a named tuple with `compiled_methods`."""

    @property
    def unit_weights(self) -> Array:
        """The weight of one copy of each training row."""

    def weigh_node(self, rows: Array, weights: Array, total: int, work: Workspace) -> int:
        """Make `weights` ready for a split and return their sum, or 0 for a leaf. `total` sums their low 32 bits."""

    def fill_gains(self, work: Workspace, count: int, total: int) -> None:
        """Score `count` of `work.left_weights` into `work.gains`: above 0 if the split is allowed, and 0 if not."""

    def perfect_gain(self, total: int) -> float:
        """A gain that no split can beat."""

    def leaf_vote(self, rows: Array, weights: Array, total: int, work: Workspace) -> int:
        """A whole number below 2²⁴, which single precision holds exactly."""


def packed_labels(labels: Array, dtype: type[np.unsignedinteger]) -> Array:
    """The weight of one copy of each row, from labels that are 0 or 1."""
    return (1 + (labels.astype(np.int64) << 16)).astype(dtype)


@allocating_step
def make_workspace(unit_weights: Array, n_columns: int, top_rank: Integer) -> Workspace:
    room = len(unit_weights) + BATCH + 2 * LANES
    gains = np.zeros(room, np.float64)
    return Workspace(
        columns=np.zeros(n_columns, np.uint32),
        keys=np.zeros(room, np.uint32),
        weight_at_rank=np.zeros(top_rank + 1, unit_weights.dtype),
        marks=np.zeros(top_rank // 64 + 1, np.uint64),
        marks_before=np.zeros(top_rank // 64 + 1, np.uint64),
        left_weights=np.zeros(room, unit_weights.dtype),
        gains=gains,
        gain_bits=gains.view(np.int64),
        batch_ends=np.zeros(n_columns, np.int64),
        random_state=np.zeros(1, np.uint64),
    )


@step
def _scrambled_below(word: Integer, limit: int) -> int:
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((word >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32)


@step
def random_below(state: Array, limit: int) -> int:
    """SplitMix64. Each tree seeds its own stream, so a forest does not depend on the number of threads."""
    state[0] += STRIDE
    return _scrambled_below(state[0], limit)


@step
def _prefetch_draw(ranks: Array, rows: Array, draw: int, work: Workspace) -> None:
    """Fetch the column that comes up LOOK_AHEAD draws after this one, since a wide matrix does not fit the cache."""
    later = draw + LOOK_AHEAD
    offset = _scrambled_below(work.random_state[0] + np.uint64(LOOK_AHEAD) * STRIDE, len(ranks) - later)
    column_ranks = ranks[work.columns[np.uint64(later) + offset]]
    if 32 * len(rows) < len(column_ranks):
        for position in range(len(rows)):
            prefetch(column_ranks, rows[position])
    else:
        for line in range(0, len(column_ranks), 32):
            prefetch(column_ranks, line)


@step
def _candidates_by_pairs(ranks: Array, rows: Array, weights: Array, work: Workspace, filled: int) -> Integer:
    """One candidate per row, in the rows' order."""
    for position in range(len(rows)):
        work.keys[position] = ranks[rows[position]]
    for first in range(0, len(rows), LANES):
        sum_weights_not_above(work.keys, weights, len(rows), first, work.left_weights, filled + first)
    return filled + len(rows)


@step
def _candidates_by_rank(
    ranks: Array, top_rank: Integer, rows: Array, weights: Array, work: Workspace, filled: int
) -> Integer:
    """One candidate per distinct value, in rising order."""
    at_rank = work.weight_at_rank
    left = np.uint32(0)
    at = np.uint64(filled)
    if top_rank < 2 * len(rows):
        # With so few ranks, walking all of them is cheaper than the bit set.
        for position in range(len(rows)):
            at_rank[ranks[rows[position]]] += weights[position]
        for rank in range(top_rank + 1):
            left += at_rank[rank]
            work.left_weights[at] = left
            at += np.uint64(at_rank[rank] != 0)
            at_rank[rank] = 0
        return np.int64(at)
    keys = work.keys
    marks = work.marks
    before = work.marks_before
    n_words = top_rank // 64 + 1
    for position in range(len(rows)):
        keys[position] = key = np.uint64(ranks[rows[position]])
        marks[key >> np.uint64(6)] |= ONE << (key & np.uint64(63))
    n_marks = np.uint64(0)
    for word in range(n_words):
        before[word] = n_marks
        n_marks += count_bits(marks[word])
    for position in range(len(rows)):
        key = np.uint64(keys[position])
        key_word = key >> np.uint64(6)
        lower = (ONE << (key & np.uint64(63))) - ONE
        at_rank[before[key_word] + count_bits(marks[key_word] & lower)] += weights[position]
    for word in range(n_words):
        marks[word] = 0
    for place in range(n_marks):
        left += at_rank[place]
        at_rank[place] = 0
        work.left_weights[at + place] = left
    return np.int64(at + n_marks)


@step
def _score_candidates(rule: SplitRule, work: Workspace, filled: int, total: int) -> int:
    """Fill in the gains, and return the largest.

    The result is the float's bits: positive floats order as integers do, and an integer maximum vectorises.
    """
    padded = (filled + LANES - 1) // LANES * LANES
    for lane in range(LANES):
        work.left_weights[np.uint64(filled + lane)] = 0
    rule.fill_gains(work, padded, total)
    largest = 0
    for candidate in range(padded):
        largest = max(largest, work.gain_bits[candidate])
    return largest


@step
def best_split(
    rule: SplitRule, ranks: Array, top_ranks: Array, rows: Array, weights: Array, total: int, mtry: int, work: Workspace
) -> tuple[Integer, int]:
    """The best of `mtry` random columns, and the low 32 bits of the weight that it sends left: 0 if none splits."""
    perfect_gain = rule.perfect_gain(total)
    best_bits = 0
    best_column = 0
    best_left = 0
    columns = work.columns
    filled = 0
    batch_start = 0
    for draw in range(mtry):
        other = np.uint64(draw) + random_below(work.random_state, len(columns) - draw)
        column = columns[other]
        columns[other], columns[draw] = columns[draw], column
        if ranks.size > CACHED_CELLS and draw + LOOK_AHEAD < mtry:
            _prefetch_draw(ranks, rows, draw, work)
        top_rank = np.int64(top_ranks[column])
        if len(rows) <= SMALL_NODE and top_rank * 4 > len(rows):
            filled = _candidates_by_pairs(ranks[column], rows, weights, work, filled)
        else:
            filled = _candidates_by_rank(ranks[column], top_rank, rows, weights, work, filled)
        work.batch_ends[draw] = filled
        if filled < min(BATCH, 8 * len(rows)) and draw < mtry - 1:
            continue
        bits = _score_candidates(rule, work, filled, total)
        if bits > best_bits:
            winner = 0
            owner = batch_start
            while work.gain_bits[np.uint64(winner)] != bits:
                winner += 1
            while work.batch_ends[np.uint64(owner)] <= winner:
                owner += 1
            best_bits = bits
            best_column = columns[owner]
            best_left = int(np.uint32(work.left_weights[winner]))
            if work.gains[winner] >= perfect_gain:
                break
        filled = 0
        batch_start = draw + 1
    return best_column, best_left


@step
def highest_left_rank(ranks: Array, rows: Array, weights: Array, left_weight: int, work: Workspace) -> Integer:
    """A rank up to which the low 32 bits of the rows' weights add up to `left_weight`."""
    if len(rows) <= SMALL_NODE:
        _candidates_by_pairs(ranks, rows, weights, work, 0)
        found = 0
        for position in range(len(rows)):
            key = work.keys[position]
            found = max(found, key if np.uint32(work.left_weights[position]) == left_weight else 0)
        return found
    keys = work.keys
    low = 0xFFFF
    high = 0
    for position in range(len(rows)):
        keys[position] = key = ranks[rows[position]]
        low = min(low, key)
        high = max(high, key)
    while low < high:
        middle = np.uint32((low + high) // 2)
        left = np.uint32(0)
        for position in range(len(rows)):
            left = np.uint32(left + (np.uint32(weights[position]) if keys[position] <= middle else np.uint32(0)))
        if left == left_weight:
            return middle
        if left < left_weight:
            low = int(middle) + 1
        else:
            high = int(middle)
    return low

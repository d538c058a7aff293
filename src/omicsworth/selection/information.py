"""Information gains of binned columns about the class, alone and in pairs, in bits × rows.

Each bin of each column is a bit set over the rows of each class. A cell of a pair's table is then a population count,
or follows from the margins. Partners are laid out side by side and taken a tile at a time, so that the counts and the
logarithms run in vector registers. Only a running maximum per column is kept, so memory is linear in the columns.
"""

import math
from typing import NamedTuple

import numpy as np

from omicsworth.core.arrays import Array, FloatVector, IndexArray, Labels
from omicsworth.core.instructions import LANES, MOST_WORDS, count_shared_bits
from omicsworth.core.kernels import kernel, step
from omicsworth.core.threads import map_threads, shares
from omicsworth.selection.entropy import split_entropy

TILE = 512


class BitSets(NamedTuple):
    """Columns that have the same number of bins."""

    words: Array
    """Bin, group of LANES columns, word, column in the group. The words of class 0 come first."""
    first_case_word: int
    counts: Array
    """Bin, class, column."""


def _packed_bins(bins: Array, n_bins: int, n_groups: int) -> Array:
    """For each bin and column, the rows in that bin as bits of 32-bit words. Columns of zeros fill the last group."""
    n_columns, n_rows = bins.shape
    packed = np.zeros((n_bins, n_groups * LANES, 4 * math.ceil(n_rows / 32)), np.uint8)
    for level in range(n_bins):
        packed[level, :n_columns, : math.ceil(n_rows / 8)] = np.packbits(bins == level, axis=1)
    return packed.view(np.uint32)


def bit_sets(bins: Array, n_bins: int, labels: Labels) -> BitSets:
    n_groups = math.ceil(len(bins) / LANES)
    per_class = [_packed_bins(bins.compress(labels == label, axis=1), n_bins, n_groups) for label in (0, 1)]
    counts = [np.bitwise_count(packed[:, : len(bins)]).sum(axis=2, dtype=np.int32) for packed in per_class]
    words = np.concatenate(per_class, axis=2).reshape(n_bins, n_groups, LANES, -1).swapaxes(2, 3)
    return BitSets(
        words=np.ascontiguousarray(words), first_case_word=per_class[0].shape[2], counts=np.stack(counts, axis=1)
    )


def pseudo_counts(labels: Labels, pseudo_count: float) -> FloatVector:
    """What is added to each class in every cell: in proportion to the class, so that an empty cell tells nothing."""
    sizes = np.bincount(labels, minlength=2)
    return pseudo_count * sizes / sizes.min()


def _entropy(counts: Array, added: FloatVector) -> FloatVector:
    """Each column's entropy of the class within its bins, from counts by bin, class and column."""
    cells = counts + added[:, None]
    return -(cells * np.log2(cells / cells.sum(axis=1, keepdims=True))).sum(axis=(0, 1))


def single_gains(bins: Array, n_bins: IndexArray, labels: Labels, pseudo_count: float) -> FloatVector:
    gains = np.zeros(len(bins))
    added = pseudo_counts(labels, pseudo_count)
    for size in np.unique(n_bins[n_bins > 1]):
        counts = bit_sets(bins[n_bins == size], size, labels).counts
        gains[n_bins == size] = _entropy(counts.sum(axis=0, keepdims=True), size * added) - _entropy(counts, added)
    return gains


def pair_gains(bins: Array, n_bins: IndexArray, labels: Labels, pseudo_count: float, n_real: int) -> FloatVector:
    """Each column's largest gain given one partner. Columns from `n_real` on are contrasts, which partner nothing."""
    gains = np.zeros(len(bins))
    added = pseudo_counts(labels, pseudo_count)
    real = np.arange(len(bins)) < n_real
    sizes = np.unique(n_bins[n_bins > 1])
    # Contrasts come first, so that each of their groups meets every group of real columns.
    groups = [np.flatnonzero((n_bins == size) & of_kind) for of_kind in (~real, real) for size in sizes]
    packed = [(members, bit_sets(bins[members], n_bins[members[0]], labels)) for members in groups if len(members)]
    for position, (members, sets) in enumerate(packed):
        for partners, partner_sets in packed[position:]:
            if real[partners[0]]:
                column_best, partner_best = _best_of_groups(sets, partner_sets, added)
                gains[members] = np.maximum(gains[members], column_best)
                if real[members[0]]:
                    gains[partners] = np.maximum(gains[partners], partner_best)
    return gains


def _best_of_groups(sets: BitSets, partners: BitSets, added: FloatVector) -> tuple[FloatVector, FloatVector]:
    """The largest gain of each column of `sets` given one of `partners`, and the same the other way round."""
    # A margin is the sum of the adjusted table, so it carries one pseudo-count for each bin of the other column.
    column_entropy = _entropy(sets.counts, len(partners.counts) * added).astype(np.float32)
    partner_entropy = _entropy(partners.counts, len(sets.counts) * added).astype(np.float32)
    n_turns = len(shares(len(column_entropy)))
    same = sets is partners

    def scan(turn: int) -> tuple[Array, Array]:
        return _scan_pairs(
            sets, column_entropy, partners, partner_entropy, added.astype(np.float32), same, turn, n_turns
        )

    results = map_threads(scan, range(n_turns))
    column_best, partner_best = zip(*results, strict=True)
    return np.max(column_best, axis=0), np.max(partner_best, axis=0)


@step
def _add_cell_entropy(cell: Array, added: Array, width: int, entropy: Array) -> None:
    added_controls = added[0]
    added_cases = added[1]
    for lane in range(width):
        controls = np.float32(cell[0, lane]) + added_controls
        cases = np.float32(cell[1, lane]) + added_cases
        entropy[lane] += split_entropy(controls, cases)


@step
def _count_cell(
    column_words: Array, partners: Array, first_case_word: int, start: int, width: int, cell: Array
) -> None:
    for label in range(2):
        begin = 0 if label == 0 else first_case_word
        end = first_case_word if label == 0 else len(column_words)
        counts = cell[label]
        counts[:] = 0
        for first in range(begin, end, MOST_WORDS):
            last = min(first + MOST_WORDS, end)
            for group in range((width + LANES - 1) // LANES):
                count_shared_bits(column_words, partners[start // LANES + group], first, last, counts, group * LANES)


@step
def _tile_entropy(
    sets: BitSets,
    column: int,
    words: Array,
    partners: BitSets,
    start: int,
    width: int,
    added: Array,
    cells: Array,
    entropy: Array,
) -> None:
    """The class entropy given `column` and each partner in the tile. `cells` has room for what the margins leave."""
    last_level = len(sets.counts) - 1
    last_partner = len(partners.counts) - 1
    counted = cells[last_partner + 1]
    level_rest = cells[last_partner + 2]
    entropy[:width] = 0
    for level in range(last_partner + 1):
        for label in range(2):
            margin = partners.counts[level, label, start:]
            for lane in range(width):
                cells[level, label, lane] = margin[lane]
    for column_level in range(last_level):
        for word in range(len(words)):
            words[word] = sets.words[column_level, column // LANES, word, column % LANES]
        for label in range(2):
            level_rest[label, :width] = sets.counts[column_level, label, column]
        for level in range(last_partner + 1):
            cell = level_rest if level == last_partner else counted
            if level < last_partner:
                _count_cell(words, partners.words[level], sets.first_case_word, start, width, cell)
                _subtract(level_rest, cell, width)
            _subtract(cells[level], cell, width)
            _add_cell_entropy(cell, added, width, entropy)
    for level in range(last_partner + 1):
        _add_cell_entropy(cells[level], added, width, entropy)


@step
def _subtract(total: Array, part: Array, width: int) -> None:
    for label in range(2):
        left = total[label]
        taken = part[label]
        for lane in range(width):
            left[lane] -= taken[lane]


@step
def _keep_best(
    alone: np.float32, best: np.float32, their_entropy: Array, their_best: Array, entropy: Array
) -> np.float32:
    """Raise the partners' best gains, and return the column's."""
    # Floats from 0 up are in the order of their bits, and a maximum of integers vectorises.
    bits = np.float32(best).view(np.int32)
    for lane in range(len(their_best)):
        bits = max(bits, np.float32(their_entropy[lane] - entropy[lane]).view(np.int32))
        their_best[lane] = max(their_best[lane], alone - entropy[lane])
    return np.int32(bits).view(np.float32)


@kernel
def _scan_pairs(
    sets: BitSets,
    column_entropy: Array,
    partners: BitSets,
    partner_entropy: Array,
    added: Array,
    same: bool,
    turn: int,
    n_turns: int,
) -> tuple[Array, Array]:
    """The best gains on both sides, over the pairs that have every `n_turns`-th column of `sets` from `turn` on."""
    column_best = np.zeros(len(column_entropy), np.float32)
    partner_best = np.zeros(len(partner_entropy), np.float32)
    cells = np.empty((len(partners.counts) + 2, 2, TILE), np.int32)
    entropy = np.empty(TILE, np.float32)
    words = np.empty(sets.words.shape[2], np.uint32)
    for start in range(0, len(partner_entropy), TILE):
        end = min(start + TILE, len(partner_entropy))
        n_columns = end - 1 if same else len(column_entropy)
        for column in range(turn, n_columns, n_turns):
            # Each pair is taken once, but the counts start at a whole group of lanes.
            first = max(column + 1, start) if same else start
            aligned = first - first % LANES
            _tile_entropy(sets, column, words, partners, aligned, end - aligned, added, cells, entropy)
            column_best[column] = _keep_best(
                column_entropy[column],
                column_best[column],
                partner_entropy[first:end],
                partner_best[first:end],
                entropy[first - aligned :],
            )
    return column_best, partner_best

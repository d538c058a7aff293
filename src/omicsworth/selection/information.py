"""Information gains of binned columns about the class, alone and in pairs, in bits × rows.

Each bin of each column is a bit set over the rows of each class. A cell of a pair's table is then a population count,
or follows from the margins. Partners are laid out side by side and taken a tile at a time, so that the counts and the
logarithms run in vector registers. Only a running maximum per column is kept, so memory is linear in the columns.
"""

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


def bit_sets(bins: Array, n_bins: int, labels: Labels) -> BitSets:
    per_class, n_groups = [], -(-len(bins) // LANES)
    for label in (0, 1):
        own = bins.compress(labels == label, axis=1)
        packed = np.zeros((n_bins, n_groups * LANES, -(-own.shape[1] // 32) * 4), np.uint8)
        for level in range(n_bins):
            packed[level, : len(bins), : -(-own.shape[1] // 8)] = np.packbits(own == level, axis=1)
        per_class.append(packed.view(np.uint32))
    counts = np.stack([np.bitwise_count(own[:, : len(bins)]).sum(axis=2, dtype=np.int32) for own in per_class], axis=1)
    words = np.concatenate(per_class, axis=2).reshape(n_bins, n_groups, LANES, -1).swapaxes(2, 3)
    return BitSets(np.ascontiguousarray(words), per_class[0].shape[2], counts)


def pseudo_counts(labels: Labels, pseudo_count: float) -> FloatVector:
    """What is added to each class in every cell: in proportion to the class, so that an empty cell tells nothing."""
    sizes = np.bincount(labels, minlength=2)
    return pseudo_count * sizes / sizes.min()


def _entropy(counts: Array, added: FloatVector) -> FloatVector:
    cells = counts + added[:, None]
    return -(cells * np.log2(cells / cells.sum(axis=1, keepdims=True))).sum(axis=(0, 1))


def single_gains(bins: Array, n_bins: IndexArray, labels: Labels, pseudo_count: float) -> FloatVector:
    gains, added = np.zeros(len(bins)), pseudo_counts(labels, pseudo_count)
    for size in np.unique(n_bins[n_bins > 1]):
        counts = bit_sets(bins[n_bins == size], size, labels).counts
        gains[n_bins == size] = _entropy(counts.sum(axis=0, keepdims=True), size * added) - _entropy(counts, added)
    return gains


def pair_gains(bins: Array, n_bins: IndexArray, labels: Labels, pseudo_count: float, n_real: int) -> FloatVector:
    """Each column's largest gain given one partner. Columns from `n_real` on are contrasts, which partner nothing."""
    gains, added = np.zeros(len(bins)), pseudo_counts(labels, pseudo_count)
    real = np.arange(len(bins)) < n_real
    groups = [np.flatnonzero((n_bins == size) & own) for own in (~real, real) for size in np.unique(n_bins[n_bins > 1])]
    packed = [(members, bit_sets(bins[members], n_bins[members[0]], labels)) for members in groups if len(members)]
    for position, (members, sets) in enumerate(packed):
        for partners, partner_sets in packed[position:]:
            if real[partners[0]]:
                own_best, partner_best = _best_of_groups(sets, partner_sets, added)
                gains[members] = np.maximum(gains[members], own_best)
                if real[members[0]]:
                    gains[partners] = np.maximum(gains[partners], partner_best)
    return gains


def _best_of_groups(own: BitSets, partners: BitSets, added: FloatVector) -> tuple[FloatVector, FloatVector]:
    # A margin is the sum of the adjusted table, so it carries one pseudo-count for each bin of the other column.
    own_entropy = _entropy(own.counts, len(partners.counts) * added).astype(np.float32)
    partner_entropy = _entropy(partners.counts, len(own.counts) * added).astype(np.float32)
    n_turns, tables = len(shares(len(own_entropy))), (own, own_entropy, partners, partner_entropy)
    results = map_threads(
        lambda turn: _scan_pairs(*tables, added.astype(np.float32), own is partners, turn, n_turns), range(n_turns)
    )
    own_best, partner_best = zip(*results, strict=True)
    return np.max(own_best, axis=0), np.max(partner_best, axis=0)


@step
def _add_cell_entropy(cell: Array, added: Array, width: int, entropy: Array) -> None:
    added_controls, added_cases = added[0], added[1]
    for lane in range(width):
        controls, cases = np.float32(cell[0, lane]) + added_controls, np.float32(cell[1, lane]) + added_cases
        entropy[lane] += split_entropy(controls, cases)


@step
def _count_cell(own: Array, partners: Array, first_case_word: int, start: int, width: int, cell: Array) -> None:
    for label in range(2):
        begin, end, counts = label * first_case_word, len(own) if label else first_case_word, cell[label]
        counts[:] = 0
        for first in range(begin, end, MOST_WORDS):
            last = min(first + MOST_WORDS, end)
            for group in range((width + LANES - 1) // LANES):
                count_shared_bits(own, partners[start // LANES + group], first, last, counts, group * LANES)


@step
def _tile_entropy(
    own: BitSets, column: int, words: Array, partners: BitSets, start: int, width: int,
    added: Array, cells: Array, entropy: Array,
) -> None:  # fmt: skip
    """The class entropy given `column` and each partner in the tile. `cells` has room for what the margins leave."""
    last_own, last_partner = len(own.counts) - 1, len(partners.counts) - 1
    counted, own_rest = cells[last_partner + 1], cells[last_partner + 2]
    entropy[:width] = 0
    for level in range(last_partner + 1):
        for label in range(2):
            margin = partners.counts[level, label, start:]
            for lane in range(width):
                cells[level, label, lane] = margin[lane]
    for own_level in range(last_own):
        for word in range(len(words)):
            words[word] = own.words[own_level, column // LANES, word, column % LANES]
        for label in range(2):
            own_rest[label, :width] = own.counts[own_level, label, column]
        for level in range(last_partner + 1):
            cell = own_rest if level == last_partner else counted
            if level < last_partner:
                _count_cell(words, partners.words[level], own.first_case_word, start, width, cell)
                _subtract(own_rest, cell, width)
            _subtract(cells[level], cell, width)
            _add_cell_entropy(cell, added, width, entropy)
    for level in range(last_partner + 1):
        _add_cell_entropy(cells[level], added, width, entropy)


@step
def _subtract(total: Array, part: Array, width: int) -> None:
    for label in range(2):
        left, taken = total[label], part[label]
        for lane in range(width):
            left[lane] -= taken[lane]


@step
def _keep_best(
    alone: np.float32, best: np.float32, their_entropy: Array, their_best: Array, entropy: Array
) -> np.float32:
    """Raise the partners' best gains, and return the column's own."""
    # Floats from 0 up are in the order of their bits, and a maximum of integers vectorises.
    bits = np.float32(best).view(np.int32)
    for lane in range(len(their_best)):
        bits = max(bits, np.float32(their_entropy[lane] - entropy[lane]).view(np.int32))
        their_best[lane] = max(their_best[lane], alone - entropy[lane])
    return np.int32(bits).view(np.float32)


@kernel
def _scan_pairs(
    own: BitSets, own_entropy: Array, partners: BitSets, partner_entropy: Array, added: Array,
    same: bool, turn: int, n_turns: int,
) -> tuple[Array, Array]:  # fmt: skip
    own_best, partner_best = np.zeros(len(own_entropy), np.float32), np.zeros(len(partner_entropy), np.float32)
    cells, entropy = np.empty((len(partners.counts) + 2, 2, TILE), np.int32), np.empty(TILE, np.float32)
    words = np.empty(own.words.shape[2], np.uint32)
    for start in range(0, len(partner_entropy), TILE):
        end = min(start + TILE, len(partner_entropy))
        for column in range(turn, end - 1 if same else len(own_entropy), n_turns):
            # Each pair is taken once, but the counts start at a whole group of lanes.
            first = max(column + 1, start) if same else start
            aligned = first - first % LANES
            _tile_entropy(own, column, words, partners, aligned, end - aligned, added, cells, entropy)
            own_best[column] = _keep_best(
                own_entropy[column], own_best[column], partner_entropy[first:end], partner_best[first:end],
                entropy[first - aligned :],
            )  # fmt: skip
    return own_best, partner_best

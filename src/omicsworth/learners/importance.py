"""Out-of-bag permutation importance.

Permuting a column can only move the rows whose path tests it, and only from the first node that does. Each tree
therefore notes those rows and nodes once, and walks just the rest of those paths again.
"""

import numpy as np

from omicsworth.core.arrays import Array, FloatMatrix, FloatVector, Labels
from omicsworth.core.kernels import kernel, step
from omicsworth.core.ranks import dense_ranks
from omicsworth.learners.forest import Sapling, by_column
from omicsworth.learners.gini import Gini
from omicsworth.learners.splitting import random_below
from omicsworth.learners.trees import draw_sample, find_votes


def importance_z(values: FloatMatrix, labels: Labels, seed: int, trees: int) -> FloatVector:
    """Per column, the trees' mean loss of out-of-bag accuracy over its standard error; 0 if no tree uses it."""
    columns = by_column(values)
    classes = labels.astype(np.float32)
    forest = Sapling.grown(dense_ranks(columns.T), Gini.of(labels), seed, trees).forest(columns.T)

    def losses_of(*some_trees: Array) -> FloatMatrix:
        # Each thread permutes a copy of its own.
        return _accuracy_losses(columns.copy(), classes, *some_trees)

    losses = np.concatenate(forest.by_trees(losses_of, seed))
    errors = losses.std(axis=0) / np.sqrt(trees)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(losses.any(axis=0), losses.mean(axis=0) / errors, 0.0)


@step
def _note_paths(
    values: Array,
    column: Array,
    threshold: Array,
    child: Array,
    rows: Array,
    noted: Array,
    n_noted: Array,
    votes: Array,
) -> None:
    """List under each column the rows that meet it (`noted[0]`) and where they first do (`noted[1]`), from slot 1."""
    for row in rows:
        node = np.uint32(0)
        while child[node]:
            tested = column[node]
            count = n_noted[tested]
            noted[0, tested, count + np.uint32(1)], noted[1, tested, count + np.uint32(1)] = row, node
            # A later meeting of the same row is not counted, so the next entry overwrites it.
            n_noted[tested] += (count == 0) | (noted[0, tested, count] != row)
            node = np.uint32(child[node] + (values[tested, row] > threshold[node]))
        votes[row] = threshold[node]


@kernel
def _accuracy_losses(
    values: Array, labels: Array, column: Array, threshold: Array, child: Array, starts: Array, seeds: Array
) -> Array:
    """For each tree and column, the out-of-bag accuracy that is lost by permuting the column."""
    n_columns, n_rows = values.shape
    losses = np.zeros((len(seeds), n_columns))
    original = values.copy()
    state = np.zeros(1, np.uint64)
    counts = np.empty(n_rows, np.uint32)
    moving = np.empty(n_rows, np.uint32)
    votes = np.empty(n_rows, np.float32)
    permuted_votes = np.empty(n_rows, np.float32)
    noted = np.zeros((2, n_columns, n_rows + 2), np.uint32)
    n_noted = np.empty(n_columns, np.uint32)
    for tree, start in enumerate(starts):
        state[0] = seeds[tree]
        draw_sample(state, counts)
        left_out = np.flatnonzero(counts == 0).astype(np.uint32)
        n_noted[:] = 0
        nodes = column[start:], threshold[start:], child[start:]
        _note_paths(values, nodes[0], nodes[1], nodes[2], left_out, noted, n_noted, votes)
        for permuted in np.flatnonzero(n_noted):
            rows = noted[0, permuted, 1 : n_noted[permuted] + 1]
            # A partial shuffle of the out-of-bag rows gives each of `rows` another one's value.
            for position, row in enumerate(rows):
                other = np.uint64(position) + random_below(state, len(left_out) - position)
                left_out[position], left_out[other] = left_out[other], left_out[position]
                values[permuted, row] = original[permuted, left_out[position]]
                moving[position] = row
            find_votes(
                values, nodes[0], nodes[1], nodes[2], moving[: len(rows)], noted[1, permuted, 1:], permuted_votes
            )
            lost = 0
            for row in rows:
                lost += int(votes[row] == labels[row]) - int(permuted_votes[row] == labels[row])
                values[permuted, row] = original[permuted, row]
            losses[tree, permuted] = lost / len(left_out)
    return losses

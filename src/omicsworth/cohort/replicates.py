"""Find profiles that are all but the same, such as one patient under two ids. No outcome is looked at.

Two rows are replicates if they lie far closer to each other than to their other near neighbours. How close chance can
bring two patients depends on the number of dimensions that the data really have, which their neighbours' distances
show: in d dimensions, a ball of half the radius holds 2^-d as many patients.
"""

from itertools import combinations

import numpy as np
from scipy.stats import binom, rankdata

from omicsworth.core.arrays import FloatMatrix, IndexArray, column_blocks

NEIGHBOURS = 8
"""A set of up to this many replicates is found by its distance from the next patient."""
LOOSEST = 0.65
"""The largest ratio of distances. Replicates that correlate at 0.6 after centring each feature are about this close."""
FALSE_PAIRS = 0.01
"""The number of pairs in a cohort that may pass by chance."""


def _nearest(values: FloatMatrix, count: int) -> tuple[IndexArray, FloatMatrix]:
    """Each row's `count` nearest others, from the nearest, and their squared distances."""
    centred = values - values.mean(axis=0, dtype=np.float64)
    squares = np.einsum("ij,ij->i", centred, centred)
    others = np.empty((len(values), count), np.intp)
    distances = np.empty((len(values), count))
    for rows in column_blocks(len(values) // 8, len(values)):
        to_all = squares[rows, None] + squares - 2 * centred[rows] @ centred.T
        np.fill_diagonal(to_all[:, rows], np.inf)
        near = np.argpartition(to_all, count - 1, axis=1)[:, :count]
        order = np.argsort(np.take_along_axis(to_all, near, axis=1), axis=1)
        others[rows] = np.take_along_axis(near, order, axis=1)
        distances[rows] = np.take_along_axis(to_all, others[rows], axis=1)
    return others, np.maximum(distances, 0)


def _resolution(values: FloatMatrix) -> float:
    """The squared distance that rounding can hide. Patients can share a few calls, or none, by chance."""
    ordered = np.sort(values, axis=0)
    n_steps = np.count_nonzero(np.diff(ordered, axis=0), axis=0)
    squared_steps = ((ordered[-1] - ordered[0])[n_steps > 0] / n_steps[n_steps > 0]) ** 2
    variances = values.var(axis=0)[n_steps > 0]
    return float(np.minimum(squared_steps / 6, variances / 12).sum() + 2 * np.median(squared_steps))


def replicate_pairs(values: FloatMatrix) -> IndexArray:
    """One row per pair. `values` has a row per patient, and no gaps."""
    n_neighbours = min(NEIGHBOURS, (len(values) - 1) // 3)
    if n_neighbours < 2 or not np.ptp(values, axis=0).any():
        return np.empty((0, 2), np.intp)
    # Ranks give each feature the same say, whatever its outliers.
    values = rankdata(values, axis=0) / len(values)
    others, squares = _nearest(values, 2 * n_neighbours)
    resolution = _resolution(values)
    reach = squares[:, n_neighbours - 1]
    doubling = np.median(np.log((squares[:, -1] + resolution) / (reach + resolution))) / 2
    per_dimension = doubling / np.log(2)
    by_chance = (FALSE_PAIRS / (len(values) * n_neighbours)) ** per_dimension
    closest_allowed = min(by_chance, LOOSEST) ** 2 * np.minimum(reach[:, None], reach[others])
    rows, positions = np.nonzero(squares + resolution < closest_allowed)
    return np.column_stack([rows, others[rows, positions]])


def _numbered(rows: FloatMatrix) -> IndexArray:
    """The same number for rows that are the same."""
    numbers: dict[bytes, int] = {}
    return np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in np.ascontiguousarray(rows)])


def double_entries(calls: FloatMatrix, clinical: FloatMatrix) -> IndexArray:
    """The pairs that share both a rare profile and their clinical row, if there are more than chance would give.

    A few mutations are too little to tell a replicate by, unless the clinical data agree as well.
    """
    profile = _numbered(calls)
    record = _numbered(clinical)
    sizes = np.bincount(profile)
    rare = np.flatnonzero((sizes > 1) & (sizes <= NEIGHBOURS))
    sharing = [pair for number in rare for pair in combinations(np.flatnonzero(profile == number), 2)]
    pairs = np.array(sharing, np.intp).reshape(-1, 2)
    doubles = pairs[record[pairs[:, 0]] == record[pairs[:, 1]]]
    with_record = np.bincount(record)
    chance = with_record @ (with_record - 1) / (len(record) * (len(record) - 1))
    is_excess = binom.sf(len(doubles) - 1, len(pairs), chance) < FALSE_PAIRS / 10
    return doubles if is_excess and len(doubles) > 3 * chance * len(pairs) else doubles[:0]

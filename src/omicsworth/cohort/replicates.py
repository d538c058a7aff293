"""Find profiles that are all but the same, such as one patient under two ids. No outcome is looked at.

Two rows are replicates if they lie far closer to each other than to their other near neighbours. How close chance can
bring two patients depends on the number of dimensions that the data really have, which their neighbours' distances
show: in d dimensions, a ball of half the radius holds 2^-d as many patients.
"""

from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from omicsworth.core.arrays import FloatMatrix, IndexArray, column_blocks

FEW_COPIES = 8
MANY_COPIES = 32
FALSE_PAIRS = 0.01
FEWEST_FOR_RIFE = 40
RIFE_SHARE = 0.1
"""Replicates are rife if this share of the rows, and at least `FEWEST_FOR_RIFE`, seem to have one."""
LEAST_OVERLAP = 0.25
"""Two rows are not compared if they have less in common than this share of what two typical rows have."""
FEWEST_FOR_SINGLE_PRECISION = 100
"""With this many features, different patients lie much further apart than any rounding error."""
NO_PAIRS: IndexArray = np.empty((0, 2), np.intp)


class _Rule(NamedTuple):
    n_neighbours: int
    """A set of up to this many replicates is found by its distance from the next patient."""
    loosest: float
    """The largest ratio of a pair's distance to that one."""
    false_pairs: float
    """The number of pairs in a cohort that may pass by chance."""


USUAL = _Rule(n_neighbours=FEW_COPIES, loosest=0.65, false_pairs=FALSE_PAIRS)
"""Replicates that correlate at 0.6 after centring each feature are about this close."""
WHERE_RIFE = _Rule(n_neighbours=FEW_COPIES, loosest=0.8, false_pairs=2)
"""A few false pairs, which only share a fold, are then a fair price for the noisier true ones."""
FOR_LARGE_SETS = _Rule(n_neighbours=MANY_COPIES, loosest=0.2, false_pairs=FALSE_PAIRS)
"""A large set must be this tight, or a distinct subtype would pass for one."""


class _Neighbours(NamedTuple):
    """Each row's nearest others, from the nearest."""

    rows: IndexArray
    squared_distances: FloatMatrix
    overlaps: FloatMatrix
    """How many values both rows have, as a share of what two typical rows have."""


def _centred_ranks(values: FloatMatrix) -> FloatMatrix:
    """Between -1/2 and 1/2, with the gaps kept. Ranks give each feature the same say, whatever its outliers."""
    is_gap = np.isnan(values)
    n_known = len(values) - is_gap.sum(axis=0)
    ranks = rankdata(np.where(is_gap, np.inf, values), axis=0)
    return np.where(is_gap, np.nan, (ranks - 0.5) / n_known - 0.5)


def _nearest(ranks: FloatMatrix, count: int) -> _Neighbours:
    """A distance is taken over the values that both rows have, and scaled up to all features."""
    is_known = ~np.isnan(ranks)
    n_features = ranks.shape[1]
    precision = np.float32 if n_features >= FEWEST_FOR_SINGLE_PRECISION else np.float64
    known: FloatMatrix = is_known.astype(precision)
    filled: FloatMatrix = np.where(is_known, ranks, 0).astype(precision)
    squares = filled**2
    lengths = squares.sum(axis=1)
    usual_n_shared = np.sum(known.mean(axis=0) ** 2)
    usual_distance = 2 * np.sum(squares.sum(axis=0) / known.sum(axis=0))
    blocks = []
    for rows in column_blocks(len(ranks) // 2, len(ranks)):
        distances = -2 * filled[rows] @ filled.T
        if is_known.all():
            distances += lengths[rows, None] + lengths
            overlaps = np.ones(distances.shape)
        else:
            distances += squares[rows] @ known.T + known[rows] @ squares.T
            n_shared = known[rows] @ known.T
            distances *= n_features / np.maximum(n_shared, 1)
            overlaps = n_shared / usual_n_shared
            distances[overlaps < LEAST_OVERLAP] = usual_distance
        np.fill_diagonal(distances[:, rows], np.inf)
        near = np.argpartition(distances, count - 1, axis=1)[:, :count]
        order = np.argsort(np.take_along_axis(distances, near, axis=1), axis=1)
        near = np.take_along_axis(near, order, axis=1)
        to_near = np.maximum(np.take_along_axis(distances, near, axis=1), 0)
        blocks.append(_Neighbours(near, to_near, np.take_along_axis(overlaps, near, axis=1)))
    return _Neighbours(*map(np.vstack, zip(*blocks, strict=True)))


def _resolution(ranks: FloatMatrix) -> float:
    """The squared distance that rounding can hide. Patients can share a few calls, or none, by chance."""
    n_steps = np.sum(np.diff(np.sort(ranks, axis=0), axis=0) > 0, axis=0)
    spans = np.nanmax(ranks, axis=0) - np.nanmin(ranks, axis=0)
    squared_steps = (spans / n_steps) ** 2
    variances = np.nanvar(ranks, axis=0)
    return float(np.minimum(squared_steps / 6, variances / 12).sum() + 2 * np.median(squared_steps))


def _close_pairs(neighbours: _Neighbours, resolution: float, rule: _Rule) -> IndexArray:
    squares = neighbours.squared_distances
    n_neighbours = min(rule.n_neighbours, squares.shape[1] // 2)
    reach = squares[:, n_neighbours - 1]
    double_reach = squares[:, 2 * n_neighbours - 1]
    doubling = np.median(np.log((double_reach + resolution) / (reach + resolution))) / 2
    # Rows with few values in common are compared in fewer dimensions, where chance brings them closer.
    per_dimension = doubling / np.log(2) / np.clip(neighbours.overlaps, LEAST_OVERLAP, 1)
    by_chance = (rule.false_pairs / (len(squares) * n_neighbours)) ** per_dimension
    closest_allowed = np.minimum(by_chance, rule.loosest) ** 2 * np.minimum(reach[:, None], reach[neighbours.rows])
    rows, positions = np.nonzero(squares + resolution < closest_allowed)
    pairs = np.column_stack([rows, neighbours.rows[rows, positions]])
    return np.unique(np.sort(pairs, axis=1), axis=0)


def replicate_pairs(values: FloatMatrix) -> IndexArray:
    """One row per pair. `values` has a row per patient, and NaN for a gap."""
    most_neighbours = (len(values) - 1) // 3
    is_varying = np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0)
    if most_neighbours < 2 or not is_varying.any():
        return NO_PAIRS
    ranks = _centred_ranks(values[:, is_varying])
    resolution = _resolution(ranks)
    neighbours = _nearest(ranks, 2 * min(MANY_COPIES, most_neighbours))
    in_small_sets = _close_pairs(neighbours, resolution, WHERE_RIFE)
    if len(np.unique(in_small_sets)) < max(FEWEST_FOR_RIFE, RIFE_SHARE * len(values)):
        in_small_sets = _close_pairs(neighbours, resolution, USUAL)
    return np.concatenate([in_small_sets, _close_pairs(neighbours, resolution, FOR_LARGE_SETS)])

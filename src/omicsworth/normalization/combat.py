"""Parametric ComBat without covariates (Johnson, Li and Rabinovic 2007), fitted on some rows and applied to others.

The fit needs only each batch's mean and variance of each feature, so a wide matrix can be summarised block by block.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from omicsworth.core.arrays import FloatMatrix, FloatVector, IndexArray, Mask
from omicsworth.core.records import Record

UNCORRECTED = -1


class Batches(Record):
    """The training batches. Each name has a group, which pooled batches share."""

    names: tuple[str, ...]
    group: IndexArray
    sizes: IndexArray
    n_pooled: int

    def groups_of(self, batches: Sequence[str]) -> IndexArray:
        """A batch that training did not see is left uncorrected: estimating it would tie test rows together."""
        known = dict(zip(self.names, self.group.tolist(), strict=True))
        return np.array([known.get(batch, UNCORRECTED) for batch in batches], np.intp)


def group_batches(batches: Sequence[str], smallest: int = 1) -> Batches:
    """Pool the batches that have fewer than `smallest` rows. An empty name is an unknown batch."""
    counts = Counter(batch for batch in batches if batch)
    large = sorted(name for name, count in counts.items() if count >= smallest)
    small = sorted(name for name, count in counts.items() if count < smallest)
    if sum(counts[name] for name in small) < 2:
        small = []
    group = np.minimum(np.arange(len(large) + len(small)), len(large))
    sizes = np.bincount(group, [counts[name] for name in large + small]).astype(np.intp)
    return Batches(names=tuple(large + small), group=group, sizes=sizes, n_pooled=len(small))


class Moments(NamedTuple):
    """One row per group of batches and one column per feature. `squares` are sums of squared deviations."""

    mean: FloatMatrix
    squares: FloatMatrix
    constant: Mask


def batch_moments(values: FloatMatrix, groups: IndexArray, n_groups: int) -> Moments:
    shape = (n_groups, values.shape[1])
    moments = Moments(mean=np.empty(shape), squares=np.empty(shape), constant=np.empty(shape, bool))
    by_row = np.ascontiguousarray(values, np.float64)
    for group in range(n_groups):
        members = by_row[groups == group]
        moments.constant[group] = (members == members[0]).all(axis=0) & (len(members) > 1)
        moments.mean[group] = members.mean(axis=0)
        members -= moments.mean[group]
        moments.squares[group] = np.einsum("ij,ij->j", members, members)
    return moments


class BatchCorrection(Record):
    """x' = x · scale + shift, per group and feature. The last row, for uncorrected rows, changes nothing."""

    scale: FloatMatrix
    shift: FloatMatrix
    mean_only: bool

    def apply(self, values: FloatMatrix, groups: IndexArray, columns: IndexArray | slice = slice(None)) -> FloatMatrix:
        # Taken through the transposes, so that the result has contiguous columns.
        scale = self.scale[:, columns].T.take(groups, axis=1).T
        shift = self.shift[:, columns].T.take(groups, axis=1).T
        return values * scale + shift


def fit_combat(moments: Moments, sizes: IndexArray) -> BatchCorrection:
    """As in sva, one batch of a single row makes the correction mean-only for all batches."""
    scale = np.ones((len(sizes) + 1, moments.mean.shape[1]))
    shift = np.zeros_like(scale)
    adjustable = ~moments.constant.any(axis=0) & (moments.squares.sum(axis=0) > 0)
    if len(sizes) < 2 or adjustable.sum() < 2:
        return BatchCorrection(scale, shift, mean_only=False)
    mean_only = bool(sizes.min() == 1)
    means = moments.mean[:, adjustable]
    squares = moments.squares[:, adjustable]
    centre = sizes @ means / sizes.sum()
    spread = np.sqrt(squares.sum(axis=0) / sizes.sum())
    for group, size in enumerate(sizes):
        offsets = (means[group] - centre) / spread
        if mean_only:
            prior_variance = offsets.var(ddof=1)
            offset = (prior_variance * offsets + offsets.mean()) / (prior_variance + 1)
            variance = np.ones_like(offsets)
        else:
            offset, variance = _shrink(offsets, squares[group] / spread**2 / (size - 1), size)
        stretch = 1 / np.sqrt(variance)
        scale[group, adjustable] = stretch
        shift[group, adjustable] = centre - (centre + spread * offset) * stretch
    return BatchCorrection(scale, shift, mean_only)


def _shrink(offsets: FloatVector, variances: FloatVector, size: int) -> tuple[FloatVector, FloatVector]:
    """Posterior means of one batch's standardised offsets and variances, under priors fitted across the features."""
    prior_mean = offsets.mean()
    prior_variance = offsets.var(ddof=1)
    typical = variances.mean()
    scatter = variances.var(ddof=1)
    variance = variances
    change = np.inf
    # No limit on the steps is needed: each variance moves one way only, and is bounded.
    while change >= 1e-7:
        offset = (size * prior_variance * offsets + variance * prior_mean) / (size * prior_variance + variance)
        squares = (size - 1) * variances + size * (offsets - offset) ** 2
        # The inverse-gamma update, multiplied through by `scatter` so that it also holds when that is 0.
        updated = (typical**3 + scatter * (typical + squares / 2)) / (typical**2 + scatter * (size / 2 + 1))
        change = np.max(np.abs(updated - variance) / variance)
        variance = updated
    return offset, variance

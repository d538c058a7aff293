"""Impute, take logs, filter, clip outliers, correct batches and rescale to [0, 1], in that order."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from omicsworth.core.arrays import Array, FloatMatrix, FloatVector, IndexArray, as_floats, column_blocks, submatrix
from omicsworth.core.matrix import Matrix
from omicsworth.core.records import Record
from omicsworth.errors import InputError
from omicsworth.normalization.combat import BatchCorrection, Batches, Moments, batch_moments, fit_combat, group_batches
from omicsworth.normalization.intensity import intensity_threshold, passes_filter
from omicsworth.normalization.survey import Steps, default_steps, survey

FATES = ("kept", "all_missing", "constant", "filtered")


@dataclass(frozen=True)
class Recipe:
    """A step that is None is decided from the kind and the training values."""

    kind: str = "other"
    impute: str | None = None
    log: bool | None = None
    filter: bool | None = None
    combat: bool | None = None
    clip: float = 0.0
    smallest_batch: int = 1

    def steps(self, scale: str) -> Steps:
        if self.log and scale == "centred":
            raise InputError("`log` is on, but many values are negative. They look centred already: remove `log`.")
        median = None if self.impute is None else self.impute == "median"
        chosen = (median, self.log, self.filter, self.combat)
        defaults = default_steps(self.kind, scale)
        return Steps(*(default if own is None else own for own, default in zip(chosen, defaults, strict=True)))


class OmicsTransform(Record):
    """`fate` has an entry of FATES for each stored feature; the other arrays have one for each kept feature."""

    scale: str
    log: bool
    filtered: bool
    fate: IndexArray
    variable: IndexArray
    fill: FloatVector
    floor: FloatVector
    ceiling: FloatVector
    batches: Batches | None
    correction: BatchCorrection | None
    minimum: FloatVector
    span: FloatVector

    def apply(self, stored: Array, rows: IndexArray, batches: Sequence[str]) -> Matrix:
        """`batches` has one name for each of `rows`. Rows that training did not see may fall outside [0, 1]."""
        groups = self.batches.groups_of(batches) if self.batches else None

        def read(columns: IndexArray) -> FloatMatrix:
            values = as_floats(submatrix(stored, rows, self.variable[columns]), np.float64)
            values = _complete(values, self.fill[columns], self.log)
            np.clip(values, self.floor[columns], self.ceiling[columns], out=values)
            if self.correction and groups is not None:
                values = self.correction.apply(values, groups, columns)
            values -= self.minimum[columns]
            values /= self.span[columns]
            return values

        return Matrix(len(rows), self.variable, read)

    def only(self, columns: IndexArray) -> tuple["OmicsTransform", IndexArray]:
        """The transform of some of its columns, and the stored features that it must then be given."""
        arrays = {name: getattr(self, name)[columns] for name in ("fill", "floor", "ceiling", "minimum", "span")}
        correction = self.correction
        if correction:
            correction = replace(correction, scale=correction.scale[:, columns], shift=correction.shift[:, columns])
        cut = replace(
            self,
            **arrays,
            correction=correction,
            variable=np.arange(len(columns)),
            fate=np.zeros(len(columns), np.int8),
        )
        return cut, self.variable[columns]


def _complete(values: FloatMatrix, fill: FloatVector, log: bool) -> FloatMatrix:
    np.copyto(values, fill, where=np.isnan(values))
    return _log(values) if log else values


def _log(values: Array) -> Array:
    return np.log2(np.maximum(values, 0) + 1)


def _fills(values: FloatMatrix, median: bool) -> FloatVector:
    counts = len(values) - np.isnan(values).sum(axis=0)
    if not median:
        return np.nansum(values, axis=0) / np.maximum(counts, 1)
    ordered, columns = np.sort(values, axis=0), np.arange(values.shape[1])
    return np.nan_to_num((ordered[(counts - 1) // 2, columns] + ordered[counts // 2, columns]) / 2)


def _clipping_limits(values: FloatMatrix, share: float) -> tuple[FloatVector, FloatVector]:
    """Limits that pull in `share` of the rows at each end, at least one. A sparse feature keeps its whole range."""
    if not share:
        return np.full(values.shape[1], -np.inf), np.full(values.shape[1], np.inf)
    ordered, trimmed = np.sort(values, axis=0), math.ceil(share * len(values))
    sparse = ordered[trimmed] >= ordered[-1 - trimmed]
    return np.where(sparse, ordered[0], ordered[trimmed]), np.where(sparse, ordered[-1], ordered[-1 - trimmed])


def fit_omics(stored: Array, rows: IndexArray, batches: Sequence[str], recipe: Recipe) -> OmicsTransform:
    """Learn every step from `rows` of `stored`; no other row is read."""
    found = survey(stored, rows)
    steps, observed = recipe.steps(found.scale), ~np.isnan(found.maxima)
    maxima = found.maxima[observed].astype(np.float64)
    threshold = intensity_threshold(_log(maxima) if steps.log else maxima) if observed.any() else 0.0
    grouping = group_batches(batches if steps.combat else (), recipe.smallest_batch)
    groups, n_groups = grouping.groups_of(batches), len(grouping.sizes)
    fate = np.zeros(stored.shape[1], np.int8)
    fill, floor, ceiling, lowest, highest = np.empty((5, stored.shape[1]))
    moments = []
    for block in column_blocks(8 * len(rows), stored.shape[1]):
        values = as_floats(submatrix(stored, rows, block), np.float64)
        fill[block] = _fills(values, steps.median)
        values = _complete(values, fill[block], steps.log)
        weak = ~passes_filter(values, threshold) if steps.filter else False
        floor[block], ceiling[block] = _clipping_limits(values, 0 if found.scale == "calls" else recipe.clip)
        np.clip(values, floor[block], ceiling[block], out=values)
        lowest[block], highest[block] = values.min(axis=0), values.max(axis=0)
        # The tolerance is for an imputed mean, which can differ from a constant by a rounding error.
        constant = highest[block] - lowest[block] <= 1e-12 * np.abs(highest[block])
        fate[block] = np.select([~observed[block], constant, weak], [1, 2, 3])
        if n_groups > 1:
            moments.append(batch_moments(values[:, fate[block] == 0], groups, n_groups))
    kept = np.flatnonzero(fate == 0).astype(np.int32)
    transform = OmicsTransform(
        found.scale, steps.log, steps.filter, fate, kept, fill[kept], floor[kept], ceiling[kept],
        None, None, lowest[kept], highest[kept] - lowest[kept],
    )  # fmt: skip
    if n_groups < 2 or not len(kept):
        return transform
    fitted = fit_combat(Moments(*map(np.hstack, zip(*moments, strict=True))), grouping.sizes)
    compact = replace(fitted, scale=fitted.scale.astype(np.float32), shift=fitted.shift.astype(np.float32))
    return _rescaled(replace(transform, batches=grouping, correction=compact), stored, rows, batches)


def _rescaled(transform: OmicsTransform, stored: Array, rows: IndexArray, batches: Sequence[str]) -> OmicsTransform:
    """Bring the training range back to [0, 1] after the batch correction has moved it."""
    matrix = transform.apply(stored, rows, batches)
    blocks = (matrix.take(block) for block in matrix.blocks(matrix.columns))
    lowest, highest = np.hstack([(values.min(axis=0), values.max(axis=0)) for values in blocks]).astype(np.float64)
    stretch = np.where(highest > lowest, highest - lowest, 1.0)
    return replace(transform, minimum=transform.minimum + lowest * transform.span, span=transform.span * stretch)

"""Learn an assay's preprocessing from training rows, a block of features at a time."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from omicsworth.core.arrays import Array, FloatMatrix, FloatVector, IndexArray, Mask, column_blocks
from omicsworth.normalization.combat import Batches, Moments, batch_moments, fit_combat, group_batches
from omicsworth.normalization.depth import fit_depth
from omicsworth.normalization.gaps import fit_gaps, suspect_features
from omicsworth.normalization.intensity import intensity_threshold, passes_filter
from omicsworth.normalization.omics import EDGE, FATES, OmicsTransform, Reading, Shaping, log_of
from omicsworth.normalization.quantiles import Sorted
from omicsworth.normalization.recipe import Steps, choose_steps
from omicsworth.normalization.survey import Survey, known_values, survey
from omicsworth.normalization.thinning import fit_thinning
from omicsworth.study.settings import Recipe

KEPT, ALL_MISSING, CONSTANT, FILTERED = range(len(FATES))
LEAST_PASSING = 0.05
"""A filter that keeps a smaller share has met values that are not the log intensities that it was made for."""


class _Block(NamedTuple):
    shaping: Shaping
    fate: IndexArray
    lowest: FloatVector
    highest: FloatVector
    often_extreme: Mask
    moments: Moments | None


def _fit_reading(stored: Array, rows: IndexArray, found: Survey, steps: Steps, groups: IndexArray) -> Reading:
    reading = Reading.of(steps)
    read = partial(reading.unscaled, stored, rows)
    if steps.depth:
        reading = replace(reading, depth=fit_depth(read, len(rows), stored.shape[1], by_total=steps.depth == "total"))
    factors = reading.factors(stored, rows)
    if steps.thin and reading.depth and factors is not None:
        thinning = fit_thinning(read, reading.depth, factors, steps.is_sequenced)
        if thinning:
            # A low count that many patients share is a count, and not a constant that was filled in.
            depth = replace(reading.depth, blank=np.zeros(stored.shape[1]))
            reading = replace(reading, depth=depth, thinning=thinning)
    if steps.mark_gaps:
        n_below = found.n_below + found.n_zeros if steps.zero_is_gap else found.n_below
        features = suspect_features(read, found.n_gaps - found.n_below, n_below, len(rows), steps.scale)
        reading = replace(reading, gaps=fit_gaps(read, features, None if reading.thinning else factors, groups))
    return reading


def _fills(known: FloatMatrix, median: bool) -> FloatVector:
    if median:
        return np.nan_to_num(Sorted(known).median())
    is_gap = np.isnan(known)
    if not is_gap.any():
        return known.mean(axis=0)
    return np.nansum(known, axis=0) / np.maximum(len(known) - is_gap.sum(axis=0), 1)


def _passing_filter(stored: Array, rows: IndexArray, found: Survey, steps: Steps) -> Mask:
    """The filter sees what the paper's did: values that are imputed and logged, and nothing else."""
    takes_logs = steps.log or (steps.straighten and found.scale == "linear")
    maxima = found.maxima[~np.isnan(found.maxima)].astype(np.float64)
    if not len(maxima):
        return np.ones(stored.shape[1], bool)
    threshold = intensity_threshold(log_of(maxima) if takes_logs else maxima)
    passing = np.empty(stored.shape[1], bool)
    for block in column_blocks(8 * len(rows), stored.shape[1]):
        values = known_values(stored, rows, block)
        np.copyto(values, _fills(values, steps.median), where=np.isnan(values))
        passing[block] = passes_filter(log_of(values) if takes_logs else values, threshold)
    return passing


def _clipping_limits(ordered: Sorted, share: float) -> tuple[FloatVector, FloatVector]:
    """Limits that pull in `share` of the values at each end, at least one. A sparse feature keeps its whole range."""
    n_trimmed = np.ceil(share * ordered.counts).astype(np.intp)
    floor = ordered.at(n_trimmed)
    ceiling = ordered.at(ordered.counts - 1 - n_trimmed)
    is_sparse = floor >= ceiling
    return np.where(is_sparse, ordered.quantile(0), floor), np.where(is_sparse, ordered.quantile(1), ceiling)


def _bends(ordered: Sorted, floor: FloatVector) -> FloatVector:
    """The offsets that put each feature's median halfway between its outer deciles after the log.

    They change with a feature's unit and not with its offset, so neither changes the result. None is below the lower
    decile of the values above the floor, or a feature's zeros would lie far from all its other values.
    """
    low, middle, high = (ordered.quantile(share) - floor for share in (0.1, 0.5, 0.9))
    excess = low + high - 2 * middle
    symmetric = np.divide(middle**2 - low * high, excess, out=np.full(len(floor), np.inf), where=excess > 0)
    n_at_floor = np.sum(ordered.values <= floor, axis=0)
    least = ordered.at(n_at_floor + (ordered.counts - n_at_floor) // 10) - floor
    as_good_as_a_line = 100 * (ordered.quantile(1) - floor)
    bends = np.where(high > 0, np.clip(symmetric, least, as_good_as_a_line), least)
    return np.where(bends > 0, bends, 1.0)


def _detected(values: FloatMatrix) -> FloatMatrix:
    """With NaN for -inf. It is a copy only if there is any."""
    is_undetected = values == -np.inf
    return np.where(is_undetected, np.nan, values) if is_undetected.any() else values


def _fit_shaping(amounts: FloatMatrix, steps: Steps) -> tuple[Shaping, FloatMatrix]:
    """Also returns the shaped values."""
    known = _detected(amounts)
    # The papers impute before they take logs.
    raw_fill = _fills(known, steps.median) if steps.log else None
    floor = np.full(amounts.shape[1], -np.inf)
    ceiling = np.full(amounts.shape[1], np.inf)
    bend = None
    if steps.clip or steps.straighten:
        ordered = Sorted(log_of(known) if steps.log else known)
        floor, ceiling = map(np.nan_to_num, _clipping_limits(ordered, steps.clip))
        bend = _bends(ordered, floor) if steps.straighten else None
    shaping = Shaping(log=steps.log, floor=floor, ceiling=ceiling, bend=bend, fill=floor, undetected=floor)
    values = shaping.curved(amounts, slice(None))

    detected = _detected(values)
    fill = _fills(detected, steps.median) if raw_fill is None else np.clip(log_of(raw_fill), floor, ceiling)
    lowest = np.nan_to_num(np.fmin.reduce(detected, axis=0))
    width = np.fmax.reduce(detected, axis=0) - lowest
    shaping = replace(shaping, fill=fill, undetected=lowest - np.where(width > 0, width / 10, 1))
    return shaping, shaping.filled(values, slice(None))


def _fit_block(amounts: FloatMatrix, passing: Mask, steps: Steps, groups: IndexArray) -> _Block:
    is_unmeasured = np.isnan(amounts).all(axis=0)
    is_blank = ~np.isfinite(amounts).any(axis=0)
    shaping, values = _fit_shaping(amounts, steps)
    lowest = values.min(axis=0)
    highest = values.max(axis=0)
    # The tolerance is for an imputed mean, which can differ from a constant by a rounding error.
    is_constant = is_blank | (highest - lowest <= 1e-12 * np.abs(highest))
    fate = np.select([is_unmeasured, is_constant, ~passing], [ALL_MISSING, CONSTANT, FILTERED], KEPT)
    kept = np.flatnonzero(fate == KEPT)
    if len(kept) < len(fate):
        values = values[:, kept]
    n_groups = groups.max(initial=-1) + 1
    moments = batch_moments(values, groups, n_groups) if n_groups > 1 else None
    margin = EDGE * (highest - lowest)[kept]
    is_extreme = (values < lowest[kept] + margin) | (values > highest[kept] - margin)
    return _Block(
        shaping=shaping.only(kept),
        fate=fate.astype(np.int8),
        lowest=lowest[kept],
        highest=highest[kept],
        often_extreme=np.count_nonzero(is_extreme, axis=0) > len(values) / 4,
        moments=moments,
    )


def _joined_shaping(parts: Sequence[Shaping]) -> Shaping:
    names = [name for name, value in vars(parts[0]).items() if isinstance(value, np.ndarray)]
    arrays: dict[str, Any] = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
    return replace(parts[0], **arrays)


def fit_omics(stored: Array, rows: IndexArray, batches: Sequence[str], recipe: Recipe) -> OmicsTransform:
    """Learn every step from `rows` of `stored`; no other row is read."""
    found = survey(stored, rows)
    steps = choose_steps(recipe, found)
    grouping = group_batches(batches if steps.combat else (), recipe.smallest_batch)
    groups = grouping.groups_of(batches)
    reading = _fit_reading(stored, rows, found, steps, groups)
    libraries = reading.libraries(stored, rows)
    passing = _passing_filter(stored, rows, found, steps) if steps.filter else np.ones(stored.shape[1], bool)
    filter_skipped = bool(passing.mean() < LEAST_PASSING)
    passing |= filter_skipped

    blocks = []
    for block in column_blocks(8 * len(rows), stored.shape[1]):
        amounts = reading.amounts(stored, rows, np.arange(block.start, block.stop), libraries)
        blocks.append(_fit_block(amounts, passing[block], steps, groups))
    fate = np.concatenate([block.fate for block in blocks])
    variable = np.flatnonzero(fate == KEPT).astype(np.int32)
    gaps = reading.gaps.only(np.arange(len(fate)), np.flatnonzero(passing[reading.gaps.marks]))
    fate[gaps.marks] = KEPT
    lowest = np.concatenate([block.lowest for block in blocks])
    transform = OmicsTransform(
        scale=steps.scale,
        fate=fate,
        variable=variable,
        reading=replace(reading, gaps=gaps),
        shaping=_joined_shaping([block.shaping for block in blocks]),
        batches=None,
        correction=None,
        minimum=lowest,
        span=np.concatenate([block.highest for block in blocks]) - lowest,
        often_extreme=np.concatenate([block.often_extreme for block in blocks]),
        filter_skipped=filter_skipped,
    )
    moments = [block.moments for block in blocks if block.moments]
    if not moments or not len(variable):
        return transform
    return _rescaled(_corrected(transform, moments, grouping), stored, rows, batches)


def _corrected(transform: OmicsTransform, moments: Sequence[Moments], grouping: Batches) -> OmicsTransform:
    fitted = fit_combat(Moments(*map(np.hstack, zip(*moments, strict=True))), grouping.sizes)
    compact = replace(fitted, scale=fitted.scale.astype(np.float32), shift=fitted.shift.astype(np.float32))
    return replace(transform, batches=grouping, correction=compact)


def _rescaled(transform: OmicsTransform, stored: Array, rows: IndexArray, batches: Sequence[str]) -> OmicsTransform:
    """Bring the training range back to [0, 1] after the batch correction has moved it."""
    matrix = transform.apply(stored, rows, batches)
    blocks = (matrix.take(block) for block in matrix.blocks(np.arange(len(transform.variable))))
    lowest, highest = np.hstack([(values.min(axis=0), values.max(axis=0)) for values in blocks]).astype(np.float64)
    stretch = np.where(highest > lowest, highest - lowest, 1.0)
    return replace(transform, minimum=transform.minimum + lowest * transform.span, span=transform.span * stretch)

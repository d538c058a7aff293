"""Take out of an assay what can differ between two runs of one sample, so that replicates lie close again."""

from collections.abc import Iterator

import numpy as np

from omicsworth.core.arrays import FloatMatrix, Mask

COMPONENTS = 5
"""Enough for depth or loading and a few batches that nobody declared."""
FEATURES_PER_COMPONENT = 5
PATIENTS_PER_COMPONENT = 10
FEWEST_FOR_SHIFT = 20
FEWEST_LEVELS = 10
"""Calls are left alone: their residuals would hide how easily patients share them by chance."""
FEWEST_ZEROS = 0.01
"""A smaller share of zeros moves no distance much, whatever they stand for."""
ITERATIONS = 6


def _standardized(values: FloatMatrix) -> FloatMatrix:
    return (values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0)


def _without_top_components(values: FloatMatrix, n_components: int) -> FloatMatrix:
    """The residuals of the standardized features, with the gaps kept."""
    is_gap = np.isnan(values)
    standard = _standardized(values)
    filled = np.where(is_gap, 0, standard)
    # Subspace iteration, in which the gaps follow the fit. Left at the mean, they would hold a batch's shift back.
    loadings = np.random.default_rng(0).normal(size=(values.shape[1], n_components)).astype(values.dtype)
    for _ in range(ITERATIONS):
        scores = np.linalg.qr(filled @ loadings)[0]
        loadings = filled.T @ scores
        fitted = scores @ loadings.T
        np.copyto(filled, fitted, where=is_gap)
    residuals = filled - fitted
    # Outliers that each took a component would otherwise all be left near zero, and so near each other.
    n_known = np.maximum(np.sum(~is_gap, axis=1, keepdims=True), 1)
    spreads = np.sqrt(np.sum(residuals**2, axis=1, keepdims=True) / n_known)
    return np.where(is_gap, np.nan, residuals / np.where(spreads > 0, spreads, 1))


def _are_graded(values: FloatMatrix) -> Mask:
    n_steps = np.sum(np.diff(np.sort(values, axis=0), axis=0) > 0, axis=0)
    return n_steps >= FEWEST_LEVELS


def _without_shifts(values: FloatMatrix) -> FloatMatrix:
    """Otherwise the most heavily loaded samples rank highest in every feature, and so look alike."""
    is_graded = _are_graded(values)
    if is_graded.sum() < FEWEST_FOR_SHIFT:
        return values
    standard = _standardized(values[:, is_graded])
    n_known = np.maximum(np.sum(~np.isnan(standard), axis=1, keepdims=True), 1)
    centred = values.copy()
    centred[:, is_graded] = standard - np.nansum(standard, axis=1, keepdims=True) / n_known
    return centred


def _residual_views(values: FloatMatrix) -> Iterator[FloatMatrix]:
    """The assay without its top components, unless it is too small to spare any."""
    graded = values[:, _are_graded(values)]
    n_components = min(COMPONENTS, graded.shape[1] // FEATURES_PER_COMPONENT, len(values) // PATIENTS_PER_COMPONENT)
    if n_components:
        yield _without_top_components(graded, n_components)


def comparable_views(values: FloatMatrix, is_undetected: Mask) -> Iterator[FloatMatrix]:
    """The versions of an assay in which to seek replicates. `values` has NaN for a gap.

    A zero may be a true amount, which replicates share, or a gap, which each run has in other places. Both are tried.
    """
    yield from _residual_views(values)
    if is_undetected.mean() < FEWEST_ZEROS:
        yield _without_shifts(values)
        return
    yield values
    detected = np.where(is_undetected, np.nan, values)
    detected = detected[:, _are_graded(detected)]
    yield _without_shifts(detected)
    yield from _residual_views(detected)

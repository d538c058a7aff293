"""Tell from a modality's training values what they are, and so which preprocessing suits them."""

from typing import NamedTuple

import numpy as np

from omicsworth.core.arrays import Array, FloatVector, IndexArray, as_floats, column_blocks, submatrix

LARGEST_CALL = 9
LARGEST_LOG_VALUE = 50
CENTRED_NEGATIVE_SHARE = 0.05
ABUNDANCE_KINDS = ("expression", "mirna", "protein")
FILTERED_KINDS = ("expression", "mirna")
BATCH_FREE_KINDS = ("copy_number", "mutation", "genotype")


class Survey(NamedTuple):
    scale: str
    """`calls`, `centred`, `linear` (counts, RPM or raw intensities) or `bounded` (log intensities, proportions)."""
    maxima: FloatVector
    """NaN for a feature with no value."""
    n_missing: int


def survey(stored: Array, rows: IndexArray) -> Survey:
    maxima = np.empty(stored.shape[1], np.float32)
    n_negative, n_missing, calls = 0, 0, True
    for block in column_blocks(len(rows), stored.shape[1]):
        values = as_floats(submatrix(stored, rows, block), np.float32)
        maxima[block] = np.fmax.reduce(values, axis=0)
        n_negative += int(np.count_nonzero(values < 0))
        n_missing += int(np.count_nonzero(np.isnan(values)))
        calls = calls and not np.any((np.abs(values) > LARGEST_CALL) | (np.abs(values - np.rint(values)) > 0))
    if calls:
        scale = "calls"
    elif n_negative > CENTRED_NEGATIVE_SHARE * (len(rows) * stored.shape[1] - n_missing):
        scale = "centred"
    else:
        # A quantile, so that one wild value cannot make log intensities pass for counts.
        scale = "linear" if np.nanquantile(maxima, 0.95) > LARGEST_LOG_VALUE else "bounded"
    return Survey(scale, maxima, n_missing)


class Steps(NamedTuple):
    median: bool
    log: bool
    filter: bool
    combat: bool


def default_steps(kind: str, scale: str) -> Steps:
    return Steps(
        median=scale == "calls" or kind == "copy_number",
        log=scale == "linear" and kind in ABUNDANCE_KINDS,
        filter=scale in ("linear", "bounded") and kind in FILTERED_KINDS,
        combat=scale != "calls" and kind not in BATCH_FREE_KINDS,
    )

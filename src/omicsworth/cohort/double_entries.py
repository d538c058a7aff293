"""Find rows that are exactly the same more often than chance allows, where values are too few to judge by distance."""

from itertools import combinations

import numpy as np
from scipy.stats import binom, rankdata

from omicsworth.cohort.replicates import FALSE_PAIRS, FEW_COPIES, MANY_COPIES, NO_PAIRS
from omicsworth.core.arrays import FloatMatrix, IndexArray, Mask
from omicsworth.study.fields import MOST_CODES

LEAST_EXCESS = 3
"""Variables are never quite independent, so a smaller multiple of what chance gives is no evidence."""
HEAPED = 4
"""A value is heaped if this many times more patients share it than share a typical patient's."""
RESTATING = 0.8
"""The rank correlation above which one variable only restates another, as an age group does an age."""


def _numbered(rows: FloatMatrix) -> IndexArray:
    """The same number for rows that are the same."""
    numbers: dict[bytes, int] = {}
    return np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in np.ascontiguousarray(rows)], np.intp)


def _n_equal_pairs(rows: FloatMatrix) -> int:
    sizes = np.bincount(_numbered(rows))
    return int(sizes @ (sizes - 1)) // 2


def _chance_of_equal(rows: FloatMatrix) -> float:
    return _n_equal_pairs(rows) / (len(rows) * (len(rows) - 1) / 2)


def _equal_pairs(rows: FloatMatrix, largest_set: int) -> IndexArray:
    numbers = _numbered(rows)
    sizes = np.bincount(numbers)
    rare = np.flatnonzero((sizes > 1) & (sizes <= largest_set))
    pairs = [pair for number in rare for pair in combinations(np.flatnonzero(numbers == number), 2)]
    return np.array(pairs, np.intp).reshape(-1, 2)


def _is_excess(n_agreeing: int, n_pairs: int, chance: float) -> bool:
    is_significant = binom.sf(n_agreeing - 1, n_pairs, chance) < FALSE_PAIRS / 10
    return bool(is_significant and n_agreeing > LEAST_EXCESS * chance * n_pairs)


def double_entries(calls: FloatMatrix, clinical: FloatMatrix) -> IndexArray:
    """The pairs that share both a rare profile and their clinical row, if there are more than chance would give.

    A few mutations are too little to tell a replicate by, unless the clinical data agree as well.
    """
    record = _numbered(clinical)
    chance = _chance_of_equal(clinical)
    # Common profiles can drown the evidence of the rarest, which therefore get a test of their own.
    for largest_set in (MANY_COPIES, FEW_COPIES):
        pairs = _equal_pairs(calls, largest_set)
        doubles = pairs[record[pairs[:, 0]] == record[pairs[:, 1]]]
        if _is_excess(len(doubles), len(pairs), chance):
            return doubles
    return NO_PAIRS


def _restate(clinical: FloatMatrix, variable: int) -> Mask:
    """Per variable, whether it says the same as `variable`, which has no gaps."""
    restates = np.zeros(clinical.shape[1], bool)
    for column, values in enumerate(clinical.T):
        pair = np.column_stack([values, clinical[:, variable]])[~np.isnan(values)]
        if len(pair) and np.ptp(pair, axis=0).all():
            restates[column] = abs(np.corrcoef(rankdata(pair, axis=0).T)[0, 1]) > RESTATING
    return restates


def _agree_beyond_chance(finest: FloatMatrix, others: FloatMatrix) -> bool:
    """Whether rows that agree in all variables but one agree in that one too, whichever it is.

    Agreement that comes from related variables, such as height, weight and BMI, fails for an unrelated one.
    """
    records = np.hstack([finest, others])
    n_doubles = _n_equal_pairs(records)
    if not _is_excess(n_doubles, _n_equal_pairs(others), _chance_of_equal(finest)):
        return False
    for column in range(1, records.shape[1]):
        chance = _chance_of_equal(records[:, [column]])
        n_near_misses = _n_equal_pairs(np.delete(records, column, axis=1)) - n_doubles
        if n_doubles * (1 - chance) < LEAST_EXCESS * chance * n_near_misses:
            return False
    return True


def _well_recorded(clinical: FloatMatrix, finest: int) -> IndexArray:
    """The rows without unusual gaps or a heaped value, such as a capped age. Either makes patients alike."""
    n_gaps = np.isnan(clinical).sum(axis=1)
    rows = np.flatnonzero(~np.isnan(clinical[:, finest]) & (n_gaps <= np.median(n_gaps)))
    if not len(rows):
        return rows
    _, level, sizes = np.unique(clinical[rows, finest], return_inverse=True, return_counts=True)
    return rows[sizes[level] <= HEAPED * np.median(sizes[level])]


def repeated_records(clinical: FloatMatrix) -> IndexArray:
    """The pairs with the same clinical row, if chance cannot explain their number."""
    n_levels = [len(np.unique(values[~np.isnan(values)])) for values in clinical.T]
    if max(n_levels, default=0) <= MOST_CODES:
        return NO_PAIRS
    finest = int(np.argmax(n_levels))
    records = clinical[_well_recorded(clinical, finest)]
    if len(records) < 2:
        return NO_PAIRS
    if not _agree_beyond_chance(records[:, [finest]], records[:, ~_restate(records, finest)]):
        return NO_PAIRS
    has_finest = np.flatnonzero(~np.isnan(clinical[:, finest]))
    return has_finest[_equal_pairs(clinical[has_finest], MANY_COPIES)]

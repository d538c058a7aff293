"""Let a model use that a feature was not detected, where its gaps are unlikely to be random.

No one filling suits all gaps: the mean hides values that were below detection, and a low value turns random gaps into
outliers. So a gap is filled with the mean, and a feature whose gaps may mean something gets a second column that marks
them. The model then learns where they belong. Random gaps get no such column, which would only add noise.
"""

from dataclasses import replace

import numpy as np

from omicsworth.core.arrays import FloatMatrix, FloatVector, IndexArray, Mask, column_blocks
from omicsworth.core.records import Record
from omicsworth.normalization.depth import Reader
from omicsworth.normalization.detection import Detection, fit_detection
from omicsworth.normalization.quantiles import Sorted
from omicsworth.normalization.survey import evenly_spaced

MARK = 0.5
"""A mark of this height varies about as much as a feature that is rescaled to [0, 1]."""
FEWEST_FOR_BACKGROUND = 30
"""A smaller panel cannot show how common random gaps are, and a few more columns cost it little."""
MOST_BACKGROUND = 0.15
"""Where even the more complete features have this share of gaps, gaps that mean something need not stand out."""


class Gaps(Record):
    features: IndexArray
    """Those whose gaps are all treated alike, however they are written."""
    detection: Detection | None
    marks: IndexArray
    """The features that get a column: the first with each pattern of gaps, unless the batches explain it."""
    shares: FloatVector
    """For each of `marks`, the training patients with a gap."""

    def widen(self, amounts: FloatMatrix, features: IndexArray, factors: FloatVector | None) -> None:
        """In place, make NaN of all that counts as a gap in the marked ones among `features`."""
        columns = np.flatnonzero(np.isin(features, self.features))
        marked = amounts[:, columns]
        is_gap = np.isinf(marked)
        if self.detection and factors is not None:
            is_gap |= self.detection.would_be_missed(marked, self.features.searchsorted(features[columns]), factors)
        amounts[:, columns] = np.where(is_gap, np.nan, marked)

    def only(self, features: IndexArray, marks: IndexArray) -> "Gaps":
        """For an assay that is cut down to `features`, with the columns `marks` alone."""
        kept = np.isin(self.features, features)
        return replace(
            self,
            features=features.searchsorted(self.features[kept]),
            detection=self.detection.only(kept) if self.detection else None,
            marks=features.searchsorted(self.marks[marks]),
            shares=self.shares[marks],
        )


NO_GAPS = Gaps(features=np.arange(0), detection=None, marks=np.arange(0), shares=np.empty(0))


def _are_cut_off(amounts: FloatMatrix, is_linear: bool) -> bool:
    """Whether the typical feature ends sharply at the bottom and has a tail at the top, as under a detection limit."""
    known = np.where(np.isfinite(amounts), amounts, np.nan)
    ordered = Sorted(np.log(np.where(known > 0, known, np.nan)) if is_linear else known)
    lower_tail = ordered.quantile(0.1) - ordered.quantile(0)
    upper_tail = ordered.quantile(1) - ordered.quantile(0.9)
    judged = (lower_tail > 0) & (upper_tail > 0)
    return bool(judged.any() and np.median(lower_tail[judged] / upper_tail[judged]) < 0.4)


def suspect_features(read: Reader, n_missing: IndexArray, n_below: IndexArray, n_rows: int, scale: str) -> IndexArray:
    """The features to mark. `n_below` counts the values that the file itself gives as below detection."""
    n_gaps = n_missing + n_below
    enough = max(0.05 * n_rows, 3)
    declared = np.flatnonzero((n_below >= enough) & (n_gaps < n_rows))
    gappy = np.flatnonzero((n_gaps >= enough) & (n_gaps < n_rows))
    return np.union1d(declared, _not_random(read, gappy, n_gaps, n_rows, scale))


def _not_random(read: Reader, gappy: IndexArray, n_gaps: IndexArray, n_rows: int, scale: str) -> IndexArray:
    """Those with more gaps than the assay's more complete features, or all of `gappy` if that cannot tell them."""
    if not len(gappy) or len(n_gaps) < FEWEST_FOR_BACKGROUND:
        return gappy
    if _are_cut_off(read(evenly_spaced(gappy)), scale == "linear"):
        return gappy
    background = np.quantile(n_gaps, 0.25)
    if background > MOST_BACKGROUND * n_rows:
        return gappy
    return gappy[n_gaps[gappy] > background + 4 * np.sqrt(background * (1 - background / n_rows))]


def _follow_batches(is_gap: Mask, batches: IndexArray) -> Mask:
    """Per feature, whether the batch explains most of its gaps, as when a batch did not measure it."""
    members = batches == np.unique(batches)[:, None]
    n_rows = len(batches)
    gaps_per_batch = members.astype(float) @ is_gap
    within = (gaps_per_batch * (1 - gaps_per_batch / members.sum(axis=1)[:, None])).sum(axis=0)
    return within / max(n_rows - len(members), 1) < 0.5 * is_gap.var(axis=0, ddof=1)


def fit_gaps(read: Reader, features: IndexArray, factors: FloatVector | None, batches: IndexArray) -> Gaps:
    """`read` gives amounts that are not scaled yet, and `factors` are the libraries' if they will be."""
    detection = None if factors is None else fit_detection(read, features, factors)
    shares = np.empty(len(features))
    first_with_pattern: dict[bytes, int] = {}
    for block in column_blocks(len(batches), len(features)):
        amounts = read(features[block])
        is_gap = ~np.isfinite(amounts)
        if detection and factors is not None:
            is_gap |= detection.would_be_missed(amounts / factors[:, None], np.arange(block.start, block.stop), factors)
        shares[block] = is_gap.mean(axis=0)
        patterns = np.packbits(is_gap.T, axis=1)
        # A mark of the batch would bring back what ComBat takes out.
        for column in np.flatnonzero(~_follow_batches(is_gap, batches)).tolist():
            first_with_pattern.setdefault(patterns[column].tobytes(), block.start + column)
    firsts = np.array(list(first_with_pattern.values()), np.intp)
    return Gaps(features=features, detection=detection, marks=features[firsts], shares=shares[firsts])

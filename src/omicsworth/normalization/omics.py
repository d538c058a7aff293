"""An assay's fitted preprocessing: depth, gaps, logs, outliers, batches and the range [0, 1], in that order."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from omicsworth.core.arrays import Array, FloatMatrix, FloatVector, IndexArray, Mask, as_floats, submatrix
from omicsworth.core.matrix import Matrix
from omicsworth.core.records import Record
from omicsworth.normalization.combat import BatchCorrection, Batches
from omicsworth.normalization.depth import Depth
from omicsworth.normalization.gaps import MARK, NO_GAPS, Gaps
from omicsworth.normalization.reads import unlogged
from omicsworth.normalization.recipe import Steps
from omicsworth.normalization.thinning import Libraries, Thinning

FATES = ("kept", "all_missing", "constant", "filtered")
NOT_MEASURED = np.inf
"""Stands for a feature that new patients' file lacks. Unlike a gap, that says nothing about the patients."""
EDGE = 0.05
"""A value within this share of the training range from either end, or beyond it, is extreme."""
FARTHEST = 1e6
"""No normalized value lies further out, so that a wild one cannot overflow."""


def log_of(values: Array) -> Array:
    """log2(x + 1). Whatever is not finite stays as it is."""
    return np.where(np.isfinite(values), np.log2(np.maximum(values, 0) + 1), values)


def is_extreme(normalized: Array) -> Mask:
    return np.abs(normalized - 0.5) > 0.5 - EDGE


class Reading(Record):
    """From stored values to amounts on a common scale, with NaN for a gap and -inf for what is below detection."""

    count_base: float | None = None
    no_reads: float = 0.0
    zero_is_gap: bool = False
    depth: Depth | None = None
    thinning: Thinning | None = None
    gaps: Gaps = NO_GAPS

    @classmethod
    def of(cls, steps: Steps) -> "Reading":
        """Before anything is fitted."""
        return cls(count_base=steps.count_base, no_reads=steps.no_reads, zero_is_gap=steps.zero_is_gap)

    def unscaled(self, stored: Array, rows: IndexArray, features: IndexArray) -> FloatMatrix:
        values = as_floats(submatrix(stored, rows, features), np.float64)
        values[values == NOT_MEASURED] = np.nan
        if self.count_base:
            values = unlogged(values, self.count_base, self.no_reads)
        elif self.no_reads:
            values -= self.no_reads
        if self.zero_is_gap:
            values[values == 0] = -np.inf
        return values

    def factors(self, stored: Array, rows: IndexArray) -> FloatVector | None:
        if self.depth is None:
            return None
        return self.depth.factors(lambda features: self.unscaled(stored, rows, features), len(rows))

    def libraries(self, stored: Array, rows: IndexArray) -> Libraries | None:
        factors = self.factors(stored, rows)
        if factors is None:
            return None
        if self.thinning is None:
            return Libraries(factors)
        return self.thinning.libraries(lambda features: self.unscaled(stored, rows, features), factors)

    @property
    def scaling_features(self) -> IndexArray:
        """What must be measured to even out a library."""
        if self.depth is None:
            return np.arange(0)
        return np.union1d(self.depth.reference, self.thinning.gauges) if self.thinning else self.depth.reference

    def amounts(
        self, stored: Array, rows: IndexArray, features: IndexArray, libraries: Libraries | None
    ) -> FloatMatrix:
        values = self.unscaled(stored, rows, features)
        if self.depth and libraries:
            self.depth.apply(values, features, libraries.factors)
        if self.thinning and libraries:
            self.thinning.apply(values, features, libraries)
        if len(self.gaps.features):
            self.gaps.widen(values, features, libraries.factors if libraries else None)
        return values


class Shaping(Record):
    """From amounts to values without gaps or outliers. Each array has an entry per feature."""

    log: bool
    floor: FloatVector
    ceiling: FloatVector
    bend: FloatVector | None
    """With it, a value becomes log(1 + (x − floor) / bend), which is the nearer to a line the larger `bend` is."""
    fill: FloatVector
    undetected: FloatVector
    """What -inf becomes."""

    def curved(self, amounts: FloatMatrix, columns: IndexArray | slice) -> FloatMatrix:
        """Leaves gaps as they are, and may overwrite `amounts`."""
        values = log_of(amounts) if self.log else amounts
        is_undetected = values == -np.inf
        np.clip(values, self.floor[columns], self.ceiling[columns], out=values)
        if self.bend is not None:
            values -= self.floor[columns]
            values /= self.bend[columns]
            np.log1p(values, out=values)
        values[is_undetected] = -np.inf
        return values

    def filled(self, values: FloatMatrix, columns: IndexArray | slice) -> FloatMatrix:
        np.copyto(values, self.fill[columns], where=np.isnan(values))
        np.copyto(values, self.undetected[columns], where=values == -np.inf)
        return values

    def only(self, columns: IndexArray) -> "Shaping":
        arrays: dict[str, Any] = {
            name: values[columns] for name, values in vars(self).items() if isinstance(values, np.ndarray)
        }
        return replace(self, **arrays)


class OmicsTransform(Record):
    """Its columns are the features `variable`, and then the marks of `reading.gaps`."""

    scale: str
    fate: IndexArray
    """An entry of FATES for each stored feature. The other arrays have an entry for each of `variable`."""
    variable: IndexArray
    reading: Reading
    shaping: Shaping
    batches: Batches | None
    correction: BatchCorrection | None
    minimum: FloatVector
    span: FloatVector
    often_extreme: Mask
    """The features that many training patients have at an end of the range, such as rare taxa."""
    filter_skipped: bool = False
    """Whether the intensity filter was asked for, but would have emptied the assay."""

    @classmethod
    def upgraded(cls, fields: dict[str, Any], version: int) -> dict[str, Any]:
        """Format 1 filled gaps before it took logs and clipped, and took -inf for a gap."""
        fill = log_of(fields["fill"]) if fields["log"] else fields["fill"]
        fill = np.clip(fill, fields["floor"], fields["ceiling"])
        shaping = Shaping(
            log=fields["log"], floor=fields["floor"], ceiling=fields["ceiling"], bend=None, fill=fill, undetected=fill
        )
        kept = {
            name: fields[name] for name in ("scale", "fate", "variable", "batches", "correction", "minimum", "span")
        }
        often_extreme = is_extreme((fill - fields["minimum"]) / fields["span"])
        return kept | {"reading": Reading(), "shaping": shaping, "often_extreme": often_extreme}

    def apply(self, stored: Array, rows: IndexArray, batches: Sequence[str]) -> Matrix:
        """`batches` has one name for each of `rows`. Rows that training did not see may fall outside [0, 1].

        In the matrix, a mark's variable is its feature's plus the number of stored features.
        """
        groups = self.batches.groups_of(batches) if self.batches else None
        libraries = self.reading.libraries(stored, rows)

        def read_values(columns: IndexArray) -> FloatMatrix:
            amounts = self.reading.amounts(stored, rows, self.variable[columns], libraries)
            values = self.shaping.filled(self.shaping.curved(amounts, columns), columns)
            if self.correction and groups is not None:
                values = self.correction.apply(values, groups, columns)
            values -= self.minimum[columns]
            values /= self.span[columns]
            return np.clip(values, -FARTHEST, FARTHEST, out=values)

        def read_marks(marks: IndexArray) -> FloatMatrix:
            features = self.reading.gaps.marks[marks]
            is_gap = np.isnan(self.reading.amounts(stored, rows, features, libraries))
            is_absent = submatrix(stored, rows, features) == NOT_MEASURED
            return MARK * np.where(is_absent, self.reading.gaps.shares[marks], is_gap)

        def read(columns: IndexArray) -> FloatMatrix:
            of_values, marks = self._split(columns)
            values = read_values(of_values)
            return np.hstack([values, read_marks(marks)]) if len(marks) else values

        return Matrix(len(rows), np.concatenate([self.variable, len(self.fate) + self.reading.gaps.marks]), read)

    def _split(self, columns: IndexArray) -> tuple[IndexArray, IndexArray]:
        """The positions in `variable`, and those among the marks."""
        n_values = columns.searchsorted(len(self.variable))
        return columns[:n_values], columns[n_values:] - len(self.variable)

    def features_for(self, columns: IndexArray) -> IndexArray:
        """The stored features that must be measured for these columns, with those that scale a library."""
        of_values, marks = self._split(columns)
        is_needed = np.zeros(len(self.fate), bool)
        is_needed[self.variable[of_values]] = True
        is_needed[self.reading.gaps.marks[marks]] = True
        is_needed[self.reading.scaling_features] = True
        return np.flatnonzero(is_needed)

    def only(self, columns: IndexArray) -> "OmicsTransform":
        """The transform that gives these columns alone, from an assay that is cut down to `features_for` them."""
        features = self.features_for(columns)
        of_values, marks = self._split(columns)
        depth = self.reading.depth.only(features) if self.reading.depth else None
        thinning = self.reading.thinning.only(features) if self.reading.thinning else None
        correction = self.correction
        if correction:
            correction = replace(correction, scale=correction.scale[:, of_values], shift=correction.shift[:, of_values])
        return replace(
            self,
            fate=self.fate[features],
            variable=features.searchsorted(self.variable[of_values]),
            reading=replace(self.reading, depth=depth, thinning=thinning, gaps=self.reading.gaps.only(features, marks)),
            shaping=self.shaping.only(of_values),
            correction=correction,
            minimum=self.minimum[of_values],
            span=self.span[of_values],
            often_extreme=self.often_extreme[of_values],
        )

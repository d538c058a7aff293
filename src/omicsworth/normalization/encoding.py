"""Impute and encode clinical variables, as one code per variable for forests and as 0/1 columns for linear models."""

from collections.abc import Sequence

import numpy as np

from omicsworth.core.arrays import Array, FloatMatrix, FloatVector, IndexArray, Mask
from omicsworth.core.matrix import ClinicalMatrix
from omicsworth.core.records import Record
from omicsworth.study.fields import MOST_CODES

WILD = 10


class VariableTransform(Record):
    """A missing value, or a category that training did not see, is scored as a typical training patient."""

    type: str
    fill: float
    minimum: float
    span: float
    levels: FloatVector
    shares: FloatVector
    reach: float = np.inf
    """How many spans beyond the training range a value may lie before it is pulled in."""

    def code(self, values: FloatVector) -> FloatVector:
        if self.type == "nominal":
            values = np.where(np.isin(values, self.levels), self.levels.searchsorted(values), np.nan)
        coded = (np.where(np.isnan(values), self.fill, values) - self.minimum) / self.span
        return np.clip(coded, -self.reach, 1 + self.reach)

    def expand(self, values: FloatVector) -> FloatMatrix:
        """An ordinal variable gets its line and its levels, so a penalised model can bend the line or keep it."""
        line = self.code(values)[:, None]
        if len(self.levels) <= 2:
            return line
        indicators = values[:, None] == self.levels
        indicators = np.where(indicators.any(axis=1, keepdims=True), indicators, self.shares)
        return indicators if self.type == "nominal" else np.hstack([line, indicators])


class ClinicalTransform(Record):
    """None stands for a variable that does not vary among the training rows."""

    variables: tuple[VariableTransform | None, ...]

    def apply(self, stored: Array, rows: IndexArray, batches: Sequence[str] = ()) -> ClinicalMatrix:
        values = stored[rows].astype(np.float64)
        coded = np.zeros(values.shape)
        variable = []
        expanded: list[FloatMatrix] = [np.empty((len(rows), 0))]
        for index, transform in enumerate(self.variables):
            if transform:
                coded[:, index] = transform.code(values[:, index])
                expanded.append(transform.expand(values[:, index]))
                variable += [index] * expanded[-1].shape[1]
        nominal = np.array([bool(transform and transform.type == "nominal") for transform in self.variables])
        return ClinicalMatrix(np.hstack(expanded), np.array(variable, np.intp), coded, nominal)


def number_type(known: FloatVector) -> str:
    """A few small whole numbers, each shared by several patients, may be codes rather than amounts."""
    levels = np.unique(known)
    few = 2 < len(levels) <= min(MOST_CODES, len(known) / 3)
    return "ordinal" if few and np.all((levels == np.rint(levels)) & (np.abs(levels) < 1000)) else "numeric"


def is_wild(known: FloatVector) -> Mask:
    """Values that lie beyond the central 90% by more than ten times its width, as typing errors do."""
    low, high = np.quantile(known, [0.05, 0.95], method="nearest")
    if low == high:
        return np.zeros(len(known), bool)
    return (known < low - WILD * (high - low)) | (known > high + WILD * (high - low))


def _fit_variable(values: FloatVector, declared: str) -> VariableTransform | None:
    known = values[~np.isnan(values)]
    levels, counts = np.unique(known, return_counts=True)
    if len(levels) < 2:
        return None
    shares = counts / len(known)
    if declared == "nominal":
        commonest = float(counts.argmax())
        return VariableTransform(
            type="nominal", fill=commonest, minimum=0.0, span=len(levels) - 1.0, levels=levels, shares=shares
        )
    # One wild value would set the range, and leave all the others on one spot.
    ordinary = known[~is_wild(known)]
    variable_type = number_type(known) if declared == "number" else declared
    has_levels = variable_type == "ordinal"
    return VariableTransform(
        type=variable_type,
        fill=float(np.median(known)),
        minimum=float(ordinary.min()),
        span=float(np.ptp(ordinary)),
        levels=levels if has_levels else np.empty(0),
        shares=shares if has_levels else np.empty(0),
        reach=1.0,
    )


def fit_clinical(stored: Array, rows: IndexArray, types: Sequence[str]) -> ClinicalTransform:
    """`types` are `numeric`, `ordinal`, `nominal`, or `number` to decide between the first two from `rows`."""
    values = stored[rows].astype(np.float64)
    return ClinicalTransform(tuple(_fit_variable(values[:, index], declared) for index, declared in enumerate(types)))

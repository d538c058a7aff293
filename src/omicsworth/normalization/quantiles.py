"""Quantiles of columns that have gaps. One sort serves them all, and is many times as fast as `np.nanquantile`."""

import numpy as np

from omicsworth.core.arrays import FloatMatrix, FloatVector, IndexArray


class Sorted:
    """A column without a value has NaN for every quantile."""

    def __init__(self, values: FloatMatrix) -> None:
        self.values = np.sort(values, axis=0)
        self.counts = len(values) - np.isnan(values).sum(axis=0)

    def at(self, positions: IndexArray) -> FloatVector:
        """From each column, the value that has `positions` others below it."""
        within = np.clip(positions, 0, np.maximum(self.counts - 1, 0))
        return self.values[within, np.arange(self.values.shape[1])]

    def quantile(self, share: float) -> FloatVector:
        """The nearest value, without interpolation."""
        return self.at(np.rint(share * (self.counts - 1)).astype(np.intp))

    def median(self) -> FloatVector:
        return (self.at((self.counts - 1) // 2) + self.at(self.counts // 2)) / 2

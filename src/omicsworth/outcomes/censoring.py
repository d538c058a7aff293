"""Weights that let the patients whose state at a horizon is known stand for those who were censored before it.

Early deaths are always seen, and survivors only if they were followed long enough, so the known patients hold too many
deaths. Each is weighted by one over the chance of still having been followed when their state became known (Uno et
al. 2007). That chance is the Kaplan-Meier curve of censoring, which takes censoring to be unrelated to risk.
"""

from dataclasses import replace

import numpy as np

from omicsworth.core.arrays import FloatVector, IndexArray, Mask
from omicsworth.core.records import Record


class FollowUp(Record):
    known_at: FloatVector
    """For each analysed patient, the time of the event or else the horizon."""
    lost_at: FloatVector
    """The times of the patients who were censored before the horizon. These are in no fold."""
    lost_share: float = 1.0
    """The part of the lost patients that belongs with these analysed ones."""

    def take(self, rows: IndexArray | Mask) -> "FollowUp":
        known_at = self.known_at[rows]
        return replace(self, known_at=known_at, lost_share=self.lost_share * len(known_at) / len(self.known_at))

    def weights(self) -> FloatVector:
        """With a mean of 1. At a tied time, deaths leave before the censored do."""
        times, n_lost = np.unique(self.lost_at, return_counts=True)
        known_later = len(self.known_at) - np.sort(self.known_at).searchsorted(times, "right")
        lost_then_or_later = n_lost[::-1].cumsum()[::-1]
        at_risk = known_later + self.lost_share * lost_then_or_later
        still_followed = np.append(1.0, np.cumprod(1 - self.lost_share * n_lost / at_risk))
        weights = 1 / still_followed[times.searchsorted(self.known_at, "left")]
        return weights / weights.mean()

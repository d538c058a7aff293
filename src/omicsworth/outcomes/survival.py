"""Time to an event, which some patients were not followed long enough to have. A higher score means an earlier one."""

from typing import Self

import numpy as np

from omicsworth.core.arrays import Array, FloatMatrix, FloatVector, IndexArray, Mask
from omicsworth.core.kernels import kernel, step
from omicsworth.core.records import Record
from omicsworth.outcomes.partial_likelihood import PartialLikelihood, tails


@step
def _count_below(tree: Array, rank: int) -> int:
    """How many of the ranks in a Fenwick tree are lower than this one."""
    count = 0
    while rank > 0:
        count += tree[rank]
        rank -= rank & -rank
    return count


@step
def _insert(tree: Array, rank: int) -> None:
    node = rank + 1
    while node < len(tree):
        tree[node] += 1
        node += node & -node


@kernel
def _twice_concordant(score_ranks: Array, first_compared: Array, places: Array) -> int:
    """Pair each of `places` with all from its `first_compared` on. A lower score there counts 2, and an equal one 1."""
    tree = np.zeros(len(score_ranks) + 1, np.int64)
    first_inserted = len(score_ranks)
    total = 0
    for index in range(len(places) - 1, -1, -1):
        while first_inserted > first_compared[index]:
            first_inserted -= 1
            _insert(tree, score_ranks[first_inserted])
        rank = score_ranks[places[index]]
        total += _count_below(tree, rank) + _count_below(tree, rank + 1)
    return total


class BaselineHazard(Record):
    """The cumulative hazard of a patient whose score is 0."""

    times: FloatVector
    """The distinct times of the events, at which it steps up."""
    log_hazards: FloatVector
    last_time: float
    """The end of the longest follow-up, after which nothing is known."""

    def risks(self, scores: FloatVector, times: FloatVector) -> FloatMatrix:
        """For each score and time, the chance of the event at or before that time."""
        unknown = times[~((times >= 0) & (times <= self.last_time))]
        if len(unknown):
            raise ValueError(
                f"There is no risk at time {unknown[0]:g}: the training patients were followed from 0 to "
                f"{self.last_time:g}. Give times in that range, and in the same unit."
            )
        log_hazards = np.append(-np.inf, self.log_hazards)[self.times.searchsorted(times, "right")]
        with np.errstate(over="ignore"):
            return -np.expm1(-np.exp(scores[:, None] + log_hazards))


class Survival(Record):
    """Someone who is censored at a time is still at risk at that time."""

    event: Mask
    time: FloatVector

    @classmethod
    def of(cls, event: Mask, time: Array) -> Self:
        time = np.array(time, np.float64)
        invalid = np.flatnonzero(~np.isfinite(time) | (time < 0))
        if len(invalid):
            raise ValueError(
                f"Times must be finite and not negative, but row {invalid[0]} has {time[invalid[0]]:g} "
                f"({len(invalid)} of {len(time)} rows are like it). Correct those patients, or leave them out."
            )
        return cls(event=np.array(event, np.bool_), time=time)

    def __len__(self) -> int:
        return len(self.time)

    def take(self, rows: IndexArray | Mask) -> Self:
        return type(self)(event=self.event[rows], time=self.time[rows])

    @property
    def strata(self) -> IndexArray:
        return self.event.astype(np.int8)

    @property
    def time_order(self) -> IndexArray:
        """The rows from first to last. At one time, events come before censorings."""
        return np.lexsort((~self.event, self.time))

    # The metric

    def _pairs(self) -> tuple[IndexArray, IndexArray]:
        """In time order: the places of the events, and for each the first place of those who outlasted it."""
        ordered = self.take(self.time_order)
        places = np.flatnonzero(ordered.event)
        event_times = ordered.time[places]
        last_of_its_time = places[event_times.searchsorted(event_times, "right") - 1]
        return places, last_of_its_time + 1

    @property
    def n_pairs(self) -> int:
        """The number of pairs in which it is known who had the event first."""
        _, first_compared = self._pairs()
        return int((len(self) - first_compared).sum())

    def require_pairs(self) -> None:
        if not self.event.any():
            raise ValueError(f"There are no events: all {len(self)} patients are censored. True must mark an event.")
        if not self.n_pairs:
            raise ValueError("No two patients can be compared: nobody is known to have outlasted another's event.")

    def concordance(self, scores: FloatVector) -> float:
        """Harrell's C (Harrell et al. 1982), as R's `concordance` has it.

        An event is compared with every later time, and with a censoring at the same time, but not with another event
        at the same time. Equal scores count as half. The direction is never flipped.
        """
        if not np.isfinite(scores).all():
            raise FloatingPointError("A model gave a score that is not a finite number, so it has no concordance.")
        self.require_pairs()
        places, first_compared = self._pairs()
        score_ranks = np.unique(scores[self.time_order], return_inverse=True)[1]
        return _twice_concordant(score_ranks, first_compared, places) / (2 * self.n_pairs)

    # Fitting

    def partial_likelihood(self) -> PartialLikelihood:
        order = self.time_order
        ordered = self.take(order)
        risk_set_starts = ordered.time.searchsorted(ordered.time[ordered.event])
        return PartialLikelihood(
            order=order.astype(np.uint32),
            event=ordered.event,
            n_risk_sets=np.bincount(risk_set_starts, minlength=len(self)),
        )

    def baseline_hazard(self, scores: FloatVector) -> BaselineHazard:
        """Breslow's estimate. Scores that are all equal tell nothing, and get the Kaplan-Meier curve."""
        likelihood = self.partial_likelihood()
        starts = np.flatnonzero(likelihood.n_risk_sets)
        n_events = likelihood.n_risk_sets[starts]
        if np.ptp(scores) == 0:
            at_risk = len(self) - starts
            with np.errstate(divide="ignore"):
                log_steps = np.log(-np.log1p(-n_events / at_risk)) - scores[0]
        else:
            log_sums, _ = tails(likelihood.order, scores)
            log_steps = np.log(n_events) - log_sums[starts]
        return BaselineHazard(
            times=self.time[likelihood.order[starts]],
            log_hazards=np.logaddexp.accumulate(log_steps),
            last_time=float(self.time.max()),
        )

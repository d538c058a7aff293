"""A survival forest, whose trees split by the fast log-rank rule of Sverdrup, Yang and LeBlanc (2025).

Once per node, each patient gets the node's Nelson-Aalen hazard at that patient's time: the events expected of them.
A split that sends O observed and E expected events to the left, of d in all, gains (O − E)² / (E·(d − E)). O − E is
the exact log-rank numerator. The expected events are kept in fixed point, in the high 32 bits of the rows' weights, so
the same additions that find a Gini split find this one. Rows are in time order, which splitting a node preserves.

A leaf's vote is its Nelson-Aalen hazard, averaged over the distinct times of the training events. It is in fixed point
too, so the sum over the trees is exact in any order.
"""

from typing import NamedTuple

import numpy as np

from omicsworth.core.arrays import Array, FloatMatrix, FloatVector
from omicsworth.core.kernels import compiled_methods, step
from omicsworth.core.ranks import dense_ranks
from omicsworth.core.records import Scorer
from omicsworth.learners.forest import Forest, Sapling, by_column
from omicsworth.learners.splitting import Workspace, packed_labels
from omicsworth.outcomes.survival import Survival

NODE_EVENTS = float(2**30)
"""All of a node's events, in fixed point."""
UNIT_HAZARD = float(2**20)
"""A hazard of 1, as a vote. That of 65,535 rows stays below 12."""


@step
def _copies(weight: int) -> float:
    return np.float64(np.int32(weight & 0xFFFF))


@step
def _events(weight: int) -> float:
    return np.float64(np.int32(weight >> 16 & 0xFFFF))


@step
def _expected_events(weight: int) -> float:
    return np.float64(np.int32(weight >> 32))


@step
def _hazard_steps(time_ranks: Array, rows: Array, weights: Array, total: int, steps: Array) -> None:
    """What each row adds to the node's Nelson-Aalen hazard. Rows of one time share their risk set."""
    remaining = _copies(total)
    at_risk = remaining
    previous_time = time_ranks[rows[0]]
    for position in range(len(rows)):
        time = time_ranks[rows[position]]
        at_risk = at_risk if time == previous_time else remaining
        steps[position] = _events(weights[position]) / at_risk
        remaining -= _copies(weights[position])
        previous_time = time


@compiled_methods
class LogRank(NamedTuple):
    """A `SplitRule` for rows in time order."""

    unit_weights: Array
    time_ranks: Array
    share_of_times: Array
    """For each row, the share of the distinct event times that are at or after its time."""
    smallest_leaf: int
    """In rows of the bootstrap sample, copies included."""

    @staticmethod
    def of(outcome: Survival, smallest_leaf: int) -> "LogRank":
        event_times = np.unique(outcome.time[outcome.event])
        return LogRank(
            unit_weights=packed_labels(outcome.event, np.uint64),
            time_ranks=np.unique(outcome.time, return_inverse=True)[1],
            share_of_times=1 - event_times.searchsorted(outcome.time) / len(event_times),
            smallest_leaf=smallest_leaf,
        )

    @step
    def weigh_node(self, rows: Array, weights: Array, total: int, work: Workspace) -> int:
        if _copies(total) < 2 * self.smallest_leaf or _events(total) == 0:
            return 0
        hazards = work.gains
        _hazard_steps(self.time_ranks, rows, weights, total, hazards)
        for position in range(1, len(rows)):
            hazards[position] += hazards[position - 1]
        one_event = NODE_EVENTS / _events(total)
        hazard = 0.0
        later_time = -1
        full_total = np.int64(0)
        # Backwards, so that each row gets the hazard after all the events of its time.
        for position in range(len(rows) - 1, -1, -1):
            time = self.time_ranks[rows[position]]
            hazard = hazard if time == later_time else hazards[position]
            later_time = time
            expected = np.int64(_copies(weights[position]) * hazard * one_event + 0.5)
            weight = expected << 32 | np.int64(np.uint32(weights[position]))
            weights[position] = weight
            full_total += weight
        return int(full_total)

    @step
    def fill_gains(self, work: Workspace, count: int, total: int) -> None:
        all_expected = _expected_events(total)
        one_event = all_expected / _events(total)
        fewest = float(self.smallest_leaf)
        most = _copies(total) - fewest
        for candidate in range(count):
            left = work.left_weights[candidate]
            expected = _expected_events(left)
            excess = _events(left) * one_event - expected
            sides = expected * (all_expected - expected)
            is_allowed = (sides > 0) & (_copies(left) >= fewest) & (_copies(left) <= most)
            work.gains[candidate] = excess * excess / sides + 1e-200 if is_allowed else 0.0

    @step
    def perfect_gain(self, total: int) -> float:
        return np.inf

    @step
    def leaf_vote(self, rows: Array, weights: Array, total: int, work: Workspace) -> int:
        steps = work.gains
        _hazard_steps(self.time_ranks, rows, weights, total, steps)
        mean_hazard = 0.0
        for position in range(len(rows)):
            mean_hazard += steps[position] * self.share_of_times[rows[position]]
        return int(mean_hazard * UNIT_HAZARD + 0.5)


class HazardForest(Scorer):
    trees: Forest

    def score(self, values: FloatMatrix) -> FloatVector:
        """The cumulative hazard, averaged over the trees and over the distinct times of the training events."""
        return self.trees.score(values) / UNIT_HAZARD


def grow_survival_forest(
    values: FloatMatrix, outcome: Survival, seed: int, trees: int, mtry: int, smallest_leaf: int
) -> tuple[HazardForest, FloatVector]:
    """The forest, and each row's score among the trees that did not see it: NaN if there are none."""
    order = outcome.time_order
    in_order = by_column(values[order]).T
    rule = LogRank.of(outcome.take(order), smallest_leaf)
    forest = Sapling.grown(dense_ranks(in_order), rule, seed, trees, mtry).forest(in_order)
    oob = np.empty(len(order))
    oob[order] = forest.oob(in_order, seed, default=np.nan) / UNIT_HAZARD
    return HazardForest(forest), oob

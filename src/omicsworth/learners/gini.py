"""The split rule for two classes: grow to purity by the Gini decrease, and let each leaf cast one hard vote."""

from typing import NamedTuple

import numpy as np

from omicsworth.core.arrays import Array, Labels
from omicsworth.core.kernels import compiled_methods, step
from omicsworth.learners.splitting import Workspace, packed_labels, random_below


@compiled_methods
class Gini(NamedTuple):
    """A `SplitRule`."""

    unit_weights: Array

    @staticmethod
    def of(labels: Labels) -> "Gini":
        return Gini(packed_labels(labels, np.uint32))

    @step
    def weigh_node(self, rows: Array, weights: Array, total: int, work: Workspace) -> int:
        size = total & 0xFFFF
        positives = total >> 16
        return total if 0 < positives < size else 0

    @step
    def fill_gains(self, work: Workspace, count: int, total: int) -> None:
        """(l₁·n − n₁·l)² / (l·(n − l)), which is proportional to the Gini decrease."""
        size = float(total & 0xFFFF)
        positives = float(total >> 16)
        for candidate in range(count):
            left = np.float64(np.int32(work.left_weights[candidate] & 0xFFFF))
            contrast = np.float64(np.int32(work.left_weights[candidate] >> 16)) * size - positives * left
            sides = left * (size - left)
            work.gains[candidate] = contrast * contrast / sides + 1e-200 if sides > 0 else 0.0

    @step
    def perfect_gain(self, total: int) -> float:
        size = float(total & 0xFFFF)
        positives = float(total >> 16)
        return positives * (size - positives) * (1 - 1e-12)

    @step
    def leaf_vote(self, rows: Array, weights: Array, total: int, work: Workspace) -> int:
        """The larger class, or a random one if there is none."""
        size = total & 0xFFFF
        positives = total >> 16
        if 2 * positives == size:
            return int(random_below(work.random_state, 2) == 1)
        return int(2 * positives > size)

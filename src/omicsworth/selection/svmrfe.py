"""SVM-RFE (Guyon et al. 2002): fit a linear SVM, drop the features with the smallest weights, and repeat."""

from dataclasses import dataclass

import numpy as np

from omicsworth.core.arrays import IndexArray
from omicsworth.core.matrix import Matrix
from omicsworth.learners.base import Design
from omicsworth.learners.hinge import HingeProblem
from omicsworth.outcomes.binary import signs
from omicsworth.outcomes.outcome import Outcome
from omicsworth.selection.subsets import Subsets


@dataclass(frozen=True)
class SvmRfeSelector:
    """Each round drops `step` of the remaining features, and at least one."""

    step: float = 0.5
    cost: float = 1.0
    fewest: int = 1

    def schedule(self, n_columns: int) -> list[int]:
        """How many features each round has, from the last round to the first."""
        sizes = [n_columns]
        while sizes[-1] > self.fewest:
            n_dropped = max(int(self.step * sizes[-1]), 1)
            sizes.append(max(sizes[-1] - n_dropped, self.fewest))
        return sizes[::-1]

    def select(self, matrix: Matrix, rows: IndexArray, outcome: Outcome, seed: int) -> Subsets:
        sizes = self.schedule(matrix.n_columns)
        entry = np.zeros(matrix.n_columns, np.int16)
        remaining = matrix.columns
        gram = matrix.gram
        size_when_built = matrix.n_columns
        coefficients = None
        on_all_rows = np.zeros(matrix.n_rows)
        for index in range(len(sizes) - 1, 0, -1):
            problem = HingeProblem(gram.take(rows, axis=0).take(rows, axis=1), signs(outcome.labels), len(remaining))
            coefficients, _ = problem.solve(self.cost, coefficients)
            on_all_rows[rows] = coefficients
            # Single precision lets identical columns tie, so that their order decides and rounding does not.
            importance = np.abs(Design(matrix, remaining).combine_rows(on_all_rows)).astype(np.float32)
            order = np.argsort(-importance, kind="stable")
            n_kept = sizes[index - 1]
            dropped = np.sort(remaining[order[n_kept:]])
            remaining = np.sort(remaining[order[:n_kept]])
            entry[dropped] = index
            # Subtracting is the cheaper way until most columns are gone; then its rounding errors would show.
            if len(dropped) < 0.9 * len(remaining) and 100 * len(remaining) > size_when_built:
                gram = gram - matrix.gram_of(dropped)
            else:
                gram = matrix.gram_of(remaining)
                size_when_built = len(remaining)
        return Subsets(np.array(sizes), entry)

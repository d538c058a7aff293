"""Cox's model under a ridge or a lasso penalty, and the cross-validation that chooses the penalty.

A fold's loss is that of all patients less that of its training patients (Verweij and van Houwelingen 1993). Unlike the
loss of the held-out patients alone, that copes with folds of few events. Penalties run from the strongest down.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from omicsworth.core.arrays import FloatVector, IndexArray
from omicsworth.core.threads import map_threads
from omicsworth.learners.base import Design
from omicsworth.learners.lasso import LassoSolver
from omicsworth.learners.ridge import Axes
from omicsworth.outcomes.survival import Survival

SCORE_VARIANCES = (1e-4, 1e2)
"""The least and the most prior variance of a patient's score that ridge penalties stand for."""
FINAL_TOLERANCE = 1e-5
"""That of the lasso whose weights are reported."""
PATIENCE = 10
CLEAR_RISE = 10.0
"""The lasso's path may end once its last PATIENCE losses are all this much above the lowest, in log-likelihood."""


class _FoldLoss:
    """What the patients outside `train` add to the loss."""

    def __init__(self, outcome: Survival, train: IndexArray) -> None:
        self._train = train
        self._of_all = outcome.partial_likelihood()
        self.of_training = outcome.take(train).partial_likelihood()

    def added(self, scores: FloatVector) -> float:
        return self._of_all.value_at(scores) - self.of_training.value_at(scores[self._train])


class RidgePath:
    """Minimise loss + penalty·‖w‖²/2. With more columns than rows, one Gram matrix serves every fold and penalty."""

    def __init__(self, design: Design, outcome: Survival) -> None:
        self._design = design
        self._outcome = outcome
        self._axes = Axes.of(design, np.arange(len(outcome)))

    def penalties(self, count: int) -> FloatVector:
        row_squares = self._axes.squares.sum() / len(self._outcome) or 1.0
        return row_squares / np.geomspace(*SCORE_VARIANCES, count)

    def losses(self, penalties: FloatVector, trains: Sequence[IndexArray], may_stop: bool) -> FloatVector:
        """Summed over the folds. A weak ridge costs little, so the path never stops early."""

        def of_fold(train: IndexArray) -> list[float]:
            loss = _FoldLoss(self._outcome, train)
            axes = Axes.of(self._design, train)
            path = axes.path(loss.of_training, 1 / penalties)
            return [loss.added(scores) for scores in axes.centred_scores(path)]

        return np.sum(map_threads(of_fold, trains), axis=0)

    def weights(self, penalty: float) -> FloatVector:
        approach = _approach(self.penalties(10), penalty)
        # Solving the last one again takes one more Newton step, which doubles the correct digits.
        path = self._axes.path(self._outcome.partial_likelihood(), 1 / np.append(approach, penalty))
        return self._axes.weights(self._design, path[-1])


class LassoPath:
    """Minimise loss/n + penalty·‖w‖₁, where n is the number of training patients."""

    def __init__(self, design: Design, outcome: Survival) -> None:
        self._design = design
        self._outcome = outcome
        self._strongest = self._emptying_penalty()

    def _solver(self) -> LassoSolver:
        return LassoSolver(self._design, np.arange(len(self._outcome)), self._outcome.partial_likelihood())

    def _emptying_penalty(self) -> float:
        slopes = np.abs(self._solver().slopes) / len(self._outcome)
        steepest = self._design.matrix.take(self._design.columns[[slopes.argmax()]])
        # If no column tells anything, the slopes are rounding errors, which no penalty should be scaled to.
        least = 1e-6 * float(np.abs(steepest).max())
        return max(float(slopes.max()), least) or 1.0

    def penalties(self, count: int) -> FloatVector:
        """From the weakest that leaves no weight, to a hundredth of it, or a thousandth with more rows than columns."""
        ratio = 1e-3 if len(self._outcome) > len(self._design.columns) else 1e-2
        return self._strongest * np.geomspace(1, ratio, count)

    def losses(self, penalties: FloatVector, trains: Sequence[IndexArray], may_stop: bool) -> FloatVector:
        """Summed over the folds. If `may_stop`, the costly penalties that clearly overfit are left off the end."""
        folds = [_LassoFold(self._design, self._outcome, train) for train in trains]
        losses: list[float] = []
        for penalty in penalties:
            losses.append(sum(map_threads(partial(_LassoFold.loss_at, penalty=penalty), folds)))
            if may_stop and min(losses[-PATIENCE:]) > min(losses) + CLEAR_RISE:
                break
        return np.array(losses)

    def weights(self, penalty: float) -> FloatVector:
        solver = self._solver()
        costs = 1 / (len(self._outcome) * _approach(self.penalties(20), penalty))
        for cost in costs:
            solver.solve(cost)
        solver.solve(costs[-1], FINAL_TOLERANCE)
        return solver.weights


class _LassoFold:
    def __init__(self, design: Design, outcome: Survival, train: IndexArray) -> None:
        self._design = design
        self._n_train = len(train)
        self._loss = _FoldLoss(outcome, train)
        self._solver = LassoSolver(design, train, self._loss.of_training)

    def loss_at(self, penalty: float) -> float:
        self._solver.solve(1 / (self._n_train * penalty))
        used = np.flatnonzero(self._solver.weights != 0)
        values = self._design.matrix.take(self._design.columns[used])
        return self._loss.added(values @ self._solver.weights[used])


def _approach(penalties: FloatVector, goal: float) -> FloatVector:
    """The penalties that are stronger than `goal`, and then itself. Each is an easy start for the next."""
    return np.append(penalties[penalties > goal], goal)

"""Ridge logistic regression that averages over its penalty instead of tuning it.

Each penalty is weighted by its evidence (MacKay 1992), in Laplace's approximation with a diagonal Hessian. That is
far steadier than picking by an inner AUC, and it shrinks a modality of pure noise to almost nothing.
"""

from typing import NamedTuple

import numpy as np

from omicsworth.core.arrays import FloatVector
from omicsworth.learners.base import Design, Fit, Learner, Trial, linear_fit
from omicsworth.learners.ridge import Axes
from omicsworth.outcomes.folds import Split
from omicsworth.outcomes.logistic_loss import LogisticLoss
from omicsworth.outcomes.outcome import Outcome

SCORE_VARIANCES = np.logspace(-2, 2, 9)
"""The prior variances of a patient's log-odds, all equally likely."""


class Posterior(NamedTuple):
    solution: FloatVector
    """The weights on the axes and then the intercept, averaged over the penalties."""
    cost: float
    """The geometric mean of C, weighted by the evidence."""


def average_over_penalties(axes: Axes, outcome: Outcome, offset: FloatVector | None = None) -> Posterior:
    """`offset` is a fixed part of each training row's score."""
    total_squares = axes.squares.sum() or 1.0
    costs = SCORE_VARIANCES * len(outcome) / total_squares
    path = axes.path(LogisticLoss.of(outcome.labels), costs, offset)
    scores = path @ axes.coordinates
    if offset is not None:
        scores += offset
    penalties = np.square(path[:, :-1]).sum(axis=1) / (2 * costs)
    _, curvatures = outcome.derivatives(scores)
    # log det(I + C·XᵀWX), with every patient's curvature in W replaced by their mean.
    log_determinants = np.log1p(np.outer(costs * curvatures.mean(axis=1), axes.squares)).sum(axis=1)
    evidence = -outcome.loss(scores) - penalties - log_determinants / 2
    shares = np.exp(evidence - evidence.max())
    shares /= shares.sum()
    return Posterior(shares @ path, float(np.exp(shares @ np.log(costs))))


class BayesRidgeLearner(Learner):
    def trial(self, design: Design, split: Split, outcome: Outcome, seed: int) -> Trial:
        axes = Axes.of(design, split.train)
        solution = average_over_penalties(axes, outcome).solution
        return Trial(axes.centred_scores(solution)[None, split.held])

    def fit(self, design: Design, outcome: Outcome, setting: int, seed: int) -> Fit:
        axes = Axes.of(design, np.arange(len(outcome)))
        solution = average_over_penalties(axes, outcome).solution
        return linear_fit(design, axes.weights(design, solution), solution[-1], "averaged over penalties")

"""Ridge logistic regression that averages over its penalty instead of tuning it.

Each penalty is weighted by its evidence (MacKay 1992), in Laplace's approximation with a diagonal Hessian. That is
far steadier than picking by an inner AUC, and it shrinks a modality of pure noise to almost nothing.
"""

from typing import NamedTuple

import numpy as np

from omicsworth.core.arrays import FloatVector, Labels
from omicsworth.learners.base import Design, Fit, Learner, Trial, linear_fit
from omicsworth.learners.ridge import Axes
from omicsworth.outcomes.folds import Split
from omicsworth.outcomes.outcome import Outcome

SCORE_VARIANCES = np.logspace(-2, 2, 9)
"""The prior variances of a patient's log-odds, all equally likely."""


class Posterior(NamedTuple):
    solution: FloatVector
    cost: float
    """The geometric mean of C under the weights."""


def average_over_penalties(axes: Axes, labels: Labels, offset: FloatVector | None = None) -> Posterior:
    costs = SCORE_VARIANCES * len(labels) / (axes.squares.sum() or 1.0)
    path = axes.path(labels, costs, offset)
    scores = path @ axes.coordinates + (0 if offset is None else offset)
    loss = (np.logaddexp(0, scores) - labels * scores).sum(axis=1) + np.square(path[:, :-1]).sum(axis=1) / (2 * costs)
    curvature = (1 - np.tanh(scores / 2) ** 2).mean(axis=1) / 4
    evidence = -loss - np.log1p(np.outer(costs * curvature, axes.squares)).sum(axis=1) / 2
    shares = np.exp(evidence - evidence.max())
    shares /= shares.sum()
    return Posterior(shares @ path, float(np.exp(shares @ np.log(costs))))


class BayesRidgeLearner(Learner):
    def trial(self, design: Design, split: Split, outcome: Outcome, seed: int) -> Trial:
        axes = Axes.of(design, split.train)
        return Trial(axes.centred_scores(average_over_penalties(axes, outcome.labels).solution)[None, split.held])

    def fit(self, design: Design, outcome: Outcome, setting: int, seed: int) -> Fit:
        axes = Axes.of(design, np.arange(len(outcome)))
        solution = average_over_penalties(axes, outcome.labels).solution
        return linear_fit(design, axes.weights(design, solution), solution[-1], "averaged over penalties")

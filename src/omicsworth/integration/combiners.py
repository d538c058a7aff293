"""Weighted sums of other models' scores. They are learners whose columns are those scores."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from omicsworth.core.arrays import FloatMatrix, FloatVector
from omicsworth.learners.base import Design, Fit, Learner, Linear, Trial
from omicsworth.outcomes.folds import Split
from omicsworth.outcomes.outcome import Outcome


class Combiner(Learner):
    def weights(self, scores: FloatMatrix, outcome: Outcome) -> FloatVector:
        raise NotImplementedError

    def variants(self) -> Sequence["Combiner"]:
        """One combiner per setting."""
        return [self]

    def trial(self, design: Design, split: Split, outcome: Outcome, seed: int) -> Trial:
        scores = design.matrix.take(design.columns).astype(np.float64)
        return Trial(
            np.array([scores[split.held] @ own.weights(scores[split.train], outcome) for own in self.variants()])
        )

    def fit(self, design: Design, outcome: Outcome, setting: int, seed: int) -> Fit:
        weights = self.variants()[setting].weights(design.matrix.take(design.columns).astype(np.float64), outcome)
        return Fit(Linear(weights, 0.0), "weights=" + ",".join(f"{weight:.2f}" for weight in weights))


def summing_to_one(weights: FloatVector) -> FloatVector:
    return weights / weights.sum() if weights.sum() > 0 else np.full(len(weights), 1 / len(weights))


class Mean(Combiner):
    def weights(self, scores: FloatMatrix, outcome: Outcome) -> FloatVector:
        return summing_to_one(np.ones(scores.shape[1]))


class WeightedMean(Combiner):
    """Each score counts by how far its AUC is above chance."""

    def weights(self, scores: FloatMatrix, outcome: Outcome) -> FloatVector:
        return summing_to_one(np.array([max(outcome.concordance(column) - 0.5, 0) for column in scores.T]))


class Nnls(Combiner):
    """The super learner's combiner (van der Laan et al. 2007): least squares on the labels, with no intercept."""

    score_scale: ClassVar[str] = "probability"

    def weights(self, scores: FloatMatrix, outcome: Outcome) -> FloatVector:
        from scipy.optimize import nnls  # A slow import that the other combiners need not pay for.

        return summing_to_one(nnls(scores, outcome.labels.astype(np.float64))[0])


class BestK(Combiner):
    """The mean of the k scores with the highest AUC, for the k whose mean has the highest AUC."""

    score_scale: ClassVar[str] = "probability"

    def weights(self, scores: FloatMatrix, outcome: Outcome) -> FloatVector:
        order = np.argsort([-round(outcome.concordance(column), 12) for column in scores.T], kind="stable")
        count = 1 + np.argmax([round(outcome.concordance(total), 12) for total in scores[:, order].cumsum(axis=1).T])
        return summing_to_one(np.isin(np.arange(len(order)), order[:count]).astype(float))


class SoftBest(Combiner):
    """The mean of the scores whose AUC is near the highest, each weighted by how near.

    Picking the one highest inner AUC mostly picks noise in a small cohort. Here a score's weight falls by a factor of
    e for every one and a half standard errors of an AUC, so the rule tends to picking as the cohort grows.
    """

    def weights(self, scores: FloatMatrix, outcome: Outcome) -> FloatVector:
        aucs = np.array([outcome.concordance(column) for column in scores.T])
        standard_error = np.sqrt(np.sum(1 / np.bincount(outcome.labels)) / 12)
        weights = np.exp((aucs - aucs.max()) / (1.5 * standard_error))
        return summing_to_one(np.where(weights > 0.1, weights, 0))

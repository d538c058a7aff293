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
        weights = [variant.weights(scores[split.train], outcome) for variant in self.variants()]
        return Trial(np.array([scores[split.held] @ of_variant for of_variant in weights]))

    def fit(self, design: Design, outcome: Outcome, setting: int, seed: int) -> Fit:
        scores = design.matrix.take(design.columns).astype(np.float64)
        weights = self.variants()[setting].weights(scores, outcome)
        return Fit(Linear(weights, 0.0), "weights=" + ",".join(f"{weight:.2f}" for weight in weights))


def summing_to_one(weights: FloatVector) -> FloatVector:
    """Weights that are all 0 become equal."""
    if weights.sum() > 0:
        return weights / weights.sum()
    return np.full(len(weights), 1 / len(weights))


def _concordances(scores: FloatMatrix, outcome: Outcome) -> FloatVector:
    return np.array([outcome.concordance(column) for column in scores.T])


class Mean(Combiner):
    def weights(self, scores: FloatMatrix, outcome: Outcome) -> FloatVector:
        return summing_to_one(np.ones(scores.shape[1]))


class WeightedMean(Combiner):
    """Each score counts by how far its AUC is above chance."""

    def weights(self, scores: FloatMatrix, outcome: Outcome) -> FloatVector:
        return summing_to_one(np.maximum(_concordances(scores, outcome) - 0.5, 0))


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
        # Rounded, so that equal AUCs tie whatever their last digits.
        order = np.argsort(-_concordances(scores, outcome).round(12), kind="stable")
        running_totals = scores[:, order].cumsum(axis=1)
        count = 1 + _concordances(running_totals, outcome).round(12).argmax()
        weights = np.zeros(len(order))
        weights[order[:count]] = 1 / count
        return weights


class SoftBest(Combiner):
    """The mean of the scores whose AUC is near the highest, each weighted by how near.

    Picking the one highest inner AUC mostly picks noise in a small cohort. Here a score's weight falls by a factor of
    e for every one and a half standard errors of an AUC, so the rule tends to picking as the cohort grows. The
    standard error is that of a useless score, and a score with a tenth of the best one's weight or less is left out.
    """

    def weights(self, scores: FloatMatrix, outcome: Outcome) -> FloatVector:
        aucs = _concordances(scores, outcome)
        standard_error = np.sqrt(sum(1 / count for count in outcome.counts().values()) / 12)
        weights = np.exp((aucs - aucs.max()) / (1.5 * standard_error))
        return summing_to_one(np.where(weights > 0.1, weights, 0))

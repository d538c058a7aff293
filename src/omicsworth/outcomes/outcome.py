"""What every kind of outcome provides. Code outside this package uses these methods and never asks for the kind."""

from typing import ClassVar, Self

import numpy as np

from omicsworth.core.arrays import Array, FloatMatrix, FloatVector, IndexArray, Mask
from omicsworth.core.records import Record
from omicsworth.outcomes.calibration import Calibration

Columns = dict[str, Array]
"""A small table: each column's name and its values."""


class Outcome(Record):
    """Some patients' outcomes.

    Scores have one row per patient, each of shape `score_shape`. A model that scores only some patients, such as
    those who have an assay, is judged by `take` of their rows.
    """

    kind: ClassVar[str]
    """The name under which methods declare that they support it."""
    score_shape: ClassVar[tuple[int, ...]] = ()

    labels: Array
    """What was observed, with one row per patient. Only a method that supports this kind may interpret it."""

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: IndexArray | Mask) -> Self:
        """The outcome of some patients, by which their scores are judged."""
        raise NotImplementedError

    def for_training(self, rows: IndexArray) -> Self:
        """The outcome of some patients, with nothing in it that was estimated from the others."""
        return self.take(rows)

    def shuffled(self, seed: int) -> Self:
        return self.take(np.random.default_rng(seed).permutation(len(self)))

    def columns(self) -> Columns:
        """The outcome as it stands in a table of patients."""
        raise NotImplementedError

    def notes(self) -> list[str]:
        """What a reader of the results must know about this outcome, in sentences."""
        return []

    def methods(self) -> list[str]:
        """What the methods text must say of how this outcome was handled, in sentences."""
        return []

    # Folds

    @property
    def strata(self) -> IndexArray:
        """Each patient's stratum, as a position in `stratum_names`. Every fold needs patients of each."""
        raise NotImplementedError

    @property
    def stratum_names(self) -> tuple[str, ...]:
        raise NotImplementedError

    def stratum_masks(self) -> dict[str, Mask]:
        """Who is in each stratum, from the highest to the lowest, which is the order in which tables list them."""
        return {name: self.strata == code for code, name in reversed(list(enumerate(self.stratum_names)))}

    def counts(self) -> dict[str, int]:
        return {name: int(members.sum()) for name, members in self.stratum_masks().items()}

    def most_folds(self, groups: IndexArray) -> int:
        """An upper limit on the number of folds that can each hold every stratum."""
        return min(len(np.unique(groups[members])) for members in self.stratum_masks().values())

    # The metric

    def concordance(self, scores: Array) -> float:
        """The chance that `scores` rank a pair of patients rightly. A score that is not finite is an error."""
        raise NotImplementedError

    def resampled_concordances(self, scores: Array, times: FloatMatrix) -> FloatVector:
        """The concordance under each column of `times`, which says how often each patient is counted."""
        raise NotImplementedError

    def pair_shares(self, scores: Array) -> FloatVector:
        """For each patient, the share of that patient's pairs that are ranked rightly."""
        raise NotImplementedError

    def mean_share(self, shares: FloatVector) -> float:
        """The concordance that `pair_shares` add up to, or the difference that two models' shares do."""
        raise NotImplementedError

    def influence(self, shares: FloatVector, groups: IndexArray) -> FloatVector:
        """Each patient's part in the error of `mean_share`."""
        raise NotImplementedError

    def variance(self, shares: FloatVector, groups: IndexArray | None = None) -> float:
        """Of `mean_share`, for models that are fixed. The patients of a group count as one draw."""
        if groups is None:
            groups = np.arange(len(self))
        by_group = np.bincount(groups, self.influence(shares, groups))
        return float(np.square(by_group).sum())

    def expected_variance(self, concordance: float) -> float:
        """About the variance that a model of this concordance would have, before any is fitted."""
        raise NotImplementedError

    def call_metrics(self, predicted: Array) -> dict[str, float]:
        """How good the calls of `Calibration.predicted` are, by each metric's name."""
        raise NotImplementedError

    # Fitting

    @property
    def null_prediction(self) -> float:
        """What a model without features predicts."""
        raise NotImplementedError

    @property
    def null_score(self) -> float:
        """The constant score with the lowest loss."""
        raise NotImplementedError

    def loss(self, scores: Array) -> Array:
        """The negative log-likelihood of a linear model's scores, summed over the last axis, which is the patients."""
        raise NotImplementedError

    def derivatives(self, scores: Array) -> tuple[Array, Array]:
        """The gradient and the curvature of `loss` in each patient's score."""
        raise NotImplementedError

    def calibrate(self, inner: Array, oob: Array | None) -> Calibration:
        """From scores that each patient got from a model not fitted on that patient: out of fold, and out of bag."""
        raise NotImplementedError

    # Describing predictions. `probabilities` have one row per repeat.

    def calibration_summary(self, probabilities: FloatMatrix) -> dict[str, float]:
        raise NotImplementedError

    def curves(self, probabilities: FloatMatrix) -> dict[str, Columns]:
        """The points of each figure, by the name of its table."""
        raise NotImplementedError

"""What a fold's fitting functions are given, and what they leave behind."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from omicsworth.core.arrays import Array, FloatMatrix, FloatVector, IndexArray, Mask, joined_columns
from omicsworth.core.matrix import Matrix, RowsView, side_by_side
from omicsworth.core.records import Record, Scorer, storable
from omicsworth.core.seeds import derive_seed
from omicsworth.learners import base  # noqa: F401 (defines the scorers that all methods share, for the loader)
from omicsworth.normalization.omics import OmicsTransform
from omicsworth.outcomes.calibration import Calibration, Rescaling
from omicsworth.outcomes.folds import Split, assign_folds, splits_of
from omicsworth.outcomes.outcome import Outcome
from omicsworth.study import methods  # noqa: F401 (tells the loader where the other scorers are)
from omicsworth.study.keys import Modalities, ModelKey


@dataclass(frozen=True)
class Training:
    """One training fold. It holds nothing of the test patients."""

    matrices: Mapping[str, Matrix]
    outcome: Outcome
    groups: IndexArray
    inner_folds: int
    seed: int
    transforms: Mapping[str, OmicsTransform] = field(default_factory=dict)
    _joined: dict[Modalities, Matrix] = field(default_factory=dict)

    @cached_property
    def splits(self) -> list[Split]:
        n_folds = min(self.inner_folds, self.outcome.most_folds(self.groups))
        return splits_of(assign_folds(self.outcome.strata, self.groups, n_folds, derive_seed(self.seed, "inner")))

    @cached_property
    def row_sets(self) -> list[IndexArray]:
        """Each inner fold's training rows, then all rows. Selections and out-of-bag scores come in this order."""
        return [*(split.train for split in self.splits), np.arange(len(self.outcome))]

    @cached_property
    def outcomes(self) -> list[Outcome]:
        """The outcome of each of `row_sets`."""
        return [*(self.outcome.for_training(split.train) for split in self.splits), self.outcome]

    def matrix(self, modalities: Modalities) -> Matrix:
        if modalities not in self._joined:
            self._joined.setdefault(modalities, side_by_side([self.matrices[name] for name in modalities]))
        return self._joined[modalities]

    def needed_for(self, name: str, columns: IndexArray) -> Mask:
        """Which of a modality's stored features must be measured to get these columns."""
        if transform := self.transforms.get(name):
            return np.bincount(transform.features_for(columns), minlength=len(transform.fate)) > 0
        variable = self.matrices[name].variable
        return np.bincount(variable[columns], minlength=variable[-1] + 1) > 0


@dataclass(frozen=True)
class Patients:
    """Patients to score: their normalized values, and never their outcome."""

    matrices: Mapping[str, Matrix]
    count: int


class Model(Record):
    """A scorer with its inputs: some modalities' normalized columns, then some other models' scores."""

    columns: dict[str, IndexArray]
    by_variable: bool
    inputs: dict[ModelKey, Rescaling]
    scorer: Scorer

    def score(self, patients: Patients, scores: Mapping[ModelKey, FloatVector]) -> FloatVector:
        """The one way in which any patient is scored, in cross-validation and afterwards."""
        parts = []
        for name, columns in self.columns.items():
            matrix = patients.matrices[name]
            parts.append(matrix.take_variables(columns) if self.by_variable else matrix.take(columns))
        for key, rescaling in self.inputs.items():
            parts.append(rescaling.apply(scores[key]).astype(np.float32)[:, None])
        return self.scorer.score(joined_columns(parts or [np.empty((patients.count, 0), np.float32)]))

    def for_storage(self) -> "Model":
        """Training rows that the assays can give again are kept by number, since each model's copy could take GBs."""
        return replace(self, scorer=self.scorer.with_rows(lambda view: view[:, :] if self.inputs else view.rows))

    def self_contained(self, training: Mapping[str, Matrix]) -> "Model":
        """A stored model with the values of its training rows."""

        def values(rows: IndexArray) -> FloatMatrix:
            return np.hstack([RowsView(training[name], rows, columns)[:, :] for name, columns in self.columns.items()])

        return self if self.inputs else replace(self, scorer=self.scorer.with_rows(values))


class Prediction(Record):
    """One model in one fold."""

    inner: FloatVector
    """Out-of-fold scores of the training rows."""
    inner_auc: float
    oob: tuple[FloatVector, ...]
    """A forest's out-of-bag scores for each of `Training.row_sets`."""
    test: FloatVector
    calibration: Calibration
    setting: str
    """The tuned setting, in words."""
    chosen: tuple[ModelKey, ...]
    """For a selected model, the candidate that was picked or those that were averaged."""
    variables: dict[str, Array]
    """Per modality, a bit set of the stored features that must be measured for this model."""
    model: Model | None
    """Kept only in the final fold, which has no test rows."""

    @cached_property
    def n_features(self) -> int:
        return sum(int(np.bitwise_count(bits).sum()) for bits in self.variables.values())


def variables_of(model: Model, training: Training, inputs: Mapping[ModelKey, Prediction]) -> dict[str, Array]:
    variables: dict[str, Array] = {}
    for name, columns in model.columns.items():
        variables[name] = np.packbits(training.needed_for(name, columns))
    for key in model.inputs:
        for name, bits in inputs[key].variables.items():
            variables[name] = bits | variables.get(name, 0)
    return variables


@storable
class Variant(NamedTuple):
    """An altered model, whose test scores go into a figure. Nothing is ever chosen by them."""

    analysis: str
    model: ModelKey
    size: int
    without: str = ""
    """The variable that was left out."""


class FoldScores(Record):
    predictions: dict[ModelKey, Prediction]
    variants: dict[Variant, FloatVector]
    compact_variables: tuple[str, ...] = ()

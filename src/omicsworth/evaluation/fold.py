"""What a fold's fitting functions are given, and what they leave behind."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from omicsworth.cohort.task_data import TaskData
from omicsworth.core.arrays import Array, FloatMatrix, FloatVector, IndexArray, Labels, joined_columns
from omicsworth.core.matrix import Matrix, RowsView, side_by_side
from omicsworth.core.records import Record, Scorer
from omicsworth.core.seeds import derive_seed
from omicsworth.evaluation.normalizing import RepeatNormalization
from omicsworth.outcomes.binary import Split, assign_folds, most_folds, splits_of
from omicsworth.outcomes.calibration import Calibration, Rescaling
from omicsworth.study.settings import FoldSettings


@dataclass(frozen=True)
class Training:
    """One training fold. It holds nothing of the test patients."""

    matrices: Mapping[str, Matrix]
    labels: Labels
    groups: IndexArray
    inner_folds: int
    seed: int
    _joined: dict[tuple[str, ...], Matrix] = field(default_factory=dict)

    @cached_property
    def splits(self) -> list[Split]:
        count = min(self.inner_folds, most_folds(self.labels, self.groups))
        return splits_of(assign_folds(self.labels, self.groups, count, derive_seed(self.seed, "inner")))

    @property
    def row_sets(self) -> list[IndexArray]:
        """Each inner fold's training rows, then all rows. Selections and out-of-bag scores come in this order."""
        return [*(split.train for split in self.splits), np.arange(len(self.labels))]

    def matrix(self, modalities: tuple[str, ...]) -> Matrix:
        if modalities not in self._joined:
            self._joined.setdefault(modalities, side_by_side([self.matrices[name] for name in modalities]))
        return self._joined[modalities]


@dataclass(frozen=True)
class Patients:
    """Patients to score: their normalized values, and never their labels."""

    matrices: Mapping[str, Matrix]
    count: int


class Model(Record):
    """A scorer with its inputs: some modalities' normalized columns, then some other models' scores."""

    columns: dict[str, IndexArray]
    by_variable: bool
    inputs: dict[str, Rescaling]
    scorer: Scorer

    def score(self, patients: Patients, scores: Mapping[str, FloatVector]) -> FloatVector:
        """The one way in which any patient is scored, in cross-validation and afterwards."""
        parts = []
        for name, columns in self.columns.items():
            matrix = patients.matrices[name]
            parts.append(matrix.take_variables(columns) if self.by_variable else matrix.take(columns))
        parts += [rescaling.apply(scores[key]).astype(np.float32)[:, None] for key, rescaling in self.inputs.items()]
        return self.scorer.score(joined_columns(parts or [np.empty((patients.count, 0), np.float32)]))

    def for_storage(self) -> "Model":
        """Training rows that the assays can give again are kept by number, since each model's copy could take GBs."""
        return replace(self, scorer=self.scorer.with_rows(lambda view: view[:, :] if self.inputs else view.rows))

    def self_contained(self, training: Mapping[str, Matrix]) -> "Model":
        """A stored model with the values of its training rows."""

        def values(rows: IndexArray) -> FloatMatrix:
            return np.hstack([RowsView(training[name], rows, own)[:, :] for name, own in self.columns.items()])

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
    choice: str
    variables: dict[str, Array]
    """Per modality, a bit set of the stored features that must be measured for this model."""
    model: Model | None
    """Kept only in the final fold, which has no test rows."""

    @cached_property
    def n_features(self) -> int:
        return sum(int(np.bitwise_count(bits).sum()) for bits in self.variables.values())


def variables_of(model: Model, training: Training, inputs: Mapping[str, Prediction]) -> dict[str, Array]:
    variables: dict[str, Array] = {}
    for name, columns in model.columns.items():
        variable = training.matrices[name].variable
        variables[name] = np.packbits(np.bincount(variable[columns], minlength=variable[-1] + 1) > 0)
    for key in model.inputs:
        variables |= {name: bits | variables.get(name, 0) for name, bits in inputs[key].variables.items()}
    return variables


class Variant(Record):
    """Test scores of an altered model, for a figure. Nothing is ever chosen by them."""

    analysis: str
    model: str
    label: str
    size: int
    test: FloatVector


class FoldScores(Record):
    predictions: dict[str, Prediction]
    variants: tuple[Variant, ...]
    compact_variables: tuple[str, ...] = ()


def open_fold(
    task: TaskData, stored: Mapping[str, Array], normalization: RepeatNormalization, fold: str, settings: FoldSettings
) -> tuple[Training, Patients]:
    own = normalization.folds[fold]
    labels, groups, seed = task.labels[own.train], task.groups[own.train], derive_seed(settings.seed, fold)
    # Numbered afresh, so that not even the numbering depends on the test patients.
    groups = np.unique(groups, return_inverse=True)[1]
    training = Training(own.matrices(task, stored, own.train), labels, groups, settings.inner_folds, seed)
    return training, Patients(own.matrices(task, stored, own.test), len(own.test))

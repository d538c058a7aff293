"""Late and hybrid models: a learner on other models' scores and, in a hybrid, on the clinical variables."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from omicsworth.core.arrays import FloatVector, IndexArray
from omicsworth.core.matrix import Matrix, side_by_side
from omicsworth.core.records import Scorer
from omicsworth.core.seeds import derive_seed
from omicsworth.evaluation.fold import Model, Patients, Prediction, Training
from omicsworth.evaluation.nested import Search, Tuned, tune
from omicsworth.evaluation.selecting import FoldSelections
from omicsworth.learners.base import without_zero_weights
from omicsworth.outcomes.calibration import UNCHANGED, Rescaling, standardising
from omicsworth.selection.subsets import Subsets, single_set
from omicsworth.study.fields import CLINICAL
from omicsworth.study.keys import ModelKey
from omicsworth.study.steps import CombinedStep


class Stack:
    """The columns of one combined model: the clinical ones, if any, then one per input."""

    def __init__(
        self, step: CombinedStep, training: Training, selections: FoldSelections, known: Mapping[ModelKey, Prediction]
    ) -> None:
        self.step = step
        self.training = training
        self.inputs = {key: known[key] for key in step.inputs}
        self.search = Search(step.learner.build(), step.votes, [0], derive_seed(training.seed, str(step.key)))
        self.clinical = [training.matrices[CLINICAL]] if step.clinical else []
        self.n_clinical = sum(matrix.n_columns for matrix in self.clinical)
        self._clinical_subsets = selections.of(step.clinical, training) if step.clinical else None
        self.rescalings = {key: self._rescaling(prediction) for key, prediction in self.inputs.items()}

    def _rescaling(self, prediction: Prediction) -> Rescaling:
        if self.step.votes:
            return UNCHANGED
        if self.search.learner.score_scale == "probability":
            return UNCHANGED if prediction.oob else prediction.calibration.sigmoid
        return standardising(prediction.inner)

    def _matrix(self, oob_index: int | None) -> Matrix:
        """Out-of-fold scores, except that with `oob_index` that set's training rows get their out-of-bag scores."""
        scores = np.empty((len(self.training.outcome), len(self.inputs)))
        for column, (key, prediction) in zip(scores.T, self.inputs.items(), strict=True):
            column[:] = prediction.inner
            if oob_index is not None:
                column[self.training.row_sets[oob_index]] = prediction.oob[oob_index]
            column[:] = self.rescalings[key].apply(column)
        return side_by_side([*self.clinical, Matrix.of(scores)])

    @cached_property
    def cross_fitted(self) -> Matrix:
        return self._matrix(None)

    @cached_property
    def matrices(self) -> list[Matrix]:
        return [
            self._matrix(index) if self.step.oob else self.cross_fitted for index in range(len(self.training.row_sets))
        ]

    def columns(self, index: int) -> IndexArray:
        """The columns in use for one of `Training.row_sets`. An input that selected nothing there is left out."""
        clinical: IndexArray = np.arange(0)
        if self._clinical_subsets:
            subsets = self._clinical_subsets[index]
            clinical = subsets.columns(len(subsets.sizes) - 1)
        positions = np.arange(self.n_clinical, self.n_clinical + len(self.inputs))
        informative = np.ptp(self.matrices[index].take(positions)[self.training.row_sets[index]], axis=0) > 0
        if index == len(self.matrices) - 1:
            informative &= np.array([prediction.n_features > 0 for prediction in self.inputs.values()], bool)
        return np.concatenate([clinical, positions[informative]])

    def tune(self, columns: Collection[IndexArray]) -> Tuned:
        """`columns` has one entry for each of `Training.row_sets`."""
        subsets: list[Subsets] = [single_set(used, self.cross_fitted.n_columns) for used in columns]
        return tune([self.search], self.matrices, subsets, self.training)[0]

    def model(self, scorer: Scorer, columns: IndexArray) -> Model:
        scorer, columns = without_zero_weights(scorer, columns)
        clinical = columns[columns < self.n_clinical]
        keys = [self.step.inputs[position] for position in columns[len(clinical) :] - self.n_clinical]
        return Model(
            columns={CLINICAL: clinical} if len(clinical) else {},
            by_variable=self.step.learner.method.by_variable,
            inputs={key: self.rescalings[key] for key in keys},
            scorer=scorer,
        )

    def test_scores(self, model: Model, patients: Patients) -> FloatVector:
        return model.score(patients, {key: prediction.test for key, prediction in self.inputs.items()})

    def prediction(self, tuned: Tuned, patients: Patients) -> Prediction:
        model = self.model(tuned.fit.scorer, tuned.columns)
        prediction = tuned.prediction(model, self.training, patients, self.inputs)
        return replace(prediction, chosen=tuple(model.inputs)) if self.step.family == "selected" else prediction

    def fit(self, patients: Patients) -> Prediction:
        return self.prediction(self.tune([self.columns(index) for index in range(len(self.matrices))]), patients)

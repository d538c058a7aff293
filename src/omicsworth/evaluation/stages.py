"""The three stages of a fold. A cluster runs each as a job, and everything else runs them one after the other."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from omicsworth.cohort.task_inputs import TaskInputs
from omicsworth.core.seeds import derive_seed
from omicsworth.errors import InputError
from omicsworth.evaluation.fitting import fit_base_models
from omicsworth.evaluation.fold import FoldScores, Patients, Training
from omicsworth.evaluation.integrating import integrate_fold
from omicsworth.evaluation.normalizing import RepeatNormalization
from omicsworth.evaluation.result import FoldResult, fold_result
from omicsworth.evaluation.selecting import FoldSelections, select_fold
from omicsworth.study.fields import CLINICAL
from omicsworth.study.settings import FoldSettings
from omicsworth.study.steps import BaseStep, DerivedStep, SelectionStep, Step

AnyStep = TypeVar("AnyStep", bound=Step)


class Fold:
    """The training rows with their outcome, and apart from them the test rows without."""

    def __init__(self, inputs: TaskInputs, repeat: RepeatNormalization, name: str, settings: FoldSettings) -> None:
        if name not in repeat.folds:
            raise InputError(f"There is no fold {name}: its repeat has {', '.join(repeat.folds)}.")
        self.name = name
        self._inputs = inputs
        self._fixed_selections = repeat.whole_cohort_selections
        self._normalization = normalization = repeat.folds[name]
        self.training = Training(
            matrices=normalization.matrices(inputs, normalization.train),
            outcome=inputs.task.outcome.for_training(normalization.train),
            # Numbered afresh, so that not even the numbering depends on the test patients.
            groups=np.unique(inputs.task.groups[normalization.train], return_inverse=True)[1],
            inner_folds=settings.inner_folds,
            seed=derive_seed(settings.seed, name),
            transforms=normalization.assays,
        )
        self.patients = Patients(normalization.matrices(inputs, normalization.test), len(normalization.test))

    def select(self, steps: Sequence[SelectionStep]) -> FoldSelections:
        return select_fold(self.training, steps, self._fixed_selections, self._inputs.feature_names)

    def fit(self, steps: Sequence[BaseStep], selections: FoldSelections) -> FoldScores:
        return fit_base_models(self.training, self.patients, selections, self._wanted(steps))

    def integrate(self, steps: Sequence[DerivedStep], selections: FoldSelections, base: FoldScores) -> FoldResult:
        """This needs no assay's values."""
        predictors = self._inputs.feature_names[CLINICAL]
        scores = integrate_fold(self.training, self.patients, selections, base, self._wanted(steps), predictors)
        return fold_result(self.name, self._inputs.task, self._normalization, selections, scores)

    def _wanted(self, steps: Sequence[AnyStep]) -> list[AnyStep]:
        """A fold without test patients is fitted only to be saved, and a user's learner never is."""
        return [step for step in steps if self.patients.count or not step.is_foreign]

"""Fit the base models of one fold: those that see features rather than other models' scores."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from omicsworth.core.arrays import FloatVector, IndexArray
from omicsworth.core.records import Scorer
from omicsworth.core.seeds import derive_seed
from omicsworth.core.threads import map_threads
from omicsworth.evaluation.fold import FoldScores, Model, Patients, Training, Variant
from omicsworth.evaluation.nested import Search, Tuned, fit_outer, tune
from omicsworth.evaluation.selecting import FoldSelections, concatenated
from omicsworth.learners.base import Design, without_zero_weights
from omicsworth.selection.subsets import Subsets
from omicsworth.study.steps import BaseStep


@dataclass(frozen=True)
class _Base:
    """One base model, with the subsets that its selector found on the whole training fold."""

    step: BaseStep
    subsets: Subsets
    training: Training
    patients: Patients

    def search(self) -> Search:
        learner = self.step.learner.build()
        sizes = self.step.sizes or learner.subset_sizes
        indices = sorted({self.subsets.nearest(size) for size in sizes}) if sizes else range(len(self.subsets.sizes))
        return Search(learner, self.step.votes, indices, derive_seed(self.training.seed, str(self.step.key)))

    def scores(self, search: Search, tuned: Tuned) -> FoldScores:
        model = self._model(tuned.fit.scorer, tuned.columns)
        prediction = tuned.prediction(model, self.training, self.patients, inputs={})
        sizes = self.step.curve if self.patients.count else ()
        curve = map_threads(lambda size: self._scores_of_top(size, search, tuned.setting), sizes)
        variants = {Variant("top_m", self.step.key, size): scores for size, scores in zip(sizes, curve, strict=True)}
        return FoldScores({self.step.key: prediction}, variants)

    def _scores_of_top(self, size: int, search: Search, setting: int) -> FloatVector:
        columns = self.subsets.columns(self.subsets.nearest(size))
        design = Design(self.training.matrix(self.step.modalities), columns)
        scorer = fit_outer(search, design, self.training.outcome, setting).scorer
        return self._model(scorer, columns).score(self.patients, {})

    def _model(self, scorer: Scorer, columns: IndexArray) -> Model:
        scorer, columns = without_zero_weights(scorer, columns)
        pieces = self.training.matrix(self.step.modalities).split_columns(columns)
        by_modality = {name: piece for name, piece in zip(self.step.modalities, pieces, strict=True) if len(piece)}
        return Model(columns=by_modality, by_variable=self.step.learner.method.by_variable, inputs={}, scorer=scorer)


def _fit_together(
    training: Training, patients: Patients, selections: FoldSelections, steps: Sequence[BaseStep]
) -> list[FoldScores]:
    """Steps with the same selections, which share their Gram matrices."""
    by_part = [selections.of(part, training) for part in steps[0].parts]
    subsets = [concatenated(of_row_set) for of_row_set in zip(*by_part, strict=True)]
    models = [_Base(step, subsets[-1], training, patients) for step in steps]
    searches = [model.search() for model in models]
    tuned = tune(searches, [training.matrix(steps[0].modalities)] * len(subsets), subsets, training)
    return map_threads(lambda index: models[index].scores(searches[index], tuned[index]), range(len(models)))


def fit_base_models(
    training: Training, patients: Patients, selections: FoldSelections, steps: Sequence[BaseStep]
) -> FoldScores:
    sharing = defaultdict(list)
    for step in steps:
        sharing[step.parts].append(step)
    groups = map_threads(lambda group: _fit_together(training, patients, selections, group), sharing.values())
    fitted = [scores for group in groups for scores in group]
    predictions = {key: prediction for scores in fitted for key, prediction in scores.predictions.items()}
    variants = {variant: test for scores in fitted for variant, test in scores.variants.items()}
    return FoldScores({step.key: predictions[step.key] for step in steps}, variants)

"""Fit the base models of one fold: those that see features rather than other models' scores."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import chain

from omicsworth.core.arrays import IndexArray
from omicsworth.core.records import Scorer
from omicsworth.core.seeds import derive_seed
from omicsworth.core.threads import map_threads
from omicsworth.evaluation.fold import FoldScores, Model, Patients, Prediction, Training, Variant
from omicsworth.evaluation.nested import Search, Tuned, fit_outer, tune
from omicsworth.evaluation.selecting import FoldSelections, concatenated
from omicsworth.learners.base import Design, without_zero_weights
from omicsworth.selection.subsets import Subsets
from omicsworth.study.model_plan import BaseStep


def _search(step: BaseStep, subsets: Subsets, training: Training) -> Search:
    learner = step.learner.build()
    sizes = step.sizes or learner.subset_sizes
    indices = sorted({subsets.nearest(size) for size in sizes}) if sizes else range(len(subsets.sizes))
    return Search(learner, indices, derive_seed(training.seed, step.key))


def _model(step: BaseStep, search: Search, scorer: Scorer, columns: IndexArray, training: Training) -> Model:
    scorer, columns = without_zero_weights(scorer, columns)
    per_modality = zip(step.modalities, training.matrix(step.modalities).split_columns(columns), strict=True)
    return Model({name: own for name, own in per_modality if len(own)}, search.learner.by_variable, {}, scorer)


def _fit_group(
    training: Training, patients: Patients, selections: FoldSelections, group: Sequence[BaseStep]
) -> list[tuple[Prediction, list[Variant]]]:
    """Steps with the same modalities and selections."""
    matrix, keys = training.matrix(group[0].modalities), group[0].selections
    subsets = [concatenated(parts) for parts in zip(*(selections.of(key, training) for key in keys), strict=True)]
    searches = [_search(step, subsets[-1], training) for step in group]

    def score(step: BaseStep, search: Search, tuned: Tuned) -> tuple[Prediction, list[Variant]]:
        def top(size: int) -> Variant:
            columns = subsets[-1].columns(subsets[-1].nearest(size))
            scorer = fit_outer(search, Design(matrix, columns), training.labels, tuned.setting).scorer
            scores = _model(step, search, scorer, columns, training).score(patients, {})
            return Variant("top_m", step.key, "", size, scores)

        model = _model(step, search, tuned.fit.scorer, tuned.columns, training)
        return tuned.prediction(model, training, patients, {}), map_threads(top, step.curve if patients.count else ())

    tuned = tune(searches, [matrix] * len(subsets), subsets, training)
    return map_threads(lambda own: score(*own), zip(group, searches, tuned, strict=True))


def fit_base_models(
    training: Training, patients: Patients, selections: FoldSelections, steps: Sequence[BaseStep]
) -> FoldScores:
    predictions, variants, sharing = {}, [], defaultdict(list)
    for step in steps:
        sharing[step.modalities, step.selections].append(step)
    fitted = map_threads(partial(_fit_group, training, patients, selections), sharing.values())
    for step, (prediction, curve) in zip(chain(*sharing.values()), chain(*fitted), strict=True):
        predictions[step.key] = prediction
        variants += curve
    return FoldScores(predictions, tuple(variants))

"""The content of a fold's `scores.h5`, from which every table and figure is computed."""

import numpy as np

from omicsworth.cohort.task_data import TaskData
from omicsworth.core.arrays import Array, FloatVector, IndexArray
from omicsworth.core.records import Record
from omicsworth.evaluation.fold import FoldScores, Prediction, Variant
from omicsworth.evaluation.normalizing import FoldNormalization, Preprocessing
from omicsworth.evaluation.selecting import FoldSelections, Selected
from omicsworth.study.keys import Modalities, ModelKey, in_order


class FoldResult(Record):
    """Arrays have one row for each of `keys`, or of `variants`, and then one entry per test patient."""

    fold: str
    test: IndexArray
    keys: tuple[ModelKey, ...]
    scores: Array
    probabilities: Array
    predicted: Array
    inner_aucs: FloatVector
    chosen: tuple[tuple[ModelKey, ...], ...]
    n_features: IndexArray
    needs: tuple[Modalities, ...]
    """The modalities that each model really uses."""
    variants: tuple[Variant, ...]
    variant_scores: Array
    compact_variables: tuple[str, ...]
    selected: dict[ModelKey, Selected]
    preprocessing: dict[str, Preprocessing]
    fitted: dict[ModelKey, Prediction]
    """Only in the final fold."""


def fold_result(
    fold: str, task: TaskData, normalization: FoldNormalization, selections: FoldSelections, scores: FoldScores
) -> FoldResult:
    models = scores.predictions.values()
    return FoldResult(
        fold=fold,
        test=normalization.test,
        keys=tuple(scores.predictions),
        scores=np.array([model.test for model in models]),
        probabilities=np.array([model.calibration.probability(model.test) for model in models]),
        predicted=np.array([model.calibration.predicted(model.test) for model in models]),
        inner_aucs=np.array([model.inner_auc for model in models]),
        chosen=tuple(model.chosen for model in models),
        n_features=np.array([model.n_features for model in models]),
        needs=tuple(in_order(model.variables) for model in models),
        variants=tuple(scores.variants),
        variant_scores=np.array(list(scores.variants.values())),
        compact_variables=scores.compact_variables,
        selected=selections.selected,
        preprocessing={name: normalization.preprocessing(task, name) for name in normalization.assays},
        fitted={key: prediction for key, prediction in scores.predictions.items() if prediction.model},
    )

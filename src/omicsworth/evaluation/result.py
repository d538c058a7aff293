"""The content of a fold's `scores.h5`, from which every table and figure is computed."""

import numpy as np

from omicsworth.cohort.task_data import TaskData
from omicsworth.core.arrays import FloatMatrix, FloatVector, IndexArray, Mask
from omicsworth.core.records import Record
from omicsworth.evaluation.fold import FoldScores, Prediction
from omicsworth.evaluation.normalizing import FoldNormalization, Preprocessing
from omicsworth.evaluation.selecting import FoldSelections, Selected
from omicsworth.study.model_plan import in_order


class FoldResult(Record):
    """Matrices have one row for each of `keys`, or of `variants`, and one column per test patient."""

    fold: str
    test: IndexArray
    keys: tuple[str, ...]
    scores: FloatMatrix
    probabilities: FloatMatrix
    predicted: Mask
    inner_aucs: FloatVector
    choices: tuple[str, ...]
    n_features: IndexArray
    needs: tuple[str, ...]
    """The modalities that each model really uses, joined by +."""
    variants: tuple[tuple[str, str, str, int], ...]
    """Each one's analysis, model, label and size."""
    variant_scores: FloatMatrix
    compact_variables: tuple[str, ...]
    selected: dict[str, Selected]
    preprocessing: dict[str, Preprocessing]
    fitted: dict[str, Prediction]
    """Only in the final fold."""


def fold_result(
    fold: str, task: TaskData, normalization: FoldNormalization, selections: FoldSelections, scores: FoldScores
) -> FoldResult:
    models = scores.predictions.values()
    return FoldResult(
        fold=fold,
        test=normalization.test,
        keys=tuple(scores.predictions),
        scores=np.array([own.test for own in models]),
        probabilities=np.array([own.calibration.probability(own.test) for own in models]),
        predicted=np.array([own.calibration.predicted(own.test) for own in models]),
        inner_aucs=np.array([own.inner_auc for own in models]),
        choices=tuple(own.choice for own in models),
        n_features=np.array([own.n_features for own in models]),
        needs=tuple("+".join(in_order(own.variables)) for own in models),
        variants=tuple((own.analysis, own.model, own.label, own.size) for own in scores.variants),
        variant_scores=np.array([own.test for own in scores.variants]),
        compact_variables=scores.compact_variables,
        selected=selections.selected,
        preprocessing={name: normalization.preprocessing(task, name) for name in normalization.assays},
        fitted={key: own for key, own in scores.predictions.items() if own.model},
    )

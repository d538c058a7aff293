"""Polewko-Klim's sensitivity analysis of the hybrid, and the compact model that it leads to.

Training rows alone fix the order of elimination and the compact size. Test scores are kept only to be plotted.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from omicsworth.core.arrays import FloatVector, IndexArray
from omicsworth.core.threads import map_threads
from omicsworth.evaluation.fold import FoldScores, Patients, Variant
from omicsworth.evaluation.nested import fit_outer
from omicsworth.evaluation.stacking import Stack
from omicsworth.learners.base import Design
from omicsworth.study.keys import joined
from omicsworth.study.naming import ASSAY_SCORE

Variables = dict[str, IndexArray]
"""Each variable's name and its columns in the stack."""


def _variables(stack: Stack, predictors: Sequence[str]) -> Variables:
    names = [predictors[variable] for variable in stack.clinical[0].variable]
    names += [joined(key.modalities) + ASSAY_SCORE for key in stack.step.inputs]
    columns = stack.columns(len(stack.matrices) - 1)
    used = np.array(names, object)[columns]
    return {name: columns[used == name] for name in dict.fromkeys(used)}


def _columns(variables: Variables, without: str | None = None) -> IndexArray:
    return np.concatenate([np.arange(0), *(columns for name, columns in variables.items() if name != without)])


def _elimination_path(stack: Stack, variables: Variables) -> list[Variables]:
    """Drop, one at a time, the variable whose absence leaves the highest out-of-bag AUC.

    Assay scores enter cross-fitted here: their out-of-bag version saw the labels through feature selection, and would
    make any assay look indispensable.
    """
    outcome = stack.training.outcome

    def auc_without(remaining: Variables, name: str) -> float:
        oob = fit_outer(stack.search, Design(stack.cross_fitted, _columns(remaining, name)), outcome, 0).oob
        assert oob is not None
        return outcome.concordance(oob)

    path = [variables]
    while len(path[-1]) > 1:
        aucs = map_threads(partial(auc_without, path[-1]), path[-1])
        weakest = list(path[-1])[int(np.argmax(aucs))]
        path.append({name: columns for name, columns in path[-1].items() if name != weakest})
    return path


def fit_compact(stack: Stack, patients: Patients, predictors: Sequence[str], margin: float) -> FoldScores:
    key = stack.step.key
    variables = _variables(stack, predictors)
    path = _elimination_path(stack, variables)
    predictions = [stack.prediction(stack.tune([_columns(kept)] * len(stack.matrices)), patients) for kept in path]
    enough = max(prediction.inner_auc for prediction in predictions) - margin
    smallest = max(index for index, prediction in enumerate(predictions) if prediction.inner_auc >= enough)

    def scores_without(name: str) -> FloatVector:
        columns = _columns(variables, name)
        scorer = fit_outer(stack.search, Design(stack.matrices[-1], columns), stack.training.outcome, 0).scorer
        return stack.test_scores(stack.model(scorer, columns), patients)

    variants = {}
    for kept, prediction in zip(path, predictions, strict=True):
        variants[Variant("elimination", key, size=len(kept))] = prediction.test
    if patients.count:
        for name, scores in zip(variables, map_threads(scores_without, variables), strict=True):
            variants[Variant("drop_one", key, size=len(variables) - 1, without=name)] = scores
    return FoldScores({key: predictions[smallest]}, variants, compact_variables=tuple(path[smallest]))

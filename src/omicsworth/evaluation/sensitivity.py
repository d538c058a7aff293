"""Polewko-Klim's sensitivity analysis of the hybrid, and the compact model that it leads to.

Training rows alone fix the order of elimination and the compact size. Test scores are kept only to be plotted.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from omicsworth.core.arrays import IndexArray
from omicsworth.core.threads import map_threads
from omicsworth.evaluation.fold import Patients, Prediction, Variant
from omicsworth.evaluation.nested import fit_outer
from omicsworth.evaluation.stacking import Stack
from omicsworth.learners.base import Design
from omicsworth.outcomes.binary import auc
from omicsworth.study.naming import ASSAY_SCORE, split_key

Variables = dict[str, IndexArray]
"""Each variable's name and its columns in the stack."""


class Compact(NamedTuple):
    prediction: Prediction
    variables: tuple[str, ...]
    variants: list[Variant]


def _variables(stack: Stack, predictors: Sequence[str]) -> Variables:
    names = [predictors[variable] for variable in stack.clinical[0].variable]
    names += [split_key(key)[1] + ASSAY_SCORE for key in stack.step.inputs]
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
    path, labels = [variables], stack.training.labels

    def auc_without(remaining: Variables, name: str) -> float:
        oob = fit_outer(stack.search, Design(stack.cross_fitted, _columns(remaining, name)), labels, 0).oob
        assert oob is not None
        return auc(labels, oob)

    while len(path[-1]) > 1:
        weakest = list(path[-1])[int(np.argmax(map_threads(partial(auc_without, path[-1]), path[-1])))]
        path.append({name: columns for name, columns in path[-1].items() if name != weakest})
    return path


def fit_compact(stack: Stack, patients: Patients, predictors: Sequence[str], margin: float) -> Compact:
    variables, key = _variables(stack, predictors), stack.step.key
    path = _elimination_path(stack, variables)
    predictions = [stack.prediction(stack.tune([_columns(own)] * len(stack.matrices)), patients) for own in path]
    enough = max(prediction.inner_auc for prediction in predictions) - margin
    smallest = max(index for index, prediction in enumerate(predictions) if prediction.inner_auc >= enough)
    variants = [
        Variant("elimination", key, "", len(own), fitted.test) for own, fitted in zip(path, predictions, strict=True)
    ]

    def drop_one(name: str) -> Variant:
        columns = _columns(variables, name)
        scorer = fit_outer(stack.search, Design(stack.matrices[-1], columns), stack.training.labels, 0).scorer
        return Variant(
            "drop_one", key, name, len(variables) - 1, stack.test_scores(stack.model(scorer, columns), patients)
        )

    return Compact(
        predictions[smallest],
        tuple(path[smallest]),
        variants + map_threads(drop_one, variables if patients.count else ()),
    )

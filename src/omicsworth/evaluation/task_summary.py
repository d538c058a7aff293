"""All folds of a task side by side. This is where test patients' outcomes first meet their scores."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from omicsworth.cohort.task_data import TaskData
from omicsworth.core.arrays import Array, FloatMatrix, FloatVector, IndexArray
from omicsworth.core.records import Record, storable
from omicsworth.evaluation.fold import Variant
from omicsworth.evaluation.normalizing import Preprocessing
from omicsworth.evaluation.result import FoldResult
from omicsworth.evaluation.selecting import Selected
from omicsworth.statistics.intervals import Estimate, Evidence, auc_interval, difference_interval, evidence_of
from omicsworth.study.keys import Modalities, ModelKey


@storable
class VariantScore(NamedTuple):
    variant: Variant
    fold: int
    """Counted through the repeats."""
    auc: float


class TaskSummary(Record):
    """Arrays are model × repeat × patient, or model × repeat × fold. Tuples over folds run through the repeats."""

    task: TaskData
    keys: tuple[ModelKey, ...]
    folds: IndexArray
    """Repeat × patient."""
    scores: Array
    probabilities: Array
    predicted: Array
    concordances: Array
    call_metrics: dict[str, Array]
    n_features: Array
    chosen: dict[ModelKey, tuple[tuple[ModelKey, ...], ...]]
    needs: dict[ModelKey, tuple[Modalities, ...]]
    variants: tuple[VariantScore, ...]
    compact_variables: tuple[tuple[str, ...], ...]
    selected: dict[ModelKey, tuple[Selected, ...]]
    preprocessing: dict[str, tuple[Preprocessing, ...]]
    corrected_aucs: dict[ModelKey, FloatVector]
    """For each group of Ray's, the AUC of its best model in each bootstrap draw."""
    super_learner_draws: dict[ModelKey, dict[str, FloatVector]]
    """Each metric in each bootstrap draw."""

    @cached_property
    def index(self) -> dict[ModelKey, int]:
        return {key: position for position, key in enumerate(self.keys)}

    def aucs(self, key: ModelKey) -> FloatMatrix:
        return self.concordances[self.index[key]]

    def metrics(self, key: ModelKey) -> dict[str, FloatMatrix]:
        """Each as repeat × fold."""
        calls = {name: values[self.index[key]] for name, values in self.call_metrics.items()}
        return {"auc": self.aucs(key), **calls}

    def evidence(self, key: ModelKey) -> Evidence:
        return evidence_of(self.task.outcome, self.task.groups, self.scores[self.index[key]], self.folds)

    def performance(self, key: ModelKey) -> dict[str, float]:
        auc = auc_interval(self.evidence(key))
        means = {name: float(values[self.index[key]].mean()) for name, values in self.call_metrics.items()}
        return {"auc": auc.value, "auc_low": auc.low, "auc_high": auc.high, **means}

    def difference(self, key: ModelKey, baseline: ModelKey) -> Estimate:
        return difference_interval(self.evidence(key), self.evidence(baseline))


def _by_patient(parts: Sequence[Array], results: Sequence[FoldResult], n_folds: int, n_patients: int) -> Array:
    """From each fold's model × test patient to model × repeat × patient."""
    n_models, _, *per_patient = parts[0].shape
    whole = np.empty((n_models, len(results) // n_folds, n_patients, *per_patient), parts[0].dtype)
    for number, (part, result) in enumerate(zip(parts, results, strict=True)):
        whole[:, number // n_folds, result.test] = part
    return whole


def _by_fold(values: Sequence[Sequence[float] | Array], n_folds: int) -> Array:
    """From each fold's value per model to model × repeat × fold."""
    return np.array(values).T.reshape(len(values[0]), -1, n_folds).copy()


def summarise(task: TaskData, results: Sequence[FoldResult], n_folds: int) -> TaskSummary:
    """`results` are in the order of the repeats and their folds."""
    keys = results[0].keys
    n_patients = len(task.outcome)
    folds = np.empty((len(results) // n_folds, n_patients), np.int16)
    concordances = []
    call_metrics = defaultdict(list)
    variants = []
    for number, result in enumerate(results):
        folds[number // n_folds, result.test] = number % n_folds
        outcome = task.outcome.take(result.test)
        concordances.append([outcome.concordance(scores) for scores in result.scores])
        by_model = [outcome.call_metrics(predicted) for predicted in result.predicted]
        for name in by_model[0]:
            call_metrics[name].append([metrics[name] for metrics in by_model])
        for variant, scores in zip(result.variants, result.variant_scores, strict=True):
            variants.append(VariantScore(variant, number, outcome.concordance(scores)))
    return TaskSummary(
        task=task,
        keys=keys,
        folds=folds,
        scores=_by_patient([result.scores for result in results], results, n_folds, n_patients),
        probabilities=_by_patient([result.probabilities for result in results], results, n_folds, n_patients),
        predicted=_by_patient([result.predicted for result in results], results, n_folds, n_patients),
        concordances=_by_fold(concordances, n_folds),
        call_metrics={name: _by_fold(values, n_folds) for name, values in call_metrics.items()},
        n_features=_by_fold([result.n_features for result in results], n_folds),
        chosen={key: tuple(result.chosen[row] for result in results) for row, key in enumerate(keys)},
        needs={key: tuple(result.needs[row] for result in results) for row, key in enumerate(keys)},
        variants=tuple(variants),
        compact_variables=tuple(result.compact_variables for result in results),
        selected={key: tuple(result.selected[key] for result in results) for key in results[0].selected},
        preprocessing={
            name: tuple(result.preprocessing[name] for result in results) for name in results[0].preprocessing
        },
        corrected_aucs={},
        super_learner_draws={},
    )

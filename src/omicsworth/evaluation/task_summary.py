"""All folds of a task side by side. This is where test labels first meet test scores."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from omicsworth.cohort.task_data import TaskData
from omicsworth.core.arrays import Array, FloatMatrix, IndexArray
from omicsworth.core.records import Record
from omicsworth.evaluation.normalizing import Preprocessing
from omicsworth.evaluation.result import FoldResult
from omicsworth.evaluation.selecting import Selected
from omicsworth.outcomes.binary import accuracy, auc, mcc
from omicsworth.statistics.intervals import Estimate, Evidence, auc_interval, difference_interval, evidence_of
from omicsworth.study.model_plan import Step
from omicsworth.study.naming import split_key


class TaskSummary(Record):
    """Arrays are model × repeat × patient, or model × repeat × fold. Tuples over folds run through the repeats."""

    task: TaskData
    keys: tuple[str, ...]
    families: tuple[str, ...]
    folds: IndexArray
    scores: Array
    probabilities: Array
    predicted: Array
    metrics: dict[str, Array]
    n_features: Array
    choices: dict[str, tuple[str, ...]]
    needs: dict[str, tuple[str, ...]]
    variants: tuple[tuple[str, str, str, int, int, float], ...]
    """Each one's analysis, model, label, size, fold number and test AUC."""
    compact_variables: tuple[tuple[str, ...], ...]
    selected: dict[str, tuple[Selected, ...]]
    preprocessing: dict[str, tuple[Preprocessing, ...]]
    bootstraps: dict[str, FloatMatrix]
    """Per draw, for a group of models the AUC of its best, and for a super learner its AUC, MCC and accuracy."""

    @cached_property
    def index(self) -> dict[str, int]:
        return {key: position for position, key in enumerate(self.keys)}

    @property
    def class_counts(self) -> tuple[int, int]:
        return int(self.task.labels.sum()), int(np.sum(self.task.labels == 0))

    def aucs(self, key: str) -> FloatMatrix:
        return self.metrics["auc"][self.index[key]]

    def evidence(self, key: str) -> Evidence:
        return evidence_of(self.task.labels, self.task.groups, self.scores[self.index[key]], self.folds)

    def performance(self, key: str) -> dict[str, float]:
        own = auc_interval(self.evidence(key))
        means = {name: float(self.metrics[name][self.index[key]].mean()) for name in ("mcc", "accuracy")}
        return {"auc": own.value, "auc_low": own.low, "auc_high": own.high, **means}

    def difference(self, key: str, baseline: str) -> Estimate:
        return difference_interval(self.evidence(key), self.evidence(baseline))

    def model_groups(self) -> dict[str, list[str]]:
        """The models among which Ray reports the best: those of each modality, and each family's on all modalities."""
        everything = max((split_key(key)[1] for key in self.keys), key=lambda own: own.count("+"))
        groups: dict[str, list[str]] = {}
        for key, family in zip(self.keys, self.families, strict=True):
            modalities = split_key(key)[1]
            if family == "single" or (family in ("early", "late", "kernel") and modalities == everything):
                groups.setdefault(
                    f"best:{modalities}" if family == "single" else f"best_{family}:{modalities}", []
                ).append(key)
        return groups


def summarise(task: TaskData, results: Sequence[FoldResult], steps: Sequence[Step], n_folds: int) -> TaskSummary:
    """`results` are in the order of the repeats and their folds."""
    keys, shape = tuple(step.key for step in steps), (len(steps), len(results) // n_folds, len(task.labels))
    scores, probabilities, predicted = np.empty(shape), np.empty(shape), np.empty(shape, bool)
    folds, n_features = np.empty(shape[1:], np.int16), np.empty((*shape[:2], n_folds), np.int64)
    metrics = {name: np.empty(n_features.shape) for name in ("auc", "mcc", "accuracy", "inner_auc")}
    variants = []
    for number, result in enumerate(results):
        (repeat, fold), labels = divmod(number, n_folds), task.labels[result.test]
        folds[repeat, result.test], n_features[:, repeat, fold] = fold, result.n_features
        for whole, part in (
            (scores, result.scores),
            (probabilities, result.probabilities),
            (predicted, result.predicted),
        ):
            whole[:, repeat, result.test] = part
        metrics["auc"][:, repeat, fold] = [auc(labels, own) for own in result.scores]
        metrics["mcc"][:, repeat, fold] = [mcc(labels, own) for own in result.predicted]
        metrics["accuracy"][:, repeat, fold] = [accuracy(labels, own) for own in result.predicted]
        metrics["inner_auc"][:, repeat, fold] = result.inner_aucs
        variants += [
            (*variant, number, auc(labels, own))
            for variant, own in zip(result.variants, result.variant_scores, strict=True)
        ]
    return TaskSummary(
        task, keys, tuple(step.family for step in steps), folds, scores, probabilities, predicted, metrics, n_features,
        {key: tuple(result.choices[position] for result in results) for position, key in enumerate(keys)},
        {key: tuple(result.needs[position] for result in results) for position, key in enumerate(keys)},
        tuple(variants), tuple(result.compact_variables for result in results),
        {key: tuple(result.selected[key] for result in results) for key in results[0].selected},
        {name: tuple(result.preprocessing[name] for result in results) for name in results[0].preprocessing}, {},
    )  # fmt: skip

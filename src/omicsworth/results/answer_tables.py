"""The tables that answer the study's questions, and those that show how the answers came about."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from omicsworth.core.arrays import FloatMatrix
from omicsworth.results.task_results import Row, TaskResults
from omicsworth.statistics import curves
from omicsworth.statistics.verdicts import judge
from omicsworth.study.naming import split_key


def named(key: str) -> Row:
    return dict(zip(("model", "modalities"), split_key(key), strict=True))


def headline_keys(task: TaskResults) -> list[str]:
    return [key for key in task.summary.keys if key.startswith("best:")]


def performance(task: TaskResults) -> Iterator[Row]:
    for key, family in zip(task.summary.keys, task.summary.families, strict=True):
        model, modalities = split_key(key)
        own = {"model": model, "family": family, "modalities": modalities, "n": len(task.data.labels)}
        yield own | task.summary.performance(key)


def verdicts(task: TaskResults) -> Iterator[Row]:
    for question, group in groupby(task.outline.comparisons, lambda own: own.question):
        comparisons = list(group)
        differences = [task.summary.difference(own.model, own.baseline) for own in comparisons]
        judgements = judge(question, differences, task.protocol.verdict.margin)
        for own, difference, judgement in zip(comparisons, differences, judgements, strict=True):
            baseline = "best_single" if question == "integration" else split_key(own.baseline)[1]
            yield {
                "question": question,
                "modalities": split_key(own.model)[1],
                "baseline": baseline,
                "delta_auc": difference.value,
                "low": difference.low,
                "high": difference.high,
                "p": difference.p,
                **judgement._asdict(),
            }


def model_sizes(task: TaskResults) -> Iterator[Row]:
    summary = task.summary
    for key, sizes in zip(summary.keys, summary.n_features, strict=True):
        needs, count = Counter(summary.needs[key]).most_common(1)[0]
        yield named(key) | {
            "median_features": float(np.median(sizes)),
            "auc": summary.aucs(key).mean(),
            "usually_needs": needs or "nothing",
            "share_of_folds": count / sizes.size,
            "folds_with_nothing_selected": int(np.sum(sizes == 0)),
        }


def choices(task: TaskResults) -> Iterator[Row]:
    """For a selected model, how often each candidate was picked, or was part of the average."""
    for key, family in zip(task.summary.keys, task.summary.families, strict=True):
        picks = task.summary.choices[key]
        if family == "selected":
            for choice, count in sorted(Counter(own for pick in picks for own in pick.split() if ":" in own).items()):
                yield named(key) | {"choice": choice, "share_of_folds": count / len(picks)}


def _mean_count(counts: list[int]) -> float:
    return float(np.mean(counts)) if min(counts) >= 0 else np.nan


def selection_counts(task: TaskResults) -> Iterator[Row]:
    for key, folds in task.summary.selected.items():
        selector, modality = split_key(key)
        counts = {
            name: _mean_count([getattr(own, f"n_{name}") for own in folds])
            for name in ("candidates", "uncorrelated", "discovered", "uncorrelated_discoveries")
        }
        yield {"modality": modality, "selector": selector, **counts} | {
            "selected": np.mean([len(own.features) for own in folds]),
            "ever_selected": len({feature for own in folds for feature in own.features}),
            "folds_with_none": sum(not own.features for own in folds),
        }


def feature_frequency(task: TaskResults) -> Iterator[Row]:
    for key, folds in task.summary.selected.items():
        counts = Counter(feature for own in folds for feature in own.features)
        for feature, count in sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])):
            yield {
                "modality": split_key(key)[1],
                "selector": split_key(key)[0],
                "feature": feature,
                "share_of_folds": count / len(folds),
            }


def _headline_probabilities(task: TaskResults) -> Iterator[tuple[str, FloatMatrix]]:
    for key in headline_keys(task):
        yield split_key(key)[1], task.summary.probabilities[task.summary.index[key]]


def roc(task: TaskResults) -> Iterator[Row]:
    for modalities, probabilities in _headline_probabilities(task):
        for rate, sensitivity in zip(
            curves.FALSE_POSITIVE_RATES, curves.roc_curve(task.data.labels, probabilities), strict=True
        ):
            yield {"modalities": modalities, "false_positive_rate": rate, "sensitivity": sensitivity}


def calibration(task: TaskResults) -> Iterator[Row]:
    for modalities, probabilities in _headline_probabilities(task):
        yield {"modalities": modalities, **curves.calibration_fit(task.data.labels, probabilities)._asdict()}


def calibration_curve(task: TaskResults) -> Iterator[Row]:
    for modalities, probabilities in _headline_probabilities(task):
        for predicted, observed in zip(*curves.calibration_curve(task.data.labels, probabilities), strict=True):
            yield {"modalities": modalities, "predicted": predicted, "observed": observed}


def decision_curve(task: TaskResults) -> Iterator[Row]:
    treat_all = curves.net_benefit(task.data.labels, np.ones((1, len(task.data.labels))))
    for modalities, probabilities in _headline_probabilities(task):
        for threshold, benefit, everyone in zip(
            curves.THRESHOLDS, curves.net_benefit(task.data.labels, probabilities), treat_all, strict=True
        ):
            yield {"modalities": modalities, "threshold": threshold, "net_benefit": benefit, "treat_all": everyone}

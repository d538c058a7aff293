"""The tables that answer the study's questions, and those that show how the answers came about."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from omicsworth.outcomes.outcome import Columns
from omicsworth.results.doubts import emptied_assays
from omicsworth.results.task_results import Row, TaskResults
from omicsworth.statistics.intervals import Estimate
from omicsworth.statistics.verdicts import Judgement, judge
from omicsworth.study.keys import BEST, best_of, joined


def performance(task: TaskResults) -> Iterator[Row]:
    for step in task.outline.steps:
        identity = {"model": step.key.name, "family": step.family, "modalities": joined(step.modalities)}
        yield {**identity, "n": len(task.data.outcome), **task.summary.performance(step.key)}


def _judged(difference: Estimate, judgement: Judgement) -> Row:
    interval = {"delta_auc": difference.value, "low": difference.low, "high": difference.high}
    return {**interval, "p": difference.p, **judgement._asdict()}


def _without_assay(question: str, judgement: Judgement) -> Judgement:
    """An emptied assay says nothing about what it measures. The other modalities can still be shown to help."""
    if question == "integration" and judgement.verdict == "helps":
        return judgement
    return judgement._replace(verdict="inconclusive")


def verdicts(task: TaskResults) -> Iterator[Row]:
    emptied = emptied_assays(task)
    for question, group in groupby(task.outline.comparisons, lambda comparison: comparison.question):
        comparisons = list(group)
        differences = [task.summary.difference(pair.model, pair.baseline) for pair in comparisons]
        judgements = judge(question, differences, task.protocol.verdict.margin)
        for pair, difference, judgement in zip(comparisons, differences, judgements, strict=True):
            if emptied & {*pair.model.modalities, *pair.baseline.modalities}:
                judgement = _without_assay(question, judgement)
            baseline = joined(pair.baseline.modalities) if pair.baseline.name == BEST else pair.baseline.name
            identity = {"question": question, "modalities": joined(pair.model.modalities), "baseline": baseline}
            yield {**identity, **_judged(difference, judgement)}


def learners(task: TaskResults) -> Iterator[Row]:
    """Each model that runs a user's learner, against `best` on the same modalities."""
    keys = [step.key for step in task.outline.steps if step.is_foreign]
    differences = [task.summary.difference(key, best_of(*key.modalities)) for key in keys]
    judgements = judge("learner", differences, task.protocol.verdict.margin)
    for key, difference, judgement in zip(keys, differences, judgements, strict=True):
        yield {**key.columns(), "baseline": BEST, **_judged(difference, judgement)}


def model_sizes(task: TaskResults) -> Iterator[Row]:
    summary = task.summary
    for key, sizes in zip(summary.keys, summary.n_features, strict=True):
        needs, count = Counter(summary.needs[key]).most_common(1)[0]
        yield {
            **key.columns(),
            "median_features": float(np.median(sizes)),
            "auc": summary.aucs(key).mean(),
            "usually_needs": joined(needs) or "nothing",
            "share_of_folds": count / sizes.size,
            "folds_with_nothing_selected": int(np.sum(sizes == 0)),
        }


def choices(task: TaskResults) -> Iterator[Row]:
    """For a selected model, how often each candidate was picked, or was part of the average."""
    for key, by_fold in task.summary.chosen.items():
        counts = Counter(str(candidate) for chosen in by_fold for candidate in chosen)
        for choice, count in sorted(counts.items()):
            yield {**key.columns(), "choice": choice, "share_of_folds": count / len(by_fold)}


def _mean_count(counts: list[int]) -> float:
    return float(np.mean(counts)) if min(counts) >= 0 else np.nan


def selection_counts(task: TaskResults) -> Iterator[Row]:
    for key, folds in task.summary.selected.items():
        yield {
            "modality": joined(key.modalities),
            "selector": key.name,
            "candidates": _mean_count([fold.n_candidates for fold in folds]),
            "uncorrelated": _mean_count([fold.n_uncorrelated for fold in folds]),
            "discovered": _mean_count([fold.n_discovered for fold in folds]),
            "uncorrelated_discoveries": _mean_count([fold.n_uncorrelated_discoveries for fold in folds]),
            "selected": np.mean([len(fold.features) for fold in folds]),
            "ever_selected": len({feature for fold in folds for feature in fold.features}),
            "folds_with_none": sum(not fold.features for fold in folds),
        }


def feature_frequency(task: TaskResults) -> Iterator[Row]:
    for key, folds in task.summary.selected.items():
        counts = Counter(feature for fold in folds for feature in fold.features)
        for feature, count in sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])):
            identity = {"modality": joined(key.modalities), "selector": key.name}
            yield {**identity, "feature": feature, "share_of_folds": count / len(folds)}


def calibration(task: TaskResults) -> Iterator[Row]:
    for modalities, probabilities in task.headline_probabilities.items():
        yield {"modalities": modalities, **task.data.outcome.calibration_summary(probabilities)}


def _points(curves: dict[str, dict[str, Columns]], name: str) -> Iterator[Row]:
    for modalities, tables in curves.items():
        columns = tables.get(name, {})
        for values in zip(*columns.values(), strict=True):
            yield {"modalities": modalities, **dict(zip(columns, values, strict=True))}


def roc(task: TaskResults) -> Iterator[Row]:
    return _points(task.curves, "roc")


def calibration_curve(task: TaskResults) -> Iterator[Row]:
    return _points(task.curves, "calibration_curve")


def decision_curve(task: TaskResults) -> Iterator[Row]:
    return _points(task.curves, "decision_curve")

"""Polewko-Klim's analyses: AUC against m, sensitivity, the compact model, and the paper's own tests."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from omicsworth.results.task_results import Row, TaskResults
from omicsworth.statistics.paper_tests import paired_t_p, sign_test_p
from omicsworth.study.fields import CLINICAL
from omicsworth.study.keys import ModelKey, best_of


class _Series(NamedTuple):
    """The variants that are averaged over folds: those without one variable, or those of one size."""

    model: ModelKey
    without: str
    size: int


def _aucs_by_fold(task: TaskResults, analysis: str) -> dict[_Series, dict[int, float]]:
    found: dict[_Series, dict[int, float]] = defaultdict(dict)
    for variant, fold, auc in task.summary.variants:
        if variant.analysis == analysis:
            size = 0 if variant.without else variant.size
            found[_Series(variant.model, variant.without, size)][fold] = auc
    return found


def top_m(task: TaskResults) -> Iterator[Row]:
    for series, aucs in _aucs_by_fold(task, "top_m").items():
        yield {**series.model.columns(), "m": series.size, "auc": np.mean(list(aucs.values()))}


def _changes(task: TaskResults, analysis: str) -> Iterator[tuple[_Series, Row]]:
    """Against the same fold's full model, so that folds with different variables can be averaged."""
    full: dict[int, float] = {}
    for _, aucs in sorted(_aucs_by_fold(task, "elimination").items()):
        full |= aucs  # The largest size comes last.
    for series, aucs in sorted(_aucs_by_fold(task, analysis).items()):
        changes = np.array([auc - full[fold] for fold, auc in aucs.items()])
        row: Row = {
            "folds": len(aucs),
            "auc": np.mean(list(aucs.values())),
            "delta_auc": changes.mean(),
            "sd": changes.std(ddof=1) if len(changes) > 1 else np.nan,
        }
        yield series, row


def sensitivity(task: TaskResults) -> Iterator[Row]:
    return ({"variable": series.without, **row} for series, row in _changes(task, "drop_one"))


def elimination(task: TaskResults) -> Iterator[Row]:
    return ({"variables": series.size, **row} for series, row in _changes(task, "elimination"))


def compact_variables(task: TaskResults) -> Iterator[Row]:
    folds = task.summary.compact_variables
    counts = Counter(name for kept in folds for name in kept)
    names = {series.without for series in _aucs_by_fold(task, "drop_one")}
    for name in sorted(names, key=lambda name: (-counts[name], name)):
        yield {"variable": name, "share_of_folds": counts[name] / len(folds)}


def improvements_liberal(task: TaskResults) -> Iterator[Row]:
    """Repeats share their patients, so these tests call far too many differences significant."""
    if not task.protocol.papers.polewko or CLINICAL not in task.outline.kinds:
        return
    clinical = task.summary.metrics(best_of(CLINICAL))
    for step in task.outline.steps:
        if step.family not in ("early", "late", "hybrid"):
            continue
        for metric, values in task.summary.metrics(step.key).items():
            gains = (values - clinical[metric]).mean(axis=1)
            improved = int(np.sum(gains > 0))
            yield {
                **step.key.columns(),
                "metric": metric,
                "gain_over_clinical": gains.mean(),
                "repeats_improved": improved,
                "repeats": len(gains),
                "liberal_sign_p": sign_test_p(improved, len(gains)),
                "liberal_t_p": paired_t_p(gains),
            }


def super_learner_bootstrap(task: TaskResults) -> Iterator[Row]:
    for key, draws in task.summary.super_learner_draws.items():
        means = {metric: values.mean() for metric, values in draws.items()}
        yield {**key.columns(), **means, "draws": len(draws["auc"]), "outer_fold_auc": task.summary.aucs(key).mean()}

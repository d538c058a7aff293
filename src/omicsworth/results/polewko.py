"""Polewko-Klim's analyses: AUC against m, sensitivity, the compact model, and the paper's own tests."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from omicsworth.results.answer_tables import named
from omicsworth.results.task_results import Row, TaskResults
from omicsworth.statistics.paper_tests import paired_t_p, sign_test_p
from omicsworth.study.fields import CLINICAL


def _variants(task: TaskResults, analysis: str) -> dict[tuple[str, str, int], dict[int, float]]:
    """Each variant's AUC by fold."""
    found: dict[tuple[str, str, int], dict[int, float]] = defaultdict(dict)
    for own, model, label, size, fold, auc in task.summary.variants:
        if own == analysis:
            found[model, label, 0 if label else size][fold] = auc
    return found


def top_m(task: TaskResults) -> Iterator[Row]:
    for (key, _, size), aucs in _variants(task, "top_m").items():
        yield named(key) | {"m": size, "auc": np.mean(list(aucs.values()))}


def _changes(task: TaskResults, analysis: str) -> Iterator[tuple[str, int, Row]]:
    """Against the same fold's full model, so that folds with different variables can be averaged."""
    path = _variants(task, "elimination")
    full = {fold: auc for _, aucs in sorted(path.items()) for fold, auc in aucs.items()}
    for (_, label, size), aucs in sorted(_variants(task, analysis).items()):
        changes = np.array([auc - full[fold] for fold, auc in aucs.items()])
        spread = changes.std(ddof=1) if len(changes) > 1 else np.nan
        yield (
            label,
            size,
            {"folds": len(aucs), "auc": np.mean(list(aucs.values())), "delta_auc": changes.mean(), "sd": spread},
        )


def sensitivity(task: TaskResults) -> Iterator[Row]:
    return ({"variable": label, **row} for label, _, row in _changes(task, "drop_one"))


def elimination(task: TaskResults) -> Iterator[Row]:
    return ({"variables": size, **row} for _, size, row in _changes(task, "elimination"))


def compact_variables(task: TaskResults) -> Iterator[Row]:
    folds = task.summary.compact_variables
    counts = Counter(name for own in folds for name in own)
    for name in sorted({label for _, label, _ in _variants(task, "drop_one")}, key=lambda own: (-counts[own], own)):
        yield {"variable": name, "share_of_folds": counts[name] / len(folds)}


def improvements_liberal(task: TaskResults) -> Iterator[Row]:
    """Repeats share their patients, so these tests call far too many differences significant."""
    summary, baseline = task.summary, f"best:{CLINICAL}"
    if not task.protocol.papers.polewko or baseline not in summary.index:
        return
    for key, family in zip(summary.keys, summary.families, strict=True):
        for metric in ("auc", "mcc", "accuracy") if family in ("early", "late", "hybrid") else ():
            gains = (
                summary.metrics[metric][summary.index[key]] - summary.metrics[metric][summary.index[baseline]]
            ).mean(axis=1)
            improved = int(np.sum(gains > 0))
            yield named(key) | {
                "metric": metric,
                "gain_over_clinical": gains.mean(),
                "repeats_improved": improved,
                "repeats": len(gains),
                "liberal_sign_p": sign_test_p(improved, len(gains)),
                "liberal_t_p": paired_t_p(gains),
            }


def super_learner_bootstrap(task: TaskResults) -> Iterator[Row]:
    for key, draws in task.summary.bootstraps.items():
        if draws.shape[1] == 3:
            means = dict(zip(("auc", "mcc", "accuracy"), draws.mean(axis=0), strict=True))
            yield named(key) | means | {"draws": len(draws), "outer_fold_auc": task.summary.aucs(key).mean()}

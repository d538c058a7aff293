"""What puts a task's verdicts in doubt: the audit's findings, and assays that lost most of their features."""

from collections.abc import Iterator

import numpy as np

from omicsworth.cohort.findings import Finding
from omicsworth.results.task_results import TaskResults

LOSSES = {
    "all_missing": "have no value",
    "constant": "are constant or below detection",
    "filtered": "failed the intensity filter",
}


def emptied_assays(task: TaskResults) -> set[str]:
    """Those of which no feature was left in at least half of the training folds."""
    return {
        name
        for name, folds in task.summary.preprocessing.items()
        if np.mean([fold.fates["kept"] == 0 for fold in folds]) >= 0.5
    }


def _lost_features(task: TaskResults) -> Iterator[Finding]:
    emptied = emptied_assays(task)
    for name, folds in task.summary.preprocessing.items():
        counts = {fate: round(np.mean([fold.fates[fate] for fold in folds])) for fate in ("kept", *LOSSES)}
        total = task.data.n_features[name]
        causes = " and ".join(f"{counts[fate]:,} {words}" for fate, words in LOSSES.items() if counts[fate])
        if name in emptied:
            fact = f"No feature of {name} could be used, so nothing is concluded about it."
        elif counts["kept"] < total / 2:
            fact = f"Only {counts['kept']:,} of the {total:,} features of {name} could be used."
        else:
            continue
        yield Finding(fact=fact, advice=f"In a typical training fold, {causes}.", modality=name)


def doubts(task: TaskResults) -> list[Finding]:
    return [*task.data.findings, *_lost_features(task)]

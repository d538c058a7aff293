"""Gather a task's folds into its summary, its predictions and its table of folds."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from omicsworth.cohort.task_data import TaskData
from omicsworth.core.tsv import write_tsv
from omicsworth.errors import InputError
from omicsworth.evaluation.result import FoldResult
from omicsworth.evaluation.task_summary import TaskSummary, summarise
from omicsworth.results.bias_correction import bootstraps
from omicsworth.study.naming import split_key
from omicsworth.study.settings import AggregateSettings
from omicsworth.workflow.jobs.running import Job
from omicsworth.workflow.layout import fold_names


def _folds_table(summary: TaskSummary) -> pd.DataFrame:
    repeats, patients = np.indices(summary.folds.shape).reshape(2, -1)
    names = pd.Categorical(summary.task.patients)
    return pd.DataFrame({"patient": names[patients], "repeat": repeats + 1, "fold": summary.folds.ravel() + 1})


def _predictions_table(summary: TaskSummary, folds: pd.DataFrame) -> pd.DataFrame:
    model, row = np.indices((len(summary.keys), summary.folds.size)).reshape(2, -1)
    models, modalities = (pd.Categorical(part)[model] for part in zip(*map(split_key, summary.keys), strict=True))
    return folds.iloc[row].assign(
        model=models,
        modalities=modalities,
        label=summary.task.labels[row % len(summary.task.labels)],
        score=summary.scores.ravel(),
        probability=summary.probabilities.ravel(),
        predicted=summary.predicted.ravel().astype(np.int8),
    )


def aggregate(
    job: Job[AggregateSettings], task: str, scores: Sequence[str], output: str, predictions: str, folds: str
) -> None:
    settings, data = job.settings, job.read(task, TaskData)
    results = [job.read(path, FoldResult) for path in scores]
    for path, result, fold in zip(scores, results, fold_names(settings.repeats, settings.folds), strict=True):
        if result.fold != fold or result.keys != tuple(step.key for step in settings.steps):
            raise InputError(f"{path} is not fold {fold} of this study. Delete it and run again.")
    summary = summarise(data, results, settings.steps, settings.folds)
    if len({step for step in job.lineage if step.endswith("/integrate_models")}) > 1:
        raise InputError(f"{Path(scores[0]).parents[2]} holds folds of another task. Delete it and run again.")
    table = _folds_table(summary)
    write_tsv(Path(predictions), _predictions_table(summary, table), settings.whole_cohort, exact=True)
    write_tsv(Path(folds), table)
    job.write(output, replace(summary, bootstraps=bootstraps(summary, settings)))

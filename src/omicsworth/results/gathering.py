"""Gather a task's folds into its summary, and list its folds and out-of-fold predictions by patient."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from omicsworth.cohort.task_data import TaskData
from omicsworth.core.seeds import derive_seed
from omicsworth.evaluation.result import FoldResult
from omicsworth.evaluation.task_summary import TaskSummary, summarise
from omicsworth.results.bias_correction import corrected_aucs, super_learner_draws
from omicsworth.study.keys import joined
from omicsworth.study.settings import AggregateSettings


def gather(task: TaskData, results: Sequence[FoldResult], settings: AggregateSettings) -> TaskSummary:
    summary = summarise(task, results, settings.folds)
    seed = derive_seed(settings.seed, "bootstrap")
    draws = {step.key: super_learner_draws(summary, step, settings.steps, seed) for step in settings.super_learners}
    corrected = corrected_aucs(summary, settings.steps, seed) if settings.correct_best_on_test else {}
    return replace(summary, corrected_aucs=corrected, super_learner_draws=draws)


def folds_table(summary: TaskSummary) -> pd.DataFrame:
    repeats, patients = np.indices(summary.folds.shape).reshape(2, -1)
    names = pd.Categorical(summary.task.patients)
    return pd.DataFrame({"patient": names[patients], "repeat": repeats + 1, "fold": summary.folds.ravel() + 1})


def predictions_table(summary: TaskSummary) -> pd.DataFrame:
    model, row = np.indices((len(summary.keys), summary.folds.size)).reshape(2, -1)
    patient = row % len(summary.task.patients)
    observed = {name: values[patient] for name, values in summary.task.outcome.columns().items()}
    columns = {
        "model": pd.Categorical([key.name for key in summary.keys])[model],
        "modalities": pd.Categorical([joined(key.modalities) for key in summary.keys])[model],
        "label": observed.pop("label"),
        "score": summary.scores.ravel(),
        "probability": summary.probabilities.ravel(),
        "predicted": summary.predicted.ravel().astype(np.int8),
    }
    return folds_table(summary).iloc[row].assign(**columns, **observed).reset_index(drop=True)

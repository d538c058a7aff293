"""Turn the final fold, which was fitted on all patients, into the model file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import NamedTuple

import numpy as np

from omicsworth.cohort.task_data import TaskData
from omicsworth.evaluation.normalizing import FoldNormalization, RepeatNormalization, principal_components
from omicsworth.evaluation.result import FoldResult
from omicsworth.evaluation.task_summary import TaskSummary
from omicsworth.model.final_model import About, FinalModel, assemble
from omicsworth.model.handover import BatchView, FinalFacts, Headline
from omicsworth.normalization.omics import FATES
from omicsworth.readers.assay import Assay
from omicsworth.study.settings import ModelSettings
from omicsworth.workflow.jobs.fold_files import read_assays
from omicsworth.workflow.jobs.running import Job
from omicsworth.workflow.layout import FINAL


class Outputs(NamedTuple):
    model: str
    headline: str
    facts: str


def _batch_views(task: TaskData, normalization: FoldNormalization, name: str, assay: Assay) -> tuple[BatchView, ...]:
    transform, batches = normalization.assays[name], np.unique(task.batches, return_inverse=True)[1]
    transforms = [replace(transform, correction=None), transform] if transform.correction else [transform]
    return tuple(
        BatchView(*principal_components(own.apply(assay.values, task.rows[name], task.batches), batches))
        for own in transforms
    )


def _facts(
    model: FinalModel, task: TaskData, normalization: FoldNormalization, assays: Mapping[str, Assay]
) -> FinalFacts:
    dropped = {
        name: {
            fate: tuple(assay.features[own] for own in np.flatnonzero(normalization.assays[name].fate == code))
            for code, fate in enumerate(FATES)
            if code
        }
        for name, assay in assays.items()
    }
    return FinalFacts(
        model.key,
        model.choice,
        {name: len(own.features) for name, own in model.assays.items()},
        tuple(model.predictors[index].name for index in model.used_predictors),
        model.holds_patient_rows,
        {
            name: _batch_views(task, normalization, name, assay)
            for name, assay in assays.items()
            if len(set(task.batches)) > 1
        },
        dropped,
    )


def save_model(
    job: Job[ModelSettings],
    summary_file: str,
    normalization_file: str,
    scores: str,
    assay_files: Sequence[str],
    outputs: Outputs,
) -> None:
    settings, summary, assays = job.settings, job.read(summary_file, TaskSummary), read_assays(job, assay_files)
    task, normalization = summary.task, job.read(normalization_file, RepeatNormalization).folds[FINAL]
    fitted, features = job.read(scores, FoldResult).fitted, {name: assay.features for name, assay in assays.items()}
    about = About(
        settings.cohort, settings.name, settings.outcome, len(task.labels), int(task.labels.sum()), settings.id_column,
        settings.sample_column, settings.batch_column, version("omicsworth"), settings.whole_cohort,
    )  # fmt: skip
    matrices = normalization.matrices(task, {name: own.values for name, own in assays.items()}, normalization.train)
    models = {
        key: assemble(
            key, about, summary.performance(key), task, normalization, matrices, fitted, features, settings.kinds
        )
        for key in summary.keys
        if key == settings.key or key.startswith("best:")
    }
    job.write(outputs.headline, Headline(settings.key, task.patients, models))
    job.write(outputs.facts, _facts(models[settings.key], task, normalization, assays))
    job.write(outputs.model, models[settings.key])

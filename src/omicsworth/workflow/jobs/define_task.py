"""Write a task's patients and labels, and the shape from which its jobs' resources are estimated."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from omicsworth.cohort.task import define_task
from omicsworth.cohort.task_data import TaskData
from omicsworth.core.atomic import write_text
from omicsworth.readers.assay import AssayIndex
from omicsworth.readers.clinical import ClinicalTable
from omicsworth.study.fields import CLINICAL
from omicsworth.study.settings import TaskSettings
from omicsworth.workflow.jobs.running import Job
from omicsworth.workflow.stage_costs import Shape
from omicsworth.workflow.stamps import as_planned


def shape_of(task: TaskData, assays: Mapping[str, AssayIndex]) -> Shape:
    features = dict(task.n_features)
    if task.predictors:
        features = {CLINICAL: sum(max(len(predictor.levels), 2) for predictor in task.predictors)} | features
    return Shape(
        patients=len(task.patients),
        features=features,
        stored_mb=sum(assay.n_bytes for assay in assays.values()) / 1e6,
        batches=len(set(task.batches) - {""}),
        is_measured=True,
    )


def write_task(job: Job[TaskSettings], clinical: str, indexes: Sequence[str], output: str, shape: str) -> None:
    assays = {Path(path).name.partition(".")[0]: job.read(path, AssayIndex) for path in indexes}
    settings = job.settings
    folds_files = [Path(settings.task.folds)] if settings.task.folds else []
    with as_planned(folds_files, [settings.folds_stamp] if settings.folds_stamp else []):
        task = define_task(settings, job.read(clinical, ClinicalTable), assays)
    write_text(Path(shape), json.dumps(shape_of(task, assays)._asdict()))
    job.write(output, task)

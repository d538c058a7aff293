"""Open a fold: its training rows with their labels, and apart from them its test rows without."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from omicsworth.cohort.task_data import TaskData
from omicsworth.errors import InputError
from omicsworth.evaluation.fold import Patients, Training, open_fold
from omicsworth.evaluation.normalizing import RepeatNormalization
from omicsworth.readers.assay import Assay
from omicsworth.workflow.jobs.running import Job


class FoldFiles(NamedTuple):
    fold: str
    task: str
    normalization: str
    assays: Sequence[str] = ()


class OpenFold(NamedTuple):
    task: TaskData
    assays: dict[str, Assay]
    normalization: RepeatNormalization
    training: Training
    patients: Patients


def read_assays(job: Job[Any], paths: Sequence[str]) -> dict[str, Assay]:
    return {Path(path).stem: job.read(path, Assay) for path in paths}


def read_fold(job: Job[Any], files: FoldFiles) -> OpenFold:
    task, assays = job.read(files.task, TaskData), read_assays(job, files.assays)
    normalization = job.read(files.normalization, RepeatNormalization)
    if files.fold not in normalization.folds:
        raise InputError(f"There is no fold {files.fold}: {files.normalization} has {', '.join(normalization.folds)}.")
    stored = {name: assay.values for name, assay in assays.items()}
    return OpenFold(task, assays, normalization, *open_fold(task, stored, normalization, files.fold, job.settings))

"""Store one repeat's folds and each training fold's fitted normalization."""

from collections.abc import Sequence

from omicsworth.cohort.task_data import TaskData
from omicsworth.evaluation.normalizing import normalize_repeat
from omicsworth.study.settings import NormalizeSettings
from omicsworth.workflow.jobs.fold_files import read_assays
from omicsworth.workflow.jobs.running import Job


def normalize(job: Job[NormalizeSettings], repeat: str, task: str, assays: Sequence[str], output: str) -> None:
    stored = {name: assay.values for name, assay in read_assays(job, assays).items()}
    job.write(output, normalize_repeat(job.read(task, TaskData), stored, job.settings, repeat))

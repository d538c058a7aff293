"""Store one repeat's folds and each training fold's fitted normalization."""

from collections.abc import Sequence

from omicsworth.cohort.task_data import TaskData
from omicsworth.cohort.task_inputs import TaskInputs
from omicsworth.evaluation.normalizing import normalize_repeat
from omicsworth.study.settings import NormalizeSettings
from omicsworth.workflow.jobs.running import Job
from omicsworth.workflow.jobs.stored_assays import read_assays


def normalize(job: Job[NormalizeSettings], repeat: str, task: str, assays: Sequence[str], output: str) -> None:
    inputs = TaskInputs(job.read(task, TaskData), read_assays(job, assays))
    job.write(output, normalize_repeat(inputs, job.settings, repeat))

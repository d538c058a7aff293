"""Store a task with its replicates merged and its audit's findings."""

from collections.abc import Sequence

from omicsworth.cohort.screening import screen_task
from omicsworth.cohort.task_data import TaskData
from omicsworth.cohort.task_inputs import TaskInputs
from omicsworth.study.settings import ScreenSettings
from omicsworth.workflow.jobs.running import Job
from omicsworth.workflow.jobs.stored_assays import read_assays


def write_screened_task(job: Job[ScreenSettings], patients: str, assays: Sequence[str], output: str) -> None:
    inputs = TaskInputs(job.read(patients, TaskData), read_assays(job, assays))
    job.write(output, screen_task(inputs, job.settings))

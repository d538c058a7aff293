"""Open one fold from its files."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from omicsworth.cohort.task_data import TaskData
from omicsworth.cohort.task_inputs import TaskInputs
from omicsworth.evaluation.normalizing import RepeatNormalization
from omicsworth.evaluation.stages import Fold
from omicsworth.workflow.jobs.running import Job
from omicsworth.workflow.jobs.stored_assays import read_assays


class FoldFiles(NamedTuple):
    fold: str
    task: str
    normalization: str
    assays: Sequence[str] = ()


def read_fold(job: Job[Any], files: FoldFiles) -> Fold:
    inputs = TaskInputs(job.read(files.task, TaskData), read_assays(job, files.assays))
    return Fold(inputs, job.read(files.normalization, RepeatNormalization), files.fold, job.settings)

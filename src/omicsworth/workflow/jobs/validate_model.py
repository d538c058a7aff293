"""Store how the frozen models do on a second cohort."""

from collections.abc import Sequence

from omicsworth.cohort.task_data import TaskData
from omicsworth.model.handover import Headline
from omicsworth.model.validating import validate
from omicsworth.readers.clinical import ClinicalTable
from omicsworth.study.settings import ValidateSettings
from omicsworth.workflow.jobs.running import Job
from omicsworth.workflow.jobs.stored_assays import read_assays


def validate_model(
    job: Job[ValidateSettings], task_file: str, clinical: str, assay_files: Sequence[str], models: str, output: str
) -> None:
    task = job.read(task_file, TaskData)
    table = job.read(clinical, ClinicalTable)
    assays = read_assays(job, assay_files)
    job.write(output, validate(job.settings, task, table, assays, job.read(models, Headline)))

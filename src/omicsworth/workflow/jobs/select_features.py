"""Store one fold's feature selections."""

from omicsworth.study.settings import SelectSettings
from omicsworth.workflow.jobs.fold_files import FoldFiles, read_fold
from omicsworth.workflow.jobs.running import Job


def select_features(job: Job[SelectSettings], files: FoldFiles, output: str) -> None:
    job.write(output, read_fold(job, files).select(job.settings.steps))

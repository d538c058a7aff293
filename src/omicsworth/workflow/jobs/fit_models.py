"""Store one fold's base models' scores."""

from omicsworth.evaluation.selecting import FoldSelections
from omicsworth.study.settings import FitSettings
from omicsworth.workflow.jobs.fold_files import FoldFiles, read_fold
from omicsworth.workflow.jobs.running import Job


def fit_models(job: Job[FitSettings], files: FoldFiles, selection: str, output: str) -> None:
    fold = read_fold(job, files)
    job.write(output, fold.fit(job.settings.steps, job.read(selection, FoldSelections)))

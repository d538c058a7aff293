"""Store a fold's last file: every model's test scores, and what was selected and dropped on the way."""

from omicsworth.evaluation.fold import FoldScores
from omicsworth.evaluation.selecting import FoldSelections
from omicsworth.study.settings import IntegrateSettings
from omicsworth.workflow.jobs.fold_files import FoldFiles, read_fold
from omicsworth.workflow.jobs.running import Job


def integrate_models(job: Job[IntegrateSettings], files: FoldFiles, selection: str, base: str, output: str) -> None:
    fold = read_fold(job, files)
    selections = job.read(selection, FoldSelections)
    job.write(output, fold.integrate(job.settings.steps, selections, job.read(base, FoldScores)))

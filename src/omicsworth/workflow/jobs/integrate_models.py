"""Store a fold's last file: every model's test scores, and what was selected and dropped on the way."""

from omicsworth.evaluation.fold import FoldScores
from omicsworth.evaluation.integrating import integrate_fold
from omicsworth.evaluation.result import fold_result
from omicsworth.evaluation.selecting import FoldSelections
from omicsworth.study.settings import IntegrateSettings
from omicsworth.workflow.jobs.fold_files import FoldFiles, read_fold
from omicsworth.workflow.jobs.running import Job


def integrate_models(job: Job[IntegrateSettings], files: FoldFiles, selection: str, base: str, output: str) -> None:
    fold, selections = read_fold(job, files), job.read(selection, FoldSelections)
    predictors = [own.name for own in fold.task.predictors]
    scores = integrate_fold(
        fold.training, fold.patients, selections, job.read(base, FoldScores), job.settings.steps, predictors
    )
    job.write(output, fold_result(files.fold, fold.task, fold.normalization.folds[files.fold], selections, scores))

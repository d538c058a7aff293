"""Store one fold's feature selections."""

from omicsworth.evaluation.selecting import select_fold
from omicsworth.study.fields import CLINICAL
from omicsworth.study.settings import SelectSettings
from omicsworth.workflow.jobs.fold_files import FoldFiles, read_fold
from omicsworth.workflow.jobs.running import Job


def select_features(job: Job[SelectSettings], files: FoldFiles, output: str) -> None:
    fold = read_fold(job, files)
    names = {name: assay.features for name, assay in fold.assays.items()} | {
        CLINICAL: tuple(own.name for own in fold.task.predictors)
    }
    job.write(output, select_fold(fold.training, job.settings.steps, fold.normalization.whole_cohort_selections, names))

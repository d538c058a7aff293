"""Store a task's summary, and write its predictions and its table of folds."""

from collections.abc import Sequence
from pathlib import Path

from omicsworth.cohort.task_data import TaskData
from omicsworth.core.tsv import write_tsv
from omicsworth.errors import InputError
from omicsworth.evaluation.result import FoldResult
from omicsworth.results.gathering import folds_table, gather, predictions_table
from omicsworth.study.fold_names import fold_names
from omicsworth.study.settings import AggregateSettings
from omicsworth.workflow.jobs.running import Job


def aggregate(
    job: Job[AggregateSettings], task: str, scores: Sequence[str], output: str, predictions: str, folds: str
) -> None:
    settings = job.settings
    data = job.read(task, TaskData)
    results = [job.read(path, FoldResult) for path in scores]
    for path, result, fold in zip(scores, results, fold_names(settings.repeats, settings.folds), strict=True):
        if result.fold != fold or result.keys != tuple(step.key for step in settings.steps):
            raise InputError(f"{path} is not fold {fold} of this study. Delete it and run again.")
    if len({step for step in job.lineage if step.endswith("/integrate_models")}) > 1:
        raise InputError(f"{Path(scores[0]).parents[2]} holds folds of another task. Delete it and run again.")
    summary = gather(data, results, settings)
    write_tsv(Path(predictions), predictions_table(summary), settings.whole_cohort, exact=True)
    write_tsv(Path(folds), folds_table(summary))
    job.write(output, summary)

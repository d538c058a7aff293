"""Store the model that the final fold fitted on all patients."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from omicsworth.cohort.task_inputs import TaskInputs
from omicsworth.core import storage
from omicsworth.evaluation.normalizing import RepeatNormalization
from omicsworth.evaluation.result import FoldResult
from omicsworth.evaluation.task_summary import TaskSummary
from omicsworth.model.finishing import FinalFold
from omicsworth.study.fold_names import FINAL
from omicsworth.study.settings import ModelSettings
from omicsworth.workflow.jobs.running import Job
from omicsworth.workflow.jobs.stored_assays import read_assays


class Outputs(NamedTuple):
    model: str
    headline: str
    facts: str


def save_model(
    job: Job[ModelSettings],
    summary_file: str,
    normalization_file: str,
    scores: str,
    assay_files: Sequence[str],
    outputs: Outputs,
) -> None:
    summary = job.read(summary_file, TaskSummary)
    inputs = TaskInputs(summary.task, read_assays(job, assay_files))
    normalization = job.read(normalization_file, RepeatNormalization).folds[FINAL]
    finished = FinalFold(inputs, normalization, job.read(scores, FoldResult).fitted, job.settings).finish(summary)
    job.write(outputs.headline, finished.headline)
    job.write(outputs.facts, finished.facts)
    # No rule reads this file, so the same study can give the very same bytes.
    storage.save(Path(outputs.model), finished.model, job.lineage)

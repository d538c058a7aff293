"""Score a second cohort with the frozen models."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from omicsworth.cohort.task_data import TaskData
from omicsworth.errors import InputError
from omicsworth.model.handover import Headline, Validation
from omicsworth.model.scoring import score_patients
from omicsworth.outcomes.binary import most_folds
from omicsworth.readers.clinical import ClinicalTable
from omicsworth.study.settings import ValidateSettings
from omicsworth.workflow.jobs.fold_files import read_assays
from omicsworth.workflow.jobs.running import Job

MOST_NOTES = 8


def _shared_patients(settings: ValidateSettings, task: TaskData, headline: Headline) -> list[str]:
    if not (shared := len(set(task.patients) & set(headline.patients))):
        return []
    fact = f'{shared} ids of cohort "{settings.cohort}" are also in "{settings.developed_on}"'
    # Separate cohorts often both count their patients from 1.
    if settings.same_source or not all(patient.isdecimal() for patient in task.patients):
        raise InputError(
            f"{fact}, which the models were fitted on. Separate them with `where`, or rename them if they are "
            "other people."
        )
    return [f"{fact}. If they are the same people, this is no external validation."]


def validate_model(
    job: Job[ValidateSettings], task_file: str, clinical: str, assay_files: Sequence[str], models: str, output: str
) -> None:
    settings, task, headline = job.settings, job.read(task_file, TaskData), job.read(models, Headline)
    table, assays = job.read(clinical, ClinicalTable), read_assays(job, assay_files)
    notes, scores = _shared_patients(settings, task, headline), {}
    for key, model in headline.models.items():
        if lacking := sorted(set(model.assays) - set(assays)):
            notes.append(f"{key} was not scored, for lack of {' and '.join(lacking)}.")
            continue
        scored = score_patients(model, table, assays, task.patients, task.batches)
        scores[key], notes = scored.scores, notes + scored.notes
        if key == headline.final_key:
            counts = Counter(note for own in scored.patient_notes for note in own)
            notes += [f"{note}: {count} patients." for note, count in counts.most_common(MOST_NOTES)]
    known = ~np.isnan(np.array([np.zeros(len(task.labels)), *scores.values()])).any(axis=0)
    if most_folds(task.labels[known], task.groups[known]) < 2:
        raise InputError(
            f'Cohort "{settings.cohort}" has fewer than two patients of a class with enough data to be scored.'
        )
    notes += [f"{np.sum(~known)} patients had too many missing values to be scored."] * (not known.all())
    calibrations = {key: headline.models[key].calibration for key in scores}
    validation = Validation(
        settings.cohort,
        settings.name,
        settings.developed_on,
        task.labels[known],
        task.groups[known],
        {key: own[known] for key, own in scores.items()},
        {key: own.probability(scores[key][known]) for key, own in calibrations.items()},
        {key: own.cutoff for key, own in calibrations.items()},
        tuple(dict.fromkeys(notes)),
    )
    job.write(output, validation)

"""Score a second cohort with the frozen models."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from omicsworth.cohort.task_data import TaskData, flow_in_words
from omicsworth.errors import InputError
from omicsworth.model.handover import Headline, Validation
from omicsworth.model.scoring import TooFewFeaturesError, score_patients
from omicsworth.readers.assay import Assay
from omicsworth.readers.clinical import ClinicalTable
from omicsworth.study.settings import ValidateSettings

MOST_NOTES = 8


def _shared_patients(settings: ValidateSettings, task: TaskData, headline: Headline) -> list[str]:
    n_shared = len(set(task.patients) & set(headline.patients))
    if not n_shared:
        return []
    fact = f'{n_shared} ids of cohort "{settings.cohort}" are also in "{settings.developed_on}"'
    # Separate cohorts often both count their patients from 1.
    if settings.same_source or not all(patient.isdecimal() for patient in task.patients):
        raise InputError(
            f"{fact}, which the models were fitted on. Separate them with `where`, or rename them if they are "
            "other people."
        )
    return [f"{fact}. If they are the same people, this is no external validation."]


def validate(
    settings: ValidateSettings, task: TaskData, table: ClinicalTable, assays: Mapping[str, Assay], headline: Headline
) -> Validation:
    notes = _shared_patients(settings, task, headline)
    table = replace(table, patients=task.patients, rows=task.clinical_rows)
    scores = {}
    batches = task.batches if settings.same_batches else None
    if batches is None and any(
        assay.transform.correction for assay in headline.models[headline.final_key].assays.values()
    ):
        notes.append("Its batches are not the training cohort's, so no batch correction was applied.")
    notes += task.warnings
    has_scores = np.ones(len(task.patients), bool)
    for key, model in headline.models.items():
        if lacking := sorted(set(model.assays) - set(assays)):
            notes.append(f"{key} was not scored, for lack of {' and '.join(lacking)}.")
            continue
        try:
            scored = score_patients(model, table, assays, task.rows, batches)
        except TooFewFeaturesError as problem:
            notes.append(f"{key} was not scored: {problem} `shared_features: true` trains on what both cohorts have.")
            continue
        scores[key] = scored.scores
        has_scores &= ~np.isnan(scored.scores)
        notes += scored.notes
        if key == headline.final_key:
            counts = Counter(note for of_patient in scored.patient_notes for note in of_patient)
            notes += [f"{note}: {count} patients." for note, count in counts.most_common(MOST_NOTES)]
    outcome = task.outcome.take(has_scores)
    unscored = tuple(np.array(task.patients)[~has_scores].tolist())
    if outcome.most_folds(task.groups[has_scores]) < 2:
        raise InputError(
            f'Cohort "{settings.cohort}" has fewer than two patients of a class with enough data to be scored. '
            + flow_in_words(len(outcome), task.left_out | {"too many missing values": unscored})
        )
    if unscored:
        notes.append(f"{len(unscored)} patients had too many missing values to be scored.")
    return Validation(
        cohort=settings.cohort,
        task=settings.name,
        developed_on=settings.developed_on,
        outcome=outcome,
        groups=task.groups[has_scores],
        scores={key: of_model[has_scores] for key, of_model in scores.items()},
        calibrations={key: headline.models[key].calibration for key in scores},
        notes=tuple(dict.fromkeys(notes)),
    )

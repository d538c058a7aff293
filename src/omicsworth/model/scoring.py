"""Score new patients: align their data with the model by name, and say what was missing or unseen."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from omicsworth.cohort.predictors import encode
from omicsworth.core.arrays import FloatMatrix, FloatVector, as_floats
from omicsworth.core.matrix import Matrix
from omicsworth.errors import InputError, listing
from omicsworth.model.final_model import FinalModel
from omicsworth.readers.assay import Assay
from omicsworth.readers.clinical import ClinicalTable
from omicsworth.readers.header import find_column, plain_name

MOST_ABSENT = 0.1
MOST_MISSING = 0.5


class Scored(NamedTuple):
    scores: FloatVector
    """NaN for a patient who lacks an assay, or most of its values."""
    patient_notes: list[list[str]]
    notes: list[str]


def _note_absent(absent: list[str], n_needed: int, file: str, notes: list[str]) -> None:
    if len(absent) > MOST_ABSENT * n_needed:
        raise InputError(
            f"{file} lacks {len(absent)} of the model's {n_needed} features, and at most {MOST_ABSENT:.0%} may be "
            f"absent: {listing(absent)}."
        )
    if absent:
        notes.append(
            f"{file} lacks {len(absent)} of the model's {n_needed} features, which were imputed: {listing(absent, 50)}."
        )


def _clinical_values(model: FinalModel, table: ClinicalTable, patients: Sequence[str], scored: Scored) -> FloatMatrix:
    values, row_of = (
        np.full((len(patients), len(model.predictors)), np.nan),
        {own: row for row, own in enumerate(table.patients)},
    )
    rows, names = (
        [row_of[patient] for patient in patients],
        [model.predictors[index].name for index in model.used_predictors],
    )
    absent = [name for name in names if find_column(name, list(table.columns)) is None]
    _note_absent(absent, len(names), next(iter(table.columns.values())).file if names else "", scored.notes)
    for index in model.used_predictors:
        predictor, transform = model.predictors[index], model.clinical.variables[index]
        if predictor.name in absent or transform is None:
            continue
        column = table.column(predictor.name)
        values[:, index], given = encode(predictor, column, np.isin(table.patients, patients))[rows], column.values()
        coded = transform.code(values[:, index])
        for notes, row, value, code in zip(scored.patient_notes, rows, values[:, index], coded, strict=True):
            if np.isnan(value) or (transform.type == "nominal" and value not in transform.levels):
                notes.append(
                    f'{predictor.name} "{column.cells[row]}" unseen' if given[row] else f"{predictor.name} missing"
                )
            elif not 0 <= code <= 1:
                notes.append(f"{predictor.name} outside the training range")
    if names:
        scored.scores[np.isnan(values[:, model.used_predictors]).all(axis=1)] = np.nan
    return values


def _assay_values(
    name: str, features: Sequence[str], assay: Assay, patients: Sequence[str], scored: Scored
) -> FloatMatrix:
    column_of = {feature: column for column, feature in enumerate(assay.features)}
    if unmatched := [feature for feature in features if feature not in column_of]:
        # Names may have passed through R, which turns dashes into dots. A name that two features share stays absent.
        loose: dict[str, list[int]] = {}
        for feature in column_of.keys() - set(features):
            loose.setdefault(plain_name(feature), []).append(column_of[feature])
        column_of |= {feature: own[0] for feature in unmatched if len(own := loose.get(plain_name(feature), [])) == 1}
    present = np.array([feature in column_of for feature in features])
    _note_absent([feature for feature in features if feature not in column_of], len(features), assay.file, scored.notes)
    row_of = {patient: row for row, patient in enumerate(assay.patients)}
    measured = np.array([patient in row_of for patient in patients])
    values = np.full((len(patients), len(features)), np.nan, np.float32, order="F")
    cells = np.ix_(
        [row_of[own] for own in patients if own in row_of], [column_of[own] for own in features if own in column_of]
    )
    values[np.ix_(measured, present)] = as_floats(assay.values[cells], np.float32)
    n_missing = np.isnan(values[:, present]).sum(axis=1)
    for notes, has_data, count in zip(scored.patient_notes, measured, n_missing, strict=True):
        if count:
            notes.append(f"{count} of {present.sum()} {name} values missing" if has_data else f"no {name} data")
    scored.scores[n_missing > MOST_MISSING * present.sum()] = np.nan
    return values


def _note_scale(name: str, model: FinalModel, matrix: Matrix, scored: Scored) -> None:
    """Counts given to a model of logs, or the reverse, land on the edge of the training range or beyond it."""
    if matrix.n_columns < 10 or model.assays[name].transform.scale == "calls":
        return
    outside = sum((np.abs(matrix.take(block) - 0.5) > 0.45).sum(axis=1) for block in matrix.blocks(matrix.columns))
    typical = np.abs(_typical_patient(model, name) - 0.5) > 0.45
    for notes, count in zip(scored.patient_notes, np.asarray(outside), strict=True):
        if count > typical.sum() + 0.6 * np.sum(~typical):
            notes.append(f"{name} seems to be on another scale than in training")


def _typical_patient(model: FinalModel, name: str) -> FloatVector:
    assay = model.assays[name]
    matrix = assay.transform.apply(np.full((1, len(assay.features)), np.nan, np.float32), np.arange(1), [""])
    return matrix.take(matrix.columns)[0]


def score_patients(
    model: FinalModel,
    table: ClinicalTable,
    assays: Mapping[str, Assay],
    patients: Sequence[str],
    batches: Sequence[str],
) -> Scored:
    scored = Scored(np.zeros(len(patients)), [[] for _ in patients], [])
    clinical = _clinical_values(model, table, patients, scored)
    stored = {
        name: _assay_values(name, own.features, assays[name], patients, scored) for name, own in model.assays.items()
    }
    matrices = model.matrices(clinical, stored, batches)
    for name in model.assays:
        _note_scale(name, model, matrices[name], scored)
    if known := next((own.transform.batches for own in model.assays.values() if own.transform.batches), None):
        for notes, batch, group in zip(scored.patient_notes, batches, known.groups_of(batches), strict=True):
            if group < 0:
                notes.append(f'batch "{batch}" unseen, so not corrected' if batch else "no batch, so not corrected")
    return scored._replace(scores=scored.scores + model.score(matrices))

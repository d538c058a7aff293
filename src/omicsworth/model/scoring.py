"""Score new patients: align their data with the model by name, and say what was missing or unseen."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from omicsworth.cohort.predictors import encode
from omicsworth.core.arrays import FloatMatrix, FloatVector, Mask, as_floats
from omicsworth.core.matrix import Matrix
from omicsworth.errors import InputError, listing
from omicsworth.model.final_model import AssayInput, FinalModel
from omicsworth.normalization.omics import NOT_MEASURED, OmicsTransform, is_extreme
from omicsworth.readers.assay import Assay
from omicsworth.readers.clinical import ClinicalTable
from omicsworth.readers.header import find_column, plain_name

MOST_ABSENT = 0.1
MOST_MISSING = 0.5
FEWEST_FOR_SCALE = 10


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


def _columns_of(features: Sequence[str], assay: Assay) -> dict[str, int]:
    """Where each of the model's features is in the assay, if it is there."""
    column_of = {feature: column for column, feature in enumerate(assay.features)}
    found = {feature: column_of[feature] for feature in features if feature in column_of}
    if len(found) < len(features):
        # Names may have passed through R, which turns dashes into dots. A name that two features share stays absent.
        loose = defaultdict(list)
        for feature in column_of.keys() - found.keys():
            loose[plain_name(feature)].append(column_of[feature])
        for feature in set(features) - found.keys():
            if len(candidates := loose[plain_name(feature)]) == 1:
                found[feature] = candidates[0]
    return found


def _note_unlisted_taxa(absent: list[str], n_needed: int, file: str, notes: list[str]) -> None:
    if len(absent) == n_needed:
        raise InputError(f"{file} has none of the model's {n_needed} taxa, such as {listing(absent, 3)}.")
    if absent:
        notes.append(f"{file} does not list {len(absent)} of the model's {n_needed} taxa, so they count as 0.")


def _assay_values(name: str, wanted: AssayInput, assay: Assay, patients: Sequence[str], scored: Scored) -> FloatMatrix:
    features = wanted.features
    column_of = _columns_of(features, assay)
    present = np.array([feature in column_of for feature in features])
    absent = [feature for feature in features if feature not in column_of]
    unlisted_is_zero = wanted.kind == "microbiome" and wanted.transform.scale != "centred"
    note_absent = _note_unlisted_taxa if unlisted_is_zero else _note_absent
    note_absent(absent, len(features), assay.file, scored.notes)

    row_of = {patient: row for row, patient in enumerate(assay.patients)}
    listed = np.array([patient in row_of for patient in patients])
    rows = [row_of[patient] for patient in patients if patient in row_of]
    values = np.full((len(patients), len(features)), np.nan, np.float32, order="F")
    values[:, ~present] = 0 if unlisted_is_zero else NOT_MEASURED
    columns = [column_of[feature] for feature in features if feature in column_of]
    values[np.ix_(listed, present)] = as_floats(assay.values[np.ix_(rows, columns)], np.float32)

    # Where the model has learned what a gap means, a gap is a result and not a lack of data.
    counted = present.copy()
    counted[wanted.transform.reading.gaps.features] = False
    n_missing = np.isnan(values[:, counted]).sum(axis=1)
    has_data = listed.copy()
    has_data[listed] = assay.index().missing_shares[rows] < 1
    for notes, is_measured, count in zip(scored.patient_notes, has_data, n_missing, strict=True):
        if not is_measured:
            notes.append(f"no {name} data")
        elif count:
            notes.append(f"{count} of {counted.sum()} {name} values missing")
    scored.scores[~has_data | (n_missing > MOST_MISSING * present.sum())] = np.nan
    return values


def _on_another_scale(transform: OmicsTransform, values: FloatMatrix, matrix: Matrix) -> Mask:
    """Counts given to a model of logs, or the reverse, land at the ends of the training range or beyond them."""
    strange = np.zeros(len(values), bool)
    telling = np.flatnonzero(~transform.often_extreme)
    if len(telling) >= FEWEST_FOR_SCALE and transform.scale != "calls":
        n_extreme = sum(is_extreme(matrix.take(block)).sum(axis=1) for block in matrix.blocks(telling))
        strange |= n_extreme > 0.7 * len(telling)
    depth = transform.reading.depth
    factors = transform.reading.factors(values, np.arange(len(values)))
    # Scaling would hide it, so the factor itself must tell. A composition is the same in any unit.
    if depth and factors is not None and depth.reference_logs is not None:
        strange |= (factors < depth.factor_range[0] / 10) | (factors > depth.factor_range[1] * 10)
    return strange


def _note_batches(model: FinalModel, batches: Sequence[str], scored: Scored) -> None:
    known = next((assay.transform.batches for assay in model.assays.values() if assay.transform.batches), None)
    if known is None:
        return
    for notes, batch, group in zip(scored.patient_notes, batches, known.groups_of(batches), strict=True):
        if group < 0:
            notes.append(f'batch "{batch}" unseen, so not corrected' if batch else "no batch, so not corrected")


def score_patients(
    model: FinalModel,
    table: ClinicalTable,
    assays: Mapping[str, Assay],
    patients: Sequence[str],
    batches: Sequence[str] | None,
) -> Scored:
    """`batches` is None for patients who are known to be in none of the training batches."""
    scored = Scored(scores=np.zeros(len(patients)), patient_notes=[[] for _ in patients], notes=[])
    clinical = _clinical_values(model, table, patients, scored)
    stored = {
        name: _assay_values(name, wanted, assays[name], patients, scored) for name, wanted in model.assays.items()
    }
    matrices = model.matrices(clinical, stored, batches or [""] * len(patients))
    for name, wanted in model.assays.items():
        for row in np.flatnonzero(_on_another_scale(wanted.transform, stored[name], matrices[name])).tolist():
            scored.patient_notes[row].append(f"{name} seems to be on another scale than in training")
    if batches is not None:
        _note_batches(model, batches, scored)
    return scored._replace(scores=scored.scores + model.score(matrices))

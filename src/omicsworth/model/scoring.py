"""Score new patients: align their data with the model by name, and say what was missing or unseen."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from omicsworth.cohort.predictors import encode
from omicsworth.cohort.sample_choice import ABSENT
from omicsworth.core.arrays import FloatMatrix, FloatVector, IndexArray, Mask, as_floats
from omicsworth.core.matrix import Matrix
from omicsworth.errors import InputError, listing
from omicsworth.model.final_model import AssayInput, FinalModel
from omicsworth.normalization.omics import NOT_MEASURED, OmicsTransform, is_extreme
from omicsworth.normalization.recipe import measured_rows
from omicsworth.readers.assay import Assay
from omicsworth.readers.clinical import ClinicalTable, Column
from omicsworth.readers.codes import CODES
from omicsworth.readers.feature_matching import Matches, match_features

MOST_ABSENT = 0.1
MOST_MISSING = 0.5
FEWEST_FOR_SCALE = 10


class Scored(NamedTuple):
    scores: FloatVector
    """NaN for a patient who lacks an assay, or most of its values."""
    patient_notes: list[list[str]]
    notes: list[str]


class TooFewFeaturesError(InputError):
    """The data lack too much of what a model needs."""


def _note_absent(absent: list[str], n_needed: int, file: str, notes: list[str], cause: str = "") -> None:
    lack = f"{file} lacks {len(absent)} of the model's {n_needed} features"
    if len(absent) > MOST_ABSENT * n_needed:
        raise TooFewFeaturesError(f"{lack}, and at most {MOST_ABSENT:.0%} may be absent: {listing(absent)}.{cause}")
    if absent:
        notes.append(f"{lack}, which were imputed: {listing(absent, 50)}.{cause}")


def _predictor_values(model: FinalModel, index: int, column: Column, scored: Scored) -> FloatVector:
    predictor = model.predictors[index]
    transform = model.clinical.variables[index]
    assert transform is not None
    name = predictor.name
    values = encode(predictor, column, np.ones(len(column.cells), bool))
    # The training patients' values are coded from 0 to 1.
    coded = transform.code(values)
    is_far_out = np.abs((values - transform.minimum) / transform.span - 0.5) > 1.5
    if transform.minimum >= 0:
        is_far_out |= values < 0
    is_code = np.isin(values, [code for code in CODES if code > 100 or code < -1]) & is_far_out
    if model.about.reading is None or column.has_no_codes or transform.type == "nominal":
        is_code[:] = False
    for row, (notes, given) in enumerate(zip(scored.patient_notes, column.values(), strict=True)):
        if is_code[row]:
            notes.append(f"{name} {values[row]:g} taken as missing")
        elif np.isnan(values[row]) or (transform.type == "nominal" and values[row] not in transform.levels):
            notes.append(f'{name} "{column.cells[row]}" unseen' if given else f"{name} missing")
        elif not 0 <= coded[row] <= 1:
            notes.append(f"{name} outside the training range")
    return np.where(is_code, np.nan, values)


def _clinical_values(model: FinalModel, table: ClinicalTable, scored: Scored) -> FloatMatrix:
    values = np.full((len(table.patients), len(model.predictors)), np.nan)
    names = {index: model.predictors[index].name for index in model.used_predictors.tolist()}
    _note_absent([name for name in names.values() if not table.has(name)], len(names), table.place, scored.notes)
    for index, name in names.items():
        if table.has(name) and model.clinical.variables[index] is not None:
            values[:, index] = _predictor_values(model, index, table.column(name), scored)
    if names:
        scored.scores[np.isnan(values[:, model.used_predictors]).all(axis=1)] = np.nan
    return values


def _note_matches(wanted: AssayInput, assay: Assay, matches: Matches, scored: Scored) -> float:
    """Says what is absent or uncertain, and returns the value of an absent feature."""
    file = assay.file
    n_needed = len(wanted.features)
    absent = [feature for feature in wanted.features if feature not in matches.columns]
    if matches.by_position:
        scored.notes.append(
            f"{file}: {len(matches.by_position)} features that share a name are matched by position only: "
            f"{listing(matches.by_position)}."
        )
    is_taxa = wanted.kind == "microbiome"
    lists_only_finds = wanted.transform.scale != "centred" if is_taxa else assay.reading.unlisted_is_zero
    if lists_only_finds and not matches.unplaced:
        if is_taxa and len(absent) == n_needed:
            raise TooFewFeaturesError(f"{file} has none of the model's {n_needed} taxa, such as {listing(absent, 3)}.")
        if absent:
            what = "taxa" if is_taxa else "genes"
            scored.notes.append(
                f"{file} does not list {len(absent)} of the model's {n_needed} {what}, so they count as 0."
            )
        return 0
    cause = ""
    if matches.unplaced:
        cause = (
            f" {listing(matches.unplaced)} cannot be told from other features of the same name. Keep the training "
            "file's order, or train with a column of distinct names as `id`."
        )
    _note_absent(absent, n_needed, file, scored.notes, cause)
    return NOT_MEASURED


def _assay_values(name: str, wanted: AssayInput, assay: Assay, rows: IndexArray, scored: Scored) -> FloatMatrix:
    matches = match_features(wanted.features, wanted.reading, assay)
    present = np.array([feature in matches.columns for feature in wanted.features])
    columns = [matches.columns[feature] for feature in wanted.features if feature in matches.columns]
    listed = rows != ABSENT
    values = np.full((len(rows), len(present)), np.nan, np.float32, order="F")
    values[:, ~present] = _note_matches(wanted, assay, matches, scored)
    values[np.ix_(listed, present)] = as_floats(assay.values[np.ix_(rows[listed], columns)], np.float32)

    # Where the model has learned what a gap means, a gap is a result and not a lack of data.
    counted = present.copy()
    counted[wanted.transform.reading.gaps.features] = False
    n_missing = np.isnan(values[:, counted]).sum(axis=1)
    is_format_1 = wanted.reading is None
    zero_is_a_result = is_format_1 or wanted.transform.scale == "calls"
    has_data = listed & measured_rows(assay.index(), wanted.kind, zero_is_a_result)[rows]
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
    if depth := transform.reading.depth:
        strange |= depth.are_unlike_training(partial(transform.reading.unscaled, values, np.arange(len(values))))
    return strange


def _note_batches(model: FinalModel, batches: Sequence[str], scored: Scored) -> None:
    known = next((assay.transform.batches for assay in model.assays.values() if assay.transform.batches), None)
    if known is None:
        return
    corrected = []
    for notes, batch, group in zip(scored.patient_notes, batches, known.groups_of(batches), strict=True):
        if group >= 0:
            corrected.append(batch)
        else:
            notes.append(f'batch "{batch}" unseen, so not corrected' if batch else "no batch, so not corrected")
    if corrected:
        scored.notes.append(
            f"{len(corrected)} patients were corrected as members of the training batches "
            f"{listing(sorted(set(corrected)))}. If theirs only have the same names, rename them."
        )


def score_patients(
    model: FinalModel,
    table: ClinicalTable,
    assays: Mapping[str, Assay],
    rows: Mapping[str, IndexArray],
    batches: Sequence[str] | None,
) -> Scored:
    """Scores the patients of `table`, whose row in each assay is given by `rows`.

    `batches` is None for patients who are known to be in none of the training batches.
    """
    n_patients = len(table.patients)
    scored = Scored(scores=np.zeros(n_patients), patient_notes=[[] for _ in range(n_patients)], notes=[])
    clinical = _clinical_values(model, table, scored)
    stored = {
        name: _assay_values(name, wanted, assays[name], rows[name], scored) for name, wanted in model.assays.items()
    }
    matrices = model.matrices(clinical, stored, batches or [""] * n_patients)
    for name, wanted in model.assays.items():
        is_strange = _on_another_scale(wanted.transform, stored[name], matrices[name])
        for row in np.flatnonzero(is_strange & ~np.isnan(scored.scores)).tolist():
            scored.patient_notes[row].append(f"{name} seems to be on another scale than in training")
    if batches is not None:
        _note_batches(model, batches, scored)
    return scored._replace(scores=scored.scores + model.score(matrices))

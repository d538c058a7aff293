"""The saved model: preprocessing, feature names, scorers, cut-off and performance, as one record."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace

import numpy as np

from omicsworth.cohort.task_data import Predictor, TaskData
from omicsworth.core.arrays import Array, FloatMatrix, FloatVector, IndexArray
from omicsworth.core.matrix import Matrix
from omicsworth.core.records import Record
from omicsworth.evaluation.fold import Model, Patients, Prediction
from omicsworth.evaluation.normalizing import FoldNormalization
from omicsworth.normalization.encoding import ClinicalTransform
from omicsworth.normalization.omics import OmicsTransform
from omicsworth.outcomes.calibration import Calibration
from omicsworth.study.fields import CLINICAL


class AssayInput(Record):
    kind: str
    features: tuple[str, ...]
    transform: OmicsTransform


class About(Record):
    cohort: str
    task: str
    outcome: str
    n_patients: int
    n_positive: int
    id_column: str
    sample_column: str
    batch_column: str | None
    version: str
    whole_cohort: bool
    """Whether `performance` comes from the leaky preprocessing that mimics Polewko-Klim."""


class FinalModel(Record):
    about: About
    key: str
    choice: str
    performance: dict[str, float]
    predictors: tuple[Predictor, ...]
    used_predictors: IndexArray
    clinical: ClinicalTransform
    assays: dict[str, AssayInput]
    steps: dict[str, Model]
    """In the order of scoring. The last one gives the score."""
    calibration: Calibration

    @property
    def modalities(self) -> list[str]:
        """Only those that the model really uses."""
        return [CLINICAL] * bool(len(self.used_predictors)) + list(self.assays)

    @property
    def holds_patient_rows(self) -> bool:
        return _holds_patient_rows(tuple(self.steps.values()))

    def matrices(self, clinical: FloatMatrix, stored: Mapping[str, Array], batches: Sequence[str]) -> dict[str, Matrix]:
        """`clinical` has a column for each of `predictors`, and each of `stored` one for each of its features."""
        rows = np.arange(len(clinical))
        own = {name: assay.transform.apply(stored[name], rows, batches) for name, assay in self.assays.items()}
        return {CLINICAL: self.clinical.apply(clinical, rows), **own}

    def score(self, matrices: Mapping[str, Matrix]) -> FloatVector:
        scores: dict[str, FloatVector] = {}
        for key, step in self.steps.items():
            scores[key] = step.score(Patients(matrices, matrices[CLINICAL].n_rows), scores)
        return scores[self.key]


def _holds_patient_rows(value: object) -> bool:
    if isinstance(value, Record):
        return any(own.name == "patient_rows" or _holds_patient_rows(getattr(value, own.name)) for own in fields(value))  # type: ignore[arg-type]
    return isinstance(value, tuple) and any(map(_holds_patient_rows, value))


def _needed(key: str, fitted: Mapping[str, Prediction]) -> dict[str, Model]:
    model = fitted[key].model
    assert model is not None
    return {**{name: step for source in model.inputs for name, step in _needed(source, fitted).items()}, key: model}


def _only(transform: OmicsTransform, columns: IndexArray) -> OmicsTransform:
    arrays = {name: getattr(transform, name)[columns] for name in ("fill", "floor", "ceiling", "minimum", "span")}
    correction = transform.correction
    if correction:
        correction = replace(correction, scale=correction.scale[:, columns], shift=correction.shift[:, columns])
    return replace(
        transform,
        **arrays,
        correction=correction,
        variable=np.arange(len(columns)),
        fate=np.zeros(len(columns), np.int8),
    )


def assemble(
    key: str, about: About, performance: dict[str, float], task: TaskData, normalization: FoldNormalization,
    matrices: Mapping[str, Matrix], fitted: Mapping[str, Prediction], features: Mapping[str, Sequence[str]],
    kinds: Mapping[str, str],
) -> FinalModel:  # fmt: skip
    """The model `key` of the final fold with all that it depends on, and no feature that it does not use."""
    steps = {name: step.self_contained(matrices) for name, step in _needed(key, fitted).items()}
    used = {
        name: np.unique(np.concatenate([step.columns[name] for step in steps.values() if name in step.columns]))
        for name in sorted({name for step in steps.values() for name in step.columns})
    }
    clinical_columns = used.pop(CLINICAL, np.arange(0))
    assays = {
        name: AssayInput(
            kinds[name],
            tuple(features[name][own] for own in normalization.assays[name].variable[columns]),
            _only(normalization.assays[name], columns),
        )
        for name, columns in used.items()
    }
    steps = {
        name: replace(
            step,
            columns={
                own: used[own].searchsorted(columns) if own in used else columns
                for own, columns in step.columns.items()
            },
        )
        for name, step in steps.items()
    }
    used_predictors = np.unique(matrices[CLINICAL].variable[clinical_columns])
    return FinalModel(
        about,
        key,
        fitted[key].choice,
        performance,
        task.predictors,
        used_predictors,
        normalization.clinical,
        assays,
        steps,
        fitted[key].calibration,
    )

"""The saved model: preprocessing, feature names, scorers, cut-off and performance, as one record."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from omicsworth.cohort.task_data import ClinicalReading, Predictor
from omicsworth.core.arrays import Array, FloatMatrix, FloatVector, IndexArray
from omicsworth.core.matrix import Matrix
from omicsworth.core.records import Record
from omicsworth.evaluation.fold import Model, Patients
from omicsworth.normalization.encoding import ClinicalTransform
from omicsworth.normalization.omics import OmicsTransform
from omicsworth.outcomes.calibration import Calibration
from omicsworth.readers.assay import AssayReading
from omicsworth.study.fields import CLINICAL
from omicsworth.study.keys import ModelKey, unjoined
from omicsworth.study.naming import FIXED_LABELS


class AssayInput(Record):
    kind: str
    features: tuple[str, ...]
    transform: OmicsTransform
    reading: AssayReading | None = None
    """None in a model of format 1."""


class About(Record):
    cohort: str
    task: str
    outcome: str
    n_patients: int
    counts: dict[str, int]
    """The patients in each stratum of the outcome."""
    id_column: str
    sample_column: str
    batch_column: str | None
    version: str
    whole_cohort: bool
    """Whether `performance` comes from the leaky preprocessing that mimics Polewko-Klim."""
    reading: ClinicalReading | None = None
    """None in a model of format 1."""

    @classmethod
    def upgraded(cls, fields: dict[str, Any], version: int) -> dict[str, Any]:
        """Format 1 knew two classes only."""
        others = dict(fields)
        positive = others.pop("n_positive")
        return others | {"counts": {"positive": positive, "negative": fields["n_patients"] - positive}}


class FinalModel(Record):
    oldest_format: ClassVar[int] = 1

    about: About
    key: ModelKey
    label: str
    choice: str
    """The models that were picked or averaged, or else the tuned setting, in words."""
    performance: dict[str, float]
    predictors: tuple[Predictor, ...]
    used_predictors: IndexArray
    clinical: ClinicalTransform
    assays: dict[str, AssayInput]
    steps: dict[ModelKey, Model]
    """In the order of scoring. The last one gives the score."""
    calibration: Calibration

    @classmethod
    def upgraded(cls, fields: dict[str, Any], version: int) -> dict[str, Any]:
        """Format 1 wrote keys as text, and no label."""
        key = _key_of_format_1(fields["key"])
        steps = {}
        for text, step in fields["steps"].items():
            inputs = {_key_of_format_1(source): rescaling for source, rescaling in step.inputs.items()}
            steps[_key_of_format_1(text)] = replace(step, inputs=inputs)
        return fields | {"key": key, "label": FIXED_LABELS.get(key.name, key.name), "steps": steps}

    @property
    def modalities(self) -> list[str]:
        """Only those that the model really uses."""
        return [CLINICAL, *self.assays] if len(self.used_predictors) else list(self.assays)

    @property
    def holds_patient_rows(self) -> bool:
        return _holds_patient_rows(tuple(self.steps.values()))

    def matrices(self, clinical: FloatMatrix, stored: Mapping[str, Array], batches: Sequence[str]) -> dict[str, Matrix]:
        """`clinical` has a column for each of `predictors`, and each of `stored` one for each of its features."""
        rows = np.arange(len(clinical))
        assays = {name: assay.transform.apply(stored[name], rows, batches) for name, assay in self.assays.items()}
        return {CLINICAL: self.clinical.apply(clinical, rows), **assays}

    def score(self, matrices: Mapping[str, Matrix]) -> FloatVector:
        scores: dict[ModelKey, FloatVector] = {}
        for key, step in self.steps.items():
            scores[key] = step.score(Patients(matrices, matrices[CLINICAL].n_rows), scores)
        return scores[self.key]


def _holds_patient_rows(value: object) -> bool:
    if isinstance(value, Record):
        contents = vars(value)
        return "patient_rows" in contents or _holds_patient_rows(tuple(contents.values()))
    return isinstance(value, tuple) and any(map(_holds_patient_rows, value))


def _key_of_format_1(text: str) -> ModelKey:
    name, _, modalities = text.partition(":")
    return ModelKey(name, unjoined(modalities))

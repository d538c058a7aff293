"""Simulated cohorts with five clinical variables and two assays, `a` and `b`."""

from typing import NamedTuple

import numpy as np

from omicsworth.cohort.task_data import Predictor, TaskData
from omicsworth.cohort.task_inputs import TaskInputs
from omicsworth.core.arrays import Array, FloatMatrix, FloatVector, Labels
from omicsworth.outcomes.binary import Binary

SCENARIOS = ("noise", "repeats_clinical", "equal_assays", "true_gain")
N_CLINICAL = 5
N_FEATURES = 40
N_CARRYING = 10
"""The features of an assay that carry its signal."""
BLOCK = 10
"""The number of neighbouring features that are correlated."""
PREDICTORS = tuple(Predictor(f"x{number}", "numeric", (), None) for number in range(N_CLINICAL))


class Setting(NamedTuple):
    """Signals are the distance between the class means of a hidden variable, in standard deviations."""

    patients: int
    events: int
    correlation: float
    clinical_signal: float
    assay_signal: float


SETTINGS = (
    Setting(200, 100, 0.0, 0.6, 1.0),
    Setting(100, 10, 0.5, 0.8, 1.5),
    Setting(60, 30, 0.0, 0.0, 1.5),
    Setting(300, 90, 0.5, 1.0, 1.2),
    Setting(100, 50, 0.5, 0.4, 0.8),
    Setting(100, 25, 0.0, 1.8, 2.0),
    Setting(200, 20, 0.5, 0.0, 1.0),
    Setting(400, 200, 0.0, 0.8, 0.7),
)


class SimulatedAssay(NamedTuple):
    values: Array

    @property
    def features(self) -> list[str]:
        return [str(column) for column in range(self.values.shape[1])]


def _assay(hidden: FloatVector | None, n_rows: int, correlation: float, rng: np.random.Generator) -> FloatMatrix:
    shared = np.repeat(rng.normal(size=(N_FEATURES // BLOCK, n_rows)), BLOCK, axis=0)
    values = np.sqrt(1 - correlation) * rng.normal(size=(N_FEATURES, n_rows)) + np.sqrt(correlation) * shared
    if hidden is not None:
        values[:: N_FEATURES // N_CARRYING] += 0.6 * hidden
    return values.astype(np.float32).T


def class_labels(n_rows: int, setting: Setting) -> Labels:
    return (np.arange(n_rows) < round(n_rows * setting.events / setting.patients)).astype(np.int8)


def simulate(scenario: str, setting: Setting, labels: Labels, rng: np.random.Generator) -> TaskInputs:
    n_rows = len(labels)
    clinical = rng.normal(size=(n_rows, N_CLINICAL))
    clinical[:, :2] += setting.clinical_signal / np.sqrt(2) * labels[:, None]
    risk = clinical[:, :2].sum(axis=1) / np.sqrt(2)
    first, second = setting.assay_signal * labels + rng.normal(size=(2, n_rows))
    hidden = {
        "noise": (None, None),
        "repeats_clinical": (risk, risk),
        "equal_assays": (first, second),
        "true_gain": (first, None),
    }
    assays = {
        name: SimulatedAssay(_assay(signal, n_rows, setting.correlation, rng))
        for name, signal in zip("ab", hidden[scenario], strict=True)
    }
    everyone = np.arange(n_rows)
    task = TaskData(
        patients=tuple(map(str, range(n_rows))),
        outcome=Binary.of(labels),
        groups=everyone,
        batches=("",) * n_rows,
        predictors=PREDICTORS,
        clinical=clinical,
        rows=dict.fromkeys(assays, everyone),
        imported_folds=None,
        left_out={},
        overlap={},
        n_features=dict.fromkeys(assays, N_FEATURES),
        reading_notes={},
        findings=(),
    )
    return TaskInputs(task, assays)

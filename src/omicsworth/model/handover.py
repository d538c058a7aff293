"""What the final fold passes on to the report and to external validation."""

from omicsworth.core.arrays import FloatMatrix, FloatVector, IndexArray
from omicsworth.core.records import Record
from omicsworth.model.final_model import FinalModel
from omicsworth.outcomes.calibration import Calibration
from omicsworth.outcomes.outcome import Outcome
from omicsworth.study.keys import ModelKey


class Headline(Record):
    """The saved model and each `best` model, frozen."""

    final_key: ModelKey
    patients: tuple[str, ...]
    models: dict[ModelKey, FinalModel]


class BatchView(Record):
    """One assay's first two principal components, and the share of its variance between batches."""

    components: FloatMatrix
    share: float


class FinalFacts(Record):
    key: ModelKey
    features: dict[str, int]
    """How many features of each modality the saved model needs."""
    holds_patient_rows: bool
    batch_views: dict[str, tuple[BatchView, ...]]
    """Before ComBat and, where it ran, after."""
    dropped_features: dict[str, dict[str, tuple[str, ...]]]


class Validation(Record):
    cohort: str
    task: str
    developed_on: str
    outcome: Outcome
    groups: IndexArray
    scores: dict[ModelKey, FloatVector]
    calibrations: dict[ModelKey, Calibration]
    notes: tuple[str, ...]

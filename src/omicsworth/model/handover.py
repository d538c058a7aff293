"""What the final fold passes on to the report and to external validation."""

from omicsworth.core.arrays import FloatMatrix, FloatVector, IndexArray, Labels
from omicsworth.core.records import Record
from omicsworth.model.final_model import FinalModel


class Headline(Record):
    """The saved model and each `best` model, frozen."""

    final_key: str
    patients: tuple[str, ...]
    models: dict[str, FinalModel]


class BatchView(Record):
    """One assay's first two principal components, and the share of its variance between batches."""

    components: FloatMatrix
    share: float


class FinalFacts(Record):
    key: str
    choice: str
    features: dict[str, int]
    predictors: tuple[str, ...]
    holds_patient_rows: bool
    batch_views: dict[str, tuple[BatchView, ...]]
    """Before ComBat and, where it ran, after."""
    dropped_features: dict[str, dict[str, tuple[str, ...]]]


class Validation(Record):
    cohort: str
    task: str
    developed_on: str
    labels: Labels
    groups: IndexArray
    scores: dict[str, FloatVector]
    probabilities: dict[str, FloatVector]
    cutoffs: dict[str, float]
    notes: tuple[str, ...]

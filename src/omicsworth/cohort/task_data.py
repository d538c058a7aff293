"""A task as it is stored. Fold jobs import this, so it is apart from the readers and their libraries."""

from omicsworth.cohort.findings import Finding
from omicsworth.core.arrays import FloatMatrix, IndexArray
from omicsworth.core.records import Record
from omicsworth.outcomes.outcome import Outcome


class Predictor(Record):
    """`type` is `number` until each training fold decides between numeric and ordinal. Text is coded by `levels`."""

    name: str
    type: str
    levels: tuple[str, ...]
    fill: str | None
    spellings: tuple[str, ...] = ()
    """The levels as the user wrote them."""


class TaskData(Record):
    patients: tuple[str, ...]
    outcome: Outcome
    groups: IndexArray
    batches: tuple[str, ...]
    predictors: tuple[Predictor, ...]
    clinical: FloatMatrix
    rows: dict[str, IndexArray]
    """Where the patients are in each assay."""
    imported_folds: IndexArray | None
    left_out: dict[str, tuple[str, ...]]
    """The other patients, by reason."""
    overlap: dict[str, tuple[int, int]]
    """Per assay: how many labelled patients have it, and how many are lost to it alone."""
    n_features: dict[str, int]
    reading_notes: dict[str, dict[str, tuple[str, ...]]]
    """Per assay and cause, the samples and features that were set aside or renamed."""
    findings: tuple[Finding, ...]
    replicates: tuple[tuple[str, ...], ...] = ()
    """Sets of patients with all but the same profile. Each set is within one of `groups`."""

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(finding.text for finding in self.findings)

"""A task as it is stored. Fold jobs import this, so it is apart from the readers and their libraries."""

from collections.abc import Mapping, Sequence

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


class ClinicalReading(Record):
    """How the clinical files were read, so that a saved model can read new patients' in the same way."""

    options: str = "{}"
    """The source's reading options, as JSON."""
    filters: tuple[tuple[str, str], ...] = ()
    """Each column of `where`, with its matcher as JSON."""
    unit: str = "patient"


def flow_in_words(n_analysed: int, left_out: Mapping[str, Sequence[str]]) -> str:
    """The patient flow on one line, for a message."""
    total = n_analysed + sum(map(len, left_out.values()))
    losses = [f"{len(patients):,} left out ({reason})" for reason, patients in left_out.items()]
    return "; ".join([f"{total:,} in the clinical table", *losses, f"{n_analysed:,} analysed."])


class TaskData(Record):
    patients: tuple[str, ...]
    """Or samples, where they are the task's unit."""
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
    clinical_reading: ClinicalReading = ClinicalReading()
    clinical_rows: tuple[tuple[tuple[int, ...], ...], ...] = ()
    """In a validation cohort: for each clinical file, the rows that were chosen for each patient."""

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(finding.text for finding in self.findings)

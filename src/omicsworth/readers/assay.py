"""One modality as it is stored: sorted by patient and by feature, as float32 or, for calls, int8."""

from collections import defaultdict
from dataclasses import field

import numpy as np

from omicsworth.core.arrays import LARGEST_CALL, MISSING_CALL, Array, FloatVector, Mask, column_blocks
from omicsworth.core.records import Record


class AssayReading(Record):
    """How an assay's file was read, so that a saved model can read new patients' files in the same way."""

    options: str = "{}"
    """The reading options as JSON, both those that the study gave and those that were inferred."""
    places: dict[str, str] = field(default_factory=dict)
    """For the features that only their position tells from others of their name: which features lie around them."""
    unlisted_is_zero: bool = False
    """The file lists only what was found, as a MAF or a table of taxa does."""


class AssayIndex(Record):
    """An assay without its values, which is all that defining a task on the submit host reads."""

    file: str
    patients: tuple[str, ...]
    features: tuple[str, ...]
    missing_shares: FloatVector
    is_blank: Mask
    """Per row, whether it has only gaps and zeros."""
    holds_calls: bool
    n_bytes: int
    notes: dict[str, tuple[str, ...]]
    """The samples and features that were set aside or renamed, by cause."""
    samples: tuple[str, ...] = ()
    reading: AssayReading = AssayReading()
    aliases: tuple[str, ...] = ()


class Assay(Record):
    file: str
    patients: tuple[str, ...]
    """The patient of each row. One with several samples has several rows, and each task chooses among them."""
    features: tuple[str, ...]
    values: Array
    """NaN or `MISSING_CALL` is missing, and -inf is below detection."""
    set_aside: dict[str, str]
    """The samples that are not used, each with the reason."""
    notes: dict[str, tuple[str, ...]]
    """What else was dropped or renamed, by cause."""
    samples: tuple[str, ...] = ()
    """The sample of each row. It is empty where the file names only the patient."""
    reading: AssayReading = AssayReading()
    aliases: tuple[str, ...] = ()
    """Each row's id in the clinical column that the assay's `sample_id` names. They are empty without one."""

    def index(self) -> AssayIndex:
        by_reason = defaultdict(list)
        for label, reason in self.set_aside.items():
            by_reason[f"samples set aside as {reason}"].append(label)
        n_missing = np.zeros(len(self.patients))
        is_blank = np.ones(len(self.patients), bool)
        for block in column_blocks(*self.values.shape):
            part = self.values[:, block]
            is_missing = part == MISSING_CALL if part.dtype == np.int8 else np.isnan(part)
            n_missing += np.count_nonzero(is_missing, axis=1)
            is_blank &= np.all(is_missing | (part == 0) | (part == -np.inf), axis=1)
        return AssayIndex(
            file=self.file,
            patients=self.patients,
            features=self.features,
            missing_shares=n_missing / max(len(self.features), 1),
            is_blank=is_blank,
            holds_calls=self.values.dtype == np.int8 and bool(self.values.max(initial=0) <= LARGEST_CALL),
            n_bytes=self.values.nbytes,
            notes={cause: tuple(labels) for cause, labels in sorted(by_reason.items())} | self.notes,
            samples=self.samples,
            reading=self.reading,
            aliases=self.aliases,
        )

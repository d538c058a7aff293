"""A cohort's clinical files, seen as one row per patient. Cells stay text until a task gives them a meaning.

The files keep all their rows, since a patient may have several: one per sample, visit or treatment. A column is
reduced to one cell per patient only when it is asked for, so rows may differ in any column that is not used.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from omicsworth.core.arrays import Mask
from omicsworth.core.records import Record
from omicsworth.errors import InputError, listing, suggestion
from omicsworth.readers.cells import MISSING, canonical
from omicsworth.readers.header import find_column
from omicsworth.readers.roster import OtherIds, Roster, Sample

Rows = tuple[tuple[int, ...], ...]
"""For each patient, some rows of one file."""


class Column(Record):
    file: str
    name: str
    mark: str
    cells: tuple[str, ...]
    has_no_codes: bool = False
    """The study says that no number in it stands for a missing value."""

    @property
    def place(self) -> str:
        return f"{self.file}, column {self.name}"

    def values(self) -> list[str]:
        return canonical(self.cells, self.mark)


class ClinicalFile(Record):
    columns: tuple[Column, ...]
    """With a cell for each row of the file."""
    patients: tuple[str, ...]
    samples: tuple[str, ...]
    """The sample of each row. They are empty in a file about patients."""


def _one_per_patient(column: Column, rows: Rows, patients: Sequence[str], used: Sequence[bool]) -> Column:
    """Blank cells give way to filled ones, which must agree for the patients who are `used`."""
    values = column.values() if max(map(len, rows), default=0) > 1 else []
    cells = []
    conflicts = {}
    for patient, patient_rows, is_used in zip(patients, rows, used, strict=True):
        if len(patient_rows) < 2:
            cells.append(column.cells[patient_rows[0]] if patient_rows else "")
            continue
        filled = {values[row]: column.cells[row] for row in reversed(patient_rows) if values[row]}
        if len(filled) > 1 and is_used:
            conflicts[patient] = sorted(filled.values())
        cells.append(next(iter(filled.values()), column.cells[patient_rows[0]]))
    if conflicts:
        example, differing = next(iter(conflicts.items()))
        others = f", as have {len(conflicts) - 1:,} more patients" if len(conflicts) > 1 else ""
        raise InputError(
            f'{column.place}: "{example}" has rows that differ, {listing(differing)}{others}. Choose a row with '
            "`where`, such as the first visit or the primary diagnosis. If the rows are samples, name the column of "
            "their ids with `sample_id`."
        )
    return replace(column, cells=tuple(cells))


def _merged(first: Column, second: Column, patients: Sequence[str]) -> Column:
    """A column that appears twice is usable where the two agree."""
    cells = list(first.cells)
    differing = []
    for row, (value, other) in enumerate(zip(first.values(), second.values(), strict=True)):
        if value and other and value != other:
            differing.append(patients[row])
        elif other and not value:
            is_decimal = second.mark != first.mark and other.lstrip("-").replace(".", "", 1).isdigit()
            cells[row] = other.replace(".", first.mark or ".") if is_decimal else second.cells[row]
    if differing:
        raise InputError(
            f"{first.place}: a second column of this name, in {second.file}, differs for {listing(differing, 3)}. "
            "Rename one."
        )
    return replace(first, cells=tuple(cells))


class ClinicalTable(Record):
    patients: tuple[str, ...]
    files: tuple[ClinicalFile, ...]
    rows: tuple[Rows, ...]
    """Per file, the rows that count: until a task chooses, those of each patient's most preferred sample."""
    samples: dict[str, tuple[str, str]]
    """Each sample's patient and type."""
    sample_types: tuple[str, ...]
    without_sample: tuple[str, ...]
    """Patients whose samples are all of other types."""
    options: str = "{}"
    """The reading options as JSON, which a saved model keeps."""

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(column.name for file in self.files for column in file.columns))

    @property
    def place(self) -> str:
        files = dict.fromkeys(column.file for file in self.files for column in file.columns)
        return " and ".join(files) or "The clinical table"

    def has(self, name: str) -> bool:
        return find_column(name, self.names) is not None

    def spelling(self, name: str) -> str:
        """The column's name as the file has it."""
        names = self.names
        if (index := find_column(name, names)) is None:
            raise InputError(f'{self.place}: there is no column "{name}". {suggestion(name, names)}')
        return names[index]

    def occurrences(self, name: str) -> Iterator[tuple[int, Column]]:
        """Each column of this name, with the number of its file and all its rows."""
        spelling = self.spelling(name)
        for number, file in enumerate(self.files):
            yield from ((number, column) for column in file.columns if column.name == spelling)

    def column(self, name: str, used: Mask | None = None) -> Column:
        """The column with one cell per patient. It is refused if the rows of a patient who is `used` disagree in it."""
        is_used = [True] * len(self.patients) if used is None else used.tolist()
        merged, *others = (
            _one_per_patient(column, self.rows[number], self.patients, is_used)
            for number, column in self.occurrences(name)
        )
        for other in others:
            merged = _merged(merged, other, self.patients)
        return merged

    def _other_ids(self) -> OtherIds:
        """The columns in which each value belongs to one sample or patient."""
        found: dict[str, dict[str, str]] = {}
        for file in self.files:
            for column in file.columns:
                owners = defaultdict(set)
                for cell, patient, sample in zip(column.cells, file.patients, file.samples, strict=True):
                    if cell.casefold() not in MISSING:
                        owners[cell].add((patient, sample))
                patients_of = {cell: {patient for patient, _ in pairs} for cell, pairs in owners.items()}
                if owners and all(len(patients) == 1 for patients in patients_of.values()):
                    found.setdefault(column.name, {}).update({cell: _named_by(pairs) for cell, pairs in owners.items()})
        return found

    def roster(self) -> Roster:
        samples = {label: Sample(*sample) for label, sample in self.samples.items()}
        return Roster(self.patients, samples, self.sample_types, self._other_ids)


def _named_by(owners: set[tuple[str, str]]) -> str:
    """An id on the rows of several samples of one patient names that patient."""
    patient, sample = next(iter(owners))
    return sample if sample and len(owners) == 1 else patient

"""Read clinical files, and join them into one row per patient. Cells stay text until a task gives them a meaning."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from omicsworth.core.records import Record
from omicsworth.errors import InputError, listing, suggestion
from omicsworth.readers.cells import MISSING, canonical
from omicsworth.readers.header import Table, find_column, is_row_counter, open_table
from omicsworth.readers.limits import MOST_PATIENTS, refuse_above
from omicsworth.readers.roster import Ids, Roster, Sample, from_barcode, in_patient_order, sample_type
from omicsworth.study.sources import ClinicalSource

TYPE_COLUMNS = ("SAMPLE_TYPE", "SAMPLE_CLASS")


class Column(Record):
    file: str
    name: str
    mark: str
    cells: tuple[str, ...]
    conflict: str = ""
    """Why the column cannot be used. It matters only to a study that asks for it."""

    @property
    def place(self) -> str:
        return f"{self.file}, column {self.name}"

    def values(self) -> list[str]:
        return canonical(self.cells, self.mark)


class ClinicalTable(Record):
    patients: tuple[str, ...]
    columns: dict[str, Column]
    samples: dict[str, tuple[str, str]]
    """Each sample's patient and type."""
    sample_types: tuple[str, ...]
    without_sample: tuple[str, ...]
    """Patients whose samples are all of other types."""

    def roster(self) -> Roster:
        return Roster(self.patients, {label: Sample(*own) for label, own in self.samples.items()}, self.sample_types)

    def column(self, name: str) -> Column:
        names = list(self.columns)
        if (index := find_column(name, names)) is None:
            files = " and ".join(dict.fromkeys(column.file for column in self.columns.values())) or "The clinical table"
            raise InputError(f'{files}: there is no column "{name}". {suggestion(name, names)}')
        column = self.columns[names[index]]
        if column.conflict:
            raise InputError(f"{column.place}: {column.conflict}")
        return column


class _File(NamedTuple):
    path: Path
    names: list[str]
    mark: str
    rows: dict[str, list[str]]
    """By sample id if the file has samples, and otherwise by patient id."""
    samples: dict[str, Sample]


def _read_file(table: Table, source: ClinicalSource) -> _File:
    path = table.path
    id_column, sample_column = find_column(source.id, table.names), find_column(source.sample_id, table.names)
    if id_column is None and not table.names[0]:
        row_names = [row.cells(1)[0] for row in table.first_rows]
        id_column = 0 if all(row_names) and not is_row_counter(row_names) else None
    if id_column is None:
        raise InputError(
            f'{path}: there is no id column "{source.id}". {suggestion(source.id, filter(None, table.names))} '
            "Name it with `id`."
        )
    type_columns = [index for name in TYPE_COLUMNS if (index := find_column(name, table.names)) is not None]
    file, first_lines = _File(path, table.names, table.mark, {}, {}), dict[str, int]()
    for row in table.rows:
        cells = table.fitted(row, pad=True).cells()
        if cells == table.names:
            continue
        patient = cells[id_column]
        if patient.casefold() in MISSING:
            raise InputError(f"{path}, line {row.line}: the row has no {source.id}. Fill it in, or remove the row.")
        label = (cells[sample_column] if sample_column is not None else "") or patient
        if file.rows.setdefault(label, cells) != cells:
            raise InputError(
                f'{path}, lines {first_lines[label]} and {row.line}: "{label}" has two different rows. Remove one or, '
                "if they are samples of one patient, name the column of sample ids with `sample_id`."
            )
        first_lines.setdefault(label, row.line)
        barcode = from_barcode(patient)
        if barcode or sample_column is not None:
            description = " ".join(cells[index] for index in type_columns)
            file.samples[label] = Sample(barcode.patient if barcode else patient, sample_type(label, description))
        refuse_above(len(file.rows), MOST_PATIENTS, "patients or samples", path)
    return file


def _merge(first: Column, second: Column, patients: Sequence[str]) -> Column:
    """A column that appears twice is usable where the two agree."""
    pairs = list(zip(first.values(), second.values(), strict=True))
    differing = [
        patient for patient, (one, other) in zip(patients, pairs, strict=True) if one and other and one != other
    ]
    conflict = (
        f"a second column of this name, in {second.file}, differs for {listing(differing, 3)}. Rename one."
        if differing
        else ""
    )
    cells = tuple(
        own if one else other.replace(".", first.mark or ".") if other[:1].isdigit() else other
        for own, (one, other) in zip(first.cells, pairs, strict=True)
    )
    return Column(first.file, first.name, first.mark, cells, first.conflict or conflict)


def read_clinical(paths: Sequence[Path], source: ClinicalSource, shown: Callable[[Path], str] = str) -> ClinicalTable:
    tables = [
        open_table(path, source.sheet, lambda row: find_column(source.id, row.cells()) is not None) for path in paths
    ]
    return join_tables(tables, source, shown)


def join_tables(tables: Sequence[Table], source: ClinicalSource, shown: Callable[[Path], str] = str) -> ClinicalTable:
    paths = [table.path for table in tables]
    patients: set[str] = set()
    samples: dict[str, Sample] = {}
    joined: list[tuple[_File, dict[str, str]]] = []
    without_sample: set[str] = set()
    for path, table in zip(paths, tables, strict=True):
        file = _read_file(table, source)
        owners = {label: file.samples[label].patient if label in file.samples else label for label in file.rows}
        known = Ids(patients).match(owners.values(), path)
        if patients and not known:
            raise InputError(
                f"{path}: none of its ids, such as {listing(list(owners.values())[:2])}, is in {paths[0]}."
            )
        owners = {label: known.get(owner, owner) for label, owner in owners.items()}
        own_samples = {label: Sample(owners[label], sample.type) for label, sample in file.samples.items()}
        labels = {owner: label for label, owner in owners.items() if label not in own_samples}
        labels |= Roster((), own_samples, source.sample_types).choose(own_samples, path).labels
        without_sample |= set(owners.values()) - set(labels)
        patients |= set(owners.values())
        samples |= own_samples
        joined.append((file, labels))
    ordered = in_patient_order(patients)
    columns: dict[str, Column] = {}
    for file, labels in joined:
        rows = [file.rows[labels[patient]] if patient in labels else [""] * len(file.names) for patient in ordered]
        for name, cells in zip(file.names, zip(*rows, strict=True), strict=True):
            if name:
                column = Column(shown(file.path), name, file.mark, cells)
                columns[name] = _merge(columns[name], column, ordered) if name in columns else column
    plain_samples = {label: (own.patient, own.type) for label, own in sorted(samples.items())}
    return ClinicalTable(
        tuple(ordered), columns, plain_samples, tuple(source.sample_types), tuple(sorted(without_sample))
    )

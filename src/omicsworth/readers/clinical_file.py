"""Read clinical files, and join them by patient."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from omicsworth.errors import InputError, listing, suggestion
from omicsworth.readers import limits
from omicsworth.readers.cells import MISSING, canonical
from omicsworth.readers.clinical import ClinicalFile, ClinicalTable, Column, Rows
from omicsworth.readers.clinical_shapes import TextColumns, text_columns
from omicsworth.readers.formats import GCT, GEO, NOT_A_PATIENT, TOTALS, fits
from omicsworth.readers.grid import Table
from omicsworth.readers.header import find_column, is_row_counter
from omicsworth.readers.opening import open_table
from omicsworth.readers.roster import Ids, id_order, in_patient_order
from omicsworth.readers.sample_types import from_barcode, sample_type
from omicsworth.study.sources import ClinicalSource

KEPT_OPTIONS = {"sample_types", "missing", "sheet"}
TYPE_COLUMNS = ("SAMPLE_TYPE", "SAMPLE_CLASS")


class _Parsed(NamedTuple):
    file: ClinicalFile
    types: dict[str, str]
    """Each sample's type."""


def _id_column(text: TextColumns, table: Table, source: ClinicalSource) -> int:
    if (named := find_column(source.id, text.names)) is not None:
        return named
    is_default = source.id == ClinicalSource.model_fields["id"].default
    if table.format is GEO and is_default and "geo_accession" in text.names:
        return text.names.index("geo_accession")
    row_names = text.columns[0]
    if table.is_frame or (table.format is GCT and is_default):
        return 0
    if not text.names[0] and all(row_names) and not is_row_counter(row_names):
        return 0
    raise InputError(
        f'{text.file}: there is no id column "{source.id}". {suggestion(source.id, filter(None, text.names))} '
        "Name it with `id`. If the columns were split in the wrong places, set `delimiter`."
    )


def _column(name: str, cells: Sequence[str], text: TextColumns, source: ClinicalSource) -> Column:
    """With the study's codes for a missing value made blank."""
    if isinstance(source.missing, list):
        codes: list[str] | None = source.missing or None
    else:
        codes = next((found for key, found in source.missing.items() if find_column(key, [name]) == 0), None)
    if codes:
        blanked = set(canonical(codes))
        cells = [
            "" if value in blanked else cell for cell, value in zip(cells, canonical(cells, text.mark), strict=True)
        ]
    return Column(text.file, name, text.mark, tuple(cells), has_no_codes=codes == [])


def _data_rows(text: TextColumns, id_column: int) -> list[int]:
    """Without empty rows, the header that files joined end to end repeat, and a last row of totals."""
    ids = text.columns[id_column]
    rows = [row for row, label in enumerate(ids) if label or any(cells[row] for cells in text.columns)]
    rows = [
        row for row in rows if not ids[row] or (ids[row] != text.names[id_column] and not fits(NOT_A_PATIENT, ids[row]))
    ]
    if len(rows) > 1 and fits(TOTALS, ids[rows[-1]]):
        rows.pop()
    return rows


def _samples(ids: list[str], given: list[str] | None, descriptions: list[list[str]]) -> list[str]:
    """Each row's sample, or nothing for a row about the patient, such as a visit at which none was taken."""
    if given is None:
        return [label if from_barcode(label) else "" for label in ids]
    named = ["" if cell.casefold() in MISSING else cell for cell in given]
    with_named = {label for label, sample in zip(ids, named, strict=True) if sample}
    for row, label in enumerate(ids):
        if not named[row] and (label not in with_named or any(cells[row] for cells in descriptions)):
            named[row] = label
    return named


def _parse(table: Table, source: ClinicalSource, shown: Callable[[str], str]) -> _Parsed:
    text = text_columns(table, source)._replace(file=shown(table.file))
    id_column = _id_column(text, table, source)
    rows = _data_rows(text, id_column)
    columns = [[cells[row] for row in rows] for cells in text.columns]
    ids = columns[id_column]
    for row, label in zip(rows, ids, strict=True):
        if label.casefold() in MISSING:
            raise InputError(
                f"{text.file}, {text.places[row]}: the row has no {source.id}. Fill it in, or remove the row."
            )
    sample_column = find_column(source.sample_id, text.names)
    descriptions = [columns[index] for name in TYPE_COLUMNS if (index := find_column(name, text.names)) is not None]
    patients = [barcode.patient if (barcode := from_barcode(label)) else label for label in ids]
    samples = _samples(ids, None if sample_column is None else columns[sample_column], descriptions)
    n_entries = len(set(zip(patients, samples, strict=True)))
    limits.refuse_above(n_entries, limits.MOST_PATIENTS, "patients or samples", text.file)
    described: dict[str, set[str]] = defaultdict(set)
    for row, sample in enumerate(samples):
        described[sample].update(cells[row] for cells in descriptions)
    types = {sample: sample_type(sample, list(words)) for sample, words in described.items() if sample}
    named = [_column(name, cells, text, source) for name, cells in zip(text.names, columns, strict=True) if name]
    return _Parsed(ClinicalFile(columns=tuple(named), patients=tuple(patients), samples=tuple(samples)), types)


def rows_of_samples(file: ClinicalFile, rows: Iterable[int]) -> dict[str, dict[str, list[int]]]:
    """These rows by patient and sample."""
    grouped: dict[str, dict[str, list[int]]] = defaultdict(dict)
    for row in rows:
        grouped[file.patients[row]].setdefault(file.samples[row], []).append(row)
    return grouped


def _preferred_rows(
    file: ClinicalFile, patients: Sequence[str], samples: dict[str, tuple[str, str]], types: Sequence[str]
) -> Rows:
    grouped = rows_of_samples(file, range(len(file.patients)))

    def rows_of(patient: str) -> tuple[int, ...]:
        by_sample = grouped.get(patient, {})
        rows = list(by_sample.get("", []))
        wanted = [sample for sample in by_sample if sample and samples[sample][1] in types]
        if wanted:
            rows += by_sample[min(wanted, key=lambda sample: (types.index(samples[sample][1]), id_order(sample)))]
        return tuple(rows)

    return tuple(map(rows_of, patients))


def join_tables(tables: Iterable[Table], source: ClinicalSource, shown: Callable[[str], str] = str) -> ClinicalTable:
    """Ids take the spelling of the first file that has them."""
    patients: set[str] = set()
    samples: dict[str, tuple[str, str]] = {}
    files: list[ClinicalFile] = []
    for table in tables:
        file, types = _parse(table, source, shown)
        known = Ids(patients).match(file.patients, table.file)
        if patients and not known:
            first = files[0].columns[0].file if files[0].columns else "the first file"
            raise InputError(f"{table.file}: none of its ids, such as {listing(file.patients[:2])}, is in {first}.")
        known_samples = Ids(samples).match(types, table.file)
        owners = tuple(known.get(patient, patient) for patient in file.patients)
        labels = tuple(known_samples.get(sample, sample) for sample in file.samples)
        for patient, label, as_written in zip(owners, labels, file.samples, strict=True):
            if not label:
                continue
            owner, earlier_type = samples.get(label, (patient, "primary"))
            if owner != patient:
                raise InputError(
                    f'{table.file}: the sample "{label}" belongs to both "{owner}" and "{patient}". Correct one.'
                )
            samples[label] = (patient, types[as_written] if earlier_type == "primary" else earlier_type)
        patients.update(owners)
        files.append(ClinicalFile(file.columns, owners, labels))
    ordered = in_patient_order(patients)
    sampled = {patient for patient, _ in samples.values()}
    with_wanted = {patient for patient, kind in samples.values() if kind in source.sample_types}
    return ClinicalTable(
        patients=tuple(ordered),
        files=tuple(files),
        rows=tuple(_preferred_rows(file, ordered, samples, source.sample_types) for file in files),
        samples=dict(sorted(samples.items())),
        sample_types=tuple(source.sample_types),
        without_sample=tuple(sorted(sampled - with_wanted)),
        options=source.model_dump_json(include=KEPT_OPTIONS),
    )


def open_clinical(path: Path, source: ClinicalSource) -> Table:
    return open_table(path, source, lambda row: find_column(source.id, row.cells()) is not None)


def read_clinical(paths: Sequence[Path], source: ClinicalSource, shown: Callable[[str], str] = str) -> ClinicalTable:
    """`shown` gives the name by which messages call a file."""
    return require_coded_columns(join_tables((open_clinical(path, source) for path in paths), source, shown), source)


def require_coded_columns(table: ClinicalTable, source: ClinicalSource) -> ClinicalTable:
    """A misspelled column under `missing` would leave its codes as values."""
    for name in source.missing if isinstance(source.missing, dict) else ():
        if not table.has(name):
            raise InputError(
                f'{table.place}: `missing` names "{name}", which is no column. {suggestion(name, table.names)}'
            )
    return table

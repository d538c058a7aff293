"""Stream a matrix of any size and either orientation into an `Assay`."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from omicsworth.core.arrays import Array, IndexArray, Mask, as_floats
from omicsworth.errors import InputError, listing
from omicsworth.readers.assay import Assay, distinct_names, wanted_features
from omicsworth.readers.cells import MISSING, parse_numbers
from omicsworth.readers.header import Table, is_row_counter, open_table, plain_name
from omicsworth.readers.limits import MOST_FEATURES, refuse_above
from omicsworth.readers.locations import Files
from omicsworth.readers.maf import is_maf_header, maf_calls, read_maf
from omicsworth.readers.orientation import find_layout, is_annotation, spread_over
from omicsworth.readers.roster import Chosen, Roster, in_patient_order
from omicsworth.readers.rows import Row
from omicsworth.readers.scan import Scan, scan_rows
from omicsworth.readers.spool import Spool
from omicsworth.study.sources import ModalitySource


def _positions(scan: Scan, labels: Sequence[str], chosen: Sequence[str], in_rows: bool, path: Path) -> IndexArray:
    """Where each chosen label is. One that appears twice must have the same values both times."""
    positions, starts = defaultdict(list), np.cumsum([0, *scan.batches.lengths])
    for position, label in enumerate(labels):
        positions[label].append(position)

    def values_at(position: int) -> Array:
        batch = int(starts.searchsorted(position, "right")) - 1
        parts = (
            [scan.batches[batch][position - starts[batch]]]
            if in_rows
            else [scan.batches[own][:, position].copy() for own in range(len(starts) - 1)]
        )
        return np.concatenate([as_floats(part, np.float32) for part in parts])

    for label in chosen:
        first, *others = positions[label]
        if any(not np.array_equal(values_at(first), values_at(other), equal_nan=True) for other in others):
            raise InputError(
                f'{path}: "{label}" appears {len(others) + 1} times with different values. Remove all but one.'
            )
    return np.array([positions[label][0] for label in chosen])


def _assemble(batches: Spool, samples: IndexArray, features: IndexArray, patients_in_rows: bool) -> Array:
    values = np.empty((len(samples), len(features)), batches.dtype, order="F")
    rows, columns, target = (samples, features, values) if patients_in_rows else (features, samples, values.T)
    destination = np.full(sum(batches.lengths), -1)
    destination[rows] = np.arange(len(rows))
    for index, own in enumerate(np.split(destination, np.cumsum(batches.lengths)[:-1])):
        part = (batches[index] if own.min() >= 0 else batches[index][own >= 0]).take(columns, axis=1)
        target[own[own >= 0]] = part if part.dtype == values.dtype else as_floats(part, np.float32)
    batches.close()
    return values


def _require_patients(chosen: Chosen, table: Table, labels: Sequence[str], roster: Roster) -> None:
    if chosen.labels:
        return
    if any(map(roster.knows, labels)):
        raise InputError(f"{table.path}: no sample is of a type listed in `sample_types`.")
    raise InputError(
        f"{table.path}: no patient of the clinical table is in the header ({listing(table.names[1:3])}) or in the "
        f"first column ({listing(row.cells(1)[0] for row in table.first_rows[:2])}). If these are sample ids, add a "
        "sample table to the clinical files."
    )


def read_assay(
    path: Path,
    source: ModalitySource,
    roster: Roster,
    id_names: Sequence[str] = (),
    sequenced: Path | None = None,
    model_genes: Sequence[str] = (),
) -> Assay:
    """`id_names` are what the clinical table calls its id columns. In a MAF, `model_genes` without a row are 0."""

    def is_header(row: Row) -> bool:
        cells = row.cells()
        known = sum(map(roster.knows, set(spread_over(cells))))
        return (
            is_maf_header(cells)
            or (row.text.startswith("#") and known > 1)
            or (known > 1 and not any(cell.isdigit() for cell in cells))
        )

    return assay_of_table(open_table(path, source.sheet, is_header), source, roster, id_names, sequenced, model_genes)


def assay_of_table(
    table: Table,
    source: ModalitySource,
    roster: Roster,
    id_names: Sequence[str] = (),
    sequenced: Path | None = None,
    model_genes: Sequence[str] = (),
) -> Assay:
    path = table.path
    if is_maf_header(table.names):
        return read_maf(table, source, roster, sequenced, model_genes)
    refuse_above(len(table.names), MOST_FEATURES, "columns", path)
    declared = None if source.patients_in is None else source.patients_in == "rows"
    in_rows, label_column = find_layout(table, source, roster.knows, id_names, declared)
    others = np.delete(np.arange(len(table.names)), label_column)
    if in_rows:
        counter = not table.names[0] and is_row_counter([row.cells(1)[0] for row in table.first_rows])
        others = others[others > 0] if counter else others
        columns = others[wanted_features([table.names[index] for index in others], source, path)]
    else:
        chosen = roster.choose([table.names[index] for index in others if table.names[index]], path)
        _require_patients(chosen, table, table.names, roster)
        used = set(chosen.labels.values())
        columns = np.array([index for index in others if table.names[index] in used])
    if not len(columns):
        raise InputError(f"{path} has no features.")
    scan = scan_rows(table, label_column, columns, in_rows, source.kind)
    header = [table.names[index] for index in columns]
    labels, names = (scan.labels, header) if in_rows else (header, scan.labels)
    if in_rows:
        chosen = roster.choose(labels, path)
        _require_patients(chosen, table, labels, roster)
    features, notes = _choose_features(
        scan, names, np.ones(len(names), bool) if in_rows else wanted_features(names, source, path), id_names, path
    )
    text_columns = [] if in_rows else _text_columns(table, chosen)
    notes["annotations"] += tuple(text_columns)
    patients = in_patient_order(chosen.labels)
    samples = _positions(scan, labels, [chosen.labels[patient] for patient in patients], in_rows, path)
    values = _assemble(scan.batches, samples, np.array(list(features.values())), in_rows)
    set_aside = {label: reason for label, reason in chosen.set_aside.items() if label not in text_columns}
    return Assay(
        str(path),
        tuple(patients),
        tuple(features),
        values,
        set_aside,
        {cause: own for cause, own in notes.items() if own},
    )


def sample_labels(files: Files, source: ModalitySource, features: Sequence[str]) -> tuple[str | None, list[str]]:
    """For new patients: whether they are in rows or columns, told by where a model's features are, and their ids."""
    table, known = (
        open_table(files.tables[0], None, lambda row: is_maf_header(row.cells())),
        set(map(plain_name, features)),
    )
    if is_maf_header(table.names):
        return None, sorted(maf_calls(table, files.sequenced).samples)
    in_rows = any(plain_name(name) in known for name in table.names[1:])
    label_column = find_layout(table, source, lambda label: False, (), True).label_column
    if in_rows:
        return "rows", [table.fitted(row, pad=False).cell(label_column) for row in table.rows]
    names = [name for name in table.names[label_column + 1 :] if name]
    text = _text_columns(table, Chosen({}, dict.fromkeys(names, "")))
    return "columns", [name for name in names if name not in text]


def _text_columns(table: Table, chosen: Chosen) -> list[str]:
    """The columns beside the patients' that describe the features."""
    is_text = parse_numbers(
        pa.array(table.fitted(table.first_rows[-1], pad=True).cells(), pa.string()), table.mark
    ).is_text
    return [
        name
        for name, text in zip(table.names, is_text, strict=True)
        if name in chosen.set_aside and (text or is_annotation(name))
    ]


def _choose_features(
    scan: Scan, names: list[str], wanted: Mask, id_names: Sequence[str], path: Path
) -> tuple[dict[str, int], dict[str, tuple[str, ...]]]:
    """Each feature's position by its distinct name, sorted, and notes on the others."""
    numeric = np.concatenate(scan.with_numbers)
    for index, place in scan.first_text.items():
        if numeric[index] and wanted[index]:
            raise InputError(
                f'{path}, {place} is not a number. Correct it, leave it empty, or list "{names[index]}" in '
                "`exclude_columns`."
            )
    described = [
        index
        for index in np.flatnonzero(wanted).tolist()
        if index in scan.first_text or names[index] in id_names or is_annotation(names[index])
    ]
    wanted = wanted & (numeric | np.array([bool(name) for name in names]))
    wanted[described] = False
    if not (wanted & numeric).any():
        example = f" For example, {next(iter(scan.first_text.values()))}." if scan.first_text else ""
        raise InputError(f"{path} has no feature with numbers.{example}")
    positions = np.flatnonzero(wanted).tolist()
    annotations = scan.annotations if len(scan.annotations) == len(names) else [""] * len(names)
    distinct, notes = distinct_names(
        ["" if names[index] in ("NA", "NaN") else names[index] for index in positions],
        ["" if annotations[index].casefold() in MISSING else annotations[index].strip() for index in positions],
    )
    return dict(sorted(zip(distinct, positions, strict=True))), notes | {
        "annotations": tuple(names[index] for index in described)
    }

"""Tables with a row per measurement: one long table for all samples, or one file for each."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from omicsworth.core.arrays import FloatVector, IndexArray
from omicsworth.errors import InputError, listing
from omicsworth.readers import feature_names, formats, limits
from omicsworth.readers.cells import MISSING, is_number
from omicsworth.readers.grid import Block, Table
from omicsworth.readers.header import HEAD_ROWS, is_row_counter
from omicsworth.readers.meaning import Meaning
from omicsworth.readers.opening import open_table
from omicsworth.readers.orientation import required_column
from omicsworth.readers.scan import Scan, cell_place, flag_columns, flagged_rows
from omicsworth.readers.spool import Spool
from omicsworth.study.sources import ModalitySource

MOST_COLUMNS = 100
"""A wider table is taken for a long one only if the study says so."""


class Roles(NamedTuple):
    """The columns of a feature's name and of its value."""

    feature: int
    value: int


def _holds_numbers(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell.casefold() not in MISSING]
    return 2 * sum(map(is_number, filled)) > len(filled)


def _is_fixed_by(keys: list[str], cells: list[str]) -> bool:
    """Whether the cells only describe the keys, as a plate does a sample."""
    return len(set(zip(keys, cells, strict=True))) == len(set(keys)) < len(keys)


def _declared(table: Table, name: str | None, usual: Sequence[str]) -> int | None:
    return required_column(name, table) if name else formats.column_like(table.names, *usual)


def _value_column(table: Table, source: ModalitySource, used: Sequence[int]) -> int:
    """The only column of numbers that describes neither the samples nor the features, whose columns are `used`."""
    if (declared := _declared(table, source.value, table.format.value)) is not None:
        return declared
    columns = table.head.columns(range(len(table.names)))
    others = feature_names.bookkeeping(table.names, table.format, source.kind)
    candidates = [
        index for index, cells in enumerate(columns) if index not in used and index not in others and any(cells)
    ]
    numeric = [index for index in candidates if _holds_numbers(columns[index])]
    numeric = [index for index in numeric if table.names[index] or not is_row_counter(columns[index])]
    varying = [index for index in numeric if not any(_is_fixed_by(columns[key], columns[index]) for key in used)]
    measures = varying or numeric or candidates
    if len(measures) != 1:
        names = listing((table.names[index] for index in measures), 12) or "no column"
        raise InputError(
            f"{table.file} has a row per measurement, and {names} could hold the values. Name the column with `value`."
        )
    return measures[0]


def long_roles(table: Table, source: ModalitySource, label_column: int) -> Roles | None:
    """None if the table has a row per sample."""
    feature = _declared(table, source.feature, table.format.feature if table.format.value else ())
    if feature is None and (source.value or len(table.names) <= MOST_COLUMNS):
        columns = table.head.columns(range(len(table.names)))
        labels = columns[label_column]
        # In a table that is sorted by feature, the first rows may not yet repeat a sample.
        is_repeated = 2 * len(set(labels)) <= len(labels)
        telling = [
            index
            for index, cells in enumerate(columns)
            if index != label_column
            and all(cells)
            and not _holds_numbers(cells)
            and len(set(zip(labels, cells, strict=True))) == len(labels)
        ]
        named = [index for index in telling if formats.fits(formats.FEATURE_LIKE, table.names[index])]
        is_by_feature = len(labels) >= HEAD_ROWS - 1 and len(table.names) <= 6
        if is_repeated or source.value:
            feature = next(iter(named or telling), None)
        elif is_by_feature:
            feature = next((index for index in named if len(set(columns[index])) <= 2), None)
        if feature is not None and not (named or source.value) and len(set(columns[feature])) < 5:
            return None  # A few visits or replicates, not features.
    if feature is None:
        if source.value:
            raise InputError(f"{table.file}: name the column of feature names with `feature`.")
        return None
    return Roles(feature, _value_column(table, source, (label_column, feature)))


class _Measurements:
    """Collects (sample, feature, value) triples, and lays them out as a matrix."""

    def __init__(self, scan: Scan, meaning: Meaning) -> None:
        self._scan = scan
        self._meaning = meaning
        self._row_of: dict[str, int] = defaultdict(count().__next__)
        self._column_of: dict[tuple[str, str], int] = defaultdict(count().__next__)
        self._parts: list[tuple[IndexArray, IndexArray, FloatVector]] = []
        self._n_rows = 0

    def add(self, table: Table, block: Block, roles: Roles, labels: list[str], qualifiers: list[str]) -> None:
        self._n_rows += len(block)
        limits.refuse_above(self._n_rows, limits.MOST_LONG_ROWS, "rows", self._scan.file)
        values, text_rows = self._meaning.of(block.convert(np.array([roles.value]), table.mark), table.mark)
        [names] = block.columns([roles.feature])
        rows = [self._row_of[label] for label in labels]
        columns = [self._column_of[key] for key in zip(names, qualifiers, strict=True)]
        for row in text_rows.tolist():
            if columns[row] not in self._scan.first_text:
                place = cell_place(block, row, table.names[roles.value], block.row(row)[roles.value])
                self._scan.first_text[columns[row]] = (
                    place if table.file == self._scan.file else f"{labels[row]}, {place}"
                )
        self._scan.flagged |= {columns[row]: cause for row, cause in flagged_rows(block, flag_columns(table)).items()}
        self._parts.append((np.array(rows, np.int32), np.array(columns, np.int32), values[:, 0]))
        limits.refuse_above(len(self._row_of), limits.MOST_PATIENTS, "samples", self._scan.file)
        limits.refuse_above(len(self._column_of), limits.MOST_FEATURES, "features", self._scan.file)

    def as_scan(self, is_sample: Callable[[str], bool]) -> Scan:
        scan = self._scan
        scan.labels = list(self._row_of)
        scan.names = [name for name, _ in self._column_of]
        scan.qualifiers = [qualifier for _, qualifier in self._column_of]
        limits.refuse_above(len(scan.labels) * len(scan.names), limits.MOST_MATRIX_CELLS, "values", scan.file)
        matrix = np.full((len(scan.labels), len(scan.names)), self._meaning.blank, np.float32)
        for rows, columns, values in self._parts:
            matrix[rows, columns] = values
        # Controls are measured on every plate under one name, so only the cohort's samples have to agree.
        counted = np.array(list(map(is_sample, scan.labels)))
        for rows, columns, values in self._parts:
            kept = matrix[rows, columns]
            differing = counted[rows] & (kept != values) & ~(np.isnan(kept) & np.isnan(values))
            for index in np.flatnonzero(differing).tolist():
                if columns[index] not in scan.flagged:
                    raise InputError(
                        f'{scan.file}: "{scan.labels[rows[index]]}" has two values for "{scan.names[columns[index]]}", '
                        f"{values[index]:g} and {kept[index]:g}. Give each sample its own id, or name a column that "
                        "tells the features apart with `feature`."
                    )
        scan.has_numbers = ~np.asarray(np.isnan(matrix).all(axis=0))
        scan.values.append(matrix)
        return scan


def scan_long_table(
    table: Table, label_column: int, roles: Roles, meaning: Meaning, is_sample: Callable[[str], bool]
) -> Scan:
    measurements = _Measurements(Scan(table.file, table.format, True, Spool(in_memory=True)), meaning)
    qualifier_column = formats.column_like(table.names, table.format.qualifier)
    for block in table.blocks:
        [labels] = block.columns([label_column])
        qualifiers = [""] * len(block) if qualifier_column is None else block.columns([qualifier_column])[0]
        measurements.add(table, block, roles, labels, qualifiers)
    return measurements.as_scan(is_sample)


def scan_sample_files(
    paths: Mapping[str, Path], folder: str, source: ModalitySource, meaning: Meaning
) -> tuple[Scan, str | None]:
    """`paths` has each sample's file by its label. Also returns the name of the value column, if all files share it."""
    scan = Scan(folder, formats.PLAIN, True, Spool(in_memory=True))
    measurements = _Measurements(scan, meaning)
    value_names = {}
    for label, path in paths.items():
        table = open_table(path, source, may_lack_header=True)
        if table.format in (formats.VCF, formats.MAF):
            raise InputError(
                f"{path} is a {table.format.name} file, which lists only this sample's variants. Merge the samples' "
                "files into one, as `bcftools merge` does for VCF."
            )
        feature = _declared(table, source.feature or source.id, table.format.feature) or 0
        roles = Roles(feature, _value_column(table, source, [feature]))
        value_names[table.names[roles.value]] = label
        scan.format = table.format
        for block in table.blocks:
            measurements.add(table, block, roles, [label] * len(block), [""] * len(block))
    # Some counters head the column with the sample's name. Otherwise, different names are different measures.
    if 1 < len(value_names) < len(paths):
        raise InputError(f"{folder}: its files hold different measures, {listing(value_names)}. Name one with `value`.")
    shared_name = next(iter(value_names)) if len(value_names) == 1 < len(paths) else None
    return measurements.as_scan(lambda label: True), shared_name

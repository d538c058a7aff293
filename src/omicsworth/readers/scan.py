"""One pass over a matrix's rows, which keeps the numbers and notes where there was text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from omicsworth.core.arrays import FloatMatrix, IndexArray, Mask
from omicsworth.errors import InputError
from omicsworth.readers import formats, limits
from omicsworth.readers.cells import MISSING
from omicsworth.readers.grid import Block, Table
from omicsworth.readers.meaning import Meaning
from omicsworth.readers.spool import Spool

ENTREZ = "entrez(.?gene)?(.?id)?"


@dataclass
class Scan:
    """A table's values in the file's order, before anything is chosen from them."""

    file: str
    format: formats.Format
    patients_in_rows: bool
    values: Spool
    labels: list[str] = field(default_factory=list)
    """The samples as the file calls them."""
    names: list[str] = field(default_factory=list)
    """The features as the file calls them. The other fields go by position in this list."""
    qualifiers: list[str] = field(default_factory=list)
    has_numbers: Mask = field(default_factory=lambda: np.zeros(0, bool))
    first_text: dict[int, str] = field(default_factory=dict)
    """The place and content of a feature's first cell that is text."""
    flagged: dict[int, str] = field(default_factory=dict)
    """Why the file says that a feature is no measurement."""
    has_only_wanted: bool = False
    """Whether `columns` and `exclude_columns` have been applied already."""
    notes: dict[str, list[str]] = field(default_factory=dict)


def cell_place(block: Block, row: int, column: str, cell: str) -> str:
    return f'{block.place(row)}, column {column}: "{cell}"'


def flag_columns(table: Table) -> list[tuple[int, formats.Flag]]:
    found = ((formats.column_like(table.names, flag.column), flag) for flag in table.format.flags)
    return [(index, flag) for index, flag in found if index is not None]


def flagged_rows(block: Block, flags: Sequence[tuple[int, formats.Flag]]) -> dict[int, str]:
    """The rows that a column such as MaxQuant's Reverse marks, each with the cause."""
    causes: dict[int, str] = {}
    if not flags:
        return causes
    for (_, flag), cells in zip(flags, block.columns([index for index, _ in flags]), strict=True):
        marks = {cell for cell in set(cells) if formats.fits(flag.cell, cell)}
        causes = {row: flag.cause for row, cell in enumerate(cells) if cell in marks} | causes
    return causes


def _variant_names(table: Table, block: Block, ids: list[str]) -> list[str]:
    """A VCF's variants are named by their ID or, without one, by their position and alleles."""
    chromosomes, positions, references, alternatives, keys = block.columns([0, 1, 3, 4, 8])
    for row, key in enumerate(keys):
        if key.partition(":")[0] != "GT" and key != "DS":
            raise InputError(
                f'{table.file}, {block.place(row)}: FORMAT is "{key}", but it must begin with GT, or be DS alone.'
            )
    described = map(":".join, zip(chromosomes, positions, references, alternatives, strict=True))
    return [place if name in ("", ".") else name for name, place in zip(ids, described, strict=True)]


def _with_numbers(values: FloatMatrix, axis: int) -> Mask:
    return ~np.asarray(np.isnan(values).all(axis=axis))


def _first_of_each(features: IndexArray) -> list[tuple[int, int]]:
    """Each distinct feature, and where it first occurs."""
    distinct, first = np.unique(features, return_index=True)
    return list(zip(distinct.tolist(), first.tolist(), strict=True))


def scan_samples_in_rows(
    table: Table, label_column: int, columns: IndexArray, meaning: Meaning, is_sample: Callable[[str], bool]
) -> Scan:
    """Text counts only in the rows of samples, so a row of units or of a control does no harm."""
    scan = Scan(table.file, table.format, True, Spool(table.is_frame))
    scan.names = [table.names[index] for index in columns.tolist()]
    scan.qualifiers = [""] * len(columns)
    scan.has_numbers = np.zeros(len(columns), bool)
    for block in table.blocks:
        values, text_positions = meaning.of(block.convert(columns, table.mark), table.mark)
        [labels] = block.columns([label_column])
        counted = np.array(list(map(is_sample, labels)))
        rows, slots = np.divmod(text_positions[counted[text_positions // len(columns)]], len(columns))
        split_rows: dict[int, list[str]] = {}
        for feature, first in _first_of_each(slots):
            if feature not in scan.first_text:
                row = int(rows[first])
                cells = split_rows[row] = split_rows.get(row) or block.row(row)
                scan.first_text[feature] = cell_place(block, row, scan.names[feature], cells[columns[feature]])
        scan.has_numbers |= _with_numbers(values if counted.all() else values[counted], axis=0)
        scan.labels += labels
        scan.values.append(values)
        if len(scan.labels) > limits.MOST_PATIENTS:
            break
    return scan


def scan_samples_in_columns(
    table: Table, name_column: int, columns: IndexArray, labels: Sequence[str], meaning: Meaning
) -> Scan:
    scan = Scan(table.file, table.format, False, Spool(table.is_frame))
    scan.labels = [labels[index] for index in columns.tolist()]
    qualifier_column = formats.column_like(table.names[:40], table.format.qualifier, ENTREZ)
    flags = flag_columns(table)
    has_numbers = []
    for block in table.blocks:
        values, text_positions = meaning.of(block.convert(columns, table.mark), table.mark)
        rows, slots = np.divmod(text_positions, len(columns))
        n_before = len(scan.names)
        for row, first in _first_of_each(rows):
            column = columns[slots[first]]
            scan.first_text[n_before + row] = cell_place(block, row, table.names[column], block.row(row)[column])
        scan.flagged |= {n_before + row: cause for row, cause in flagged_rows(block, flags).items()}
        [names] = block.columns([name_column])
        scan.names += _variant_names(table, block, names) if table.format is formats.VCF else names
        if qualifier_column is None:
            scan.qualifiers += [""] * len(block)
        else:
            [qualifiers] = block.columns([qualifier_column])
            scan.qualifiers += ["" if cell.casefold() in MISSING else cell for cell in qualifiers]
        has_numbers.append(_with_numbers(values, axis=1))
        scan.values.append(values)
        limits.refuse_above(len(scan.names), limits.MOST_FEATURES, "features", table.file)
    scan.has_numbers = np.concatenate(has_numbers)
    return scan

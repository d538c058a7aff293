"""One pass over a matrix's rows, which keeps the numbers and notes where there was text."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from omicsworth.core.arrays import FloatMatrix, IndexArray, Mask
from omicsworth.readers.assay import compact
from omicsworth.readers.cells import parse_numbers
from omicsworth.readers.digits import convert
from omicsworth.readers.header import Table
from omicsworth.readers.limits import MOST_FEATURES, MOST_PATIENTS, refuse_above
from omicsworth.readers.orientation import entrez_column
from omicsworth.readers.rows import Row
from omicsworth.readers.spool import Spool

BATCH_CHARACTERS = 1_000_000
WILD_TYPE = ("wt", "wild type", "wildtype", "wild-type", "false", "no", "none")


@dataclass
class Scan:
    """The chosen columns of a table, in batches of rows, and per feature what kinds of cell it had."""

    labels: list[str] = field(default_factory=list)
    annotations: list[str] = field(default_factory=list)
    batches: Spool = field(default_factory=Spool)
    with_numbers: list[Mask] = field(default_factory=list)
    first_text: dict[int, str] = field(default_factory=dict)


def _batches(table: Table) -> Iterator[list[Row]]:
    batch, size = [], 0
    for row in table.rows:
        batch.append(row)
        size += max(len(row.text), len(table.names))
        if size > BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _numbers(table: Table, batch: list[Row], columns: IndexArray, kind: str) -> tuple[FloatMatrix, IndexArray]:
    """The values, and the flat positions of the cells that are text."""
    values, positions, cells, widths = convert([row.text for row in batch], columns, len(table.names), table.mark)
    for index in np.flatnonzero(widths != len(table.names)):
        table.fitted(batch[index], pad=False)
    others, is_text = parse_numbers(cells, table.mark)
    if kind == "microbiome":
        values[np.isnan(values)] = 0
    if kind == "mutation" and is_text.any():
        # Such tables give the protein change where there is a mutation.
        words = pc.utf8_lower(pc.utf8_trim_whitespace(cells.filter(is_text)))
        others[is_text] = ~pc.is_in(words, pa.array(WILD_TYPE)).to_numpy(zero_copy_only=False)
        is_text[:] = False
    values.flat[positions] = np.where(np.abs(others) <= np.finfo(np.float32).max, others, np.nan)
    below_detection = pc.match_substring_regex(cells, r"(?i)^\s*-inf(inity)?\s*$").to_numpy(zero_copy_only=False)
    values.flat[positions[below_detection]] = -np.inf
    return values, positions[is_text]


def scan_rows(table: Table, label_column: int, columns: IndexArray, patients_in_rows: bool, kind: str) -> Scan:
    scan, entrez = Scan(), None if patients_in_rows else entrez_column(table.names)
    for batch in _batches(table):
        values, texts = _numbers(table, batch, columns, kind)
        rows, slots = np.divmod(texts, len(columns))
        features = slots if patients_in_rows else len(scan.labels) + rows
        for feature, first in zip(*np.unique(features, return_index=True), strict=True):
            if feature not in scan.first_text:
                row, column = batch[rows[first]], columns[slots[first]]
                scan.first_text[int(feature)] = f'line {row.line}, column {table.names[column]}: "{row.cell(column)}"'
        numeric = ~np.asarray(np.isnan(values).all(axis=0 if patients_in_rows else 1))
        scan.with_numbers.append(
            numeric | scan.with_numbers.pop() if patients_in_rows and scan.with_numbers else numeric
        )
        scan.labels += [row.cell(label_column) for row in batch]
        scan.annotations += ["" if entrez is None else row.cell(entrez) for row in batch]
        scan.batches.append(compact(values))
        limit, what = (MOST_PATIENTS, "patients") if patients_in_rows else (MOST_FEATURES, "features")
        refuse_above(len(scan.labels), limit, what, table.path)
    return scan

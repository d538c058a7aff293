"""Read folds that were made elsewhere, or exported by an earlier run."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from omicsworth.core.arrays import IndexArray
from omicsworth.errors import InputError, listing
from omicsworth.readers.header import find_column, open_table
from omicsworth.readers.roster import Ids

COLUMNS = ("patient", "repeat", "fold")


def read_folds(path: Path, patients: Sequence[str], n_folds: int) -> IndexArray:
    """One row per repeat, with folds numbered from 0."""
    table = open_table(path, None, lambda row: find_column("fold", row.cells()) is not None)
    positions = [index for name in COLUMNS if (index := find_column(name, table.names)) is not None]
    if len(positions) < len(COLUMNS):
        raise InputError(f"{path} needs the columns {listing(COLUMNS)}.")
    repeats: dict[int, dict[str, int]] = {}
    for row in table.rows:
        cells = table.fitted(row, pad=True).cells()
        patient, repeat, fold = (cells[position] for position in positions)
        if not (repeat.isdecimal() and fold.isdecimal() and int(repeat) >= 1 and 1 <= int(fold) <= n_folds):
            raise InputError(
                f"{path}, line {row.line}: the repeat must be a whole number from 1, and the fold one from 1 to "
                f"{n_folds}."
            )
        # An export puts an apostrophe before an id that a spreadsheet would take for a formula.
        if repeats.setdefault(int(repeat), {}).setdefault(patient.removeprefix("'"), int(fold) - 1) != int(fold) - 1:
            raise InputError(f'{path}, line {row.line}: "{patient}" is in two folds of repeat {repeat}.')
    folds = []
    for number in range(1, len(repeats) + 1):
        given = repeats.get(number, {})
        own = {patient: given[label] for label, patient in Ids(patients).match(given, path).items()}
        if absent := [patient for patient in patients if patient not in own]:
            raise InputError(f"{path}: repeat {number} has no fold for {listing(absent)}.")
        folds.append([own[patient] for patient in patients])
    return np.array(folds, np.int16)

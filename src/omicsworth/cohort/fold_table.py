"""Read folds that were made elsewhere, or exported by an earlier run."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from omicsworth.core.arrays import IndexArray
from omicsworth.errors import InputError, listing
from omicsworth.readers.header import find_column
from omicsworth.readers.opening import open_table
from omicsworth.readers.roster import Ids
from omicsworth.study.sources import Source

COLUMNS = ("patient", "repeat", "fold")


def _folds_by_repeat(path: Path, n_folds: int) -> dict[int, dict[str, int]]:
    table = open_table(path, Source(path=[str(path)]), lambda row: find_column("fold", row.cells()) is not None)
    positions = [index for name in COLUMNS if (index := find_column(name, table.names)) is not None]
    if len(positions) < len(COLUMNS):
        raise InputError(f"{path} needs the columns {listing(COLUMNS)}.")
    repeats: dict[int, dict[str, int]] = defaultdict(dict)
    for block in table.blocks:
        for row, (patient, repeat, fold) in enumerate(zip(*block.columns(positions), strict=True)):
            if not (repeat.isdecimal() and fold.isdecimal() and int(repeat) >= 1 and 1 <= int(fold) <= n_folds):
                raise InputError(
                    f"{path}, {block.place(row)}: the repeat must be a whole number from 1, and the fold one from 1 "
                    f"to {n_folds}."
                )
            # An export puts an apostrophe before an id that a spreadsheet would take for a formula.
            if repeats[int(repeat)].setdefault(patient.removeprefix("'"), int(fold)) != int(fold):
                raise InputError(f'{path}, {block.place(row)}: "{patient}" is in two folds of repeat {repeat}.')
    return repeats


def read_folds(path: Path, patients: Sequence[str], n_folds: int) -> IndexArray:
    """One row per repeat, with folds numbered from 0."""
    repeats = _folds_by_repeat(path, n_folds)
    known = Ids(patients)
    folds = []
    for number in range(1, len(repeats) + 1):
        given = repeats.get(number, {})
        fold_of = {patient: given[label] for label, patient in known.match(given, path).items()}
        if absent := [patient for patient in patients if patient not in fold_of]:
            raise InputError(f"{path}: repeat {number} has no fold for {listing(absent)}.")
        folds.append([fold_of[patient] - 1 for patient in patients])
    return np.array(folds, np.int16)

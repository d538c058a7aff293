"""Bring a clinical table of any shape to columns of text, with a row per patient, sample or visit."""

import re
from collections import Counter
from typing import NamedTuple

from omicsworth.readers import formats, limits
from omicsworth.readers.cells import MISSING, decimal_mark, is_number
from omicsworth.readers.grid import Table
from omicsworth.readers.header import find_column
from omicsworth.readers.text_block import TextBlock
from omicsworth.study.sources import ClinicalSource

_KEYED = re.compile(r"([^\W\d][^:]{0,80}):(?: (.*))?")
_CHARACTERISTICS = re.compile(r"!?(sample_)?characteristics_ch(\d).*", re.IGNORECASE)


class TextColumns(NamedTuple):
    file: str
    names: list[str]
    columns: list[list[str]]
    mark: str
    places: list[str]
    """Where the user finds each row."""


def _upright(table: Table) -> TextColumns:
    width = len(table.names)
    columns: list[list[str]] = [[] for _ in table.names]
    places: list[str] = []
    for block in table.blocks:
        places += map(block.place, range(len(block)))
        limits.refuse_above(len(places), limits.MOST_CLINICAL_ROWS, "rows", table.file)
        limits.refuse_above(len(places) * width, limits.MOST_CLINICAL_CELLS, "cells", table.file)
        # Only whole rows of text show that one has too many cells.
        whole_rows = isinstance(block, TextBlock)
        parts = zip(*map(block.row, range(len(block))), strict=True) if whole_rows else block.columns(range(width))
        for column, cells in zip(columns, parts, strict=True):
            column.extend(cells)
    return TextColumns(table.file, table.names, columns, table.mark, places)


def _of_rows(file: str, rows: list[list[str]], mark: str) -> TextColumns:
    """From rows that each hold a variable's name and its values."""
    places = [f"column {number}" for number in range(2, len(rows[0]) + 1)]
    return TextColumns(file, [cells[0] for cells in rows], [cells[1:] for cells in rows], mark, places)


def _lies_on_its_side(upright: TextColumns, source: ClinicalSource) -> bool:
    """Whether patients are in columns: the header looks like ids, and the first column like variables' names."""
    if source.patients_in:
        return source.patients_in == "columns"
    id_column = find_column(source.id, upright.names)
    if id_column is None and find_column(source.id, upright.columns[0]) is not None:
        return True
    if id_column not in (0, None):
        return False

    def share_with_digits(labels: list[str]) -> float:
        return sum(any(map(str.isdigit, label)) for label in labels) / max(len(labels), 1)

    def is_mixed(cells: list[str]) -> bool:
        return len({is_number(cell) for cell in cells if cell.casefold() not in MISSING}) == 2

    others = upright.columns[1:]
    if len(others) < 3 or share_with_digits(upright.names[1:]) < 0.9 or share_with_digits(upright.columns[0]) >= 0.5:
        return False
    return len(others) > 2 * len(upright.places) or 2 * sum(map(is_mixed, others)) > len(others)


def _keyed_columns(text: TextColumns) -> dict[int, list[tuple[str, str] | None]]:
    """The columns whose cells are all "key: value", as GEO writes a sample's characteristics."""
    keyed = {}
    for index, (name, cells) in enumerate(zip(text.names, text.columns, strict=True)):
        is_declared = _CHARACTERISTICS.fullmatch(name)
        if is_declared or all(_KEYED.fullmatch(cell) or cell.casefold() in MISSING for cell in cells):
            pairs = [
                (found[1].strip(), (found[2] or "").strip()) if found else None
                for found in map(_KEYED.fullmatch, cells)
            ]
            if any(pairs):
                keyed[index] = pairs
    return keyed


def _by_key(text: TextColumns) -> TextColumns:
    """Adds a column for each key. Where a sample lacks a key its cells shift left, so they are also put back."""
    keyed = _keyed_columns(text)
    keys_in = {index: Counter(pair[0] for pair in pairs if pair) for index, pairs in keyed.items()}
    n_columns_of = Counter(key for keys in keys_in.values() for key in keys)
    # Elsewhere than in GEO, only a key in two columns shows that cells have shifted.
    keyed = {
        index: pairs
        for index, pairs in keyed.items()
        if _CHARACTERISTICS.fullmatch(text.names[index]) or any(n_columns_of[key] > 1 for key in keys_in[index])
    }
    values_of: dict[str, list[str]] = {}
    suffix_of = {}
    for index, pairs in keyed.items():
        suffix_of[index] = "_ch2" if "_ch2" in text.names[index] else ""
        for row, pair in enumerate(pairs):
            if pair:
                values = values_of.setdefault(pair[0] + suffix_of[index], [""] * len(pairs))
                values[row] = "; ".join(filter(None, (values[row], pair[1])))
    columns = list(text.columns)
    placed: set[str] = set()
    for index in keyed:
        unplaced = [key for key, _ in keys_in[index].most_common() if key + suffix_of[index] not in placed]
        key = next(iter(unplaced or keys_in[index]))
        placed.add(key + suffix_of[index])
        if len(keys_in[index]) > 1 or n_columns_of[key] > 1:
            values = values_of[key + suffix_of[index]]
            columns[index] = [f"{key}: {value}" if value.casefold() not in MISSING else "" for value in values]
    added = {key: values for key, values in values_of.items() if key not in text.names}
    mark = text.mark or decimal_mark(map("\t".join, added.values()))
    return text._replace(names=[*text.names, *added], columns=[*columns, *added.values()], mark=mark)


def _of_series_matrix(table: Table) -> TextColumns:
    rows = [[cells[0].removeprefix("!Sample_"), *cells[1:]] for cells in table.above if cells[0].startswith("!Sample_")]
    rows = [(cells + [""] * len(table.names))[: len(table.names)] for cells in rows] or [table.names]
    # Rows repeat their names, which R's GEOquery numbers in this way.
    seen = Counter[str]()
    for cells in rows:
        name = cells[0]
        cells[0] = f"{name}.{seen[name]}" if seen[name] else name
        seen[name] += 1
    return _of_rows(table.file, rows, ".")


def text_columns(table: Table, source: ClinicalSource) -> TextColumns:
    if table.format is formats.GEO:
        return _by_key(_of_series_matrix(table))
    if table.format is formats.GCT and table.above:
        is_sample = [name not in table.bookkeeping for name in table.names]
        rows = [
            [cell for cell, kept in zip(cells, is_sample, strict=False) if kept]
            for cells in (table.names, *table.above)
        ]
        return _of_rows(table.file, [(cells + [""] * len(rows[0]))[: len(rows[0])] for cells in rows], ".")
    text = _upright(table)
    if _lies_on_its_side(text, source):
        # The row of ids was taken for the header, and variables may lie above it.
        above = [cells for cells in table.above if len(cells) == len(text.names) and cells[0][:1] not in "#!"]
        text = _of_rows(text.file, [text.names, *above, *map(list, zip(*text.columns, strict=True))], text.mark)
        if find_column(source.id, text.names) is None:
            text.names[0] = source.id
    return text if table.keeps_shifted_cells else _by_key(text)

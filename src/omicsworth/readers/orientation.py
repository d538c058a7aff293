"""Tell which way a matrix lies, and which of its columns hold ids, names and annotations."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import pyarrow as pa

from omicsworth.errors import InputError, listing, suggestion
from omicsworth.readers.cells import parse_numbers
from omicsworth.readers.header import Table, find_column, is_row_counter, plain_name
from omicsworth.study.sources import ModalitySource

LEADING_COLUMNS = 6
ENTREZ = ("entrez_gene_id", "entrez_id", "entrez", "entrezid")
ANNOTATIONS = {
    *ENTREZ,
    "hugo_symbol",
    "gene_id",
    "locus_id",
    "cytoband",
    "chromosome",
    "start",
    "end",
    "genomic_coordinate",
    "total",
}


class Layout(NamedTuple):
    recognised_in_rows: bool
    label_column: int
    """The column that names the rows."""


def _share(labels: Sequence[str], knows: Callable[[str], bool]) -> float:
    return sum(map(knows, set(labels))) / max(len(labels), 1)


def spread_over(names: list[str]) -> list[str]:
    """At most a few thousand names from all along a header."""
    return names[:: len(names) // 20_000 + 1]


def find_layout(
    table: Table, source: ModalitySource, knows: Callable[[str], bool], id_names: Sequence[str], in_rows: bool | None
) -> Layout:
    """Decided by where the labels that `knows` recognises are, unless `in_rows` says."""
    columns = [
        list(cells)
        for cells in zip(*(table.fitted(row, pad=True).cells(LEADING_COLUMNS) for row in table.first_rows), strict=True)
    ]
    filled = [index for index, cells in enumerate(columns) if any(cells)]
    leading = [index for index in filled if table.names[index] or not is_row_counter(columns[index])] or filled or [0]
    if source.id:
        if (named := find_column(source.id, table.names)) is None:
            raise InputError(
                f'{table.path}: there is no column "{source.id}". {suggestion(source.id, table.names[:1000])}'
            )
    else:
        named = next(
            (index for name in id_names if (index := find_column(name, table.names[:LEADING_COLUMNS])) is not None),
            None,
        )
    if named is not None:
        row_share = _share([table.fitted(row, pad=True).cells(named + 1)[-1] for row in table.first_rows], knows)
        label_column = named
    else:
        # Counts or calls can look like numbered patients, so a later column holds the ids only if it is text.
        later = [index for index in leading[1:] if not any(cell.isdigit() for cell in columns[index])]
        label_column = max([leading[0], *later], key=lambda index: _share(columns[index], knows))
        row_share = _share(columns[label_column], knows)
        if not row_share and filled and _share(columns[filled[0]], knows) == 1 and not any(map(knows, table.names)):
            label_column, row_share = filled[0], 1.0
    header_share = _share(spread_over(table.names), knows)
    if in_rows is None:
        if min(header_share, row_share) > 0.1 * max(header_share, row_share):
            raise InputError(
                f"{table.path}: both the header and the first column hold patient ids, such as "
                f"{listing(list(filter(knows, table.names))[:2])}. Set `patients_in` to rows or columns."
            )
        in_rows = row_share >= header_share
    if in_rows or source.id:
        return Layout(in_rows, label_column)
    return Layout(in_rows, _name_column(table, knows, leading[0]))


def _name_column(table: Table, knows: Callable[[str], bool], first: int) -> int:
    """The column of feature names, where patients are in columns. It is usually the first, but is never a patient's."""
    cells = table.fitted(table.first_rows[0], pad=True).cells()
    numbers, is_text = parse_numbers(pa.array(cells, pa.string()), table.mark)
    if not knows(table.names[first]) and not numbers[first] % 1 > 0:
        return first
    named = (index for index, name in enumerate(table.names) if (is_text[index] or index < first) and not knows(name))
    if (found := next(named, None)) is None:
        raise InputError(
            f"{table.path} has patients in columns, but no column of feature names. Add one, or name it with `id`."
        )
    return found


def is_annotation(name: str) -> bool:
    return name.lower().replace(" ", "_").replace(".", "_") in ANNOTATIONS


def entrez_column(names: list[str]) -> int | None:
    return next((index for index, name in enumerate(names[:LEADING_COLUMNS]) if plain_name(name) in ENTREZ), None)

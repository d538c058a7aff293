"""Rows of text as the blocks of a table."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from omicsworth.core.arrays import IndexArray
from omicsworth.errors import InputError
from omicsworth.readers.grid import Converted
from omicsworth.readers.rows import Row

BLOCK_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class TextBlock:
    """Read as text, a row may stop early, as rows typed by hand do. Read as numbers, it may not."""

    file: str
    width: int
    rows: list[Row]

    def __len__(self) -> int:
        return len(self.rows)

    def place(self, row: int) -> str:
        return f"line {self.rows[row].line}"

    def row(self, row: int) -> list[str]:
        cells = self.rows[row].cells()
        if any(cells[self.width :]):
            raise self._misfit(row)
        return cells[: self.width] + [""] * (self.width - len(cells))

    def columns(self, indexes: Sequence[int]) -> list[list[str]]:
        if list(indexes) == [0]:
            return [[row.text.partition("\t")[0].strip() for row in self.rows]]
        n_splits = max(indexes, default=0) + 1
        split = [row.text.split("\t", n_splits)[:n_splits] for row in self.rows]
        return [[cells[index].strip() if index < len(cells) else "" for cells in split] for index in indexes]

    def convert(self, indexes: IndexArray, mark: str) -> Converted:
        # Clinical tables are read as text, on the submit host, and need not wait for Numba to load.
        from omicsworth.readers.digits import convert_rows

        converted, widths = convert_rows([row.text for row in self.rows], indexes, self.width, mark)
        for row in np.flatnonzero(widths != self.width).tolist():
            if widths[row] < self.width or any(self.rows[row].cells()[self.width :]):
                raise self._misfit(row)
        return converted

    def after(self, n_rows: int) -> "TextBlock":
        return replace(self, rows=self.rows[n_rows:])

    def _misfit(self, row: int) -> InputError:
        found = self.rows[row].width
        cause = (
            "Is the file cut off?"
            if found < self.width
            else "Does a cell hold an unquoted separator, or is another `delimiter` needed?"
        )
        return InputError(f"{self.file}, {self.place(row)}: {found} cells, but the header has {self.width}. {cause}")


def text_blocks(rows: Iterable[Row], file: str, width: int) -> Iterator[TextBlock]:
    held: list[Row] = []
    size = 0
    for row in rows:
        held.append(row)
        size += max(len(row.text), width)
        if size > BLOCK_CHARACTERS:
            yield TextBlock(file, width, held)
            held = []
            size = 0
    if held:
        yield TextBlock(file, width, held)

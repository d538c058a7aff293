"""A table as every reader sees it, whether it came from text or from arrays: names, and blocks of rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

import pyarrow as pa

from omicsworth.core.arrays import FloatMatrix, IndexArray
from omicsworth.readers.formats import PLAIN, Format


class Converted(NamedTuple):
    values: FloatMatrix
    """Float32. NaN for an empty cell, and for one of the `other_cells`."""
    other_positions: IndexArray
    """Where in `values`, flattened, the other cells belong."""
    other_cells: pa.Array
    """The text of the cells that are neither empty nor plain numbers."""


class Block(Protocol):
    """Consecutive rows of a table."""

    def __len__(self) -> int: ...

    def place(self, row: int) -> str:
        """Where the user finds the row, such as "line 7"."""

    def row(self, row: int) -> list[str]:
        """The text of all its cells."""

    def columns(self, indexes: Sequence[int]) -> list[list[str]]:
        """The text of these columns."""

    def convert(self, indexes: IndexArray, mark: str) -> Converted:
        """These columns as numbers, with `mark` as the decimal mark."""

    def after(self, n_rows: int) -> "Block":
        """The block without its first rows."""


@dataclass(frozen=True)
class Table:
    file: str
    """What messages call it."""
    names: list[str]
    head: Block
    """The first rows, from which the layout is told."""
    blocks: Iterator[Block]
    """Every row under the header, from the first. They can be read once."""
    mark: str = "."
    format: Format = PLAIN
    above: list[list[str]] = field(default_factory=list)
    """The titles, comments and metadata rows that came with the header."""
    bookkeeping: dict[str, str] = field(default_factory=dict)
    """Rows and columns that the file itself declares not to be measurements, each with the cause."""
    named_by: str | None = None
    """For AnnData: the column of `var` that gave the features their names, if not its index."""
    is_frame: bool = False
    """In a data frame, unlike in a file, row numbers can be the ids."""
    keeps_shifted_cells: bool = False
    """Whether "key: value" cells stay in the columns where they stand, as models of format 1 were trained on them."""

    def after(self, n_rows: int) -> "Table":
        """The table without its first rows."""

        def remaining(to_skip: int) -> Iterator[Block]:
            for block in self.blocks:
                if len(block) > to_skip:
                    yield block.after(to_skip)
                to_skip = max(to_skip - len(block), 0)

        return replace(self, head=self.head.after(n_rows), blocks=remaining(n_rows))

"""Data frames and AnnData objects as tables. Their numbers never pass through text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from omicsworth.core.arrays import IndexArray, Mask
from omicsworth.errors import InputError, suggestion
from omicsworth.readers import limits
from omicsworth.readers.formats import format_of_header
from omicsworth.readers.grid import Converted, Table
from omicsworth.readers.header import HEAD_ROWS, find_column
from omicsworth.readers.rows import cell_text

BLOCK_CELLS = 20_000_000


def _texts(values: Any) -> list[str]:
    """Of a series or an index. Missing values are empty."""
    pairs = zip(values.array, np.asarray(pd.isna(values)).tolist(), strict=True)
    return ["" if is_missing else cell_text(value).strip() for value, is_missing in pairs]


@dataclass(frozen=True)
class FrameBlock:
    labels: list[list[str]]
    """The levels of the index, which are the table's first columns."""
    frame: pd.DataFrame
    is_numeric: Mask
    """Per column of the table."""
    first_row: int

    def __len__(self) -> int:
        return len(self.frame)

    def place(self, row: int) -> str:
        return f"row {self.first_row + row + 1}"

    def row(self, row: int) -> list[str]:
        return [level[row] for level in self.labels] + _texts(self.frame.iloc[row])

    def columns(self, indexes: Sequence[int]) -> list[list[str]]:
        n_levels = len(self.labels)
        return [
            self.labels[index] if index < n_levels else _texts(self.frame.iloc[:, index - n_levels])
            for index in indexes
        ]

    def convert(self, indexes: IndexArray, mark: str) -> Converted:
        numeric = self.is_numeric[indexes]
        with np.errstate(over="ignore"):
            numbers = self.frame.iloc[:, indexes[numeric] - len(self.labels)].to_numpy(np.float32, na_value=np.nan)
        values = np.full((len(self), len(indexes)), np.nan, np.float32)
        values[:, slice(None) if numeric.all() else numeric] = numbers
        positions = [np.flatnonzero(values == np.inf)]
        cells = ["inf"] * len(positions[0])
        for slot in np.flatnonzero(~numeric).tolist():
            [texts] = self.columns([indexes[slot]])
            positions.append(np.flatnonzero([bool(text) for text in texts]) * len(indexes) + slot)
            cells += filter(None, texts)
        return Converted(values, np.concatenate(positions), pa.array(cells, pa.string()))

    def after(self, n_rows: int) -> "FrameBlock":
        labels = [level[n_rows:] for level in self.labels]
        return FrameBlock(labels, self.frame.iloc[n_rows:], self.is_numeric, self.first_row + n_rows)


def _name(label: object) -> str:
    """A column's name. The levels of a header with several rows are joined by spaces."""
    parts = label if isinstance(label, tuple) else (label,)
    return " ".join(
        cell_text(part) for part in parts if part is not None and part is not pd.NA and part == part
    ).strip()


def table_of_parts(parts: Iterable[pd.DataFrame], file: str, with_index: bool = True) -> Table:
    """One table from frames that each hold some of its rows."""
    parts = iter(parts)
    first = next(parts, None)
    if first is None or not len(first):
        raise InputError(f"{file} has no rows of data under a header.")
    n_levels = first.index.nlevels if with_index else 0
    names = [_name(label) for label in chain(first.index.names[:n_levels], first.columns.tolist())]

    def block_of(part: pd.DataFrame, first_row: int) -> FrameBlock:
        # A frame that was transposed holds its numbers as objects.
        if (part.dtypes == "object").any():
            part = part.infer_objects()
        labels = [_texts(part.index.get_level_values(level)) for level in range(n_levels)]
        is_numeric = np.array([False] * n_levels + [dtype.kind in "iuf" for dtype in part.dtypes], bool)
        return FrameBlock(labels, part, is_numeric, first_row)

    def blocks(remaining: Iterable[pd.DataFrame]) -> Iterator[FrameBlock]:
        n_rows = 0
        for part in remaining:
            yield block_of(part, n_rows)
            n_rows += len(part)

    head = block_of(first.iloc[:HEAD_ROWS], 0)
    return Table(file, names, head, blocks(chain([first], parts)), format=format_of_header(names))


def row_slices(n_rows: int, n_columns: int) -> list[slice]:
    height = max(BLOCK_CELLS // max(n_columns, 1), 10)
    return [slice(start, start + height) for start in range(0, n_rows, height)]


def table_of_frame(frame: pd.DataFrame, file: str, with_index: bool = True) -> Table:
    table = table_of_parts((frame.iloc[rows] for rows in row_slices(*frame.shape)), file, with_index)
    return replace(table, is_frame=True)


def table_of_anndata(data: Any, file: str, id_names: Sequence[str], layer: str | None) -> Table:
    """`X` or a layer. Of the annotations only those in `id_names` are taken, so none can become a feature."""
    layers = [name for name in data.layers if name]
    if layer is not None and layer not in layers:
        raise InputError(f'{file} has no layer "{layer}". {suggestion(layer, layers)}')
    matrix = data.X if layer is None else data.layers[layer]
    if matrix is None:
        raise InputError(f"{file} has no X. Name one of its layers with `layer`.")
    n_rows, n_columns = matrix.shape
    limits.refuse_above(n_rows * n_columns, limits.MOST_MATRIX_CELLS, "values", file)

    def id_columns(annotations: pd.DataFrame) -> list[pd.Series]:
        found = [find_column(name, list(map(str, annotations.columns))) for name in id_names]
        return [annotations.iloc[:, index] for index in dict.fromkeys(found) if index is not None]

    index = pd.MultiIndex.from_arrays([data.obs_names, *id_columns(data.obs)])
    var_columns = list(map(str, data.var.columns))
    named_by = next((name for name in id_names if find_column(name, var_columns) is not None), None)
    features = pd.Index(id_columns(data.var)[0]) if named_by else data.var_names

    def part(rows: slice) -> pd.DataFrame:
        values = matrix[rows]
        dense = values.toarray() if hasattr(values, "toarray") else np.asarray(values)
        return pd.DataFrame(dense, index[rows], features, copy=False)

    return replace(table_of_parts(map(part, row_slices(n_rows, n_columns)), file), named_by=named_by, is_frame=True)

"""Convert a batch of rows to numbers in one pass.

Splitting and converting with pyarrow took three times as long as pandas, which cannot stream a file of 450,000
columns. This kernel takes only plain numbers, and hands every other cell to `cells.parse_numbers`.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from omicsworth.core.arrays import Array, FloatMatrix, IndexArray
from omicsworth.core.kernels import kernel, step

TAB, NEWLINE, MINUS, PLUS, ZERO, LOWER_E = b"\t\n-+0e"
POWERS = 10.0 ** np.arange(23)
ONE = np.uint64(1)


class Converted(NamedTuple):
    values: FloatMatrix
    other_positions: IndexArray
    """Where in `values`, flattened, the other cells belong."""
    other_cells: pa.Array
    widths: IndexArray


@step
def _digits(text: Array, at: np.uint64, number: float) -> tuple[np.uint64, float]:
    while ZERO <= text[at] <= ZERO + 9:
        number, at = number * 10 + (text[at] - ZERO), at + ONE
    return at, number


@step
def _number(text: Array, start: np.uint64, mark: int) -> tuple[np.uint64, float]:
    """Where the number ends, and its value, which is NaN if the text is none."""
    sign, start = 1.0 - 2.0 * (text[start] == MINUS), start + np.uint64(text[start] == MINUS)
    at, mantissa = _digits(text, start, 0.0)
    n_digits, exponent = np.int64(at - start), np.int64(0)
    if text[at] == mark:
        start = at + ONE
        at, mantissa = _digits(text, start, mantissa)
        exponent = -np.int64(at - start)
        n_digits -= exponent
    if text[at] | 32 == LOWER_E:
        negative = text[at + ONE] == MINUS
        start = at + ONE + np.uint64(negative or text[at + ONE] == PLUS)
        at, written = _digits(text, start, 0.0)
        exponent += int(min(written, 999)) * (1 - 2 * negative) if at > start else 999
    if n_digits == 0 or n_digits + exponent > 30 or abs(exponent) >= len(POWERS):
        return at, np.nan
    return at, sign * (mantissa / POWERS[-exponent] if exponent < 0 else mantissa * POWERS[exponent])


@kernel
def _convert(text: Array, slots: Array, mark: int, values: Array, widths: Array) -> tuple[Array, Array, Array]:
    positions, offsets = np.empty(values.size, np.int32), np.empty(values.size + 1, np.int32)
    others, n_others, at = np.empty(len(text), np.uint8), 0, np.uint64(0)
    offsets[0] = 0
    for row in range(len(values)):
        column, ending = 0, TAB
        while ending == TAB:
            start = at
            at, value = _number(text, at, mark)
            while text[at] != TAB and text[at] != NEWLINE:
                at, value = at + ONE, np.nan
            if column < len(slots) and slots[column] >= 0:
                values[row, np.uint64(slots[column])] = value
                if value != value and at > start:
                    positions[n_others], filled = row * values.shape[1] + slots[column], offsets[n_others]
                    for index in range(start, at):
                        others[filled] = text[index]
                        filled += 1
                    n_others += 1
                    offsets[n_others] = filled
            column, ending, at = column + 1, text[at], at + ONE
        widths[row] = column
    return positions[:n_others], offsets[: n_others + 1], others


def convert(rows: list[str], columns: IndexArray, n_columns: int, mark: str) -> Converted:
    """`columns` of the `n_columns` that each row should have. A row's values are valid only if its width is right."""
    slots = np.full(n_columns, -1, np.int32)
    slots[columns] = np.arange(len(columns))
    values, widths = np.empty((len(rows), len(columns)), np.float32), np.empty(len(rows), np.int64)
    text = np.frombuffer("\n".join([*rows, ""]).encode(), np.uint8)
    positions, offsets, others = _convert(text, slots, ord(mark or "."), values, widths)
    cells = pa.StringArray.from_buffers(len(positions), pa.py_buffer(offsets), pa.py_buffer(others))
    return Converted(values, positions, cells, widths)

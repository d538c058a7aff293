"""Convert a block of rows to numbers in one pass over its bytes.

The libraries' CSV readers pay for each column of each block, which makes them several times slower on wide files:
`benchmarks/number_parser.py` compares them. This kernel takes only plain numbers, and hands back every other cell.
"""

import numpy as np
import pyarrow as pa

from omicsworth.core.arrays import Array, IndexArray
from omicsworth.core.kernels import kernel, step
from omicsworth.readers.grid import Converted

TAB, NEWLINE, MINUS, PLUS, ZERO, LOWER_E, UPPER_E = b"\t\n-+0eE"
POWERS = 10.0 ** np.arange(23)
"""The powers of ten that a float64 holds exactly."""
ONE = np.uint64(1)
"""Positions are unsigned, which spares Numba a check for negative indexes."""


@step
def _digits(text: Array, at: np.uint64, number: float) -> tuple[np.uint64, float]:
    """Where the digits end, and `number` with them appended."""
    while ZERO <= text[at] <= ZERO + 9:
        number = number * 10 + (text[at] - ZERO)
        at += ONE
    return at, number


@step
def _exponent(text: Array, at: np.uint64) -> tuple[np.uint64, int]:
    """Where the exponent after an "e" ends, and its value. Without digits, that is one which no number can have."""
    negative = text[at] == MINUS
    start = at + np.uint64(negative or text[at] == PLUS)
    at, written = _digits(text, start, 0.0)
    if at == start or written > 999:
        return at, 10**9
    return at, -int(written) if negative else int(written)


@step
def _number(text: Array, start: np.uint64, mark: int) -> tuple[np.uint64, float]:
    """Where the number ends, and its value, which is NaN if the text is none."""
    # Signs are as good as random, so arithmetic on them is faster than a branch.
    n_signs = np.uint64(text[start] == MINUS)
    sign = 1.0 - 2.0 * n_signs
    start += n_signs
    at, mantissa = _digits(text, start, 0.0)
    n_digits = np.int64(at - start)
    exponent = np.int64(0)
    if text[at] == mark:
        start = at + ONE
        at, mantissa = _digits(text, start, mantissa)
        exponent = -np.int64(at - start)
        n_digits -= exponent
    if text[at] == LOWER_E or text[at] == UPPER_E:
        at, written = _exponent(text, at + ONE)
        exponent += written
    if n_digits == 0 or n_digits + exponent > 30 or abs(exponent) >= len(POWERS):
        return at, np.nan
    if exponent < 0:
        return at, sign * mantissa / POWERS[-exponent]
    return at, sign * mantissa * POWERS[exponent]


@kernel
def _convert(text: Array, slots: Array, mark: int, values: Array, widths: Array) -> tuple[Array, Array, Array]:
    """Fills `values` and `widths`. Returns the other cells' positions, and their text in Arrow's layout."""
    positions = np.empty(values.size, np.int32)
    offsets = np.empty(values.size + 1, np.int32)
    others = np.empty(len(text), np.uint8)
    offsets[0] = 0
    n_others = 0
    at = np.uint64(0)
    for row in range(len(values)):
        column = 0
        ending = TAB
        while ending == TAB:
            start = at
            at, value = _number(text, at, mark)
            while text[at] != TAB and text[at] != NEWLINE:
                value = np.nan
                at += ONE
            if column < len(slots) and slots[column] >= 0:
                values[row, np.uint64(slots[column])] = value
                if np.isnan(value) and at > start:
                    positions[n_others] = row * values.shape[1] + slots[column]
                    filled = offsets[n_others]
                    for index in range(start, at):
                        others[filled] = text[index]
                        filled += 1
                    n_others += 1
                    offsets[n_others] = filled
            ending = text[at]
            column += 1
            at += ONE
        widths[row] = column
    return positions[:n_others], offsets[: n_others + 1], others


def convert_rows(rows: list[str], columns: IndexArray, n_columns: int, mark: str) -> tuple[Converted, IndexArray]:
    """`columns` of the `n_columns` that each row should have, and each row's width, which the caller checks."""
    slots = np.full(n_columns, -1, np.int32)
    slots[columns] = np.arange(len(columns))
    values = np.empty((len(rows), len(columns)), np.float32)
    widths = np.empty(len(rows), np.int64)
    text = np.frombuffer("\n".join([*rows, ""]).encode(), np.uint8)
    positions, offsets, others = _convert(text, slots, ord(mark or "."), values, widths)
    cells = pa.StringArray.from_buffers(len(positions), pa.py_buffer(offsets), pa.py_buffer(others))
    return Converted(values, positions, cells), widths

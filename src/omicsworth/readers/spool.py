"""Hold a matrix's batches until its size and order are known, without holding the matrix twice."""

from tempfile import TemporaryFile
from typing import IO

import numpy as np

from omicsworth.core.arrays import MISSING_CALL, Array, FloatMatrix, IndexArray, as_floats

HELD_BYTES = 256_000_000


def compact(values: FloatMatrix) -> Array:
    """Float32 values as int8, if nothing is lost by it."""
    if np.any(np.floor(values[:1]) < values[:1]):
        return values
    missing = np.isnan(values)
    calls = np.where(missing, MISSING_CALL, values.clip(-127, 127)).astype(np.int8)
    is_exact = (calls == values) & (calls != MISSING_CALL)
    return calls if np.all(missing | is_exact) else values


class Spool:
    """Batches of rows. The first stay in memory and, unless `in_memory`, the rest go to a temporary file."""

    def __init__(self, in_memory: bool = False) -> None:
        self._lengths: list[int] = []
        self._dtype = np.dtype(np.int8)
        self._entries: list[Array | int] = []
        self._room = np.inf if in_memory else HELD_BYTES
        self._file: IO[bytes] | None = None

    def append(self, values: Array) -> None:
        batch = values if values.dtype == np.int8 else compact(values)
        self._lengths.append(len(batch))
        self._dtype = np.result_type(self._dtype, batch.dtype)
        self._room -= batch.nbytes
        if self._room >= 0:
            self._entries.append(batch)
            return
        self._file = self._file or TemporaryFile()  # noqa: SIM115 (closed by `take`)
        self._entries.append(self._file.tell())
        np.save(self._file, batch)

    def _batch(self, index: int) -> Array:
        entry = self._entries[index]
        if not isinstance(entry, int):
            return entry
        assert self._file is not None
        self._file.seek(entry)
        return np.load(self._file)

    def row(self, position: int) -> Array:
        starts = np.cumsum([0, *self._lengths])
        index = int(starts.searchsorted(position, "right")) - 1
        return as_floats(self._batch(index)[position - starts[index]], np.float32)

    def column(self, position: int) -> Array:
        parts = [as_floats(self._batch(index)[:, position], np.float32) for index in range(len(self._lengths))]
        return np.concatenate(parts)

    def take(self, rows: IndexArray, columns: IndexArray, transposed: bool) -> Array:
        """These rows and columns, or their transpose, with contiguous columns. The spool is then empty."""
        shape = (len(columns), len(rows)) if transposed else (len(rows), len(columns))
        values = np.empty(shape, self._dtype, order="F")
        target = values.T if transposed else values
        destination = np.full(sum(self._lengths), -1)
        destination[rows] = np.arange(len(rows))
        for index, places in enumerate(np.split(destination, np.cumsum(self._lengths)[:-1])):
            taken = places >= 0
            batch = self._batch(index)
            part = (batch if taken.all() else batch[taken]).take(columns, axis=1)
            target[places[taken]] = part if part.dtype == values.dtype else as_floats(part, np.float32)
        self._entries.clear()
        if self._file:
            self._file.close()
        return values

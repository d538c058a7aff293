"""Hold a matrix's batches until its size and order are known, without holding the matrix twice."""

from tempfile import TemporaryFile

import numpy as np

from omicsworth.core.arrays import Array

HELD_BYTES = 256_000_000


class Spool:
    """The first batches stay in memory, and the rest go to a temporary file."""

    def __init__(self) -> None:
        self.lengths: list[int] = []
        self.dtype = np.dtype(np.int8)
        self._entries: list[Array | int] = []
        self._room, self._file = HELD_BYTES, TemporaryFile()  # noqa: SIM115 (closed by `close`)

    def append(self, batch: Array) -> None:
        self.lengths.append(len(batch))
        self.dtype, self._room = np.result_type(self.dtype, batch.dtype), self._room - batch.nbytes
        self._entries.append(batch if self._room >= 0 else self._file.tell())
        if self._room < 0:
            np.save(self._file, batch)

    def __getitem__(self, index: int) -> Array:
        entry = self._entries[index]
        if not isinstance(entry, int):
            return entry
        self._file.seek(entry)
        return np.load(self._file)

    def close(self) -> None:
        self._entries.clear()
        self._file.close()

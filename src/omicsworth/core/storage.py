"""Records in HDF5 files: a JSON outline, one dataset per array, a checksum and a format version."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import h5py
import numpy as np

from omicsworth.core.arrays import Array
from omicsworth.core.atomic import written_whole
from omicsworth.core.records import Record, record_type
from omicsworth.errors import InputError

FORMAT_VERSION = 2
INPUT_HASH = "sha256 "
"""Starts the lineage entries that are input files."""
Kind = TypeVar("Kind", bound=Record)
Lineage = dict[str, str]
"""The hash of each settings file and input that a result was computed from."""


class DamagedFileError(InputError):
    pass


class _Contents(NamedTuple):
    outline: Any
    arrays: list[Array]
    version: int


def _field_names(value: Any) -> Sequence[str] | None:
    """Of a record or a named tuple."""
    if isinstance(value, Record):
        return [field.name for field in fields(value)]  # type: ignore[arg-type]
    return getattr(value, "_fields", None)


def _outline(value: Any, arrays: list[Array]) -> Any:
    """`value` as JSON can hold it. Its arrays are appended to `arrays`, and stand in the outline as their position."""
    if (names := _field_names(value)) is not None:
        outlines = {name: _outline(getattr(value, name), arrays) for name in names}
        return {"record": type(value).__name__, "fields": outlines}
    if isinstance(value, np.ndarray):
        transposed = value.ndim == 2 and not value.flags.c_contiguous
        arrays.append(np.ascontiguousarray(value.T if transposed else value))
        return {"array": len(arrays) - 1, "transposed": transposed}
    if isinstance(value, dict):
        if all(type(key) is str for key in value):
            return {"mapping": {key: _outline(item, arrays) for key, item in value.items()}}
        return {"pairs": _outline(list(value.items()), arrays)}
    if isinstance(value, tuple | list):
        # Feature names come by the million, so text is spared the call.
        return [item if type(item) is str else _outline(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _restore(outline: Any, contents: _Contents) -> Any:
    if isinstance(outline, list):
        return tuple([item if type(item) is str else _restore(item, contents) for item in outline])
    if not isinstance(outline, dict):
        return outline
    if "array" in outline:
        array = contents.arrays[outline["array"]]
        return array.T if outline["transposed"] else array
    if "mapping" in outline:
        return {key: _restore(item, contents) for key, item in outline["mapping"].items()}
    if "pairs" in outline:
        return dict(_restore(outline["pairs"], contents))
    kind = record_type(outline["record"])
    if kind is None:
        raise InputError(f'it holds a "{outline["record"]}", from a method that this omicsworth does not have.')
    values = {name: _restore(item, contents) for name, item in outline["fields"].items()}
    if contents.version < FORMAT_VERSION:
        values = kind.upgraded(values, contents.version)
    return kind(**values)


def _checksum(arrays: list[Array]) -> int:
    checksum = 0
    for array in arrays:
        checksum = zlib.crc32(array.reshape(-1).view(np.uint8).data, checksum)
    return checksum


def save(path: Path, record: Record, lineage: Lineage, writing: str = "") -> None:
    """`writing` tells files of the same content apart, and is never read."""
    arrays: list[Array] = []
    text = json.dumps({"lineage": lineage, "content": _outline(record, arrays)})
    outline = np.frombuffer(text.encode(), np.uint8)
    # Nobody else has the temporary file open, and cluster file systems often refuse locks.
    with written_whole(path) as temporary, h5py.File(temporary, "w", locking=False, libver=("v110", "v110")) as file:
        file.attrs.update(format_version=FORMAT_VERSION, checksum=_checksum([outline, *arrays]), writing=writing)
        file["outline"] = outline
        group = file.create_group("arrays")
        for index, array in enumerate(arrays):
            group[str(index)] = array


def _read(path: Path) -> _Contents:
    try:
        with h5py.File(path, "r", locking=False) as file:
            version = int(file.attrs["format_version"])
            if version > FORMAT_VERSION:
                raise InputError(f"{path} has format {version}, from a newer omicsworth. Upgrade to read it.")
            outline = file["outline"][()]
            group = file["arrays"]
            arrays = [group[str(index)][()] for index in range(len(group))]
            if _checksum([outline, *arrays]) != file.attrs["checksum"]:
                raise ValueError("its checksum is wrong")
        return _Contents(json.loads(outline.tobytes()), arrays, version)
    except FileNotFoundError:
        raise InputError(f"{path} does not exist.") from None
    except (OSError, KeyError, ValueError, TypeError, RuntimeError):
        raise DamagedFileError(f"{path} is damaged, or is not a file that omicsworth wrote.") from None


def read_lineage(path: Path) -> Lineage:
    """Also verifies the whole file."""
    return _read(path).outline["lineage"]


def load(path: Path, kind: type[Kind]) -> tuple[Kind, Lineage]:
    """Only omicsworth's own records can be built, so a file never decides what code runs."""
    contents = _read(path)
    record = contents.outline["content"]
    if record["record"] != kind.__name__:
        raise InputError(f"{path} holds a {record['record']}, not a {kind.__name__}.")
    if contents.version < kind.oldest_format:
        raise InputError(f"{path} is a working file of an earlier omicsworth. Run the whole study to redo it.")
    try:
        return _restore(record, contents), contents.outline["lineage"]
    except InputError as problem:
        raise InputError(f"{path}: {problem}") from None

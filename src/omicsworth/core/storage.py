"""Records in HDF5 files: a JSON outline, one dataset per array, a checksum and a format version."""

import json
import zlib
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import h5py
import numpy as np

from omicsworth.core.arrays import Array
from omicsworth.core.atomic import written_whole
from omicsworth.core.records import Record, record_type
from omicsworth.errors import InputError

FORMAT_VERSION = 1
INPUT_HASH = "sha256 "
"""Starts the lineage entries that are input files."""
Kind = TypeVar("Kind", bound=Record)
Lineage = dict[str, str]
"""The hash of each settings file and input that a result was computed from."""


class DamagedFileError(InputError):
    pass


def _outline(value: Any, arrays: list[Array]) -> Any:
    if isinstance(value, Record):
        own = {field.name: _outline(getattr(value, field.name), arrays) for field in fields(value)}  # type: ignore[arg-type]
        return {"record": type(value).__name__, "fields": own}
    if isinstance(value, np.ndarray):
        transposed = value.ndim == 2 and not value.flags.c_contiguous
        arrays.append(np.ascontiguousarray(value.T if transposed else value))
        return {"array": len(arrays) - 1, "transposed": transposed}
    if isinstance(value, dict):
        return {"mapping": {key: _outline(item, arrays) for key, item in value.items()}}
    if isinstance(value, tuple | list):
        return [item if type(item) is str else _outline(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _restore(outline: Any, arrays: list[Array]) -> Any:
    if isinstance(outline, list):
        return tuple([item if type(item) is str else _restore(item, arrays) for item in outline])
    if not isinstance(outline, dict):
        return outline
    if "array" in outline:
        return arrays[outline["array"]].T if outline["transposed"] else arrays[outline["array"]]
    if "mapping" in outline:
        return {key: _restore(item, arrays) for key, item in outline["mapping"].items()}
    return record_type(outline["record"])(**{key: _restore(item, arrays) for key, item in outline["fields"].items()})


def _checksum(arrays: list[Array]) -> int:
    checksum = 0
    for array in arrays:
        checksum = zlib.crc32(array.reshape(-1).view(np.uint8).data, checksum)
    return checksum


def save(path: Path, record: Record, lineage: Lineage) -> None:
    arrays: list[Array] = []
    text = json.dumps({"lineage": lineage, "content": _outline(record, arrays)})
    outline = np.frombuffer(text.encode(), np.uint8)
    # Nobody else has the temporary file open, and cluster file systems often refuse locks.
    with written_whole(path) as temporary, h5py.File(temporary, "w", locking=False, libver=("v110", "v110")) as file:
        file.attrs.update(format_version=FORMAT_VERSION, checksum=_checksum([outline, *arrays]))
        file["outline"] = outline
        group = file.create_group("arrays")
        for index, array in enumerate(arrays):
            group[str(index)] = array


def _read(path: Path) -> tuple[Any, list[Array]]:
    try:
        with h5py.File(path, "r", locking=False) as file:
            if (version := file.attrs["format_version"]) > FORMAT_VERSION:
                raise InputError(f"{path} has format {version}, from a newer omicsworth. Upgrade to read it.")
            group = file["arrays"]
            outline, arrays = file["outline"][()], [group[str(index)][()] for index in range(len(group))]
            if _checksum([outline, *arrays]) != file.attrs["checksum"]:
                raise ValueError("its checksum is wrong")
        return json.loads(outline.tobytes()), arrays
    except FileNotFoundError:
        raise InputError(f"{path} does not exist.") from None
    except (OSError, KeyError, ValueError, TypeError, RuntimeError):
        raise DamagedFileError(f"{path} is damaged, or is not a file that omicsworth wrote.") from None


def read_lineage(path: Path) -> Lineage:
    """Also verifies the whole file."""
    return _read(path)[0]["lineage"]


def load(path: Path, kind: type[Kind]) -> tuple[Kind, Lineage]:
    """Only omicsworth's own records can be built, so a file never decides what code runs."""
    stored, arrays = _read(path)
    if (found := stored["content"]["record"]) != kind.__name__:
        raise InputError(f"{path} holds a {found}, not a {kind.__name__}.")
    return _restore(stored["content"], arrays), stored["lineage"]

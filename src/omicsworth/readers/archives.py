"""Take only the needed files out of a tar or zip archive, and nothing that could land outside the folder."""

import gzip
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from omicsworth.errors import InputError
from omicsworth.readers.limits import MOST_UNPACKED_BYTES, refuse_above

ENDINGS = (".tar.gz", ".tgz", ".tar", ".tar.bz2", ".tar.xz", ".zip")


class _Member(NamedTuple):
    name: str
    size: int
    is_file: bool
    open: Callable[[], IO[bytes] | None]


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(ENDINGS)


def _members(archive: Path) -> Iterator[_Member]:
    if archive.suffix.lower() == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                yield _Member(entry.filename, entry.file_size, not entry.is_dir(), partial(zipped.open, entry))
    else:
        with tarfile.open(archive) as packed:
            for info in packed:
                yield _Member(info.name, info.size, info.isfile(), partial(packed.extractfile, info))


def unpack(archive: Path, wanted: Callable[[PurePosixPath], bool], folder: Path) -> list[PurePosixPath]:
    """Writes the wanted files under `folder`, and returns the names of all. Links and devices are never created."""
    names = []
    total = 0
    try:
        for member in _members(archive):
            name = PurePosixPath(member.name.replace("\\", "/"))
            if name.is_absolute() or ".." in name.parts:
                raise InputError(
                    f'{archive}: the member "{member.name}" points outside the folder, so the archive is refused.'
                )
            total += member.size
            refuse_above(total, MOST_UNPACKED_BYTES, "bytes when unpacked", archive)
            if not member.is_file:
                continue
            names.append(name)
            if wanted(name) and (content := member.open()):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with content, (folder / name).open("wb") as copy:
                    shutil.copyfileobj(content, copy, 1 << 20)
    except (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError):
        raise InputError(f"{archive} is cut off, damaged or not an archive. Delete it and fetch it again.") from None
    return names

"""Tell whether an input has changed by its content, without reading a large file at every start."""

import hashlib
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from omicsworth.core.atomic import write_text
from omicsworth.core.cache import cache_folder
from omicsworth.errors import InputError
from omicsworth.readers.locations import file_hash

REMEMBERED_ABOVE_BYTES = 10_000_000
SETTLED_SECONDS = 3
"""A file's times are coarse, so one that has just changed could change again without showing it."""


def identity(path: Path) -> str:
    """Changes whenever the file does: unlike its date, the time of its last change cannot be set back."""
    status = path.stat()
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _note_file(path: Path, topic: str) -> Path:
    return cache_folder() / "hashes" / f"{hashlib.sha256(bytes(path.resolve())).hexdigest()[:32]}.{topic}"


def _read_note(path: Path, topic: str) -> str:
    with suppress(OSError, UnicodeError):
        return _note_file(path, topic).read_text()
    return ""


def _write_note(path: Path, topic: str, text: str) -> None:
    # Without the note the file is hashed again, which costs only time.
    with suppress(OSError):
        write_text(_note_file(path, topic), text)


def stamp(path: Path) -> str:
    """The SHA-256 of the file's content."""
    before = identity(path)
    noted_identity, _, noted_hash = _read_note(path, "content").partition("\n")
    if noted_identity == before:
        return noted_hash
    status = path.stat()
    is_settled = time.time() - status.st_ctime > SETTLED_SECONDS
    digest = file_hash(path)
    if status.st_size > REMEMBERED_ABOVE_BYTES and is_settled and identity(path) == before:
        _write_note(path, "content", f"{before}\n{digest}")
    return digest


def note_download(path: Path, digest: str) -> None:
    _write_note(path, "fetched", digest)


def is_as_fetched(path: Path) -> bool:
    """Whether a download is absent or is what its rule fetched, rather than a file that was put there by hand."""
    return not path.exists() or _read_note(path, "fetched") == stamp(path)


@contextmanager
def as_planned(paths: Sequence[Path], stamps: Sequence[str]) -> Iterator[None]:
    """Stop unless the files are what the plan saw, and stay so while they are read."""

    def refuse(changed: Sequence[Path]) -> None:
        if changed:
            raise InputError(f"{changed[0]} changed after the study was planned. Start the workflow again.")

    identities = [identity(path) for path in paths]
    refuse(paths if len(paths) != len(stamps) else [])
    refuse([path for path, planned in zip(paths, stamps, strict=True) if stamp(path) != planned])
    yield
    refuse([path for path, before in zip(paths, identities, strict=True) if identity(path) != before])

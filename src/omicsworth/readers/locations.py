"""From a source in the study file to the files that hold its table. Planning uses this, so it imports nothing heavy."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from omicsworth.core.cache import cache_folder
from omicsworth.errors import InputError, listing, suggestion
from omicsworth.readers import cbioportal
from omicsworth.readers.archives import is_archive, unpack
from omicsworth.study.sources import ModalitySource, Source


class Download(NamedTuple):
    url: str
    path: Path
    sha256: str | None


class Files(NamedTuple):
    tables: list[Path]
    sequenced: Path | None = None
    unpacked_in: str = ""

    def shown(self, path: Path) -> str:
        """A file from an archive is named by the archive, not by its temporary folder."""
        return str(path).removeprefix(f"{self.unpacked_in}/") if self.unpacked_in else str(path)

    @property
    def all(self) -> list[Path]:
        return self.tables + ([self.sequenced] if self.sequenced else [])


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def verify(found: str, expected: str | None, name: str) -> None:
    if expected and found != expected.lower():
        raise InputError(
            f"{name} has the checksum {found}, but the study file expects {expected}. The source has changed or "
            "the copy is damaged."
        )


def download_of(source: Source, cbioportal_url: str) -> Download | None:
    if source.cbioportal:
        name = f"{source.cbioportal}.tar.gz"
        return Download(f"{cbioportal_url.rstrip('/')}/{name}", cache_folder() / "downloads" / name, source.sha256)
    if source.url:
        ending = re.sub(r"[^\w.-]", "_", unquote(urlsplit(source.url).path).rpartition("/")[2], flags=re.ASCII)[-100:]
        name = f"{hashlib.sha256(source.url.encode()).hexdigest()[:12]}-{ending}"
        return Download(source.url, cache_folder() / "downloads" / name, source.sha256)
    return None


def _study_names(folder: Path, source: Source) -> list[str]:
    if isinstance(source, ModalitySource):
        return cbioportal.profile_names(folder, source.profile)
    return cbioportal.clinical_names(folder)


def find_files(paths: Sequence[Path], source: Source, study_folder: Path) -> Files:
    """Study folders are resolved to their tables. An archive stands for itself."""
    tables = []
    for path in paths:
        if not path.exists():
            beside = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
            raise InputError(f"{path} does not exist." + (f" {suggestion(path.name, beside)}" if beside else ""))
        tables += cbioportal.present(path, _study_names(path, source)) if path.is_dir() else [path]
    if not isinstance(source, ModalitySource):
        return Files(tables)
    if source.sequenced:
        if not (study_folder / source.sequenced).is_file():
            raise InputError(f"{study_folder / source.sequenced} does not exist.")
        return Files(tables[:1], study_folder / source.sequenced)
    listed = tables[0].parent / cbioportal.SEQUENCED
    return Files(
        tables[:1], listed if source.kind == "mutation" and listed.is_file() and not is_archive(tables[0]) else None
    )


def _unpack_needed(archive: Path, source: Source, folder: Path) -> Path:
    """The unpacked table or study folder."""
    member = source.member

    def is_member(name: PurePosixPath) -> bool:
        return f"/{name}".endswith(f"/{member}")

    names = unpack(archive, is_member if member else cbioportal.is_meta, folder)
    if member:
        found = list(filter(is_member, names))
        if len(found) != 1:
            raise InputError(f'{archive} has {len(found)} members "{member}". {suggestion(member, map(str, names))}')
        return folder / found[0]
    roots = sorted({name.parent for name in names if cbioportal.is_meta(name)}, key=lambda root: len(root.parts))
    if not roots:
        raise InputError(f"{archive} is not a cBioPortal study, so name one of {listing(names)} with `member`.")
    needed = {
        roots[0] / f"{name}{ending}" for name in _study_names(folder / roots[0], source) for ending in ("", ".gz")
    }
    unpack(archive, (needed | {roots[0] / cbioportal.SEQUENCED}).__contains__, folder)
    return folder / roots[0]


@contextmanager
def opened(paths: Sequence[Path], source: Source, study_folder: Path, scratch: Path | None = None) -> Iterator[Files]:
    """The source's tables, unpacked under `scratch` for as long as they are needed."""
    with TemporaryDirectory(prefix=".unpacked-", dir=scratch) as temporary:
        try:
            packed = {path for path in paths if is_archive(path) and path.is_file()}
            ready = [
                _unpack_needed(path, source, Path(temporary, path.name)) if path in packed else path for path in paths
            ]
            yield find_files(ready, source, study_folder)._replace(unpacked_in=temporary)
        except InputError as problem:
            raise InputError(str(problem).replace(f"{temporary}/", "")) from None

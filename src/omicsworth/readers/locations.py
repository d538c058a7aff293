"""From a source in the study file to the files that hold its table. Planning uses this, so it imports nothing heavy."""

import gzip
import hashlib
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from omicsworth.core.cache import cache_folder
from omicsworth.errors import InputError, listing, suggestion
from omicsworth.readers import cbioportal, formats
from omicsworth.readers.archives import is_archive, unpack
from omicsworth.readers.limits import MOST_FILES, refuse_above
from omicsworth.study.sources import ModalitySource, Source


class Download(NamedTuple):
    url: str
    path: Path
    sha256: str | None


class Files(NamedTuple):
    """The files behind one source."""

    tables: list[Path]
    sequenced: Path | None = None
    panels: cbioportal.GenePanels | None = None
    sample_folder: Path | None = None
    """If given, each of `tables` is one sample's, and lies in this folder."""
    unpacked_in: str = ""

    def shown(self, path: Path | str) -> str:
        """A file from an archive is named by the archive, not by its temporary folder."""
        return str(path).removeprefix(f"{self.unpacked_in}/") if self.unpacked_in else str(path)

    @property
    def all(self) -> list[Path]:
        files = list(self.tables)
        if self.sequenced:
            files.append(self.sequenced)
        if self.panels:
            files += self.panels.files
        return files


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def verify(found: str, expected: str | None, name: str) -> None:
    if expected and found != expected.lower():
        raise InputError(
            f"{name} has the checksum {found}, but the study file expects {expected}. The source has changed or "
            "the copy is damaged."
        )


def holds_samples_and_values(path: Path) -> bool:
    """Whether the file is a GEO series matrix, GCT or h5ad, which keep a sample's description apart from its values."""
    with suppress(OSError, EOFError, zlib.error), path.open("rb") as file:
        start = file.read(200)
        if start.startswith(b"\x1f\x8b"):
            file.seek(0)
            start = gzip.GzipFile(fileobj=file).read(200)
        first_line = start.decode("utf-8-sig", errors="replace").partition("\n")[0].strip('"\r')
        return start.startswith(b"\x89HDF") or formats.format_of_first_line(first_line) in (formats.GEO, formats.GCT)
    return False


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


def _require(path: Path) -> Path:
    if not path.exists():
        beside = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
        raise InputError(f"{path} does not exist." + (f" {suggestion(path.name, beside)}" if beside else ""))
    return path


def _could_fit(name: str, template: str | None) -> bool:
    """Whether a file within a folder could be a sample's. Hidden files never are."""
    if any(part.startswith(".") for part in name.split("/")):
        return False
    if template is None:
        return True
    pieces = template.replace("{id}", "*").split("*")
    return re.fullmatch(".*".join(map(re.escape, pieces)), name, re.IGNORECASE) is not None


def _sample_files(folder: Path, template: str | None) -> list[Path]:
    found = []
    # Pipelines often gather their outputs as links, so those to folders are followed, one level deep.
    linked = (path for link in folder.iterdir() if link.is_symlink() and link.is_dir() for path in link.rglob("*"))
    for number, path in enumerate(chain(folder.rglob("*"), linked), 1):
        refuse_above(number, MOST_FILES, "files", folder)
        if _could_fit(path.relative_to(folder).as_posix(), template) and path.is_file():
            found.append(path)
    if not found:
        lacking = f'no file like "{template}"' if template else "no files"
        raise InputError(f"{folder} is no cBioPortal study, and has {lacking}.")
    return sorted(set(found))


def find_files(paths: Sequence[Path], source: Source, study_folder: Path) -> Files:
    """Folders are resolved to their tables. An archive stands for itself."""
    tables = []
    for path in map(_require, paths):
        if not path.is_dir():
            tables.append(path)
        elif isinstance(source, ModalitySource) and not source.profile and not cbioportal.is_study(path):
            return Files(_sample_files(path, source.samples), sample_folder=path)
        else:
            tables += cbioportal.present(path, _study_names(path, source))
    if not isinstance(source, ModalitySource):
        return Files(tables)
    table = tables[0]
    sequenced = _require(study_folder / source.sequenced) if source.sequenced else None
    definitions = _require(study_folder / source.gene_panels) if source.gene_panels else None
    if is_archive(table) or source.kind not in ("mutation", "copy_number"):
        return Files([table], sequenced)
    if sequenced is None and source.kind == "mutation" and (table.parent / cbioportal.SEQUENCED).is_file():
        sequenced = table.parent / cbioportal.SEQUENCED
    return Files([table], sequenced, cbioportal.gene_panels(table, definitions))


def _unpack_member(archive: Path, member: str, folder: Path) -> Path:
    def is_member(name: PurePosixPath) -> bool:
        return f"/{name}".endswith(f"/{member}")

    names = unpack(archive, is_member, folder)
    found = list(filter(is_member, names))
    if len(found) != 1:
        raise InputError(f'{archive} has {len(found)} members "{member}". {suggestion(member, map(str, names))}')
    return folder / found[0]


def _unpack_needed(archive: Path, source: Source, folder: Path) -> Path:
    """The unpacked table, study or folder of samples."""
    if source.member:
        return _unpack_member(archive, source.member, folder)
    names = unpack(archive, cbioportal.is_meta, folder)
    roots = [name.parent for name in names if cbioportal.is_meta(name)]
    template = source.samples if isinstance(source, ModalitySource) else None
    if not roots and template:
        folder.mkdir(exist_ok=True)
        unpack(archive, lambda name: _could_fit(str(name), template), folder)
        return folder
    if not roots:
        raise InputError(
            f"{archive} is not a cBioPortal study, so name one of {listing(names)} with `member` or, if there is a "
            "file per sample, all with `samples`."
        )
    root = min(roots, key=lambda parent: (len(parent.parts), parent))
    data_names = _study_names(folder / root, source) + cbioportal.panel_matrix_names(folder / root)
    needed = {root / f"{name}{ending}" for name in data_names for ending in ("", ".gz")}
    needed.add(root / cbioportal.SEQUENCED)
    unpack(archive, lambda name: name in needed or name.match(cbioportal.PANEL_FILES), folder)
    return folder / root


@contextmanager
def opened(paths: Sequence[Path], source: Source, study_folder: Path, scratch: Path | None = None) -> Iterator[Files]:
    """The source's tables, unpacked under `scratch` for as long as they are needed."""
    packed = [path for path in paths if is_archive(path) and path.is_file()]
    if not packed:
        yield find_files(paths, source, study_folder)
        return
    with TemporaryDirectory(prefix=".unpacked-", dir=scratch) as temporary:
        try:
            ready = [
                _unpack_needed(path, source, Path(temporary, path.name)) if path in packed else path for path in paths
            ]
            yield find_files(ready, source, study_folder)._replace(unpacked_in=temporary)
        except InputError as problem:
            raise InputError(str(problem).replace(f"{temporary}/", "")) from None

"""Find the files of a cBioPortal study through its meta files, since their names change between releases."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from omicsworth.errors import InputError, listing

SEQUENCED = PurePosixPath("case_lists/cases_sequenced.txt")
CLINICAL_TYPES = ("PATIENT_ATTRIBUTES", "SAMPLE_ATTRIBUTES")


def is_meta(path: PurePosixPath) -> bool:
    return path.match("meta_*.txt")


def _metas(folder: Path) -> list[dict[str, str]]:
    metas = []
    for path in sorted(folder.glob("meta_*.txt")):
        pairs = (line.partition(":") for line in path.read_text(encoding="utf-8-sig", errors="replace").splitlines())
        meta = {key.strip(): value.strip() for key, _, value in pairs}
        if "data_filename" in meta:
            name = PurePosixPath(meta["data_filename"])
            if name.is_absolute() or ".." in name.parts:
                raise InputError(f'{path}: data_filename "{name}" points outside the study folder.')
            metas.append(meta)
    if not metas:
        raise InputError(f"{folder} has no meta_*.txt files, so it is not a cBioPortal study. Name a file instead.")
    return metas


def clinical_names(folder: Path) -> list[str]:
    """The patient table, then the sample table."""
    metas = _metas(folder)
    return [meta["data_filename"] for wanted in CLINICAL_TYPES for meta in metas if meta.get("datatype") == wanted]


def profile_names(folder: Path, profiles: Sequence[str]) -> list[str]:
    """The files of those `profiles` that the study has. Meta types mislead, so a profile is always named."""
    metas = [meta for meta in _metas(folder) if "stable_id" in meta]
    names = [
        meta["data_filename"]
        for wanted in profiles
        for meta in metas
        if wanted in (meta["stable_id"], meta["data_filename"])
    ]
    if not names:
        asked = (
            f"has no profile {listing(profiles)}" if profiles else "has several matrices, so name one with `profile`"
        )
        raise InputError(f"{folder} {asked}. It has {listing((meta['stable_id'] for meta in metas), 30)}.")
    return names


def present(folder: Path, names: Sequence[str]) -> list[Path]:
    """Those of the named files that are there, plain or compressed."""
    found = [
        path
        for name in names
        for path in [next(filter(Path.is_file, (folder / name, folder / f"{name}.gz")), None)]
        if path
    ]
    if not found:
        raise InputError(f"{folder}: its meta files name {listing(names) or 'no clinical table'}, which is not there.")
    return found

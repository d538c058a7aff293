"""Find the files of a cBioPortal study through its meta files, since their names change between releases."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from omicsworth.errors import InputError, listing

SEQUENCED = PurePosixPath("case_lists/cases_sequenced.txt")
CLINICAL_TYPES = ("PATIENT_ATTRIBUTES", "SAMPLE_ATTRIBUTES")
PANEL_FILES = "*gene_panel*.txt"


class GenePanels(NamedTuple):
    """Where a study says which genes were tested in each sample of one profile."""

    profile: str
    matrix: Path | None
    """The table of each sample's panel."""
    of_all_samples: str
    """The panel that the profile's meta file names, if any."""
    definitions: list[Path]

    @property
    def files(self) -> list[Path]:
        return [self.matrix, *self.definitions] if self.matrix else self.definitions


def is_meta(path: PurePosixPath) -> bool:
    return path.match("meta_*.txt")


def is_study(folder: Path) -> bool:
    return any(folder.glob("meta_*.txt"))


def read_fields(path: Path) -> dict[str, str]:
    """The "key: value" lines of a meta file or a gene panel."""
    pairs = (line.partition(":") for line in path.read_text(encoding="utf-8-sig", errors="replace").splitlines())
    return {key.strip(): value.strip() for key, _, value in pairs}


def metas(folder: Path) -> list[dict[str, str]]:
    """The meta files that describe a data file."""
    found = []
    for path in sorted(folder.glob("meta_*.txt")):
        meta = read_fields(path)
        if "data_filename" in meta:
            name = PurePosixPath(meta["data_filename"])
            if name.is_absolute() or ".." in name.parts:
                raise InputError(f'{path}: data_filename "{name}" points outside the study folder.')
            found.append(meta)
    return found


def _study_metas(folder: Path) -> list[dict[str, str]]:
    if not (found := metas(folder)):
        raise InputError(f"{folder} has no meta_*.txt files, so it is not a cBioPortal study. Name a file instead.")
    return found


def clinical_names(folder: Path) -> list[str]:
    """The patient table, then the sample table."""
    found = _study_metas(folder)
    return [meta["data_filename"] for wanted in CLINICAL_TYPES for meta in found if meta.get("datatype") == wanted]


def profile_names(folder: Path, profiles: Sequence[str]) -> list[str]:
    """The files of those `profiles` that the study has. Meta types mislead, so a profile is always named."""
    found = [meta for meta in _study_metas(folder) if "stable_id" in meta]
    names = [
        meta["data_filename"]
        for wanted in profiles
        for meta in found
        if wanted in (meta["stable_id"], meta["data_filename"])
    ]
    if not names:
        asked = (
            f"has no profile {listing(profiles)}" if profiles else "has several matrices, so name one with `profile`"
        )
        raise InputError(f"{folder} {asked}. It has {listing((meta['stable_id'] for meta in found), 30)}.")
    return names


def panel_matrix_names(folder: Path) -> list[str]:
    types = ("genetic_alteration_type", "datatype")
    return [meta["data_filename"] for meta in metas(folder) if "GENE_PANEL_MATRIX" in map(meta.get, types)]


def existing(folder: Path, names: Sequence[str]) -> list[Path]:
    """Those of the named files that are there, plain or compressed."""
    found = (next(filter(Path.is_file, (folder / name, folder / f"{name}.gz")), None) for name in names)
    return [path for path in found if path]


def present(folder: Path, names: Sequence[str]) -> list[Path]:
    """As `existing`, but at least one must be there."""
    if not (found := existing(folder, names)):
        raise InputError(f"{folder}: its meta files name {listing(names) or 'no clinical table'}, which is not there.")
    return found


def gene_panels(table: Path, definitions_folder: Path | None) -> GenePanels | None:
    """The panels of a file that lies in a study, if the study has any."""
    folder = table.parent
    described = [meta for meta in metas(folder) if table.name in (meta["data_filename"], f"{meta['data_filename']}.gz")]
    if not described:
        return None
    matrices = existing(folder, panel_matrix_names(folder))
    of_all_samples = described[0].get("gene_panel", "")
    if not matrices and not of_all_samples:
        return None
    found = definitions_folder.rglob("*.txt") if definitions_folder else folder.rglob(PANEL_FILES)
    definitions = sorted(path for path in found if path not in matrices and not path.name.startswith("meta_"))
    return GenePanels(described[0].get("stable_id", ""), next(iter(matrices), None), of_all_samples, definitions)

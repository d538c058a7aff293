"""Read one source into its HDF5 file."""

from collections.abc import Sequence
from pathlib import Path

from omicsworth.core.storage import INPUT_HASH
from omicsworth.readers.assay import Assay, AssayIndex
from omicsworth.readers.assay_file import read_assay
from omicsworth.readers.clinical import ClinicalTable
from omicsworth.readers.clinical_file import read_clinical
from omicsworth.readers.feature_matching import only_shared_features
from omicsworth.readers.locations import Files, find_files, opened, verify
from omicsworth.study.settings import IngestSettings
from omicsworth.workflow.jobs.running import Job
from omicsworth.workflow.stamps import as_planned, stamp


def _input_name(path: Path, files: Files) -> str:
    """Samples' files often share a name, and differ in their folder."""
    return path.relative_to(files.sample_folder).as_posix() if files.sample_folder else path.name


def read_source(
    settings: IngestSettings,
    clinical: ClinicalTable | None,
    scratch: Path | None,
    shared: Sequence[Assay | AssayIndex] = (),
) -> tuple[ClinicalTable | Assay, dict[str, str]]:
    """The table, and the hash of each file that it came from. `shared` are the assays of `settings.shared_with`."""
    source = settings.modality or settings.clinical
    paths = list(map(Path, settings.paths))
    hashes = {path.name: stamp(path) for path in paths if path.is_file()}
    if source.sha256:
        verify(hashes[paths[0].name], source.sha256, str(paths[0]))
    with opened(paths, source, Path(settings.study_folder), scratch) as files:
        named = {_input_name(path, files): path for path in files.all}
        hashes |= {name: stamp(path) for name, path in named.items() if name not in hashes}
        if settings.modality is None or clinical is None:
            return read_clinical(files.tables, settings.clinical, files.shown), hashes
        id_names = settings.clinical.id, settings.clinical.sample_id
        assay = read_assay(files, settings.modality, clinical.roster(), id_names)
    for cohort, other in zip(settings.shared_with, shared, strict=True):
        assay = only_shared_features(assay, other, cohort)
    return assay, hashes


def ingest(
    job: Job[IngestSettings], clinical: str | None, output: str, index: str | None, shared: Sequence[str] = ()
) -> None:
    settings = job.settings
    clinical_table = job.read(clinical, ClinicalTable) if clinical else None
    shared_indexes = [job.read(path, AssayIndex) for path in shared]
    planned_files = []
    if settings.stamps:
        paths = list(map(Path, settings.paths))
        planned_files = find_files(paths, settings.modality or settings.clinical, Path(settings.study_folder)).all
    with as_planned(planned_files, settings.stamps):
        table, hashes = read_source(settings, clinical_table, Path(output).parent, shared_indexes)
    job.lineage |= {f"{INPUT_HASH}{job.settings.scope}/{name}": digest for name, digest in hashes.items()}
    if index and isinstance(table, Assay):
        job.write(index, table.index())
    job.write(output, table)

"""Read one source into its HDF5 file."""

from dataclasses import replace
from pathlib import Path

from omicsworth.core.storage import INPUT_HASH
from omicsworth.readers.assay import Assay
from omicsworth.readers.assay_file import read_assay
from omicsworth.readers.clinical import ClinicalTable, read_clinical
from omicsworth.readers.locations import find_files, opened, verify
from omicsworth.study.settings import IngestSettings
from omicsworth.workflow.jobs.running import Job
from omicsworth.workflow.stamps import as_planned, stamp


def read_source(
    settings: IngestSettings, clinical: ClinicalTable | None, scratch: Path | None
) -> tuple[ClinicalTable | Assay, dict[str, str]]:
    """The table, and the hash of each file that it came from."""
    source, paths = settings.modality or settings.clinical, list(map(Path, settings.paths))
    hashes = {path.name: stamp(path) for path in paths if path.is_file()}
    if source.sha256:
        verify(hashes[paths[0].name], source.sha256, str(paths[0]))
    with opened(paths, source, Path(settings.study_folder), scratch) as files:
        hashes |= {path.name: stamp(path) for path in files.all if path.name not in hashes}
        if settings.modality is None or clinical is None:
            return read_clinical(files.tables, settings.clinical, files.shown), hashes
        id_names = settings.clinical.id, settings.clinical.sample_id
        assay = read_assay(files.tables[0], settings.modality, clinical.roster(), id_names, files.sequenced)
        return replace(assay, file=files.shown(files.tables[0])), hashes


def ingest(job: Job[IngestSettings], clinical: str | None, output: str, index: str | None) -> None:
    settings = job.settings
    clinical_table = job.read(clinical, ClinicalTable) if clinical else None
    planned_files = []
    if settings.stamps:
        paths = list(map(Path, settings.paths))
        planned_files = find_files(paths, settings.modality or settings.clinical, Path(settings.study_folder)).all
    with as_planned(planned_files, settings.stamps):
        table, hashes = read_source(settings, clinical_table, Path(output).parent)
    job.lineage |= {f"{INPUT_HASH}{job.settings.scope}/{name}": digest for name, digest in hashes.items()}
    if index and isinstance(table, Assay):
        job.write(index, table.index())
    job.write(output, table)

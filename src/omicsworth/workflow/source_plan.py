"""One table of a cohort: where its files are, and what its ingest job is told."""

from functools import cached_property
from pathlib import Path

from omicsworth.errors import InputError
from omicsworth.readers.locations import download_of, find_files, holds_samples_and_values
from omicsworth.study.fields import CLINICAL, narrowed
from omicsworth.study.loading import Study
from omicsworth.study.settings import IngestSettings
from omicsworth.study.sources import ClinicalSource, ModalitySource, Source
from omicsworth.workflow.demo import demo_files
from omicsworth.workflow.stamps import is_as_fetched, stamp


class SourcePlan:
    """`folder` is the study file's."""

    def __init__(self, study: Study, folder: Path, is_demo: bool, cohort_name: str, name: str) -> None:
        self.cohort_name = cohort_name
        self.name = name
        self._folder = folder
        self._cohort = study.cohorts[cohort_name]
        self.source: Source = self._cohort.clinical if name == CLINICAL else self._cohort.modalities[name]
        self.download = download_of(self.source, study.cbioportal_url)
        self.paths = [self.download.path] if self.download else [folder / path for path in self.source.path]
        is_generated = is_demo and set(self.paths) <= set(demo_files(folder))
        self.is_made_by_a_rule = bool(self.download) or is_generated
        self._validating = [
            SourcePlan(study, folder, is_demo, other_name, name)
            for other_name, other in sorted(study.cohorts.items())
            if other.validates == cohort_name and other.shared_features and name in other.modalities
        ]
        self._study = study

    @cached_property
    def shared_with(self) -> list[str]:
        """The validation cohorts that limit this assay to the features which they have too."""
        return [source.cohort_name for source in self._validating if source._is_used()]

    def _is_used(self) -> bool:
        clinical = SourcePlan(self._study, self._folder, False, self.cohort_name, CLINICAL)
        in_a_task = any(self.name in self._cohort.assays_of(task) for task in self._cohort.tasks.values())
        return in_a_task and not (self.is_absent or clinical.is_absent)

    def _refuse_whole_clinical_table(self) -> None:
        """As an assay it would bring the outcome with it, unless its format keeps the two apart."""
        source = self.source
        if not isinstance(source, ModalitySource) or source.columns or source.profile or source.member or source.sheet:
            return
        if source.value or not set(source.path) & set(self._cohort.clinical.path):
            return
        if not holds_samples_and_values(self.paths[0]):
            raise InputError(
                f'Modality "{self.name}" of cohort "{self.cohort_name}" is read from the clinical table, so it needs '
                "`columns`, or `profile` in a cBioPortal study."
            )

    @property
    def is_absent(self) -> bool:
        return self.source.optional and not self.download and not all(path.exists() for path in self.paths)

    @cached_property
    def sample_files(self) -> list[Path]:
        """Empty, unless the source is a folder with a file per sample."""
        if not any(map(Path.is_dir, self.paths)):
            return []
        files = find_files(self.paths, self.source, self._folder)
        return files.tables if files.sample_folder else []

    @cached_property
    def settings(self) -> IngestSettings:
        self._refuse_whole_clinical_table()
        # What a rule makes may not exist yet, and Snakemake follows it by its date.
        follows_date = is_as_fetched(self.download.path) if self.download else self.is_made_by_a_rule
        files = [] if follows_date else find_files(self.paths, self.source, self._folder).all
        return IngestSettings(
            cohort=self.cohort_name,
            name=self.name,
            clinical=narrowed(self._cohort.clinical, ClinicalSource),
            modality=None if self.name == CLINICAL else narrowed(self.source, ModalitySource),
            paths=list(map(str, self.paths)),
            study_folder=str(self._folder),
            stamps=list(map(stamp, files)),
            shared_with=self.shared_with,
        )

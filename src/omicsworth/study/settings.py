"""What each stage is told: just the options that it uses, so that the others can change without redoing it."""

import sys
from pathlib import Path
from typing import ClassVar, Literal

from omicsworth.study.cohorts import Task
from omicsworth.study.fields import Matcher, Section
from omicsworth.study.keys import ModelKey
from omicsworth.study.methods import MethodCall
from omicsworth.study.options import Protocol
from omicsworth.study.sources import ClinicalSource, ModalitySource
from omicsworth.study.steps import BaseStep, ChoiceStep, CombinedStep, Comparison, DerivedStep, SelectionStep, Step


class Settings(Section):
    stage: ClassVar[str]
    cohort: str = ""
    name: str = ""

    @property
    def scope(self) -> str:
        return f"{self.cohort}/{self.name}" if self.cohort else "study"

    @property
    def calls(self) -> list[MethodCall]:
        """The methods that the stage runs."""
        return []


class IngestSettings(Settings):
    stage = "ingest"
    clinical: ClinicalSource
    modality: ModalitySource | None
    paths: list[str]
    study_folder: str
    stamps: list[str]
    """The hash of each file, or none for files that the workflow itself fetches or writes."""
    shared_with: list[str] = []
    """The validation cohorts in whose assay of the same name a feature must be, to be kept."""


class TaskSettings(Settings):
    stage = "define_task"
    task: Task
    filters: list[tuple[str, Matcher]]
    predictors: list[str]
    types: dict[str, Literal["numeric", "ordinal", "nominal"] | list[str]]
    fill: dict[str, str]
    drop_incomplete: bool
    batch: str | None
    folds: int
    folds_stamp: str | None
    shuffle_seed: int | None
    external: bool
    kinds: dict[str, str]


class UserCode(Section):
    """Where a study's own learners are imported from, and the hash of each module that is not an installed one."""

    folder: str
    hashes: dict[str, str]

    def make_importable(self) -> None:
        """Installed modules come first, so that none of them is shadowed."""
        folder = str(Path(self.folder).resolve())
        if folder not in sys.path:
            sys.path.append(folder)


class FoldSettings(Settings):
    seed: int
    inner_folds: int


class LearningSettings(FoldSettings):
    """Of a stage that may run a user's learner."""

    user_code: UserCode | None


class Recipe(Section):
    """How one assay is to be normalized. A step that is None is decided from the kind and the training values."""

    kind: str = "other"
    adapt: bool = True
    impute: str | None = None
    log: bool | None = None
    depth: bool | None = None
    thin: bool = True
    filter: bool | Literal["intensities"] = False
    combat: bool | None = None
    clip: float = 0.0
    smallest_batch: int = 1


class ScreenSettings(Settings):
    stage = "screen_task"
    recipes: dict[str, Recipe]
    fewest_groups: int
    """How many groups each stratum needs, once replicates are merged."""
    audit: bool


class NormalizeSettings(Settings):
    stage = "normalize"
    seed: int
    folds: int
    recipes: dict[str, Recipe]
    whole_cohort: bool
    whole_cohort_selections: list[SelectionStep]

    @property
    def calls(self) -> list[MethodCall]:
        return [step.selector for step in self.whole_cohort_selections]


class SelectSettings(FoldSettings):
    stage = "select_features"
    steps: list[SelectionStep]

    @property
    def calls(self) -> list[MethodCall]:
        return [step.selector for step in self.steps]


class FitSettings(LearningSettings):
    stage = "fit_models"
    steps: list[BaseStep]

    @property
    def calls(self) -> list[MethodCall]:
        return [step.learner for step in self.steps]


class IntegrateSettings(LearningSettings):
    stage = "integrate_models"
    steps: list[DerivedStep]

    @property
    def calls(self) -> list[MethodCall]:
        return [step.learner for step in self.steps if not isinstance(step, ChoiceStep)]


class AggregateSettings(Settings):
    stage = "aggregate"
    seed: int
    repeats: int
    folds: int
    steps: list[Step]
    super_learners: list[CombinedStep]
    """Those to score by bootstrap bias correction."""
    correct_best_on_test: bool
    whole_cohort: bool

    @property
    def calls(self) -> list[MethodCall]:
        return [step.learner for step in self.super_learners]


class ModelSettings(Settings):
    stage = "save_model"
    key: ModelKey
    labels: dict[str, str]
    """The saved model and `best` in words, by name."""
    outcome: str
    kinds: dict[str, str]
    id_column: str
    sample_column: str
    batch_column: str | None
    whole_cohort: bool


class ValidateSettings(Settings):
    stage = "validate_model"
    developed_on: str
    same_source: bool
    same_batches: bool
    """Only within one clinical table does a name such as "1" mean the same batch in both cohorts."""


class TaskOutline(Section):
    """What the tables and the report need to know of a task."""

    cohort: str
    name: str
    outcome: str
    kinds: dict[str, str]
    reference: str
    steps: list[Step]
    comparisons: list[Comparison]
    final_key: ModelKey
    batch: str | None
    group: str | None
    synthetic: bool
    control_of: str | None


class CompareSettings(Settings):
    stage = "compare"
    seed: int
    protocol_name: str
    protocol: Protocol
    tasks: list[TaskOutline]
    left_out: list[str]
    """The optional sources that were absent."""


class ReportSettings(CompareSettings):
    stage = "report"
    title: str

"""What each job is told. A job reads its frozen settings file, never the study file, which may have been edited since.

A settings file is named by a hash of its content: just the options that its stage uses, and the code that it runs.
"""

import hashlib
from functools import cache, cached_property
from pathlib import Path
from typing import ClassVar, Literal

from omicsworth.study.cohorts import Task
from omicsworth.study.fields import Matcher, Section
from omicsworth.study.methods import REGISTRY
from omicsworth.study.model_plan import BaseStep, ChoiceStep, CombinedStep, CompactStep, Comparison, SelectionStep, Step
from omicsworth.study.options import Protocol
from omicsworth.study.sources import ClinicalSource, ModalitySource

PACKAGE = Path(__file__).parents[1]
_CORE = ("core", "outcomes")
_FITTING = (
    "normalization", "selection", "learners", "evaluation",
    "workflow/jobs/fold_files.py",
)  # fmt: skip


def _files_of(*roles: str) -> list[str]:
    modules = {method.implementation.partition(":")[0] for method in REGISTRY.values() if method.role in roles}
    return [f"{module.replace('.', '/')}.py" for module in sorted(modules)]


@cache
def code_hash(stage: str, sources: tuple[str, ...]) -> str:
    digest = hashlib.sha256()
    for source in (*_CORE, "workflow/jobs", *sources):
        path = PACKAGE / source
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.suffix in (".py", ".html", ".css"):
                digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


class Settings(Section):
    stage: ClassVar[str]
    sources: ClassVar[tuple[str, ...]]
    cohort: str = ""
    name: str = ""

    @property
    def scope(self) -> str:
        return f"{self.cohort}/{self.name}" if self.cohort else "study"

    @cached_property
    def text(self) -> str:
        return self.model_dump_json(indent=1)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256((code_hash(self.stage, self.sources) + self.text).encode()).hexdigest()[:16]

    @property
    def file_name(self) -> str:
        return f"{self.stage}-{self.digest}.json"


class IngestSettings(Settings):
    stage, sources = "ingest", ("cohort", "readers")
    clinical: ClinicalSource
    modality: ModalitySource | None
    paths: list[str]
    study_folder: str
    stamps: list[str]
    """The local files' content, or for a very large one its size and time."""


class TaskSettings(Settings):
    stage, sources = "define_task", ("cohort", "readers")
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


class FoldSettings(Settings):
    seed: int
    inner_folds: int


class RecipeSettings(Section):
    kind: str
    impute: str | None
    log: bool | None
    filter: bool | None
    combat: bool | None
    clip: float
    smallest_batch: int


class NormalizeSettings(Settings):
    stage, sources = "normalize", _FITTING
    seed: int
    folds: int
    recipes: dict[str, RecipeSettings]
    whole_cohort: bool
    whole_cohort_selections: list[SelectionStep]


class SelectSettings(FoldSettings):
    stage, sources = "select_features", _FITTING
    steps: list[SelectionStep]


class FitSettings(FoldSettings):
    stage, sources = "fit_models", (*_FITTING, *_files_of("kernel", "hybrid"))
    steps: list[BaseStep]


class IntegrateSettings(FoldSettings):
    stage, sources = "integrate_models", (*_FITTING, "integration")
    steps: list[ChoiceStep | CompactStep | CombinedStep]


class AggregateSettings(Settings):
    stage, sources = "aggregate", ("statistics", "results")
    seed: int
    repeats: int
    folds: int
    steps: list[Step]
    super_learners: list[CombinedStep]
    """Those to score by bootstrap bias correction."""
    correct_best_on_test: bool
    whole_cohort: bool


class ModelSettings(Settings):
    stage, sources = "save_model", ("model",)
    key: str
    outcome: str
    kinds: dict[str, str]
    id_column: str
    sample_column: str
    batch_column: str | None
    whole_cohort: bool


class ValidateSettings(Settings):
    stage, sources = "validate_model", ("model", "statistics")
    developed_on: str
    same_source: bool


class TaskOutline(Section):
    """What the tables and the report need to know of a task."""

    cohort: str
    name: str
    outcome: str
    kinds: dict[str, str]
    reference: str
    comparisons: list[Comparison]
    final_key: str
    batch: str | None
    group: str | None
    synthetic: bool
    control_of: str | None


class CompareSettings(Settings):
    stage = "compare"
    sources: ClassVar[tuple[str, ...]] = ("statistics", "results", "study/naming.py")
    seed: int
    protocol_name: str
    protocol: Protocol
    tasks: list[TaskOutline]
    left_out: list[str]
    """The optional sources that were absent."""


class ReportSettings(CompareSettings):
    stage, sources = "report", ("report", "study/naming.py")
    title: str

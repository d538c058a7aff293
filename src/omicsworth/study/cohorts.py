"""The part of the study file that describes the data."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from omicsworth.errors import suggestion
from omicsworth.study.fields import CLINICAL, Count, Matcher, Name, OneOrMore, Positive, Section, Text, Value
from omicsworth.study.sources import ClinicalSource, ModalitySource


class Clinical(ClinicalSource):
    """The clinical table, with outcomes and predictors."""

    predictors: OneOrMore[Text] = []
    """The columns that models may use. Nothing is used unless it is listed."""
    types: dict[str, Literal["numeric", "ordinal", "nominal"] | list[Value]] = {}
    """A predictor's type, where the inferred one is wrong. A list gives an ordinal one's levels from low to high."""
    fill: dict[str, Value] = {}
    """A constant for a predictor's missing values, in place of imputation."""
    drop_incomplete: bool = False
    """Leave out the patients who lack a predictor."""

    @model_validator(mode="after")
    def _names_are_predictors(self) -> Self:
        for name in (*self.types, *self.fill):
            if name not in self.predictors:
                raise ValueError(
                    f'"{name}" in `types` or `fill` is not a predictor. {suggestion(name, self.predictors)}'
                )
        if self.id in self.predictors:
            raise ValueError(f'the id column "{self.id}" cannot be a predictor')
        return self


class Modality(ModalitySource):
    """One assay."""

    impute: Literal["mean", "median"] | None = None
    """By default the median for calls and copy number, and otherwise the mean. If it is set, no gaps are marked."""
    log: bool | None = None
    """Take log2(x + 1), or no log at all. By default, amounts get a log that is fitted to each feature."""
    depth: bool | None = None
    """Scale each library. By default for counts and raw intensities of at least 50 features, or 10 taxa."""
    filter: bool | None = None
    """Apply Polewko-Klim's intensity and variation filter. By default as `normalization.filter` says."""
    combat: bool | None = None
    """Correct for the cohort's `batch`. By default for all but calls, copy number, mutations and genotypes."""
    shape: tuple[Count, Count] | None = None
    """About how many patients and features there are, so that costs can be planned before a download."""

    @model_validator(mode="after")
    def _one_file(self) -> Self:
        if len(self.path) > 1:
            raise ValueError("a modality is read from one file")
        return self


class Task(Section):
    """A binary outcome."""

    column: Text
    """The clinical column that holds the outcome, or the event status."""
    positive: Matcher
    """The values of class 1."""
    negative: Matcher
    """The values of class 0."""
    exclude: Matcher = Matcher()
    """Values whose patients are left out. Any other value that is not missing is an error."""
    time: OneOrMore[Text] = []
    """The column with the time to the event or to the last follow-up. Of several, the first with a value counts."""
    horizon: Positive | None = None
    """Class 1 had the event by this time and class 0 was followed beyond it. Weights make up for the others."""
    where: dict[str, Matcher] = {}
    """Use only the patients whose values match, in each of these columns."""
    exclude_predictors: OneOrMore[Text] = []
    """Predictors that this task must not use, such as proxies of its outcome."""
    modalities: OneOrMore[Name] | None = None
    """The assays to use, if not all. Patients need only these."""
    group: Text | None = None
    """A column whose equal values stay in one fold: family, donor or site. By default the cohort's `group`."""
    unit: Literal["patient", "sample"] | None = None
    """With `sample`, each sample is analysed, and a patient's stay in one fold. That is the default where `group` is
    the patient and a patient's samples differ in the outcome."""
    folds: Text | None = None
    """A table of folds to use, with the columns `patient`, `repeat` and `fold`, such as an earlier run's export."""

    @field_validator("time", mode="before")
    @classmethod
    def _null_is_no_column(cls, given: object) -> object:
        return [] if given is None else given

    @property
    def outcome_columns(self) -> list[str]:
        return [self.column, *self.time]

    @property
    def outcome_kind(self) -> str:
        """Methods declare which kinds they support."""
        return "binary"

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if bool(self.time) != (self.horizon is not None):
            raise ValueError("`time` and `horizon` go together")
        if self.positive.is_empty or self.negative.is_empty:
            raise ValueError("`positive` and `negative` each need at least one value or limit")
        return self


class Cohort(Section):
    """One set of patients."""

    clinical: Clinical
    modalities: dict[Name, Modality] = {}
    tasks: Annotated[dict[Name, Task], Field(min_length=1)]
    batch: Text | None = None
    """The clinical column of batches, for ComBat."""
    group: Text | None = None
    """The default `group` of the tasks. If it is the `batch`, whole sites are held out and ComBat is skipped."""
    where: dict[str, Matcher] = {}
    """A filter for every task, written as a task's `where`."""
    validates: Name | None = None
    """Another cohort, whose final models are scored on this one's tasks of the same name. Nothing is fitted here."""
    shared_features: bool = False
    """With `validates`: fit that cohort's models only on the features that this one's assays have too."""
    synthetic: bool = False
    """Say in the report that the data are generated."""

    def predictors_of(self, task: Task) -> list[str]:
        return sorted(set(self.clinical.predictors) - set(task.exclude_predictors))

    def assays_of(self, task: Task) -> list[str]:
        return sorted(self.modalities if task.modalities is None else set(task.modalities) - {CLINICAL})

    @model_validator(mode="after")
    def _tasks_fit_the_data(self) -> Self:
        if CLINICAL in map(str.lower, self.modalities):
            raise ValueError(f'the name "{CLINICAL}" is reserved: give the modality another')
        if self.shared_features and not self.validates:
            raise ValueError("`shared_features` is for a cohort that `validates` another")
        for name, task in self.tasks.items():
            self._check_task(name, task)
        return self

    def _check_task(self, name: str, task: Task) -> None:
        for word in sorted(set(self.assays_of(task)) - set(self.modalities)):
            raise ValueError(f'task "{name}" names the unknown modality "{word}". {suggestion(word, self.modalities)}')
        predictors = self.clinical.predictors
        for word in sorted(set(task.exclude_predictors) - set(predictors)):
            raise ValueError(f'task "{name}" names the unknown predictor "{word}". {suggestion(word, predictors)}')
        outcome = set(map(str.casefold, task.outcome_columns))
        for predictor in self.predictors_of(task):
            if predictor.casefold() in outcome:
                raise ValueError(f'"{predictor}" defines task "{name}", so add it to that task\'s `exclude_predictors`')
        if not self.predictors_of(task) and not self.assays_of(task):
            raise ValueError(f'task "{name}" has neither predictors nor modalities')

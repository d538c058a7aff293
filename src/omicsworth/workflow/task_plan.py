"""One task of a study: its modalities, folds and models, and what each of its stages is told."""

from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from omicsworth.core.seeds import derive_seed
from omicsworth.errors import InputError, suggestion
from omicsworth.readers.locations import find_files
from omicsworth.study import settings as told
from omicsworth.study.fields import CLINICAL, narrowed
from omicsworth.study.fold_names import FINAL, fold_names
from omicsworth.study.keys import BEST
from omicsworth.study.loading import Study
from omicsworth.study.methods.selector_methods import BORUTA
from omicsworth.study.model_plan import ModelPlan
from omicsworth.study.naming import outcome_in_words
from omicsworth.study.options import fewest_groups
from omicsworth.study.steps import CombinedStep, Step
from omicsworth.workflow.code_hash import user_code_hash
from omicsworth.workflow.source_plan import SourcePlan
from omicsworth.workflow.stamps import stamp

CROSS_VALIDATION = (
    "define_task",
    "screen_task",
    "normalize",
    "select_features",
    "fit_models",
    "integrate_models",
    "aggregate",
)


class StudyContext(NamedTuple):
    """What the tasks of a study share."""

    study: Study
    folder: Path
    sources: Mapping[tuple[str, str], SourcePlan]
    models_for: Callable[[tuple[tuple[str, str], ...]], ModelPlan]


class TaskPlan:
    """`control` numbers a run on shuffled labels; 0 is the real task. Each stage's settings bear the stage's name."""

    def __init__(self, context: StudyContext, cohort_name: str, task_name: str, control: int = 0) -> None:
        self._context = context
        self.study = context.study
        self.cohort_name = cohort_name
        self.cohort = self.study.cohorts[cohort_name]
        self.name = f"{task_name}-shuffled{control}" if control else task_name
        self.control_of = task_name if control else None
        task = self.cohort.tasks[task_name]
        self.task = task.model_copy(update={"group": task.group or self.cohort.group})
        self.assays = [name for name in self.cohort.assays_of(task) if (cohort_name, name) in context.sources]
        self.predictors = self.cohort.predictors_of(task)
        self.kinds: dict[str, str] = {CLINICAL: CLINICAL} if self.predictors else {}
        self.kinds |= {name: self.cohort.modalities[name].kind for name in self.assays}
        self.is_external = self.cohort.validates is not None
        self.has_model = not (control or self.is_external)
        self.folds = [] if self.is_external else fold_names(self.study.cv.repeats, self.study.cv.folds)
        self.all_folds = [*self.folds, FINAL] if self.has_model else self.folds
        self._seed = derive_seed(self.study.seed, cohort_name, self.name)

    @cached_property
    def models(self) -> ModelPlan:
        return self._context.models_for(tuple(self.kinds.items()))

    @property
    def stages(self) -> tuple[str, ...]:
        if self.is_external:
            return "define_task", "screen_task", "validate_model"
        return (*CROSS_VALIDATION, "save_model") if self.has_model else CROSS_VALIDATION

    @property
    def corrects_batches(self) -> bool:
        """Where the batch is what is held out, no test row's batch could have been estimated."""
        return self.cohort.batch is not None and self.cohort.batch.casefold() != (self.task.group or "").casefold()

    def settings(self, stage: str) -> told.Settings:
        return getattr(self, stage)

    def check_models(self) -> None:
        """Refuse a method that cannot fit this outcome, and a final model that cannot be saved."""
        if self.is_external:
            return
        for call in self.models.calls:
            if self.task.outcome_kind not in call.method.outcomes:
                raise InputError(
                    f'"{call.name}" cannot fit task "{self.name}", whose outcome is {self.task.outcome_kind}.'
                )
        steps = {step.key: step for step in self.models.steps}
        key = self.models.final_key
        if key not in steps:
            choices = suggestion(str(key), map(str, steps))
            raise InputError(f'final: "{key}" is not fitted in task "{self.name}". {choices}')
        if steps[key].is_foreign:
            raise InputError(f'final: "{key}" runs a learner of your own, and a saved model runs no code but ours.')

    @cached_property
    def define_task(self) -> told.TaskSettings:
        clinical = self.cohort.clinical
        folder = self._context.folder
        folds_file = None
        if self.task.folds and not self.control_of:
            folds_file = find_files([folder / self.task.folds], clinical, folder).tables[0]
        resolved: dict[str, object] = {
            "folds": str(folds_file) if folds_file else None,
            "modalities": self.assays,
            "where": {},
            "exclude_predictors": [],
        }
        return told.TaskSettings(
            kinds=self.kinds,
            cohort=self.cohort_name,
            name=self.name,
            task=self.task.model_copy(update=resolved),
            filters=[*sorted(self.cohort.where.items()), *sorted(self.task.where.items())],
            predictors=self.predictors,
            types={name: clinical.types[name] for name in self.predictors if name in clinical.types},
            fill={name: clinical.fill[name] for name in self.predictors if name in clinical.fill},
            drop_incomplete=clinical.drop_incomplete,
            batch=self.cohort.batch,
            folds=self.study.cv.folds,
            folds_stamp=stamp(folds_file) if folds_file else None,
            external=self.is_external,
            shuffle_seed=derive_seed(self._seed, "shuffle") if self.control_of else None,
        )

    def _recipe(self, name: str) -> told.Recipe:
        options = self.study.normalization
        modality = self.cohort.modalities[name]
        return told.Recipe(
            kind=modality.kind,
            adapt=options.adapt,
            depth=modality.depth,
            impute=modality.impute,
            log=modality.log,
            filter=(options.filter or False) if modality.filter is None else modality.filter,
            combat=modality.combat if self.corrects_batches else False,
            clip=options.clip,
            smallest_batch=options.smallest_batch,
        )

    @cached_property
    def screen_task(self) -> told.ScreenSettings:
        return told.ScreenSettings(
            cohort=self.cohort_name,
            name=self.name,
            recipes={name: self._recipe(name) for name in self.assays},
            fewest_groups=2 if self.is_external else fewest_groups(self.study.cv.folds),
            audit=not self.control_of,
        )

    @cached_property
    def normalize(self) -> told.NormalizeSettings:
        whole_cohort = self.study.normalization.whole_cohort
        clinical_boruta = [
            step
            for step in self.models.selections.values()
            if step.selector.method is BORUTA and step.modalities == (CLINICAL,)
        ]
        return told.NormalizeSettings(
            cohort=self.cohort_name,
            name=self.name,
            seed=self._seed,
            folds=self.study.cv.folds,
            recipes={name: self._recipe(name) for name in self.assays},
            whole_cohort=whole_cohort,
            whole_cohort_selections=clinical_boruta if whole_cohort else [],
        )

    @cached_property
    def _fold(self) -> told.FoldSettings:
        return told.FoldSettings(
            cohort=self.cohort_name, name=self.name, seed=self._seed, inner_folds=self.study.cv.inner_folds
        )

    @cached_property
    def user_code(self) -> told.UserCode | None:
        paths = [learner.estimator for learner in self.study.learners.values() if isinstance(learner.estimator, str)]
        if not paths:
            return None
        folder = self._context.folder
        return told.UserCode(folder=str(folder), hashes={path: user_code_hash(path, folder) for path in sorted(paths)})

    @cached_property
    def select_features(self) -> told.SelectSettings:
        steps = sorted(self.models.selections.values(), key=lambda step: str(step.key))
        return told.SelectSettings(**dict(self._fold), steps=steps)

    @cached_property
    def fit_models(self) -> told.FitSettings:
        return told.FitSettings(**dict(self._fold), user_code=self.user_code, steps=self.models.base)

    @cached_property
    def integrate_models(self) -> told.IntegrateSettings:
        return told.IntegrateSettings(**dict(self._fold), user_code=self.user_code, steps=self.models.derived)

    @cached_property
    def _plain_steps(self) -> list[Step]:
        return [narrowed(step, Step) for step in self.models.steps]

    @cached_property
    def aggregate(self) -> told.AggregateSettings:
        late = [step for step in self.models.derived if isinstance(step, CombinedStep) and step.family == "late"]
        super_learners = [step for step in late if step.modalities == self.models.everything and not step.is_foreign]
        return told.AggregateSettings(
            cohort=self.cohort_name,
            name=self.name,
            seed=self._seed,
            repeats=self.study.cv.repeats,
            folds=self.study.cv.folds,
            steps=self._plain_steps,
            super_learners=super_learners if self.study.papers.polewko else [],
            correct_best_on_test=self.study.papers.ray,
            whole_cohort=self.study.normalization.whole_cohort,
        )

    @cached_property
    def save_model(self) -> told.ModelSettings:
        key = self.models.final_key
        return told.ModelSettings(
            cohort=self.cohort_name,
            name=self.name,
            key=key,
            labels={step.key.name: step.label for step in self.models.steps if step.key.name in (key.name, BEST)},
            outcome=outcome_in_words(self.task),
            kinds=self.kinds,
            id_column=self.cohort.clinical.id,
            sample_column=self.cohort.clinical.sample_id,
            batch_column=self.cohort.batch,
            whole_cohort=self.study.normalization.whole_cohort,
        )

    @cached_property
    def validate_model(self) -> told.ValidateSettings:
        origin = self.cohort.validates or ""
        sources = self._context.sources
        same_source = sources[origin, CLINICAL].paths == sources[self.cohort_name, CLINICAL].paths
        return told.ValidateSettings(
            cohort=self.cohort_name,
            name=self.name,
            developed_on=origin,
            same_source=same_source,
            same_batches=same_source and self.cohort.batch == self.study.cohorts[origin].batch,
        )

    def outline(self) -> told.TaskOutline:
        return told.TaskOutline(
            cohort=self.cohort_name,
            name=self.name,
            outcome=outcome_in_words(self.task),
            kinds=self.kinds,
            reference=self.models.reference,
            steps=self._plain_steps,
            comparisons=list(self.models.comparisons()),
            final_key=self.models.final_key,
            batch=self.cohort.batch,
            group=self.task.group,
            synthetic=self.cohort.synthetic,
            control_of=self.control_of,
        )

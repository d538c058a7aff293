"""The job plan, which follows from the study file alone: which tasks run, and each job's settings."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from omicsworth.core.seeds import derive_seed
from omicsworth.errors import InputError, Problems, suggestion
from omicsworth.readers.locations import Download, download_of, file_hash, find_files
from omicsworth.study import settings as told
from omicsworth.study.cohorts import Cohort
from omicsworth.study.fields import CLINICAL
from omicsworth.study.loading import parse_study, read_yaml
from omicsworth.study.model_plan import CombinedStep, ModelPlan, Step
from omicsworth.study.naming import outcome_in_words
from omicsworth.study.options import Protocol
from omicsworth.study.sources import ClinicalSource, ModalitySource, Source
from omicsworth.workflow.bundle import DEMO_STUDY
from omicsworth.workflow.demo import demo_files
from omicsworth.workflow.layout import FINAL, Layout, fold_names

HASHED_BYTES = 100_000_000


def _stamp(path: Path) -> str:
    status = path.stat()
    return file_hash(path) if status.st_size <= HASHED_BYTES else f"{status.st_size} bytes at {status.st_mtime_ns}"


def _narrowed(section: Any, kind: type[Any]) -> Any:
    """Only the options of `kind`, so that the others can change without redoing its stage."""
    return kind(**{name: getattr(section, name) for name in kind.model_fields if name != "optional"})


class SourcePlan:
    def __init__(self, plan: "Plan", cohort_name: str, name: str) -> None:
        self.cohort_name, self.name, self._folder = cohort_name, name, plan.folder
        self._cohort = plan.study.cohorts[cohort_name]
        self.source: Source = self._cohort.clinical if name == CLINICAL else self._cohort.modalities[name]
        self.download = download_of(self.source, plan.study.cbioportal_url)
        self.paths = [self.download.path] if self.download else [plan.folder / path for path in self.source.path]
        self.is_made_by_a_rule = bool(self.download) or (
            plan.is_demo and set(self.paths) <= set(demo_files(plan.folder))
        )

    @property
    def is_absent(self) -> bool:
        return self.source.optional and not self.download and not all(path.exists() for path in self.paths)

    @cached_property
    def settings(self) -> told.IngestSettings:
        files = [] if self.is_made_by_a_rule else find_files(self.paths, self.source, self._folder).all
        return told.IngestSettings(
            cohort=self.cohort_name,
            name=self.name,
            clinical=_narrowed(self._cohort.clinical, ClinicalSource),
            modality=None if self.name == CLINICAL else _narrowed(self.source, ModalitySource),
            paths=list(map(str, self.paths)),
            study_folder=str(self._folder),
            stamps=list(map(_stamp, files)),
        )


class TaskPlan:
    """`control` numbers a run on shuffled labels; 0 is the real task."""

    def __init__(self, plan: "Plan", cohort_name: str, task_name: str, control: int = 0) -> None:
        self._plan, self.study, self.cohort_name = plan, plan.study, cohort_name
        self.cohort: Cohort = plan.study.cohorts[cohort_name]
        self.name = f"{task_name}-shuffled{control}" if control else task_name
        self.control_of = task_name if control else None
        task = self.cohort.tasks[task_name]
        self.task = task.model_copy(update={"group": task.group or self.cohort.group})
        self.assays = [name for name in self.cohort.assays_of(task) if (cohort_name, name) in plan.sources]
        self.predictors = self.cohort.predictors_of(task)
        self.kinds: dict[str, str] = {CLINICAL: CLINICAL} if self.predictors else {}
        self.kinds |= {name: self.cohort.modalities[name].kind for name in self.assays}
        self.is_external = self.cohort.validates is not None
        self.has_model = not (control or self.is_external)
        self.folds = [] if self.is_external else fold_names(self.study.cv.repeats, self.study.cv.folds)
        self.all_folds = self.folds + [FINAL] * self.has_model
        self._identity: dict[str, Any] = {"cohort": cohort_name, "name": self.name}
        self._seed = derive_seed(self.study.seed, cohort_name, self.name)
        self._settings: dict[str, told.Settings] = {}

    @property
    def models(self) -> ModelPlan:
        return self._plan.models_for(self.kinds)

    @property
    def stages(self) -> list[str]:
        if self.is_external:
            return ["define_task", "validate_model"]
        fitting = ["define_task", "normalize", "select_features", "fit_models", "integrate_models", "aggregate"]
        return fitting + ["save_model"] * self.has_model

    @property
    def corrects_batches(self) -> bool:
        """Where the batch is what is held out, no test row's batch could have been estimated."""
        return self.cohort.batch is not None and self.cohort.batch.casefold() != (self.task.group or "").casefold()

    def settings(self, stage: str) -> Any:
        if stage not in self._settings:
            self._settings[stage] = getattr(self, f"_{stage}")()
        return self._settings[stage]

    def _define_task(self) -> Any:
        clinical, folds = self.cohort.clinical, None
        if self.task.folds and not self.control_of:
            folds = find_files([self._plan.folder / self.task.folds], clinical, self._plan.folder).tables[0]
        return told.TaskSettings(
            **self._identity,
            task=self.task.model_copy(
                update={"folds": folds and str(folds), "modalities": self.assays, "where": {}, "exclude_predictors": []}
            ),
            filters=[*sorted(self.cohort.where.items()), *sorted(self.task.where.items())],
            predictors=self.predictors,
            types={name: clinical.types[name] for name in self.predictors if name in clinical.types},
            fill={name: clinical.fill[name] for name in self.predictors if name in clinical.fill},
            drop_incomplete=clinical.drop_incomplete,
            batch=self.cohort.batch,
            folds=self.study.cv.folds,
            folds_stamp=folds and _stamp(folds),
            external=self.is_external,
            shuffle_seed=derive_seed(self._seed, "shuffle") if self.control_of else None,
        )

    def _normalize(self) -> Any:
        options, recipes = self.study.normalization, {}
        for name in self.assays:
            own = self.cohort.modalities[name]
            recipes[name] = told.RecipeSettings(
                kind=own.kind,
                impute=own.impute,
                log=own.log,
                filter=options.filter if own.filter is None else own.filter,
                combat=own.combat if self.corrects_batches else False,
                clip=options.clip,
                smallest_batch=options.smallest_batch,
            )
        boruta = [step for key, step in self.models.selections.items() if key == f"boruta:{CLINICAL}"]
        return told.NormalizeSettings(
            **self._identity,
            seed=self._seed,
            folds=self.study.cv.folds,
            recipes=recipes,
            whole_cohort=options.whole_cohort,
            whole_cohort_selections=boruta if options.whole_cohort else [],
        )

    @property
    def _fold_options(self) -> dict[str, Any]:
        return self._identity | {"seed": self._seed, "inner_folds": self.study.cv.inner_folds}

    def _select_features(self) -> Any:
        return told.SelectSettings(
            **self._fold_options, steps=[step for _, step in sorted(self.models.selections.items())]
        )

    def _fit_models(self) -> Any:
        return told.FitSettings(**self._fold_options, steps=self.models.base)

    def _integrate_models(self) -> Any:
        return told.IntegrateSettings(**self._fold_options, steps=self.models.derived)

    def _aggregate(self) -> Any:
        models, papers = self.models, self.study.papers
        late = [step for step in models.derived if isinstance(step, CombinedStep) and step.family == "late"]
        return told.AggregateSettings(
            **self._identity,
            seed=self._seed,
            repeats=self.study.cv.repeats,
            folds=self.study.cv.folds,
            steps=[_narrowed(step, Step) for step in models.steps],
            super_learners=[step for step in late if papers.polewko and step.modalities == models.everything],
            correct_best_on_test=papers.ray,
            whole_cohort=self.study.normalization.whole_cohort,
        )

    def _save_model(self) -> Any:
        clinical = self.cohort.clinical
        return told.ModelSettings(
            **self._identity,
            key=self.models.final_key,
            outcome=outcome_in_words(self.task),
            kinds=self.kinds,
            id_column=clinical.id,
            sample_column=clinical.sample_id,
            batch_column=self.cohort.batch,
            whole_cohort=self.study.normalization.whole_cohort,
        )

    def _validate_model(self) -> Any:
        origin = self.cohort.validates or ""
        sources = [self._plan.sources[cohort, CLINICAL].paths for cohort in (origin, self.cohort_name)]
        return told.ValidateSettings(**self._identity, developed_on=origin, same_source=sources[0] == sources[1])

    def outline(self) -> Any:
        return told.TaskOutline(
            **self._identity,
            outcome=outcome_in_words(self.task),
            kinds=self.kinds,
            reference=self.models.reference,
            comparisons=self.models.comparisons,
            final_key=self.models.final_key,
            batch=self.cohort.batch,
            group=self.task.group,
            synthetic=self.cohort.synthetic,
            control_of=self.control_of,
        )


class Plan:
    def __init__(self, options: Mapping[str, Any], path: Path) -> None:
        self.path, self.study = path, parse_study(options, path)
        self.is_demo = path.resolve() == DEMO_STUDY.resolve()
        folder, here = path.parent.resolve(), Path.cwd()
        # Relative where possible, so that moving a project with its results redoes nothing.
        self.folder = folder.relative_to(here) if folder.is_relative_to(here) else folder
        self.layout = Layout(Path(self.study.output).expanduser())
        self._model_plans: dict[tuple[tuple[str, str], ...], ModelPlan] = {}
        self.sources: dict[tuple[str, str], SourcePlan] = {}
        self.left_out: list[str] = []
        for name, cohort in sorted(self.study.cohorts.items()):
            sources = [SourcePlan(self, name, own) for own in (CLINICAL, *sorted(cohort.modalities))]
            self.left_out += [f"{name}/{own.name}: {own.paths[0]}" for own in sources if own.is_absent]
            self.sources |= {(name, own.name): own for own in sources if not (own.is_absent or sources[0].is_absent)}
        self.tasks = {(task.cohort_name, task.name): task for task in self._tasks() if task.kinds}
        if not self.tasks:
            raise InputError(f"{path}: no task has its data. Absent: {', '.join(self.left_out)}.")

    @staticmethod
    def of_file(path: Path) -> "Plan":
        return Plan(read_yaml(path), path)

    def _tasks(self) -> Iterator[TaskPlan]:
        for name, cohort in sorted(self.study.cohorts.items()):
            if (name, CLINICAL) in self.sources and (cohort.validates or name, CLINICAL) in self.sources:
                for task in sorted(cohort.tasks):
                    for control in range(1 if cohort.validates else self.study.negative_control + 1):
                        yield TaskPlan(self, name, task, control)

    def models_for(self, kinds: Mapping[str, str]) -> ModelPlan:
        identity = tuple(kinds.items())
        if identity not in self._model_plans:
            self._model_plans[identity] = ModelPlan(self.study, kinds)
        return self._model_plans[identity]

    @property
    def used_sources(self) -> list[SourcePlan]:
        used = {(task.cohort_name, name) for task in self.tasks.values() for name in (CLINICAL, *task.assays)}
        return [source for key, source in self.sources.items() if key in used]

    @property
    def downloads(self) -> dict[Path, Download]:
        """Where sources share a file, any checksum that one of them gives applies."""
        wanted = sorted((own.download for own in self.used_sources if own.download), key=lambda own: bool(own.sha256))
        return {own.path: own for own in wanted}

    @cached_property
    def compare(self) -> told.CompareSettings:
        return told.CompareSettings(
            seed=self.study.seed,
            protocol_name=Path(self.study.protocol).stem,
            protocol=_narrowed(self.study, Protocol),
            tasks=[task.outline() for task in self.tasks.values() if not task.is_external],
            left_out=self.left_out,
        )

    @cached_property
    def report(self) -> told.ReportSettings:
        cohorts = dict.fromkeys(task.cohort for task in self.compare.tasks)
        shared = {name: getattr(self.compare, name) for name in told.CompareSettings.model_fields}
        return told.ReportSettings(**shared, title=self.study.title or ", ".join(cohorts))

    def all_settings(self) -> list[told.Settings]:
        """Raises one error for every missing file and every final model that the protocol does not fit."""
        problems, found = Problems(), []
        for source in self.used_sources:
            with problems.collect():
                found.append(source.settings)
        for task in self.tasks.values():
            with problems.collect():
                found += [task.settings(stage) for stage in task.stages]
                keys = [step.key for step in task.models.steps]
                if task.has_model and task.models.final_key not in keys:
                    raise InputError(
                        f'{self.path}: final: "{task.models.final_key}" is not fitted in task "{task.name}". '
                        f"{suggestion(task.models.final_key, keys)}"
                    )
        problems.raise_any()
        return [*found, self.compare, self.report]

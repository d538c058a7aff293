"""The workflow's stages, one after the other in this process and without files.

`evaluate`, `check`, the simulation and the tests run these. Each calls what the job of the same stage calls.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from omicsworth.cohort.screening import screen_task
from omicsworth.cohort.task import define_task
from omicsworth.cohort.task_inputs import TaskInputs
from omicsworth.core.threads import map_threads
from omicsworth.errors import InputError
from omicsworth.evaluation.normalizing import RepeatNormalization, normalize_repeat
from omicsworth.evaluation.result import FoldResult
from omicsworth.evaluation.stages import Fold
from omicsworth.evaluation.task_summary import TaskSummary
from omicsworth.model.finishing import FinalFold
from omicsworth.readers.assay import Assay
from omicsworth.readers.clinical import ClinicalTable
from omicsworth.results.gathering import gather
from omicsworth.study.fields import CLINICAL
from omicsworth.study.fold_names import FINAL, repeat_of
from omicsworth.workflow.jobs.ingest import read_source
from omicsworth.workflow.plan import Plan
from omicsworth.workflow.task_plan import TaskPlan


class CohortTables(NamedTuple):
    clinical: ClinicalTable
    assays: Mapping[str, Assay]


class SourceReader:
    """Reads each of a study's sources once, with those that it depends on."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._tables: dict[tuple[str, str], Any] = {}

    def read(self, cohort: str, name: str) -> Any:
        """The clinical table or an assay."""
        if (cohort, name) not in self._tables:
            source = self._plan.sources[cohort, name]
            if source.download and not source.download.path.exists():
                raise InputError(f"{source.download.url} has not been downloaded. Run `omicsworth check --download`.")
            clinical = None if name == CLINICAL else self.read(cohort, CLINICAL)
            shared = [self.read(other, name) for other in source.shared_with]
            self._tables[cohort, name] = read_source(source.settings, clinical, None, shared)[0]
        return self._tables[cohort, name]


def read_tables(plan: Plan, task: TaskPlan) -> CohortTables:
    reader = SourceReader(plan)
    clinical = reader.read(task.cohort_name, CLINICAL)
    return CohortTables(clinical, {name: reader.read(task.cohort_name, name) for name in task.assays})


def prepare_task(task: TaskPlan, tables: CohortTables) -> TaskInputs:
    assays = {name: tables.assays[name] for name in task.assays}
    indexes = {name: assay.index() for name, assay in assays.items()}
    defined = TaskInputs(define_task(task.define_task, tables.clinical, indexes), assays)
    return TaskInputs(screen_task(defined, task.screen_task), assays)


def try_learners(task: TaskPlan) -> None:
    """Make each of the user's learners once, so that a wrong name or parameter shows before anything is fitted."""
    if task.user_code:
        task.user_code.make_importable()
    for call in task.study.method_table.calls.values():
        if call.method.is_foreign:
            call.build()


def run_fold(task: TaskPlan, inputs: TaskInputs, repeat: RepeatNormalization, name: str) -> FoldResult:
    fold = Fold(inputs, repeat, name, task.fit_models)
    selections = fold.select(task.select_features.steps)
    base = fold.fit(task.fit_models.steps, selections)
    return fold.integrate(task.integrate_models.steps, selections, base)


def _run_repeat(
    task: TaskPlan, inputs: TaskInputs, repeat: RepeatNormalization, on_fold: Callable[[], object]
) -> list[FoldResult]:
    def run(name: str) -> FoldResult:
        result = run_fold(task, inputs, repeat, name)
        on_fold()
        return result

    return map_threads(run, repeat.folds)


def cross_validate(task: TaskPlan, inputs: TaskInputs, on_fold: Callable[[], object] = lambda: None) -> TaskSummary:
    """`on_fold` is called as each fold ends."""

    def run(repeat: str) -> list[FoldResult]:
        return _run_repeat(task, inputs, normalize_repeat(inputs, task.normalize, repeat), on_fold)

    by_repeat = map_threads(run, dict.fromkeys(map(repeat_of, task.folds)))
    return gather(inputs.task, [result for results in by_repeat for result in results], task.aggregate)


def fit_final(task: TaskPlan, inputs: TaskInputs, on_fold: Callable[[], object] = lambda: None) -> FinalFold:
    repeat = normalize_repeat(inputs, task.normalize, FINAL)
    (result,) = _run_repeat(task, inputs, repeat, on_fold)
    return FinalFold(inputs, repeat.folds[FINAL], result.fitted, task.save_model)

"""Estimates of the processor time, memory and output of a task's jobs, from its shape and its methods' own costs.

The constants are seconds on one core of a recent server processor; `benchmarks/estimates.py` checks them against runs.
"""

from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import NamedTuple

from omicsworth.study.fields import CLINICAL
from omicsworth.study.keys import Modalities
from omicsworth.study.methods import MethodCall, Work
from omicsworth.study.methods.learner_methods import forest_seconds
from omicsworth.study.methods.registry import gram_seconds
from omicsworth.study.steps import BaseStep, ChoiceStep, CompactStep
from omicsworth.workflow.task_plan import TaskPlan

START_SECONDS = 0.9
BASE_MB = 330
ONE_BYTE_KINDS = ("genotype", "mutation")


class Cost(NamedTuple):
    seconds: float
    memory_mb: float
    disk_mb: float
    is_threaded: bool = False


class Shape(NamedTuple):
    patients: int
    features: Mapping[str, int]
    stored_mb: float
    batches: int
    is_measured: bool


def _work(call: MethodCall, rows: float, columns: float) -> Work:
    return Work(rows, columns, SimpleNamespace(**call.options))


def _seconds(call: MethodCall, rows: float, columns: float) -> float:
    return call.method.seconds(_work(call, rows, columns))


class StageCosts:
    """Each stage has the method of its name."""

    def __init__(self, task: TaskPlan, shape: Shape) -> None:
        self._task = task
        self._shape = shape
        cv = task.study.cv
        self._rows = max(shape.patients * (1 - 1 / cv.folds), 4)
        self._inner_rows = self._rows * (1 - 1 / cv.inner_folds)
        # The fit on the whole training fold counts for 1.4 inner ones.
        self._n_fits = cv.inner_folds + 1.4
        self._n_columns = sum(max(width, 1) for width in shape.features.values())
        self._loaded_mb = BASE_MB + shape.stored_mb + self._n_columns * 2e-4
        patient_bytes = sum(
            width * (1 if task.kinds[name] in ONE_BYTE_KINDS else 4) for name, width in shape.features.items()
        )
        self._held_mb = max(shape.patients * patient_bytes * 1e-6, shape.stored_mb)
        self._parameters_mb = cv.folds * self._n_columns * (45 + 8 * shape.batches) * 1e-6

    def define_task(self) -> Cost:
        return Cost(seconds=START_SECONDS, memory_mb=BASE_MB + self._n_columns * 2e-4, disk_mb=0.1)

    def screen_task(self) -> Cost:
        n_patients = self._shape.patients
        distances = sum(gram_seconds(n_patients, min(width, 2000)) for width in self._shape.features.values())
        seconds = START_SECONDS + n_patients * self._n_columns * 3e-8 + 2 * distances
        return Cost(seconds=seconds, memory_mb=self._loaded_mb + 200 + n_patients * 0.06, disk_mb=0.1)

    def normalize(self) -> Cost:
        has_batches = self._shape.batches > 0
        cells = self._task.study.cv.folds * self._rows * self._n_columns
        return Cost(
            seconds=0.5 + cells * (4e-8 if has_batches else 2e-8),
            memory_mb=self._loaded_mb + 4 * self._parameters_mb + (self._held_mb if has_batches else 0),
            disk_mb=self._parameters_mb,
        )

    def select_features(self) -> Cost:
        selections = self._task.models.selections.values()
        seconds = 0.0
        for step in selections:
            is_by_predictor = step.selector.method.by_variable and step.modalities == (CLINICAL,)
            columns = len(self._task.predictors) if is_by_predictor else self._width(step.modalities)
            seconds += _seconds(step.selector, self._inner_rows, columns)
        disk_mb = self._n_fits * self._n_columns * 2e-6 * len(selections) / len(self._shape.features)
        return self._fold_job(seconds, scratch_mb=0, disk_mb=disk_mb)

    def fit_models(self) -> Cost:
        steps = self._task.models.base
        seconds = gram_seconds(self._inner_rows, self._n_columns) / 4
        for step in {step.parts: step for step in steps if self._elimination(step)}.values():
            seconds += gram_seconds(self._inner_rows, self._width(step.modalities))
        seconds += sum(map(self._base_seconds, steps))
        scratch_mb = max(
            step.learner.method.scratch_mb(_work(step.learner, self._rows, self._unselected_width(step)))
            for step in steps
        )
        return self._fold_job(seconds, scratch_mb, disk_mb=len(self._task.models.steps) * self._rows * 2e-5)

    def integrate_models(self) -> Cost:
        seconds = START_SECONDS
        for step in self._task.models.derived:
            if isinstance(step, ChoiceStep):
                continue
            columns = len(step.inputs) + (len(self._task.predictors) if step.clinical else 0)
            n_fits = self._n_fits
            if isinstance(step, CompactStep):
                n_fits = columns * (self._n_fits + 1.3 + 0.55 * columns)
            seconds += n_fits * _seconds(step.learner, self._inner_rows, columns)
        memory_mb = BASE_MB + self._parameters_mb + self._rows * 0.1
        return Cost(seconds=seconds, memory_mb=memory_mb, disk_mb=0.1, is_threaded=True)

    def aggregate(self) -> Cost:
        study = self._task.study
        n_scores = len(self._task.models.steps) * study.cv.repeats * self._shape.patients
        seconds = START_SECONDS + n_scores * 6e-6
        if study.papers.polewko:
            seconds += 30 * study.cv.repeats * forest_seconds(self._shape.patients, 10, 500)
        if study.papers.ray:
            seconds += n_scores * 2e-5
        return Cost(seconds=seconds, memory_mb=BASE_MB + n_scores * 6e-5, disk_mb=n_scores * 4e-5)

    def save_model(self) -> Cost:
        return Cost(
            seconds=START_SECONDS + self._shape.stored_mb * 2e-3,
            memory_mb=self._loaded_mb + 2 * self._held_mb + 150,
            disk_mb=self._n_columns * 5e-5 + 1,
        )

    def validate_model(self) -> Cost:
        return self.save_model()

    def _fold_job(self, seconds_per_fit: float, scratch_mb: float, disk_mb: float) -> Cost:
        cells = self._rows * self._n_columns
        ranks_mb = cells * 2e-6
        grams_mb = (len(self._shape.features) + 16) * self._rows**2 * 8e-6
        return Cost(
            seconds=START_SECONDS + cells * 1.2e-8 + seconds_per_fit * self._n_fits,
            memory_mb=self._loaded_mb + self._parameters_mb + self._held_mb + ranks_mb + grams_mb + scratch_mb,
            disk_mb=disk_mb,
            is_threaded=True,
        )

    def _width(self, modalities: Modalities) -> int:
        return max(sum(self._shape.features[name] for name in modalities), 1)

    def _unselected_width(self, step: BaseStep) -> int:
        return sum(self._width(part.modalities) for part in step.parts if part.selection is None)

    def _elimination(self, step: BaseStep) -> Sequence[float]:
        """The size of each round, if the step's selector eliminates."""
        selection = step.parts[-1].selection
        if selection is None:
            return ()
        selector = self._task.models.selections[selection].selector
        sizes_of = selector.method.eliminates
        return sizes_of(_work(selector, self._inner_rows, self._width(step.modalities))) if sizes_of else ()

    def _base_seconds(self, step: BaseStep) -> float:
        columns = self._width(step.modalities)
        sizes: Sequence[float] = step.sizes or [len(step.modalities) if step.family == "kernel" else columns]
        if rounds := self._elimination(step):
            sizes = step.learner.options.get("subset_sizes") or rounds
        tried = {min(size, columns) for size in sizes}
        tuning = sum(_seconds(step.learner, self._inner_rows, size) for size in tried)
        # A curve is fitted on the whole training fold alone.
        curve = sum(_seconds(step.learner, self._inner_rows, min(size, columns)) for size in step.curve) / 5
        return tuning + curve

"""Estimates of each job's processor time, memory and output, from the data's shape and the planned methods.

The constants are seconds on one core of a recent server processor; `benchmarks/estimates.py` checks them against runs.
"""

import json
import math
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from omicsworth.study.fields import CLINICAL
from omicsworth.study.loading import Cluster
from omicsworth.study.methods import MethodCall
from omicsworth.study.naming import split_key
from omicsworth.workflow.layout import FOLD_STAGES, repeat_of
from omicsworth.workflow.plan import Plan, SourcePlan, TaskPlan

START_SECONDS = 0.9
BASE_MB = 330
LEAST_MB = 1000
ONE_BYTE_KINDS = ("genotype", "mutation")
ASSUMED_SHAPE = (300, 20_000)
SECONDS_PER_THREAD = 900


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


def _forest(rows: float, columns: float, trees: int) -> float:
    return trees * rows * math.log2(rows) * (6 + math.sqrt(columns)) * 1.05e-9 + rows * columns * 8e-9


def _gram(rows: float, columns: float) -> float:
    return rows * columns * (rows * 2.2e-11 + 2e-9)


def _selector_seconds(call: MethodCall, rows: float, columns: int) -> float:
    """For one set of training rows."""
    options: Mapping[str, Any] = call.options
    if call.name == "boruta":
        return 0.7 * options["max_runs"] * 1.5 * _forest(rows, 2 * columns, options["trees"])
    if call.name == "svmrfe":
        return (
            _gram(rows, columns) * 1.3
            + rows * columns * 1e-9 / options["step"]
            + math.log(columns + 1) / options["step"] * rows**2 * 2e-8
        )
    passes = options.get("discretizations", 1)
    pairs = columns**2 * 0.6 * (options["divisions"] + 1) ** 2 * (0.4e-9 + rows * 2e-13) if call.name == "mdfs2d" else 0
    return passes * (rows * columns * 6e-9 + pairs)


def _learner_seconds(call: MethodCall, rows: float, columns: float) -> float:
    """For one set of training rows and all settings."""
    options: Mapping[str, Any] = call.options
    degrees, smaller = len(options.get("degrees", [1])), min(rows, columns)
    if call.name == "forest":
        return _forest(rows, columns, options["trees"]) * (1 + (len(options["mtry"]) - 1) / 5)
    if call.name == "lasso":
        return len(options["variances"]) * rows * (columns * 1.5e-9 + min(2 * rows, columns) * 6e-8) + 5e-3
    if call.name in ("svm", "poly_svm"):
        return degrees * len(options["costs"]) * rows**2 * 1.5e-8
    if call.name == "kernel_ridge":
        return degrees * (rows**3 * 4e-11 + rows**2 * 2e-8)
    if call.name == "lssvm":
        return math.comb(options["weight_steps"] + int(columns) - 1, int(columns) - 1) * (
            rows**3 * 4e-11 + rows**2 * 3e-8
        )
    if call.name == "mkl":
        return len(options["costs"]) * 40 * rows**2 * columns * 2e-9
    if call.name == "lp_beta":
        return len(options["nus"]) * (0.01 + rows * 3e-5)
    return smaller**3 * 1.2e-10 + rows * smaller * 6e-8 + 1e-3


class Shapes:
    """A task's shape is measured once `define_task` has run. Until then it is as declared, or assumed."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._costs: dict[tuple[str, str, str], tuple[Cost, bool]] = {}
        self.measured: dict[tuple[str, str], Shape] = {}

    def shape(self, task: TaskPlan) -> Shape:
        key = task.cohort_name, task.control_of or task.name
        if key not in self.measured and (path := Path(self._shape_file(task))).exists():
            stored = Shape(**json.loads(path.read_text()))
            if set(stored.features) == set(task.kinds):
                self.measured[key] = stored
        if key in self.measured:
            return self.measured[key]
        shapes = {name: task.cohort.modalities[name].shape or ASSUMED_SHAPE for name in task.assays}
        features = {name: shapes[name][1] if name in shapes else 3 * len(task.predictors) for name in task.kinds}
        patients = min((shape[0] for shape in shapes.values()), default=ASSUMED_SHAPE[0])
        return Shape(
            patients,
            features,
            sum(rows * columns for rows, columns in shapes.values()) * 4e-6,
            20 * task.corrects_batches,
            False,
        )

    def ingest_cost(self, source: SourcePlan) -> Cost:
        declared = getattr(source.source, "shape", None)
        files = [
            file
            for path in source.paths
            for file in (path.glob("data_*") if path.is_dir() else [path])
            if file.is_file()
        ]
        # Text takes at least two bytes a value, and Parquet, workbooks and gzip shrink it about three times.
        size = max(
            (file.stat().st_size * (1 if file.suffix in (".tsv", ".csv", ".txt") else 3) for file in files), default=0
        )
        cells = math.prod(declared) if declared else size / 6 or math.prod(ASSUMED_SHAPE)
        return Cost(START_SECONDS + cells * 8e-8, BASE_MB + cells * 8e-6, cells * 4e-6)

    def jobs(self) -> Iterator[tuple[str, int, Cost]]:
        """Each rule with a number of jobs and the cost of one."""
        plan = self._plan
        yield "download", sum(not path.exists() for path in plan.downloads), Cost(START_SECONDS, BASE_MB, 0)
        n_settings = len(plan.used_sources) + sum(len(task.stages) for task in plan.tasks.values()) + 2
        yield "freeze_settings", n_settings, Cost(0.2, 0, 0)
        for source in plan.used_sources:
            yield "ingest_clinical" if source.name == CLINICAL else "ingest", 1, self.ingest_cost(source)
        for task in plan.tasks.values():
            counts = {
                "normalize": len(set(map(repeat_of, task.all_folds))),
                **dict.fromkeys(FOLD_STAGES, len(task.all_folds)),
            }
            yield from ((stage, counts.get(stage, 1), self.cost(task, stage)) for stage in task.stages)
        yield from ((rule, 1, self.study_cost()) for rule in ("compare", "report"))

    def study_cost(self) -> Cost:
        tasks = [task for task in self._plan.tasks.values() if not task.is_external]
        return Cost(
            2 + 3 * len(tasks), BASE_MB + sum(self.cost(task, "aggregate").disk_mb for task in tasks), 1.5 * len(tasks)
        )

    def cost(self, task: TaskPlan, stage: str) -> Cost:
        key = task.cohort_name, task.name, stage
        known = self._costs.get(key)
        if known is None or (not known[1] and os.access(self._shape_file(task), os.F_OK)):
            shape = self.shape(task)
            self._costs[key] = known = _task_cost(task, stage, shape), shape.is_measured
        return known[0]

    def _shape_file(self, task: TaskPlan) -> str:
        return self._plan.layout.task(task.cohort_name, task.control_of or task.name, "shape.json")


def _task_cost(task: TaskPlan, stage: str, shape: Shape) -> Cost:
    cv, widths = task.study.cv, [max(width, 1) for width in shape.features.values()]
    rows, n_columns = max(shape.patients * (1 - 1 / cv.folds), 4), sum(widths)
    loaded = BASE_MB + shape.stored_mb + n_columns * 2e-4
    patient_bytes = sum(own * (1 if task.kinds[name] in ONE_BYTE_KINDS else 4) for name, own in shape.features.items())
    held_mb = max(shape.patients * patient_bytes * 1e-6, shape.stored_mb)
    if stage == "define_task":
        return Cost(START_SECONDS, BASE_MB + n_columns * 2e-4, 0.1)
    if stage in ("save_model", "validate_model"):
        return Cost(START_SECONDS + shape.stored_mb * 2e-3, loaded + 2 * held_mb + 150, n_columns * 5e-5 + 1)
    parameters_mb = cv.folds * n_columns * (45 + 8 * shape.batches) * 1e-6
    if stage == "normalize":
        return Cost(
            0.5 + cv.folds * rows * n_columns * (4e-8 if shape.batches else 2e-8),
            loaded + 4 * parameters_mb + held_mb * bool(shape.batches),
            parameters_mb,
        )
    n_models = len(task.models.steps)
    if stage == "aggregate":
        scores = n_models * cv.repeats * shape.patients
        bootstrap = (
            30 * cv.repeats * _forest(shape.patients, 10, 500) * task.study.papers.polewko
            + scores * 2e-5 * task.study.papers.ray
        )
        return Cost(START_SECONDS + scores * 6e-6 + bootstrap, BASE_MB + scores * 6e-5, scores * 4e-5)
    inner_rows, n_sets = rows * (1 - 1 / cv.inner_folds), cv.inner_folds + 1.4
    if stage == "integrate_models":
        return Cost(
            START_SECONDS + _integration_seconds(task, inner_rows, n_sets),
            BASE_MB + parameters_mb + rows * 0.1,
            0.1,
            True,
        )
    work = _selection_seconds if stage == "select_features" else _fitting_seconds
    seconds = START_SECONDS + rows * n_columns * 1.2e-8 + work(task, shape, inner_rows) * n_sets
    # Ranks take two bytes a value, and each modality has a Gram matrix.
    memory = loaded + parameters_mb + held_mb + rows * n_columns * 2e-6 + (len(widths) + 16) * rows**2 * 8e-6
    if stage == "fit_models" and any(
        step.learner.name == "forest" and step.selections[0].startswith("all:") and step.modalities != (CLINICAL,)
        for step in task.models.base
    ):
        # It makes two copies of the columns that it splits on, about 100 for each patient.
        memory += rows * min(100 * rows, n_columns) * 8e-6
    return Cost(
        seconds,
        memory,
        n_sets * n_columns * 2e-6 * len(task.models.selections) / len(widths)
        if stage == "select_features"
        else n_models * rows * 2e-5,
        True,
    )


def _selection_seconds(task: TaskPlan, shape: Shape, rows: float) -> float:
    def columns(modalities: tuple[str, ...], selector: str) -> int:
        return (
            len(task.predictors)
            if selector == "boruta" and modalities == (CLINICAL,)
            else sum(shape.features[name] for name in modalities)
        )

    return sum(
        _selector_seconds(step.selector, rows, columns(step.modalities, step.selector.name))
        for step in task.models.selections.values()
    )


def _fitting_seconds(task: TaskPlan, shape: Shape, rows: float) -> float:
    seconds = _gram(rows, sum(shape.features.values())) / 4
    for modalities, selections in {(step.modalities, step.selections) for step in task.models.base}:
        seconds += _gram(rows, sum(shape.features[name] for name in modalities)) * selections[-1].startswith("svmrfe")
    for step in task.models.base:
        columns, selector = (
            max(sum(shape.features[name] for name in step.modalities), 1),
            split_key(step.selections[-1])[0],
        )
        sizes: Any = step.sizes or [len(step.modalities) if step.family == "kernel" else columns]
        if selector == "svmrfe":
            kept = 1 - task.study.methods.svmrfe.step
            sizes = step.learner.options.get("subset_sizes") or [
                columns * kept**turn for turn in range(int(math.log(columns, 1 / kept)) + 1)
            ]
        seconds += sum(_learner_seconds(step.learner, rows, own) for own in {min(size, columns) for size in sizes})
        seconds += sum(_learner_seconds(step.learner, rows, min(size, columns)) for size in step.curve) / 5
    return seconds


def _integration_seconds(task: TaskPlan, rows: float, n_sets: float) -> float:
    seconds = 0.0
    for step in task.models.derived:
        if learner := getattr(step, "learner", None):
            columns = len(getattr(step, "inputs", ())) + len(task.predictors) * (step.family == "hybrid")
            fits = n_sets if step.model != "compact" else columns * (n_sets + 1.3 + 0.55 * columns)
            seconds += fits * _learner_seconds(learner, rows, columns)
    return seconds


def threads_request(cost: Cost, limits: Cluster) -> int:
    """Separate jobs use cores better than threads do, so only a long job gets several."""
    return min(math.ceil(cost.seconds / SECONDS_PER_THREAD), limits.max_threads) if cost.is_threaded else 1


def memory_request(cost: Cost, attempt: int, limits: Cluster) -> int:
    first = max(1.3 * cost.memory_mb * (1 + 0.2 * (threads_request(cost, limits) - 1)), LEAST_MB)
    return min(100 * math.ceil(first * 2 ** (attempt - 1) / 100), limits.max_memory_mb)


def minutes_request(cost: Cost, attempt: int, limits: Cluster) -> int:
    """Generous, since an older node is slower and the first job on each kind of processor also compiles."""
    return min(
        math.ceil(10 + 4 * cost.seconds / threads_request(cost, limits) / 60) * 3 ** (attempt - 1), limits.max_minutes
    )

"""What a study's jobs cost, and so what each asks of a cluster."""

import json
import math
import os
from collections.abc import Iterator
from pathlib import Path

from omicsworth.study.fields import CLINICAL
from omicsworth.study.fold_names import repeat_of
from omicsworth.study.loading import Cluster
from omicsworth.workflow.layout import FOLD_STAGES
from omicsworth.workflow.plan import Plan
from omicsworth.workflow.source_plan import SourcePlan
from omicsworth.workflow.stage_costs import BASE_MB, START_SECONDS, Cost, Shape, StageCosts
from omicsworth.workflow.task_plan import TaskPlan

LEAST_MB = 1000
ASSUMED_SHAPE = (300, 20_000)
SECONDS_PER_THREAD = 900
PLAIN_TEXT = (".tsv", ".csv", ".txt", ".sf", ".results", ".counts")


def _declared_shape(task: TaskPlan) -> Shape:
    shapes = {name: task.cohort.modalities[name].shape or ASSUMED_SHAPE for name in task.assays}
    features = {name: shapes[name][1] if name in shapes else 3 * len(task.predictors) for name in task.kinds}
    return Shape(
        patients=min((rows for rows, _ in shapes.values()), default=ASSUMED_SHAPE[0]),
        features=features,
        stored_mb=sum(map(math.prod, shapes.values())) * 4e-6,
        batches=20 if task.corrects_batches else 0,
        is_measured=False,
    )


def _text_bytes(file: Path) -> int:
    """Parquet, workbooks and gzip shrink text about three times."""
    return file.stat().st_size * (1 if file.suffix in PLAIN_TEXT else 3)


def _source_bytes(source: SourcePlan) -> int:
    """The text of all samples' files together, or else of the largest table. It is 0 before a download."""
    if source.sample_files:
        return sum(map(_text_bytes, source.sample_files))
    files = [file for path in source.paths for file in (path.glob("data_*") if path.is_dir() else [path])]
    return max((_text_bytes(file) for file in files if file.is_file()), default=0)


class Shapes:
    """A task's shape is measured once `define_task` has run. Until then it is as declared, or assumed."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._costs: dict[tuple[str, str, str], Cost] = {}
        self._guessed: set[tuple[str, str, str]] = set()
        self.measured: dict[tuple[str, str], Shape] = {}

    def shape(self, task: TaskPlan) -> Shape:
        key = task.cohort_name, task.control_of or task.name
        if key not in self.measured and (path := Path(self._shape_file(task))).exists():
            stored = Shape(**json.loads(path.read_text()))
            if set(stored.features) == set(task.kinds):
                self.measured[key] = stored
        return self.measured.get(key) or _declared_shape(task)

    def ingest_cost(self, source: SourcePlan) -> Cost:
        if declared := getattr(source.source, "shape", None):
            cells = math.prod(declared)
        else:
            cells = _source_bytes(source) / 6 or math.prod(ASSUMED_SHAPE)
        return Cost(seconds=START_SECONDS + cells * 8e-8, memory_mb=BASE_MB + cells * 8e-6, disk_mb=cells * 4e-6)

    def jobs(self) -> Iterator[tuple[str, int, Cost]]:
        """Each rule with a number of jobs and the cost of one."""
        plan = self._plan
        yield "download", sum(not path.exists() for path in plan.downloads), Cost(START_SECONDS, BASE_MB, 0)
        n_settings = len(plan.used_sources) + sum(len(task.stages) for task in plan.tasks.values()) + 2
        yield "freeze_settings", n_settings, Cost(0.2, 0, 0)
        for source in plan.used_sources:
            yield "ingest_clinical" if source.name == CLINICAL else "ingest", 1, self.ingest_cost(source)
        for task in plan.tasks.values():
            counts = dict.fromkeys(FOLD_STAGES, len(task.all_folds))
            counts["normalize"] = len(set(map(repeat_of, task.all_folds)))
            for stage in task.stages:
                yield stage, counts.get(stage, 1), self.cost(task, stage)
        yield "compare", 1, self.study_cost()
        yield "report", 1, self.study_cost()

    def study_cost(self) -> Cost:
        tasks = [task for task in self._plan.tasks.values() if not task.is_external]
        summaries_mb = sum(self.cost(task, "aggregate").disk_mb for task in tasks)
        return Cost(seconds=2 + 3 * len(tasks), memory_mb=BASE_MB + summaries_mb, disk_mb=1.5 * len(tasks))

    def cost(self, task: TaskPlan, stage: str) -> Cost:
        key = task.cohort_name, task.name, stage
        can_be_measured = key in self._guessed and os.access(self._shape_file(task), os.F_OK)
        if key not in self._costs or can_be_measured:
            shape = self.shape(task)
            self._costs[key] = getattr(StageCosts(task, shape), stage)()
            if shape.is_measured:
                self._guessed.discard(key)
            else:
                self._guessed.add(key)
        return self._costs[key]

    def _shape_file(self, task: TaskPlan) -> str:
        return self._plan.layout.task(task.cohort_name, task.control_of or task.name, "shape.json")


def threads_request(cost: Cost, limits: Cluster) -> int:
    """Separate jobs use cores better than threads do, so only a long job gets several."""
    return min(math.ceil(cost.seconds / SECONDS_PER_THREAD), limits.max_threads) if cost.is_threaded else 1


def memory_request(cost: Cost, attempt: int, limits: Cluster) -> int:
    further_threads = threads_request(cost, limits) - 1
    first = max(1.3 * cost.memory_mb * (1 + 0.2 * further_threads), LEAST_MB)
    return min(100 * math.ceil(first * 2 ** (attempt - 1) / 100), limits.max_memory_mb)


def minutes_request(cost: Cost, attempt: int, limits: Cluster) -> int:
    """Generous, since an older node is slower and the first job on each kind of processor also compiles."""
    first = math.ceil(10 + 4 * cost.seconds / threads_request(cost, limits) / 60)
    return min(first * 3 ** (attempt - 1), limits.max_minutes)

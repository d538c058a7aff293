"""A task with its assays' values, which is all that fitting needs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from omicsworth.cohort.task_data import TaskData
from omicsworth.core.arrays import Array
from omicsworth.study.fields import CLINICAL


class Measured(Protocol):
    """An assay's values, of which `TaskData.rows` are the task's patients."""

    @property
    def values(self) -> Array: ...

    @property
    def features(self) -> Sequence[str]: ...


class TaskInputs(NamedTuple):
    task: TaskData
    assays: Mapping[str, Measured]

    @property
    def feature_names(self) -> dict[str, Sequence[str]]:
        names = {name: assay.features for name, assay in self.assays.items()}
        return names | {CLINICAL: [predictor.name for predictor in self.task.predictors]}

"""What tables are made from, and how they pass to the report."""

from typing import NamedTuple

import pandas as pd

from omicsworth.cohort.task_data import TaskData
from omicsworth.core.arrays import Array
from omicsworth.core.records import Record
from omicsworth.evaluation.task_summary import TaskSummary
from omicsworth.model.handover import FinalFacts
from omicsworth.study.options import Protocol
from omicsworth.study.settings import TaskOutline

Row = dict[str, object]
Frames = dict[str, pd.DataFrame]


class TaskResults(NamedTuple):
    outline: TaskOutline
    protocol: Protocol
    summary: TaskSummary
    final: FinalFacts | None

    @property
    def data(self) -> TaskData:
        return self.summary.task

    @property
    def identity(self) -> dict[str, object]:
        return {"cohort": self.outline.cohort, "task": self.outline.name}


class Tables(Record):
    """The result tables, with the types and digits that text would lose."""

    columns: dict[str, dict[str, Array | tuple[object, ...]]]

    @staticmethod
    def of(frames: Frames) -> "Tables":
        def stored(column: pd.Series) -> Array | tuple[object, ...]:
            return column.to_numpy() if column.dtype.kind in "biuf" else tuple(column)

        return Tables({name: {column: stored(frame[column]) for column in frame} for name, frame in frames.items()})

    def frames(self) -> Frames:
        return {name: pd.DataFrame(columns) for name, columns in self.columns.items()}

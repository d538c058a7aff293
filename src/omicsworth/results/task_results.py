"""What tables are made from, and how they pass to the report."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from omicsworth.cohort.task_data import TaskData
from omicsworth.core.arrays import Array, FloatMatrix
from omicsworth.core.records import Record
from omicsworth.evaluation.task_summary import TaskSummary
from omicsworth.model.handover import FinalFacts
from omicsworth.outcomes.outcome import Columns
from omicsworth.study.keys import BEST, joined
from omicsworth.study.options import Protocol
from omicsworth.study.settings import TaskOutline

Row = dict[str, object]
Frames = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class TaskResults:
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

    @property
    def headline_probabilities(self) -> dict[str, FloatMatrix]:
        """Of `best` on each set of modalities, as repeat × patient."""
        pairs = zip(self.summary.keys, self.summary.probabilities, strict=True)
        return {joined(key.modalities): probabilities for key, probabilities in pairs if key.name == BEST}

    @cached_property
    def curves(self) -> dict[str, dict[str, Columns]]:
        return {name: self.data.outcome.curves(values) for name, values in self.headline_probabilities.items()}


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

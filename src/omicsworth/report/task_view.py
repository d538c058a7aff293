"""One task's part of the result tables."""

from collections.abc import Mapping

import pandas as pd

from omicsworth.report.style import Palette
from omicsworth.study.options import Protocol
from omicsworth.study.settings import TaskOutline


class TaskView:
    """`view[name]` is this task's rows of a result table, without the columns `cohort` and `task`."""

    def __init__(
        self, outline: TaskOutline, tables: Mapping[str, pd.DataFrame], protocol: Protocol, palette: Palette
    ) -> None:
        self.outline = outline
        self.protocol = protocol
        self.palette = palette
        self._tables = tables
        self.everything = "+".join(outline.kinds)
        self.anchor = f"task.{outline.cohort}.{outline.name}"
        self.labels = {step.key.name: step.label for step in outline.steps}
        self._of_task: dict[str, pd.DataFrame] = {}

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self._of_task:
            self._of_task[name] = self._rows(name, [self.outline.name]).drop(columns="task", errors="ignore")
        return self._of_task[name]

    def _rows(self, name: str, tasks: list[str]) -> pd.DataFrame:
        table = self._tables[name]
        if table.empty:
            return table
        chosen = (table["cohort"] == self.outline.cohort) & table["task"].isin(tasks)
        return table[chosen].drop(columns="cohort").reset_index(drop=True)

    def controls(self, name: str) -> pd.DataFrame:
        """The rows of this task's runs on shuffled labels."""
        numbers = range(1, self.protocol.negative_control + 1)
        return self._rows(name, [f"{self.outline.name}-shuffled{number}" for number in numbers])

    def of_model(self, table: str, model: str) -> pd.DataFrame:
        return self[table][self[table]["model"] == model].reset_index(drop=True)

    def verdicts(self, question: str) -> pd.DataFrame:
        return self["verdicts"][self["verdicts"]["question"] == question]

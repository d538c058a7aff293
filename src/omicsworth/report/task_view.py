"""One task's part of the result tables."""

from collections.abc import Mapping

import pandas as pd

from omicsworth.report.style import Palette
from omicsworth.study.options import Protocol
from omicsworth.study.settings import TaskOutline


class TaskView:
    def __init__(
        self, outline: TaskOutline, tables: Mapping[str, pd.DataFrame], protocol: Protocol, palette: Palette
    ) -> None:
        self.outline, self.protocol, self.palette, self._tables = outline, protocol, palette, tables
        self.everything, self.anchor = "+".join(outline.kinds), f"task.{outline.cohort}.{outline.name}"
        self.labels = {step.key.name: step.label for step in outline.steps}
        self._own: dict[str, pd.DataFrame] = {}

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self._own:
            self._own[name] = self._rows(name, [self.outline.name]).drop(columns="task", errors="ignore")
        return self._own[name]

    def _rows(self, name: str, tasks: list[str]) -> pd.DataFrame:
        table = self._tables[name]
        if table.empty:
            return table
        return (
            table[(table["cohort"] == self.outline.cohort) & table["task"].isin(tasks)]
            .drop(columns="cohort")
            .reset_index(drop=True)
        )

    def controls(self, name: str) -> pd.DataFrame:
        """The rows of this task's runs on shuffled labels."""
        return self._rows(
            name, [f"{self.outline.name}-shuffled{number}" for number in range(1, self.protocol.negative_control + 1)]
        )

    def of_model(self, table: str, model: str) -> pd.DataFrame:
        return self[table][self[table]["model"] == model].reset_index(drop=True)

    def verdicts(self, question: str) -> pd.DataFrame:
        return self["verdicts"][self["verdicts"]["question"] == question]

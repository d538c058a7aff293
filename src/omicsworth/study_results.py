"""What `evaluate` returns."""

from os import PathLike
from pathlib import Path

import pandas as pd

from omicsworth.core import storage
from omicsworth.core.atomic import write_text
from omicsworth.core.tsv import LEAK_COLUMN, LEAK_WARNING, write_tsv
from omicsworth.errors import InputError
from omicsworth.model.predicting import SavedModel
from omicsworth.results.catalogue import without_ids, write_tables
from omicsworth.results.task_results import Frames
from omicsworth.study.settings import ReportSettings
from omicsworth.workflow.layout import Layout


class Results:
    """A finished study. Printed, or as the last line of a notebook's cell, it gives its answers in words.

    Attributes
    ----------
    performance : DataFrame
        Every model's cross-validated AUC with its interval. Quote the rows whose `model` is `best`.
    verdicts : DataFrame
        Which assay predicts best, what each adds to the clinical data, and whether combining helps.
    predictions : DataFrame
        Each patient's out-of-fold score and probability under each model.
    tables : dict of DataFrame
        All of the workflow's tables that apply to this study, by name.
    model : SavedModel
        The final model, fitted on all patients.
    """

    def __init__(self, settings: ReportSettings, tables: Frames, predictions: pd.DataFrame, model: SavedModel) -> None:
        self._settings = settings
        self._leaks = settings.protocol.normalization.whole_cohort
        self._tables = tables
        self._predictions = predictions
        self.tables = {name: self._for_user(table) for name, table in tables.items() if len(table.columns)}
        self.performance = self.tables["performance"]
        self.verdicts = self.tables["verdicts"]
        self.predictions = self._for_user(predictions)
        self.model = model

    def _for_user(self, table: pd.DataFrame) -> pd.DataFrame:
        """A copy, so that editing it cannot change the report."""
        return table.assign(**{LEAK_COLUMN: LEAK_WARNING}) if self._leaks else table.copy()

    def report(self, path: str | PathLike[str]) -> Path:
        """Write the report as one HTML page that needs no other file.

        Parameters
        ----------
        path : path-like
            The page's file.

        Returns
        -------
        Path
            The same file.
        """
        from omicsworth.report.page import render  # Matplotlib is slow to import.

        page = Path(path).expanduser()
        write_text(page, render(self._settings, without_ids(self._tables), root=None))
        return page

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the tables, predictions, model, figures and report, under the names that the workflow gives them.

        Parameters
        ----------
        folder : path-like
            It is made if need be. One that holds a run of the workflow is refused.
        """
        from omicsworth.report.page import render

        layout = Layout(Path(folder).expanduser())
        if (layout.root / "settings").exists():
            raise InputError(f"{layout.root} holds a run of the workflow, which would be mixed up. Choose another.")
        about = self.model.record.about
        write_tables(self._tables, layout.root / "tables", self._leaks)
        write_tsv(Path(layout.predictions(about.cohort, about.task)), self._predictions, self._leaks, exact=True)
        storage.save(Path(layout.model(about.cohort, about.task)), self.model.record, {})
        write_text(layout.root / "report.html", render(self._settings, without_ids(self._tables), layout.root))

    def _summary(self, ending: str) -> str:
        from omicsworth.report.page import render_summary

        return render_summary(self._settings, self._tables, ending)

    def __repr__(self) -> str:
        return self._summary("txt")

    def _repr_html_(self) -> str:
        return self._summary("html")

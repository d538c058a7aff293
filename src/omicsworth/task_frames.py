"""What `read_task` returns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicsworth.cohort.task_data import Predictor
from omicsworth.cohort.task_inputs import TaskInputs
from omicsworth.core.arrays import FloatVector, as_floats


@dataclass(frozen=True, repr=False)
class TaskFrames:
    """A task's data before any preprocessing. Every table has the analysed patients as its index, in one order.

    Attributes
    ----------
    outcome : Series
        1 for a positive patient and 0 for a negative one.
    weights : Series
        How many patients each stands for: 1, unless others were censored before the task's horizon.
    clinical : DataFrame
        The predictors, as numbers or as categories.
    assays : dict of DataFrame
        Each assay's values, with a column per feature and NaN where one is missing.
    groups : Series
        Patients with the same number stay in one fold.
    batches : Series
        Each patient's batch, or empty text.
    left_out : Series
        The reason for each patient who is not analysed. These are its index.
    warnings : tuple of str
        What the audit found.
    """

    outcome: pd.Series
    weights: pd.Series
    clinical: pd.DataFrame
    assays: dict[str, pd.DataFrame]
    groups: pd.Series
    batches: pd.Series
    left_out: pd.Series
    warnings: tuple[str, ...]

    def __repr__(self) -> str:
        tables = {"clinical": self.clinical, **self.assays}
        widths = ", ".join(f"{name} ({table.shape[1]:,})" for name, table in tables.items())
        return f"{len(self.outcome):,} patients, and {len(self.left_out):,} left out. Features: {widths}."


def _predictor_column(predictor: Predictor, values: FloatVector) -> FloatVector | pd.Categorical:
    if not predictor.levels:
        return values
    codes = np.nan_to_num(values, nan=-1).astype(int)
    return pd.Categorical.from_codes(codes, predictor.spellings, ordered=predictor.type == "ordinal")


def task_frames(inputs: TaskInputs, outcome_name: str) -> TaskFrames:
    task = inputs.task
    patients = pd.Index(task.patients, name="patient")
    observed = task.outcome.columns()
    predictors = zip(task.predictors, task.clinical.T, strict=True)
    clinical = {predictor.name: _predictor_column(predictor, values) for predictor, values in predictors}
    assays = {
        name: pd.DataFrame(as_floats(assay.values[task.rows[name]], np.float32), patients, list(assay.features))
        for name, assay in inputs.assays.items()
    }
    reasons = {patient: reason for reason, left_out in task.left_out.items() for patient in left_out}
    return TaskFrames(
        outcome=pd.Series(observed["label"], patients, name=outcome_name),
        weights=pd.Series(observed.get("weight", 1.0), patients, name="weight"),
        clinical=pd.DataFrame(clinical, patients),
        assays=assays,
        groups=pd.Series(task.groups, patients, name="group"),
        batches=pd.Series(task.batches, patients, name="batch"),
        left_out=pd.Series(reasons, dtype=str, name="reason").rename_axis("patient"),
        warnings=task.warnings,
    )

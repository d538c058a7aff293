"""Which tables there are. A function's name is its table's."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from omicsworth.core.tsv import write_tsv
from omicsworth.model.handover import Validation
from omicsworth.results import answer_tables, cohort_tables, model_tables, note_tables, polewko
from omicsworth.results.ray import RAY_TABLES, ray_tables
from omicsworth.results.task_results import Frames, TaskResults
from omicsworth.study.settings import CompareSettings

VERDICT_COLUMNS = [
    "cohort",
    "task",
    "question",
    "modalities",
    "baseline",
    "delta_auc",
    "low",
    "high",
    "p",
    "p_adjusted",
    "verdict",
]
OF_EVERY_TASK = (answer_tables.performance, answer_tables.verdicts, cohort_tables.tasks)
OF_REAL_TASKS = (
    answer_tables.learners,
    answer_tables.model_sizes,
    answer_tables.choices,
    answer_tables.selection_counts,
    answer_tables.feature_frequency,
    answer_tables.roc,
    answer_tables.calibration,
    answer_tables.calibration_curve,
    answer_tables.decision_curve,
    cohort_tables.patient_flow,
    cohort_tables.patients_left_out,
    cohort_tables.replicates,
    cohort_tables.reading_notes,
    cohort_tables.overlap,
    cohort_tables.characteristics,
    cohort_tables.preprocessing,
    cohort_tables.batches,
    note_tables.notes,
    model_tables.final_models,
    polewko.top_m,
    polewko.sensitivity,
    polewko.elimination,
    polewko.compact_variables,
    polewko.improvements_liberal,
    polewko.super_learner_bootstrap,
)
PRIVATE = ("patients_left_out", "replicates", "reading_notes")
"""These hold ids, so the report never receives them."""


def all_tables(
    tasks: Sequence[TaskResults],
    validations: Sequence[Validation],
    input_hashes: Mapping[str, str],
    settings: CompareSettings,
) -> Frames:
    """A table that does not apply to the study is there too, without columns."""
    real_tasks = [task for task in tasks if task.outline.control_of is None]
    rows = {}
    for makers, chosen in ((OF_EVERY_TASK, tasks), (OF_REAL_TASKS, real_tasks)):
        for make in makers:
            rows[make.__name__] = [task.identity | row for task in chosen for row in make(task)]
    rows["external_validation"] = []
    for validation in validations:
        rows["external_validation"] += model_tables.external_validation(validation)
        rows["notes"] += model_tables.validation_notes(validation)
    tables = {name: pd.DataFrame(of_table) for name, of_table in rows.items()}
    tables["verdicts"] = pd.DataFrame(rows["verdicts"], columns=VERDICT_COLUMNS)
    tables["inputs"] = pd.DataFrame(sorted(input_hashes.items()), columns=["input", "sha256"])
    if settings.protocol.papers.ray:
        return tables | ray_tables(real_tasks, settings.protocol.verdict.reference, settings.seed)
    return tables | {name: pd.DataFrame() for name in RAY_TABLES}


def without_ids(tables: Frames) -> Frames:
    return {name: table for name, table in tables.items() if name not in PRIVATE}


def write_tables(tables: Frames, folder: Path, leaks: bool) -> None:
    """A table that does not apply is removed, so that one from an earlier run cannot pass for a result."""
    for name, table in tables.items():
        if len(table.columns):
            write_tsv(folder / f"{name}.tsv", table, leaks)
        else:
            (folder / f"{name}.tsv").unlink(missing_ok=True)

"""Which tables there are. A function's name is its table's."""

from collections.abc import Sequence

import pandas as pd

from omicsworth.model.handover import Validation
from omicsworth.results import answer_tables, cohort_tables, model_tables, polewko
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
    cohort_tables.reading_notes,
    cohort_tables.overlap,
    cohort_tables.characteristics,
    cohort_tables.preprocessing,
    cohort_tables.batches,
    cohort_tables.notes,
    model_tables.final_models,
    polewko.top_m,
    polewko.sensitivity,
    polewko.elimination,
    polewko.compact_variables,
    polewko.improvements_liberal,
    polewko.super_learner_bootstrap,
)
PRIVATE = ("patients_left_out", "reading_notes")
"""These hold ids, so the report never receives them."""


def all_tables(tasks: Sequence[TaskResults], validations: Sequence[Validation], settings: CompareSettings) -> Frames:
    """A table that does not apply to the study is there too, without columns."""
    real = [task for task in tasks if task.outline.control_of is None]
    rows = {
        make.__name__: [task.identity | row for task in chosen for row in make(task)]
        for makers, chosen in ((OF_EVERY_TASK, tasks), (OF_REAL_TASKS, real))
        for make in makers
    }
    rows["external_validation"] = [row for own in validations for row in model_tables.external_validation(own)]
    rows["notes"] += [row for own in validations for row in model_tables.validation_notes(own)]
    tables = {
        name: pd.DataFrame(own, columns=VERDICT_COLUMNS if name == "verdicts" else None) for name, own in rows.items()
    }
    tables |= {name: pd.DataFrame() for name in RAY_TABLES}
    return tables | (
        ray_tables(real, settings.protocol.verdict.reference, settings.seed) if settings.protocol.papers.ray else {}
    )

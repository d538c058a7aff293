"""Which tables there are. A function's name is its table's."""

from collections.abc import Sequence

import pandas as pd

from omicsworth.final.handover import Validation
from omicsworth.study.settings import CompareSettings
from omicsworth.tables import cohort, final_models, polewko, results
from omicsworth.tables.frames import Frames, TaskResults
from omicsworth.tables.ray import RAY_TABLES, ray_tables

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
OF_EVERY_TASK = (results.performance, results.verdicts, cohort.tasks)
OF_REAL_TASKS = (
    results.model_sizes, results.choices, results.selection_counts, results.feature_frequency,
    results.roc, results.calibration, results.calibration_curve, results.decision_curve,
    cohort.patient_flow, cohort.patients_left_out, cohort.reading_notes, cohort.overlap, cohort.characteristics,
    cohort.preprocessing, cohort.batches, cohort.notes, final_models.final_models,
    polewko.top_m, polewko.sensitivity, polewko.elimination, polewko.compact_variables,
    polewko.improvements_liberal, polewko.super_learner_bootstrap,
)  # fmt: skip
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
    rows["external_validation"] = [row for own in validations for row in final_models.external_validation(own)]
    rows["notes"] += [row for own in validations for row in final_models.validation_notes(own)]
    tables = {
        name: pd.DataFrame(own, columns=VERDICT_COLUMNS if name == "verdicts" else None) for name, own in rows.items()
    }
    tables |= {name: pd.DataFrame() for name in RAY_TABLES}
    return tables | (
        ray_tables(real, settings.protocol.verdict.reference, settings.seed) if settings.protocol.papers.ray else {}
    )

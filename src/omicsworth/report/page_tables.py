"""Result tables as the page shows them: readable names, rounded numbers."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from omicsworth.report.task_view import TaskView
from omicsworth.results.ray import FAMILY_NAMES
from omicsworth.results.task_results import Frames
from omicsworth.study.naming import modalities_in_words

NO_BREAK_SPACE = "\u00a0"
NO_BREAK_DASH = "\u2060–\u2060"
HEADINGS = {
    "auc": "AUC",
    "mcc": "MCC",
    "n": "Patients",
    "brier": "Brier score",
    "outer_fold_auc": "AUC in outer folds",
    "mean_auc": "Mean AUC",
    "baseline_mean_auc": "Baseline mean AUC",
    "corrected_auc": "Bias-corrected AUC",
    "sha256": "SHA-256",
    "cv_auc": "Cross-validated AUC",
    "liberal_sign_p": "Sign test p",
    "liberal_t_p": "t-test p",
    "way": "Models",
    "auc_p": "p",
    "auc_p_adjusted": "Adjusted p",
    "optimal_p": "p",
    "optimal_p_adjusted": "Adjusted p",
    "as_good_p": "p",
    "as_good_p_adjusted": "Adjusted p",
}


class Shown(NamedTuple):
    """A table as text, ready for the page. `numeric` says which columns hold numbers."""

    caption: str
    headings: list[str]
    numeric: list[bool]
    rows: list[list[str]]


def _cell(name: str, value: object, whole_numbers: bool) -> str:
    if isinstance(value, str):
        return modalities_in_words(value) if name == "modalities" else value
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return f"{value:,}"
    if math.isnan(value):
        return "–"
    if whole_numbers:
        return f"{round(value):,}"
    if name.startswith("share"):
        return f"{value:.0%}"
    if name.endswith(("_p", "_p_adjusted")):
        return f"{value:.2g}"
    # Adding zero turns −0.0 into 0.0.
    return f"{round(value, 3) + 0:.3f}".replace("-", "−")


def _with_interval(auc: float, low: float, high: float) -> str:
    return f"{auc:.3f}{NO_BREAK_SPACE}({low:.3f}{NO_BREAK_DASH}{high:.3f})"


def _heading(name: str) -> str:
    if name in HEADINGS:
        return HEADINGS[name]
    return (name[:1].upper() + name[1:]).replace("_", " ")


def shown(caption: str, table: pd.DataFrame, columns: str = "", means: bool = False) -> Shown | None:
    """`columns` lists those to show, if not all. `means` are mean counts, which need no decimals."""
    if table.empty:
        return None
    if "auc_low" in table:
        table = table.assign(auc=[_with_interval(row.auc, row.auc_low, row.auc_high) for row in table.itertuples()])
    if columns:
        table = table[columns.split()]
    return Shown(
        caption=caption,
        headings=[_heading(name) for name in table],
        numeric=[not isinstance(table[name].iloc[0], str) for name in table],
        rows=[[_cell(name, value, means) for name, value in row.items()] for row in table.to_dict("records")],
    )


def _steps_taken(preprocessing: pd.DataFrame) -> pd.DataFrame:
    """Without the counts that are 0 for every assay, so that the table fits the page."""
    return preprocessing[[name for name, values in preprocessing.items() if name == "kept" or values.any()]]


def task_tables(task: TaskView) -> Mapping[str, Shown | None]:
    def in_words(table: pd.DataFrame) -> pd.DataFrame:
        return table if table.empty else table.assign(model=table["model"].map(task.labels))

    external = task["external_validation"]
    liberal = in_words(task["improvements_liberal"])
    if not liberal.empty:
        liberal = liberal[liberal["metric"] == "auc"]
    if not external.empty:
        external = external.merge(task["performance"][["model", "modalities", "auc"]].rename(columns={"auc": "cv_auc"}))
    return {
        "flow": shown("Patient flow", task["patient_flow"]),
        "overlap": shown("Assays and their overlap", task["overlap"]),
        "characteristics": shown("Characteristics by outcome", task["characteristics"]),
        "preprocessing": shown(
            "Preprocessing: features and batches, as means over the training folds",
            _steps_taken(task["preprocessing"]),
            means=True,
        ),
        "calibration": shown(
            "Calibration. The ideal is a slope of 1 and an intercept of 0; a lower Brier score is better.",
            task["calibration"],
        ),
        "selection": shown(
            "Features by selector, as means over the training folds",
            task["selection_counts"].dropna(axis=1, how="all"),
            means=True,
        ),
        "compact": shown("How often each variable stays in the compact model", task["compact_variables"]),
        "models": shown(
            "Every model. Picking the highest AUC from this table would be optimistic.",
            in_words(task["performance"]),
            "modalities model family auc mcc accuracy",
        ),
        "bootstrap": shown(
            "The super learner, scored by bootstrap bias correction as Polewko-Klim did",
            in_words(task["super_learner_bootstrap"]),
        ),
        "liberal": shown(
            "Repeats in which a model beat the clinical one, with Polewko-Klim's tests. These are liberal: "
            "repeats share their patients, so use the verdicts instead.",
            liberal,
        ),
        "final": shown(
            "The saved model, with its cross-validated performance",
            in_words(task["final_models"]),
            "model modalities needs auc mcc holds_patient_rows",
        ),
        "external": shown(
            "External validation of the frozen models",
            in_words(external),
            "validated_on model modalities n positive auc cv_auc slope intercept brier",
        ),
    }


def ray_page_tables(tables: Frames, labels: Mapping[str, str]) -> list[Shown | None]:
    aucs = tables["ray_aucs"]
    modalities = tables["ray_modalities"]
    families = tables["ray_families"]
    if aucs.empty:
        return []
    wide = aucs.pivot(index=["way", "cohort", "task"], columns="approach", values="auc").sort_index(
        ascending=[False, True, True]
    )
    wide = wide[sorted(wide, key=lambda name: name in FAMILY_NAMES.values())].reset_index()
    shared = "way approach baseline tasks cohorts "
    mean_auc = shared + "mean_auc baseline_mean_auc auc_p auc_p_adjusted"
    optimal = shared + "optimal baseline_optimal optimal_p optimal_p_adjusted"
    as_good = shared + "as_good baseline_as_good as_good_p as_good_p_adjusted"
    return [
        shown("Table 1. AUC of each modality and family in each task", wide),
        shown("Table 2. Mean AUC against the reference, by paired permutation test", modalities, mean_auc),
        shown("Table 3. Tasks in which a modality is statistically optimal", modalities, optimal),
        shown("Table 4. Tasks in which one modality is at least as good as the other", modalities, as_good),
        shown(
            "Table 5. The tasks",
            tables["tasks"][~tables["tasks"]["task"].str.contains(r"-shuffled\d+$")],
            "cohort task outcome negative positive modalities",
        ),
        shown("The families against the reference and each other: mean AUC", families, mean_auc),
        shown("The families: tasks in which one is at least as good as the other", families, as_good),
        shown(
            "Tasks in which the best multi-modal model beats the best uni-modal one", tables["ray_multi_against_single"]
        ),
        shown(
            "Best on test, and its bootstrap bias correction on pooled probabilities",
            aucs.dropna(subset="corrected_auc").drop(columns="way").replace({"model": dict(labels)}),
        ),
    ]

"""The TRIPOD+AI checklist: what a run gives for each item, and what is left to the author."""

from typing import NamedTuple

from omicsworth.results.task_results import Frames


class Item(NamedTuple):
    numbers: str
    topic: str
    given: str
    left: str


def tripod_items(tables: Frames) -> list[Item]:
    inputs = "" if tables["inputs"].empty else "Input files and their hashes"
    measures = "AUC with intervals, calibration, net benefit"
    if tables["external_validation"].empty:
        comparison = "", "All, if there is a second cohort"
        performance = measures, "Subgroups; external validation"
    else:
        comparison = "Notes on missing and unseen values", "Differences in setting"
        performance = f"{measures}; external validation", "Subgroups"
    output = "A probability, and a class by the cut-off with the highest MCC"
    return [
        Item("1-4", "Title, abstract, background, objectives", "", "All"),
        Item("5, 6", "Data sources and participants", inputs, "Dates, setting, eligibility, treatments"),
        Item("7", "Data preparation", "Methods; preprocessing table", "What was done before these files"),
        Item("8", "Outcome", "Its definition and horizon", "How it was assessed; blinding"),
        Item("9", "Predictors", "Their list and selection", "How and when they were measured"),
        Item("10", "Sample size", "Patient and event counts", "Its justification"),
        Item("11", "Missing data", "Patient flow; imputation", "Why data are missing"),
        Item("12", "Analytical methods", "Methods", "The rationale; heterogeneity between sites"),
        Item("13", "Class imbalance", "No resampling; folds are stratified", ""),
        Item("14", "Fairness", "", "All"),
        Item("15", "Model output", output, "A clinically reasoned threshold"),
        Item("16", "Training against evaluation data", *comparison),
        Item("17-19", "Ethics, open science, patient involvement", "Versions and seed", "The rest"),
        Item("20, 21", "Participants and events", "Patient flow; characteristics", "Follow-up; comparison of cohorts"),
        Item("22", "Model specification", "The model file", "How others can obtain it"),
        Item("23", "Performance", *performance),
        Item("24", "Model updating", "None was done", ""),
        Item("25-27", "Interpretation, limitations, usability", "", "All"),
    ]

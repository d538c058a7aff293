"""Small cohorts with a known truth, run through `evaluate` under the default protocol."""

import numpy as np
import pandas as pd

import omicsworth

N = 120
CASE = np.arange(N) % 2 == 0
TASK = {"column": "STATUS", "positive": "case", "negative": "control"}
# The default models and preprocessing, with fewer folds and trees.
SHORT = {"protocol": "quick", "cv": {"folds": 4, "inner_folds": 2}, "methods": {"forest": {"trees": 40}}}


def latent(seed=0, n_features=100, n_carrying=10, effect=1.2, n_patients=N):
    """Standard normal features, of which the first differ between cases and controls in both directions."""
    values = np.random.default_rng(seed).normal(size=(n_patients, n_features))
    values[::2, :n_carrying] += effect * (-1) ** np.arange(n_carrying)
    return values


def levels(n_features, low, high):
    return np.random.default_rng(1).uniform(low, high, n_features)


def clinical_table(cases=CASE):
    ages = np.random.default_rng(2).normal(60, 9, len(cases)).round()
    return pd.DataFrame({"AGE": ages, "STATUS": np.where(cases, "case", "control")}).rename_axis("PATIENT_ID")


def frame(values):
    return pd.DataFrame(values).rename(columns="f{:04}".format).rename_axis("PATIENT_ID")


def run(values, kind, clinical=None, **options):
    return omicsworth.evaluate(
        clinical=clinical_table() if clinical is None else clinical,
        modalities={"x": {"data": frame(values), "kind": kind}},
        **{"predictors": ["AGE"], "task": TASK, "progress": False, "n_jobs": 1} | SHORT | options,
    )


def auc(results, modalities="x"):
    return results.performance.set_index(["model", "modalities"]).loc[("best", modalities), "auc"]


def verdict(results):
    return results.verdicts.set_index("question").loc["added_value", "verdict"]


def warnings_of(results):
    notes = results.tables["notes"]
    return " ".join(notes.loc[notes["level"] == "warning", "note"])

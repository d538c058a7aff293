"""Every model of every protocol on shuffled labels with 20,000 features. Each should average an AUC of 0.5.

Each shuffle fits one fold with few training and many test patients: that is cheap, measures the AUC precisely, and
gives a leak from the test rows the most room.
"""

from harness import heading, row  # isort: skip

from dataclasses import replace
from pathlib import Path

import numpy as np

from omicsworth.cohort.task_inputs import TaskInputs
from omicsworth.evaluation.normalizing import RepeatNormalization, fit_normalization
from omicsworth.outcomes.binary import Binary
from omicsworth.outcomes.folds import Split
from omicsworth.pipeline import run_fold
from omicsworth.simulation.scenarios import PREDICTORS, SETTINGS, SimulatedAssay, simulate
from omicsworth.workflow.plan import Plan

SHUFFLES, TRAINING, TEST, FEATURES = 8, 60, 1000, 20_000
COHORT = {
    "clinical": {"path": "simulated", "predictors": [predictor.name for predictor in PREDICTORS]},
    "modalities": {"a": {"path": "a", "kind": "expression"}},
    "tasks": {"event": {"column": "event", "positive": 1, "negative": 0}},
}

rng, labels = np.random.default_rng(0), np.arange(TRAINING + TEST, dtype=np.int8) % 2
task, simulated = simulate("true_gain", SETTINGS[0], labels, rng)
values = rng.standard_normal((FEATURES, len(labels)), np.float32).T
values[:, : simulated["a"].values.shape[1]] = simulated["a"].values
assays = {"a": SimulatedAssay(values)}
split = Split(*np.split(np.arange(len(labels)), [TRAINING]))

heading("Mean test AUC on shuffled labels", "Protocol", "Models", "Lowest", "Highest", "Largest standard error")
for protocol in ("standard", "polewko2021", "ray2014"):
    plan = Plan({"protocol": protocol, "cohorts": {"c": COHORT}}, Path("study.yaml")).tasks["c", "event"]
    fold = fit_normalization(TaskInputs(task, assays), plan.normalize, split)
    aucs = []
    for number in map(str, range(SHUFFLES)):
        outcome = Binary.of(rng.permutation(labels))
        shuffled = TaskInputs(replace(task, outcome=outcome), assays)
        result = run_fold(plan, shuffled, RepeatNormalization({number: fold}, {}), number)
        aucs.append([outcome.take(split.held).concordance(scores) for scores in result.scores])
    means = np.mean(aucs, axis=0)
    row(protocol, len(means), means.min(), means.max(), np.std(aucs, axis=0, ddof=1).max() / np.sqrt(SHUFFLES))

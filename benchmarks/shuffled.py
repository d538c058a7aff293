"""Every model of every protocol on shuffled labels with 20,000 features. Each should average an AUC of 0.5.

Each shuffle fits one fold with few training and many test patients: that is cheap, measures the AUC precisely, and
gives a leak from the test rows the most room.
"""

from harness import heading, row  # isort: skip

from dataclasses import replace
from pathlib import Path

import numpy as np

from omicsworth.evaluation.normalizing import FoldNormalization, RepeatNormalization, fit_normalization
from omicsworth.evaluation.stages import run_fold
from omicsworth.outcomes.binary import auc
from omicsworth.simulation.scenarios import PREDICTORS, SETTINGS, simulate
from omicsworth.workflow.plan import Plan

SHUFFLES, TRAINING, TEST, FEATURES = 8, 60, 1000, 20_000
COHORT = {
    "clinical": {"path": "simulated", "predictors": [predictor.name for predictor in PREDICTORS]},
    "modalities": {"a": {"path": "a", "kind": "expression"}},
    "tasks": {"event": {"column": "event", "positive": 1, "negative": 0}},
}

rng, labels = np.random.default_rng(0), np.arange(TRAINING + TEST, dtype=np.int8) % 2
task, stored = simulate("true_gain", SETTINGS[0], labels, rng)
values = rng.standard_normal((FEATURES, len(labels)), np.float32).T
values[:, : stored["a"].shape[1]] = stored["a"]
stored, (train, test) = {"a": values}, np.split(np.arange(len(labels)), [TRAINING])

heading("Mean test AUC on shuffled labels", "Protocol", "Models", "Lowest", "Highest", "Largest standard error")
for protocol in ("standard", "polewko2021", "ray2014"):
    plan = Plan({"protocol": protocol, "cohorts": {"c": COHORT}}, Path("study.yaml")).tasks["c", "event"]
    fold, aucs = FoldNormalization(train, test, *fit_normalization(task, stored, plan.settings("normalize"), train)), []
    for number in map(str, range(SHUFFLES)):
        shuffled = replace(task, labels=rng.permutation(labels))
        result = run_fold(plan, shuffled, stored, RepeatNormalization({number: fold}, {}), number)
        aucs.append([auc(shuffled.labels[test], scores) for scores in result.scores])
    means = np.mean(aucs, axis=0)
    row(protocol, len(means), means.min(), means.max(), np.std(aucs, axis=0, ddof=1).max() / np.sqrt(SHUFFLES))

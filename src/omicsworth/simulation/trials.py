"""Run the product's own fitting code on simulated cohorts. Scores are stored, so trying another test refits nothing."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from omicsworth.core import storage
from omicsworth.core.arrays import Array, FloatMatrix, IndexArray, Labels
from omicsworth.core.records import Record
from omicsworth.core.seeds import derive_seed
from omicsworth.evaluation.normalizing import (
    FoldNormalization,
    RepeatNormalization,
    fit_normalization,
    normalize_repeat,
)
from omicsworth.evaluation.stages import run_fold
from omicsworth.evaluation.task_summary import summarise
from omicsworth.outcomes.binary import auc
from omicsworth.simulation.scenarios import PREDICTORS, SETTINGS, class_labels, simulate
from omicsworth.workflow.layout import repeat_name
from omicsworth.workflow.plan import Plan, TaskPlan

Kind = TypeVar("Kind", bound=Record)
FRESH_PATIENTS = 10_000
RIDGE_ONLY = {
    "cv": {"inner_folds": 3},
    "models": {
        "clinical": "all_bayes",
        "omics": "all_bayes",
        "early": [],
        "clinical_first": False,
        "late": "weighted_mean",
        "hybrid": [],
    },
}


class SimulatedCohort(Record):
    """Arrays are model × repeat × patient or fold, for the models of `keys`."""

    keys: tuple[str, ...]
    labels: Labels
    folds: IndexArray
    scores: Array
    aucs: Array


class Truth(Record):
    """One row per fresh training cohort, and one column for each of `keys`."""

    keys: tuple[str, ...]
    aucs: FloatMatrix


class Simulation:
    """`protocol` is `ridge`, for speed, or any protocol."""

    def __init__(self, folder: Path, protocol: str, seed: int) -> None:
        self.folder, self._protocol, self._seed = folder / Path(protocol).stem / f"seed{seed}", protocol, seed
        self.models = self._plan(seed).models
        self.margin = self._plan(seed).study.verdict.margin
        self.keys = tuple(dict.fromkeys(key for own in self.models.comparisons for key in (own.model, own.baseline)))

    def _plan(self, seed: int) -> TaskPlan:
        cohort = {
            "clinical": {"path": "simulated", "predictors": [predictor.name for predictor in PREDICTORS]},
            "modalities": {name: {"path": name, "kind": "other"} for name in "ab"},
            "tasks": {"event": {"column": "event", "positive": 1, "negative": 0}},
        }
        options: dict[str, Any] = RIDGE_ONLY if self._protocol == "ridge" else {"protocol": self._protocol}
        return Plan(options | {"seed": seed, "cohorts": {"simulated": cohort}}, Path("simulation.yaml")).tasks[
            "simulated", "event"
        ]

    def _stored(self, name: str, kind: type[Kind], compute: Callable[[], Kind]) -> Kind:
        path = self.folder / f"{name}.h5"
        if not path.exists():
            storage.save(path, compute(), {})
        return storage.load(path, kind)[0]

    def cohort(self, scenario: str, number: int, repeats: int) -> SimulatedCohort:
        """Cohorts take the settings in turn."""

        def compute() -> SimulatedCohort:
            seed, setting = derive_seed(self._seed, scenario, number), SETTINGS[number % len(SETTINGS)]
            plan, (task, stored) = (
                self._plan(seed),
                simulate(scenario, setting, class_labels(setting.patients, setting), np.random.default_rng(seed)),
            )
            results = []
            for repeat in range(1, repeats + 1):
                normalization = normalize_repeat(task, stored, plan.settings("normalize"), repeat_name(repeat))
                results += [run_fold(plan, task, stored, normalization, fold) for fold in normalization.folds]
            summary = summarise(task, results, plan.models.steps, plan.study.cv.folds)
            rows = [summary.index[key] for key in self.keys]
            return SimulatedCohort(
                self.keys,
                task.labels,
                summary.folds,
                summary.scores[rows].astype(np.float32),
                summary.metrics["auc"][rows],
            )

        return self._stored(f"{scenario}/{repeats}-repeats/{number}", SimulatedCohort, compute)

    def truth(self, scenario: str, setting_number: int, n_cohorts: int) -> Truth:
        """The same procedure, trained on fresh cohorts of the training fold's size and scored on fresh patients."""
        setting = SETTINGS[setting_number]

        def fresh_aucs(number: int) -> list[float]:
            seed = derive_seed(self._seed, scenario, setting_number, "truth", number)
            plan = self._plan(seed)
            n_train = round(setting.patients * (1 - 1 / plan.study.cv.folds))
            labels = np.concatenate([class_labels(n_train, setting), np.arange(FRESH_PATIENTS, dtype=np.int8) % 2])
            task, stored = simulate(scenario, setting, labels, np.random.default_rng(seed))
            train, test = np.split(np.arange(len(labels)), [n_train])
            fold = FoldNormalization(train, test, *fit_normalization(task, stored, plan.settings("normalize"), train))
            result = run_fold(plan, task, stored, RepeatNormalization({"fresh": fold}, {}), "fresh")
            return [auc(labels[test], result.scores[result.keys.index(key)]) for key in self.keys]

        name = f"{scenario}/truth-from-{n_cohorts}/{setting_number}"
        return self._stored(
            name, Truth, lambda: Truth(self.keys, np.array([fresh_aucs(number) for number in range(n_cohorts)]))
        )

"""Run the product's own fitting code on simulated cohorts. Scores are stored, so trying another test refits nothing."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from omicsworth.core import storage
from omicsworth.core.arrays import Array, FloatMatrix, IndexArray
from omicsworth.core.records import Record
from omicsworth.core.seeds import derive_seed
from omicsworth.evaluation.normalizing import RepeatNormalization, fit_normalization
from omicsworth.outcomes.folds import Split
from omicsworth.outcomes.outcome import Outcome
from omicsworth.pipeline import cross_validate, run_fold
from omicsworth.simulation.scenarios import PREDICTORS, SETTINGS, class_labels, simulate
from omicsworth.study.keys import ModelKey
from omicsworth.workflow.frozen import Frozen
from omicsworth.workflow.plan import Plan
from omicsworth.workflow.task_plan import TaskPlan

FITTING_STAGES = ("normalize", "select_features", "fit_models", "integrate_models")
Kind = TypeVar("Kind", bound=Record)
FRESH_PATIENTS = 10_000
RIDGE_ONLY: dict[str, Any] = {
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

    keys: tuple[ModelKey, ...]
    outcome: Outcome
    folds: IndexArray
    scores: Array


class Truth(Record):
    """One row per fresh training cohort, and one column for each of `keys`."""

    keys: tuple[ModelKey, ...]
    aucs: FloatMatrix


class Simulation:
    """`protocol` is `ridge`, for speed, or any protocol."""

    def __init__(self, folder: Path, protocol: str, seed: int) -> None:
        self.folder = folder / Path(protocol).stem / f"seed{seed}"
        self._protocol = protocol
        self._seed = seed
        plan = self._plan(seed)
        self.margin = plan.study.verdict.margin
        self.comparisons = list(plan.models.comparisons())
        self.keys = tuple(dict.fromkeys(key for pair in self.comparisons for key in (pair.model, pair.baseline)))
        self._lineage = {stage: Frozen(plan.settings(stage)).digest for stage in FITTING_STAGES}

    def _plan(self, seed: int, repeats: int = 1) -> TaskPlan:
        cohort = {
            "clinical": {"path": "simulated", "predictors": [predictor.name for predictor in PREDICTORS]},
            "modalities": {name: {"path": name, "kind": "other"} for name in "ab"},
            "tasks": {"event": {"column": "event", "positive": 1, "negative": 0}},
        }
        options: dict[str, Any] = RIDGE_ONLY if self._protocol == "ridge" else {"protocol": self._protocol}
        cv = {**options.get("cv", {}), "repeats": repeats}
        study = options | {"seed": seed, "cv": cv, "cohorts": {"simulated": cohort}}
        return Plan(study, Path("simulation.yaml")).tasks["simulated", "event"]

    def _stored(self, name: str, kind: type[Kind], compute: Callable[[], Kind]) -> Kind:
        """Scores that other code or another protocol left here are made again."""
        path = self.folder / f"{name}.h5"
        if not path.exists() or storage.read_lineage(path) != self._lineage:
            storage.save(path, compute(), self._lineage)
        return storage.load(path, kind)[0]

    def cohort(self, scenario: str, number: int, repeats: int) -> SimulatedCohort:
        """Cohorts take the settings in turn."""

        def compute() -> SimulatedCohort:
            seed = derive_seed(self._seed, scenario, number)
            setting = SETTINGS[number % len(SETTINGS)]
            inputs = simulate(scenario, setting, class_labels(setting.patients, setting), np.random.default_rng(seed))
            summary = cross_validate(self._plan(seed, repeats), inputs)
            scores = summary.scores[[summary.index[key] for key in self.keys]].astype(np.float32)
            return SimulatedCohort(keys=self.keys, outcome=inputs.task.outcome, folds=summary.folds, scores=scores)

        return self._stored(f"{scenario}/{repeats}-repeats/{number}", SimulatedCohort, compute)

    def truth(self, scenario: str, setting_number: int, n_cohorts: int) -> Truth:
        """The same procedure, trained on fresh cohorts of the training fold's size and scored on fresh patients."""
        setting = SETTINGS[setting_number]

        def fresh_aucs(number: int) -> list[float]:
            seed = derive_seed(self._seed, scenario, setting_number, "truth", number)
            plan = self._plan(seed)
            n_train = round(setting.patients * (1 - 1 / plan.study.cv.folds))
            labels = np.concatenate([class_labels(n_train, setting), np.arange(FRESH_PATIENTS, dtype=np.int8) % 2])
            inputs = simulate(scenario, setting, labels, np.random.default_rng(seed))
            split = Split(*np.split(np.arange(len(labels)), [n_train]))
            repeat = RepeatNormalization({"fresh": fit_normalization(inputs, plan.normalize, split)}, {})
            result = run_fold(plan, inputs, repeat, "fresh")
            tested = inputs.task.outcome.take(split.held)
            return [tested.concordance(result.scores[result.keys.index(key)]) for key in self.keys]

        def compute() -> Truth:
            return Truth(self.keys, np.array([fresh_aucs(number) for number in range(n_cohorts)]))

        return self._stored(f"{scenario}/truth-from-{n_cohorts}/{setting_number}", Truth, compute)

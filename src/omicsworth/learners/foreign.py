"""A user's scikit-learn estimator as a learner. It is fitted and scored within one job, and never stored."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pkgutil import resolve_name
from typing import Any

import numpy as np
from sklearn.base import clone
from threadpoolctl import ThreadpoolController

from omicsworth.core.arrays import FloatMatrix, FloatVector
from omicsworth.core.records import Scorer
from omicsworth.errors import InputError
from omicsworth.learners.base import Design, Fit, Learner, Trial
from omicsworth.outcomes.folds import Split
from omicsworth.outcomes.outcome import Outcome


@contextmanager
def _blamed_on(name: str, action: str) -> Iterator[None]:
    """Whatever a user's code raises is the user's to mend, so it gets a plain message."""
    try:
        yield
    except Exception as cause:
        raise InputError(f'The learner "{name}" cannot be {action}: {type(cause).__name__}: {cause}') from cause


class FittedEstimator(Scorer):
    name: str
    estimator: Any
    libraries: ThreadpoolController

    def score(self, values: FloatMatrix) -> FloatVector:
        rows = np.array(values, np.float64, order="C")
        with _blamed_on(self.name, "scored"), self.libraries.limit(limits=1, user_api="openmp"):
            if hasattr(self.estimator, "decision_function"):
                scores = self.estimator.decision_function(rows)
            elif hasattr(self.estimator, "predict_proba"):
                scores = self.estimator.predict_proba(rows)[:, -1]
            else:
                scores = self.estimator.predict(rows)
            scores = np.asarray(scores, np.float64).reshape(len(rows))
            if not np.isfinite(scores).all():
                raise ValueError("it gave a score that is not a finite number")
        return scores


@dataclass(frozen=True)
class EstimatorLearner(Learner):
    """`estimator` is `module:name`, a class, a function that makes an estimator, or an estimator."""

    name: str
    estimator: Any
    parameters: Mapping[str, Any]
    grid: Mapping[str, Sequence[Any]]

    def __post_init__(self) -> None:
        """A wrong name or parameter shows here, before anything is fitted."""
        with _blamed_on(self.name, "made"):
            for setting in self.settings:
                self._unfitted(setting, seed=0)

    @cached_property
    def settings(self) -> list[dict[str, Any]]:
        return [dict(zip(self.grid, values, strict=True)) for values in product(*self.grid.values())]

    @cached_property
    def _template(self) -> Any:
        found = resolve_name(self.estimator) if isinstance(self.estimator, str) else self.estimator
        is_ready = hasattr(found, "fit") and not isinstance(found, type)
        return clone(found).set_params(**self.parameters) if is_ready else found(**self.parameters)

    @cached_property
    def _libraries(self) -> ThreadpoolController:
        """OpenMP's limit holds for one thread only, so each of ours must set it."""
        return ThreadpoolController()

    def _unfitted(self, setting: Mapping[str, Any], seed: int) -> Any:
        # A grid may hold a pipeline's steps, which threads must not share.
        estimator = clone(clone(self._template).set_params(**setting))
        unseeded = [
            parameter
            for parameter, value in estimator.get_params().items()
            if parameter.rpartition("__")[2] == "random_state" and value is None
        ]
        return estimator.set_params(**dict.fromkeys(unseeded, seed % 2**31))

    def _fitted(self, setting: Mapping[str, Any], values: FloatMatrix, outcome: Outcome, seed: int) -> FittedEstimator:
        estimator = self._unfitted(setting, seed)
        with _blamed_on(self.name, "fitted"), self._libraries.limit(limits=1, user_api="openmp"):
            estimator.fit(np.array(values, np.float64, order="C"), outcome.labels.astype(np.int64))
        return FittedEstimator(name=self.name, estimator=estimator, libraries=self._libraries)

    def trial(self, design: Design, split: Split, outcome: Outcome, seed: int) -> Trial:
        values = design.matrix.take(design.columns)
        training, held = values[split.train], values[split.held]
        return Trial(
            np.array([self._fitted(setting, training, outcome, seed).score(held) for setting in self.settings])
        )

    def fit(self, design: Design, outcome: Outcome, setting: int, seed: int) -> Fit:
        chosen = self.settings[setting]
        scorer = self._fitted(chosen, design.matrix.take(design.columns), outcome, seed)
        return Fit(scorer, " ".join(f"{parameter}={value}" for parameter, value in chosen.items()))

"""The inner loop, for every kind of model: try each subset and setting in each inner fold, then refit the best."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from omicsworth.core.arrays import FloatMatrix, FloatVector, IndexArray
from omicsworth.core.matrix import Matrix
from omicsworth.core.seeds import derive_seed
from omicsworth.core.threads import map_threads
from omicsworth.evaluation.fold import Model, Patients, Prediction, Training, variables_of
from omicsworth.learners.base import Constant, Design, Fit, Learner, Trial
from omicsworth.outcomes.outcome import Outcome
from omicsworth.selection.subsets import Subsets
from omicsworth.study.keys import ModelKey


@dataclass(frozen=True)
class Search:
    learner: Learner
    votes: bool
    subsets: Sequence[int]
    """The indices of the subsets to try, rising."""
    seed: int


class Tuned(NamedTuple):
    fit: Fit
    columns: IndexArray
    setting: int
    inner: FloatVector
    inner_auc: float
    oob: tuple[FloatVector, ...]

    def prediction(
        self, model: Model, training: Training, patients: Patients, inputs: Mapping[ModelKey, Prediction]
    ) -> Prediction:
        return Prediction(
            inner=self.inner,
            inner_auc=self.inner_auc,
            oob=self.oob,
            test=model.score(patients, {key: prediction.test for key, prediction in inputs.items()}),
            calibration=training.outcome.calibrate(self.inner, self.fit.oob),
            setting=self.fit.setting,
            chosen=(),
            variables=variables_of(model, training, inputs),
            model=None if patients.count else model.for_storage(),
        )


def _trial(search: Search, design: Design, training: Training, fold: int) -> Trial:
    split = training.splits[fold]
    outcome = training.outcomes[fold]
    if len(design.columns):
        return search.learner.trial(design, split, outcome, derive_seed(search.seed, fold))
    held_shape = (1, len(split.held), *outcome.score_shape)
    if not search.votes:
        return Trial(np.zeros(held_shape))
    oob = np.full((len(outcome), *outcome.score_shape), outcome.null_prediction)
    return Trial(np.full(held_shape, outcome.null_prediction), oob)


def fit_outer(search: Search, design: Design, outcome: Outcome, setting: int) -> Fit:
    if len(design.columns):
        return search.learner.fit(design, outcome, setting, derive_seed(search.seed, "outer"))
    constant = outcome.null_prediction
    oob = np.full((len(outcome), *outcome.score_shape), constant) if search.votes else None
    return Fit(Constant(constant), "nothing selected", constant, oob)


def _try_fold(
    searches: Sequence[Search], matrix: Matrix, subsets: Subsets, training: Training, fold: int
) -> list[list[Trial]]:
    """For each search, a trial of each of its subsets. These rise, so each Gram matrix builds on the one before."""
    trials: list[list[Trial]] = [[] for _ in searches]
    design = None
    for index in sorted({index for search in searches for index in search.subsets}):
        design = Design(matrix, subsets.columns(index), design)
        positions = [position for position, search in enumerate(searches) if index in search.subsets]
        attempt = partial(_trial, design=design, training=training, fold=fold)
        results = map_threads(attempt, [searches[position] for position in positions])
        for position, trial in zip(positions, results, strict=True):
            trials[position].append(trial)
    return trials


def _inner_aucs(by_fold: Sequence[list[Trial]], training: Training) -> FloatMatrix:
    """Subset × setting, rounded so that equal AUCs tie whatever the order of their sums."""
    # An empty subset has one row of scores, which stands for every setting.
    n_settings = max(len(trial.scores) for trials in by_fold for trial in trials)
    totals = np.zeros((len(by_fold[0]), n_settings))
    for split, trials in zip(training.splits, by_fold, strict=True):
        held = training.outcome.take(split.held)
        for position, trial in enumerate(trials):
            totals[position] += [held.concordance(scores) for scores in trial.scores]
    return (totals / len(by_fold)).round(12)


def _refit(
    search: Search, by_fold: Sequence[list[Trial]], matrix: Matrix, subsets: Subsets, training: Training
) -> Tuned:
    aucs = _inner_aucs(by_fold, training)
    position, setting = divmod(int(aucs.argmax()), aucs.shape[1])
    columns = subsets.columns(search.subsets[position])
    fit = fit_outer(search, Design(matrix, columns), training.outcome, setting)

    chosen = [trials[position] for trials in by_fold]
    inner = np.empty((len(training.outcome), *training.outcome.score_shape))
    for split, trial in zip(training.splits, chosen, strict=True):
        inner[split.held] = trial.scores[min(setting, len(trial.scores) - 1)]
    if not search.votes:
        inner += fit.mean_score
    oob = [*(trial.oob for trial in chosen), fit.oob]
    return Tuned(
        fit=fit,
        columns=columns,
        setting=setting,
        inner=inner,
        inner_auc=float(aucs[position, setting]),
        oob=tuple(scores for scores in oob if scores is not None),
    )


def tune(
    searches: Sequence[Search], matrices: Sequence[Matrix], subsets: Sequence[Subsets], training: Training
) -> list[Tuned]:
    """`matrices` and `subsets` have one entry for each of `Training.row_sets`. Searches share Gram matrices."""

    def try_fold(fold: int) -> list[list[Trial]]:
        return _try_fold(searches, matrices[fold], subsets[fold], training, fold)

    by_fold = map_threads(try_fold, range(len(training.splits)))

    def refit(position: int) -> Tuned:
        trials = [of_fold[position] for of_fold in by_fold]
        return _refit(searches[position], trials, matrices[-1], subsets[-1], training)

    return map_threads(refit, range(len(searches)))

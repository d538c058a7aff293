"""The inner loop, for every kind of model: try each subset and setting in each inner fold, then refit the best."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from omicsworth.core.arrays import FloatVector, IndexArray, Labels
from omicsworth.core.matrix import Matrix
from omicsworth.core.seeds import derive_seed
from omicsworth.core.threads import map_threads
from omicsworth.evaluation.fold import Model, Patients, Prediction, Training, variables_of
from omicsworth.learners.base import Constant, Design, Fit, Learner, Trial
from omicsworth.outcomes.binary import Split, auc
from omicsworth.outcomes.calibration import calibrate
from omicsworth.selection.subsets import Subsets


@dataclass(frozen=True)
class Search:
    learner: Learner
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
        self, model: Model, training: Training, patients: Patients, inputs: Mapping[str, Prediction]
    ) -> Prediction:
        test = model.score(patients, {key: own.test for key, own in inputs.items()})
        calibration, variables = (
            calibrate(self.inner, training.labels, self.fit.oob),
            variables_of(model, training, inputs),
        )
        kept = None if patients.count else model.for_storage()
        return Prediction(self.inner, self.inner_auc, self.oob, test, calibration, self.fit.setting, variables, kept)


def _trial(search: Search, design: Design, split: Split, labels: Labels, fold: int) -> Trial:
    if len(design.columns):
        return search.learner.trial(design, split, labels, derive_seed(search.seed, fold))
    if search.learner.votes:
        return Trial(np.full((1, len(split.held)), labels.mean()), np.full(len(labels), labels.mean()))
    return Trial(np.zeros((1, len(split.held))))


def fit_outer(search: Search, design: Design, labels: Labels, setting: int) -> Fit:
    if len(design.columns):
        return search.learner.fit(design, labels, setting, derive_seed(search.seed, "outer"))
    prevalence = float(labels.mean())
    oob = np.full(len(labels), prevalence) if search.learner.votes else None
    return Fit(Constant(prevalence), "nothing selected", prevalence, oob)


def tune(
    searches: Sequence[Search], matrices: Sequence[Matrix], subsets: Sequence[Subsets], training: Training
) -> list[Tuned]:
    """`matrices` and `subsets` have one entry for each of `Training.row_sets`. Searches share Gram matrices."""
    labels, splits = training.labels, training.splits

    def try_fold(fold: int) -> list[list[Trial]]:
        trials: list[list[Trial]] = [[] for _ in searches]
        design = None
        for index in sorted({index for search in searches for index in search.subsets}):
            design = Design(matrices[fold], subsets[fold].columns(index), design)
            wanted = [position for position, search in enumerate(searches) if index in search.subsets]
            attempt = partial(_trial, design=design, split=splits[fold], labels=labels[splits[fold].train], fold=fold)
            for position, trial in zip(wanted, map_threads(attempt, [searches[own] for own in wanted]), strict=True):
                trials[position].append(trial)
        return trials

    def refit(search: Search, trials: Sequence[list[Trial]]) -> Tuned:
        # An empty subset has one row of scores, which stands for every setting.
        n_settings = max(len(trial.scores) for own in trials for trial in own)
        aucs = np.zeros((len(search.subsets), n_settings))
        for split, own in zip(splits, trials, strict=True):
            for position, trial in enumerate(own):
                aucs[position] += [auc(labels[split.held], scores) for scores in trial.scores]
        aucs = (aucs / len(splits)).round(12)
        position, setting = divmod(int(aucs.argmax()), n_settings)
        columns = subsets[-1].columns(search.subsets[position])
        fit, inner = fit_outer(search, Design(matrices[-1], columns), labels, setting), np.empty(len(labels))
        chosen = [own[position] for own in trials]
        for split, trial in zip(splits, chosen, strict=True):
            inner[split.held] = trial.scores[min(setting, len(trial.scores) - 1)] + (
                0 if search.learner.votes else fit.mean_score
            )
        oob = tuple(scores for scores in (*(trial.oob for trial in chosen), fit.oob) if scores is not None)
        return Tuned(fit, columns, setting, inner, float(aucs[position, setting]), oob)

    by_fold = map_threads(try_fold, range(len(splits)))
    return map_threads(lambda pair: refit(*pair), zip(searches, zip(*by_fold, strict=True), strict=True))

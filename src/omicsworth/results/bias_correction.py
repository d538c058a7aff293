"""The two uses of bootstrap bias correction: Ray's best-on-test models, and Polewko-Klim's super learner."""

from collections.abc import Iterator, Sequence

import numpy as np

from omicsworth.core.arrays import FloatVector
from omicsworth.core.matrix import Matrix
from omicsworth.core.seeds import derive_seed
from omicsworth.evaluation.task_summary import TaskSummary
from omicsworth.learners.base import Design
from omicsworth.statistics.bootstrap import corrected_best, draws
from omicsworth.study.keys import ModelKey, best_of
from omicsworth.study.model_lists import FAMILY_PICKS
from omicsworth.study.steps import CombinedStep, Step

SUPER_LEARNER_DRAWS = 30


def ray_groups(steps: Sequence[Step]) -> dict[ModelKey, list[ModelKey]]:
    """The models among which Ray reports the best, under the model that each training fold makes of them.

    They are those of each modality, and each family's on all modalities.
    """
    everything = max((step.modalities for step in steps), key=len)
    groups: dict[ModelKey, list[ModelKey]] = {}
    for step in steps:
        if step.is_foreign:
            continue
        if step.family == "single":
            groups.setdefault(best_of(*step.modalities), []).append(step.key)
        elif step.family in FAMILY_PICKS and step.modalities == everything:
            groups.setdefault(ModelKey(FAMILY_PICKS[step.family], everything), []).append(step.key)
    return groups


def corrected_aucs(summary: TaskSummary, steps: Sequence[Step], seed: int) -> dict[ModelKey, FloatVector]:
    aucs = {}
    for group, keys in ray_groups(steps).items():
        probabilities = summary.probabilities[[summary.index[key] for key in keys]]
        aucs[group] = corrected_best(summary.task.outcome, summary.task.groups, probabilities, seed)
    return aucs


def _super_learner_metrics(
    summary: TaskSummary, step: CombinedStep, steps: Sequence[Step], seed: int
) -> Iterator[dict[str, float]]:
    outcome = summary.task.outcome
    learner = step.learner.build()
    rows = [summary.index[key] for key in step.inputs]
    # Folds are pooled here. Forests' votes share a scale, as in the paper; other scores need their calibration for it.
    are_votes = np.array([steps[row].votes for row in rows])
    inputs = np.where(are_votes[:, None, None], summary.scores[rows], summary.probabilities[rows]).transpose(1, 2, 0)
    for number, times in enumerate(draws(outcome, summary.task.groups, SUPER_LEARNER_DRAWS, seed)):
        drawn = np.repeat(np.arange(len(outcome)), times)
        others = times == 0
        on_drawn = []
        on_others = []
        for repeat, scores in enumerate(inputs):
            matrix = Matrix.of(scores[drawn])
            fit = learner.fit(Design(matrix, matrix.columns), outcome.take(drawn), 0, derive_seed(seed, number, repeat))
            on_drawn.append(fit.scorer.score(scores[drawn]) if fit.oob is None else fit.oob)
            on_others.append(fit.scorer.score(scores[others]))
        drawn_votes = np.mean(on_drawn, axis=0)
        calibration = outcome.take(drawn).calibrate(drawn_votes, oob=drawn_votes)
        averaged = np.mean(on_others, axis=0)
        tested = outcome.take(others)
        yield {"auc": tested.concordance(averaged), **tested.call_metrics(calibration.predicted(averaged))}


def super_learner_draws(
    summary: TaskSummary, step: CombinedStep, steps: Sequence[Step], seed: int
) -> dict[str, FloatVector]:
    """One combiner per repeat is fitted on the drawn patients' out-of-fold scores, and their outputs are averaged."""
    by_draw = list(_super_learner_metrics(summary, step, steps, seed))
    return {name: np.array([metrics[name] for metrics in by_draw]) for name in by_draw[0]}

"""The two uses of bootstrap bias correction: Ray's best-on-test models, and Polewko-Klim's super learner."""

from collections.abc import Iterator

import numpy as np

from omicsworth.core.arrays import FloatMatrix
from omicsworth.core.matrix import Matrix
from omicsworth.core.seeds import derive_seed
from omicsworth.evaluation.task_summary import TaskSummary
from omicsworth.learners.base import Design
from omicsworth.outcomes.binary import accuracy, auc, mcc
from omicsworth.outcomes.calibration import mcc_cutoff
from omicsworth.statistics.bootstrap import corrected_best, draws
from omicsworth.study.model_plan import CombinedStep
from omicsworth.study.naming import split_key
from omicsworth.study.settings import AggregateSettings

SUPER_LEARNER_DRAWS = 30


def _super_learner(summary: TaskSummary, step: CombinedStep, seed: int) -> Iterator[list[float]]:
    """One combiner per repeat is fitted on the drawn patients' out-of-fold scores, and their outputs are averaged."""
    labels, learner, rows = summary.task.labels, step.learner.build(), [summary.index[key] for key in step.inputs]
    # Folds are pooled here. Forests' votes share a scale, as in the paper; other scores need their calibration for it.
    are_votes = np.array([split_key(key)[0].endswith("_forest") for key in step.inputs])
    inputs = np.where(are_votes[:, None, None], summary.scores[rows], summary.probabilities[rows]).transpose(1, 2, 0)
    for number, times in enumerate(draws(labels, summary.task.groups, SUPER_LEARNER_DRAWS, seed)):
        drawn, others = np.repeat(np.arange(len(labels)), times), times == 0
        on_drawn, on_others = [], []
        for repeat, scores in enumerate(inputs):
            matrix = Matrix.of(scores[drawn])
            fit = learner.fit(Design(matrix, matrix.columns), labels[drawn], 0, derive_seed(seed, number, repeat))
            on_drawn.append(fit.scorer.score(scores[drawn]) if fit.oob is None else fit.oob)
            on_others.append(fit.scorer.score(scores[others]))
        averaged = np.mean(on_others, axis=0)
        predicted = averaged > mcc_cutoff(np.mean(on_drawn, axis=0), labels[drawn])
        yield [auc(labels[others], averaged), mcc(labels[others], predicted), accuracy(labels[others], predicted)]


def bootstraps(summary: TaskSummary, settings: AggregateSettings) -> dict[str, FloatMatrix]:
    seed, task = derive_seed(settings.seed, "bootstrap"), summary.task
    results = {step.key: np.array(list(_super_learner(summary, step, seed))) for step in settings.super_learners}
    for name, keys in summary.model_groups().items() if settings.correct_best_on_test else ():
        probabilities = summary.probabilities[[summary.index[key] for key in keys]]
        results[name] = corrected_best(task.labels, task.groups, probabilities, seed)[:, None]
    return results

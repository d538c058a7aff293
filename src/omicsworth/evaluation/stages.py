"""A fold's three jobs in one process and without files, for simulations and tests."""

from collections.abc import Mapping

from omicsworth.cohort.task_data import TaskData
from omicsworth.core.arrays import Array
from omicsworth.evaluation.fitting import fit_base_models
from omicsworth.evaluation.fold import open_fold
from omicsworth.evaluation.integrating import integrate_fold
from omicsworth.evaluation.normalizing import RepeatNormalization
from omicsworth.evaluation.result import FoldResult, fold_result
from omicsworth.evaluation.selecting import select_fold
from omicsworth.study.fields import CLINICAL
from omicsworth.workflow.plan import TaskPlan


def run_fold(
    plan: TaskPlan, task: TaskData, stored: Mapping[str, Array], normalization: RepeatNormalization, fold: str
) -> FoldResult:
    """Features are named by their position."""
    training, patients = open_fold(task, stored, normalization, fold, plan.settings("fit_models"))
    names = {name: list(map(str, range(values.shape[1]))) for name, values in stored.items()}
    names[CLINICAL] = [predictor.name for predictor in task.predictors]
    selections = select_fold(
        training, plan.settings("select_features").steps, normalization.whole_cohort_selections, names
    )
    base = fit_base_models(training, patients, selections, plan.settings("fit_models").steps)
    scores = integrate_fold(
        training, patients, selections, base, plan.settings("integrate_models").steps, names[CLINICAL]
    )
    return fold_result(fold, task, normalization.folds[fold], selections, scores)

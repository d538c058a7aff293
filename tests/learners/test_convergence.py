"""Hard problems, judged by the optimality conditions of each method's definition."""

import numpy as np
import pytest
from scipy.special import expit

from omicsworth.core.matrix import Matrix
from omicsworth.errors import InputError
from omicsworth.learners.base import Design
from omicsworth.learners.hinge import HingeProblem
from omicsworth.learners.lasso import LassoLearner
from omicsworth.learners.ridge import Axes
from omicsworth.outcomes.binary import Binary
from omicsworth.outcomes.logistic_loss import LogisticLoss


def overlapping_classes(rng, n_columns):
    targets = np.where(rng.random(200) < 0.4, 1.0, -1.0)
    values = rng.normal(size=(200, n_columns))
    values[:, 0] += 0.3 * targets
    return values, targets


def hard_svm_problem(rng, difficulty):
    values, targets = overlapping_classes(rng, 5)
    cost = 1e7
    if difficulty == "unequal scales":
        values *= np.logspace(-2, 4, 5)
        cost = 30
    elif difficulty == "large offset":
        values += 1e4
        cost = 10
    elif difficulty == "contradicting copies":
        values[100:180] = values[:80]
        targets[100:180] = -targets[:80]
    elif difficulty == "two cases":
        targets[:2] = 1
        targets[2:] = -1
    elif difficulty == "huge cost":
        values, targets = overlapping_classes(rng, 40)
        cost = 1e8
    return values, targets, cost


@pytest.mark.parametrize(
    "difficulty", ["unequal scales", "large offset", "contradicting copies", "two cases", "huge cost"]
)
def test_the_svm_closes_the_duality_gap_on_hard_problems(rng, difficulty):
    values, targets, cost = hard_svm_problem(rng, difficulty)
    coefficients, intercept = HingeProblem(values @ values.T, targets, values.shape[1]).solve(cost)
    multipliers = targets * coefficients / cost
    assert multipliers.min() >= 0
    assert multipliers.max() <= 1 + 1e-12
    assert abs(coefficients.sum()) <= 1e-9 * cost
    weights = coefficients @ values
    primal = weights @ weights / 2 + cost * np.maximum(1 - targets * (values @ weights + intercept), 0).sum()
    # As in libsvm, each patient's margin may be off by 0.001.
    assert primal == pytest.approx(targets @ coefficients - weights @ weights / 2, abs=200 * 1e-3 * cost)


def test_an_svm_beyond_double_precision_is_an_error(rng):
    values, targets = overlapping_classes(rng, 5)
    with pytest.raises(InputError, match="Scale the features, or use a smaller C"):
        HingeProblem(1e10 * values @ values.T, targets, 5).solve(1e8)


@pytest.mark.parametrize("n_columns", [30, 300])
@pytest.mark.parametrize("variance", [200, 10_000])
def test_the_lasso_is_optimal_on_nearly_equal_columns(rng, n_columns, variance):
    values, targets = overlapping_classes(rng, n_columns)
    values = (0.05 * values + rng.normal(size=(200, 1))).astype(np.float32)
    labels = (targets > 0).astype(np.int8)
    matrix = Matrix.of(values)
    model = LassoLearner([variance]).fit(Design(matrix, matrix.columns), Binary.of(labels), 0, 0).scorer
    residuals = labels - expit(model.score(values))
    slopes = np.sqrt(variance / 2) * residuals @ values
    used = model.weights != 0
    assert abs(residuals.mean()) < 1e-5
    assert np.abs(slopes).max() < 1.02
    np.testing.assert_allclose(slopes[used], np.sign(model.weights[used]), atol=0.02)


def test_ridge_is_optimal_when_an_offset_is_sure_and_wrong(rng):
    values, targets = overlapping_classes(rng, 5)
    labels = (targets > 0).astype(np.int8)
    offset = np.full(200, 60.0)
    axes = Axes(values, np.arange(200), dual=False)
    (solution,) = axes.path(LogisticLoss.of(labels), [10.0], offset)
    weights = axes.coefficients(solution)
    residuals = labels - expit(offset + (values - values.mean(axis=0)) @ weights + solution[-1])
    assert abs(residuals.mean()) < 1e-5
    np.testing.assert_allclose(residuals @ values, weights / 10, atol=1e-3)

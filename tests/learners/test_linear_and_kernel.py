import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from omicsworth.core.matrix import Matrix
from omicsworth.learners.base import Design
from omicsworth.learners.hinge import HingeProblem
from omicsworth.learners.kernel_machines import KernelRidgeLearner, SvmLearner
from omicsworth.learners.lasso import LassoLearner
from omicsworth.learners.ridge import RidgeLearner
from omicsworth.outcomes.binary import Binary
from omicsworth.outcomes.folds import Split


def polynomial(degree, n_columns):
    return {"kernel": "poly", "degree": degree, "gamma": 1 / n_columns, "coef0": 1}


def classifier(model):
    return lambda values, labels: model.fit(values, labels).decision_function


def kernel_ridge(model):
    def fit(values, labels):
        targets = 2.0 * labels - 1
        model.fit(values, targets - targets.mean())
        return lambda new: model.predict(new) + targets.mean()

    return fit


def pairs(n_columns):
    """Each learner, with the scikit-learn fit that every one of its settings must equal."""
    costs = [0.01, 1, 100]
    variances = [0.01, 1, 100]
    ridges = [1e-4, 1]
    return {
        "svm": (SvmLearner(costs), [classifier(SVC(kernel="linear", C=cost, tol=1e-7)) for cost in costs]),
        "poly_svm": (
            SvmLearner(costs, [1, 3]),
            [classifier(SVC(C=cost, tol=1e-7, **polynomial(degree, n_columns))) for degree in (1, 3) for cost in costs],
        ),
        "kernel_ridge": (
            KernelRidgeLearner(ridges, [1, 2]),
            [
                kernel_ridge(KernelRidge(alpha=ridge, **polynomial(degree, n_columns)))
                for degree in (1, 2)
                for ridge in ridges[::-1]
            ],
        ),
        "ridge": (
            RidgeLearner(variances),
            [classifier(LogisticRegression(C=variance, solver="newton-cholesky", tol=1e-10)) for variance in variances],
        ),
        "lasso": (
            LassoLearner([0.5, 2, 50]),
            [
                classifier(LogisticRegression(C=cost, l1_ratio=1, solver="saga", tol=1e-7, max_iter=50_000))
                for cost in (0.5, 1, 5)
            ],
        ),
    }


@pytest.mark.parametrize("n_columns", [6, 150])
@pytest.mark.parametrize("name", pairs(1))
def test_every_setting_equals_scikit_learn_in_the_inner_loop_and_when_refitted(rng, name, n_columns):
    values = rng.random((100, n_columns)).astype(np.float32).astype(float)
    labels = (6 * values[:, :3].sum(axis=1) + rng.logistic(size=100) > 10).astype(np.int8)
    learner, references = pairs(n_columns)[name]
    split = Split(np.arange(80), np.arange(80, 100))
    whole = Matrix.of(values)
    training = Matrix.of(values[:80])
    trial = learner.trial(Design(whole, whole.columns), split, Binary.of(labels[:80]), 0)
    for setting, reference in enumerate(references):
        expected = reference(values[:80], labels[:80])(values)
        fit = learner.fit(Design(training, training.columns), Binary.of(labels[:80]), setting, 0)
        tolerance = 0.01 * expected.std() + 2e-3
        np.testing.assert_allclose(fit.scorer.score(values), expected, atol=tolerance)
        np.testing.assert_allclose(trial.scores[setting] + fit.mean_score, expected[80:], atol=tolerance)


@pytest.mark.parametrize("n_columns", [2, 20, 200])
def test_the_interior_point_method_reaches_libsvm_s_optimum(rng, n_columns):
    values = rng.random((120, n_columns))
    targets = np.where(np.arange(120) % 3, 1.0, -1.0)
    values[:, 0] += 0.3 * targets
    problem = HingeProblem(values @ values.T, targets)
    problem.budget = 0
    coefficients, intercept = problem.solve(100.0)
    expected = SVC(kernel="linear", C=100, tol=1e-8).fit(values, targets).decision_function(values)
    np.testing.assert_allclose(problem.gram @ coefficients + intercept, expected, atol=0.01)


def test_a_huge_cost_on_noise_closes_the_duality_gap(rng):
    values = rng.random((600, 40))
    targets = np.where(np.arange(600) % 2, 1.0, -1.0)
    coefficients, intercept = HingeProblem(values @ values.T, targets, 40).solve(1e5)
    weights = coefficients @ values
    primal = weights @ weights / 2 + 1e5 * np.maximum(1 - targets * (values @ weights + intercept), 0).sum()
    assert primal == pytest.approx(targets @ coefficients - weights @ weights / 2, rel=1e-4)

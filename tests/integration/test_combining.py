import numpy as np
import pytest
from references import golden
from scipy.optimize import linprog, minimize_scalar
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.svm import SVC

from omicsworth.core.matrix import Concatenation, Matrix
from omicsworth.integration.combiners import BestK, Nnls, SoftBest, WeightedMean
from omicsworth.integration.fusion import LsSvmFusion, MultipleKernelSvm, clinical_kernel
from omicsworth.integration.lp_beta import LpBeta
from omicsworth.learners.base import Design
from omicsworth.outcomes.binary import Binary
from omicsworth.outcomes.folds import Split

LABELS = (np.arange(90) % 3 == 0).astype(np.int8)
OUTCOME = Binary.of(LABELS)
TARGETS = 2.0 * LABELS - 1


def test_nnls_equals_r():
    case = golden("nnls")
    np.testing.assert_allclose(
        Nnls().weights(np.array(case["Z"]), Binary.of(np.array(case["y"]))),
        case["coef"] / np.sum(case["coef"]),
        atol=1e-8,
    )


def test_weighted_mean_and_best_k_drop_a_harmful_score(rng):
    scores = rng.normal(size=(90, 3)) + LABELS[:, None] * [1.2, 1.2, -1]
    excess = np.array([roc_auc_score(LABELS, scores[:, 0]) - 0.5, roc_auc_score(LABELS, scores[:, 1]) - 0.5, 0])
    np.testing.assert_allclose(WeightedMean().weights(scores, OUTCOME), excess / excess.sum())
    assert BestK().weights(scores, OUTCOME).tolist() == [0.5, 0.5, 0]


@pytest.mark.parametrize("nu", [0.05, 0.5, 0.8])
def test_lp_beta_equals_scipy_s_solution_of_the_primal(rng, nu):
    scores = rng.normal(size=(90, 3)) + TARGETS[:, None] * [0.8, 0.5, 0]
    expected = linprog(
        np.r_[0, 0, 0, -1, np.full(90, 1 / (nu * 90))],
        np.hstack([-scores * TARGETS[:, None], np.ones((90, 1)), -np.eye(90)]),
        np.zeros(90),
        np.r_[1, 1, 1, np.zeros(91)][None],
        [1],
        [(0, None)] * 3 + [(None, None)] + [(0, None)] * 90,
    ).x[:3]
    np.testing.assert_allclose(LpBeta([nu]).weights(scores, OUTCOME), expected, atol=1e-5)


def test_clinical_kernel_by_hand():
    patients = np.array([[0.2, 0.0], [0.7, 0.5], [1.5, 0.0]])
    np.testing.assert_allclose(clinical_kernel(patients[:1], patients, np.array([False, True])), [[1, 0.25, 0.5]])


@pytest.fixture
def two_assays(rng):
    parts = [(rng.normal(size=(90, 15)) + shift * TARGETS[:, None]).astype(np.float32) for shift in (0.25, 0.15)]
    matrix = Concatenation([Matrix.of(part) for part in parts])
    return (
        Design(matrix, matrix.columns),
        np.hstack(parts),
        np.array([cosine_similarity(part.astype(float)) for part in parts]),
    )


def test_ls_svm_equals_its_linear_system(two_assays):
    design, values, kernels = two_assays
    class_weights = np.where(LABELS == 1, 90 / 60, 90 / 120)
    gram = kernels.mean(axis=0)
    system = np.block([[0, np.ones(90)], [np.ones((90, 1)), gram + np.diag(1 / (10 * class_weights))]])
    intercept, *coefficients = np.linalg.solve(system, np.r_[0, TARGETS])
    np.testing.assert_allclose(
        LsSvmFusion([1, 10]).fit(design, OUTCOME, 1, 0).scorer.score(values), gram @ coefficients + intercept, atol=1e-6
    )


def svm_on_mixture(kernels, share, cost=1):
    """libsvm's dual optimum and its scores, when the first of two kernels has the weight `share`."""
    gram = share * kernels[0] + (1 - share) * kernels[1]
    svm = SVC(kernel="precomputed", C=cost, tol=1e-8).fit(gram, LABELS)
    coefficients = svm.dual_coef_[0]
    squared_norm = coefficients @ gram[np.ix_(svm.support_, svm.support_)] @ coefficients
    return np.abs(coefficients).sum() - squared_norm / 2, svm.decision_function(gram)


def test_mkl_finds_the_mixture_with_the_lowest_svm_optimum(two_assays):
    design, values, kernels = two_assays
    best = minimize_scalar(lambda share: svm_on_mixture(kernels, share)[0], bounds=(0, 1)).x
    scores = MultipleKernelSvm([1.0]).fit(design, OUTCOME, 0, 0).scorer.score(values)
    np.testing.assert_allclose(scores, svm_on_mixture(kernels, best)[1], atol=0.02)


def test_mkl_finds_the_best_mixture_of_kernels_that_are_much_alike(rng):
    # Very wide assays have kernels near the identity. Only the first has a trace of the outcome.
    assays = [rng.normal(size=(90, 20_000)) + shift * TARGETS[:, None] for shift in (0.02, 0)]
    kernels = np.array([cosine_similarity(assay) for assay in assays])
    shares = np.linspace(0, 1, 21)
    optima = [svm_on_mixture(kernels, share, cost=10)[0] for share in shares]
    (found,) = MultipleKernelSvm([10.0]).solutions(kernels, TARGETS)
    assert found.mixture[0] == pytest.approx(shares[np.argmin(optima)], abs=0.05)


def test_soft_best_weights_fall_by_e_for_every_one_and_a_half_standard_errors(rng):
    noise = rng.normal(size=90)
    scores = noise[:, None] + LABELS[:, None] * [1.2, 1.5, 0.8, 0.6, 0.5, -1]
    aucs = np.array([roc_auc_score(LABELS, column) for column in scores.T])
    # The standard deviation of Mann and Whitney's U / (30 · 60) under the null, without its term of order 1 / n².
    standard_error = np.sqrt((30 + 60) / (12 * 30 * 60))
    expected = np.e ** -((aucs.max() - aucs) / standard_error / 1.5)
    assert 0.05 < expected[4] < 0.1 < expected[3] < 0.2
    expected[4:] = 0
    np.testing.assert_allclose(SoftBest().weights(scores, OUTCOME), expected / expected.sum())


def test_soft_best_weighs_held_out_scores_by_the_training_rows_alone():
    # The first score is perfect in the training rows and the second in the held ones.
    scores = np.column_stack([TARGETS, -TARGETS])
    scores[60:] *= -1
    matrix = Matrix.of(scores)
    split = Split(np.arange(60), np.arange(60, 90))
    trial = SoftBest().trial(Design(matrix, matrix.columns), split, Binary.of(LABELS[:60]), 0)
    np.testing.assert_array_equal(trial.scores, [-TARGETS[60:]])

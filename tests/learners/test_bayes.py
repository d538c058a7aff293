"""`bayes`, and `clinical_first` that is built on it, against their definitions on the features themselves."""

from typing import NamedTuple

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, softmax
from scipy.stats import bernoulli

from omicsworth.core.matrix import Concatenation, Matrix
from omicsworth.integration.clinical_first import ClinicalFirst
from omicsworth.learners.base import Design
from omicsworth.learners.bayes import BayesRidgeLearner
from omicsworth.outcomes.binary import Binary
from omicsworth.outcomes.folds import Split

N_TRAIN = 60
SPLIT = Split(np.arange(N_TRAIN), np.arange(N_TRAIN, 80))
LABELS = (np.arange(80) % 3 == 0).astype(np.int8)


class Expected(NamedTuple):
    scores: np.ndarray
    prior_variance: float


def posterior_mode(values, labels, offset, prior_variance):
    """The weights and then the intercept, which has no prior."""
    inputs = np.column_stack([values, np.ones(len(values))])
    precisions = np.append(np.full(values.shape[1], 1 / prior_variance), 0)

    def objective(point):
        scores = inputs @ point + offset
        value = np.logaddexp(0, np.where(labels, -scores, scores)).sum() + precisions @ point**2 / 2
        return value, inputs.T @ (expit(scores) - labels) + precisions * point

    return minimize(objective, np.zeros(len(precisions)), jac=True, method="BFGS", options={"gtol": 1e-8}).x


def by_definition(values, offset=0.0):
    """Trained on the first rows. Every row gets a score, which does not include the offset."""
    centred = values - values[:N_TRAIN].mean(axis=0)
    training = centred[:N_TRAIN]
    labels = LABELS[:N_TRAIN]
    # With independent weights of variance v, a patient's log-odds have v times the features' summed variance.
    prior_variances = 10 ** np.arange(-2, 2.5, 0.5) / training.var(axis=0).sum()
    scores = []
    log_evidences = []
    for prior_variance in prior_variances:
        mode = posterior_mode(training, labels, offset, prior_variance)
        weights = mode[:-1]
        scores.append(centred @ weights + mode[-1])
        risks = expit(scores[-1][:N_TRAIN] + offset)
        hessian = np.mean(risks * (1 - risks)) * training.T @ training + np.eye(len(weights)) / prior_variance
        log_prior = -weights @ weights / (2 * prior_variance) - len(weights) * np.log(prior_variance) / 2
        log_evidences.append(bernoulli.logpmf(labels, risks).sum() + log_prior - np.linalg.slogdet(hessian)[1] / 2)
    shares = softmax(log_evidences)
    return Expected(shares @ scores, np.prod(prior_variances**shares))


def modality(rng, n_columns, signal):
    values = rng.normal(2, 1, (80, n_columns)) * rng.uniform(0.5, 2, n_columns) + signal * LABELS[:, None]
    return values.astype(np.float32).astype(float)


def assert_scores(learner, parts, expected):
    """Both when refitted and in an inner fold, where the training mean is left out."""
    outcome = Binary.of(LABELS[:N_TRAIN])
    training = Concatenation([Matrix.of(part[:N_TRAIN]) for part in parts])
    fit = learner.fit(Design(training, training.columns), outcome, 0, 0)
    np.testing.assert_allclose(fit.scorer.score(np.hstack(parts)), expected, atol=2e-4)
    whole = Concatenation([Matrix.of(part) for part in parts])
    (held,) = learner.trial(Design(whole, whole.columns), SPLIT, outcome, 0).scores
    np.testing.assert_allclose(held, expected[N_TRAIN:] - expected[:N_TRAIN].mean(), atol=2e-4)


@pytest.mark.parametrize("signal", [0, 0.5])
@pytest.mark.parametrize("n_columns", [5, 90])
def test_bayes_is_the_mean_of_ridge_fits_weighted_by_their_evidence(rng, n_columns, signal):
    values = modality(rng, n_columns, signal)
    assert_scores(BayesRidgeLearner(), [values], by_definition(values).scores)


@pytest.mark.parametrize("n_columns", [5, 90])
def test_clinical_first_fits_an_assay_with_the_clinical_score_as_offset(rng, n_columns):
    clinical = modality(rng, 3, 1.0)
    assay = modality(rng, n_columns, 0.4)
    first = by_definition(clinical).scores
    second = by_definition(assay, first[:N_TRAIN]).scores
    assert_scores(ClinicalFirst(), [clinical, assay], first + second)


def test_clinical_first_scales_each_assay_by_the_prior_that_its_evidence_favours(rng):
    clinical = modality(rng, 3, 1.0)
    assays = [modality(rng, 8, 0.7), modality(rng, 70, 0)]
    first = by_definition(clinical).scores
    offset = first[:N_TRAIN]
    scaled = [assay * np.sqrt(by_definition(assay, offset).prior_variance) for assay in assays]
    second = by_definition(np.hstack(scaled), offset).scores
    assert_scores(ClinicalFirst(), [clinical, *assays], first + second)

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss, matthews_corrcoef, roc_auc_score

from omicsworth.outcomes.binary import Binary
from omicsworth.outcomes.calibration import mcc_cutoff
from omicsworth.outcomes.folds import assign_folds


@pytest.mark.parametrize("seed", range(5))
def test_metrics_and_the_cutoff_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    labels = (np.arange(70) % 3 == 0).astype(np.int8)
    scores = (rng.normal(size=70) + labels).round(1)
    outcome = Binary.of(labels)
    assert outcome.concordance(scores) == pytest.approx(roc_auc_score(labels, scores))
    best = max(matthews_corrcoef(labels, scores > level) for level in np.unique(scores)[:-1])
    assert outcome.call_metrics(scores > mcc_cutoff(scores, labels, outcome.weights))["mcc"] == pytest.approx(best)


def test_cutoff_ties_go_to_the_one_nearest_a_half():
    assert mcc_cutoff(np.array([0.0, 0.2, 0.4, 0.8]), np.array([0, 1, 0, 1]), np.ones(4)) == pytest.approx(0.6)
    assert mcc_cutoff(np.full(4, 0.3), np.array([0, 1, 0, 1]), np.ones(4)) == 0.5


def test_calibration_is_never_decreasing_and_never_certain(rng):
    labels = np.arange(40) % 2
    backwards, separated = (
        Binary.of(labels).calibrate(-labels + rng.normal(0, 0.1, 40), None),
        Binary.of(labels).calibrate(100.0 * labels, None),
    )
    assert backwards.probability(np.array([-5.0, 5.0])).tolist() == [0.5, 0.5]
    np.testing.assert_allclose(separated.probability(np.array([0.0, 100.0])), [1 / 22, 21 / 22], atol=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_folds_are_stratified(seed):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat([0, 1], rng.integers(5, 60, 2)))
    folds = assign_folds(labels, np.arange(len(labels)), 5, seed)
    for part in (folds[labels == 0], folds[labels == 1], folds):
        assert np.ptp(np.bincount(part, minlength=5)) <= 1


@pytest.mark.parametrize("seed", range(200))
def test_grouped_folds_keep_groups_whole_and_hold_both_classes(seed):
    rng = np.random.default_rng(seed)
    groups = rng.zipf(1.4, 80) % rng.integers(6, 30)
    labels = (rng.random(80) < rng.beta(0.6, 0.8, 30)[groups]).astype(int)
    labels[:2] = 0, 1
    n_folds = min(Binary.of(labels).most_folds(groups), 5)
    folds = assign_folds(labels, groups, n_folds, seed)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert set(zip(folds, labels, strict=True)) == {(fold, label) for fold in range(n_folds) for label in (0, 1)}


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_score_that_is_not_finite_has_no_auc(bad):
    outcome = Binary.of(np.array([0, 0, 1, 1]))
    for measure in (outcome.concordance, outcome.pair_shares):
        with pytest.raises(FloatingPointError):
            measure(np.array([0.2, 0.4, bad, bad]))


def test_the_loss_is_scikit_learn_s_and_its_derivatives_are_its_differences(rng):
    outcome, scores = Binary.of(np.arange(30) % 3 == 0), rng.normal(0, 2, 30)
    assert outcome.loss(scores) == pytest.approx(log_loss(outcome.labels, expit(scores), normalize=False))
    above, below = (outcome.loss(scores + sign * 1e-3 * np.eye(30)) for sign in (1, -1))
    gradient, curvature = outcome.derivatives(scores)
    np.testing.assert_allclose(gradient, (above - below) / 2e-3, atol=1e-6)
    np.testing.assert_allclose(curvature, (above + below - 2 * outcome.loss(scores)) / 1e-6, atol=1e-5)
    assert expit(outcome.null_score) == pytest.approx(1 / 3)


def test_folds_are_balanced_over_any_number_of_strata(rng):
    strata = rng.integers(0, 4, 200)
    folds = assign_folds(strata, np.arange(200), 5, 0)
    for stratum in range(4):
        assert np.ptp(np.bincount(folds[strata == stratum], minlength=5)) <= 1

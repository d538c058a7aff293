import numpy as np
import pytest
from sklearn.metrics import matthews_corrcoef, roc_auc_score

from omicsworth.outcomes.binary import assign_folds, auc, mcc, most_folds
from omicsworth.outcomes.calibration import calibrate, mcc_cutoff


@pytest.mark.parametrize("seed", range(5))
def test_metrics_and_the_cutoff_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    labels = (np.arange(70) % 3 == 0).astype(np.int8)
    scores = (rng.normal(size=70) + labels).round(1)
    assert auc(labels, scores) == pytest.approx(roc_auc_score(labels, scores))
    best = max(matthews_corrcoef(labels, scores > level) for level in np.unique(scores)[:-1])
    assert mcc(labels, scores > mcc_cutoff(scores, labels)) == pytest.approx(best)


def test_cutoff_ties_go_to_the_one_nearest_a_half():
    assert mcc_cutoff(np.array([0.0, 0.2, 0.4, 0.8]), np.array([0, 1, 0, 1])) == pytest.approx(0.6)
    assert mcc_cutoff(np.full(4, 0.3), np.array([0, 1, 0, 1])) == 0.5


def test_calibration_is_never_decreasing_and_never_certain(rng):
    labels = np.arange(40) % 2
    backwards, separated = (
        calibrate(-labels + rng.normal(0, 0.1, 40), labels, None),
        calibrate(100.0 * labels, labels, None),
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
    n_folds = min(most_folds(labels, groups), 5)
    folds = assign_folds(labels, groups, n_folds, seed)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert set(zip(folds, labels, strict=True)) == {(fold, label) for fold in range(n_folds) for label in (0, 1)}

import numpy as np
import pandas as pd
import pytest
from references import GOLDEN, golden
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score

from omicsworth.outcomes import curves
from omicsworth.outcomes.binary import Binary
from omicsworth.statistics.bootstrap import corrected_best, draws
from omicsworth.statistics.multiplicity import benjamini_hochberg, holm
from omicsworth.statistics.paper_tests import delong_p, paired_permutation_p, paired_t_p, proportions_p, sign_test_p


def ray_table(number):
    return pd.read_csv(GOLDEN / f"ray_table{number}.tsv", sep="\t", index_col=0)


@pytest.mark.parametrize("case", golden("delong"), ids=lambda case: case["name"])
def test_delong_equals_proc(case):
    labels = np.array(case["y"])
    outcome = Binary.of(labels)
    first, second = (outcome.pair_shares(np.array(case[name], float)) for name in "ab")
    found = [
        outcome.mean_share(first),
        second[labels == 0].mean(),
        outcome.variance(first),
        outcome.variance(second),
    ]
    np.testing.assert_allclose(found, [case["auc_a"], case["auc_b"], case["var_a"], case["var_b"]], atol=1e-10)
    assert delong_p(outcome, first - second) == pytest.approx(case["p"], abs=1e-10)


@pytest.mark.parametrize("case", golden("sgof"), ids=lambda case: case["name"])
def test_adjusted_p_values_equal_r(case):
    p_values = np.atleast_1d(case["p"]).astype(float)
    np.testing.assert_allclose(holm(p_values), case["holm"], atol=1e-12)
    np.testing.assert_allclose(benjamini_hochberg(p_values), case["bh"], atol=1e-12)


@pytest.mark.parametrize("modality", ["protein_expression", "dna_methylation", "somatic_mutations"])
def test_the_permutation_test_gives_ray_s_table_2_from_table_1(modality):
    aucs, printed = ray_table(1)[[modality, "gene_expression"]].dropna().to_numpy(), ray_table(2).loc[modality]
    # Both p-values come from 100,000 random flips, so they agree within three standard errors of their difference.
    expected = float(printed["p"])
    assert paired_permutation_p(aucs[:, 0] - aucs[:, 1], 0) == pytest.approx(
        expected, abs=3 * np.sqrt(2 * expected / 1e5)
    )


@pytest.mark.parametrize("number", [3, 4])
def test_ray_s_tests_of_proportions_are_reproduced(number):
    table = ray_table(number)
    p_values = np.array([proportions_p(first, second, total) for total, first, second in table.iloc[:, :3].to_numpy()])
    for found, printed in zip(
        [*p_values, *benjamini_hochberg(p_values)], [*table["p"], *table["p_adjusted"]], strict=True
    ):
        assert found < 1e-5 if printed == "<1e-5" else found == pytest.approx(float(printed), abs=5e-5)


def test_tests_over_repeats_equal_the_paper_and_scipy(rng):
    assert sign_test_p(25, 30) == pytest.approx(1.6e-4, abs=5e-6)
    differences = rng.normal(0.3, 1, 30)
    assert paired_t_p(differences) == pytest.approx(stats.ttest_1samp(differences, 0).pvalue)


def test_weighted_aucs_equal_scikit_learn(rng):
    labels, scores, weights = (
        np.arange(50) % 2,
        rng.normal(size=50).round(1),
        rng.integers(0, 3, (50, 4)).astype(np.float32),
    )
    np.testing.assert_allclose(
        Binary.of(labels).resampled_concordances(scores, weights),
        [roc_auc_score(labels, scores, sample_weight=draw) for draw in weights.T],
    )


def test_bias_correction_removes_the_optimism_of_picking_among_noise(rng):
    labels, picked, corrected = np.arange(100) % 2, [], []
    for seed in range(30):
        scores = rng.normal(size=(20, 1, 100))
        picked.append(max(roc_auc_score(labels, own[0]) for own in scores))
        corrected.append(corrected_best(Binary.of(labels), np.arange(100), scores, seed, 200).mean())
    assert np.mean(picked) > 0.58
    assert np.mean(corrected) == pytest.approx(0.5, abs=0.025)


def test_bootstrap_draws_keep_groups_whole():
    for times in draws(Binary.of(np.arange(40) // 2 % 2), np.arange(40) // 2, 20, 0):
        assert times[::2].tolist() == times[1::2].tolist()


def test_curves_agree_with_scikit_learn_and_with_counting(rng):
    log_odds = rng.normal(size=2000)
    labels, probabilities = (
        (0.5 * log_odds + rng.logistic(size=2000) > 0).astype(int),
        1 / (1 + np.exp(-log_odds[None])),
    )
    fit = curves.calibration_fit(labels, np.ones(2000), probabilities)
    assert fit.slope == pytest.approx(
        LogisticRegression(C=1e9, tol=1e-9).fit(log_odds[:, None], labels).coef_[0, 0], abs=1e-4
    )
    assert np.mean(1 / (1 + np.exp(-log_odds - fit.intercept))) == pytest.approx(labels.mean())
    assert fit.brier == pytest.approx(brier_score_loss(labels, probabilities[0]))
    assert np.trapezoid(curves.roc_curve(labels, np.ones(2000), probabilities), dx=0.01) == pytest.approx(
        roc_auc_score(labels, log_odds), abs=2e-3
    )
    treated = labels[probabilities[0] >= 0.2]
    assert curves.net_benefit(labels, np.ones(2000), probabilities)[9] == pytest.approx(
        (treated.sum() - np.sum(treated == 0) / 4) / 2000
    )

import numpy as np
import pytest
from references import golden
from scipy import stats

from omicsworth.core.matrix import Matrix
from omicsworth.core.ranks import dense_ranks
from omicsworth.outcomes.binary import Binary
from omicsworth.selection.filters import UTestFilter
from omicsworth.selection.redundancy import prune_correlated
from omicsworth.selection.sgof import sgof_adjusted, sgof_discoveries
from omicsworth.selection.utest import u_test


@pytest.mark.parametrize("case", golden("wilcox"), ids=lambda case: case["name"])
def test_u_test_equals_r(case):
    values = np.array(case["x"] + case["y"])[:, None]
    labels = np.repeat([1, 0], [len(case["x"]), len(case["y"])])
    distance, p_value = u_test(dense_ranks(values), np.arange(len(labels)), labels)
    assert distance[0] == abs(case["W"] - len(case["x"]) * len(case["y"]) / 2)
    assert p_value[0] == pytest.approx(1 if case["p"] is None else case["p"], rel=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_ranks_and_tests_of_a_subset_of_rows_equal_scipy(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(150, 30)).round(seed)
    rows = np.sort(rng.permutation(150)[:120])
    labels = np.arange(120) % 2
    np.testing.assert_array_equal(dense_ranks(values), stats.rankdata(values, "dense", axis=0) - 1)
    expected = stats.mannwhitneyu(values[rows][labels == 1], values[rows][labels == 0], method="asymptotic").pvalue
    np.testing.assert_allclose(u_test(dense_ranks(values), rows, labels)[1], expected, rtol=1e-9)


@pytest.mark.parametrize("variant", ["binomial", "conservative"])
@pytest.mark.parametrize("case", golden("sgof"), ids=lambda case: case["name"])
def test_sgof_equals_r(case, variant):
    p_values = np.atleast_1d(case["p"]).astype(float)
    expected = case[variant]
    found = sgof_discoveries(p_values, case["alpha"], variant == "conservative", case["gamma"])
    if (case["name"], variant) == ("single", "binomial"):
        # R raises an error here. One p-value at or below the level is significant at exactly that level.
        assert found.sum() == (p_values[0] <= 0.05)
        return
    assert found.sum() == expected["rejections"]
    adjusted = [1 if value is None else value for value in np.atleast_1d(expected["adjusted_sorted"])]
    differing = np.abs(np.sort(sgof_adjusted(p_values, variant == "conservative")) - adjusted) > 1e-12
    # R truncates floating-point ranks, which shifts a few values of the mixture.
    assert differing.sum() <= ({"binomial": 4, "conservative": 1}[variant] if case["name"] == "mixture" else 0)


@pytest.mark.parametrize("against_any", [False, True])
def test_pruning_equals_a_plain_loop_over_spearman(rng, against_any):
    values = (rng.normal(size=(60, 500)).cumsum(axis=1)[:, ::-1] * 0.1 + rng.normal(size=(60, 500))).round(1)
    ranked = rng.permutation(500)
    rows = np.arange(5, 55)
    close = np.abs(stats.spearmanr(values[rows]).statistic) > 0.7
    kept = []
    for position, column in enumerate(ranked):
        if not close[column, ranked[:position] if against_any else kept].any():
            kept.append(column)
    assert 20 < len(kept) < 450
    assert prune_correlated(dense_ranks(values), rows, ranked, 0.7, 500, against_any).tolist() == kept
    assert prune_correlated(dense_ranks(values), rows, ranked, 0.7, 10, against_any).tolist() == kept[:10]


def test_the_filter_keeps_the_strongest_features_and_one_of_two_copies(rng):
    labels = np.arange(200) % 2
    values = rng.normal(size=(200, 60))
    values[:, :20] += labels[:, None] * np.r_[1.9, 1.5, [0.6] * 18]
    values[:, 59] = values[:, 0]
    subsets = UTestFilter(sizes=[2, 100]).select(Matrix.of(values), np.arange(200), Binary.of(labels), 0)
    assert subsets.columns(0).tolist() == [0, 1]
    assert 59 not in subsets.columns(1)

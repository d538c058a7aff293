import numpy as np
import pytest
from references import golden, golden_table

from omicsworth import MDFS
from omicsworth.core.ranks import dense_ranks
from omicsworth.selection.discretisation import default_range, discretise, draw_cuts
from omicsworth.selection.information import pair_gains, single_gains
from omicsworth.selection.null_fit import chi_squared_p, fit_null, fitted_p

GAINS = golden("mdfs_ig")


def gains(bins, n_bins, labels, dimensions, pseudo_count=0.25, n_real=None):
    sizes = np.broadcast_to(n_bins, len(bins))
    return (
        single_gains(bins, sizes, labels, pseudo_count)
        if dimensions == 1
        else pair_gains(bins, sizes, labels, pseudo_count, n_real or len(bins))
    )


@pytest.mark.parametrize("case", GAINS["continuous"])
def test_gains_of_features_and_contrasts_equal_the_reference(case, rng):
    values, labels = golden_table("mdfs_input")
    cuts = draw_cuts(*values.shape, case["divisions"], 0, rng)
    bins, _ = discretise(dense_ranks(values), np.arange(len(labels)), cuts, own_levels=False)
    found = gains(bins, case["divisions"] + 1, labels, case["dimensions"], case["pc_xi"], n_real=60)
    np.testing.assert_allclose(found, case["ig_bits"] + case["contrast_ig_bits"], atol=1e-3)


@pytest.mark.parametrize("case", golden("mdfs_ig_v1.0.5"))
def test_the_estimator_equals_the_version_that_the_paper_used(case):
    fitted = MDFS(case["dimensions"], divisions=case["divisions"], own_levels=False).fit(*golden_table("mdfs_input"))
    np.testing.assert_allclose(fitted.statistic_, case["ig_bits"], atol=1e-3)


@pytest.mark.parametrize("case", GAINS["discrete"])
def test_gains_on_a_feature_s_own_levels_equal_the_reference(case):
    fitted = MDFS(case["dimensions"]).fit(*golden_table("mdfs_discrete_input"))
    np.testing.assert_allclose(fitted.statistic_, case["ig_bits"], atol=1e-3)


@pytest.mark.parametrize("dimensions", [1, 2])
def test_gains_over_random_discretisations_equal_the_reference(dimensions):
    case = GAINS["random_thresholds"]
    _, labels = golden_table("mdfs_input")
    draws = [np.array([list(map(int, digits)) for digits in draw], np.uint8) for draw in case["bins"]]
    found = np.max([gains(bins, 3, labels, dimensions) for bins in draws], axis=0)
    np.testing.assert_allclose(found, case[f"ig_bits_{dimensions}d"], atol=1e-3)


def test_default_range_equals_the_reference():
    for case in GAINS["default_range"]:
        assert default_range(case["n"], case["dimensions"], case["divisions"]) == pytest.approx(
            case["range"], abs=1e-12
        )


# omicsworth always draws contrasts, and always searches for the number of gains to ignore.
@pytest.mark.parametrize(
    "case",
    [case for case in golden("mdfs_pvalue") if case["n_contrast"] and case["fixed_ignored"] is None],
    ids=lambda case: case["name"],
)
def test_p_values_equal_the_reference(case):
    values = np.array(case["ig_bits"])
    linear = case["mode"] == "lin"
    found = chi_squared_p(values, case["df"])
    if case["mode"] != "raw":
        fit = fit_null(found[-case["n_contrast"] :], linear)
        assert (fit.alpha, fit.n_ignored) == (pytest.approx(case["dist_param"], rel=1e-9), case["n_ignored"])
        found = fitted_p(values, case["df"], fit.alpha, linear)
    np.testing.assert_allclose(found, np.minimum(case["p"], 1), rtol=1e-9)


def test_pairs_with_different_numbers_of_bins_equal_a_plain_table(rng):
    labels = (rng.random(150) < 0.3).astype(int)
    n_bins = rng.integers(2, 6, 25)
    bins = rng.integers(0, n_bins[:, None], (25, 150)).astype(np.uint8)
    added = 0.25 * np.bincount(labels) / labels.sum()

    def entropy(table):
        return -np.sum(table * np.log2(table / table.sum(axis=-1, keepdims=True)))

    def gain(column, partner):
        table = np.zeros((n_bins[column], n_bins[partner], 2)) + added
        np.add.at(table, (bins[column], bins[partner], labels), 1)
        return entropy(table.sum(axis=0)) - entropy(table)

    expected = [max(gain(column, partner) for partner in range(20) if partner != column) for column in range(25)]
    np.testing.assert_allclose(gains(bins, n_bins, labels, 2, n_real=20), expected, atol=1e-3)


@pytest.mark.parametrize(("n_rows", "n_columns"), [(2400, 19), (70, 531)])
def test_pairs_of_long_nearly_constant_or_many_columns_equal_matrix_products(rng, n_rows, n_columns):
    labels = np.arange(n_rows) % 2
    bins = (rng.random((n_columns, n_rows)) < rng.choice([0.001, 0.5], (n_columns, 1))).astype(np.uint8)
    members = (bins == np.arange(2)[:, None, None]).astype(float)
    tables = np.einsum("aor,bpr,rc->opabc", members, members, np.eye(2)[labels], optimize=True) + 0.25

    def entropy(table):
        return -np.sum(table * np.log2(table / table.sum(axis=-1, keepdims=True)), axis=(2, 3, 4))

    expected = entropy(tables.sum(axis=2, keepdims=True)) - entropy(tables)
    np.fill_diagonal(expected, 0)
    np.testing.assert_allclose(gains(bins, 2, labels, 2), expected.max(axis=1), atol=2e-3)


def test_two_dimensions_find_an_xor_pair_that_one_misses(rng):
    values = rng.normal(size=(300, 1200))
    labels = (values[:, 7] > 0) ^ (values[:, 900] > 0)
    assert MDFS(1).fit(values, labels).pvalues_[[7, 900]].min() > 0.01
    pairs = MDFS(2).fit(values, labels)
    assert sorted(np.argsort(pairs.pvalues_)[:2]) == [7, 900]
    assert pairs.pvalues_[[7, 900]].max() < 1e-20
    np.testing.assert_array_equal(MDFS(2, n_jobs=2).fit(values, labels).statistic_, pairs.statistic_)


@pytest.mark.parametrize("dimensions", [1, 2])
def test_features_tied_at_their_maximum_are_not_invisible(rng, dimensions):
    labels = (np.arange(200) % 4 > 0).astype(int)
    values = rng.normal(size=(200, 50))
    values[:, 0], values[:, 1], values[:, 2] = labels, np.where(labels, 1, rng.random(200)), 3
    p_values = MDFS(dimensions).fit(values, labels).pvalues_
    assert p_values[:2].max() < 1e-10
    assert p_values[2] == 1


@pytest.mark.parametrize(
    "options",
    [{}, {"divisions": 3}, {"dimensions": 2}, {"discretizations": 30}, {"dimensions": 2, "discretizations": 3}],
)
@pytest.mark.parametrize("calls", [False, True])
def test_about_five_percent_of_noise_features_have_p_below_five_percent(rng, options, calls):
    values = rng.integers(0, 3, (200, 1500)) if calls else rng.normal(size=(200, 1500))
    assert 0.015 < np.mean(MDFS(**options, contrast_share=1).fit(values, np.arange(200) % 2).pvalues_ < 0.05) < 0.1
